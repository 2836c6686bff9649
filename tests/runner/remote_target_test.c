/* A remote target that is not Android's gets all that a phone gets, through target.h alone. */
#include "base/file.h"
#include "runner/runner.h"
#include "runner/runtimes/own_profile.h"
#include "tests/support/unit.h"

#include <stdlib.h>

struct board {
    struct buffer *calls;
    bool refuses_claim;
    int reconnections_left;
};

static struct board *note(const struct device *device, const char *call)
{
    struct board *board = device->state;
    buffer_separate(board->calls, " ");
    buffer_add_text(board->calls, call);
    return board;
}

static void describe(const struct device *device, json_t *environment)
{
    json_set_text(environment, "device", device->label);
}

static char *pinned_cpus(const struct device *device, struct error *error)
{
    (void)device, (void)error;
    return xstrdup("");
}

static const char *work_folder(const struct device *device)
{
    (void)device;
    return "/board/work";
}

static bool claim(struct device *device, struct error *error)
{
    return !note(device, "claim")->refuses_claim || fail_system(error, "it is locked");
}

static bool release(struct device *device, struct error *error)
{
    (void)error;
    note(device, "release");
    return true;
}

static bool deliver(struct device *device, const struct delivery *delivery, string_list *paths,
                    struct error *error)
{
    (void)device, (void)error;
    for (size_t i = 0; i < delivery->paths.count; i++)
        strings_take(paths, path_join("/board", path_name(delivery->paths.items[i])));
    return true;
}

static bool fetch(const struct device *device, const char *from, const char *to,
                  struct error *error)
{
    note(device, "fetch");
    return file_write(to, span_of(from), error);
}

static bool run_program(struct launch *launch, struct error *error)
{
    note(launch->workload->device, launch->workload->arguments.items[0]);
    return fail_system(error, "the link dropped");
}

static bool recover(struct device *device, struct error *failure)
{
    (void)failure;
    return note(device, "recover")->reconnections_left-- > 0;
}

static const struct target board_target = {
    .type = "board",
    .noun = "board",
    .is_remote = true,
    .describe = describe,
    .pinned_cpus = pinned_cpus,
    .work_folder = work_folder,
    .claim = claim,
    .release = release,
    .deliver = deliver,
    .fetch = fetch,
    .run_program = run_program,
    .recover = recover,
};

/* Measures one case as a run does, and gives its case.json. */
static json_t *measure_on(struct board *board)
{
    static const char text[] = "benchmarks: [{name: a, command: [./app]}]";
    struct config config;
    struct plan plan;
    struct error error = {0};
    unit_write("app", "");
    ck_assert_msg(config_parse(&config, span_of(text), "c.yaml", NULL, NULL, &error) &&
                      plan_build(&plan, &config, &error) && plan_spread(&plan, &error),
                  "%s", error.message);
    struct device device = {.target = &board_target,
                            .label = "pi-5",
                            .serial = "lab-7",
                            .state = board},
                  *claimed = NULL;
    plan.cases.items[0].device = &device;
    runner_use_device(&claimed, &device);
    ck_assert(runner_measure_case(&plan, &plan.cases.items[0],
                                  (struct case_place){.folder = "case", .label = "a"}, &error));
    runner_use_device(&claimed, NULL);
    free(device.problem);
    plan_release(&plan);
    config_release(&config);
    return unit_keep_json(json_load_file("case/case.json", 0, NULL));
}

TEST(it_is_claimed_named_in_its_case_reconnected_and_released)
{
    struct board board = {.calls = unit_buffer(), .reconnections_left = 1};
    const json_t *measured = measure_on(&board);
    assert_json(measured,
                "{'device': 'pi-5', 'serial': 'lab-7', 'environment': {'device': 'pi-5'}}");
    assert_contains(json_text(measured, "error"), "the link dropped");
    ck_assert_str_eq(board.calls->data, "claim /board/app recover /board/app recover release");
}

TEST(a_claim_that_failed_runs_nothing_and_is_still_released)
{
    struct board board = {.calls = unit_buffer(), .refuses_claim = true};
    assert_json(measure_on(&board), "{'serial': 'lab-7', 'error': 'lab-7: it is locked'}");
    ck_assert_str_eq(board.calls->data, "claim release");
}

TEST(a_runtime_writes_its_profile_there_and_it_is_fetched)
{
    struct board board = {.calls = unit_buffer()};
    const struct device device = {.target = &board_target, .state = &board};
    struct own_profile profile = {0};
    struct buffer *content = unit_buffer();
    struct error error = {0};
    ck_assert(own_profile_init(&profile, &device, ".json", &error));
    ck_assert(own_profile_take(&profile, content, &error));
    ck_assert_str_eq(content->data, "/board/work/profile");
    own_profile_release(&profile);
}
