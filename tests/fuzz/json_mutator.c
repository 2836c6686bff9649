/*
 * Changes values of a JSON document, since most changes to its bytes only break its syntax. Most of
 * the changes keep it well typed, and some add what result.schema.json allows but no seed has.
 */
#include "base/json.h"
#include "base/memory.h"
#include "base/random.h"
#include "tests/fuzz/target.h"

#include <math.h>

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
    "\"\"",   "\"../..\"",  "\"%s\\n\"",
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

static const json_t *schema(void)
{
    static json_t *loaded;
    if (!loaded)
        loaded = json_read_file(FIXTURES "/../../configs/result.schema.json", &(struct error){0});
    require(loaded);
    return loaded;
}

static json_t *any_of(const json_t *array, struct random *random)
{
    return json_array_get(array, random_next(random) % MAX(json_array_size(array), 1));
}

static json_t *some_number(struct random *random)
{
    static const double sizes[] = {0, 1, -1, 10, 1e6, 1e9, 1e18, 1e300};
    double value = sizes[random_next(random) % COUNT_OF(sizes)] * random_unit(random);
    return json_real(fabs(value) > 1 ? round(value) : value);
}

static json_t *made_to_fit(const json_t *rule, int depth, struct random *random)
{
    const char *named = strrchr(json_text(rule, "$ref"), '/'), *key;
    if (named)
        rule = json_object_get(json_object_get(schema(), "$defs"), named + 1);
    if (json_has(rule, "enum"))
        return json_deep_copy(any_of(json_object_get(rule, "enum"), random));
    json_t *types = json_object_get(rule, "type"), *made, *member;
    const char *type = json_string_value(json_is_array(types) ? any_of(types, random) : types);
    if (same_text(type, "string"))
        return json_string(random_unit(random) < 0.5 ? MARKUP : "");
    if (same_text(type, "boolean"))
        return json_boolean(random_unit(random) < 0.7);
    if (same_text(type, "integer"))
        return json_integer((json_int_t)(random_next(random) % MOST_ELEMENTS));
    if (same_text(type, "array")) {
        made = json_array();
        while (depth > 0 && random_unit(random) < 0.6)
            json_array_append_new(made,
                                  made_to_fit(json_object_get(rule, "items"), depth - 1, random));
        return made;
    }
    if (!same_text(type, "object") && !json_has(rule, "properties"))
        return some_number(random);
    made = json_object();
    json_object_foreach (json_object_get(rule, "properties"), key, member) {
        if (depth > 0 && random_unit(random) < 0.7)
            json_object_set_new(made, key, made_to_fit(member, depth - 1, random));
    }
    return made;
}

/* By one of the schema's lists of properties, the likelier the more keys the two share. */
static void add_member(json_t *object, struct random *random)
{
    enum { DEEPEST = 3 };
    static place_list rules;
    if (rules.count == 0)
        list_places((json_t *)schema(), &rules);
    json_t *best = NULL, *value;
    double best_score = 0;
    const char *key;
    for (size_t i = 0; i < rules.count; i++) {
        double score = random_unit(random) * 3;
        if (!same_text(rules.items[i].key, "properties"))
            continue;
        json_object_foreach (object, key, value)
            score += json_has(rules.items[i].value, key);
        if (score > best_score) {
            best = rules.items[i].value;
            best_score = score;
        }
    }
    json_object_foreach (best, key, value) {
        if (random_unit(random) * (double)json_object_size(best) < 2)
            json_object_set_new(object, key, made_to_fit(value, DEEPEST, random));
    }
}

/* Another value of the same type, and if possible one that stands elsewhere under the same key. */
static json_t *one_like(const struct place *place, const place_list *places, struct random *random)
{
    if (json_is_number(place->value) && random_unit(random) < 0.7)
        return random_unit(random) < 0.5
                   ? some_number(random)
                   : json_real(round(json_number_value(place->value) * random_unit(random)));
    if (json_is_string(place->value) && random_unit(random) < 0.3)
        return json_string(MARKUP);
    for (size_t tries = 0; tries < places->count; tries++) {
        const struct place *other = &places->items[random_next(random) % places->count];
        if (same_text(other->key, place->key) && !json_equal(other->value, place->value))
            return json_deep_copy(other->value);
    }
    return json_deep_copy(places->items[random_next(random) % places->count].value);
}

static void change(const place_list *places, struct random *random)
{
    const struct place *place = &places->items[random_next(random) % places->count];
    double choice = random_unit(random);
    if (choice > 0.75) {
        json_t *container = json_is_object(place->value) ? place->value : place->parent;
        if (json_is_object(container))
            add_member(container, random);
        for (size_t i = 0; json_is_array(container) && i < MOST_ELEMENTS; i++)
            json_array_append_new(container, json_deep_copy(any_of(container, random)));
        return;
    }
    if (choice < 0.15) {
        if (json_object_del(place->parent, place->key) != 0)
            json_array_remove(place->parent, place->index);
        return;
    }
    json_t *other = choice < 0.6
                        ? one_like(place, places, random)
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
