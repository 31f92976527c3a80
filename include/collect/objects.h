/* From a data address to the piece of the target's memory that it is in. */
#pragma once

#include "collect/collector.h"
#include "collect/processes.h"

/* Needs the profile's lock. */
ObjectId object_at(Collector *collector, ProcessThread *thread, const Record *record, uint64_t address);
