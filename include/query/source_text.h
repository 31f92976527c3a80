/* Source files as lines. */
#pragma once

#include "query/query.h"

/* The file's lines as the profile has them, tabs expanded; NULL if it has none. */
const GPtrArray *source_text_recorded(Query *query, ModuleId module, StringId file);
/* The same from under one of the folders, whose file is named in `found`. */
GPtrArray *source_text_find(const char *file, const char *source_path, char **found);
