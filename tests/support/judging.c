#include "tests/support/judging.h"

#include "analyzers/cases/observation.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static VECTOR(struct observed_side *) kept_sides;
static VECTOR(struct kept_record {
    const struct record_type *type;
    void *record;
}) kept_records;

/* Each test has a process of its own. */
__attribute__((destructor)) static void release_kept(void)
{
    for (size_t i = 0; i < kept_sides.count; i++) {
        observed_side_release(kept_sides.items[i]);
        free(kept_sides.items[i]);
    }
    for (size_t i = 0; i < kept_records.count; i++)
        record_free(kept_records.items[i].type, kept_records.items[i].record);
    free(kept_sides.items);
    free(kept_records.items);
}

struct observed_side *observed_side(const char *side, struct evidence evidence)
{
    struct observed_side *observed = xcalloc(1, sizeof *observed);
    *vector_push(&kept_sides) = observed;
    struct error error = {0};
    bool is_read = record_from_json(&side_result_record, unit_json(side ? side : "{}"),
                                    &observed->result, &error);
    ck_assert_msg(is_read, "%s", error.message);
    observe_side(observed, evidence);
    return observed;
}

void *stored_record_of(const struct record_type *type, const json_t *object)
{
    void *record = xcalloc(1, type->size);
    *vector_push(&kept_records) = (struct kept_record){type, record};
    struct error error = {0};
    bool is_read = record_from_json(type, object, record, &error);
    ck_assert_msg(is_read, "%s", error.message);
    return record;
}

void *stored_record(const struct record_type *type, const char *text)
{
    return stored_record_of(type, unit_json(text));
}

const pair_list *steady_pairs(size_t count, double new_ns, double old_ns)
{
    struct case_samples *samples = stored_record(&case_samples_record, "{}");
    for (size_t i = 0; i < count; i++) {
        struct pair *pair = vector_push(&samples->pairs);
        values_set(&pair->sides[SIDE_NEW].values, &latency_metric, new_ns);
        values_set(&pair->sides[SIDE_OLD].values, &latency_metric, old_ns);
    }
    return &samples->pairs;
}

struct case_result *judged_case(struct case_to_judge input)
{
    struct case_result *judged = xcalloc(1, sizeof *judged);
    *vector_push(&kept_records) = (struct kept_record){&case_result_record, judged};
    set_text(&judged->entry.id, JUDGED_ID);
    judged->environment = json_incref(unit_json("{'processor': 'x'}"));

    /* The case takes over each side's result, so the sides get copies back. */
    struct observed_side *sides[] = {input.new_side,
                                     input.old_side != input.new_side ? input.old_side : NULL};
    struct side_result copies[COUNT_OF(sides)] = {0};
    for (size_t i = 0; i < COUNT_OF(sides) && sides[i]; i++)
        record_copy(&side_result_record, &sides[i]->result, &copies[i]);
    verdict_judge(judged, &input);
    for (size_t i = 0; i < COUNT_OF(sides) && sides[i]; i++) {
        record_release(&side_result_record, &sides[i]->result);
        sides[i]->result = copies[i];
    }
    return judged;
}

struct check *judged_check(const char *name, const char *gate, struct case_to_judge input)
{
    input.gates = gate ? unit_json(unit_printf("{'%s': %s}", name, gate)) : NULL;
    return case_check(judged_case(input), name);
}

const char *check_words(const struct check *check)
{
    ck_assert_ptr_nonnull(check);
    struct buffer *words = unit_buffer();
    buffer_printf(words, "%s\n", or_empty(check->message));
    for (size_t i = 0; i < check->because.count; i++)
        buffer_printf(words, "%s\n", check->because.items[i]);
    buffer_add_text(words, or_empty(check->next));
    return words->data;
}

const char *check_status(const struct check *check)
{
    return check ? status_names[check->status] : "absent";
}

json_t *check_as_stored(const struct check *check)
{
    return check ? unit_keep_json(record_to_json(&check_record, check)) : NULL;
}
