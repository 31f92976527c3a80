/* What a perf.data file says about itself: its events, build ids and machine. A file has this in sections
 * around its records, and a pipe has it among them. */
#pragma once

#include <linux/perf_event.h>

#include "base/bytes.h"
#include "base/error.h"
#include "profile/profile.h"

/* The kinds of record that the perf tool adds to the kernel's. */
enum {
    TOOL_RECORD_ATTR = 64,
    TOOL_RECORD_EVENT_TYPE = 65,
    TOOL_RECORD_TRACING_DATA = 66,
    TOOL_RECORD_BUILD_ID = 67,
    TOOL_RECORD_FINISHED_ROUND = 68,
    TOOL_RECORD_AUXTRACE = 71,
    TOOL_RECORD_EVENT_UPDATE = 78,
    TOOL_RECORD_FEATURE = 80,
    TOOL_RECORD_COMPRESSED = 81,
    TOOL_RECORD_COMPRESSED_SIZED = 83,
};

typedef struct {
    struct perf_event_attr attr;
    char *name;    /* NULL if the file gives none */
    EventId event; /* 0 until it is in the profile, and for a dummy event */
} PerfEvent;

/* One event on one CPU or thread. */
typedef struct {
    uint64_t id;

    PerfEvent *event;
} PerfCounter;

typedef struct {
    Profile *profile;
    RunId run;
    GPtrArray *events; /* of PerfEvent */
    RowSet counters;
    GHashTable *build_ids; /* path to hexadecimal */
    bool foreign;          /* from another architecture than x86-64 */
    bool has_side_files;   /* part of a folder that `perf record --threads` wrote */
    bool only_counts;      /* from `perf stat record` */
    bool cut;
} PerfHeader;

void perf_header_init(PerfHeader *header, Profile *profile, RunId run);
void perf_header_deinit(PerfHeader *header);

/* Reads what stands around the records, and narrows the reader to them. */
bool perf_header_read(PerfHeader *header, ByteReader *file, GError **error);
/* Takes in one of the tool's own records. */
void perf_header_add_record(PerfHeader *header, uint32_t type, uint16_t misc, ByteReader body);

/* NULL if no event has this id. */
PerfCounter *perf_header_counter(const PerfHeader *header, uint64_t id);

/* The name that perf gives such an event. */
char *perf_default_name(const struct perf_event_attr *attr);
