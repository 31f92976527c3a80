#include "profile/facts.h"

#include <string.h>

#define MORE "and more"

enum {
    LONG_CAVEAT_BYTES = 1024
};

void profile_add_caveat(Profile *profile, RunId run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const Fact key = {.run = run, .name = profile_intern(profile, FACT_CAVEAT)};
    const char *earlier =
        profile_string(profile, profile_fact(profile, profile_find_fact(profile, &key))->text);
    if (strstr(earlier, text) || g_str_has_suffix(earlier, MORE))
        return;
    g_autofree char *all =
        g_strconcat(earlier, *earlier ? "; " : "", strlen(earlier) < LONG_CAVEAT_BYTES ? text : MORE, NULL);
    profile_set_fact(profile, run, FACT_CAVEAT, all);
}
