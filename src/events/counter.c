#include "events/counter.h"

#include <linux/perf_event.h>

bool counter_resolve(Counter *counter, G_GNUC_UNUSED const Machine *machine, const char *name, GError **error)
{
    *counter = (Counter){.encoding_count = 1, .encodings = {{.type = PERF_TYPE_SOFTWARE}}};
    g_strlcpy(counter->name, name, sizeof counter->name);
    if (g_str_equal(name, "time")) {
        counter->nanoseconds = true;
        counter->encodings[0].config = PERF_COUNT_SW_TASK_CLOCK;
    } else if (g_str_equal(name, "page-faults")) {
        counter->encodings[0].config = PERF_COUNT_SW_PAGE_FAULTS;
        counter->encodings[0].data_address = true;
    } else {
        return error_set(error, ERROR_USAGE, "no event is named '%s'; hotmiss events lists them", name);
    }
    return true;
}
