#include "replay/simulation.h"

#include "cache/model.h"
#include "replay/calls.h"
#include "replay/first_touch.h"
#include "replay/picker.h"
#include "replay/runner.h"

enum {
    RECENT_MISSES = 64,
    STRIDE_SLOTS = 4096,
    MOST_THREADS = 16,
    VAST_REACH = 6,
    /* For all of them together; a model takes about twice the memory that it models. */
    MOST_MODELLED_BYTES = 8 << 20,
};

#define UNMAPPED_LINE ((UINT64_C(1) << 63) / CACHE_LINE_BYTES)

typedef struct {
    uint64_t address, step; /* of its last miss */
    Acquaintance acquaintance;
} InstructionHistory;

typedef struct {
    uint64_t recent_lines[RECENT_MISSES];
    InstructionHistory by_instruction[STRIDE_SLOTS];
} MissHistory;

typedef struct {
    pid_t tid;
    CacheModel *model;
} ModelledThread;

struct Simulation {
    CacheGeometry geometry;
    ModelledThread threads[MOST_THREADS]; /* most recent first */
    CacheModel *model;
    GRand *random;
    Calls calls;
    uint64_t accesses_before;
    uint64_t unsure_before[LEVEL_COUNT], cold_code_before;
    Circumstances circumstances[LEVEL_COUNT];
    MissHistory histories[LEVEL_COUNT];
    Picker pickers[PICK_INSTRUCTION + 1];
};

Simulation *simulation_new(const CacheGeometry *geometry)
{
    Simulation *simulation = g_new0(Simulation, 1);
    simulation->geometry = *geometry;
    simulation->random = g_rand_new_with_seed(g_random_int());
    calls_init(&simulation->calls);
    return simulation;
}

void simulation_free(Simulation *simulation)
{
    for (size_t i = 0; i < MOST_THREADS; i++)
        cache_model_free(simulation->threads[i].model);
    g_rand_free(simulation->random);
    calls_deinit(&simulation->calls);
    g_free(simulation);
}

/* With too many threads, a new one takes over the caches of the one that was seen longest ago. */
static CacheModel *model_of(Simulation *simulation, pid_t tid)
{
    const size_t most = CLAMP(MOST_MODELLED_BYTES / simulation->geometry.l2.bytes, 1, MOST_THREADS);
    size_t at = 0;
    while (at + 1 < most && simulation->threads[at].model && simulation->threads[at].tid != tid)
        at++;
    ModelledThread thread = simulation->threads[at];
    thread.tid = tid;
    thread.model = thread.model ?: cache_model_new(&simulation->geometry);
    memmove(simulation->threads + 1, simulation->threads, at * sizeof *simulation->threads);
    simulation->threads[0] = thread;
    return thread.model;
}

void simulation_begin(Simulation *simulation, pid_t tid, uint64_t sp, uint64_t touched_bytes)
{
    simulation->model = model_of(simulation, tid);
    for (CacheLevel level = 0; level < LEVEL_COUNT; level++) {
        const double bytes = cache_geometry_level(&simulation->geometry, level).bytes;
        Circumstances *circumstances = &simulation->circumstances[level];
        *circumstances =
            (Circumstances){circumstances->window + 1, cache_model_filled_share(simulation->model, level),
                            (double)touched_bytes / bytes};
    }
    cache_model_skip(simulation->model);
    calls_reset(&simulation->calls, sp);
    simulation_restart_counts(simulation);
}

void simulation_restart_counts(Simulation *simulation)
{
    simulation->accesses_before = simulation->model->accesses;
    for (size_t kind = 0; kind < G_N_ELEMENTS(simulation->pickers); kind++)
        picker_reset(&simulation->pickers[kind], simulation->random);
    for (CacheLevel level = 0; level < LEVEL_COUNT; level++)
        simulation->unsure_before[level] = cache_model_unsure(simulation->model, level);
    simulation->cold_code_before = cache_model_unsure_code(simulation->model);
}

static InstructionHistory *history_of(MissHistory *history, uint64_t ip)
{
    return &history->by_instruction[ip % STRIDE_SLOTS];
}

static MissTraits follow_pattern(MissHistory *history, InstructionHistory *last, uint64_t address,
                                 uint32_t *stride)
{
    const uint64_t line = address / CACHE_LINE_BYTES;
    const bool adjacent = history->recent_lines[(line - 1) % RECENT_MISSES] == line - 1 ||
                          history->recent_lines[(line + 1) % RECENT_MISSES] == line + 1;
    history->recent_lines[line % RECENT_MISSES] = line;
    const uint64_t step = address - last->address, distance = MIN(step, -step);
    const bool repeats = step == last->step && distance <= UINT32_MAX;
    last->address = address;
    last->step = step;
    *stride = (uint32_t)distance;
    if (repeats && distance > 4 * CACHE_LINE_BYTES)
        return MISS_STRIDED;
    return adjacent || (repeats && distance <= CACHE_LINE_BYTES) ? MISS_SEQUENTIAL
           : repeats                                             ? MISS_STRIDED
                                                                 : 0;
}

