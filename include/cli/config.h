/* The user's config file. */
#pragma once

#include "base/error.h"

/* Puts the definitions of the config file before those of `*metrics`, which may be NULL and is freed with
 * g_strfreev(). They read "NAME?=FORMULA", which leaves a metric out of a profile that lacks its columns. */
bool config_add_metrics(char ***metrics, GError **error);
