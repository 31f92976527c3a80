#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "events/counter.h"
#include "events/suggest.h"

typedef struct {
    GString *text;
    const Machine *machine;
} Page;

/* The next paragraph starts a line, and the last has no line break. */
static void G_GNUC_PRINTF(2, 3) write_line(const Page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (page->text->len)
        g_string_append_c(page->text, '\n');
    g_string_append_vprintf(page->text, format, arguments);
    va_end(arguments);
    g_string_truncate(page->text, strlen(g_strchomp(page->text->str)));
}

static void write_encodings(const Page *page, const Machine *machine, const Counter *counter)
{
    for (const Encoding *encoding = counter->encodings;
         encoding < counter->encodings + counter->encoding_count; encoding++) {
        if (!encoding->pmu) {
            write_line(page, "The kernel counts it on any machine: software event 0x%" PRIx64 ".",
                       encoding->config);
            continue;
        }
        const bool generic = encoding->type != encoding->pmu->type;
        g_autofree char *extra =
            encoding->config1 ? g_strdup_printf(", config1 0x%" PRIx64, encoding->config1) : g_strdup("");
        write_line(page, "On %s: %s, config 0x%" PRIx64 "%s on the PMU %s; %s. %s",
                   machine_core_name(machine, encoding->pmu),
                   encoding->vendor_name ? encoding->vendor_name
                   : generic             ? "the kernel's generic event"
                                         : "a raw event",
                   encoding->config, extra, encoding->pmu->name,
                   !encoding->precise       ? "not precise"
                   : encoding->data_address ? "precise, with the data address"
                                            : "precise",
                   encoding->caveat ? encoding->caveat : "");
    }
}

static void write_on_machine(const Page *page, const char *name)
{
    Counter counter;
    counter_find(&counter, page->machine, name, NULL);
    write_encodings(page, page->machine, &counter);
    for (size_t i = 0; i < page->machine->core_count; i++) {
        const Pmu *pmu = &page->machine->cores[i];
        const bool software = counter.encoding_count && !counter_needs_pmu(&counter, page->machine);
        if (!software && counter.encodings[0].pmu != pmu && counter.encodings[1].pmu != pmu)
            write_line(page, "%s %s event for %s.", machine_core_name(page->machine, pmu),
                       core_lacks(pmu->core, name), name);
    }
}

static void write_models(const Page *page, const Concept *concept)
{
    const char *engines = !(concept->traits & CONCEPT_EXACT)      ? "replay"
                          : !(concept->traits & CONCEPT_MODELLED) ? "--engine exact"
                                                                  : "replay and by --engine exact";
    const bool misses = g_str_has_suffix(concept->name, "d-miss") || g_str_equal(concept->name, "l2-miss") ||
                        g_str_equal(concept->name, "llc-miss");
    if (concept->traits & (CONCEPT_MODELLED | CONCEPT_EXACT))
        write_line(
            page, "%s is modelled by %s, and then marked ~.%s", concept->name, engines,
            misses ? " The model counts stores as well as loads, and has no prefetcher, so it counts more "
                     "than a CPU's counter does."
                   : "");
}

/* One line for each different event that the CPUs have for the name, with all the CPUs that share it. */
static void write_other_cpus(const Page *page, const char *heading, const char *name)
{
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) users = g_ptr_array_new_with_free_func(g_free);
    for (const Core *core = cpu_table; core->names; core++) {
        g_autoptr(Machine) machine = machine_choose(core_name(core), NULL);
        Counter counter;
        if (!counter_find(&counter, machine, name, NULL) || !counter.encodings[0].vendor_name)
            continue;
        g_autofree char *event = g_strdup_printf("%s (0x%" PRIx64 ")", counter.encodings[0].vendor_name,
                                                 counter.encodings[0].config);
        guint at;
        if (g_ptr_array_find_with_equal_func(events, event, g_str_equal, &at)) {
            g_autofree char *before = users->pdata[at];
            users->pdata[at] = g_strconcat(before, ", ", core_name(core), NULL);
        } else {
            g_ptr_array_add(events, g_steal_pointer(&event));
            g_ptr_array_add(users, g_strdup(core_name(core)));
        }
    }
    if (events->len)
        write_line(page, "%s", heading);
    for (guint i = 0; i < events->len; i++)
        write_line(page, "- %s: %s", (const char *)users->pdata[i], (const char *)events->pdata[i]);
}

