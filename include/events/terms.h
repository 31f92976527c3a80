/* Fields of an encoding, by the names that perf and sysfs give them, as in "event=0xd1,umask=0x10,inv". */
#pragma once

#include "events/counter.h"

/* Sets one field. False if the encoding's unit has no such field, or the value does not fit. */
bool terms_set(Encoding *encoding, const char *field, uint64_t value);

/* The same for "field" or "field=value". */
bool terms_apply(Encoding *encoding, const char *term);
