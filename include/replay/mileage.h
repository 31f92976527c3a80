/* A thread's mean speed around a window, from readings of its odometers.
 *
 * Time is that of the profile's own samples, so whatever else they include, from their own cost to the cold
 * caches after a pause, is in the speed too and drops out of the estimate. */
#pragma once

#include "replay/odometer.h"
#include "replay/tracer.h"

typedef struct {
    uint64_t time_ns;
    uint32_t values[MOST_ODOMETERS];
} MileageReading;

typedef struct {
    const Odometers *odometers;
    double window_speed;       /* the window's own, in words per nanosecond */
    const Sighting *sightings; /* of the thread, in order; they tell the registers */
    size_t sighting_count;
    const MileageReading *readings;
    size_t reading_count;
} Mileage;

/* False if no odometer is in memory, or that cannot be read. */
bool mileage_read_memory(const Odometers *odometers, pid_t tid, MileageReading *reading);

/* In words of trace per nanosecond, on the median of the odometers that advanced steadily; 0 if none did. */
double mileage_speed(const Mileage *mileage);
/* The same the other way round, for a count in the readings' first value, however it advances; 0 if unknown.
 */
double mileage_ns_per_count(const Mileage *mileage);
