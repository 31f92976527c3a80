/* What a row is called. */
#pragma once

#include "query/query.h"

/* "" for none. */
char *labels_object_name(const Profile *profile, ObjectId id);
RowKey labels_describe(Query *query, Grouping grouping, uint32_t id);
