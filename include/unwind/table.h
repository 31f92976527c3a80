/* One module's call frame information. libunwind interprets it, once for each address; what it works out
 * is kept as a rule that takes a few loads to apply. Addresses are the module file's own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/registers.h"

typedef struct {
    const uint8_t *bytes; /* NULL if absent; borrowed for the table's life */
    size_t size;
    uint64_t address;
} UnwindSection;

typedef enum {
    RULE_NONE,   /* nothing is known of the address */
    RULE_ROOT,   /* it has no caller */
    RULE_CALL,   /* the steps give the caller's registers */
    RULE_SIGNAL, /* they give those of the interrupted code */
} RuleKind;

enum {
    RULE_MOST_STEPS = 20,
    RULE_RESULTS = REGISTER_COUNT, /* a step's base from here on is the result of an earlier step */
};

/* The result of a step is base + offset, or the word at that address. */
typedef struct {
    int32_t offset;
    uint8_t base;   /* a register of this frame, or RULE_RESULTS + a step */
    uint8_t target; /* the caller's register that takes the result, or REGISTER_COUNT */
    bool load;
} RuleStep;

/* Registers that no step sets keep their values. */
typedef struct {
    RuleKind kind;
    uint32_t step_count;
    RuleStep steps[RULE_MOST_STEPS];
} UnwindRule;

typedef struct UnwindTable UnwindTable;

UnwindTable *unwind_table_new(UnwindSection eh_frame, UnwindSection eh_frame_hdr, UnwindSection debug_frame);
void unwind_table_free(UnwindTable *table);

/* Never NULL; valid until the next call. */
const UnwindRule *unwind_table_rule(UnwindTable *table, uint64_t address);

/* The extent of the entry that covers the address, which is that of a function. */
bool unwind_table_function(UnwindTable *table, uint64_t address, uint64_t *start, uint64_t *end);