static void write_stand_ins(const Page *page, const char *names)
{
    const Core *asked = page->machine->cores[0].core;
    const bool own = asked && g_str_has_prefix(asked->names, "Sandy Bridge");
    g_autoptr(Machine) successor = machine_choose(own ? core_name(asked) : "Sandy Bridge", NULL);
    g_auto(GStrv) stand_ins = g_strsplit(names, " ", -1);
    g_autofree char *sum = g_strjoinv(" plus ", stand_ins);
    write_line(page, "This is a name of Nehalem and Westmere. On Sandy Bridge it is replaced by %s.", sum);
    for (char **name = stand_ins; *name; name++) {
        Counter counter;
        counter_find(&counter, successor, *name, NULL);
        write_encodings(page, successor, &counter);
    }
}

static void explain_concept(const Page *page, const Concept *concept, const char *name)
{
    write_line(page, "%s: %s.", concept->name, concept->summary);
    write_line(page, "%s", concept->detail);
    if (concept->traits & (CONCEPT_HARDWARE | CONCEPT_SOFTWARE))
        write_on_machine(page, name);
    if (concept->traits & CONCEPT_HARDWARE && page->machine->counters_hidden)
        write_line(page, "This machine hides its counters (no PMU), so it cannot be measured here.");
    write_models(page, concept);
    write_other_cpus(page, "On each CPU:", concept->name);
}

/* From this machine's CPU if that has the event, or else from the newest that does. */
static const char *find_description(const Machine *machine, const char *name)
{
    Counter counter;
    if (counter_find(&counter, machine, name, NULL))
        return counter.encodings[0].description;
    const char *description = NULL;
    for (const Core *core = cpu_table; core->names; core++) {
        g_autoptr(Machine) other = machine_choose(core_name(core), NULL);
        if (counter_find(&counter, other, name, NULL) && counter.encodings[0].description)
            description = counter.encodings[0].description;
    }
    return description;
}

static void explain_vendor_event(const Page *page, const char *name, const char *base)
{
    const EventNote *note = note_on(base);
    const Concept *nearest = concept_nearest(base);
    const char *description = note ? note->text : find_description(page->machine, name);
    write_line(page, "%s: %s", name, description ? description : "an event given by its encoding.");
    if (nearest && description == nearest->summary)
        write_line(page, "%s", nearest->detail);
    write_on_machine(page, name);
    if (note && note->stand_in)
        write_stand_ins(page, note->stand_in);
    write_other_cpus(page, "CPUs that have it under this name:", name);
    if (!nearest)
        return;
    write_line(page, "The nearest portable name is %s: %s.", nearest->name, nearest->summary);
    write_on_machine(page, nearest->name);
    write_models(page, nearest);
    write_other_cpus(page, "Its nearest equivalent on each CPU:", nearest->name);
}

/* People often give the last part of a name alone. */
static char *complete_name(const char *name)
{
    const EventNote *note = note_on(name);
    g_autofree char *tail = g_strconcat(".", name, NULL);
    g_autofree char *first = note ? g_strndup(note->names, strcspn(note->names, " ")) : NULL;
    const char *dot = first ? strchr(first, '.') : NULL;
    return g_strdup(dot && event_names_equal(dot, tail) ? first : name);
}

char *event_explain(const char *cpu, const char *name, GError **error)
{
    g_autoptr(Machine) machine = machine_choose(cpu, error);
    if (!machine)
        return NULL;
    g_autofree char *full = complete_name(name);
    if (g_str_has_suffix(full, ":model"))
        *strrchr(full, ':') = '\0';
    g_autofree char *base = counter_base_name(full);
    Counter counter;
    GError *mistake = NULL;
    if (!counter_find(&counter, machine, full, &mistake) && (mistake || !suggest_is_known(base))) {
        if (mistake)
            g_propagate_error(error, mistake);
        else
            suggest_spelling(machine, base, error);
        return NULL;
    }
    const Page page = {g_string_new(NULL), machine};
    if (counter.concept)
        explain_concept(&page, counter.concept, full);
    else
        explain_vendor_event(&page, full, base);
    return g_string_free(page.text, FALSE);
}
