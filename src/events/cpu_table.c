/* To add a CPU, give it a row in cpu_table, name the core that it is like, and list the events that differ.
 * Encodings are those of Intel's perfmon tables, Linux 6.12 and libpfm4. */
#include "events/cpus.h"

#define P TRAIT_PRECISE
#define A TRAIT_ADDRESS
#define M TRAIT_MASKS

#define END \
    {       \
        0   \
    }

static const char requests[] = "This core has no such event for retired loads, so it counts requests, wrong "
                               "paths included, and samples land near the load and not on it.";
static const char code_requests[] =
    "Here it counts the requests for code that reach L2, prefetches included.";
static const char from_dram[] = "Here it counts the loads that DRAM served.";
static const char walks[] = "Here it counts page walks, those of mispredicted paths included.";
static const char latego[] =
    "Intel does not vouch for this event on EP and EN parts without a workaround that "
    "only root can apply, so doubt its count there.";
static const char fills[] = "On Zen it counts lines filled on demand, for stores as well as loads, before "
                            "retirement. Samples land near the access and not on it.";
static const char any_access[] = "On Zen it counts stores and wrong paths too.";

static const CpuEvent core2[] = {
    {"l1d-miss", "MEM_LOAD_RETIRED.L1D_LINE_MISS", 0x2cb, P, NULL},
    {"l2-miss", "MEM_LOAD_RETIRED.L2_LINE_MISS", 0x8cb, P, NULL},
    {"llc-miss", "MEM_LOAD_RETIRED.L2_LINE_MISS", 0x8cb, P,
     "L2 is the last level here, but for the Xeon 7400 (model 1D), whose L3 hits this wrongly includes."},
    {"l1i-miss", "L1I_MISSES", 0x81, 0, NULL},
    {"l2-code-miss", "L2_IFETCH.SELF|I_STATE", 0x4128, 0, NULL},
    {"l2-code-hit", "L2_IFETCH.SELF|S_STATE|E_STATE|M_STATE", 0x4e28, 0, NULL},
    {"dtlb-miss", "MEM_LOAD_RETIRED.DTLB_MISS", 0x10cb, P, NULL},
    {"itlb-miss", "ITLB.MISSES", 0x1282, 0, NULL},
    {"l1d-fill", "L1D_REPL", 0xf45, 0, NULL},
    {"l2-fill", "L2_LINES_IN.SELF|ANY", 0x7024, 0, NULL},
    {"loads", "INST_RETIRED.LOADS", 0x1c0, 0, NULL},
    END,
};

static const CpuEvent nehalem[] = {
    {"l1d-miss", "L1D_CACHE_LD.I_STATE", 0x140, 0, requests},
    {"l2-miss", "L2_RQSTS.LD_MISS", 0x224, 0,
     "It counts requests, imprecisely. The precise figure is the sum of r4cb, r8cb and r10cb."},
    {"llc-miss", "MEM_LOAD_RETIRED.LLC_MISS", 0x10cb, P, NULL},
    {"l1i-miss", "L1I.MISSES", 0x280, 0, NULL},
    {"l2-code-miss", "L2_RQSTS.IFETCH_MISS", 0x2024, 0, NULL},
    {"l2-code-hit", "L2_RQSTS.IFETCH_HIT", 0x1024, 0, NULL},
    {"dtlb-miss", "MEM_LOAD_RETIRED.DTLB_MISS", 0x80cb, P, NULL},
    {"itlb-miss", "ITLB_MISSES.WALK_COMPLETED", 0x285, 0, NULL},
    {"l1d-fill", "L1D.REPL", 0x151, 0, NULL},
    {"l2-fill", "L2_LINES_IN.ANY", 0x7f1, 0, NULL},
    {"loads", "MEM_INST_RETIRED.LOADS", 0x10b, P, NULL},
    {"llc-hit", "MEM_LOAD_RETIRED.LLC_UNSHARED_HIT", 0x4cb, P, NULL},
    END,
};

static const CpuEvent westmere[] = {
    {"l1d-miss", "L2_RQSTS.LOADS", 0x324, 0, requests},
    {"", "OFFCORE_REQUESTS_OUTSTANDING.DEMAND.READ_DATA_NOT_EMPTY", 0x1000160, 0, NULL},
    END,
};