static void note_miss(Simulation *simulation, CacheLevel level, const CacheMiss *miss, uint64_t ip,
                      uint64_t address)
{
    MissHistory *history = &simulation->histories[level];
    InstructionHistory *instruction = history_of(history, ip);
    uint32_t stride;
    const MissTraits pattern = follow_pattern(history, instruction, address, &stride);
    if (miss->cold && !first_touch_misses(&instruction->acquaintance, &simulation->circumstances[level]))
        return;
    Picker *picker = &simulation->pickers[level];
    picker_count(picker, 1);
    if (!picker_is_due(picker))
        return;
    const WindowPick pick = {
        .ip = ip,
        .data_address = address,
        .victim_address = miss->evicts ? miss->victim * CACHE_LINE_BYTES : 0,
        .stay = miss->stay,
        .call = simulation->calls.current,
        .stride = stride,
        .set = miss->set,
        .kind = level,
        .traits = pattern | (miss->evicts ? MISS_EVICTS : 0) | (miss->conflict ? MISS_CONFLICT : 0) |
                  (miss->physical ? MISS_PHYSICAL : 0),
    };
    picker_keep(picker, &pick);
}

/* An access across two lines misses a level at most once. */
__attribute__((always_inline)) static inline void access_memory(Simulation *simulation, uint64_t ip,
                                                                uint64_t address, unsigned last_byte)
{
    CacheMiss misses[LEVEL_COUNT];
    CacheLevel noted = 0;
    for (uint64_t line = address / CACHE_LINE_BYTES; line <= (address + last_byte) / CACHE_LINE_BYTES;
         line++) {
        const unsigned missed = cache_model_access(simulation->model, line, misses);
        if (missed == 1 && misses[LEVEL_L1D].next_held_it_before)
            first_touch_spared(&history_of(&simulation->histories[LEVEL_L2], ip)->acquaintance,
                               &simulation->circumstances[LEVEL_L2]);
        for (; noted < missed; noted++)
            note_miss(simulation, noted, &misses[noted], ip, MAX(address, line * CACHE_LINE_BYTES));
    }
}

__attribute__((always_inline)) static inline void run_instructions(Simulation *simulation, const Block *block,
                                                                   unsigned count)
{
    const uint64_t last_line = (block->address + block->bytes - 1) / CACHE_LINE_BYTES;
    const uint64_t first_line = block->address / CACHE_LINE_BYTES;
    /* The last line unconditionally, as a branch on whether it is another would be unpredictable. */
    cache_model_fetch_code(simulation->model, first_line);
    for (uint64_t line = first_line + 1; line < last_line; line++)
        cache_model_fetch_code(simulation->model, line);
    cache_model_fetch_code(simulation->model, last_line);

    Picker *picker = &simulation->pickers[PICK_INSTRUCTION];
    for (picker_count(picker, count); picker_is_due(picker);) {
        const uint64_t ip = block->address + block->instruction_offsets[count + picker->countdown];
        picker_keep(picker,
                    &(WindowPick){.ip = ip, .call = simulation->calls.current, .kind = PICK_INSTRUCTION});
    }
}

void simulation_feed(Simulation *simulation, const uint64_t *words, size_t count)
{
    for (const uint64_t *end = words + count; words < end;) {
        const Block *block = (const Block *)*words++;
        if (block->kind == BLOCK_EMULATED) {
            EmulatedHead head;
            memcpy(&head, words++, sizeof head);
            run_instructions(simulation, block, head.finished);
            for (uint32_t i = 0; i < head.access_count; i++)
                access_memory(simulation, block->address, *words++, 0);
            continue;
        }
        run_instructions(simulation, block, block->instruction_count);
        for (unsigned i = 0; i < block->access_count; i++)
            access_memory(simulation, block->address + block->accesses[i].offset, *words++,
                          block->accesses[i].last_byte);
        if (block->kind == BLOCK_CALL)
            calls_enter(&simulation->calls, block->address + block->bytes - 1, words[-1]);
        else if (block->kind == BLOCK_RETURN)
            calls_return(&simulation->calls, words[-1]);
    }
}

/* A short window that mostly misses, in a vast buffer, leaves lines that the real cache loses at once. The
 * model would keep them for many windows, and find them again whenever the thread came round. */
static void flush_if_thrashing(Simulation *simulation, uint64_t accesses)
{
    const uint64_t lines = simulation->geometry.l2.bytes / CACHE_LINE_BYTES,
                   misses = simulation->pickers[LEVEL_L2].total;
    if (simulation->circumstances[LEVEL_L2].reach <= VAST_REACH || misses >= lines || misses < accesses / 2)
        return;
    for (uint64_t line = 0; line < lines; line++)
        cache_model_access(simulation->model, UNMAPPED_LINE + line, (CacheMiss[LEVEL_COUNT]){0});
}

GArray *simulation_end(Simulation *simulation, uint32_t most, GArray *picks, WindowRecord *record)
{
    for (size_t kind = 0; kind < G_N_ELEMENTS(simulation->pickers); kind++)
        picker_choose(&simulation->pickers[kind], most, picks);
    for (CacheLevel level = 0; level < LEVEL_COUNT; level++) {
        record->unsure[level] =
            (uint32_t)(cache_model_unsure(simulation->model, level) - simulation->unsure_before[level]);
    }
    record->cold_code_lines =
        (uint32_t)(cache_model_unsure_code(simulation->model) - simulation->cold_code_before);
    record->accesses = simulation->model->accesses - simulation->accesses_before;
    flush_if_thrashing(simulation, record->accesses);
    return calls_extract(&simulation->calls, picks);
}
