#include "records/members.h"

#include <stdlib.h>

#define NEXT_STEP "; correct the file, or restore it"

/* A message starts with its place so far, or with a colon. */
bool record_blame(struct error *error, const char *key)
{
    struct error inner = *error;
    *error = (struct error){0};
    bool is_within = inner.message[0] != ':' && inner.message[0] != '[';
    return fail_input(error, "%s%s%s", key, is_within ? "." : "", inner.message);
}

static bool expect(bool holds, const char *what, struct error *error)
{
    return holds || fail_input(error, ": this is not %s" NEXT_STEP, what);
}

static bool take_choice(const struct field *field, const json_t *value, unsigned *member,
                        struct error *error)
{
    for (unsigned i = 0; field->choices[i]; i++) {
        if (same_text(field->choices[i], json_string_value(value))) {
            *member = i;
            return true;
        }
    }
    struct buffer names = {0};
    for (size_t i = 0; field->choices[i]; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "one of ", field->choices[i]);
    expect(false, buffer_text(&names), error);
    buffer_release(&names);
    return false;
}

static bool take_text(const json_t *value, char **member, struct error *error)
{
    set_text(member, or_empty(json_string_value(value)));
    return expect(json_is_string(value), "text", error);
}

static bool take_number(const json_t *value, double *member, struct error *error)
{
    *member = json_number_value(value);
    return expect(json_is_number(value), "a number", error);
}

static bool take_list(const struct field *field, json_t *array, void *member, struct error *error)
{
    size_t count = json_array_size(array), size = field->kind == FIELD_SERIES  ? sizeof(double)
                                                  : field->kind == FIELD_LINES ? sizeof(char *)
                                                                               : field->type->size;
    struct any_list list = {count ? xcalloc(count, size) : NULL, count, count};
    memcpy(member, &list, sizeof list);
    for (size_t i = 0; i < count; i++) {
        json_t *value = json_array_get(array, i);
        void *item = list.items + i * size;
        if (field->kind == FIELD_SERIES  ? take_number(value, item, error)
            : field->kind == FIELD_LINES ? take_text(value, item, error)
                                         : record_take(field->type, value, item, error))
            continue;
        char *place = xprintf("[%zu]", i);
        record_blame(error, place);
        free(place);
        return false;
    }
    return expect(json_is_array(array), "a list", error);
}

static bool take_pointer(const struct record_type *type, json_t *object, void *member,
                         struct error *error)
{
    void *record = xcalloc(1, type->size);
    memcpy(member, &record, sizeof record);
    return record_take(type, object, record, error);
}

static bool take_value(const struct field *field, json_t *value, void *member, struct error *error)
{
    double number = json_number_value(value);
    bool is_count = json_is_number(value) && number >= 0 && number < 0x1p63;
    switch (field->kind) {
    case FIELD_TEXT:
        return take_text(value, member, error);
    case FIELD_FLAG:
        *(bool *)member = json_is_true(value);
        return expect(json_is_boolean(value), "true or false", error);
    case FIELD_TRISTATE:
        *(enum tristate *)member = tristate_of(json_is_true(value));
        return expect(json_is_boolean(value), "true or false", error);
    case FIELD_COUNT:
        *(size_t *)member = is_count ? (size_t)number : 0;
        return expect(is_count, "a count", error);
    case FIELD_NUMBER:
        return take_number(value, member, error);
    case FIELD_OPTIONAL:
        *(struct optional *)member = optional_of(number);
        return expect(json_is_number(value), "a number", error);
    case FIELD_JSON:
        *(json_t **)member = json_incref(value);
        return expect(json_is_object(value) || json_is_array(value), "an object or a list", error);
    case FIELD_CHOICE:
        return take_choice(field, value, member, error);
    case FIELD_RECORD:
        return record_take(field->type, value, member, error);
    case FIELD_POINTER:
        return take_pointer(field->type, value, member, error);
    default:
        return take_list(field, value, member, error);
    }
}

static bool take_member(const struct field *field, json_t *object, void *record, bool *is_there,
                        struct error *error)
{
    void *member = (char *)record + field->offset;
    if (field->kind == FIELD_CODED)
        return field->codec->take(field, object, member, error);
    json_t *value = json_object_get(object, field->key);
    *is_there = value != NULL;
    if (!value && field->presence == REQUIRED)
        return fail_input(error, "%s: this key is missing" NEXT_STEP, field->key);
    if (!value && field->presence == ALWAYS && field->kind == FIELD_TEXT)
        set_text(member, "");
    if (value && !take_value(field, value, member, error))
        return record_blame(error, field->key);
    if (value)
        json_object_del(object, field->key);
    return true;
}

bool field_take(const struct field *field, json_t *object, void *record, struct error *error)
{
    return take_member(field, object, record, &(bool){false}, error);
}

bool record_take_fields(const struct record_type *type, json_t *object, void *record,
                        struct error *error)
{
    struct as_stored *stored = record;
    for (const struct field *field = type->fields; field->key; field++) {
        bool is_there = false, is_inline = field->kind == FIELD_INLINE;
        if (is_inline
                ? !record_take_fields(field->type, object, (char *)record + field->offset, error)
                : !take_member(field, object, record, &is_there, error))
            return false;
        if (!is_inline && is_there != (field->presence != IF_NOT_ZERO) &&
            field_is_zero(field, record))
            stored->unusual_zeros |= field_bit(type, field);
    }
    return !type->take_more || type->take_more(record, object, error);
}

bool record_take(const struct record_type *type, json_t *object, void *record, struct error *error)
{
    if (!expect(json_is_object(object), "an object", error) ||
        !record_take_fields(type, object, record, error))
        return false;
    if (json_object_size(object) > 0)
        ((struct as_stored *)record)->unknown_keys = json_copy(object);
    json_object_clear(object);
    return true;
}

bool record_from_json(const struct record_type *type, const json_t *object, void *record,
                      struct error *error)
{
    json_t *copy = json_deep_copy(object);
    bool taken = record_take(type, copy, record, error);
    json_decref(copy);
    return taken;
}
