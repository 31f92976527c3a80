/* Keeps a session within what a slow link carries. While too much has been sent, one of every few samples
 * stands for them all, and likewise the picks of a window. Totals stay as they were; errors grow. */
#pragma once

#include <glib.h>

#include "collect/record.h"

typedef struct Thinning Thinning;

Thinning *thinning_new(uint32_t bytes_per_second, uint64_t now_ns);
void thinning_free(Thinning *thinning);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Thinning, thinning_free)

/* One thread tells of what it has sent. */
void thinning_note_sent(Thinning *thinning, size_t bytes, uint64_t now_ns);

/* Another asks what to collect in place of a record: itself, a copy that lasts until the next call, or NULL.
 */
const Record *thinning_apply(Thinning *thinning, const Record *record);
