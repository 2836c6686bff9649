#include "analyzers/stats/similarity.h"
#include "records/document.h"
#include "tests/support/judging.h"
#include "tests/support/unit.h"

#include <stdlib.h>

/* Floats, such as "1 2, 3": commas part the outputs. The text moves on past the next ';'. */
static struct spooled_inference spool_inference(struct output_spool *spool, const char **text)
{
    size_t first = spool->outputs.count;
    for (bool goes_on = **text != '\0'; goes_on; *text += **text != '\0') {
        struct spooled_output *output =
            output_spool_start(spool, unit_printf("%zu", spool->outputs.count - first), "float32");
        for (char *end; **text && !strchr(",;", **text); *text = end, output->row++) {
            float value = strtof(*text, &end);
            for (size_t i = 0; i < sizeof value; i++, output->bytes++)
                output_spool_add_hex(spool, span_of(unit_printf("%02x", ((uint8_t *)&value)[i])));
        }
        goes_on = **text == ',';
    }
    return (struct spooled_inference){spool, first, spool->outputs.count - first};
}

static struct agreement *agreement_of(const char *new, const char *old, bool same_model)
{
    struct agreement *agreement = xcalloc(1, sizeof *agreement);
    agreement->same_model = same_model;
    agreement->other_inputs = !*old;
    struct output_spool spool = {0};
    while (*new) {
        struct spooled_inference reference = spool_inference(&spool, &old);
        similarity_add(agreement, spool_inference(&spool, &new), reference,
                       unit_printf("sample %zu", agreement->inferences), true);
    }
    ck_assert(output_spool_check(&spool, &(struct error){0}));
    output_spool_release(&spool);
    return agreement;
}

/* By way of its stored form. */
static const struct check *check_of(struct answers answers, const char *gate, const char *operators,
                                    const struct baseline *baseline)
{
    const json_t *stored = unit_keep_json(record_to_json(&answers_record, &answers));
    struct evidence evidence = {.answers = stored_record_of(&answers_record, stored),
                                .graph = unit_json(unit_printf("{'operators': %s}", operators))};
    struct case_to_judge sides = {
        .new_side = observed_side("{'workload': {'fingerprint': 'a'}}", evidence),
        .old_side = answers.other_side ? observed_side(NULL, (struct evidence){0}) : NULL,
        .baseline = baseline};
    record_release(&answers_record, &answers);
    return judged_check("outputs", gate, sides);
}

enum { OTHER = false, SAME = true };

#define EIGHT_SOUND "3 4;3 4;3 4;3 4;3 4;3 4;3 4;3 4;"

