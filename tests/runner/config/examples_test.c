/* What configs/ ships must keep up with the code. */
#include "analyzers/detectors/gate_keys.h"
#include "runner/config/plan.h"
#include "runner/config/reference.h"
#include "tests/support/unit.h"

#include <glob.h>

TEST(each_example_makes_a_plan)
{
    glob_t found;
    ck_assert_int_eq(glob(SOURCE_FOLDER "/configs/*.yaml", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct config config;
        struct plan plan;
        struct error error = {0};
        ck_assert_msg(config_load(&config, found.gl_pathv[i], detectors_list_gates, NULL, &error) &&
                          plan_build(&plan, &config, &error),
                      "%s", error.message);
        plan_release(&plan);
        config_release(&config);
    }
    globfree(&found);
}

TEST(the_stored_schema_is_current)
{
    json_t *stored =
        json_read_file(SOURCE_FOLDER "/configs/perfgate.schema.json", &(struct error){0});
    ck_assert_msg(
        json_equal(unit_keep_json(stored), unit_keep_json(reference_schema(detectors_list_gates))),
        "run 'perfgate help config --schema > configs/perfgate.schema.json'");
}
