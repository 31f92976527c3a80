#include "query/conflicts.h"

#include "profile/modelled.h"
#include "query/choices.h"
#include "query/estimate.h"
#include "query/labels.h"
#include "query/state.h"

/* A line is listed from this share of a level's conflicts. */
#define LISTED_SHARE 0.01
/* It is flagged if conflicts are at least half of its misses, this share of all misses of the level and this
 * many per instruction of the run, and if its victims stay this much shorter than so many misses would
 * make them in evenly used sets, or it has a stride. */
#define FLAGGED_SHARE 0.05
#define FLAGGED_PER_INSTRUCTION 0.0005
#define OUTLIER_FACTOR 4.0
#define MOST_PADDING_BYTES 1024

typedef struct {
    WindowId window;
    double sum, buckets[PRESSURE_BUCKETS];
} Pressure;

typedef struct {
    FunctionId function;
    StringId file;
    uint32_t line;
    uint32_t level;
} SiteKey;

typedef struct {
    SiteKey key;
    Tally misses, conflicts, evictions;
    double stays, expected_stays, physical, detailed;
    double even_turnover; /* sums the inverse of stays, so that a window of nothing but conflicts cannot swamp
                             it */
    /* The sets under pressure move as a loop goes on, so the picture is of the heaviest window alone. */
    Pressure latest, heaviest;
    CacheShape shape;
    /* The commonest so far, with their weights. */
    uint32_t stride;
    ObjectId object, victim;
    double stride_weight, pair_weight;
} Site;

/* How often a site had a stride, or a pair of objects. */
typedef struct {
    uint32_t site, is_pair, first, second;
    double weight;
} Vote;

/* Where a window had conflicts that are in scope. */
typedef struct {
    WindowId window;
    LocationId location;
    ObjectId object; /* 0 unless the scope is an object */
} Place;

typedef struct {
    const Query *query;
    const Profile *profile;
    const Estimate *estimate;
    ModelledEvents events;
    RowSet sites, votes, places;
    double instructions, misses[LEVEL_COUNT]; /* in any focus, which makes no conflict more harmful */
    double conflicts[LEVEL_COUNT];
} Analysis;

const char *conflict_level_name(CacheLevel level)
{
    return level == LEVEL_L1D ? "L1D" : "L2";
}

bool conflict_site_matches(const ConflictSite *site, const char *text)
{
    return row_matches(&(RowKey){.name = site->function_name, .module = site->module, .file = site->file},
                       text);
}

static SiteKey site_key(const Profile *profile, LocationId location, uint32_t level)
{
    const Frame *frame = profile_frame(profile, profile_location(profile, location)->frame);
    return (SiteKey){frame->function, frame->file, frame->line, level};
}

/* 0 for a line that never had a conflict, as most do not. */
static uint32_t site_of(const Analysis *analysis, LocationId location, uint32_t level)
{
    const SiteKey key = site_key(analysis->profile, location, level);
    return row_set_find(&analysis->sites, &key);
}

static void add_sites(Analysis *analysis)
{
    for (uint32_t row = 1; row < profile_end(analysis->profile, TABLE_CONFLICTS); row++) {
        const Conflict *conflict = profile_conflict(analysis->profile, row);
        if (!site_of(analysis, conflict->location, conflict->level))
            row_set_add(&analysis->sites,
                        &(Site){.key = site_key(analysis->profile, conflict->location, conflict->level)});
    }
}

static CacheShape shape_of(const Profile *profile, ThreadId thread, CacheLevel level)
{
    return cache_geometry_level(&profile_run(profile, profile_thread(profile, thread)->run)->geometry, level);
}

/* Mean stays by Little's law, with every place in the cache in use. */
typedef struct {
    double as_missed, without_conflicts;
} ExpectedStay;

