/* Which of some numbered owners last claimed each 16 bytes of an address space. A tree in which a range with
 * one owner is one entry, so that a claim costs little whatever its size. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct OwnerMap OwnerMap;

/* Once it takes so much memory, a claim in a page that has one owner takes the whole page. */
OwnerMap *owner_map_new(size_t detail_bytes);
void owner_map_free(OwnerMap *map);

/* Owners run from 1 to below 2^31, and are best kept small. */
void owner_map_claim(OwnerMap *map, uint64_t start, uint64_t bytes, uint32_t owner);
/* 0 if none. */
uint32_t owner_map_find(const OwnerMap *map, uint64_t address);
/* How much the owner has now. */
uint64_t owner_map_bytes(const OwnerMap *map, uint32_t owner);
/* Whether any claim has taken a whole page like that. */
bool owner_map_is_coarse(const OwnerMap *map);
