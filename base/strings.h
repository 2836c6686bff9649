/* A list of strings that it owns. {0} is an empty one. */
#ifndef PERFGATE_BASE_STRINGS_H
#define PERFGATE_BASE_STRINGS_H

#include "base/memory.h"

#include <stdbool.h>

typedef VECTOR(char *) string_list;

/* Takes over the string. */
void strings_take(string_list *list, char *text);
void strings_add(string_list *list, const char *text);
void strings_add_once(string_list *list, const char *text); /* unless the list has it */
bool strings_contain(const string_list *list, const char *text);
void strings_sort(string_list *list); /* by bytes */

/* One string, which the caller frees. */
char *strings_join(const string_list *list, const char *separator);

void strings_release(string_list *list);

#endif
