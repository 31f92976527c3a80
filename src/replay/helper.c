/* A window is run three times on one copy of its memory: during the pause, to find and copy its pages; then
 * to find the real thread's snapshots in it; and last through the cache model. */
#include "replay/helper.h"

#include <sys/resource.h>

#include "replay/channel.h"
#include "replay/confine.h"
#include "replay/simulation.h"

enum {
    MOST_LINK_WORDS = 1 << 19,
    MOST_CHAIN_WORDS = 1 << 21,
};

typedef struct {
    int socket;
    Mirror *mirror;
    Runner *runner;
    Simulation *simulation;
    uint64_t usual_words; /* of the last window that was confirmed */
    /* The window under way. */
    bool started;
    pid_t tid;
    Registers first_registers;
    uint8_t *stack;
    size_t stack_bytes;
    ThreadState start; /* of its last stretch */
    RunResult explored;
    GByteArray *input;
    uint64_t touched_code[1024];
    /* The traces of a chain's links, which only warm up to `chain_warm`, and then that of the last stretch.
     */
    uint64_t *chain;
    size_t chain_warm, chain_words;
    /* The part of the last stretch to count, and how far the simulation has come. */
    uint64_t count_from, count_to, position;
} Helper;

static bool prepare(Helper *helper)
{
    bool code_changed;
    Readiness readiness = {.target_exists = mirror_prepare(helper->mirror, &code_changed)};
    runner_prepare(helper->runner, code_changed);
    /* A first window does without, since a short-lived process could be gone by the time that it took. */
    if (helper->started)
        runner_make_room(helper->runner);
    helper->started = false;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    readiness.resident_bytes = (uint64_t)usage.ru_maxrss << 10;
    return channel_send(helper->socket, &readiness, sizeof readiness, NULL, 0);
}

static void start_window(Helper *helper, pid_t tid)
{
    const uint64_t sp = helper->start.general.rsp;
    helper->started = true;
    helper->first_registers = thread_state_registers(&helper->start.general);
    helper->stack_bytes =
        mirror_read(helper->mirror, sp, helper->stack,
                    MIN(mirror_bytes_mapped_at(helper->mirror, sp), WINDOW_MOST_STACK_BYTES));
    helper->chain_warm = helper->chain_words = 0;
    helper->tid = tid;
    memset(helper->touched_code, 0, sizeof helper->touched_code);
}

static bool fits_chain(const Helper *helper)
{
    return helper->position <= MOST_LINK_WORDS && helper->chain_words + helper->position <= MOST_CHAIN_WORDS;
}

/* Code that was translated before need not be read again. But reading it keeps it in the last-level cache
 * through the pause, as its data is; a large program would otherwise spend the whole window fetching it from
 * memory. */
static void touch_code(Helper *helper, const uint64_t *words, size_t count)
{
    for (const uint64_t *end = words + count; words < end;) {
        const Block *block = (const Block *)*words++;
        uint64_t *touched =
            &helper->touched_code[block->address / PAGE_BYTES % G_N_ELEMENTS(helper->touched_code)];
        if (*touched != page_of(block->address))
            mirror_page(helper->mirror, *touched = page_of(block->address), false);
        words += block_words(block, words);
    }
}

static bool keep_trace(void *listener, const uint64_t *words, size_t count)
{
    Helper *helper = listener;
    helper->position += count;
    if (fits_chain(helper))
        memcpy(helper->chain + helper->chain_words + helper->position - count, words, count * sizeof *words);
    if (helper->chain_words == 0 && helper->position <= MOST_LINK_WORDS)
        touch_code(helper, words, count);
    return helper->position < MOST_WINDOW_WORDS;
}

static bool run_ahead(Helper *helper, const HelperRequest *request, const Input *input)
{
    runner_guess_calls(helper->runner, request->explore.guesses_calls, input);
    helper->position = 0;
    helper->explored = runner_run(
        helper->runner, &helper->start,
        &(RunPlan){.trace = keep_trace, .listener = helper, .deadline_ns = request->explore.deadline_ns});
    mirror_freeze(helper->mirror);
    const Exploration exploration = {
        helper->explored.end,        helper->explored.words,          mirror_page_count(helper->mirror),
        helper->explored.running_ns, helper->explored.guessed_calls,  helper->explored.unrepeatable,
        fits_chain(helper),          runner_registers(helper->runner)};
    return channel_send(helper->socket, &exploration, sizeof exploration, NULL, 0);
}

static bool explore(Helper *helper, const HelperRequest *request)
{
    helper->start = request->explore.state;
    mirror_open(helper->mirror);
    if (helper->started)
        runner_prepare(helper->runner, false);
    else
        start_window(helper, request->explore.tid);
    return run_ahead(helper, request, NULL);
}

static bool explore_with_input(Helper *helper, const HelperRequest *request)
{
    mirror_rewind(helper->mirror);
    mirror_thaw(helper->mirror);
    return channel_receive(helper->socket, helper->input, CHANNEL_NO_DEADLINE) &&
           run_ahead(helper, request, (const Input *)helper->input->data);
}

