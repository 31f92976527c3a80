#include "events/counter.h"

#include <linux/perf_event.h>
#include <string.h>

#include "events/pfm.h"
#include "events/suggest.h"
#include "events/terms.h"

enum {
    EVENT_SELECT = 0xff,
    FIRST_RETIRED_MEMORY_EVENT = 0xd0,
    LAST_RETIRED_MEMORY_EVENT = 0xd3,
};

static const char modifier_pattern[] = "(:([ukp]+|ibs|(c|cmask|i|inv|e|edge)(=[^:]*)?))+$";

char *counter_base_name(const char *name)
{
    if (!strchr(name, ':'))
        return g_strdup(name);
    g_autoptr(GRegex) modifiers = g_regex_new(modifier_pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(modifiers, name, -1, 0, "", 0, NULL);
}

static Encoding generic_encoding(const Machine *machine, const Pmu *pmu, uint32_t type, uint64_t config)
{
    /* On a hybrid CPU the kernel would otherwise count on the large cores alone. */
    const bool hybrid = machine->root && !g_str_equal(pmu->name, "cpu");
    return (Encoding){.pmu = pmu, .type = type, .config = config | (hybrid ? (uint64_t)pmu->type << 32 : 0)};
}

static Encoding listed_encoding(const Pmu *pmu, const CpuEvent *event)
{
    return (Encoding){
        .pmu = pmu,
        .type = pmu->type,
        .config = event->config,
        .precise = event->traits & TRAIT_PRECISE,
        .data_address = (event->traits & TRAIT_ADDRESS) == TRAIT_ADDRESS,
        .vendor_name = event->vendor,
        .description = *event->portable ? concept_named(event->portable)->summary : NULL,
        .caveat = event->caveat,
    };
}

static bool encode_concept(const Machine *machine, const Pmu *pmu, const Concept *concept, Encoding *encoding)
{
    const CpuEvent *event = core_portable_event(pmu->core, concept->name);
    const ConceptTraits generic = pmu->core ? CONCEPT_ALWAYS_GENERIC : CONCEPT_GENERIC;
    if (event)
        *encoding = listed_encoding(pmu, event);
    else if ((concept->traits & generic) == generic)
        *encoding = generic_encoding(machine, pmu, concept->type, concept->config);
    return event || (concept->traits & generic) == generic;
}

static bool encode_raw(const Pmu *pmu, const char *name, Encoding *encoding)
{
    guint64 config;
    const char *digits = name + (g_str_has_prefix(name, "r0x") ? 3 : 1);
    if (*name != 'r' || !g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX, &config, NULL))
        return false;
    *encoding = (Encoding){.pmu = pmu, .type = pmu->type, .config = config};
    return true;
}

static bool encode_with_pfm(const Machine *machine, const Pmu *pmu, const char *name, Encoding *encoding)
{
    PfmEvent event;
    if (pfm_find(PFM_GENERIC_TABLE, name, &event) &&
        (event.type == PERF_TYPE_HARDWARE || event.type == PERF_TYPE_HW_CACHE)) {
        *encoding = generic_encoding(machine, pmu, event.type, event.config);
        encoding->description = event.description;
        return true;
    }
    g_autofree char *spelled = g_strdelimit(g_ascii_strup(name, -1), ":", '.');
    if (!pfm_find(machine_pfm_table(machine, pmu), name, &event) ||
        (event.config1 && core_borrows_table(pmu->core)))
        return false;
    const CpuEvent *loads = core_portable_event(pmu->core, "loads");
    const uint64_t select = event.config & EVENT_SELECT;
    *encoding = (Encoding){
        .pmu = pmu,
        .type = pmu->type,
        .config = event.config,
        .config1 = event.config1,
        .precise = event.precise,
        .data_address = event.precise && loads && loads->traits == TRAIT_ADDRESS &&
                        select >= FIRST_RETIRED_MEMORY_EVENT && select <= LAST_RETIRED_MEMORY_EVENT,
        .vendor_name = g_intern_string(spelled),
        .description = event.description,
    };
    return true;
}

