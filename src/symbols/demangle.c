#include "symbols/name.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

static void cut_clone_suffix(char *symbol)
{
    static const char *const suffixes[] = {".isra.",   ".constprop.", ".part.",
                                           ".cold",    ".lto_priv.",  ".llvm.",
                                           ".__uniq.", ".localalias", ".specialized."};
    for (char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
        for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
            if (dot > symbol && g_str_has_prefix(dot, suffixes[i])) {
                *dot = '\0';
                return;
            }
        }
    }
}

char *name_demangle(const char *symbol)
{
    g_autofree char *bare = g_strndup(symbol, *symbol ? 1 + strcspn(symbol + 1, "@") : 0);
    cut_clone_suffix(bare);
    char *demangled =
        *bare == '_' ? cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP) : NULL;
    char *name =
        g_strconcat(demangled ? demangled : bare, g_str_has_suffix(symbol, "@plt") ? "@plt" : "", NULL);
    free(demangled);
    return name;
}