static const CpuEvent sandy_bridge_ep[] = {
    {"l1d-miss", "L2_RQSTS.ALL_DEMAND_DATA_RD", 0x324, 0, requests},
    {"l2-miss", "OFFCORE_REQUESTS.DEMAND_DATA_RD", 0x1b0, 0, requests},
    {"llc-miss", "MEM_LOAD_UOPS_RETIRED.LLC_MISS", 0x20d1, 0, latego},
    {"l1i-miss", "ICACHE.MISSES", 0x280, 0, NULL},
    {"l2-code-miss", "L2_RQSTS.CODE_RD_MISS", 0x2024, 0, NULL},
    {"l2-code-hit", "L2_RQSTS.CODE_RD_HIT", 0x1024, 0, NULL},
    {"dtlb-miss", "MEM_UOPS_RETIRED.STLB_MISS_LOADS", 0x11d0, P, NULL},
    {"itlb-miss", "ITLB_MISSES.WALK_COMPLETED", 0x285, 0, NULL},
    {"l1d-fill", "L1D.REPLACEMENT", 0x151, 0, NULL},
    {"l2-fill", "L2_LINES_IN.ALL", 0x7f1, 0, NULL},
    {"stall-l1d", "CYCLE_ACTIVITY.STALLS_L1D_PENDING", 0x60006a3, 0, NULL},
    {"stall-l2", "CYCLE_ACTIVITY.STALLS_L2_PENDING", 0x50005a3, 0, NULL},
    {"loads", "MEM_UOPS_RETIRED.ALL_LOADS", 0x81d0, P, NULL},
    {"llc-hit", "MEM_LOAD_UOPS_RETIRED.LLC_HIT", 0x4d1, 0, latego},
    {"snoop-hit", "MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_HIT", 0x2d2, 0, latego},
    {"snoop-hitm", "MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_HITM", 0x4d2, 0, latego},
    {"", "ITLB_MISSES.MISS_CAUSES_A_WALK", 0x185, 0, NULL},
    {"", "DTLB_LOAD_MISSES.WALK_DURATION", 0x408, 0, NULL},
    {"", "OFFCORE_REQUESTS_OUTSTANDING.CYCLES_WITH_DEMAND_DATA_RD", 0x1000160, 0, NULL},
    END,
};

static const CpuEvent sandy_bridge[] = {
    {"llc-miss", "MEM_LOAD_UOPS_MISC_RETIRED.LLC_MISS", 0x2d4, P, NULL},
    {"llc-hit", "MEM_LOAD_UOPS_RETIRED.LLC_HIT", 0x4d1, P, NULL},
    {"snoop-hit", "MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_HIT", 0x2d2, P, NULL},
    {"snoop-hitm", "MEM_LOAD_UOPS_LLC_HIT_RETIRED.XSNP_HITM", 0x4d2, P, NULL},
    END,
};

static const CpuEvent ivy_bridge[] = {
    {"l1d-miss", "MEM_LOAD_UOPS_RETIRED.L1_MISS", 0x8d1, P, NULL},
    {"l2-miss", "MEM_LOAD_UOPS_RETIRED.L2_MISS", 0x10d1, P, NULL},
    {"llc-miss", "MEM_LOAD_UOPS_RETIRED.LLC_MISS", 0x20d1, P, NULL},
    {"stall-l1d", "CYCLE_ACTIVITY.STALLS_L1D_PENDING", 0xc000ca3, 0, NULL},
    {"", "DTLB_LOAD_MISSES.WALK_DURATION", 0x8408, 0, NULL},
    END,
};

static const CpuEvent haswell[] = {
    {"l1d-miss", "MEM_LOAD_UOPS_RETIRED.L1_MISS", 0x8d1, A, NULL},
    {"l2-miss", "MEM_LOAD_UOPS_RETIRED.L2_MISS", 0x10d1, A, NULL},
    {"llc-miss", "MEM_LOAD_UOPS_RETIRED.L3_MISS", 0x20d1, A, NULL},
    {"l1i-miss", "ICACHE.MISSES", 0x280, 0, NULL},
    {"l2-code-miss", "L2_RQSTS.CODE_RD_MISS", 0x2424, 0, NULL},
    {"l2-code-hit", "L2_RQSTS.CODE_RD_HIT", 0xc424, 0, NULL},
    {"dtlb-miss", "MEM_UOPS_RETIRED.STLB_MISS_LOADS", 0x11d0, A, NULL},
    {"itlb-miss", "ITLB_MISSES.WALK_COMPLETED", 0xe85, 0, NULL},
    {"l1d-fill", "L1D.REPLACEMENT", 0x151, 0, NULL},
    {"l2-fill", "L2_LINES_IN.ALL", 0x7f1, 0, NULL},
    {"stall-l1d", "CYCLE_ACTIVITY.STALLS_L1D_PENDING", 0xc000ca3, 0, NULL},
    {"stall-l2", "CYCLE_ACTIVITY.STALLS_L2_PENDING", 0x50005a3, 0, NULL},
    {"loads", "MEM_UOPS_RETIRED.ALL_LOADS", 0x81d0, A, NULL},
    {"llc-hit", "MEM_LOAD_UOPS_RETIRED.L3_HIT", 0x4d1, A, NULL},
    {"snoop-hit", "MEM_LOAD_UOPS_L3_HIT_RETIRED.XSNP_HIT", 0x2d2, A, NULL},
    {"snoop-hitm", "MEM_LOAD_UOPS_L3_HIT_RETIRED.XSNP_HITM", 0x4d2, A, NULL},
    END,
};

