/* Which windows a run has, what each of them ran, and which of the sampled time they cover. */
#include "query/weights.h"

#include "query/allotment.h"
#include "query/code_units.h"
#include "query/window_timing.h"

enum {
    LEAST_OWN_WINDOWS = 2,
    LOOK_AHEAD = 8,
};
/* A function that no window ran is taken to be like its surroundings, unless it has this many windows' worth
 * of time, or this share of it. */
#define MAJOR_WINDOWS 2.0
#define MAJOR_SHARE 0.05
#define LARGE_SHARE 0.15

/* The processes of one name in one run. */
typedef struct {
    RunId run;
    StringId name;
    uint32_t first, end; /* of its attempts */
    uint32_t confirmed;
    uint32_t rest; /* the stratum of all its lesser functions */
    double ns;
} Program;

/* A function or a loop of a program. */
typedef struct {
    uint32_t program;
    uint32_t unit;
    ThreadId thread; /* 0 for all */
    bool replayed;
    bool by_thread;                     /* threads with windows of their own also have strata of their own */
    uint32_t latest_part, latest_spell; /* one more than their positions */
    double sampled_ns;
} Stratum;

typedef struct {
    uint32_t program, time_ms, outcome;
    uint32_t stand_in; /* the nearest confirmed attempt */
    WeightedWindow weighted;
} Attempt;

/* The stratum that a unit was last asked for, which is far quicker to get than by its hash. */
typedef struct {
    uint32_t program, stratum;
} Recent;

struct Weights {
    EventId time;
    ModelledEvents events;
    uint32_t from_ms, to_ms;
    RowSet programs, strata;
    GArray *attempts; /* by program, then time */
    GArray *parts;
    uint32_t *program_of_thread, *windows_of_thread;
    uint32_t *unit_of_stack;
    Recent *recent; /* by unit */
    uint32_t thread_end, stack_end;
};

static const char *const reasons[WINDOW_OUTCOME_COUNT + 1] = {
    [WINDOW_CONFIRMED] = "no window has met that code",
    [WINDOW_DIVERGED] = "threads went another way than their replay",
    [WINDOW_AMBIGUOUS] = "the code repeats itself too exactly to be timed",
    [WINDOW_SYSTEM_CALL] = "system calls come too often",
    [WINDOW_UNSUPPORTED] = "replay cannot follow some instructions or memory",
    [WINDOW_TOO_SHORT] = "the pauses were too short",
    [WINDOW_NOT_STOPPED] = "there was no safe moment to stop a thread",
    [WINDOW_TRACED] = "a debugger is attached",
    [WINDOW_REFUSED] = "ptrace is not permitted; see hotmiss doctor",
    [WINDOW_OUTCOME_COUNT] = "processes ran without a window",
};

static Attempt *attempt_at(const Weights *weights, uint32_t position)
{
    return &g_array_index(weights->attempts, Attempt, position);
}

static Part *part_at(const Weights *weights, uint32_t position)
{
    return &g_array_index(weights->parts, Part, position);
}

static Program *program_at(const Weights *weights, uint32_t position)
{
    return row_set_at(&weights->programs, position);
}

static Stratum *stratum_at(const Weights *weights, uint32_t position)
{
    return row_set_at(&weights->strata, position);
}

static Stratum stratum_key(const Weights *weights, uint32_t program, StackId stack)
{
    return (Stratum){.program = program, .unit = weights->unit_of_stack[stack]};
}

static uint32_t add_stratum(Weights *weights, ThreadId thread, StackId stack)
{
    const Stratum key = stratum_key(weights, weights->program_of_thread[thread], stack);
    Recent *recent = &weights->recent[key.unit];
    if (recent->program != key.program)
        *recent = (Recent){key.program, row_set_add(&weights->strata, &key)};
    return recent->stratum;
}

