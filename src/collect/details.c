#include "collect/details.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/hot_code.h"
#include "collect/images.h"
#include "symbols/debuginfod.h"

#define KEEP_EVERY_NS (250 * NS_PER_MS)
#define KEEP_INTERVALS_PER_COST 200
#define DOWNLOAD_PATIENCE_US (10 * G_USEC_PER_SEC) /* once the run is over */

enum {
    READERS = 2
};

/* The locations of one image that await their details. Its DWARF, or the kernel's names, are read on another
 * thread, since that can take seconds, and a download far longer. */
typedef struct {
    Image *image;
    GArray *locations; /* of LocationId */
    guint refined;
    bool reading, downloading;
    bool described; /* by a reading, now or later */

    int descriptor; /* to read from; -1 to download */
    int downloaded; /* or -1 */
    DebugInfo *info;
    SymbolTable *functions; /* of the kernel */
} Backlog;

typedef struct {
    const Image *image;
    uint64_t start;

    Routine *routine;
} KnownRoutine;

typedef struct {
    Routine *routine;
    LocationId location;
} GeneratedPlace;

struct Details {
    Profile *profile;
    GPtrArray *backlogs;
    GHashTable *backlog_of; /* by image */
    GArray *generated;      /* of GeneratedPlace, yet to be refined */
    RowSet routines;
    GPtrArray *all_routines;
    FlowDecoder *decoder; /* NULL if only names are wanted */
    HotCode *hot;
    uint64_t keep_next_ns;
    GThreadPool *reader, *downloader;
    GAsyncQueue *read;
    unsigned readings;
    atomic_bool cancelled;
};

static void read_debug_info(gpointer data, gpointer owner)
{
    Backlog *backlog = data;
    Details *details = owner;
    if (backlog->image->kind == IMAGE_KERNEL) {
        backlog->functions = images_read_kernel(backlog->image);
        g_async_queue_push(details->read, backlog);
        return;
    }
    if (backlog->descriptor < 0) {
        backlog->downloaded = debuginfod_fetch(backlog->image->build_id, &details->cancelled);
        backlog->descriptor = fcntl(backlog->downloaded, F_DUPFD_CLOEXEC, 0);
    }
    backlog->info = debug_info_open(backlog->descriptor, image_open_file, backlog->image);
    g_async_queue_push(details->read, backlog);
}

static void backlog_free(gpointer data)
{
    Backlog *backlog = data;
    if (backlog->downloaded >= 0)
        close(backlog->downloaded);
    debug_info_free(backlog->info);
    symbol_table_free(backlog->functions);
    g_array_unref(backlog->locations);
    g_free(backlog);
}

Details *details_new(const CollectorConfig *config)
{
    Details *details = g_new0(Details, 1);
    details->profile = config->profile;
    details->backlogs = g_ptr_array_new_with_free_func(backlog_free);
    details->backlog_of = g_hash_table_new(NULL, NULL);
    row_set_init(&details->routines, sizeof(KnownRoutine), offsetof(KnownRoutine, routine));
    details->all_routines = g_ptr_array_new_with_free_func((GDestroyNotify)routine_free);
    details->generated = g_array_new(FALSE, FALSE, sizeof(GeneratedPlace));
    details->decoder = config->names_only ? NULL : flow_decoder_new();
    details->hot = hot_code_new(config->profile, config->thinning != NULL);
    details->read = g_async_queue_new();
    return details;
}

void details_free(Details *details)
{
    details->cancelled = true;
    if (details->reader)
        g_thread_pool_free(details->reader, FALSE, TRUE);
    if (details->downloader)
        g_thread_pool_free(details->downloader, FALSE, TRUE);
    g_async_queue_unref(details->read);
    hot_code_free(details->hot);
    g_clear_pointer(&details->decoder, flow_decoder_free);
    g_array_unref(details->generated);
    g_ptr_array_unref(details->all_routines);
    row_set_deinit(&details->routines);
    g_hash_table_unref(details->backlog_of);
    g_ptr_array_unref(details->backlogs);
    g_free(details);
}

static void start_reading(Details *details, Backlog *backlog)
{
    const Image *image = backlog->image;
    const Binary *file = image->debug_file ? image->debug_file : image->binary;
    const bool kernel = image->kind == IMAGE_KERNEL;
    if (!kernel && (!file || binary_overwritten(file)))
        return;
    const bool local = kernel || binary_has_section(file, ".debug_info");
    if (!local && !(image->build_id && *image->path == '/' && debuginfod_configured()))
        return;
    backlog->descriptor = local && !kernel ? fcntl(binary_descriptor(file), F_DUPFD_CLOEXEC, 0) : -1;
    backlog->reading = local;
    backlog->downloading = !local;
    backlog->described = true;
    details->readings++;
    GThreadPool **pool = local ? &details->reader : &details->downloader;
    if (!*pool)
        *pool = g_thread_pool_new(read_debug_info, details, local ? READERS : 1, TRUE, NULL);
    g_thread_pool_push(*pool, backlog, NULL);
}

