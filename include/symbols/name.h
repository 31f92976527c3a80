/* Function names for people: demangled, and shortened to fit. */
#pragma once

#include <stddef.h>

/* The name in the source, without a symbol version or the suffix of a compiler's clone (.isra.0, .cold). */
char *name_demangle(const char *symbol);

/* A copy of printable UTF-8 `name` in at most `width` terminal cells. What says least goes first: parameters,
 * default template arguments, namespaces, then the most deeply nested template arguments. */
char *name_shorten(const char *name, size_t width);

/* The same for names that are shown together: those that differ stay different, by showing where they do.
 * The result ends at NULL; free it with g_strfreev(). */
char **names_shorten(const char *const *names, size_t count, size_t width);
