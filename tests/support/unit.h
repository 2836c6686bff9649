/* What every unit test shares. A file defines its tests with TEST(name) { ... } and needs no main.
 * Each test runs in a process of its own, inside an empty folder that is removed afterwards. */
#ifndef PERFGATE_TESTS_SUPPORT_UNIT_H
#define PERFGATE_TESTS_SUPPORT_UNIT_H

#include "base/json.h"
#include "base/memory.h"

#include <check.h>
#include <string.h>

void unit_register(const TTest *test, int rounds);

/* Tests register themselves, so that none can be written and then left out of a list. */
#define UNIT_DEFINE(name, rounds, counter)                           \
    static void name(int(counter));                                  \
    __attribute__((constructor)) static void register_##name(void)   \
    {                                                                \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        unit_register(&test, rounds);                                \
    }                                                                \
    static void name(__attribute__((unused)) int(counter))

#define TEST(name) UNIT_DEFINE(name, 1, only_round)

/* Runs once for each `row` of the table. A failure gives the row's number after the test's name. */
#define TEST_EACH(name, table) UNIT_DEFINE(name, COUNT_OF(table), row)

#define assert_contains(text, part) unit_assert_contains(text, part, __FILE__, __LINE__)
void unit_assert_contains(const char *text, const char *part, const char *file, int line);

#define assert_lacks(text, part) unit_assert_lacks(text, part, __FILE__, __LINE__)
void unit_assert_lacks(const char *text, const char *part, const char *file, int line);

#define assert_span(span, text) ck_assert_str_eq(unit_printf("%.*s", SPAN_ARGS(span)), text)

/*
 * The value must match `expected`, written as for unit_json(). An object may have more members
 * than are listed, but none that is listed as null. Arrays match item by item, and numbers to
 * nine digits.
 */
#define assert_json(value, expected) unit_assert_json(value, expected, __FILE__, __LINE__)
void unit_assert_json(const json_t *value, const char *expected, const char *file, int line);

/* All that these return is released when the test ends. */
char *unit_keep(char *text);
json_t *unit_keep_json(json_t *value);
struct buffer *unit_buffer(void);
char *unit_printf(const char *format, ...) PRINTF_LIKE(1);
char *unit_repeat(const char *text, size_t times);
char *unit_read(const char *path);

/* Parse JSON that has ' in place of each ", which spares the escapes. */
json_t *unit_json(const char *text);

/* A copy with nothing after its last byte, so that the sanitizer sees any read past the end. */
struct span unit_exact_copy(const void *bytes, size_t length);

/* Also creates the folders on the way. */
void unit_write(const char *path, const char *text);

/* Called by the harness after each test. */
void unit_release_kept(void);

#endif