static bool simulate_trace(void *listener, const uint64_t *words, size_t count)
{
    Helper *helper = listener;
    const uint64_t start = helper->position, end = MIN(start + count, helper->count_to);
    const uint64_t warm_end = CLAMP(helper->count_from, start, end);
    simulation_feed(helper->simulation, words, warm_end - start);
    if (warm_end > start && warm_end == helper->count_from)
        simulation_restart_counts(helper->simulation);
    simulation_feed(helper->simulation, words + (warm_end - start), end - warm_end);
    helper->position = end;
    return end < helper->count_to;
}

static void simulate(Helper *helper, uint64_t count_from, uint64_t count_to)
{
    helper->count_from = count_from;
    helper->count_to = count_to;
    helper->position = 0;
    mirror_rewind(helper->mirror);
    runner_run(helper->runner, &helper->start, &(RunPlan){.trace = simulate_trace, .listener = helper});
}

static void simulate_chain(Helper *helper)
{
    simulation_begin(helper->simulation, helper->tid, helper->first_registers.value[REGISTER_SP],
                     mirror_page_count(helper->mirror) * PAGE_BYTES);
    simulation_feed(helper->simulation, helper->chain, helper->chain_warm);
    simulation_restart_counts(helper->simulation);
    simulation_feed(helper->simulation, helper->chain + helper->chain_warm,
                    helper->chain_words - helper->chain_warm);
}

static bool send_counts(Helper *helper, uint64_t duration_ns, uint32_t most_picks)
{
    g_autoptr(GArray) picks = g_array_new(FALSE, FALSE, sizeof(WindowPick));
    WindowRecord record = {.duration_ns = duration_ns, .registers = helper->first_registers};
    g_autoptr(GArray) calls = simulation_end(helper->simulation, most_picks, picks, &record);
    record.pick_count = picks->len;
    record.call_count = calls->len;
    record.stack_bytes = (uint32_t)helper->stack_bytes;
    record.bytes = window_record_bytes(picks->len, calls->len, helper->stack_bytes);

    g_autoptr(GByteArray) body = g_byte_array_new();
    g_byte_array_append(body, (const guint8 *)picks->data, picks->len * (guint)sizeof(WindowPick));
    g_byte_array_append(body, (const guint8 *)calls->data, calls->len * (guint)sizeof(WindowCall));
    g_byte_array_append(body, helper->stack, record.stack_bytes);
    return channel_send(helper->socket, &record, sizeof record, body->data, body->len);
}

static bool finish(Helper *helper, const HelperRequest *request)
{
    const Stretch stretch = match_snapshots(helper->runner, helper->mirror, &helper->start, &helper->explored,
                                            request->finish.brief ? helper->usual_words : 0,
                                            request->finish.snapshots, request->finish.snapshot_count);
    if (!channel_send(helper->socket, &stretch, sizeof stretch, NULL, 0))
        return false;
    if (stretch.outcome != WINDOW_CONFIRMED)
        return true;
    helper->usual_words = stretch.to;
    simulate_chain(helper);
    simulate(helper, stretch.from, stretch.to);
    return send_counts(helper, stretch.to_ns - stretch.from_ns, request->finish.most_picks);
}

static bool serve(Helper *helper, const HelperRequest *request)
{
    switch (request->kind) {
    case HELPER_PREPARE:
        return prepare(helper);
    case HELPER_EXPLORE:
        return explore(helper, request);
    case HELPER_EXPLORE_INPUT:
        return explore_with_input(helper, request);
    case HELPER_LINK:
        helper->chain_words += helper->explored.words;
        if (request->link.only_warms)
            helper->chain_warm = helper->chain_words;
        return true;
    case HELPER_FINISH:
        return finish(helper, request);
    default:
        simulate_chain(helper);
        return send_counts(helper, request->finish.chain_ns, request->finish.most_picks);
    }
}

int helper_serve(int socket, int memory_fd, int maps_fd, const CacheGeometry *geometry)
{
    static Helper helper;
    helper.socket = socket;
    helper.mirror = mirror_new(memory_fd, maps_fd);
    helper.runner = helper.mirror ? runner_new(helper.mirror) : NULL;
    helper.simulation = simulation_new(geometry);
    helper.chain = g_new(uint64_t, MOST_CHAIN_WORDS);
    helper.stack = g_malloc(WINDOW_MOST_STACK_BYTES);
    helper.input = g_byte_array_sized_new(sizeof(Input) + MOST_INPUT_BYTES);
    if (!helper.runner || !confine_process())
        return ERROR_FAILED;
    g_autoptr(GByteArray) message = g_byte_array_sized_new(sizeof(HelperRequest));
    while (channel_receive(socket, message, CHANNEL_NO_DEADLINE) &&
           serve(&helper, (const HelperRequest *)message->data))
        ;
    return 0;
}
