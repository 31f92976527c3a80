#include "collect/hot_code.h"

#include <string.h>
#include <unistd.h>

enum {
    HOT_SHARE = 500, /* a routine is hot with one part in this many of any event */
    MOST_FILE_BYTES = 16 << 20,
    MOST_KEPT_BYTES = 64 << 20,
};

typedef struct {
    uint32_t owner; /* a location; 0 for the event's total */
    EventId event;

    uint64_t value;
} Tally;

typedef struct {
    Routine *routine;
    uint64_t event;

    uint64_t value;
} RoutineTally;

struct HotCode {
    Profile *profile;
    GPtrArray *routines; /* by LocationId */
    uint32_t observations_seen, window_counts_seen;
    RowSet tallies;
    RowSet files_tried; /* of the keys of SourceFile */
    size_t kept_bytes;
};

HotCode *hot_code_new(Profile *profile)
{
    HotCode *hot = g_new0(HotCode, 1);
    hot->profile = profile;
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

static uint64_t *tally_of(HotCode *hot, LocationId location, EventId event)
{
    return &((Tally *)row_set_at(&hot->tallies, row_set_add(&hot->tallies, &(Tally){location, event, 0})))
                ->value;
}

static void count(HotCode *hot, StackId stack, EventId event, uint64_t value)
{
    *tally_of(hot, profile_stack(hot->profile, stack)->location, event) += value;
    *tally_of(hot, 0, event) += value;
}

static void count_news(HotCode *hot)
{
    Profile *profile = hot->profile;
    profile_lock(profile);
    for (; hot->observations_seen < profile_end(profile, TABLE_OBSERVATIONS); hot->observations_seen++) {
        const Observation *row = profile_observation(profile, hot->observations_seen);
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

static void keep_routine(HotCode *hot, Routine *routine)
{
    if ((routine->kept && routine->waiting->len == 0) || hot->kept_bytes > MOST_KEPT_BYTES)
        return;
    Profile *profile = hot->profile;
    g_autoptr(GBytes) code = routine->kept ? NULL : routine_code(routine);
    const size_t length = code ? g_bytes_get_size(code) : 0;
    routine->kept = true;
    hot->kept_bytes += length;
    profile_lock(profile);
    if (length > 0)
        profile_put_code(profile,
                         &(Code){routine->start, routine->image->module, routine->function,
                                 profile_intern_bytes(profile, g_bytes_get_data(code, NULL), length)});
    for (guint i = 0; i < routine->waiting->len; i++)
        for (FrameId frame = profile_location(profile, g_array_index(routine->waiting, LocationId, i))->frame;
             frame; frame = profile_frame(profile, frame)->inlined_into)
            keep_source(hot, routine->image, profile_frame(profile, frame)->file);
    profile_unlock(profile);
    g_array_set_size(routine->waiting, 0);
}

void hot_code_keep(HotCode *hot)
{
    count_news(hot);
    RowSet sums;
    row_set_init(&sums, sizeof(RoutineTally), offsetof(RoutineTally, value));
    for (uint32_t i = 1; i < hot->tallies.count; i++) {
        const Tally tally = *(const Tally *)row_set_at(&hot->tallies, i);
        Routine *routine = tally.owner < hot->routines->len ? hot->routines->pdata[tally.owner] : NULL;
        if (!routine || (routine->kept && routine->waiting->len == 0))
            continue;
        RoutineTally *sum = row_set_at(&sums, row_set_add(&sums, &(RoutineTally){routine, tally.event, 0}));
        sum->value += tally.value;
        if (routine->kept || sum->value > *tally_of(hot, 0, tally.event) / HOT_SHARE)
            keep_routine(hot, routine);
    }
    row_set_deinit(&sums);
}
