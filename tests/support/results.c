#include "tests/support/results.h"

#include "tests/support/unit.h"

struct result *unit_result_from(const json_t *object)
{
    static struct result kept[64];
    static size_t count;
    ck_assert_uint_lt(count, COUNT_OF(kept));
    struct result *result = &kept[count++];
    struct error error = {0};
    ck_assert_msg(record_from_json(&result_record, object, result, &error), "%s", error.message);
    return result;
}

struct result *unit_result(const char *text)
{
    return unit_result_from(unit_json(text));
}
