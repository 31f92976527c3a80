/* --cold: pushing what an earlier run left out of the CPU's caches. */
#pragma once

#include "cache/geometry.h"

/* On every CPU that this process, and so a command of its, may run on. */
void evict_caches(const CacheGeometry *geometry);
