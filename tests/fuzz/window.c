/* What a helper that the target's code has taken over might report as a window. */
#include "collect/window.h"
#include "profile/modelled.h"
#include "query/conflicts.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree WindowRecord *window = g_memdup2(bytes, length);
    if (length < sizeof *window)
        return 0;
    /* Sizes that add up by chance would take long to find. */
    const size_t counted = window_record_bytes(window->pick_count, window->call_count, 0);
    window->bytes = length;
    window->stack_bytes = (uint32_t)(length - counted);
    if (!window_record_valid(window, length))
        return 0;

    g_autoptr(Profile) profile = profile_new();
    const RunId run =
        profile_add_run(profile, &(Run){.geometry = {.l1d = {32 << 10, 8}, .l2 = {512 << 10, 8}}});
    const EventId time = profile_add_event(profile, run, EVENT_TIME, (Event){.unit = UNIT_NANOSECONDS});
    modelled_events_add(profile, run);
    g_autoptr(Thinning) thinning = thinning_new(1, 0);
    g_autoptr(Collector) collector = collector_new(
        &(CollectorConfig){.profile = profile, .run = run, .stacks = true, .thinning = thinning});
    collector_add(collector, &(Record){RECORD_SAMPLE, .pid = 1, .tid = 1,
                                       .sample = {.event = time, .period = 1000, .ip = 1}});
    thinning_note_sent(thinning, window->accesses % 2, 0);
    collector_add(collector, &(Record){RECORD_WINDOW, .pid = 1, .tid = 1, .window = window});
    g_autoptr(Query) query = query_new(profile, NULL, NULL, NULL);
    conflicts_free(conflicts_find(query));
    return 0;
}