/* Threads that run one large function on different data may differ widely. */
static uint32_t narrow_to_thread(Weights *weights, uint32_t id, ThreadId thread)
{
    const Stratum *whole = stratum_at(weights, id);
    if (!whole->by_thread || weights->windows_of_thread[thread] < LEAST_OWN_WINDOWS)
        return id;
    return row_set_add(&weights->strata,
                       &(Stratum){.program = whole->program, .unit = whole->unit, .thread = thread});
}

static void find_units(Weights *weights, const Profile *profile)
{
    const CodeUnits units = code_units_find(profile, &weights->events);
    weights->unit_of_stack = units.of_stack;
    weights->stack_end = profile_end(profile, TABLE_STACKS);
    weights->recent = g_new0(Recent, units.end);
}

static void find_programs(Weights *weights, const Profile *profile)
{
    weights->thread_end = profile_end(profile, TABLE_THREADS);
    weights->windows_of_thread = g_new0(uint32_t, weights->thread_end);
    weights->program_of_thread = g_new0(uint32_t, weights->thread_end);
    for (ThreadId id = 1; id < weights->thread_end; id++) {
        const Thread *thread = profile_thread(profile, id);
        weights->program_of_thread[id] =
            row_set_add(&weights->programs, &(Program){.run = thread->run, .name = thread->process_name});
    }
    for (uint32_t program = 1; program < weights->programs.count; program++)
        program_at(weights, program)->rest = row_set_add(&weights->strata, &(Stratum){.program = program});
}

/* Notes which functions a window ran, and how its time divides among them. */
static void read_counts(Weights *weights, const Profile *profile, uint32_t position)
{
    Attempt *attempt = attempt_at(weights, position);
    const uint32_t first_part = weights->parts->len;
    for (uint32_t row = attempt->weighted.first_count; row < attempt->weighted.end_count; row++) {
        const WindowCount *count = profile_window_count(profile, row);
        const double cost = window_count_cost(&weights->events, count);
        if (cost == 0)
            continue;
        const uint32_t id = add_stratum(weights, attempt->weighted.thread, count->stack);
        Stratum *stratum = stratum_at(weights, id);
        stratum->replayed = true;
        if (stratum->latest_part <= first_part)
            stratum->latest_part = g_array_append_vals(weights->parts, &(Part){position, id, 0}, 1)->len;
        part_at(weights, stratum->latest_part - 1)->share += cost;
        attempt->weighted.cost += cost;
    }
    for (uint32_t i = first_part; i < weights->parts->len; i++) {
        Part *part = part_at(weights, i);
        part->share /= attempt->weighted.cost;
        stratum_at(weights, part->stratum)->by_thread |= part->share >= LARGE_SHARE;
    }
}

static void settle_strata(Weights *weights)
{
    for (uint32_t i = 0; i < weights->parts->len; i++) {
        Part *part = part_at(weights, i);
        WeightedWindow *window = &attempt_at(weights, part->window)->weighted;
        part->stratum = narrow_to_thread(weights, part->stratum, window->thread);
        if (part->share >= PURE_SHARE)
            window->stratum = part->stratum;
    }
}

static int by_program_and_time(gconstpointer a, gconstpointer b)
{
    const Attempt *first = a, *second = b;
    if (first->program != second->program)
        return first->program < second->program ? -1 : 1;
    return (first->time_ms > second->time_ms) - (first->time_ms < second->time_ms);
}

static void choose_stand_ins(Weights *weights, const Program *program)
{
    uint32_t before = UINT32_MAX, after = UINT32_MAX;
    for (uint32_t i = program->first; i < program->end; i++) {
        if (attempt_at(weights, i)->outcome == WINDOW_CONFIRMED)
            before = i;
        attempt_at(weights, i)->stand_in = before;
    }
    for (uint32_t i = program->end; i-- > program->first;) {
        Attempt *attempt = attempt_at(weights, i);
        if (attempt->outcome == WINDOW_CONFIRMED)
            after = i;
        if (after != UINT32_MAX && (attempt->stand_in == UINT32_MAX ||
                                    attempt_at(weights, after)->time_ms - attempt->time_ms <
                                        attempt->time_ms - attempt_at(weights, attempt->stand_in)->time_ms))
            attempt->stand_in = after;
    }
}

