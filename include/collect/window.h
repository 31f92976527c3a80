/* A replayed window as replay reports it, and its way into a profile. */
#pragma once

#include "collect/collector.h"

/* One allocation without pointers, so that copying `bytes` bytes copies all of it. */
typedef struct WindowRecord {
    size_t bytes;
} WindowRecord;

/* Adds a RECORD_WINDOW. The caller holds the profile's lock. */
void window_collect(Collector *collector, const Record *record);
