/* Changes one value of a JSON document, since most changes to its bytes only break its syntax. */
#include "base/json.h"
#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed);

struct place {
    json_t *parent, *value;
    const char *key; /* NULL in an array */
    size_t index;
};

typedef VECTOR(struct place) place_list;

static const char *const odd_values[] = {
    "null",   "true",       "0",
    "-1",     "1",          "0.5",
    "1e-300", "1e300",      "-1e300",
    "1e19",   "4294967296", "9223372036854775807",
    "\"\"",   "\"../..\"",  "\"<b>%s\\n\"",
    "[]",     "{}",         "[null]",
    "[[]]",   "[{}]",       "[0,0,0,0,0,0]",
};

/* A long list of numbers would otherwise get nearly all the changes. */
enum { MOST_ELEMENTS = 4 };

static void list_places(json_t *parent, place_list *places)
{
    const char *key;
    json_t *value;
    json_object_foreach (parent, key, value) {
        *vector_push(places) = (struct place){parent, value, key, 0};
        list_places(value, places);
    }
    for (size_t i = 0; i < MIN(json_array_size(parent), MOST_ELEMENTS); i++) {
        *vector_push(places) = (struct place){parent, json_array_get(parent, i), NULL, i};
        list_places(json_array_get(parent, i), places);
    }
}

static void change(const place_list *places, struct random *random)
{
    const struct place *place = &places->items[random_next(random) % places->count];
    double choice = random_unit(random);
    if (choice < 0.2) {
        if (json_object_del(place->parent, place->key) != 0)
            json_array_remove(place->parent, place->index);
        return;
    }
    json_t *other = choice < 0.4
                        ? json_deep_copy(places->items[random_next(random) % places->count].value)
                        : json_loads(odd_values[random_next(random) % COUNT_OF(odd_values)],
                                     JSON_DECODE_ANY, NULL);
    if (place->key)
        json_object_set_new(place->parent, place->key, other);
    else
        json_array_set_new(place->parent, place->index, other);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed)
{
    struct random random = {seed};
    json_t *document = json_loadb((const char *)bytes, length, 0, NULL);
    place_list places = {0};
    list_places(document, &places);
    char *text = NULL;
    if (places.count > 0 && random_unit(&random) < 0.9) {
        change(&places, &random);
        text = json_dumps(document, JSON_COMPACT);
    }
    size_t changed = text ? strlen(text) : SIZE_MAX;
    if (text && changed <= room)
        memcpy(bytes, text, changed); /* NOLINT(bugprone-not-null-terminated-result) */
    free(text);
    free(places.items);
    json_decref(document);
    return changed <= room ? changed : LLVMFuzzerMutate(bytes, length, room);
}
