/* Which of some numbered owners last claimed each 16 bytes of an address space. A tree in which a range with
 * one owner is one entry, so that a claim costs little whatever its size. */
#pragma once

#include <stdint.h>

typedef struct OwnerMap OwnerMap;

OwnerMap *owner_map_new(void);
void owner_map_free(OwnerMap *map);

/* Owners run from 1 to below 2^31, and are best kept small. */
void owner_map_claim(OwnerMap *map, uint64_t start, uint64_t bytes, uint32_t owner);
/* 0 if none. */
uint32_t owner_map_find(const OwnerMap *map, uint64_t address);
/* How much the owner has now. */
uint64_t owner_map_bytes(const OwnerMap *map, uint32_t owner);
