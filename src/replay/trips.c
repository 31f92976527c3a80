#include "replay/trips.h"

#include "base/clock.h"
#include "collect/window.h"
#include "replay/chain.h"
#include "replay/channel.h"
#include "replay/mileage.h"
#include "replay/placement.h"
#include "replay/threads.h"

enum {
    MOST_READINGS = 100
};
#define READING_PERIOD_NS (1500 * NS_PER_US)
#define LEAST_LENGTH_NS (25 * NS_PER_MS)
#define MOST_LENGTH_NS (MOST_READINGS * READING_PERIOD_NS)
/* Until hotmiss has passed on a sample. */
#define SIGHTING_DELAY_NS (12 * NS_PER_MS)

typedef struct {
    TripPlan plan;
    Odometers odometers;
    uint64_t stopped_at_ns, until_ns;
    GByteArray *window; /* NULL while the helper counts */
    bool reads;
    size_t reading_count;
    MileageReading readings[MOST_READINGS];
} Trip;

struct Trips {
    const Briefing *briefing;
    GMutex *lock;
    GCond changed;
    GThread *thread;
    GQueue waiting;
    bool stops;
    _Atomic uint64_t slowdown_ns;
};

static int by_time(gconstpointer a, gconstpointer b)
{
    const Sighting *first = a, *second = b;
    return (first->time_ns > second->time_ns) - (first->time_ns < second->time_ns);
}

/* As far back from the stop as the trip goes on after it. */
static GArray *find_sightings(const Briefing *briefing, const Trip *trip)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Sighting));
    const uint64_t end = briefing->sighting_count;
    /* The oldest may be overwritten meanwhile. */
    for (uint64_t i = end - MIN(end, SIGHTING_COUNT * 3 / 4); i < end; i++) {
        const Sighting *sighting = &briefing->sightings[i % SIGHTING_COUNT];
        if (sighting->thread.tid == trip->plan.thread.tid &&
            sighting->time_ns + trip->plan.length_ns >= trip->stopped_at_ns &&
            sighting->time_ns <= trip->until_ns + READING_PERIOD_NS)
            g_array_append_vals(found, sighting, 1);
    }
    g_array_sort(found, by_time);
    return found;
}

static void time_stretch(Trips *trips, const Trip *trip, Mileage *mileage, WindowRecord *window)
{
    const double words = (double)trip->plan.words;
    mileage->window_speed = words / (double)window->duration_ns;
    const double speed = mileage_speed(mileage);
    if (speed == 0)
        return;
    window->undisturbed_ns = (uint64_t)(words / speed);
    trips->slowdown_ns += (uint64_t)((double)window->resumed_ns * MAX(1 - mileage->window_speed / speed, 0));
}

static void time_chain(const Trip *trip, const Mileage *mileage, WindowRecord *window)
{
    const double ns = (double)trip->plan.transfers * mileage_ns_per_count(mileage);
    if (window->undisturbed_ns > 0 && chain_agrees(ns, (double)window->duration_ns))
        window->duration_ns = window->undisturbed_ns = (uint64_t)ns + 1;
}

static void time_window(Trips *trips, const Trip *trip, WindowRecord *window)
{
    g_autoptr(GArray) sightings = find_sightings(trips->briefing, trip);
    Mileage mileage = {&trip->odometers,   0, (Sighting *)sightings->data, sightings->len, trip->readings,
                       trip->reading_count};
    if (trip->plan.transfers > 0)
        time_chain(trip, &mileage, window);
    else if (!window_meets_new_code(window))
        time_stretch(trips, trip, &mileage, window);
}

static void finish(Trips *trips, Trip *trip)
{
    WindowRecord *window = (WindowRecord *)trip->window->data;
    if (trip->until_ns > 0 && window->outcome == WINDOW_CONFIRMED)
        time_window(trips, trip, window);
    const Report report = {
        .kind = RECORD_WINDOW, .time_ns = trip->stopped_at_ns, .thread = trip->plan.thread};
    channel_send(TRACER_SOCKET_FD, &report, sizeof report, trip->window->data, trip->window->len);
    g_byte_array_unref(trip->window);
    g_free(trip);
}

