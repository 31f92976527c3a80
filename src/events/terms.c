#include "events/terms.h"

#include <string.h>

/* Where x86 cores keep the fields, for a unit that has no files to say so. */
static char *usual_format(const char *field)
{
    static const char *const formats[][2] = {
        {"event", "config:0-7,32-35"}, {"umask", "config:8-15"},
        {"edge", "config:18"},         {"any", "config:21"},
        {"inv", "config:23"},          {"cmask", "config:24-31"},
        {"ldlat", "config1:0-15"},     {"offcore_rsp", "config1:0-63"},
        {"frontend", "config1:0-23"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(formats[i][0], field))
            return g_strdup(formats[i][1]);
    return NULL;
}

static uint64_t *config_word(Encoding *encoding, const char *name)
{
    return g_str_equal(name, "config")    ? &encoding->config
           : g_str_equal(name, "config1") ? &encoding->config1
           : g_str_equal(name, "config2") ? &encoding->config2
                                          : NULL;
}

bool terms_set(Encoding *encoding, const char *field, uint64_t value)
{
    const Pmu *pmu = encoding->pmu;
    uint64_t *word = config_word(encoding, field);
    if (word) {
        *word = value;
        return true;
    }
    if (!pmu || !*field)
        return false;
    g_autofree char *file = g_strconcat("format/", field, NULL);
    g_autofree char *format = pmu->folder ? pmu_attribute(pmu, file) : usual_format(field);
    g_auto(GStrv) parts = g_strsplit(format ? format : "", ":", 2);
    g_autoptr(GArray) bits = parts[0] && parts[1] ? cpu_list_parse(parts[1]) : NULL; /* the same notation */
    word = bits ? config_word(encoding, parts[0]) : NULL;
    for (guint i = 0; word && i < bits->len && g_array_index(bits, int, i) < 64; i++, value >>= 1) {
        const int bit = g_array_index(bits, int, i);
        *word = (*word & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    }
    return word && !value;
}

bool terms_apply(Encoding *encoding, const char *term)
{
    g_autofree char *field = g_ascii_strdown(term, (gssize)strcspn(term, "="));
    const char *text = term[strlen(field)] ? term + strlen(field) + 1 : "1";
    char *end;
    const uint64_t value = g_ascii_strtoull(text, &end, 0);
    return g_ascii_isdigit(*text) && !*end && terms_set(encoding, field, value);
}
