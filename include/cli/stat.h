/* Recording a job and printing a table of it straight away. */
#pragma once

#include "cli/plan.h"

/* For PURPOSE_COUNT the summary. Otherwise the hottest functions, and the session is kept as a live run's is.
 */
int stat_print(const Options *options, Purpose purpose, GError **error);
