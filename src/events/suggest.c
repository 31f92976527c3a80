#include "events/suggest.h"

#include <string.h>

#include "events/concepts.h"
#include "events/listing.h"
#include "events/pfm.h"

enum {
    MOST_SUGGESTIONS = 3
};

bool suggest_is_known(const char *name)
{
    const char *after_table = strstr(name, "::");
    name = after_table ? after_table + 2 : name;
    CpuEvent listed;
    PfmEvent event;
    for (const Core *core = cpu_table; core->names; core++)
        if (core_vendor_event(core, name, &listed) || pfm_find(core->pfm, name, &event))
            return true;
    return concept_named(name) || note_on(name);
}

static bool point_to_model(const char *name, const Concept *nearest, GError **error)
{
    g_autofree char *way = NULL;
    if (nearest && nearest->traits & CONCEPT_MODELLED)
        way = g_strdup_printf("its modelled counterpart is -e %s", nearest->name);
    else if (nearest && nearest->traits & CONCEPT_EXACT)
        way = g_strdup_printf("its modelled counterpart is --engine exact -e %s", nearest->name);
    else if (nearest && g_str_equal(nearest->name, "cycles"))
        way = g_strdup("use -e time");
    else
        way = g_strdup_printf("the nearest that replay models is -e %s",
                              nearest && strstr(nearest->name, "l1d")  ? "l1d-miss"
                              : nearest && strstr(nearest->name, "l2") ? "l2-miss"
                                                                       : "instructions,l1d-miss,l2-miss");
    return error_fail(error, "%s needs hardware counters, and this machine has no PMU; %s", name, way);
}

bool suggest_substitute(const Machine *machine, const char *name, GError **error)
{
    const Concept *nearest = concept_nearest(name);
    if (nearest && nearest == concept_named(name) && !(nearest->traits & CONCEPT_HARDWARE))
        return error_set(error, ERROR_USAGE, "%s is only modelled; use --engine %s", name,
                         nearest->traits & CONCEPT_MODELLED ? "replay" : "exact");
    if (machine->counters_hidden)
        return point_to_model(name, nearest, error);
    const char *cpu = machine_core_name(machine, machine->cores);
    const char *lacks = core_lacks(machine->cores[0].core, name);
    const CpuEvent *event = nearest ? core_portable_event(machine->cores[0].core, nearest->name) : NULL;
    if (event)
        return error_fail(error, "%s %s event %s; the nearest is -e %s (%s), and hotmiss explain says more",
                          cpu, lacks, name, event->portable, event->vendor);
    return error_fail(
        error, "%s %s event %s; see hotmiss events, or give its fields as in cpu/event=0xd1,umask=0x10/", cpu,
        lacks, name);
}

/* Insertions, deletions and changes between the name and the candidate. */
static size_t edit_distance(const char *name, const char *candidate)
{
    const size_t length = strlen(name);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *candidate; candidate++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            const bool alike = g_ascii_tolower(name[i - 1]) == g_ascii_tolower(*candidate) ||
                               (!g_ascii_isalnum(name[i - 1]) && !g_ascii_isalnum(*candidate));
            const size_t changed = diagonal + !alike;
            diagonal = row[i];
            row[i] = MIN(changed, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

typedef struct {
    const char *name;
    size_t distance; /* of the best so far */
    GPtrArray *best;
} Search;

static void consider(Search *search, const char *candidate)
{
    size_t distance = edit_distance(search->name, candidate);
    if (strlen(search->name) > 2 && strcasestr(candidate, search->name))
        distance = MIN(distance, 2);
    if (distance < search->distance)
        g_ptr_array_set_size(search->best, 0);
    search->distance = MIN(search->distance, distance);
    if (distance == search->distance && search->best->len < MOST_SUGGESTIONS &&
        !g_ptr_array_find_with_equal_func(search->best, candidate, g_str_equal, NULL))
        g_ptr_array_add(search->best, g_strdup(candidate));
}

bool suggest_spelling(const Machine *machine, const char *name, GError **error)
{
    g_autoptr(GPtrArray) best = g_ptr_array_new_with_free_func(g_free);
    Search search = {name, MAX(2, strlen(name) / 3), best};
    g_autoptr(GPtrArray) entries = listing_new(machine);
    for (guint i = 0; i < entries->len; i++)
        consider(&search, ((const EventEntry *)entries->pdata[i])->name);
    for (const Core *core = cpu_table; core->names; core++)
        for (const CpuEvent *event = core->events; event && event->portable; event++)
            consider(&search, event->vendor);
    for (const EventNote *note = event_notes; note->names; note++) {
        g_autofree char *first = g_strndup(note->names, strcspn(note->names, " "));
        consider(&search, first);
    }
    if (!best->len)
        return error_set(error, ERROR_USAGE, "no event is named '%s'; hotmiss events lists and searches them",
                         name);
    g_ptr_array_add(best, NULL);
    g_autofree char *names = g_strjoinv(" or ", (char **)best->pdata);
    return error_set(error, ERROR_USAGE, "no event is named '%s'; did you mean %s? hotmiss events lists them",
                     name, names);
}
