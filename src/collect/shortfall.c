#include "collect/shortfall.h"

enum {
    /* Less than this of the time is no more than the samples' own error. */
    LEAST_UNSAMPLED_PERCENT = 3,
    LEAST_UNSAMPLED_PERIODS = 8,
};

/* Sums of one event's periods. */
typedef struct {
    uint64_t collected, lost, unsampled, last_period;
} Account;

struct Shortfall {
    Profile *profile;
    const Reading *readings;
    size_t count;
    uint64_t samples, exits;
    Account accounts[];
};

Shortfall *shortfall_new(Profile *profile, const Reading *readings, size_t count)
{
    Shortfall *shortfall = g_malloc0(sizeof *shortfall + count * sizeof(Account));
    *shortfall = (Shortfall){.profile = profile, .readings = readings, .count = count};
    return shortfall;
}

void shortfall_free(Shortfall *shortfall)
{
    g_free(shortfall);
}

void shortfall_observe(Shortfall *shortfall, const Record *record)
{
    shortfall->exits += record->kind == RECORD_EXIT;
    for (size_t i = 0; record->kind == RECORD_SAMPLE && i < shortfall->count; i++) {
        if (shortfall->readings[i].event == record->sample.event) {
            shortfall->accounts[i].collected += record->sample.period;
            shortfall->accounts[i].last_period = record->sample.period;
            shortfall->samples++;
        }
    }
}

static void raise_row(Profile *profile, const Reading *reading, const char *name, uint64_t *sum,
                      uint64_t wanted, uint32_t time_ms)
{
    if (wanted <= *sum)
        return;
    const StringId text = profile_intern(profile, name);
    const ThreadId thread = profile_put_thread(profile, &(Thread){reading->run, 0, 0, text, text});
    const Stack stack = {0, profile_add_named_location(profile, 0, name, NULL, 0)};
    Observation observation = {.value = wanted - *sum, .time_ms = time_ms, .event = (uint16_t)reading->event};
    observation.stack = profile_put_stack(profile, &stack);
    observation.context = profile_put_context(profile, &(Context){.thread = thread});
    profile_put_observation(profile, &observation);
    *sum = wanted;
}

static uint64_t left_over(uint64_t whole, uint64_t part)
{
    return whole - MIN(whole, part);
}

static void settle_event(Shortfall *shortfall, const Reading *reading, Account *account, Gaps gaps)
{
    const bool timer = profile_event(shortfall->profile, reading->event)->unit == UNIT_NANOSECONDS;
    /* Lost samples are taken to be like those that arrived, as far as the counter leaves room for them. */
    uint64_t lost =
        (uint64_t)((double)account->collected * (double)gaps.lost_samples / (double)shortfall->samples);
    /* Only a timer has other reasons to fall short of its counter. */
    if (reading->enabled_ns && !timer && gaps.lost_samples > 0)
        lost = reading->count;
    if (reading->enabled_ns)
        lost = MIN(lost, left_over(reading->count, account->collected + account->unsampled));
    raise_row(shortfall->profile, reading, "[lost]", &account->lost, lost, gaps.time_ms);

    /* Each thread's timer starts afresh, so its last part of a period goes unseen: all of a brief one. */
    const uint64_t unsampled =
        gaps.off_ns + MIN(shortfall->exits * account->last_period,
                          left_over(reading->count, account->collected + account->lost));
    if (timer && unsampled >= LEAST_UNSAMPLED_PERIODS * account->last_period &&
        unsampled >= reading->count / 100 * LEAST_UNSAMPLED_PERCENT)
        raise_row(shortfall->profile, reading, "[unsampled]", &account->unsampled, unsampled, gaps.time_ms);
}

void shortfall_settle(Shortfall *shortfall, Gaps gaps)
{
    for (size_t i = 0; i < shortfall->count; i++)
        if (shortfall->accounts[i].collected)
            settle_event(shortfall, &shortfall->readings[i], &shortfall->accounts[i], gaps);
}
