#include "events/pfm.h"

#include <glib.h>
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

/* libpfm4 takes its settings from the environment only. It gets one of its own for the moment, since
 * setenv() would race with other threads and reach launched commands. */
static gpointer initialise(G_GNUC_UNUSED gpointer unused)
{
    static char **borrowed; /* never freed, for a thread that is reading it just then */
    char **own = environ;
    borrowed = g_environ_unsetenv(g_get_environ(), "LIBPFM_FORCE_PMU");
    borrowed = g_environ_setenv(borrowed, "LIBPFM_ENCODE_INACTIVE", "1", TRUE);
    environ = borrowed;
    pfm_initialize();
    environ = own;
    return NULL;
}

static void prepare(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, initialise, NULL);
}

/* With a NULL name, the table of this machine's cores. */
static bool find_table(const char *name, pfm_pmu_info_t *info)
{
    prepare();
    for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
        *info = (pfm_pmu_info_t){.size = sizeof *info};
        if (pfm_get_pmu_info(pmu, info) == PFM_SUCCESS &&
            (name ? g_str_equal(info->name, name)
                  : info->is_present && info->is_dfl && info->type == PFM_PMU_TYPE_CORE))
            return true;
    }
    return false;
}

const char *pfm_detected_table(void)
{
    pfm_pmu_info_t info;
    return find_table(NULL, &info) ? info.name : NULL;
}

static bool describe_mask(const pfm_event_info_t *info, int position, pfm_event_attr_info_t *mask)
{
    *mask = (pfm_event_attr_info_t){.size = sizeof *mask};
    return pfm_get_event_attr_info(info->idx, position, PFM_OS_NONE, mask) == PFM_SUCCESS &&
           mask->type == PFM_ATTR_UMASK;
}

static bool encode(const char *table, const char *name, PfmEvent *event, pfm_event_info_t *info)
{
    g_autofree char *qualified = g_strconcat(table, "::", name, NULL);
    g_strdelimit(qualified, "|", ':');
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof argument};
    *info = (pfm_event_info_t){.size = sizeof *info};
    if (strchr(name, ',') ||
        pfm_get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument) !=
            PFM_SUCCESS ||
        pfm_get_event_info(argument.idx, PFM_OS_NONE, info) != PFM_SUCCESS)
        return false;
    *event =
        (PfmEvent){g_intern_string(name), info->desc, attr.type, attr.config, attr.config1, info->is_precise};
    return true;
}

bool pfm_find(const char *table, const char *name, PfmEvent *event)
{
    pfm_event_info_t info;
    prepare();
    if (!table || !encode(table, name, event, &info))
        return false;
    const char *last = name + strlen(name);
    while (last > name && !strchr(".:|", last[-1]))
        last--;
    pfm_event_attr_info_t mask;
    for (int i = 0; i < info.nattrs; i++) {
        if (describe_mask(&info, i, &mask) && g_ascii_strcasecmp(mask.name, last) == 0) {
            event->description = mask.desc;
            event->precise = mask.is_precise;
        }
    }
    return true;
}

void pfm_visit(const char *table, void (*visit)(void *visitor, const PfmEvent *event), void *visitor)
{
    pfm_pmu_info_t pmu;
    if (!table || !find_table(table, &pmu))
        return;
    for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index)) {
        pfm_event_info_t info = {.size = sizeof info};
        if (pfm_get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS)
            continue;
        PfmEvent event;
        bool has_masks = false;
        for (int i = 0; i < info.nattrs; i++) {
            pfm_event_attr_info_t mask;
            if (!describe_mask(&info, i, &mask))
                continue;
            g_autofree char *name = g_strconcat(info.name, ".", mask.name, NULL);
            has_masks = true;
            if (pfm_find(table, name, &event))
                visit(visitor, &event);
        }
        if (!has_masks && pfm_find(table, info.name, &event))
            visit(visitor, &event);
    }
}