static bool encode_name(const Machine *machine, const Pmu *pmu, const char *name, Encoding *encoding)
{
    const char *after_table = strstr(name, "::");
    if (after_table) { /* libpfm4's form; another CPU's table would count something else here */
        g_autofree char *table = g_ascii_strdown(name, after_table - name);
        if (!g_str_equal(table, PFM_GENERIC_TABLE) && g_strcmp0(table, machine_pfm_table(machine, pmu)) != 0)
            return false;
        name = after_table + 2;
    }
    CpuEvent event;
    if (concept_named(name))
        return encode_concept(machine, pmu, concept_named(name), encoding);
    if (!core_vendor_event(pmu->core, name, &event))
        return encode_raw(pmu, name, encoding) || encode_with_pfm(machine, pmu, name, encoding);
    *encoding = listed_encoding(pmu, &event);
    return true;
}

static bool apply_terms(Counter *counter, const Machine *machine, Encoding *encoding, const char *text,
                        GError **error)
{
    const Pmu *pmu = encoding->pmu;
    g_auto(GStrv) terms = g_strsplit(text, ",", -1);
    for (char **term = terms; *term; term++) {
        g_autofree char *file = g_strconcat("events/", *term, NULL);
        g_autofree char *alias = pmu_attribute(pmu, file);
        if (g_str_has_prefix(*term, "name=") && (*term)[strlen("name=")]) {
            g_strlcpy(counter->name, *term + strlen("name="), sizeof counter->name);
        } else if (alias && strchr(alias, '=')) {
            if (!apply_terms(counter, machine, encoding, alias, error))
                return false;
        } else if (!terms_apply(encoding, *term) && !(term == terms && counter_needs_pmu(counter, machine) &&
                                                      encode_name(machine, pmu, *term, encoding))) {
            return error_set(error, ERROR_USAGE,
                             "%s has no field or event '%s', or its value does not fit; write for example "
                             "cpu/event=0xd1,umask=0x10,cmask=1,inv,edge/",
                             pmu->name, *term);
        }
    }
    return true;
}

static void add_unit(Counter *counter, const Pmu *pmu)
{
    counter->encodings[counter->encoding_count++] = (Encoding){.pmu = pmu, .type = pmu->type};
}

/* As in cpu/event=0xd1,umask=0x10/. On a hybrid CPU, "cpu" stands for both types of core. */
static bool find_by_terms(Counter *counter, const Machine *machine, char **parts, GError **error)
{
    if (!parts[2])
        return error_set(error, ERROR_USAGE, "'%s' lacks its closing slash; write PMU/FIELD=VALUE,.../",
                         counter->name);
    const Pmu *named = machine_pmu(machine, parts[0]);
    if (named)
        add_unit(counter, named);
    for (size_t i = 0; !named && g_str_equal(parts[0], "cpu") && i < machine->core_count; i++)
        add_unit(counter, &machine->cores[i]);
    if (!counter->encoding_count)
        return error_set(error, ERROR_USAGE, "no PMU is named '%s' here; see /sys/bus/event_source/devices",
                         parts[0]);
    for (size_t i = 0; i < counter->encoding_count; i++)
        if (!apply_terms(counter, machine, &counter->encodings[i], parts[1], error))
            return false;
    return true;
}

static void find_by_name(Counter *counter, const Machine *machine, const char *base, const char *modifiers)
{
    const Concept *concept = counter->concept = concept_named(base);
    if (concept && concept->traits & CONCEPT_SOFTWARE) {
        counter->nanoseconds = concept->traits & CONCEPT_NANOSECONDS;
        counter->encodings[counter->encoding_count++] =
            (Encoding){.type = concept->type,
                       .config = concept->config,
                       .data_address = concept->traits & CONCEPT_ADDRESS};
    }
    for (size_t i = 0; !(concept && concept->traits & CONCEPT_SOFTWARE) && i < machine->core_count; i++)
        counter->encoding_count +=
            encode_name(machine, &machine->cores[i], base, &counter->encodings[counter->encoding_count]);
    /* One spelling, so that two sessions pair their columns. */
    g_autofree char *lower = g_ascii_strdown(base, -1);
    const char *vendor_name = counter->encodings[0].vendor_name;
    if (concept || vendor_name)
        g_snprintf(counter->name, sizeof counter->name, "%s%s", concept ? lower : vendor_name, modifiers);
}

