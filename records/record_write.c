#include "records/members.h"

static bool record_is_zero(const struct record_type *type, const void *record)
{
    for (const struct field *field = type->fields; field->key; field++) {
        if (!field_is_zero(field, record))
            return false;
    }
    return !type->add_more && !((const struct as_stored *)record)->unknown_keys;
}

bool field_is_zero(const struct field *field, const void *record)
{
    const void *member = (const char *)record + field->offset;
    switch (field->kind) {
    case FIELD_TEXT:
        return !*or_empty(*(char *const *)member);
    case FIELD_FLAG:
    case FIELD_OPTIONAL:
        return !*(const bool *)member;
    case FIELD_TRISTATE:
    case FIELD_CHOICE:
        return *(const unsigned *)member == 0;
    case FIELD_COUNT:
        return *(const size_t *)member == 0;
    case FIELD_NUMBER:
        return *(const double *)member == 0;
    case FIELD_JSON:
    case FIELD_POINTER:
        return !pointer_at(member);
    case FIELD_RECORD:
    case FIELD_INLINE:
        return record_is_zero(field->type, member);
    case FIELD_CODED:
        return false;
    default:
        return any_list_at(member).count == 0;
    }
}

static bool is_whole(const char *key)
{
    const char *unit = strrchr(key, '_');
    return unit && (strcmp(unit, "_ns") == 0 || strcmp(unit, "_bytes") == 0);
}

/* NULL unless it is finite. */
static json_t *number_of(double value, bool rounds)
{
    return fabs(value) < 0x1p63 && (rounds || value == round(value)) ? json_integer(llround(value))
                                                                     : json_real(value);
}

static json_t *array_of(const struct field *field, const void *member)
{
    struct any_list list = any_list_at(member);
    json_t *array = json_array();
    bool rounds = is_whole(field->key);
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(
            array, field->kind == FIELD_SERIES
                       ? number_of(((const series *)member)->items[i], rounds)
                   : field->kind == FIELD_LINES
                       ? json_printable(span_of(((const string_list *)member)->items[i]))
                       : record_to_json(field->type, list.items + i * field->type->size));
    return array;
}

/* NULL if there is nothing to write. */
static json_t *value_of(const struct field *field, const void *member)
{
    const struct optional *optional = member;
    switch (field->kind) {
    case FIELD_TEXT:
        return json_printable(span_of(or_empty(*(char *const *)member)));
    case FIELD_FLAG:
        return json_boolean(*(const bool *)member);
    case FIELD_TRISTATE:
        return *(const enum tristate *)member == UNSTATED
                   ? NULL
                   : json_boolean(*(const enum tristate *)member == STATED_TRUE);
    case FIELD_COUNT:
        return json_integer((json_int_t)(*(const size_t *)member));
    case FIELD_NUMBER:
        return number_of(*(const double *)member, is_whole(field->key));
    case FIELD_OPTIONAL:
        return optional->is_set ? number_of(optional->value, is_whole(field->key)) : NULL;
    case FIELD_JSON:
        return json_incref(*(json_t *const *)member);
    case FIELD_CHOICE:
        return json_string(field->choices[*(const unsigned *)member]);
    case FIELD_RECORD:
        return record_to_json(field->type, member);
    case FIELD_POINTER:
        return pointer_at(member) ? record_to_json(field->type, pointer_at(member)) : NULL;
    default:
        return array_of(field, member);
    }
}

static void add_known_fields(const struct record_type *type, const void *record, json_t *object);

static void add_member(const struct field *field, const void *record, bool even_if_zero,
                       json_t *object)
{
    const void *member = (const char *)record + field->offset;
    /* A key that the inner record did not know may mean something else to the outer one. */
    if (field->kind == FIELD_INLINE)
        add_known_fields(field->type, member, object);
    else if (field->kind == FIELD_CODED)
        field->codec->add(field, member, object);
    else if (even_if_zero || !field_is_zero(field, record))
        json_object_set_new_nocheck(object, field->key, value_of(field, member));
}

void field_add(const struct field *field, const void *record, json_t *object)
{
    add_member(field, record, field->presence != IF_NOT_ZERO, object);
}

static void add_known_fields(const struct record_type *type, const void *record, json_t *object)
{
    const struct as_stored *stored = record;
    for (const struct field *field = type->fields; field->key; field++) {
        bool is_unusual = stored->unusual_zeros & field_bit(type, field);
        add_member(field, record, (field->presence != IF_NOT_ZERO) != is_unusual, object);
    }
    if (type->add_more)
        type->add_more(record, object);
}

void record_add_fields(const struct record_type *type, const void *record, json_t *object)
{
    add_known_fields(type, record, object);
    json_object_update_missing(object, ((const struct as_stored *)record)->unknown_keys);
}

json_t *record_to_json(const struct record_type *type, const void *record)
{
    json_t *object = json_object();
    record_add_fields(type, record, object);
    return object;
}
