#include "events/concepts.h"

#include <linux/perf_event.h>
#include <string.h>

#include "events/cpus.h"

#define SOFTWARE(traits, config) CONCEPT_SOFTWARE | (traits), PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config
#define UNIVERSAL(traits, config) \
    CONCEPT_HARDWARE | CONCEPT_ALWAYS_GENERIC | (traits), PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define CACHE_READ(traits, cache, result)                              \
    CONCEPT_HARDWARE | CONCEPT_GENERIC | (traits), PERF_TYPE_HW_CACHE, \
        PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16
#define SPECIFIC(traits) CONCEPT_HARDWARE | (traits), 0, 0
#define MODEL_ONLY CONCEPT_MODELLED, 0, 0
#define BOTH_MODELS (CONCEPT_MODELLED | CONCEPT_EXACT)

#define DEMAND_LOADS                                                                                    \
    "It counts data loads that the program asked for (demand) and that retired. It leaves out stores, " \
    "prefetches, instruction fetches and the loads of mispredicted paths. "
#define FETCHES "It counts code, not data, and comes before retirement, so mispredicted paths add to it. "
#define FILLS                                                                                               \
    "It counts lines, not loads, whatever brought them: demand loads, stores, prefetches and mispredicted " \
    "paths. It measures traffic, and a program may never have waited for those lines. "
#define STALLS                                                                                             \
    "It counts cycles, not misses: those in which nothing executes while such a demand load is "           \
    "outstanding. "                                                                                        \
    "Misses that overlap count once, and a miss that other work hides does not count. Stores, prefetches " \
    "and code are left out. Divided by cycles, it is the share of time lost. "
#define CONFLICTS                                                                                       \
    "Too many of the lines in use fall into one set, as with strides that are a power of two. Padding " \
    "removes these misses, which a larger cache with as many ways may not."
#define EVICTIONS "They are charged to the access that brought the new line in."
#define STAYS "It is measured in memory accesses. A short stay means that lines leave before they are reused."
#define PATTERNS "The hardware's prefetchers hide most of these, so they cost less than irregular misses."

const Concept concepts[] = {
    {"time", NULL, "Time", SOFTWARE(CONCEPT_NANOSECONDS, TASK_CLOCK), "CPU time",
     "Time spent asleep or waiting for a CPU is left out. Kernel mode is sampled where that is permitted."},
    {"instructions", NULL, "Instr", UNIVERSAL(BOTH_MODELS, INSTRUCTIONS), "Instructions that retired",
     "Those of mispredicted paths are left out."},
    {"cycles", "cpu-cycles", "Cycles", UNIVERSAL(0, CPU_CYCLES), "Core cycles while the program ran",
     "They follow the core's actual clock, so they are no measure of time when its frequency changes."},
    {"l1d-miss", NULL, "L1D miss", CACHE_READ(BOTH_MODELS, L1D, MISS), "Loads that missed the L1 data cache",
     DEMAND_LOADS "Most of them hit in L2, and cost a dozen cycles that other work often hides."},
    {"l2-miss", NULL, "L2 miss", SPECIFIC(BOTH_MODELS), "Loads that missed the L2 cache",
     DEMAND_LOADS "They are served by the last level, by another core or by memory."},
    {"llc-miss", NULL, "LLC miss", CACHE_READ(CONCEPT_EXACT, LL, MISS),
     "Loads that missed the last-level cache",
     DEMAND_LOADS "They wait for memory or another socket, hundreds of cycles each."},
    {"llc-hit", NULL, "LLC hit", SPECIFIC(0), "Loads that the last-level cache served without a snoop",
     DEMAND_LOADS},
    {"snoop-hit", NULL, "Snoop hit", SPECIFIC(0), "Loads whose line was found clean in another core",
     DEMAND_LOADS "Threads that read the same data cause them."},
    {"snoop-hitm", NULL, "Snoop HITM", SPECIFIC(0), "Loads whose line another core had modified",
     DEMAND_LOADS "Contended locks and false sharing cause them."},
    {"l1i-miss", NULL, "L1I miss", CACHE_READ(CONCEPT_EXACT, L1I, MISS),
     "Instruction fetches that missed the L1 instruction cache", FETCHES},
    {"l2-code-miss", NULL, "L2 code miss", SPECIFIC(CONCEPT_EXACT),
     "Instruction fetches that missed the L2 cache",
     FETCHES "Over its sum with l2-code-hit, it is the L2 instruction miss rate."},
    {"l2-code-hit", NULL, "L2 code hit", SPECIFIC(0), "Instruction fetches that missed L1 and hit in L2",
     FETCHES},
    {"dtlb-miss", NULL, "DTLB miss", CACHE_READ(0, DTLB, MISS), "Loads that needed a page walk",
     DEMAND_LOADS "A miss in the first TLB that the second serves is left out too. Huge pages reduce them."},
    {"itlb-miss", NULL, "ITLB miss", CACHE_READ(0, ITLB, MISS), "Instruction fetches that needed a page walk",
     FETCHES},
    {"l1d-fill", NULL, "L1D fill", SPECIFIC(0), "Lines brought into the L1 data cache", FILLS},
    {"l2-fill", NULL, "L2 fill", SPECIFIC(0), "Lines brought into the L2 cache",
     FILLS "L2 holds code too, so this is not the data misses; those are l2-miss."},
    {"stall-l1d", NULL, "L1D stall", SPECIFIC(0), "Cycles stalled behind a load that missed L1",
     STALLS "It includes stall-l2; the difference is the wait for L2 hits."},
    {"stall-l2", NULL, "L2 stall", SPECIFIC(0), "Cycles stalled behind a load that missed L2", STALLS},
    {"loads", NULL, "Loads", CACHE_READ(CONCEPT_EXACT, L1D, ACCESS), "Loads, whether they hit or missed",
     DEMAND_LOADS},
    {"stores", NULL, "Stores", CONCEPT_EXACT, 0, 0, "Stores, whether they hit or missed",
     "An instruction that reads and then writes one place counts as a store."},
    {"branches", "branch-instructions", "Branches", UNIVERSAL(0, BRANCH_INSTRUCTIONS),
     "Branches that retired", "Calls, returns and jumps count, taken or not."},
    {"branch-miss", "branch-misses", "Branch miss", UNIVERSAL(0, BRANCH_MISSES),
     "Retired branches that had been mispredicted", "Each throws away some 15 to 20 cycles of work."},
    {"l1d-conflict", NULL, "L1D conflict", MODEL_ONLY,
     "L1D misses that a fully associative cache would not have had", CONFLICTS},
    {"l2-conflict", NULL, "L2 conflict", MODEL_ONLY,
     "L2 misses that a fully associative cache would not have had", CONFLICTS},
    {"l1d-evict", NULL, "L1D evict", MODEL_ONLY, "Lines evicted from the L1 data cache", EVICTIONS},
    {"l2-evict", NULL, "L2 evict", MODEL_ONLY, "Lines evicted from the L2 cache", EVICTIONS},
    {"l1d-stay", NULL, "L1D stay", MODEL_ONLY, "Mean stay of the lines evicted from the L1 data cache",
     STAYS},
    {"l2-stay", NULL, "L2 stay", MODEL_ONLY, "Mean stay of the lines evicted from the L2 cache", STAYS},
    {"l1d-sequential", NULL, "L1D seq", MODEL_ONLY, "L1D misses on one line after the other", PATTERNS},
    {"l2-sequential", NULL, "L2 seq", MODEL_ONLY, "L2 misses on one line after the other", PATTERNS},
    {"l1d-strided", NULL, "L1D strided", MODEL_ONLY, "L1D misses a constant distance apart", PATTERNS},
    {"l2-strided", NULL, "L2 strided", MODEL_ONLY, "L2 misses a constant distance apart", PATTERNS},
    {"page-faults", "faults", "Page faults", SOFTWARE(CONCEPT_ADDRESS, PAGE_FAULTS),
     "Page faults of any kind",
     "Most are the first touch of fresh memory. Each sample has the exact instruction and address."},
    {"minor-faults", NULL, "Minor faults", SOFTWARE(CONCEPT_ADDRESS, PAGE_FAULTS_MIN),
     "Page faults that needed no disk", "They map a page that is in memory already, or a fresh one."},
    {"major-faults", NULL, "Major faults", SOFTWARE(CONCEPT_ADDRESS, PAGE_FAULTS_MAJ),
     "Page faults that waited for a disk", "They read a file or swap."},
    {"context-switches", "cs", "Switches", SOFTWARE(CONCEPT_IN_KERNEL, CONTEXT_SWITCHES),
     "Times that a thread left its CPU", "Both sleeping and being preempted count."},
    {"cpu-migrations", "migrations", "Migrations", SOFTWARE(CONCEPT_IN_KERNEL, CPU_MIGRATIONS),
     "Times that a thread moved to another CPU", "It leaves its L1 and L2 contents behind."},
    {"task-clock", NULL, "Task clock", SOFTWARE(CONCEPT_NANOSECONDS, TASK_CLOCK),
     "CPU time, under perf's name", "It is the clock behind the column time."},
    {"cpu-clock", NULL, "CPU clock", SOFTWARE(CONCEPT_NANOSECONDS, CPU_CLOCK),
     "CPU time by the CPU's own timer", "For a process it agrees with time."},
    {0},
};

