#include "events/catalog.h"

#include <fnmatch.h>
#include <string.h>

#include "events/concepts.h"
#include "events/listing.h"

const char *event_title(const char *name)
{
    const Concept *concept = concept_named(name);
    return concept ? concept->title : NULL;
}

const char *event_summary(const char *name)
{
    const Concept *concept = concept_named(name);
    CpuEvent event;
    for (const Core *core = cpu_table; !concept && core->names; core++)
        if (core->events && core_vendor_event(core, name, &event))
    concept = concept_named(event.portable);
    return concept ? concept->summary : NULL;
}

static bool entry_matches(const EventEntry *entry, char **words)
{
    for (char **word = words; *word; word++) {
        g_autofree char *glob = g_strdelimit(g_strconcat("*", *word, "*", NULL), "-_.:", '?');
        if (fnmatch(glob, entry->name, FNM_CASEFOLD) != 0 && fnmatch(glob, entry->event, FNM_CASEFOLD) != 0 &&
            fnmatch(glob, entry->description, FNM_CASEFOLD) != 0 &&
            g_ascii_strcasecmp(*word, entry->config) != 0)
            return false;
    }
    return true;
}

GPtrArray *event_list(const char *cpu, const char *pattern, GError **error)
{
    g_autoptr(Machine) machine = machine_choose(cpu, error);
    if (!machine)
        return NULL;
    GPtrArray *entries = listing_new(machine);
    g_auto(GStrv) words = g_strsplit(pattern ? pattern : "", " ", -1);
    for (guint i = entries->len; i-- > 0;)
        if (!entry_matches(entries->pdata[i], words))
            g_ptr_array_remove_index(entries, i);
    return entries;
}

LoadLatencies event_latencies(const char *cpu)
{
    g_autoptr(Machine) machine = machine_choose(cpu, NULL);
    if (machine && machine->cores[0].core)
        return machine->cores[0].core->latencies;
    return (LoadLatencies){14, 50, 80, 95, 280, .typical = true};
}
