#include "replay/match.h"

#include <glib.h>

enum {
    /* Each meeting leaves translated code, which is slow. A state that recurs this often tells nothing. */
    MOST_MEETINGS = 2000,
    /* Where a clock was read, what came of it lingers in a few registers and words of the stack. */
    MOST_STALE_REGISTERS = 4,
    MOST_STALE_VALUES = 10,
    NO_MATCH = 1000,
    LEAST_PHASE_SNAPSHOTS = 5,
    LOOP_BYTES = 24,
    /* A fast thread can be through a whole window before its third snapshot. */
    ENOUGH_MOMENTS = 3,
    MOST_OVERRUN = 3,
    /* Fewer say little, since the first snapshots find the thread coldest. */
    TELLING_MOMENTS = 4,
    /* Between looks at the odometers and the clock. */
    LEAST_CHUNK_WORDS = 256,
    MOST_CHUNK_WORDS = 4096,
    /* The part of a window that only warms the caches. */
    WARMING_PART = 3,
    SHORT_WARMING_PART = 2,
};

_Static_assert((int)MOST_SNAPSHOTS <= (int)MOST_STATES, "odometers can be read in all snapshots");

typedef struct {
    size_t snapshot;
    uint64_t position; /* in the trace */
} Moment;

typedef struct {
    size_t snapshot;
    unsigned meetings;
    unsigned least_difference, ties;
    uint64_t position;
} Search;

typedef struct {
    const Runner *runner;
    Mirror *mirror;
    const Snapshot *snapshots;
    Probe probes[MOST_PROBES];
    Search searches[MOST_PROBES];
    size_t count;
    uint64_t words, explored_words, most_words;
    uint64_t odometer_words; /* over which the checkpoints are spread */
    uint64_t deadline_ns;    /* in CPU time */
    OdometerSearch odometer_search;
} Matcher;

static bool seeks_last_probe(const Matcher *matcher)
{
    return matcher->count > 0 && matcher->searches[matcher->count - 1].least_difference == NO_MATCH;
}

static size_t count_met(const Matcher *matcher)
{
    size_t met = 0;
    for (size_t i = 0; i < matcher->count; i++)
        met += matcher->searches[i].least_difference != NO_MATCH;
    return met;
}

static bool count_trace(void *listener, G_GNUC_UNUSED const uint64_t *words, size_t count)
{
    Matcher *matcher = listener;
    matcher->words += count;
    if (count > 0 && matcher->words >=
                         matcher->odometer_words * (matcher->odometer_search.checkpoints + 1) / CHECKPOINTS) {
        const Registers registers = runner_registers(matcher->runner);
        odometer_checkpoint(&matcher->odometer_search, matcher->mirror, &registers, matcher->words);
    }
    if (matcher->words < matcher->explored_words)
        return true;
    if (!matcher->deadline_ns)
        matcher->deadline_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + MOST_EXTENSION_NS;
    const bool wants_more =
        matcher->words < matcher->most_words ||
        (matcher->words < matcher->most_words * MOST_OVERRUN && count_met(matcher) < ENOUGH_MOMENTS);
    return wants_more && seeks_last_probe(matcher) &&
           clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < matcher->deadline_ns;
}

static unsigned difference(const Matcher *matcher, const Snapshot *snapshot, const Registers *registers,
                           bool exact)
{
    unsigned different = 0;
    for (Register reg = 0; reg < REGISTER_COUNT; reg++)
        different +=
            registers->value[reg] != snapshot->registers.value[reg] &&
            !(may_hold_saved_flags(registers, reg) && may_hold_saved_flags(&snapshot->registers, reg));
    if (different > (exact ? 0 : MOST_STALE_REGISTERS))
        return NO_MATCH;
    uint64_t stack[SNAPSHOT_STACK_WORDS];
    const size_t bytes = mirror_read(matcher->mirror, registers->value[REGISTER_SP], stack,
                                     snapshot->stack_words * sizeof *stack);
    for (size_t i = 0; i < bytes / sizeof *stack; i++)
        different += stack[i] != snapshot->stack[i];
    return different > (exact ? 0 : MOST_STALE_VALUES) ? NO_MATCH : different;
}