static ExpectedStay expect_stay(const Analysis *analysis, const WeightedWindow *window, CacheLevel level)
{
    double misses = 0, conflicts = 0;
    for (uint32_t row = window->first_count; row < window->end_count; row++) {
        const WindowCount *count = profile_window_count(analysis->profile, row);
        misses += count->event == analysis->events.levels[level].miss ? (double)count->value : 0;
        conflicts += count->event == analysis->events.levels[level].conflict ? (double)count->value : 0;
    }
    const double lines = (double)shape_of(analysis->profile, window->thread, level).bytes / CACHE_LINE_BYTES;
    const double room = lines * (double)profile_window(analysis->profile, window->id)->accesses;
    return (ExpectedStay){room / fmax(misses, 1), room / fmax(misses - conflicts, 1)};
}

static Place place_of(const Analysis *analysis, WindowId window, LocationId location, ObjectId object)
{
    return (Place){window, location, analysis->query->scope.object ? object : 0};
}

static void add_counts(Analysis *analysis, uint32_t position, CacheLevel level)
{
    const WeightedWindow *window = &analysis->estimate->windows[position];
    const LevelEvents *events = &analysis->events.levels[level];
    const ExpectedStay expected = expect_stay(analysis, window, level);
    for (uint32_t row = window->first_count; row < window->end_count; row++) {
        const WindowCount *count = profile_window_count(analysis->profile, row);
        const double value = (double)count->value, weighted = value * window->weight;
        const EventId event = count->event;
        if (event == analysis->events.instructions && level == LEVEL_L1D)
            analysis->instructions += weighted;
        analysis->misses[level] += event == events->miss ? weighted : 0;
        if ((event != events->miss && event != events->conflict && event != events->evict &&
             event != events->stay) ||
            !query_reaches(analysis->query, count->stack, count->context))
            continue;
        const LocationId location = profile_stack(analysis->profile, count->stack)->location;
        const Place place = place_of(analysis, window->id, location,
                                     profile_context(analysis->profile, count->context)->object);
        if (event == events->conflict)
            row_set_add(&analysis->places, &place);
        const uint32_t id = site_of(analysis, location, level);
        analysis->conflicts[level] += event == events->conflict ? weighted : 0;
        if (!id)
            continue;
        Site *site = row_set_at(&analysis->sites, id);
        site->shape = shape_of(analysis->profile, window->thread, level);
        if (event == events->stay) {
            site->stays += weighted;
            continue;
        }
        tally_add(event == events->miss       ? &site->misses
                  : event == events->conflict ? &site->conflicts
                                              : &site->evictions,
                  analysis->estimate, position, value);
        if (event == events->evict) {
            site->expected_stays += weighted * expected.as_missed;
            site->even_turnover += weighted / expected.without_conflicts;
        }
    }
}

static double vote(Analysis *analysis, Vote key, double weight)
{
    return ((Vote *)row_set_at(&analysis->votes, row_set_add(&analysis->votes, &key)))->weight += weight;
}

static void add_pressure(Site *site, const Conflict *conflict, double weight)
{
    if (conflict->window != site->latest.window) {
        if (site->latest.sum > site->heaviest.sum)
            site->heaviest = site->latest;
        site->latest = (Pressure){.window = conflict->window};
    }
    /* Sets a page apart share a bucket, since which of them a line gets is up to the kernel. */
    site->latest.buckets[conflict->set % PRESSURE_BUCKETS] += weight;
    site->latest.sum += weight;
}

