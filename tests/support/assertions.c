#include "tests/support/unit.h"

#include <math.h>

void unit_assert_contains(const char *text, const char *part, const char *file, int line)
{
    ck_assert_msg(text && strstr(text, part), "%s:%d: \"%.500s\" is not in \"%.1000s\"", file, line,
                  part, text ? text : "(null)");
}

void unit_assert_lacks(const char *text, const char *part, const char *file, int line)
{
    ck_assert_msg(text && !strstr(text, part), "%s:%d: \"%.500s\" is in \"%.1000s\"", file, line,
                  part, text ? text : "(null)");
}

static bool matches(const json_t *value, json_t *expected)
{
    if (json_is_null(expected))
        return value == NULL;
    if (json_is_number(expected) && json_is_number(value))
        return fabs(json_number_value(value) - json_number_value(expected)) <=
               1e-9 * fabs(json_number_value(expected));
    if (json_is_object(expected) && json_is_object(value)) {
        const char *key;
        json_t *member;
        json_object_foreach (expected, key, member) {
            if (!matches(json_object_get(value, key), member))
                return false;
        }
        return true;
    }
    if (json_is_array(expected) && json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(expected); i++) {
            if (!matches(json_array_get(value, i), json_array_get(expected, i)))
                return false;
        }
        return json_array_size(value) == json_array_size(expected);
    }
    return json_equal(value, expected);
}

void unit_assert_json(const json_t *value, const char *expected, const char *file, int line)
{
    ck_assert_msg(matches(value, unit_json(expected)), "%s:%d: expected %.1000s but got %.2500s",
                  file, line, expected,
                  value ? unit_keep(json_dumps(value, JSON_ENCODE_ANY)) : "nothing");
}