const Concept *concept_named(const char *name)
{
    for (const Concept *concept = concepts; concept->name; concept ++)
        if (g_ascii_strcasecmp(name, concept->name) == 0 ||
            (concept->alias && g_ascii_strcasecmp(name, concept->alias) == 0))
    return concept;
    return NULL;
}

const EventNote *note_on(const char *name)
{
    for (const EventNote *note = event_notes; note->names; note++) {
        g_auto(GStrv) names = g_strsplit(note->names, " ", -1);
        for (char **listed = names; *listed; listed++)
            if (event_names_equal(*listed, name))
                return note;
    }
    return NULL;
}

/* Vendors' names say what they count, in much the same words. */
static const Concept *guess_from_words(const char *name)
{
    static const struct {
        const char *pattern, *concept;
    } guesses[] = {
        {"stall.*l1", "stall-l1d"},
        {"stall.*l[23]", "stall-l2"},
        {"dtlb.*(miss|walk)", "dtlb-miss"},
        {"itlb.*(miss|walk)", "itlb-miss"},
        {"(l1i|icache).*miss", "l1i-miss"},
        {"l2.*(code|ifetch).*miss", "l2-code-miss"},
        {"l2.*miss", "l2-miss"},
        {"(l3|llc).*miss", "llc-miss"},
        {"l1.*miss", "l1d-miss"},
        {"br.*mis", "branch-miss"},
        {"^inst_retired|^retired_instructions|^ex_ret_instr", "instructions"},
        {"clk_unhalted|unhalted_core|not_in_halt|not_halted", "cycles"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(guesses); i++)
        if (g_regex_match_simple(guesses[i].pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return concept_named(guesses[i].concept);
    return NULL;
}

const Concept *concept_nearest(const char *name)
{
    const EventNote *note = note_on(name);
    if (note)
        return note->nearest ? concept_named(note->nearest) : NULL;
    CpuEvent event;
    for (const Core *core = cpu_table; core->names; core++)
        if (core->events && core_vendor_event(core, name, &event) && *event.portable)
            return concept_named(event.portable);
    return concept_named(name) ? concept_named(name) : guess_from_words(name);
}