static bool use_ibs(Counter *counter, const Machine *machine, GError **error)
{
    static const char *const levels[] = {
        [SERVED_L1] = "l1d-miss", [SERVED_L2] = "l2-miss", [SERVED_LLC] = "llc-miss"};
    for (ServedFrom level = SERVED_L1; counter->concept && level <= SERVED_LLC; level++)
        if (g_str_equal(counter->concept->name, levels[level]))
            counter->missed_level = level;
    const Pmu *ibs = machine_pmu(machine, "ibs_op");
    if (!counter->missed_level)
        return error_set(error, ERROR_USAGE,
                         ":ibs does not apply to %s; use it on l1d-miss, l2-miss or llc-miss", counter->name);
    if (!ibs)
        return error_fail(error, "this machine does not offer AMD's IBS; drop :ibs");
    /* Counting operations instead of cycles makes each sample stand for as many of them as its period. */
    counter->encoding_count = 1;
    counter->encodings[0] =
        (Encoding){.pmu = ibs, .type = ibs->type, .data_address = true, .vendor_name = "ibs_op"};
    return terms_set(&counter->encodings[0], "cnt_ctl", 1) ||
           error_fail(error, "this CPU's IBS cannot count operations; drop :ibs");
}

static bool apply_modifier(Counter *counter, const Machine *machine, const char *modifier, GError **error)
{
    if (g_str_equal(modifier, "ibs"))
        return use_ibs(counter, machine, error);
    if (!modifier[strspn(modifier, "ukp")]) {
        counter->user_only |= strchr(modifier, 'u') != NULL;
        counter->kernel_only |= strchr(modifier, 'k') != NULL;
        for (size_t i = 0; i < counter->encoding_count; i++)
            counter->encodings[i].precise |= counter->encodings[i].pmu && strchr(modifier, 'p');
        return true;
    }
    const char *field = *modifier == 'c'   ? "cmask"
                        : *modifier == 'i' ? "inv"
                        : *modifier == 'e' ? "edge"
                                           : "";
    g_autofree char *term = g_strconcat(field, strchr(modifier, '='), NULL);
    for (size_t i = 0; i < counter->encoding_count; i++) {
        Encoding *encoding = &counter->encodings[i];
        if (!encoding->pmu || encoding->type != encoding->pmu->type || !terms_apply(encoding, term))
            return error_set(error, ERROR_USAGE,
                             "cannot apply :%s in %s; a vendor's or a raw event takes :c=0 to :c=255, :i and "
                             ":e, and any event :u, :k and :p",
                             modifier, counter->name);
        encoding->precise = encoding->data_address = false; /* PEBS is undefined with these fields set */
    }
    return true;
}

bool counter_find(Counter *counter, const Machine *machine, const char *name, GError **error)
{
    *counter = (Counter){0};
    if (g_strlcpy(counter->name, name, sizeof counter->name) >= sizeof counter->name)
        return error_set(error, ERROR_USAGE, "an event's name has at most %zu characters; shorten it",
                         sizeof counter->name - 1);
    g_auto(GStrv) parts = g_strsplit(name, "/", 3);
    g_autofree char *base = counter_base_name(name);
    const bool by_terms = parts[0] && parts[1];
    if (by_terms && !find_by_terms(counter, machine, parts, error))
        return false;
    g_autofree char *suffix = g_ascii_strdown(by_terms ? parts[2] : name + strlen(base), -1);
    if (!by_terms)
        find_by_name(counter, machine, base, suffix);
    g_auto(GStrv) modifiers = g_strsplit(suffix, ":", -1);
    for (char **modifier = modifiers; counter->encoding_count && *modifier; modifier++)
        if (!apply_modifier(counter, machine, *modifier, error))
            return false;
    if (counter->user_only && counter->kernel_only)
        counter->user_only = counter->kernel_only = false;
    return counter->encoding_count > 0;
}

bool counter_needs_pmu(const Counter *counter, const Machine *machine)
{
    return counter->encodings[0].pmu == &machine->cores[0] || counter->encodings[0].pmu == &machine->cores[1];
}

bool counter_resolve(Counter *counter, const Machine *machine, const char *name, GError **error)
{
    GError *mistake = NULL;
    const bool found = counter_find(counter, machine, name, &mistake);
    if (mistake) {
        g_propagate_error(error, mistake);
        return false;
    }
    if (found && !(machine->counters_hidden && counter_needs_pmu(counter, machine)))
        return true;
    g_autofree char *base = counter_base_name(name);
    return found || suggest_is_known(base) ? suggest_substitute(machine, base, error)
                                           : suggest_spelling(machine, base, error);
}