/* Locations did not wait for a download, so they are described once more. */
static void take_reading(Details *details, Backlog *backlog)
{
    backlog->reading = backlog->downloading = false;
    details->readings--;
    if (backlog->functions)
        backlog->image->functions = g_steal_pointer(&backlog->functions);
    const int downloaded = backlog->downloaded;
    backlog->downloaded = -1;
    if (downloaded >= 0 && !image_adopt_debug_file(backlog->image, binary_open(downloaded)))
        return;
    backlog->image->debug_info = g_steal_pointer(&backlog->info);
    if (downloaded < 0)
        return;
    backlog->refined = 0;
    for (uint32_t i = 1; i < details->routines.count; i++) {
        KnownRoutine *known = row_set_at(&details->routines, i);
        if (known->image == backlog->image)
            known->routine = NULL;
    }
}

void details_add(Details *details, Image *image, LocationId location)
{
    if (!image->binary && image->kind != IMAGE_KERNEL)
        return;
    Backlog *backlog = g_hash_table_lookup(details->backlog_of, image);
    if (!backlog) {
        backlog = g_new(Backlog, 1);
        *backlog = (Backlog){image, g_array_new(FALSE, FALSE, sizeof(LocationId)), .downloaded = -1};
        g_ptr_array_add(details->backlogs, backlog);
        g_hash_table_insert(details->backlog_of, image, backlog);
        start_reading(details, backlog);
    }
    if (!backlog->described && !details->decoder)
        return;
    image->awaited = true;
    g_array_append_val(backlog->locations, location);
}

Routine *details_add_routine(Details *details, Image *image, uint64_t start, GBytes *code,
                             FunctionId function)
{
    Routine *routine = routine_new(image, start, start + g_bytes_get_size(code), function);
    routine->code = g_bytes_ref(code);
    g_ptr_array_add(details->all_routines, routine);
    return routine;
}

void details_add_generated(Details *details, Routine *routine, LocationId location)
{
    g_array_append_vals(details->generated, &(GeneratedPlace){routine, location}, 1);
}

static void describe(Details *details, Routine *routine, LocationId location)
{
    routine_describe(routine, details->profile, details->decoder, location);
    hot_code_place(details->hot, location, routine);
}

static void refine_location(Details *details, Image *image, LocationId id)
{
    Profile *profile = details->profile;
    profile_lock(profile);
    const FunctionExtent extent = image_function(image, profile_location(profile, id)->address);
    KnownRoutine *known = row_set_at(
        &details->routines, row_set_add(&details->routines, &(KnownRoutine){image, extent.start, NULL}));
    if (!known->routine) {
        const FunctionId function =
            profile_frame(profile, image_function_frame(image, profile, &extent))->function;
        known->routine = routine_new(image, extent.start, extent.end, function);
        g_ptr_array_add(details->all_routines, known->routine);
    }
    profile_unlock(profile);
    describe(details, known->routine, id);
}

bool details_refine(Details *details, uint64_t deadline_ns)
{
    for (Backlog *backlog; (backlog = g_async_queue_try_pop(details->read));)
        take_reading(details, backlog);
    for (guint i = 0; i < details->backlogs->len; i++) {
        Backlog *backlog = details->backlogs->pdata[i];
        while (!backlog->reading && backlog->refined < backlog->locations->len) {
            refine_location(details, backlog->image,
                            g_array_index(backlog->locations, LocationId, backlog->refined++));
            if (clock_now_ns() >= deadline_ns)
                return false;
        }
        backlog->image->awaited = backlog->reading || backlog->downloading;
    }
    while (details->generated->len > 0) {
        const GeneratedPlace place =
            g_array_index(details->generated, GeneratedPlace, details->generated->len - 1);
        g_array_set_size(details->generated, details->generated->len - 1);
        describe(details, place.routine, place.location);
        if (clock_now_ns() >= deadline_ns)
            return false;
    }
    if (clock_now_ns() >= details->keep_next_ns) {
        const uint64_t began_ns = clock_now_ns();
        hot_code_keep(details->hot, false);
        details->keep_next_ns =
            began_ns + MAX(KEEP_EVERY_NS, KEEP_INTERVALS_PER_COST * (clock_now_ns() - began_ns));
    }
    return true;
}

void details_finish(Details *details)
{
    while (details->readings > 0) {
        Backlog *backlog = g_async_queue_timeout_pop(details->read, DOWNLOAD_PATIENCE_US);
        if (backlog)
            take_reading(details, backlog);
        else
            details->cancelled = true;
    }
    details->keep_next_ns = UINT64_MAX;
    details_refine(details, UINT64_MAX);
    if (details->decoder)
        hot_code_keep(details->hot, true);
}
