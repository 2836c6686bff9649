#include "tests/support/judging.h"
#include "tests/support/unit.h"

#include <math.h>

#define LIMIT "{'max_wait_share': 0.2}"

static const double ELAPSED_NS = 1e9;

static const struct scene {
    size_t asked, threads, runnable; /* the last at any one time */
    double cpus, taken_by_others;
    const char *gate, *status, *words;
} scenes[] = {
    {1, 1, 1, 2, 0, LIMIT, "pass", "1 busy thread on 2 CPUs, waiting for a CPU 0%"},
    {16, 16, 16, 2, 0, LIMIT, "fail", "use 2 threads or fewer"},
    {16, 16, 16, 2, 0, NULL, "warn", "limit 20%"},
    {3, 3, 3, 2, 0, "{'max_wait_share': 0.4}", "pass", "for a CPU 33%"},
    {4, 4, 4, 1.5, 0, LIMIT, "fail", "use 1 thread;"},
    {16, 16, 2, 2, 0, LIMIT, "pass", "16 busy threads"},
    {2, 2, 2, 2, 1, LIMIT, "warn", "compiler (pid 77)"},
    {16, 16, 16, 2, 1, LIMIT, "fail", "wait for each other"},
    {1, 1, 1, 0.5, 0, LIMIT, "warn", "suspect a CPU quota"},
    {1, 1, 1, 0.5, 0, LIMIT, "warn", "on 0.5 CPUs,"},
    {4, 1, 1, 8, 0, LIMIT, "warn", "4 threads were asked for, but 1 did the work"},
};

static void check_scene(const struct scene *scene, bool has_timeline)
{
    double runnable_ns = (double)scene->runnable * ELAPSED_NS, demand_ns[17] = {0};
    double running_ns = fmin(runnable_ns, (scene->cpus - scene->taken_by_others) * ELAPSED_NS);
    struct competitor other = {"compiler", 77, false, scene->taken_by_others * ELAPSED_NS};
    struct trace_summary trace = {
        .threads = {.present = true,
                    .running_ns = running_ns,
                    .waiting_ns = runnable_ns - running_ns,
                    .elapsed_ns = ELAPSED_NS,
                    .busy_threads = scene->threads,
                    .demand_ns = ITEMS_OF(demand_ns),
                    .others_ns = other.running_ns,
                    .competitors = {.items = &other, .count = other.running_ns > 0}}};
    if (has_timeline) {
        demand_ns[scene->runnable] = ELAPSED_NS;
    } else {
        trace.threads.sampled_demand_ns = runnable_ns;
        trace.threads.sampled_elapsed_ns = ELAPSED_NS;
    }
    struct observed_side *side = observed_side(
        unit_printf("{'workload': {'threads': %zu}}", scene->asked),
        (struct evidence){.environment = unit_json(unit_printf("{'usable_cpus': %g}", scene->cpus)),
                          .trace = &trace});
    const struct check *check = judged_check("thread_oversubscription", scene->gate,
                                             (struct case_to_judge){.new_side = side});
    assert_json(check_as_stored(check),
                unit_printf("{'status': '%s', 'evidence': {'busy_threads': %zu,"
                            " 'usable_cpus': %g, 'wait_share': %.12g}}",
                            scene->status, scene->threads, scene->cpus,
                            1 - running_ns / runnable_ns));
    assert_contains(check_words(check), scene->words);
}

TEST_EACH(fails_only_on_waiting_that_its_own_threads_cause, scenes)
{
    check_scene(&scenes[row], true);
}

TEST(waiting_for_other_work_is_no_warning_when_the_sides_took_turns)
{
    const struct trace_summary trace = {
        .threads = {
            .present = true, .running_ns = 1, .waiting_ns = 1, .busy_threads = 1, .cpus_used = 2}};
    const pair_list pairs = {0};
    for (int took_turns = 0; took_turns < 2; took_turns++) {
        const struct check *check =
            judged_check("thread_oversubscription", NULL,
                         (struct case_to_judge){
                             .new_side = observed_side("{}", (struct evidence){.trace = &trace}),
                             .old_side = observed_side("{}", (struct evidence){.trace = &trace}),
                             .pairs = took_turns ? &pairs : NULL});
        ck_assert_str_eq(check_status(check), took_turns ? "pass" : "warn");
    }
}

TEST_EACH(totals_give_the_same_verdicts_as_a_timeline, scenes)
{
    check_scene(&scenes[row], false);
}