static void find_attempts(Weights *weights, const Profile *profile)
{
    const uint32_t window_end = profile_end(profile, TABLE_WINDOWS);
    g_autofree WeightedWindow *rows = g_new0(WeightedWindow, window_end);
    for (uint32_t row = 1; row < profile_end(profile, TABLE_WINDOW_COUNTS); row++) {
        WeightedWindow *window = &rows[profile_window_count(profile, row)->window];
        if (window->end_count != row)
            window->first_count = row;
        window->end_count = row + 1;
    }
    for (WindowId id = 1; id < window_end; id++) {
        const Window *window = profile_window(profile, id);
        if (window->time_ms < weights->from_ms || window->time_ms >= weights->to_ms)
            continue;
        Attempt attempt = {.program = weights->program_of_thread[window->thread],
                           .time_ms = window->time_ms,
                           .outcome = window->outcome,
                           .weighted = rows[id]};
        /* As in a session that was cut between a window and its counts. */
        if (attempt.outcome == WINDOW_CONFIRMED && (window->duration_ns == 0 || rows[id].end_count == 0))
            attempt.outcome = WINDOW_TOO_SHORT;
        attempt.weighted.id = id;
        attempt.weighted.thread = window->thread;
        attempt.weighted.stratum = program_at(weights, attempt.program)->rest;
        weights->windows_of_thread[window->thread] += attempt.outcome == WINDOW_CONFIRMED;
        g_array_append_val(weights->attempts, attempt);
    }
    g_array_sort(weights->attempts, by_program_and_time);
    for (uint32_t i = 0; i < weights->attempts->len; i++) {
        Program *program = program_at(weights, attempt_at(weights, i)->program);
        if (program->end == 0)
            program->first = i;
        program->end = i + 1;
        if (attempt_at(weights, i)->outcome != WINDOW_CONFIRMED)
            continue;
        program->confirmed++;
        read_counts(weights, profile, i);
    }
    for (uint32_t program = 1; program < weights->programs.count; program++)
        choose_stand_ins(weights, program_at(weights, program));
}

static const Attempt *nearest_attempt(const Weights *weights, const Program *program, uint32_t time_ms)
{
    uint32_t low = program->first, high = program->end - 1;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (2 * (uint64_t)time_ms <=
            (uint64_t)attempt_at(weights, middle)->time_ms + attempt_at(weights, middle + 1)->time_ms)
            high = middle;
        else
            low = middle + 1;
    }
    return attempt_at(weights, low);
}

static bool is_large(const Program *program, const Stratum *stratum)
{
    return stratum->sampled_ns >= MIN(MAJOR_WINDOWS / program->confirmed, MAJOR_SHARE) * program->ns;
}

/* The window that stands for a stratum at some time, or NULL and the reason. */
static Attempt *find_cover(const Weights *weights, const Program *program, const Stratum *stratum,
                           uint32_t time_ms, uint32_t *reason)
{
    *reason = WINDOW_OUTCOME_COUNT;
    if (program->end == 0)
        return NULL;
    const Attempt *nearest = nearest_attempt(weights, program, time_ms);
    *reason = nearest->outcome;
    const bool pooled = nearest->outcome == WINDOW_CONFIRMED && !is_large(program, stratum);
    return stratum->replayed || pooled ? attempt_at(weights, nearest->stand_in) : NULL;
}

