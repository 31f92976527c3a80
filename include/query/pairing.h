/* What makes a row the same row in another profile: names and source text, never addresses. */
#pragma once

#include "query/query.h"

/* What a row is known by in another profile. Rows left without a partner try their looser key. */
typedef struct {
    uint64_t strict, loose;
} PairingKey;

/* The length of a function's name without the suffixes that compilers give to its clones. */
size_t pairing_stem_length(const char *name);
uint64_t pairing_hash(uint64_t seed, const char *text, size_t length);
uint64_t pairing_function_hash(const Profile *profile, FunctionId id);
PairingKey pairing_key(Query *query, const RowKey *key);

bool pairing_is_generated_loop(const RowKey *key);
