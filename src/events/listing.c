#include "events/listing.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "events/counter.h"
#include "events/pfm.h"

typedef struct {
    const Machine *machine;
    GPtrArray *entries;
    const Pmu *pmu;   /* whose vendor's events are being added */
    GHashTable *seen; /* of those */
} Listing;

static void free_entry(gpointer data)
{
    EventEntry *entry = data;
    g_free(entry->name);
    g_free(entry->pmu);
    g_free(entry->event);
    g_free(entry->config);
    g_free(entry->description);
    g_free(entry);
}

static void add(const Listing *listing, const char *name, const char *pmu, const char *event,
                const char *config, const char *description)
{
    EventEntry *entry = g_new(EventEntry, 1);
    *entry =
        (EventEntry){g_strdup(name), g_strdup(pmu), g_strdup(event), g_strdup(config), g_strdup(description)};
    g_ptr_array_add(listing->entries, entry);
}

static void add_encoding(const Listing *listing, const char *name, const Encoding *encoding,
                         const char *summary)
{
    const bool hidden = encoding->pmu && listing->machine->counters_hidden;
    const char *event = encoding->vendor_name ? encoding->vendor_name : encoding->pmu ? "generic" : "";
    g_autofree char *config = g_strdup_printf("0x%" PRIx64, encoding->config);
    g_autofree char *description = g_strjoin(". ", summary ? summary : "", encoding->caveat, NULL);
    add(listing, name,
        hidden          ? "hidden"
        : encoding->pmu ? encoding->pmu->name
                        : "software",
        event, config, description);
}

static void add_concept(const Listing *listing, const Concept *concept)
{
    const Machine *machine = listing->machine;
    const bool modelled = concept->traits & (CONCEPT_MODELLED | CONCEPT_EXACT);
    const char *engine = concept->traits & CONCEPT_MODELLED ? "replay" : "exact";
    if (modelled && (machine->counters_hidden || !(concept->traits & CONCEPT_HARDWARE))) {
        add(listing, concept->name, engine, "modelled", "", concept->summary);
        return;
    }
    Counter counter;
    counter_find(&counter, machine, concept->name, NULL);
    if (concept->traits & CONCEPT_SOFTWARE) {
        add_encoding(listing, concept->name, counter.encodings, concept->summary);
        return;
    }
    const Encoding *next = counter.encodings;
    for (const Pmu *pmu = machine->cores; pmu < machine->cores + machine->core_count; pmu++) {
        g_autofree char *lack = g_strdup_printf(
            "%s %s such event%s%s", machine_core_name(machine, pmu), core_lacks(pmu->core, concept->name),
            modelled ? "; it is modelled under --engine " : "", modelled ? engine : "");
        if (next < counter.encodings + counter.encoding_count && next->pmu == pmu)
            add_encoding(listing, concept->name, next++, concept->summary);
        else
            add(listing, concept->name, machine->counters_hidden ? "hidden" : pmu->name, "none", "", lack);
    }
}

static void add_named(const Listing *listing, const char *name, const char *description)
{
    Counter counter;
    if (!g_hash_table_add(listing->seen, g_ascii_strdown(name, -1)) || concept_named(name) ||
        !counter_find(&counter, listing->machine, name, NULL))
        return;
    for (const Encoding *encoding = counter.encodings; encoding < counter.encodings + counter.encoding_count;
         encoding++)
        if (encoding->pmu == listing->pmu)
            add_encoding(listing, name, encoding,
                         encoding->description ? encoding->description : description);
}

static void add_vendor_event(void *visitor, const PfmEvent *event)
{
    add_named(visitor, event->name, event->description);
}

/* libpfm4 lists each under several spellings, of which perf's own has dashes and ends in lower case. */
static void add_generic_event(void *visitor, const PfmEvent *event)
{
    static const char *const capitals[] = {"L1", "LLC", "dTLB", "iTLB"};
    if (strpbrk(event->name, "_.") ||
        (event->type != PERF_TYPE_HARDWARE && event->type != PERF_TYPE_HW_CACHE))
        return;
    g_autofree char *name = g_ascii_strdown(event->name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(capitals); i++)
        if (g_ascii_strncasecmp(name, capitals[i], strlen(capitals[i])) == 0)
            memcpy(name, capitals[i], strlen(capitals[i]));
    add_named(visitor, name, event->description);
}

GPtrArray *listing_new(const Machine *machine)
{
    Listing listing = {.machine = machine, .entries = g_ptr_array_new_with_free_func(free_entry)};
    for (const Concept *concept = concepts; concept->name; concept ++)
        add_concept(&listing, concept);
    for (listing.pmu = machine->cores; listing.pmu < machine->cores + machine->core_count; listing.pmu++) {
        g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_autoptr(GPtrArray) events = core_events(listing.pmu->core);
        listing.seen = seen;
        pfm_visit(machine_pfm_table(machine, listing.pmu), add_vendor_event, &listing);
        for (guint i = 0; i < events->len; i++)
            add_named(&listing, ((const CpuEvent *)events->pdata[i])->vendor, NULL);
        pfm_visit(PFM_GENERIC_TABLE, add_generic_event, &listing);
    }
    return listing.entries;
}