static const CpuEvent skylake[] = {
    {"l1d-miss", "MEM_LOAD_RETIRED.L1_MISS", 0x8d1, A, NULL},
    {"l2-miss", "MEM_LOAD_RETIRED.L2_MISS", 0x10d1, A, NULL},
    {"llc-miss", "MEM_LOAD_RETIRED.L3_MISS", 0x20d1, A, NULL},
    {"l1i-miss", "ICACHE_64B.IFTAG_MISS", 0x283, 0, NULL},
    {"dtlb-miss", "MEM_INST_RETIRED.STLB_MISS_LOADS", 0x11d0, A, NULL},
    {"l2-fill", "L2_LINES_IN.ALL", 0x1ff1, 0, NULL},
    {"stall-l1d", "CYCLE_ACTIVITY.STALLS_L1D_MISS", 0xc000ca3, 0, NULL},
    {"stall-l2", "CYCLE_ACTIVITY.STALLS_L2_MISS", 0x50005a3, 0, NULL},
    {"loads", "MEM_INST_RETIRED.ALL_LOADS", 0x81d0, A, NULL},
    {"llc-hit", "MEM_LOAD_RETIRED.L3_HIT", 0x4d1, A, NULL},
    {"snoop-hit", "MEM_LOAD_L3_HIT_RETIRED.XSNP_HIT", 0x2d2, A, NULL},
    {"snoop-hitm", "MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM", 0x4d2, A, NULL},
    {"", "MEM_LOAD_RETIRED.L1_HIT", 0x1d1, A, NULL},
    {"", "MEM_LOAD_RETIRED.L2_HIT", 0x2d1, A, NULL},
    END,
};

static const CpuEvent willow_cove[] = {
    {"snoop-hit", "MEM_LOAD_L3_HIT_RETIRED.XSNP_NO_FWD", 0x2d2, A, NULL},
    {"snoop-hitm", "MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD", 0x4d2, A, NULL},
    END,
};

static const CpuEvent golden_cove[] = {
    {"l1i-miss", "L2_RQSTS.ALL_CODE_RD", 0xe424, 0, code_requests},
    {"itlb-miss", "ITLB_MISSES.WALK_COMPLETED", 0xe11, 0, NULL},
    {"l2-fill", "L2_LINES_IN.ALL", 0x1f25, 0, NULL},
    {"stall-l1d", "MEMORY_ACTIVITY.STALLS_L1D_MISS", 0x3000347, 0, NULL},
    {"stall-l2", "MEMORY_ACTIVITY.STALLS_L2_MISS", 0x5000547, 0, NULL},
    {"", "CYCLE_ACTIVITY.STALLS_L1D_MISS", 0xc000ca3, 0, NULL},
    {"", "CYCLE_ACTIVITY.STALLS_L2_MISS", 0x50005a3, 0, NULL},
    END,
};

static const CpuEvent tremont[] = {
    {"l1d-miss", "MEM_LOAD_UOPS_RETIRED.L1_MISS", 0x8d1, A, NULL},
    {"l2-miss", "MEM_LOAD_UOPS_RETIRED.L2_MISS", 0x10d1, A, NULL},
    {"llc-miss", "MEM_LOAD_UOPS_RETIRED.DRAM_HIT", 0x80d1, A, from_dram},
    {"l1i-miss", "ICACHE.MISSES", 0x280, 0, NULL},
    {"dtlb-miss", "MEM_UOPS_RETIRED.DTLB_MISS_LOADS", 0x11d0, A, NULL},
    {"itlb-miss", "ITLB_MISSES.WALK_COMPLETED", 0xe85, 0, NULL},
    {"stall-l1d", "MEM_BOUND_STALLS.LOAD", 0x734, 0, NULL},
    {"stall-l2", "MEM_BOUND_STALLS.LOAD_LLC_HIT|LOAD_DRAM_HIT", 0x634, M, NULL},
    {"loads", "MEM_UOPS_RETIRED.ALL_LOADS", 0x81d0, A, NULL},
    END,
};