static bool meet(void *listener, size_t probe, const Registers *registers, uint64_t position)
{
    Matcher *matcher = listener;
    Search *search = &matcher->searches[probe];
    const unsigned different =
        difference(matcher, &matcher->snapshots[search->snapshot], registers, matcher->probes[probe].exact);
    if (different < search->least_difference) {
        search->least_difference = different;
        search->position = position;
        search->ties = 0;
    } else if (different == search->least_difference && different != NO_MATCH) {
        search->ties++;
    }
    if (++search->meetings < MOST_MEETINGS)
        return true;
    search->ties++;
    return false;
}

/* How many of the snapshots fall inside the window is not known, so they are tried at growing distances. */
static void choose_probes(Matcher *matcher, size_t snapshot_count, bool exact)
{
    for (size_t snapshot = 0; snapshot < snapshot_count && matcher->count < MOST_PROBES;
         snapshot += 1 + snapshot / 4) {
        matcher->probes[matcher->count] = (Probe){matcher->snapshots[snapshot].registers, exact};
        matcher->searches[matcher->count++] = (Search){.snapshot = snapshot, .least_difference = NO_MATCH};
    }
}

static WindowOutcome explain_failure(const RunResult *explored, size_t met, size_t tied)
{
    if (tied >= 2)
        return WINDOW_AMBIGUOUS;
    if (explored->end == END_SYSTEM_CALL)
        return WINDOW_SYSTEM_CALL;
    if (explored->end == END_UNSUPPORTED)
        return WINDOW_UNSUPPORTED;
    return met + tied > 0 ? WINDOW_TOO_SHORT : WINDOW_DIVERGED;
}

static bool is_same_loop(uint64_t ip, uint64_t other_ip)
{
    return MAX(ip, other_ip) - MIN(ip, other_ip) < LOOP_BYTES;
}

/* A thread that enters or leaves a tight loop for good begins other work, with a speed of its own. This is
 * where the snapshots leave the loop of the given one; or 0 if they do so soon, or come and go. */
static size_t end_of_phase(const Snapshot *snapshots, size_t count, size_t first)
{
    size_t inside = 0, end = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_same_loop(snapshots[first].registers.value[REGISTER_IP],
                          snapshots[i].registers.value[REGISTER_IP]))
            continue;
        if (inside++ > 0 && end != i)
            return 0;
        end = i + 1;
    }
    return inside >= LEAST_PHASE_SNAPSHOTS ? end : 0;
}

/* Keeps only those of the first phase that has enough, if there is one. Returns how many are left. */
static size_t keep_one_phase(const Snapshot *snapshots, size_t count, Moment *moments, size_t met)
{
    for (size_t first = 0; first < met; first++) {
        const size_t end = end_of_phase(snapshots, count, moments[first].snapshot);
        size_t kept = 0;
        while (first + kept < met && moments[first + kept].snapshot < end)
            kept++;
        if (kept >= 2) {
            memmove(moments, moments + first, kept * sizeof *moments);
            return kept;
        }
    }
    return met;
}

/* Returns how many there are. Whatever matches after two snapshots have not, or out of order, is the state
 * recurring by chance. */
static size_t list_moments(const Matcher *matcher, Moment *moments, size_t *tied)
{
    size_t met = 0, missed = 0;
    for (size_t i = 0; i < matcher->count && missed < 2; i++) {
        const Search *search = &matcher->searches[i];
        if (search->ties > 0)
            ++*tied;
        else if (search->least_difference == NO_MATCH)
            missed++;
        else if (met > 0 && search->position < moments[met - 1].position)
            break;
        else if (met == 0 || search->position > moments[met - 1].position)
            moments[met++] = (Moment){search->snapshot, search->position};
    }
    return met;
}

static void find_odometers(Matcher *matcher, const Moment *moments, size_t met, Odometers *odometers)
{
    const Registers *states[MOST_PROBES];
    uint64_t positions[MOST_PROBES];
    for (size_t i = 0; i < met; i++) {
        states[i] = &matcher->snapshots[moments[i].snapshot].registers;
        positions[i] = moments[i].position;
    }
    odometers_add_registers(odometers, states, positions, met);
    odometers_add_memory(odometers, &matcher->odometer_search);
}

