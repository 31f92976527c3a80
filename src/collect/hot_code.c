#include "collect/hot_code.h"

#include <string.h>
#include <unistd.h>

/* Shares of any event. Code that is only warm is kept as far as a budget allows, hottest first. */
#define WARM_SHARE 0.002

typedef struct {
    double hot_share;
    size_t warm_bytes, warm_bytes_per_ms;
} Allowance;

static const Allowance usual_allowance = {0.02, 32 << 10, 8}, frugal_allowance = {0.1, 16 << 10, 4};

enum {
    TELLING_ROWS = 4, /* fewer are chance, while the run goes on */
    MOST_FILE_BYTES = 16 << 20,
    MOST_KEPT_BYTES = 64 << 20,
};

typedef struct {
    LocationId location; /* 0 for the event's total */
    EventId event;

    uint64_t value, rows;
} Tally;

typedef struct {
    Routine *routine;
    uint64_t event;

    double share;
    uint64_t rows;
} Candidate;

struct HotCode {
    Profile *profile;
    GPtrArray *routines; /* by LocationId */
    uint32_t observations_seen, window_counts_seen, latest_ms;
    uint64_t coarsenings;
    RowSet tallies;
    RowSet files_tried; /* of the keys of SourceFile */
    size_t kept_bytes, code_bytes;
    Allowance allowance;
};

HotCode *hot_code_new(Profile *profile, bool frugal)
{
    HotCode *hot = g_new0(HotCode, 1);
    hot->profile = profile;
    hot->allowance = frugal ? frugal_allowance : usual_allowance;
    hot->routines = g_ptr_array_new();
    hot->observations_seen = hot->window_counts_seen = 1;
    row_set_init(&hot->tallies, sizeof(Tally), offsetof(Tally, value));
    row_set_init(&hot->files_tried, sizeof(SourceFile), offsetof(SourceFile, text));
    return hot;
}

void hot_code_free(HotCode *hot)
{
    g_ptr_array_unref(hot->routines);
    row_set_deinit(&hot->tallies);
    row_set_deinit(&hot->files_tried);
    g_free(hot);
}

void hot_code_place(HotCode *hot, LocationId location, Routine *routine)
{
    if (location >= hot->routines->len)
        g_ptr_array_set_size(hot->routines, (gint)location + 1);
    hot->routines->pdata[location] = routine;
    g_array_append_val(routine->waiting, location);
}

static Tally *tally_of(HotCode *hot, LocationId location, EventId event)
{
    return row_set_at(&hot->tallies,
                      row_set_add(&hot->tallies, &(Tally){.location = location, .event = event}));
}

static void count(HotCode *hot, StackId stack, EventId event, uint64_t value)
{
    const Event *details = profile_event(hot->profile, event);
    if (details->internal || details->detail || details->per)
        return;
    Tally *tally = tally_of(hot, profile_stack(hot->profile, stack)->location, event);
    tally->value += value;
    tally->rows++;
    tally_of(hot, 0, event)->value += value;
}