static const CpuEvent gracemont[] = {
    {"dtlb-miss", "MEM_UOPS_RETIRED.STLB_MISS_LOADS", 0x11d0, A, NULL},
    {"stall-l2", "MEM_BOUND_STALLS.LOAD_L2_MISS", 0x634, 0, NULL},
    END,
};

static const CpuEvent crestmont[] = {
    {"l1d-miss", "MEM_LOAD_UOPS_RETIRED.L1_MISS", 0x40d1, 0, NULL},
    {"l2-miss", "MEM_LOAD_UOPS_RETIRED.L2_MISS", 0x80d1, 0, NULL},
    {"llc-miss", "MEM_LOAD_UOPS_MISC_RETIRED.LOCAL_DRAM", 0x2d4, 0, from_dram},
    {"llc-hit", "MEM_LOAD_UOPS_RETIRED.L3_HIT", 0x1cd1, 0, NULL},
    {"l1i-miss", "ICACHE.MISSES", 0x280, 0, NULL},
    {"dtlb-miss", "DTLB_LOAD_MISSES.WALK_COMPLETED", 0xe08, 0, walks},
    {"itlb-miss", "ITLB_MISSES.WALK_COMPLETED", 0xe85, 0, NULL},
    {"stall-l1d", "MEM_BOUND_STALLS_LOAD.ALL", 0x7f34, 0, NULL},
    {"stall-l2", "MEM_BOUND_STALLS_LOAD.LLC_HIT|LLC_MISS", 0x7e34, 0, NULL},
    {"loads", "MEM_UOPS_RETIRED.ALL_LOADS", 0x81d0, A, NULL},
    END,
};

static const CpuEvent sierra_forest[] = {
    {"llc-miss", "MEM_LOAD_UOPS_L3_MISS_RETIRED.LOCAL_DRAM", 0x1d3, 0, from_dram},
    END,
};

static const CpuEvent zen2[] = {
    {"l1d-miss",
     "ls_refills_from_sys.ls_mabresp_lcl_l2|ls_mabresp_lcl_cache|ls_mabresp_lcl_dram|ls_mabresp_rmt_cache|"
     "ls_mabresp_rmt_dram",
     0x5b43, M, fills},
    {"l2-miss",
     "ls_refills_from_sys.ls_mabresp_lcl_cache|ls_mabresp_lcl_dram|ls_mabresp_rmt_cache|ls_mabresp_rmt_dram",
     0x5a43, M, fills},
    {"llc-miss", "ls_refills_from_sys.ls_mabresp_lcl_dram|ls_mabresp_rmt_cache|ls_mabresp_rmt_dram", 0x5843,
     M, fills},
    {"l1i-miss", "l2_cache_req_stat.ic_access_in_l2", 0x764, 0, code_requests},
    {"l2-code-miss", "l2_cache_req_stat.ic_fill_miss", 0x164, 0, NULL},
    {"l2-code-hit", "l2_cache_req_stat.ic_fill_hit_s|ic_fill_hit_x", 0x664, M, NULL},
    {"dtlb-miss", "l2_dtlb_misses", 0xf045, 0, any_access},
    {"itlb-miss", "l2_itlb_misses", 0x785, 0, NULL},
    {"l1d-fill", "ls_mab_alloc.loads|stores|dc_prefetcher", 0xb41, M,
     "Here it counts the miss buffers that were taken."},
    {"loads", "ls_dispatch.ld_dispatch|ld_st_dispatch", 0x529, M,
     "On Zen it counts loads as they are dispatched, so wrong paths are included."},
    {"", "l2_cache_req_stat.ls_rd_blk_c", 0x864, 0, NULL},
    END,
};