static void add_details(Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    g_autofree double *weights = g_new0(double, profile_end(profile, TABLE_WINDOWS));
    for (uint32_t i = 0; i < analysis->estimate->window_count; i++)
        weights[analysis->estimate->windows[i].id] = analysis->estimate->windows[i].weight;
    for (uint32_t row = 1; row < profile_end(profile, TABLE_CONFLICTS); row++) {
        const Conflict *conflict = profile_conflict(profile, row);
        const Place place = place_of(analysis, conflict->window, conflict->location, conflict->object);
        if (!row_set_find(&analysis->places, &place))
            continue;
        const double weight = weights[conflict->window] * (double)conflict->misses;
        const uint32_t id = site_of(analysis, conflict->location, conflict->level);
        Site *site = row_set_at(&analysis->sites, id);
        if (weight == 0 || site->shape.ways == 0 || conflict->set >= cache_shape_sets(site->shape))
            continue;
        site->detailed += weight;
        site->physical += conflict->physical ? weight : 0;
        add_pressure(site, conflict, weight);
        const double stride_weight = vote(analysis, (Vote){id, false, conflict->stride, 0, 0}, weight);
        if (stride_weight > site->stride_weight) {
            site->stride_weight = stride_weight;
            site->stride = conflict->stride;
        }
        const double pair_weight =
            vote(analysis, (Vote){id, true, conflict->object, conflict->victim, 0}, weight);
        if (pair_weight > site->pair_weight) {
            site->pair_weight = pair_weight;
            site->object = conflict->object;
            site->victim = conflict->victim;
        }
    }
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    return b ? greatest_common_divisor(b, a % b) : a;
}

static uint32_t sets_reached(uint64_t stride, uint32_t sets)
{
    const uint64_t way_bytes = (uint64_t)sets * CACHE_LINE_BYTES;
    return (uint32_t)MIN(way_bytes / greatest_common_divisor(stride, way_bytes), sets);
}

static char *suggest_remedy(const ConflictSite *site, const Site *sums)
{
    if (site->stride > 0 && site->sets_reached < site->set_count) {
        uint32_t padding = CACHE_LINE_BYTES;
        while (padding < MOST_PADDING_BYTES &&
               sets_reached((uint64_t)site->stride + padding, site->set_count) < site->set_count)
            padding += CACHE_LINE_BYTES;
        return g_strdup_printf(
            "Steps of %u bytes reach only %u of the %u sets. Pad each row or array by %u bytes, to "
            "%" G_GUINT64_FORMAT ", or walk the data in the order of its addresses.",
            site->stride, site->sets_reached, site->set_count, padding, (uint64_t)site->stride + padding);
    }
    return g_strdup_printf(
        "More than %u lines that are in use together lie a multiple of %u bytes apart. Start each "
        "array %d bytes further on than the one before, or use fewer of them in one loop.",
        sums->shape.ways, MIN(site->set_count, PRESSURE_BUCKETS) * CACHE_LINE_BYTES, CACHE_LINE_BYTES);
}

static void judge(const Analysis *analysis, const Site *sums, ConflictSite *site)
{
    const double conflicts = site->conflicts.value, physical = conflicts * sums->physical / sums->detailed;
    const char *harmless = NULL;
    if (conflicts < site->misses.value / 2)
        harmless = "Most of its misses would happen in any cache of this size.";
    else if (physical < site->misses.value / 2)
        harmless = "With small pages, which lie at random, most of these conflicts go away. They matter on "
                   "huge pages.";
    else if (physical < FLAGGED_SHARE * analysis->misses[site->level] ||
             physical < FLAGGED_PER_INSTRUCTION * analysis->instructions)
        harmless = "These conflicts are too few to matter.";
    else if (sums->stays * OUTLIER_FACTOR > sums->expected_stays && site->stride == 0)
        harmless = "Its lines stay as long as any, so the data only just fails to fit.";
    site->flagged = !harmless;
    site->remedy = harmless ? g_strdup(harmless) : suggest_remedy(site, sums);
}

