/* The table options, as the interface takes them. */
#pragma once

#include "cli/options.h"
#include "ui/ui.h"

static inline UiConfig viewing_config(const TableOptions *table, Profile *profile, const char *name)
{
    return (UiConfig){.profile = profile,
                      .name = name,
                      .by = table->by,
                      .sort = table->sort,
                      .columns = table->columns,
                      .filter = table->filter,
                      .source_path = table->source_path,
                      .metrics = (const char *const *)table->metrics};
}