static const CpuEvent zen3[] = {
    {"l1d-miss",
     "ls_dmnd_fills_from_sys.lcl_l2|int_cache|ext_cache_local|mem_io_local|ext_cache_remote|mem_io_remote",
     0x5f43, M, fills},
    {"l2-miss",
     "ls_dmnd_fills_from_sys.int_cache|ext_cache_local|mem_io_local|ext_cache_remote|mem_io_remote", 0x5e43,
     M, fills},
    {"llc-miss", "ls_dmnd_fills_from_sys.ext_cache_local|mem_io_local|ext_cache_remote|mem_io_remote", 0x5c43,
     M, fills},
    {"l1i-miss", "ic_tag_hit_miss.instruction_cache_miss", 0x10000188e, 0, NULL},
    {"itlb-miss", "bp_l1_tlb_miss_l2_tlb_miss.if4k|if2m|if1g|coalesced_4k", 0xf85, M, NULL},
    {"l1d-fill",
     "ls_any_fills_from_sys.lcl_l2|int_cache|ext_cache_local|mem_io_local|ext_cache_remote|mem_io_remote",
     0x5f44, M, NULL},
    END,
};

static const CpuEvent zen4[] = {
    {"l1d-miss",
     "ls_dmnd_fills_from_sys.local_l2|local_ccx|near_cache|dram_io_near|far_cache|dram_io_far|"
     "alternate_memories",
     0xdf43, M, fills},
    {"l2-miss",
     "ls_dmnd_fills_from_sys.local_ccx|near_cache|dram_io_near|far_cache|dram_io_far|alternate_memories",
     0xde43, M, fills},
    {"llc-miss", "ls_dmnd_fills_from_sys.near_cache|dram_io_near|far_cache|dram_io_far|alternate_memories",
     0xdc43, M, fills},
    {"l2-code-hit", "l2_cache_req_stat.ic_hit_in_l2", 0x664, 0, NULL},
    {"dtlb-miss", "ls_l1_d_tlb_miss.all_l2_miss", 0xf045, 0, any_access},
    {"itlb-miss", "bp_l1_tlb_miss_l2_tlb_miss.all", 0xf85, 0, NULL},
    {"l1d-fill",
     "ls_any_fills_from_sys.local_l2|local_ccx|near_cache|dram_io_near|far_cache|dram_io_far|"
     "alternate_memories",
     0xdf44, M, NULL},
    END,
};

static const CpuEvent zen5[] = {
    {"l2-fill", "l2_fill_rsp_src.all", 0x10000de65, 0, NULL},
    END,
};

#define INTEL "GenuineIntel-6-"
#define AMD "AuthenticAMD-"
#define HYBRID_12TH INTEL "(97|9A|B7|BA|BF)-"

/* Latencies are for an L2 hit, an LLC hit, a snoop hit, a modified snoop hit and memory. Those of Sandy
 * Bridge-EP are from Intel's tuning guide. The others are round figures for the class of machine. */
#define DESKTOP                    \
    {                              \
        14, 45, 70, 85, 250, false \
    }
#define SERVER                       \
    {                                \
        14, 70, 100, 110, 260, false \
    }
#define LARGE_SERVER                  \
    {                                 \
        16, 100, 130, 150, 350, false \
    }
#define SMALL_CORE                  \
    {                               \
        19, 70, 90, 100, 280, false \
    }
#define RING_SERVER                \
    {                              \
        12, 40, 88, 99, 210, false \
    }
#define CHIPLETS                   \
    {                              \
        13, 48, 80, 80, 330, false \
    }

/* Counters: all retired-load events of Core 2 share one, and from Sandy Bridge to Haswell they cost half of
 * the four under Hyper-Threading. Later cores have eight, but those events fit only the first four. */
