#include "base/clock.h"
#include "tests/support/judging.h"
#include "tests/support/unit.h"

#define LIMIT "{'max_spike': 16777216}"
#define MEBIBYTES(count) ((int64_t)(count) * (int64_t)MIB)

enum { STRETCHES = 102, WARMUP = 2 };

/* In MiB. Memory starts at 10, and loading adds 500 in the first stretch. */
struct course {
    size_t at;
    int rise, kept;  /* in the stretch `at` */
    int leak;        /* in every stretch */
    size_t freed_at; /* where all that loading added is given back, if not 0 */
};

static void follow(struct course course, struct memory_stretch *stretches)
{
    int64_t level = MEBIBYTES(10);
    for (size_t i = 0; i < STRETCHES; i++) {
        int64_t lasting = MEBIBYTES(course.leak + (i == 0 ? 500 : 0));
        int64_t rise = lasting + (i == course.at ? MEBIBYTES(course.rise) : 0);
        stretches[i] = (struct memory_stretch){
            .start_ns = (int64_t)i * 10 * NS_PER_MS,
            .low_bytes = level,
            .high_bytes = level + rise,
            .last_bytes = level + lasting + (i == course.at ? MEBIBYTES(course.kept) : 0) -
                          (i > 0 && i == course.freed_at ? MEBIBYTES(500) : 0),
            .rise_bytes = rise,
            .op_index = i == course.at ? 0 : UINT32_MAX};
        level = stretches[i].last_bytes;
    }
}

static struct check *check_of(struct course course, bool has_inferences, const char *gate)
{
    struct memory_stretch stretches[STRETCHES];
    struct inference inferences[STRETCHES];
    struct operator_time fill[] = {{.role = ROLE_OPERATOR, .name = "FILL", .node = 9, .calls = 1}};
    follow(course, stretches);
    for (size_t i = 0; i < STRETCHES; i++)
        inferences[i] = (struct inference){
            .start_ns = stretches[i].start_ns, .duration_ns = 10 * NS_PER_MS, .number = i};
    struct trace_summary trace = {
        .inferences = {.items = inferences, .count = has_inferences ? STRETCHES : 1},
        .warmup = has_inferences ? WARMUP : 0,
        .operators.all = ITEMS_OF(fill),
        .memory = {
            .present = true, .by_inference = ITEMS_OF(stretches), .by_time = ITEMS_OF(stretches)}};
    struct observed_side *side = observed_side(NULL, (struct evidence){.trace = &trace});
    return judged_check("allocation_spike", gate, (struct case_to_judge){.new_side = side});
}

static const struct {
    struct course course;
    const char *gate, *expected;
} by_inference[] = {
    {{0}, LIMIT, "{'status': 'pass', 'evidence': {'spike_bytes': 0}}"},
    {{.at = WARMUP - 1, .rise = 99}, LIMIT, "{'status': 'pass', 'evidence': {'spike_bytes': 0}}"},
    {{.at = 50, .rise = 16}, LIMIT, "{'status': 'pass'}"},
    {{.at = 50, .rise = 17}, NULL, "{'status': 'warn'}"},
    {{.at = 50, .rise = 17},
     LIMIT,
     "{'status': 'fail', 'evidence': {'spike_bytes': 17825792, 'kind': 'spike', 'inference': 51,"
     " 'operator': 'FILL', 'node': 9}}"},
    {{.at = WARMUP, .rise = 17}, LIMIT, "{'status': 'fail'}"},
    {{.at = STRETCHES - 1, .rise = 17}, LIMIT, "{'status': 'fail'}"},
    {{.at = 50, .rise = 17, .kept = 17},
     LIMIT,
     "{'status': 'fail', 'evidence': {'kind': 'step', 'inference': 51}}"},
    {{.at = 50, .kept = -99}, LIMIT, "{'status': 'pass'}"},
    {{.leak = 1},
     LIMIT,
     "{'status': 'fail', 'evidence': {'kind': 'leak', 'spike_bytes': 104857600}}"},
    {{.at = STRETCHES - 1, .rise = 99}, LIMIT, "{'evidence': {'kind': 'spike'}}"},
    {{.at = STRETCHES - 1, .rise = 99, .kept = 99}, LIMIT, "{'evidence': {'kind': 'step'}}"},
};

TEST_EACH(judges_rises_after_warm_up, by_inference)
{
    assert_json(check_as_stored(check_of(by_inference[row].course, true, by_inference[row].gate)),
                by_inference[row].expected);
}

TEST(a_leak_states_its_rate)
{
    const struct allocation_finding *finding =
        check_of((struct course){.leak = 1}, true, NULL)->evidence.allocation;
    ck_assert_double_eq_tol(finding->growth_per_inference_bytes.value / MIB, 1, 0.05);
}

static const struct {
    struct course course;
    const char *expected;
} by_time[] = {
    {{0}, "{'status': 'pass'}"},
    {{.at = 50, .rise = 99, .kept = 99}, "{'status': 'pass'}"}, /* may be a late part of loading */
    /* A model's file is read, parsed and freed. */
    {{.at = 50, .rise = 200, .kept = 99}, "{'status': 'pass'}"},
    {{.at = 50, .rise = 99, .kept = 3}, "{'status': 'fail'}"},
    {{.at = 50, .rise = 99, .kept = 99, .freed_at = 88}, "{'status': 'pass'}"},
    {{.at = 50, .rise = 17, .freed_at = 88}, "{'status': 'fail'}"},
    {{.at = 50, .rise = 17},
     "{'status': 'fail', 'evidence': {'spike_bytes': 17825792, 'after_ns': 5e8}}"},
    {{.leak = 1}, "{'status': 'fail', 'evidence': {'kind': 'leak'}}"},
};

TEST_EACH(a_whole_launch_counts_what_comes_back_or_never_stops, by_time)
{
    assert_json(check_as_stored(check_of(by_time[row].course, false, LIMIT)),
                by_time[row].expected);
}

static const char *const replans[][2] = {{NULL, "warn"}, {LIMIT, "inconclusive"}};

TEST_EACH(allocating_tensors_again_is_no_pass_without_memory_events, replans)
{
    struct inference inferences[2] = {{0}, {.number = 1}};
    struct trace_summary trace = {.inferences = ITEMS_OF(inferences), .memory.replans = 3};
    struct observed_side *side = observed_side(NULL, (struct evidence){.trace = &trace});
    const struct check *check =
        judged_check("allocation_spike", replans[row][0], (struct case_to_judge){.new_side = side});
    ck_assert_str_eq(check_status(check), replans[row][1]);
    assert_contains(check_words(check), "AllocateTensors ran 3 times");
}
