#include "collect/owner_map.h"

#include <glib.h>

#define IS_NODE (UINT32_C(1) << 31)

enum {
    GRAIN_BITS = 4,
    NODE_BITS = 8,
    NODE_ENTRIES = 1 << NODE_BITS,
    ROOT_BITS = 6 * NODE_BITS,
    ADDRESS_BITS = 48,
    SHORTCUTS = 2048,
};

typedef struct {
    uint32_t entries[NODE_ENTRIES]; /* an owner, or IS_NODE and a node's number */
    uint32_t shortcut;              /* the one that may lead here */
} Node;

/* To the leaf of a page that has had a claim lately. */
typedef struct {
    uint64_t page;
    Node *leaf;
} Shortcut;

struct OwnerMap {
    uint32_t root;
    size_t most_nodes;
    bool coarse;
    GPtrArray *nodes;
    GArray *spare;  /* numbers of nodes that are not in use */
    GArray *grains; /* by owner */
    Shortcut shortcuts[SHORTCUTS];
};

OwnerMap *owner_map_new(size_t detail_bytes)
{
    OwnerMap *map = g_new0(OwnerMap, 1);
    map->most_nodes = detail_bytes / sizeof(Node);
    map->nodes = g_ptr_array_new_with_free_func(g_free);
    map->spare = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    map->grains = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    return map;
}

void owner_map_free(OwnerMap *map)
{
    g_ptr_array_unref(map->nodes);
    g_array_unref(map->spare);
    g_array_unref(map->grains);
    g_free(map);
}

static Node *node_of(const OwnerMap *map, uint32_t entry)
{
    return map->nodes->pdata[entry & ~IS_NODE];
}

static uint32_t split(OwnerMap *map, uint32_t owner)
{
    uint32_t entry = map->nodes->len | IS_NODE;
    if (map->spare->len > 0) {
        entry = g_array_index(map->spare, uint32_t, map->spare->len - 1);
        g_array_set_size(map->spare, map->spare->len - 1);
    } else {
        g_ptr_array_add(map->nodes, g_new0(Node, 1));
    }
    Node *node = node_of(map, entry);
    for (unsigned i = 0; i < NODE_ENTRIES; i++)
        node->entries[i] = owner;
    return entry;
}

/* The entry spans 2^bits grains. */
static void disown(OwnerMap *map, uint32_t entry, unsigned bits)
{
    if (!(entry & IS_NODE)) {
        g_array_index(map->grains, uint64_t, entry) -= UINT64_C(1) << bits;
        return;
    }
    for (unsigned i = 0; i < NODE_ENTRIES; i++)
        disown(map, node_of(map, entry)->entries[i], bits - NODE_BITS);
    g_array_append_val(map->spare, entry);
    map->shortcuts[node_of(map, entry)->shortcut].leaf = NULL;
}

static inline void claim_in_leaf(OwnerMap *map, Node *leaf, uint64_t first, uint64_t last, uint32_t owner)
{
    uint64_t *grains = (uint64_t *)map->grains->data;
    uint32_t *const end = &leaf->entries[last % NODE_ENTRIES] + 1;
    for (uint32_t *entry = &leaf->entries[first % NODE_ENTRIES]; entry < end;) {
        const uint32_t *const run = entry, former = *entry;
        while (entry < end && *entry == former)
            *entry++ = owner;
        grains[former] -= (uint64_t)(entry - run);
    }
}

/* Grains `first` to `last` all lie in the entry. */
static void claim(OwnerMap *map, uint32_t *entry, unsigned bits, uint64_t first, uint64_t last,
                  uint32_t owner)
{
    if (last - first + 1 == UINT64_C(1) << bits) {
        disown(map, *entry, bits);
        *entry = owner;
        return;
    }
    if (!(*entry & IS_NODE) && bits == NODE_BITS && map->nodes->len - map->spare->len >= map->most_nodes) {
        disown(map, *entry, bits);
        *entry = owner;
        g_array_index(map->grains, uint64_t, owner) += NODE_ENTRIES - (last - first + 1);
        map->coarse = true;
        return;
    }
    if (!(*entry & IS_NODE))
        *entry = split(map, *entry);
    Node *node = node_of(map, *entry);
    bits -= NODE_BITS;
    if (bits == 0) {
        node->shortcut = (uint32_t)(first / NODE_ENTRIES % SHORTCUTS);
        map->shortcuts[node->shortcut] = (Shortcut){first / NODE_ENTRIES, node};
        claim_in_leaf(map, node, first, last, owner);
        return;
    }
    for (uint64_t part = first >> bits; part <= last >> bits; part++)
        claim(map, &node->entries[part % NODE_ENTRIES], bits, MAX(first, part << bits),
              MIN(last, ((part + 1) << bits) - 1), owner);
}

void owner_map_claim(OwnerMap *map, uint64_t start, uint64_t bytes, uint32_t owner)
{
    if (bytes == 0 || (start | bytes) >> ADDRESS_BITS)
        return;
    if (owner >= map->grains->len)
        g_array_set_size(map->grains, owner + 1);
    const uint64_t first = start >> GRAIN_BITS, last = (start + bytes - 1) >> GRAIN_BITS;
    const Shortcut *shortcut = &map->shortcuts[first / NODE_ENTRIES % SHORTCUTS];
    if (shortcut->leaf && first / NODE_ENTRIES == shortcut->page && last / NODE_ENTRIES == shortcut->page)
        claim_in_leaf(map, shortcut->leaf, first, last, owner);
    else
        claim(map, &map->root, ROOT_BITS, first, last, owner);
    g_array_index(map->grains, uint64_t, owner) += last - first + 1;
}

uint32_t owner_map_find(const OwnerMap *map, uint64_t address)
{
    uint32_t entry = address >> ADDRESS_BITS ? 0 : map->root;
    for (unsigned bits = ROOT_BITS + GRAIN_BITS; entry & IS_NODE;) {
        bits -= NODE_BITS;
        entry = node_of(map, entry)->entries[(address >> bits) % NODE_ENTRIES];
    }
    return entry;
}

uint64_t owner_map_bytes(const OwnerMap *map, uint32_t owner)
{
    return owner < map->grains->len ? g_array_index(map->grains, uint64_t, owner) << GRAIN_BITS : 0;
}

bool owner_map_is_coarse(const OwnerMap *map)
{
    return map->coarse;
}
