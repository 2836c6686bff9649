#include "tests/support/judging.h"

#include "tests/support/unit.h"

json_t *observed_side(struct evidence evidence)
{
    json_t *side = unit_json("{}");
    json_object_set_new(side, "workload", json_deep_copy(evidence.workload));
    json_object_set_new(side, "metrics", json_deep_copy(evidence.metrics));
    verdict_observe(side, &evidence);
    return side;
}

json_t *judged_case(struct case_to_judge input)
{
    json_t *result_case = unit_json("{'id': '" JUDGED_ID "', 'environment': {'processor': 'x'}}");
    verdict_judge(result_case, &input);
    return result_case;
}

json_t *judged_check(const char *name, const char *gate, struct case_to_judge input)
{
    input.gates = gate ? unit_json(unit_printf("{'%s': %s}", name, gate)) : NULL;
    return json_find(json_object_get(judged_case(input), "checks"), "name", name);
}

const char *check_words(const json_t *check)
{
    struct buffer *words = unit_buffer();
    const json_t *because = json_object_get(check, "because");
    buffer_printf(words, "%s\n", json_text(check, "message"));
    for (size_t i = 0; i < json_array_size(because); i++)
        buffer_printf(words, "%s\n", json_text_at(because, i));
    buffer_add_text(words, json_text(check, "next"));
    return words->data;
}