static ConflictSite describe(const Analysis *analysis, const Site *sums)
{
    const Profile *profile = analysis->profile;
    const LevelEvents *events = &analysis->events.levels[sums->key.level];
    const Function *function = profile_function(profile, sums->key.function);
    ConflictSite site = {
        .level = sums->key.level,
        .function = sums->key.function,
        .function_name = profile_string(profile, function->name),
        .module = profile_string(profile, profile_module(profile, function->module)->name),
        .file = profile_string(profile, sums->key.file),
        .line = sums->key.line,
        .misses = tally_figure(&sums->misses, analysis->estimate, events->miss),
        .conflicts = tally_figure(&sums->conflicts, analysis->estimate, events->conflict),
        .evictions = tally_figure(&sums->evictions, analysis->estimate, events->evict),
        .stay = sums->evictions.sum > 0 ? sums->stays / sums->evictions.sum : NAN,
        .even_stay = sums->evictions.sum > 0 ? sums->evictions.sum / sums->even_turnover : NAN,
        .stride = sums->stride,
        .object = sums->object,
        .victim = sums->victim,
        .object_name = labels_object_name(profile, sums->object),
        .victim_name = labels_object_name(profile, sums->victim),
        .set_count = cache_shape_sets(sums->shape),
    };
    site.sets_reached = site.stride ? sets_reached(site.stride, site.set_count) : 0;
    const double *pressure =
        (sums->latest.sum > sums->heaviest.sum ? &sums->latest : &sums->heaviest)->buckets;
    double fullest = 0;
    for (size_t i = 0; i < PRESSURE_BUCKETS; i++)
        fullest = fmax(fullest, pressure[i]);
    for (size_t i = 0; i < PRESSURE_BUCKETS; i++)
        site.pressure[i] = pressure[i] / fullest;
    judge(analysis, sums, &site);
    return site;
}

static int by_weight(gconstpointer a, gconstpointer b)
{
    const ConflictSite *first = a, *second = b;
    if (first->flagged != second->flagged)
        return first->flagged ? -1 : 1;
    return (first->conflicts.value < second->conflicts.value) -
           (first->conflicts.value > second->conflicts.value);
}

Conflicts *conflicts_find(const Query *query)
{
    const Estimate *estimate = query->estimate;
    if (!estimate)
        return g_new0(Conflicts, 1);
    Analysis analysis = {.query = query,
                         .profile = query->profile,
                         .estimate = estimate,
                         .events = modelled_events_find(query->profile)};
    row_set_init(&analysis.places, sizeof(Place), sizeof(Place));
    row_set_init(&analysis.sites, sizeof(Site), offsetof(Site, misses));
    row_set_init(&analysis.votes, sizeof(Vote), offsetof(Vote, weight));
    add_sites(&analysis);
    for (uint32_t position = 0; analysis.sites.count > 1 && position < estimate->window_count; position++)
        for (CacheLevel level = 0; level < LEVEL_COUNT; level++)
            add_counts(&analysis, position, level);
    add_details(&analysis);

    GArray *sites = g_array_new(FALSE, FALSE, sizeof(ConflictSite));
    for (uint32_t id = 1; id < analysis.sites.count; id++) {
        const Site *sums = row_set_at(&analysis.sites, id);
        if (sums->detailed > 0 && sums->conflicts.sum >= LISTED_SHARE * analysis.conflicts[sums->key.level]) {
            const ConflictSite site = describe(&analysis, sums);
            g_array_append_val(sites, site);
        }
    }
    g_array_sort(sites, by_weight);
    row_set_deinit(&analysis.sites);
    row_set_deinit(&analysis.votes);
    row_set_deinit(&analysis.places);
    Conflicts *conflicts = g_new(Conflicts, 1);
    *conflicts = (Conflicts){.count = sites->len, .replayed = estimate->window_count > 0};
    conflicts->sites = (ConflictSite *)g_array_free(sites, FALSE);
    return conflicts;
}

void conflicts_free(Conflicts *conflicts)
{
    if (!conflicts)
        return;
    for (size_t i = 0; i < conflicts->count; i++) {
        g_free(conflicts->sites[i].remedy);
        g_free(conflicts->sites[i].object_name);
        g_free(conflicts->sites[i].victim_name);
    }
    g_free(conflicts->sites);
    g_free(conflicts);
}
