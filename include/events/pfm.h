/* libpfm4's tables of vendors' and perf's events. A table is named as in "skl"; a NULL table holds
 * nothing. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PFM_GENERIC_TABLE "perf"

/* The strings last as long as the process. */
typedef struct {
    const char *name;
    const char *description;
    uint32_t type;
    uint64_t config, config1;
    bool precise;
} PfmEvent;

bool pfm_find(const char *table, const char *name, PfmEvent *event);

/* Visits each event with each of its unit masks. */
void pfm_visit(const char *table, void (*visit)(void *visitor, const PfmEvent *event), void *visitor);

/* The table that libpfm4 detects for this machine's cores, or NULL. */
const char *pfm_detected_table(void);