static void count_news(HotCode *hot)
{
    Profile *profile = hot->profile;
    profile_lock(profile);
    if (hot->coarsenings != profile->coarsenings) { /* rows have been merged */
        hot->coarsenings = profile->coarsenings;
        hot->observations_seen = hot->window_counts_seen = 1;
        row_set_clear(&hot->tallies);
    }
    for (; hot->observations_seen < profile_end(profile, TABLE_OBSERVATIONS); hot->observations_seen++) {
        const Observation *row = profile_observation(profile, hot->observations_seen);
        hot->latest_ms = row->time_ms;
        count(hot, row->stack, row->event, row->value);
    }
    for (; hot->window_counts_seen < profile_end(profile, TABLE_WINDOW_COUNTS); hot->window_counts_seen++) {
        const WindowCount *row = profile_window_count(profile, hot->window_counts_seen);
        count(hot, row->stack, row->event, row->value);
    }
    profile_unlock(profile);
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* NULL unless it is text that has not changed since the image was built. */
static char *read_source(const Image *image, const char *path)
{
    const int descriptor = *path == '/' && image->binary ? open_as(&image->rights, path) : -1;
    if (descriptor < 0)
        return NULL;
    struct stat status;
    g_autofree char *text = NULL;
    size_t length = 0;
    if (fstat(descriptor, &status) == 0 && status.st_size > 0 && status.st_size <= MOST_FILE_BYTES &&
        !is_later(status.st_mtim, binary_status(image->binary)->st_mtim)) {
        length = (size_t)status.st_size;
        text = g_malloc0(length + 1);
    }
    const bool whole = text && read(descriptor, text, length) == (ssize_t)length && strlen(text) == length;
    close(descriptor);
    return whole ? g_steal_pointer(&text) : NULL;
}

/* The caller holds the lock, which this lets go of while it reads. */
static void keep_source(HotCode *hot, const Image *image, StringId file)
{
    SourceFile row = {image->module, file, 0};
    if (!file || row_set_find(&hot->files_tried, &row) || profile_find_source_file(hot->profile, &row))
        return;
    row_set_add(&hot->files_tried, &row);
    const char *path = profile_string(hot->profile, file);
    profile_unlock(hot->profile);
    g_autofree char *text = read_source(image, path);
    profile_lock(hot->profile);
    if (text) {
        row.text = profile_intern(hot->profile, text);
        profile_put_source_file(hot->profile, &row);
        hot->kept_bytes += strlen(text);
    }
}

static void keep_code(HotCode *hot, Routine *routine)
{
    g_autoptr(GBytes) code = routine_code(routine);
    const size_t length = g_bytes_get_size(code);
    routine->kept = true;
    if (length == 0)
        return;
    hot->kept_bytes += length;
    hot->code_bytes += length;
    profile_lock(hot->profile);
    const StringId bytes = profile_intern_bytes(hot->profile, g_bytes_get_data(code, NULL), length);
    profile_put_code(hot->profile, &(Code){routine->start, routine->image->module, routine->function, bytes});
    profile_unlock(hot->profile);
}

static void keep_sources(HotCode *hot, Routine *routine)
{
    Profile *profile = hot->profile;
    profile_lock(profile);
    for (guint i = 0; i < routine->waiting->len; i++)
        for (FrameId frame = profile_location(profile, g_array_index(routine->waiting, LocationId, i))->frame;
             frame; frame = profile_frame(profile, frame)->inlined_into)
            keep_source(hot, routine->image, profile_frame(profile, frame)->file);
    profile_unlock(profile);
    g_array_set_size(routine->waiting, 0);
}

static int compare_hottest_first(gconstpointer first, gconstpointer second)
{
    const Candidate *a = first, *b = second;
    return (a->share < b->share) - (a->share > b->share);
}

static GArray *find_candidates(HotCode *hot, uint64_t least_rows)
{
    RowSet sums;
    row_set_init(&sums, sizeof(Candidate), offsetof(Candidate, share));
    for (uint32_t i = 1; i < hot->tallies.count; i++) {
        const Tally tally = *(const Tally *)row_set_at(&hot->tallies, i);
        Routine *routine = tally.location < hot->routines->len ? hot->routines->pdata[tally.location] : NULL;
        if (!routine || tally.value == 0 || (routine->kept && routine->waiting->len == 0))
            continue;
        Candidate *sum = row_set_at(&sums, row_set_add(&sums, &(Candidate){routine, tally.event, 0, 0}));
        sum->share += (double)tally.value / (double)tally_of(hot, 0, tally.event)->value;
        sum->rows += tally.rows;
    }
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (uint32_t i = 1; i < sums.count; i++) {
        const Candidate *sum = row_set_at(&sums, i);
        if (sum->routine->kept || (sum->share >= WARM_SHARE && sum->rows >= least_rows))
            g_array_append_vals(candidates, sum, 1);
    }
    row_set_deinit(&sums);
    g_array_sort(candidates, compare_hottest_first);
    return candidates;
}

void hot_code_keep(HotCode *hot, bool last)
{
    count_news(hot);
    g_autoptr(GArray) candidates = find_candidates(hot, last ? 1 : TELLING_ROWS);
    const size_t budget = hot->allowance.warm_bytes + hot->allowance.warm_bytes_per_ms * hot->latest_ms;
    for (guint i = 0; i < candidates->len && hot->kept_bytes < MOST_KEPT_BYTES; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Routine *routine = candidate->routine;
        if (!routine->kept && (candidate->share >= hot->allowance.hot_share ||
                               hot->code_bytes + (routine->end - routine->start) <= budget))
            keep_code(hot, routine);
        keep_sources(hot, routine);
    }
}
