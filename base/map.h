/* A hash map from 64-bit keys to 32-bit values, most often positions in a vector. */
#ifndef PERFGATE_BASE_MAP_H
#define PERFGATE_BASE_MAP_H

#include "base/span.h"

#define MAP_MISSING UINT32_MAX

struct map_slot {
    uint64_t key;
    uint32_t value; /* MAP_MISSING in a free slot */
};

/* {0} is an empty map. */
struct map {
    struct map_slot *slots;
    size_t count;
    size_t capacity; /* a power of two */
};

void map_release(struct map *map);

/* `value` must not be MAP_MISSING. */
void map_put(struct map *map, uint64_t key, uint32_t value);

/* The key's slot, or the free one that it would take. The map must have slots. */
static inline struct map_slot *map_slot_of(const struct map *map, uint64_t key)
{
    uint64_t mixed = (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    /* The top bits spread neighbouring keys, such as threads' ids, with hardly a collision. */
    for (size_t at = (size_t)((mixed >> 32) * map->capacity >> 32);; at++) {
        struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->key == key || slot->value == MAP_MISSING)
            return slot;
    }
}

static inline uint32_t map_get(const struct map *map, uint64_t key)
{
    return map->slots ? map_slot_of(map, key)->value : MAP_MISSING;
}

/* A key for a name. */
uint64_t hash_bytes(struct span bytes);

static inline uint64_t map_pair_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

#endif
