/* The names of a list of pairs in one block, so that searching 100,000 of them takes a millisecond. */
#pragma once

#include "query/compare.h"

typedef struct NameIndex NameIndex;

NameIndex *name_index_new(Pairs pairs);
void name_index_free(NameIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NameIndex, name_index_free)

/* What row_matches() says of each of the stored pairs, as a new array. */
bool *name_index_match(const NameIndex *index, const char *text);
