#include "events/concepts.h"

#define CORE2_FOUR                                                                                      \
    "\nCore 2 has four events for L1 data misses. L1D_REPL counts lines brought in for any reason. "    \
    "L1D_CACHE_LD.I_STATE counts reads that found no line, retired or not. MEM_LOAD_RETIRED.L1D_MISS "  \
    "counts "                                                                                           \
    "every retired load that missed. MEM_LOAD_RETIRED.L1D_LINE_MISS counts only the retired load that " \
    "started a line's fetch. Just the last two are precise, and they share one counter."

#define STALL_CYCLES                                                                                       \
    " It counts time, not misses: misses that overlap count once, and one that other work hides does not " \
    "count. Stores, prefetches and code are left out. It is not precise, and a stall may have another "    \
    "cause "                                                                                               \
    "too. Divide it by cycles for the share of time lost."

const EventNote event_notes[] = {
    {"L1D_REPL L1D.REPL L1D.REPLACEMENT", "l1d-fill", NULL,
     "Lines brought into the L1 data cache for any reason. Stores, prefetches and speculative loads add to "
     "the "
     "demand loads, so it measures traffic and not waiting. It is not precise." CORE2_FOUR},
    {"L1D_CACHE_LD.I_STATE", "l1d-miss", NULL,
     "Data reads that found no valid line in L1. They need not retire, so speculative reads count; stores do "
     "not. It is not precise. Linux uses it for L1-dcache-load-misses on Core 2." CORE2_FOUR},
    {"MEM_LOAD_RETIRED.L1D_MISS", "l1d-miss", NULL,
     "Every retired load that missed the L1 data cache, even if its line was already on the way, so eight "
     "loads from one line can count eight times. Stores, prefetches and speculative loads are left out. It "
     "is precise." CORE2_FOUR},
    {"MEM_LOAD_RETIRED.L1D_LINE_MISS L1D_LINE_MISS", "l1d-miss", NULL,
     "Retired loads that missed the L1 data cache and started the fetch of their line, so one for each line. "
     "Later loads that wait for the same line are left out, as are stores, prefetches and speculative loads. "
     "It is precise." CORE2_FOUR},
    {"L2_LINES_IN L2_LINES_IN.ALL L2_LINES_IN.ANY L2_LINES_IN.SELF.ANY", "l2-fill", NULL,
     "Lines brought into L2. That is not the data misses: L2 holds code as well as data, and lines also "
     "arrive "
     "for hardware prefetches, for stores and for speculative loads that never retire. A loop that streams "
     "through memory fills a line for every 64 bytes while hardly a load misses. For the demand loads that "
     "missed, use l2-miss."},
    {"MEM_LOAD_RETIRED.L2_MISS", "l2-miss", NULL,
     "Retired data loads that missed L2. Stores, prefetches, code and speculative loads are left out. It is "
     "precise. On Core 2 it counts every load that waits for a line, and L2_LINE_MISS one for each line; "
     "from "
     "Skylake on it counts one for each line, and the others are FB_HIT."},
    {"CYCLE_ACTIVITY.STALLS_L1D_MISS CYCLE_ACTIVITY.STALLS_L1D_PENDING MEMORY_ACTIVITY.STALLS_L1D_MISS "
     "STALLS_L1D_MISS",
     "stall-l1d", NULL,
     "Cycles in which nothing executes while a demand load that missed the L1 data cache is "
     "outstanding." STALL_CYCLES
     " It includes STALLS_L2_MISS, and the difference between the two is the wait for L2 hits."},
    {"CYCLE_ACTIVITY.STALLS_L2_MISS CYCLE_ACTIVITY.STALLS_L2_PENDING MEMORY_ACTIVITY.STALLS_L2_MISS "
     "STALLS_L2_MISS",
     "stall-l2", NULL,
     "Cycles in which nothing executes while a demand load that missed L2 is outstanding, which is the wait "
     "for the last-level cache, other cores and memory." STALL_CYCLES " It is part of STALLS_L1D_MISS."},
    {"L2_RQSTS.IFETCH_MISS", "l2-code-miss", "L2_RQSTS.CODE_RD_MISS",
     "Instruction fetches that missed L2, speculative ones included. Data is left out."},
    {"L2_RQSTS.IFETCH_HIT", "l2-code-hit", "L2_RQSTS.CODE_RD_HIT",
     "Instruction fetches that missed L1 and hit in L2, speculative ones included. Data is left out."},
    {"MEM_LOAD_RETIRED.LLC_UNSHARED_HIT", "llc-hit", "MEM_LOAD_UOPS_RETIRED.LLC_HIT",
     "Retired demand loads that hit in the last-level cache on a line that no other core had to be asked "
     "for. "
     "libpfm4 spells its successor L3_HIT."},
    {"MEM_LOAD_RETIRED.OTHER_CORE_L2_HIT_HITM", "snoop-hitm",
     "MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_HIT MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_HITM",
     "Retired demand loads served from another core's L2, whether the line was clean or modified. Later CPUs "
     "count the two apart, so record both (snoop-hit and snoop-hitm) and add them."},
    {"ITLB_MISSES.ANY", "itlb-miss", "ITLB_MISSES.MISS_CAUSES_A_WALK",
     "Instruction fetches that missed all TLBs and started a page walk, finished or not, speculative or "
     "not."},
    {"DTLB_LOAD_MISSES.WALK_CYCLES", "dtlb-miss", "DTLB_LOAD_MISSES.WALK_DURATION",
     "Cycles spent walking page tables for loads, speculative ones included. It is time, not a number of "
     "misses, and other work may go on meanwhile."},
    {"UOPS_RETIRED.ACTIVE_CYCLES", NULL, "UOPS_RETIRED.ALL:c=1",
     "Cycles in which at least one micro-operation retired. A counter mask of 1 (:c=1) turns a count of "
     "events into such a count of cycles."},
    {"OFFCORE_REQUESTS_OUTSTANDING.DEMAND.READ_DATA_NOT_EMPTY", "stall-l2",
     "OFFCORE_REQUESTS_OUTSTANDING.CYCLES_WITH_DEMAND_DATA_RD",
     "Cycles with at least one demand data read outstanding beyond L2, whether or not the core is stalled. "
     "Prefetches, stores and code are left out. libpfm4 spells its successor DEMAND_DATA_RD_CYCLES."},
    {"cache-misses", "llc-miss", NULL,
     "The kernel's generic event, whose meaning depends on the CPU. On Intel it is requests that missed the "
     "last-level cache, with code, stores and some prefetches. On AMD Zen it is an L2 event (0x964)."},
    {"l2_cache_req_stat.ls_rd_blk_c", "l2-miss", NULL,
     "AMD's own event for L2 data misses. It counts requests of all types, prefetches included, before "
     "retirement."},
    {0},
};