static const struct {
    const char *new, *old;
    bool same_model;
    const char *gate, *status, *said;
} pairs[] = {
    {"3 4", "3 4", SAME, NULL, "pass", "the same values as the old version"},
    {"0 0", "0 0", SAME, NULL, "pass", "the same values"},
    {"3 4.1", "3 4", SAME, NULL, "pass", "similarity 0.99993, SNR 34.0 dB, top-"},
    {"4 3", "3 4", SAME, NULL, "warn",
     "0.960 against the old version (for an unchanged model, the check warns under 0.99)"},
    {"4 3", "3 4", OTHER, NULL, "pass", "similarity 0.960"},
    {"4 -3", "3 4", SAME, NULL, "fail", "an unchanged model, the check fails under 0.9"},
    {"4 -3", "3 4", OTHER, NULL, "warn", "a changed model, the check warns under 0.9"},
    {"0 0", "3 4", SAME, NULL, "fail", "similarity of 0.000"},
    {"30 40", "3 4", SAME, NULL, "fail", "values 10 times as large"},
    {"900 800, 4e-9 -3e-9", "900 800, 3e-9 4e-9", SAME, NULL, "fail", "output 1 has a cosine"},
    {EIGHT_SOUND "4 0;3 4", EIGHT_SOUND "3 4;3 4", SAME, NULL, "fail",
     "0.600 against the old version for sample 8"},
    {EIGHT_SOUND "4 0", EIGHT_SOUND "3 4", SAME, "{'min_cosine': 0.95}", "fail", "sample 8"},
    {EIGHT_SOUND "4 0", EIGHT_SOUND "3 4", OTHER, NULL, "pass", "differ most for sample 8"},
    {"1e-6;5;-1e-6", "-1e-6;5;1e-6", SAME, NULL, "pass", "similarity 1.000"},
    {"5 6 7, 3 4", "3 4, 5 6 7", OTHER, NULL, "pass", "the same values"},

    {"3 4;3 nan", "3 4;3 4", OTHER, NULL, "fail", "NaN or infinite in 1 of 4 values, against 0"},
    {"3 inf 5", "3 4", OTHER, NULL, "fail", "NaN or infinite"},
    {"3 -inf", "3 -inf", SAME, NULL, "pass", "the same values"},
    {"3 nan", "3 -inf", SAME, NULL, "fail", "NaN or infinite"},
    {"nan nan", "nan nan", SAME, NULL, "warn", "for the old version too"},
    {"nan nan", "nan nan", SAME, "{'min_cosine': 0.9}", "not_comparable",
     "for the old version too"},

    {"3 4 5", "3 4", OTHER, NULL, "warn", "has 3 values, against 2 for the old version"},
    {"3 4 5", "3 4", OTHER, "{'min_cosine': 0.5}", "fail", "has 3 values"},
    {"3 4", "3 4, 1", OTHER, NULL, "warn", "output 1 has 0 values"},
    {"3 4", "", SAME, NULL, "pass", "all values are finite; not compared, since"},
    {"3 4", "", OTHER, NULL, "warn", "check the new version's accuracy yourself"},
    {"3 4", "", SAME, "{}", "not_comparable", "has the same inputs and seed"},

    {"4 3", "3 4", OTHER, "{'min_cosine': 0.97}", "fail", "(gates.outputs.min_cosine is 0.97)"},
    {"4 -3", "3 4", SAME, "{'min_cosine': -1}", "pass", "similarity 0.000"},
    {"3 4.1", "3 4", OTHER, "{'min_snr': 35}", "fail", "an SNR of 34.0 dB"},
    {"3 4;3 4;4 3", "3 4;3 4;3 4", OTHER, "{'min_top1': 0.7}", "fail", "agreement of 66.67%"},
    {"3;4", "3;5", OTHER, "{'min_top1': 0.7}", "not_comparable", "min_top1 could not be checked"},
    {"4 3", "3 4", OTHER, "{'max_kl': 0.4}", "fail", "KL divergence of 0.462"},
    {"103 104", "3 4", OTHER, "{'max_kl': 1e-9}", "warn", "times as large"},
    {"3 4.1", "3 4", OTHER, "{'tolerance': 0.03}", "pass", "largest difference 2.5% (limit 3%)"},
    {"3 4.1", "3 4", OTHER, "{}", "fail", "(gates.outputs.tolerance is 0.1%)"},
};

TEST_EACH(two_sides_are_held_to_the_gate_or_to_the_defaults, pairs)
{
    struct answers answers = {
        .other_side = agreement_of(pairs[row].new, pairs[row].old, pairs[row].same_model)};
    const struct check *check = check_of(answers, pairs[row].gate, "{}", NULL);
    assert_contains(check_words(check), pairs[row].said);
    ck_assert_str_eq(check_status(check), pairs[row].status);
    ck_assert(check_is_owed(check));
}

static const struct {
    const char *agreeing, *differing, *status;
} named_outputs[] = {
    {"logits", "present.0.key", "pass"},
    {"logits", "new_k_0", "pass"},
    {"output_0", "kv_cache_k_0", "pass"},
    {"present.0.key", "logits", "fail"},
    {"logits", "hidden_scores", "fail"},
    {"age", "person_present", "fail"},
    {"pooler_output", "last_hidden_state", "not_comparable"},
};