/* clang-format off */
const Core cpu_table[] = {
    {"Core 2|Merom|Penryn", INTEL "(F|16|17|1D)-", NULL, "core", core2, NULL, 1, {15, 15, 110, 110, 200, false}},
    {"Nehalem", INTEL "(1A|1E|1F)-", NULL, "nhm", nehalem, NULL, 4, {10, 40, 65, 75, 180, false}},
    {"Nehalem-EX", INTEL "2E-", NULL, "nhm_ex", NULL, "Nehalem", 4, SERVER},
    {"Westmere", INTEL "(25|2F)-", NULL, "wsm", westmere, "Nehalem", 4, {10, 40, 65, 75, 180, false}},
    {"Westmere-EP", INTEL "2C-", NULL, "wsm_dp", NULL, "Westmere", 4, RING_SERVER},
    {"Sandy Bridge", INTEL "2A-", NULL, "snb", sandy_bridge, "Sandy Bridge-EP", 2, {12, 26, 43, 60, 180, false}},
    {"Sandy Bridge-EP|Sandy Bridge-EN|Sandy Bridge-EP/EN|Jaketown", INTEL "2D-", NULL, "snb_ep",
     sandy_bridge_ep, NULL, 2, RING_SERVER},
    {"Ivy Bridge", INTEL "3A-", NULL, "ivb", ivy_bridge, "Sandy Bridge", 2, {12, 30, 43, 60, 180, false}},
    {"Ivy Bridge-EP|Ivytown", INTEL "3E-", NULL, "ivb_ep", NULL, "Ivy Bridge", 2, RING_SERVER},
    {"Haswell", INTEL "(3C|45|46)-", NULL, "hsw", haswell, NULL, 2, DESKTOP},
    {"Haswell-EP", INTEL "3F-", NULL, "hsw_ep", NULL, "Haswell", 2, RING_SERVER},
    {"Broadwell", INTEL "(3D|47)-", NULL, "bdw", NULL, "Haswell", 4, DESKTOP},
    {"Broadwell-EP|Broadwell-DE", INTEL "(4F|56)-", NULL, "bdw_ep", NULL, "Broadwell", 4, RING_SERVER},
    {"Skylake|Kaby Lake|Coffee Lake|Comet Lake", INTEL "(4E|5E|8E|9E|A5|A6)-", NULL, "skl", skylake, "Haswell",
     4, DESKTOP},
    {"Skylake-SP|Skylake-X", INTEL "55-[0-4]-", NULL, "skx", NULL, "Skylake", 4, SERVER},
    {"Cascade Lake|Cooper Lake", INTEL "55-", NULL, "clx", NULL, "Skylake", 4, SERVER},
    {"Ice Lake|Rocket Lake", INTEL "(7D|7E|A7)-", NULL, "icl", NULL, "Skylake", 4, DESKTOP},
    {"Ice Lake-SP|Ice Lake-D", INTEL "(6A|6C)-", NULL, "icx", NULL, "Skylake", 4, SERVER},
    {"Tiger Lake", INTEL "(8C|8D)-", NULL, "icl", willow_cove, "Skylake", 4, DESKTOP},
    {"Sapphire Rapids", INTEL "8F-", NULL, "spr", golden_cove, "Tiger Lake", 4, LARGE_SERVER},
    {"Emerald Rapids", INTEL "CF-", NULL, "spr", NULL, "Sapphire Rapids", 4, LARGE_SERVER},
    {"Granite Rapids", INTEL "(AD|AE)-", NULL, "~spr", NULL, "Sapphire Rapids", 4, LARGE_SERVER},
    {"Alder Lake P-core|Alder Lake|Raptor Lake|Golden Cove", HYBRID_12TH, "cpu_core", "~spr", NULL,
     "Sapphire Rapids", 4, {15, 65, 90, 100, 350, false}},
    {"Alder Lake E-core|Gracemont", HYBRID_12TH, "cpu_atom", NULL, gracemont, "Elkhart Lake", 4, SMALL_CORE},
    {"Alder Lake-N", INTEL "BE-", NULL, NULL, NULL, "Alder Lake E-core", 4, SMALL_CORE},
    {"Meteor Lake P-core|Meteor Lake|Redwood Cove", INTEL "(AA|AC|B5)-", "cpu_core", "~spr", NULL,
     "Alder Lake P-core", 4, {16, 75, 100, 110, 450, false}},
    {"Meteor Lake E-core|Crestmont", INTEL "(AA|AC|B5)-", "cpu_atom", NULL, crestmont, NULL, 4, SMALL_CORE},
    {"Sierra Forest|Grand Ridge", INTEL "(AF|B6)-", NULL, NULL, sierra_forest, "Crestmont", 4, SMALL_CORE},
    {"Elkhart Lake|Jasper Lake|Snow Ridge|Tremont", INTEL "(86|96|9C)-", NULL, "tmt", tremont, NULL, 4,
     SMALL_CORE},
    {"Zen 2|Rome", AMD "23-[3-9A-F].-", NULL, "amd64_fam17h_zen2", zen2, NULL, 6, CHIPLETS},
    {"Zen 3|Milan", AMD "25-([2-5]?.)-", NULL, "amd64_fam19h_zen3", zen3, "Zen 2", 6, CHIPLETS},
    {"Zen 4|Genoa|Bergamo", AMD "25-[16-9A].-", NULL, "amd64_fam19h_zen4", zen4, "Zen 3", 6, CHIPLETS},
    {"Zen 5|Turin", AMD "26-([12467]?.|D[0-7])-", NULL, NULL, zen5, "Zen 4", 6, CHIPLETS},
    {0},
};
/* clang-format on */
