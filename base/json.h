/*
 * Jansson, with short ways to read and build objects. The getters accept NULL, and give a
 * neutral value for a key that is missing or of another type.
 */
#ifndef PERFGATE_BASE_JSON_H
#define PERFGATE_BASE_JSON_H

#include "base/buffer.h"
#include "base/span.h"

#include <jansson.h>

/* Make Jansson allocate like the rest of the program. Call once, first. */
void json_use_checked_memory(void);

const char *json_text(const json_t *object, const char *key); /* "" if absent */
double json_number(const json_t *object, const char *key);    /* 0 if absent */
double json_number_or(const json_t *object, const char *key, double fallback);
int json_int_or(const json_t *object, const char *key, int fallback); /* also if out of range */
bool json_flag(const json_t *object, const char *key);
bool json_has(const json_t *object, const char *key);
bool json_text_is(const json_t *object, const char *key, const char *text);

/* An element of an array of strings, or "". */
const char *json_text_at(const json_t *array, size_t index);
bool json_lists(const json_t *array, const char *text); /* whether any element is that text */

/* Follow a path such as "metrics.latency_ns". NULL if any step is missing. */
json_t *json_at(const json_t *object, const char *path);

/* The first object in the array whose `key` holds `text`, or NULL. */
json_t *json_find(const json_t *array, const char *key, const char *text);

/* Whether it is printable at a glance, as most text is. */
bool is_plain_ascii(struct span text);

/* A new string from any bytes, made printable (see text.h). For free text, see secrets.h. */
json_t *json_printable(struct span text);

/* The same for every string within an object or an array, which may be NULL. */
void json_make_printable(json_t *value);

void json_set_text(json_t *object, const char *key, const char *text); /* made printable */
void json_set_format(json_t *object, const char *key, const char *format, ...) PRINTF_LIKE(3);
void json_set_whole(json_t *object, const char *key, double value); /* rounded */
void json_set_real(json_t *object, const char *key, double value);  /* left out unless finite */
void json_set_flag(json_t *object, const char *key, bool value);

/* Copy the member of the same name from `source`, if it has one. */
void json_copy_member(json_t *object, const json_t *source, const char *key);

/* The member under `key`, created empty if absent. Borrowed from `object`. */
json_t *json_member_object(json_t *object, const char *key);
json_t *json_member_array(json_t *object, const char *key);

/* Append a new object to an array. Borrowed from the array. */
json_t *json_append_object(json_t *array);

/* Sort an array of objects by a number, largest first, keeping the order of equals. */
void json_sort_descending(json_t *array, const char *key);

/* Append indented JSON and a newline. Text that is not UTF-8 is made printable. */
void json_add_document(struct buffer *out, const json_t *value);

/* Read a JSON object of at most 256 MiB, in UTF-8 or UTF-16. NULL on failure. */
json_t *json_read_file(const char *path, struct error *error);
bool json_write_file(const char *path, const json_t *value, struct error *error);

/* The two halves of json_read_file(), for text that needs mending. `flags` are Jansson's. */
bool json_read_text(const char *path, struct buffer *text, struct error *error);
json_t *json_parse_object(const char *path, const struct buffer *text, size_t flags,
                          struct error *error);

#endif
