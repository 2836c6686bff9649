/* A member of a record whose type only its field knows. Private to the record*.c files. */
#ifndef PERFGATE_RECORDS_MEMBERS_H
#define PERFGATE_RECORDS_MEMBERS_H

#include "records/record.h"

/* The layout of every VECTOR. */
struct any_list {
    char *items;
    size_t count, capacity;
};

/* Copied out, since C lets no pointer of one type read a member of another. */
static inline struct any_list any_list_at(const void *member)
{
    struct any_list list;
    memcpy(&list, member, sizeof list);
    return list;
}

static inline void *pointer_at(const void *member)
{
    void *pointer;
    memcpy(&pointer, member, sizeof pointer);
    return pointer;
}

/* Whether it would be left out of a file, by the rule. */
bool field_is_zero(const struct field *field, const void *record);

/* Its bit in `unusual_zeros`. */
static inline uint64_t field_bit(const struct record_type *type, const struct field *field)
{
    return UINT64_C(1) << (field - type->fields);
}

#endif
