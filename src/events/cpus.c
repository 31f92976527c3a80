#include "events/cpus.h"

#include <string.h>

#include "events/concepts.h"

enum {
    UNIT_MASK_SHIFT = 8,
    UNIT_MASK = 0xff << UNIT_MASK_SHIFT,
};

/* Up to the end or a bar, going by letters and digits alone. */
static bool spelled_alike(const char *listed, const char *name)
{
    for (;; listed++, name++) {
        while (*listed && *listed != '|' && !g_ascii_isalnum(*listed))
            listed++;
        while (*name && !g_ascii_isalnum(*name))
            name++;
        if (!*listed || *listed == '|')
            return !*name;
        if (g_ascii_tolower(*listed) != g_ascii_tolower(*name))
            return false;
    }
}

const Core *core_named(const char *name)
{
    for (const Core *core = cpu_table; core->names; core++)
        for (const char *listed = core->names; listed; listed = strchr(listed + 1, '|'))
            if (spelled_alike(listed + (*listed == '|'), name))
                return core;
    for (const Core *core = cpu_table; core->names; core++)
        if (core->pfm && spelled_alike(core->pfm, name))
            return core;
    return NULL;
}

const Core *core_of(const char *cpu_id, const char *pmu)
{
    g_autofree char *id = g_strconcat(cpu_id, "-", NULL);
    /* With its small cores switched off, a hybrid CPU has a plain "cpu", which is the first of its rows. */
    const bool any = !pmu || g_str_equal(pmu, "cpu");
    for (const Core *core = cpu_table; core->names; core++)
        if ((any || g_strcmp0(core->pmu, pmu) == 0) &&
            g_ascii_strncasecmp(core->ids, id, strcspn(core->ids, "-")) == 0 &&
            g_regex_match_simple(core->ids, id, G_REGEX_CASELESS | G_REGEX_ANCHORED, 0))
            return core;
    return NULL;
}

const char *core_name(const Core *core)
{
    g_autofree char *first = g_strndup(core->names, strcspn(core->names, "|"));
    return g_intern_string(first);
}

bool core_borrows_table(const Core *core)
{
    return core && core->pfm && *core->pfm == '~';
}

const char *core_lacks(const Core *core, const char *name)
{
    const bool sure = core && (concept_named(name) || (core->pfm && !core_borrows_table(core)));
    return sure ? "has no" : "has, as far as hotmiss knows, no";
}

static gboolean takes_place_of(gconstpointer own, gconstpointer shared)
{
    const CpuEvent *first = own, *second = shared;
    return *second->portable ? g_str_equal(first->portable, second->portable)
                             : g_str_equal(first->vendor, second->vendor);
}

GPtrArray *core_events(const Core *core)
{
    GPtrArray *events = g_ptr_array_new();
    for (; core; core = core->like ? core_named(core->like) : NULL)
        for (const CpuEvent *event = core->events; event && event->portable; event++)
            if (!g_ptr_array_find_with_equal_func(events, event, takes_place_of, NULL))
                g_ptr_array_add(events, (gpointer)event);
    return events;
}

const CpuEvent *core_portable_event(const Core *core, const char *portable)
{
    g_autoptr(GPtrArray) events = core_events(core);
    const CpuEvent wanted = {.portable = portable};
    guint at;
    return g_ptr_array_find_with_equal_func(events, &wanted, takes_place_of, &at) ? events->pdata[at] : NULL;
}

static char fold(char character)
{
    return character == ':' || character == '|' ? '.' : g_ascii_tolower(character);
}

bool event_names_equal(const char *a, const char *b)
{
    for (; *a && fold(*a) == fold(*b); a++, b++) {
    }
    return !*a && !*b;
}

/* The bit of the unit mask that the listed event calls by this name, or 0. */
static uint64_t mask_bit(const CpuEvent *event, char **listed, const char *name)
{
    uint64_t bits = event->config & UNIT_MASK;
    for (char **mask = listed + 1; *mask; mask++, bits &= bits - 1)
        if (event_names_equal(*mask, name))
            return bits & -bits;
    return 0;
}

static bool pick_masks(const CpuEvent *event, const char *name, CpuEvent *found)
{
    g_auto(GStrv) listed = g_strsplit_set(event->vendor, ".|", -1);
    g_auto(GStrv) asked = g_strsplit_set(name, ".|:", -1);
    if (!asked[0] || !asked[1] || !event_names_equal(listed[0], asked[0]))
        return false;
    *found = (CpuEvent){.portable = "", .config = event->config & ~(uint64_t)UNIT_MASK};
    for (char **mask = asked + 1; *mask; mask++) {
        const uint64_t bit = mask_bit(event, listed, *mask);
        if (!bit)
            return false;
        found->config |= bit;
    }
    g_autofree char *spelled = (g_ascii_islower(*event->vendor) ? g_ascii_strdown : g_ascii_strup)(name, -1);
    found->vendor = g_intern_string(spelled);
    return true;
}

bool core_vendor_event(const Core *core, const char *name, CpuEvent *found)
{
    g_autoptr(GPtrArray) events = core_events(core);
    for (guint i = 0; i < events->len; i++) {
        *found = *(const CpuEvent *)events->pdata[i];
        if (event_names_equal(found->vendor, name))
            return true;
    }
    for (guint i = 0; i < events->len; i++) {
        const CpuEvent *event = events->pdata[i];
        if (event->traits & TRAIT_MASKS && pick_masks(event, name, found))
            return true;
    }
    return false;
}
