/* What every unit test shares. A file defines its tests with TEST(name) { ... } and needs no main.
 * Each test runs in a process of its own, inside an empty folder that is removed afterwards. */
#ifndef PERFGATE_TESTS_SUPPORT_UNIT_H
#define PERFGATE_TESTS_SUPPORT_UNIT_H

#include <check.h>
#include <string.h>

void unit_register(const TTest *test);

/* Tests register themselves, so that none can be written and then left out of a list. */
#define TEST(name)                                                   \
    static void name(int round);                                     \
    __attribute__((constructor)) static void register_##name(void)   \
    {                                                                \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        unit_register(&test);                                        \
    }                                                                \
    static void name(__attribute__((unused)) int round)

#define assert_contains(text, part) unit_assert_contains(text, part, __FILE__, __LINE__)
void unit_assert_contains(const char *text, const char *part, const char *file, int line);

#endif