static bool take_reading(const Trip *trip, MileageReading *reading)
{
    reading->time_ns = clock_now_ns();
    if (trip->plan.transfers == 0)
        return mileage_read_memory(&trip->odometers, trip->plan.thread.tid, reading);
    return (reading->values[0] = (uint32_t)thread_transfer_calls(trip->plan.thread.tid)) != 0;
}

/* Returns when it is next due. */
static uint64_t read_if_due(Trip *trip, uint64_t now_ns)
{
    if (!trip->reads || now_ns >= trip->until_ns || trip->reading_count == MOST_READINGS)
        return UINT64_MAX;
    MileageReading *reading = &trip->readings[trip->reading_count];
    if (trip->reading_count > 0 && now_ns < reading[-1].time_ns + READING_PERIOD_NS * 2 / 3)
        return reading[-1].time_ns + READING_PERIOD_NS;
    if (trip->reading_count == 0)
        place_off(0, trip->plan.cpu);
    trip->reads = take_reading(trip, reading);
    trip->reading_count += trip->reads;
    return now_ns + READING_PERIOD_NS;
}

/* Returns when there is more to do. */
static uint64_t work(Trips *trips)
{
    const uint64_t now_ns = clock_now_ns();
    uint64_t next_ns = now_ns + NS_PER_SECOND;
    for (const GList *link = trips->waiting.head; link; link = link->next) {
        const uint64_t due_ns = read_if_due(link->data, now_ns);
        next_ns = MIN(next_ns, due_ns);
    }
    for (const Trip *oldest; (oldest = g_queue_peek_head(&trips->waiting)) && oldest->window;) {
        if (!trips->stops && now_ns < oldest->until_ns + SIGHTING_DELAY_NS)
            return MIN(next_ns, oldest->until_ns + SIGHTING_DELAY_NS);
        finish(trips, g_queue_pop_head(&trips->waiting));
    }
    return next_ns;
}

static gpointer keep_working(gpointer untyped)
{
    Trips *trips = untyped;
    g_mutex_lock(trips->lock);
    for (uint64_t next_ns; next_ns = work(trips), !trips->stops;)
        g_cond_wait_until(&trips->changed, trips->lock, (gint64)(next_ns / NS_PER_US) + 1);
    g_mutex_unlock(trips->lock);
    return NULL;
}

Trips *trips_start(const Briefing *briefing, GMutex *lock)
{
    Trips *trips = g_new0(Trips, 1);
    trips->briefing = briefing;
    trips->lock = lock;
    trips->thread = g_thread_new("trips", keep_working, trips);
    return trips;
}

static void wake_and_unlock(Trips *trips)
{
    g_cond_signal(&trips->changed);
    g_mutex_unlock(trips->lock);
}

void trips_stop(Trips *trips)
{
    g_mutex_lock(trips->lock);
    trips->stops = true;
    wake_and_unlock(trips);
    g_thread_join(trips->thread);
    g_free(trips);
}

void trips_begin(Trips *trips, const TripPlan *plan)
{
    Trip *trip = g_new0(Trip, 1);
    trip->plan = *plan;
    trip->plan.length_ns = CLAMP(plan->length_ns, LEAST_LENGTH_NS, MOST_LENGTH_NS);
    if (plan->odometers)
        trip->odometers = *plan->odometers;
    trip->reads = plan->reads_memory || plan->transfers > 0;
    trip->until_ns = clock_now_ns() + trip->plan.length_ns;
    g_mutex_lock(trips->lock);
    g_queue_push_tail(&trips->waiting, trip);
    wake_and_unlock(trips);
}

void trips_report(Trips *trips, Tracee thread, uint64_t stopped_at_ns, GByteArray *window)
{
    g_mutex_lock(trips->lock);
    Trip *trip = g_queue_peek_tail(&trips->waiting);
    if (!trip || trip->window)
        g_queue_push_tail(&trips->waiting, trip = g_new0(Trip, 1));
    trip->plan.thread = thread;
    trip->stopped_at_ns = stopped_at_ns;
    trip->window = window;
    wake_and_unlock(trips);
}

uint64_t trips_take_slowdown_ns(Trips *trips)
{
    return atomic_exchange(&trips->slowdown_ns, 0);
}
