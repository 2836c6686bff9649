#include "tests/support/judging.h"
#include "tests/support/unit.h"

static struct observed_side *side_giving(const char *hex, const char *operators)
{
    const char *outputs =
        unit_printf("[{'name': 'y', 'type': 'uint8', 'size_bytes': 1, 'hex': '%s'}]", hex);
    return observed_side(
        NULL, (struct evidence){.outputs = unit_json(outputs),
                                .graph = unit_json(unit_printf("{'operators': %s}", operators))});
}

static const struct {
    const char *operators, *new_hex, *status;
    const char *named; /* or NULL */
} models[] = {
    {"{'Conv': 3, 'RandomNormalLike': 2}", "20", "fail", "(2 RandomNormalLike)"},
    {"{'RANDOM_UNIFORM': 1, 'MULTINOMIAL': 1}", "20", "fail", "(1 RANDOM_UNIFORM, 1 MULTINOMIAL)"},
    {"{'aten::randn.out': 1}", "20", "fail", "(1 aten::randn.out)"},
    {"{'LayerNormalization': 1, 'aten::norm': 1}", "20", "fail", NULL},
    {"{'RandomNormalLike': 2}", "10", "pass", NULL},
};

TEST_EACH(a_failure_names_the_random_operators_of_the_model, models)
{
    struct case_to_judge sides = {.new_side =
                                      side_giving(models[row].new_hex, models[row].operators),
                                  .old_side = side_giving("10", models[row].operators)};
    const struct check *check = judged_check("outputs", "{'tolerance': 0.01}", sides);
    ck_assert_str_eq(check_status(check), models[row].status);
    if (models[row].named)
        assert_contains(check_words(check), models[row].named);
    else
        assert_lacks(check_words(check), "random");
}
