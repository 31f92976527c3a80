#include "cache/geometry.h"

#include <stddef.h>
#include <string.h>

enum {
    MOST_CPU_CACHES = 8,
};
#define MOST_BYTES (UINT64_C(2) << 30)
#define MOST_MODELLED_BYTES (UINT64_C(64) << 20)

static const struct {
    const char *name;
    size_t offset;
} levels[] = {
    {"l1i", offsetof(CacheGeometry, l1i)},
    {"l1d", offsetof(CacheGeometry, l1d)},
    {"l2", offsetof(CacheGeometry, l2)},
    {"llc", offsetof(CacheGeometry, llc)},
};

/* "48K" or "2M" or "32768"; 0 if it is none of them. */
static uint64_t parse_size(const char *text)
{
    char *suffix;
    const uint64_t number = g_ascii_strtoull(text, &suffix, 10);
    if (number > MOST_BYTES)
        return 0;
    if (!*suffix)
        return number;
    if (suffix[1] && g_ascii_strcasecmp(suffix + 1, "B") != 0 && g_ascii_strcasecmp(suffix + 1, "iB") != 0)
        return 0;
    const char unit = g_ascii_toupper(*suffix);
    return unit == 'K' ? number << 10 : unit == 'M' ? number << 20 : 0;
}

static bool make_shape(CacheShape *shape, uint64_t bytes, uint64_t ways)
{
    if (bytes == 0 || bytes > MOST_BYTES || ways == 0 || ways > CACHE_MOST_WAYS ||
        bytes % (ways * CACHE_LINE_BYTES))
        return false;
    *shape = (CacheShape){(uint32_t)bytes, (uint32_t)ways};
    return true;
}

static char *read_attribute(unsigned cache, const char *name)
{
    g_autofree char *path = g_strdup_printf("/sys/devices/system/cpu/cpu0/cache/index%u/%s", cache, name);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : g_strdup("");
}

static void read_machine(CacheGeometry *geometry)
{
    for (unsigned cache = 0; cache < MOST_CPU_CACHES; cache++) {
        g_autofree char *level = read_attribute(cache, "level");
        if (!*level)
            break;
        g_autofree char *type = read_attribute(cache, "type");
        g_autofree char *size = read_attribute(cache, "size");
        g_autofree char *ways = read_attribute(cache, "ways_of_associativity");
        CacheShape *shape = &geometry->llc;
        if (*level == '1')
            shape = strcmp(type, "Instruction") == 0 ? &geometry->l1i : &geometry->l1d;
        else if (*level == '2')
            shape = &geometry->l2;
        make_shape(shape, parse_size(size), parse_size(ways));
    }
}

static bool apply_request(CacheGeometry *geometry, const char *request, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(request, "=:", 3);
    for (size_t i = 0; g_strv_length(parts) == 3 && i < G_N_ELEMENTS(levels); i++) {
        if (g_ascii_strcasecmp(g_strstrip(parts[0]), levels[i].name) != 0)
            continue;
        CacheShape *shape = G_STRUCT_MEMBER_P(geometry, levels[i].offset);
        if (!make_shape(shape, parse_size(parts[1]), parse_size(g_strstrip(parts[2]))))
            return error_set(
                error, ERROR_USAGE,
                "--cache %s is no possible cache; give 1 to %d ways, and a size up to 2048M that "
                "is a multiple of ways times %d bytes",
                request, CACHE_MOST_WAYS, CACHE_LINE_BYTES);
        if (shape != &geometry->llc && shape->bytes > MOST_MODELLED_BYTES)
            return error_set(error, ERROR_USAGE, "--cache %s is too large to model; the limit is 64M",
                             request);
        return true;
    }
    return error_set(
        error, ERROR_USAGE,
        "cannot read '%s' in --cache; write LEVEL=SIZE:WAYS for l1d, l1i, l2 or llc, as in l2=512K:8",
        request);
}

bool cache_geometry_choose(CacheGeometry *geometry, const char *request, GError **error)
{
    *geometry = (CacheGeometry){0};
    read_machine(geometry);
    g_auto(GStrv) requests = g_strsplit(request ? request : "", ",", -1);
    for (char **one = requests; *one; one++)
        if (!apply_request(geometry, *one, error))
            return false;
    if (!geometry->l1d.bytes || !geometry->l2.bytes)
        return error_fail(error, "this machine does not describe its caches; name them, as in "
                                 "--cache l1d=32K:8,l2=512K:8");
    if (!geometry->l1i.bytes)
        geometry->l1i = geometry->l1d;
    return true;
}

char *cache_geometry_describe(const CacheGeometry *geometry)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        const CacheShape *shape = (const CacheShape *)((const char *)geometry + levels[i].offset);
        if (!shape->bytes)
            continue;
        const bool whole = shape->bytes % 1024 == 0;
        g_string_append_printf(text, "%s%s=%u%s:%u", text->len ? "," : "", levels[i].name,
                               whole ? shape->bytes / 1024 : shape->bytes, whole ? "K" : "", shape->ways);
    }
    return g_string_free(text, FALSE);
}