TEST_EACH(top1_and_kl_judge_only_scores, named_outputs)
{
    struct output_spool spool = {0};
    const struct spooled_inference new = spool_inference(&spool, &(const char *){"3 4, 4 3"}),
                                   old = spool_inference(&spool, &(const char *){"3 4, 3 4"});
    for (size_t i = 0; i < spool.outputs.count; i++)
        set_text(&spool.outputs.items[i].name,
                 i % 2 ? named_outputs[row].differing : named_outputs[row].agreeing);
    struct answers answers = {.other_side = xcalloc(1, sizeof *answers.other_side)};
    similarity_add(answers.other_side, new, old, "sample", true);
    output_spool_release(&spool);
    ck_assert_str_eq(check_status(check_of(answers, "{'min_top1': 1, 'max_kl': 0.01}", "{}", NULL)),
                     named_outputs[row].status);
}

static const struct {
    const char *new, *again, *status;
} random_models[] = {
    {"4 -3, 1 2", "-4 3, 1 2", "pass"},
    {"4 -3 1, 1 2", "-4, 1 2", "pass"},
    {"4 -3, 1 2", "4 3, 1 2", "fail"},   /* far beyond its spread */
    {"4 -3, 2 -1", "-4 3, 1 2", "fail"}, /* in the output that is steady */
};

TEST_EACH(a_model_that_differs_from_itself_is_held_to_its_spread, random_models)
{
    struct answers answers = {.other_side = agreement_of(random_models[row].new, "3 4, 1 2", SAME)};
    answers.other_side->own = agreement_of(random_models[row].again, "3 4, 1 2", SAME);
    const struct check *check = check_of(
        answers, NULL, "{'RandomNormalLike': 2, 'aten::randn.out': 1, 'aten::norm': 1}", NULL);
    ck_assert_str_eq(check_status(check), random_models[row].status);
    assert_contains(check_words(check), "from launch to launch");
    assert_contains(check_words(check), "(2 RandomNormalLike, 1 aten::randn.out)");
}

TEST(a_random_model_must_not_fall_silent)
{
    const char *sound = unit_repeat(" 1 -1", 40), *other = unit_repeat(" 1 1", 40);
    struct answers answers = {.other_side = agreement_of(unit_repeat(" 0.01", 80), sound, SAME)};
    answers.other_side->own = agreement_of(other, sound, SAME);
    const struct check *check = check_of(answers, NULL, "{}", NULL);
    ck_assert_str_eq(check_status(check), "fail");
    assert_contains(check_words(check), "0.01 times as large");
}

static const struct {
    const char *new, *old, *operators;
    bool is_discrete;
    const char *status;
} ties[] = {
    {"9 1 5", "1 9 5", "{'TFLite_Detection_PostProcess': 1}", false, "warn"},
    {"9 1 5", "1 9 5", "{'TopKay': 1}", false, "fail"},
    {"0 0 0", "1 9 5", "{'NonMaxSuppression': 1}", false, "fail"},
    {"900;2;3;4", "1;2;3;4", "{}", true, "warn"},
    {"900;1;700;4", "1;2;3;4", "{}", true, "fail"},
};

TEST_EACH(what_a_near_tie_explains_only_warns, ties)
{
    struct answers answers = {.other_side = agreement_of(ties[row].new, ties[row].old, SAME)};
    answers.other_side->outputs.items[0].is_discrete = ties[row].is_discrete;
    ck_assert_str_eq(check_status(check_of(answers, NULL, ties[row].operators, NULL)),
                     ties[row].status);
}