/* The stratum of each observation of user-mode time, and 0 for the others. */
static uint32_t *classify_time(Weights *weights, const Profile *profile)
{
    const uint32_t end = profile_end(profile, TABLE_OBSERVATIONS);
    uint32_t *strata = g_new0(uint32_t, end);
    for (uint32_t row = 1; row < end; row++) {
        const Observation *observation = profile_observation(profile, row);
        const Context *context = profile_context(profile, observation->context);
        if (row + 2 * LOOK_AHEAD < end)
            __builtin_prefetch(&weights->unit_of_stack[observation[2 * LOOK_AHEAD].stack]);
        if (observation->event != weights->time || context->in_kernel ||
            observation->time_ms < weights->from_ms || observation->time_ms >= weights->to_ms)
            continue;
        strata[row] = add_stratum(weights, context->thread, observation->stack);
        Stratum *whole = stratum_at(weights, strata[row]);
        whole->sampled_ns += (double)observation->value;
        program_at(weights, whole->program)->ns += (double)observation->value;
    }
    return strata;
}

/* Observations come in order of time, so one that continues a spell continues its stratum's latest. */
static void add_spell(const Weights *weights, GArray *spells, Spell spell)
{
    uint32_t *latest = &stratum_at(weights, spell.stratum)->latest_spell;
    if (*latest > 0 && g_array_index(spells, Spell, *latest - 1).window == spell.window)
        g_array_index(spells, Spell, *latest - 1).ns += spell.ns;
    else
        *latest = g_array_append_val(spells, spell)->len;
}

static void find_spells(Weights *weights, const Profile *profile, Estimate *estimate, GArray *spells)
{
    g_autofree uint32_t *strata = classify_time(weights, profile);
    double all_ns = 0, covered_ns = 0, imputed_ns = 0, uncovered_ns[G_N_ELEMENTS(reasons)] = {0};
    for (uint32_t row = 1; row < profile_end(profile, TABLE_OBSERVATIONS); row++) {
        if (row + 2 * LOOK_AHEAD < profile_end(profile, TABLE_OBSERVATIONS)) {
            __builtin_prefetch(stratum_at(weights, strata[row + 2 * LOOK_AHEAD]));
            __builtin_prefetch((const Spell *)spells->data +
                               stratum_at(weights, strata[row + LOOK_AHEAD])->latest_spell);
        }
        if (!strata[row])
            continue;
        const Observation *observation = profile_observation(profile, row);
        const double ns = (double)observation->value;
        const Stratum *stratum = stratum_at(weights, strata[row]);
        uint32_t reason;
        Attempt *cover = find_cover(weights, program_at(weights, stratum->program), stratum,
                                    observation->time_ms, &reason);
        all_ns += ns;
        if (!cover) {
            uncovered_ns[reason] += ns;
            continue;
        }
        covered_ns += ns;
        imputed_ns += stratum->replayed ? 0 : ns;
        const uint32_t id = !stratum->replayed
                                ? program_at(weights, stratum->program)->rest
                                : narrow_to_thread(weights, strata[row],
                                                   profile_context(profile, observation->context)->thread);
        add_spell(weights, spells, (Spell){(uint32_t)(cover - attempt_at(weights, 0)), id, ns});
    }
    estimate->covered_share = all_ns > 0 ? covered_ns / all_ns : NAN;
    estimate->imputed_share = covered_ns > 0 ? imputed_ns / covered_ns : 0;
    double most_ns = 0;
    for (size_t reason = 0; reason < G_N_ELEMENTS(reasons); reason++) {
        if (uncovered_ns[reason] > most_ns) {
            most_ns = uncovered_ns[reason];
            estimate->uncovered_reason = reasons[reason];
        }
    }
}

static void hand_out_time(Weights *weights, const Profile *profile, Estimate *estimate)
{
    g_autoptr(GArray) spells = g_array_sized_new(FALSE, FALSE, sizeof(Spell), 1);
    find_spells(weights, profile, estimate, spells);
    const uint32_t count = weights->attempts->len;
    if (spells->len > 0) {
        g_autofree double *ns =
            allotment_solve(&(Allotment){part_at(weights, 0), (const Spell *)spells->data,
                                         weights->parts->len, spells->len, count, weights->strata.count});
        for (uint32_t i = 0; i < count; i++)
            attempt_at(weights, i)->weighted.stands_for_ns = ns[i];
    }
}

