/* What to tell someone whose event cannot be counted. */
#pragma once

#include "events/machine.h"

/* Whether any CPU has an event of this name. */
bool suggest_is_known(const char *name);

/* Both set the error and are false. The first is for a name that this machine cannot count, and the second
 * for one that nobody knows. */
bool suggest_substitute(const Machine *machine, const char *name, GError **error);
bool suggest_spelling(const Machine *machine, const char *name, GError **error);