TEST(an_accelerator_is_held_to_the_cpu_whatever_the_other_side_gives)
{
    struct answers alone = {.cpu = agreement_of("4 -3", "3 4", SAME)},
                   both = {.other_side = agreement_of("4 -3", "4 -3", SAME),
                           .cpu = agreement_of("4 -3", "3 4", SAME)},
                   near = {.other_side = agreement_of("3 4.1", "3 4.1", SAME),
                           .cpu = agreement_of("3 4.1", "3 4", SAME)};
    assert_json(check_as_stored(check_of(alone, NULL, "{}", NULL)),
                "{'status': 'fail', 'evidence': {'against_cpu': true, 'cosine': 0}}");
    assert_json(check_as_stored(check_of(both, NULL, "{}", NULL)),
                "{'status': 'fail', 'evidence': {'cosine': 1, 'cpu_cosine': 0}}");
    const struct check *check = check_of(near, "{'tolerance': 0}", "{}", NULL);
    ck_assert_str_eq(check_status(check), "pass");
    assert_contains(check->message, "cosine 0.99993 against the CPU");
}

TEST(a_model_that_the_cpu_cannot_run_passes_and_says_so)
{
    struct answers answers = {.alone = agreement_of("3 4", "", SAME),
                              .cpu_failure = xstrdup("no kernel")};
    const struct check *check = check_of(answers, NULL, "{}", NULL);
    ck_assert_str_eq(check_status(check), "pass");
    assert_contains(check->message, "not checked against the CPU");
    assert_contains(check_words(check), "no kernel");
}

static const struct {
    const char *new, *facts, *fingerprint, *status;
} baselines[] = {
    {"1 2", "{'non_finite_share': 0}", "a", "pass"},
    {"1 2", "{'non_finite_share': 0}", "b", "warn"},
    {"1 nan", "{'non_finite_share': 0}", "b", "fail"},
    {"1 -inf", "{'non_finite_share': 0.5}", "a", "pass"},
    {"nan nan", "{'non_finite_share': 0.5}", "a", "fail"},
    {"1 nan", "{}", "a", "warn"},
};

TEST_EACH(a_baseline_knows_only_whether_the_outputs_were_finite, baselines)
{
    const struct baseline *baseline = stored_record(
        baseline_document.record,
        unit_printf("{'cases': {'" JUDGED_ID "': {'facts': %s, 'fingerprint': '%s', 'runs': []}}}",
                    baselines[row].facts, baselines[row].fingerprint));
    struct answers answers = {.alone = agreement_of(baselines[row].new, "", SAME)};
    ck_assert_str_eq(check_status(check_of(answers, NULL, "{}", baseline)), baselines[row].status);
}

static const struct {
    const char *type, *hex;
    double scale, zero_point, value;
} elements[] = {
    {"int8", "80", 0.5, -120, -4},   {"uint8", "80", 0.25, 120, 2},
    {"int16", "feff", 0, 0, -2},     {"int64", "0000000001000000", 0, 0, 0x1p32},
    {"float16", "00C1", 0, 0, -2.5}, {"float16", "0100", 0, 0, 0x1p-24},
    {"bfloat16", "2040", 0, 0, 2.5}, {"float64", "0000000000000440", 0, 0, 2.5},
    {"bool", "01", 0, 0, 1},
};

TEST_EACH(each_type_is_read_and_dequantised, elements)
{
    struct output_spool spool = {0};
    struct spooled_output *output = output_spool_start(&spool, "y", elements[row].type);
    output->scale = elements[row].scale;
    output->zero_point = elements[row].zero_point;
    output->bytes = strlen(elements[row].hex);
    output_spool_add_hex(&spool, span_of(elements[row].hex));
    ck_assert(!output_spool_check(&spool, &(struct error){0}));
    output_spool_add_hex(&spool, span_of(elements[row].hex));
    double values[3];
    output_spool_read(&spool, output, 0, COUNT_OF(values), values);
    ck_assert(values[0] == elements[row].value && values[1] == values[0] && values[2] == 0);
    output_spool_release(&spool);
}
