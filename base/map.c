#include "base/map.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 8 };

void map_release(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

static void grow(struct map *map)
{
    struct map larger = {.count = map->count, .capacity = MAX(map->capacity * 2, FIRST_CAPACITY)};
    larger.slots = xreallocarray(NULL, larger.capacity, sizeof *larger.slots);
    memset(larger.slots, 0xff, larger.capacity * sizeof *larger.slots);
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].value != MAP_MISSING)
            *map_slot_of(&larger, map->slots[i].key) = map->slots[i];
    }
    free(map->slots);
    *map = larger;
}

void map_put(struct map *map, uint64_t key, uint32_t value)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct map_slot *slot = map_slot_of(map, key);
    map->count += slot->value == MAP_MISSING;
    *slot = (struct map_slot){key, value};
}

uint64_t hash_bytes(struct span bytes)
{
    const uint64_t odd = UINT64_C(0x9fb21c651e98df25);
    uint64_t hash = bytes.length, word;
    for (; bytes.length >= sizeof word; span_skip(&bytes, sizeof word)) {
        memcpy(&word, bytes.data, sizeof word);
        hash = (hash ^ word) * odd;
        hash ^= hash >> 29;
    }
    word = 0;
    for (size_t i = 0; i < bytes.length; i++)
        word = word << 8 | (unsigned char)bytes.data[i];
    hash = (hash ^ word) * odd;
    return hash ^ hash >> 29;
}
