/*
 * A record is a struct that is stored as a JSON object. One table of its fields says how it is
 * read, written and released. {0} is an empty record, and a record owns all that it points to.
 *
 * A member that is zero, NULL or empty is left out of the file, unless its field says ALWAYS. A
 * record that was read is written back as it was, with any keys that this perfgate does not know.
 */
#ifndef PERFGATE_RECORDS_RECORD_H
#define PERFGATE_RECORDS_RECORD_H

#include "base/json.h"
#include "base/series.h"
#include "base/strings.h"

#include <math.h>

/* A number for which 0 is not the same as none. */
struct optional {
    bool is_set;
    double value; /* 0 unless it is set */
};

/* Infinity and NaN are not set. */
static inline struct optional optional_of(double value)
{
    return isfinite(value) ? (struct optional){true, value} : (struct optional){0};
}

static inline double optional_or(struct optional number, double fallback)
{
    return number.is_set ? number.value : fallback;
}

/* A flag for which false is not the same as unstated. */
enum tristate { UNSTATED, STATED_FALSE, STATED_TRUE };

static inline enum tristate tristate_of(bool value)
{
    return value ? STATED_TRUE : STATED_FALSE;
}

/* Set a text member, printable (see base/text.h). NULL empties it. */
void set_text(char **member, const char *text);
void set_format(char **member, const char *format, ...) PRINTF_LIKE(2);
void add_line(string_list *lines, const char *format, ...) PRINTF_LIKE(2);

static inline const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* NULL is the same as "". */
bool same_text(const char *left, const char *right);

/* The first member of every record. Only record.c looks inside. */
struct as_stored {
    json_t *unknown_keys;
    uint64_t
        unusual_zeros; /* a bit for each field that the file had, or lacked, against the rule */
};

enum field_kind {
    FIELD_TEXT,     /* char * */
    FIELD_FLAG,     /* bool */
    FIELD_TRISTATE, /* enum tristate */
    FIELD_COUNT,    /* size_t */
    FIELD_NUMBER,   /* double; rounded in the file if its key ends in _ns or _bytes */
    FIELD_OPTIONAL, /* struct optional; likewise */
    FIELD_SERIES,   /* series; likewise */
    FIELD_LINES,    /* string_list */
    FIELD_JSON,     /* json_t *, an object or an array of any shape */
    FIELD_CHOICE,   /* an enum, stored by name */
    FIELD_RECORD,   /* a record */
    FIELD_INLINE,   /* a record whose keys stand among those of the one that holds it */
    FIELD_POINTER,  /* a pointer to a record, or NULL */
    FIELD_LIST,     /* a VECTOR of records */
    FIELD_CODED,    /* anything else; its codec says how */
};

enum field_presence {
    IF_NOT_ZERO,
    ALWAYS,   /* written even if zero; text that was read is then never NULL */
    REQUIRED, /* the same, and a file that lacks it is refused */
};

struct field {
    const char *key; /* NULL ends a table, which has at most 64 fields */
    size_t offset;
    enum field_kind kind;
    enum field_presence presence;
    const struct record_type *type;
    const char *const *choices; /* ends with NULL */
    const struct field_codec *codec;
};

/* For a member that is not simply one key's value. Each gets the object of the whole record. */
struct field_codec {
    bool (*take)(const struct field *field, json_t *object, void *member, struct error *error);
    void (*add)(const struct field *field, const void *member, json_t *object);
    void (*release)(const struct field *field, void *member); /* optional */
};

struct record_type {
    size_t size;
    const struct field *fields;
    /* Optional, for keys that depend on other members. Each follows the fields. */
    bool (*take_more)(void *record, json_t *object, struct error *error);
    void (*add_more)(const void *record, json_t *object);
    void (*release_more)(void *record);
};

/* The compiler chooses the kind, so a table cannot disagree with its struct. */
/* clang-format off */
#define FIELD_KIND_OF(owner, member) _Generic(((struct owner *)0)->member,                        \
    char *: FIELD_TEXT, bool: FIELD_FLAG, enum tristate: FIELD_TRISTATE, size_t: FIELD_COUNT,     \
    double: FIELD_NUMBER, struct optional: FIELD_OPTIONAL, series: FIELD_SERIES,                  \
    string_list: FIELD_LINES, json_t *: FIELD_JSON)

/* Each starts a row of a table, as in {FIELD(check, name), .presence = ALWAYS}. */
#define FIELD_AS(owner, member, name) \
    .key = (name), .offset = offsetof(struct owner, member), .kind = FIELD_KIND_OF(owner, member)
#define FIELD(owner, member) FIELD_AS(owner, member, #member)
#define CHOICE(owner, member, names) \
    .key = #member, .offset = offsetof(struct owner, member), .kind = FIELD_CHOICE, .choices = (names)
#define NESTED(owner, member, how, inner) \
    .key = #member, .offset = offsetof(struct owner, member), .kind = (how), .type = &(inner)
#define CODED(owner, member, name, how) \
    .key = (name), .offset = offsetof(struct owner, member), .kind = FIELD_CODED, .codec = &(how)

/* Starts a record_type, as in {RECORD(check, check_fields)}. */
#define RECORD(owner, table) .size = sizeof(struct owner), .fields = (table)
/* clang-format on */

/*
 * Fill an empty record from an object, which is emptied. A value of the wrong type fails, with its
 * place. Release the record even on failure.
 */
bool record_take(const struct record_type *type, json_t *object, void *record, struct error *error);

/* The same, but keys that are not the record's stay in the object. */
bool record_take_fields(const struct record_type *type, json_t *object, void *record,
                        struct error *error);

/* As record_take(), but the object is left alone. */
bool record_from_json(const struct record_type *type, const json_t *object, void *record,
                      struct error *error);

json_t *record_to_json(const struct record_type *type, const void *record);
void record_add_fields(const struct record_type *type, const void *record, json_t *object);

/* Leaves it empty. */
void record_release(const struct record_type *type, void *record);

/* For a VECTOR of records, which is left empty. */
void records_release(const struct record_type *type, void *list);

/* For a record on the heap, or NULL. */
void record_free(const struct record_type *type, void *record);

/* Replace `copy` with all that would be stored of `original`. */
void record_copy(const struct record_type *type, const void *original, void *copy);

/* The same onto the heap. NULL gives NULL. */
void *record_duplicate(const struct record_type *type, const void *original);

/* For take_more and add_more: one member, under a key that is known only at run time. */
bool field_take(const struct field *field, json_t *object, void *record, struct error *error);
void field_add(const struct field *field, const void *record, json_t *object);

/* Put a key before the place in the message, as in "metrics.latency_ns.median: ...". */
bool record_blame(struct error *error, const char *key);

#endif