static Stretch between_moments(const Snapshot *snapshots, const Moment *moments, size_t met,
                               const Odometers *odometers)
{
    const Moment *first = moments, *last = &moments[met - 1];
    const uint64_t warming_part = last->position > MOST_WINDOW_WORDS / 2 ? WARMING_PART : SHORT_WARMING_PART;
    while (first + 1 < last && first->position < last->position / warming_part)
        first++;
    return (Stretch){WINDOW_CONFIRMED,
                     first->position,
                     last->position,
                     snapshots[first->snapshot].elapsed_ns,
                     snapshots[last->snapshot].elapsed_ns,
                     *odometers};
}

/* A loop that touches a new page at every step is copied far more slowly than it runs. Its counter says how
 * fast it went on beyond the first `words`, which are known to be right. */
static bool time_by_counter(const Matcher *matcher, size_t count, uint64_t words, Stretch *stretch)
{
    const Registers *states[MOST_SNAPSHOTS];
    uint64_t elapsed_ns[MOST_SNAPSHOTS];
    const size_t cold = count / WARMING_PART;
    for (size_t i = cold; i < count; i++) {
        states[i - cold] = &matcher->snapshots[i].registers;
        elapsed_ns[i - cold] = matcher->snapshots[i].elapsed_ns;
    }
    Odometers odometers;
    const double ns_per_word =
        odometers_time_loop(&odometers, &matcher->odometer_search, states, elapsed_ns, count - cold);
    const OdometerSearch *search = &matcher->odometer_search;
    uint64_t from = 0;
    for (unsigned i = 1; i <= search->checkpoints && search->positions[i] <= words / SHORT_WARMING_PART; i++)
        from = search->positions[i];
    const uint64_t from_ns = (uint64_t)((double)from * ns_per_word),
                   to_ns = (uint64_t)((double)words * ns_per_word);
    /* Had it taken longer, more snapshots would have matched. */
    if (from_ns == 0 || to_ns > matcher->snapshots[0].elapsed_ns * 2 * TELLING_MOMENTS)
        return false;
    *stretch = (Stretch){WINDOW_CONFIRMED, from, words, from_ns, to_ns, odometers};
    return true;
}

Stretch match_snapshots(Runner *runner, Mirror *mirror, const ThreadState *start, const RunResult *explored,
                        uint64_t usual_words, const Snapshot *snapshots, size_t count)
{
    const bool brief = usual_words > 0, extends = explored->end == END_ASKED && !explored->unrepeatable;
    Matcher matcher = {.runner = runner,
                       .mirror = mirror,
                       .snapshots = snapshots,
                       .explored_words = explored->words,
                       .odometer_words = brief ? MAX(usual_words, explored->words) : explored->words,
                       .most_words = extends ? MOST_WINDOW_WORDS : 0};
    if (extends)
        mirror_thaw(mirror);
    choose_probes(&matcher, end_of_phase(snapshots, count, 0) ?: count, !explored->unrepeatable);
    mirror_rewind(mirror);
    runner_run(runner, start,
               &(RunPlan){count_trace, meet, &matcher, matcher.probes, matcher.count,
                          .most_words = CLAMP(matcher.odometer_words / CHECKPOINTS / 4, LEAST_CHUNK_WORDS,
                                              MOST_CHUNK_WORDS)});

    Moment moments[MOST_PROBES];
    size_t tied = 0;
    const size_t all_met = list_moments(&matcher, moments, &tied);
    if (brief && all_met > 0 && seeks_last_probe(&matcher) &&
        moments[all_met - 1].position < matcher.words / 2)
        return (Stretch){.outcome = WINDOW_DIVERGED};
    const size_t met = keep_one_phase(snapshots, count, moments, all_met);
    Stretch stretch = {0};
    find_odometers(&matcher, moments, met, &stretch.odometers);
    const uint64_t right_words = MAX(brief ? 0 : explored->words, met > 0 ? moments[met - 1].position : 0);
    if (all_met < TELLING_MOMENTS && time_by_counter(&matcher, count, right_words, &stretch))
        return stretch;
    return met < 2 ? (Stretch){.outcome = explain_failure(explored, met, tied)}
                   : between_moments(snapshots, moments, met, &stretch.odometers);
}
