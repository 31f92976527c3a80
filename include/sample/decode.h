/* The kernel's perf records, from a ring or from a file, as hotmiss's own. */
#pragma once

#include <linux/perf_event.h>

#include "collect/record.h"

/* Room for what a decoded record points to that is not among the kernel's bytes. */
typedef struct {
    char build_id[41];
    uint64_t data_source;           /* of a sample with PERF_SAMPLE_DATA_SRC; otherwise 0 */
    const uint64_t *counter_values; /* the PERF_SAMPLE_READ part of a sample, which is whole; or NULL */
    const struct perf_branch_entry *branches; /* of a sample, latest first */
    size_t branch_count;
} DecodeScratch;

/* The id that says which event a record is from, or 0. Any of the events' attributes will do, since the
 * kernel's tools keep the id in one place for all. `header->size` bytes must be readable, aligned to 8. */
uint64_t decode_event_id(const struct perf_event_attr *attr, const struct perf_event_header *header);

/* False for a damaged record, and for a kind that has no Record. The result borrows from the header's
 * bytes and the scratch. A sample's event is left 0, and its registers are read as those of x86-64. */
bool decode_record(const struct perf_event_attr *attr, const struct perf_event_header *header, Record *record,
                   DecodeScratch *scratch);

/* The value of attr.sample_regs_user that fills a Registers. */
uint64_t decode_register_mask(void);