static int by_stratum_and_time(gconstpointer a, gconstpointer b)
{
    const WeightedWindow *first = a, *second = b;
    if (first->stratum != second->stratum)
        return first->stratum < second->stratum ? -1 : 1;
    return (first->id > second->id) - (first->id < second->id);
}

static void list_windows(const Weights *weights, const Profile *profile, Estimate *estimate)
{
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(WeightedWindow));
    for (uint32_t i = 0; i < weights->attempts->len; i++)
        if (attempt_at(weights, i)->weighted.stands_for_ns >= 1)
            g_array_append_val(windows, attempt_at(weights, i)->weighted);
    g_array_sort(windows, by_stratum_and_time);
    WeightedWindow *sorted = (WeightedWindow *)windows->data;
    for (uint32_t first = 0, end = 0; first < windows->len; first = end) {
        while (end < windows->len && sorted[end].stratum == sorted[first].stratum)
            end++;
        window_timing_weigh(profile, sorted + first, end - first);
    }
    estimate->attempts = weights->attempts->len;
    estimate->window_count = windows->len;
    estimate->windows = (WeightedWindow *)g_array_free(windows, FALSE);
}

Weights *weights_assign(Estimate *estimate, const Profile *profile, uint32_t from_ms, uint32_t to_ms)
{
    Weights *weights = g_new(Weights, 1);
    *weights = (Weights){
        .time = profile_event_named(profile, EVENT_TIME, SOURCE_MEASURED),
        .events = modelled_events_find(profile),
        .from_ms = from_ms,
        .to_ms = to_ms ? to_ms : UINT32_MAX,
        .attempts = g_array_new(FALSE, FALSE, sizeof(Attempt)),
        .parts = g_array_new(FALSE, FALSE, sizeof(Part)),
    };
    row_set_init(&weights->programs, sizeof(Program), offsetof(Program, first));
    row_set_init(&weights->strata, sizeof(Stratum), offsetof(Stratum, replayed));
    find_units(weights, profile);
    find_programs(weights, profile);
    find_attempts(weights, profile);
    settle_strata(weights);
    hand_out_time(weights, profile, estimate);
    list_windows(weights, profile, estimate);
    return weights;
}

void weights_free(Weights *weights)
{
    if (!weights)
        return;
    row_set_deinit(&weights->programs);
    row_set_deinit(&weights->strata);
    g_array_unref(weights->attempts);
    g_array_unref(weights->parts);
    g_free(weights->program_of_thread);
    g_free(weights->windows_of_thread);
    g_free(weights->unit_of_stack);
    g_free(weights->recent);
    g_free(weights);
}

/* NULL unless the observation is of user mode, and no newer than the weights. */
static const Stratum *find_stratum(const Weights *weights, const Profile *profile,
                                   const Observation *observation)
{
    const Context *context = profile_context(profile, observation->context);
    if (context->in_kernel || context->thread >= weights->thread_end ||
        observation->stack >= weights->stack_end)
        return NULL;
    const Stratum key = stratum_key(weights, weights->program_of_thread[context->thread], observation->stack);
    const Recent recent = weights->recent[key.unit];
    return stratum_at(weights,
                      recent.program == key.program ? recent.stratum : row_set_find(&weights->strata, &key));
}

bool weights_cover(const Weights *weights, const Profile *profile, const Observation *observation)
{
    const Stratum *stratum = find_stratum(weights, profile, observation);
    return stratum && stratum->replayed;
}

bool weights_leave_out(const Weights *weights, const Profile *profile, const Observation *observation)
{
    const Stratum *stratum = find_stratum(weights, profile, observation);
    uint32_t reason;
    return stratum && !find_cover(weights, program_at(weights, stratum->program), stratum,
                                  observation->time_ms, &reason);
}
