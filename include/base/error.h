/* Errors. Library code returns them; only the command line and the interface show them.
 * A message is one line that names the cause and, after a semicolon, what to do. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define HOTMISS_ERROR g_quark_from_static_string("hotmiss")

/* Each code is also the exit status that it leads to. */
typedef enum {
    ERROR_USAGE = 2,
    ERROR_FAILED = 125,
    ERROR_CANNOT_RUN = 126,
    ERROR_NO_COMMAND = 127,
} ErrorCode;

/* Both are false, so that a function can end with `return error_fail(...)`. */
#define error_set(error, code, ...) (g_set_error(error, HOTMISS_ERROR, code, __VA_ARGS__), false)
#define error_fail(error, ...) error_set(error, ERROR_FAILED, __VA_ARGS__)
