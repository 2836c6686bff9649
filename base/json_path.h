/*
 * A path in JSON, such that it can be opened again whatever its bytes. JSON holds only UTF-8, so a
 * byte that is not printable text is stored as the private character U+EF00 plus its value.
 */
#ifndef PERFGATE_BASE_JSON_PATH_H
#define PERFGATE_BASE_JSON_PATH_H

#include "base/json.h"

/* Replace a record's text member with the path as it is stored. NULL empties it. */
void set_path(char **member, const char *path);

/* The way back; "" for NULL. The caller frees it. */
char *path_from_text(const char *text);

void json_set_path(json_t *object, const char *key, const char *path);

#endif
