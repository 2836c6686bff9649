/* A check's evidence, between its file and its records. */
#include "records/check.h"
#include "tests/support/unit.h"

static struct check check_with(const char *name, const char *evidence, struct error *error)
{
    struct check check = {0};
    const char *stored =
        unit_printf("{'name': '%s', 'status': 'warn', 'evidence': %s}", name, evidence);
    record_from_json(&check_record, unit_json(stored), &check, error);
    return check;
}

static const char *const stored_findings[][2] = {
    {"delegate_fallback",
     "{'delegate': 'gpu', 'delegate_ran': false, 'partitions': 0, 'regressed': true,"
     " 'operators': [{'name': 'PAD', 'node': null, 'time_ns': null, 'cause': 'refused',"
     "                'reason': '', 'of_a_later_version': 1}],"
     " 'refusals': [{'name': 'PAD', 'reason': '', 'kind': 'unstated'}]}"},
    {"delegate_fallback", "{'delegate': 'none', 'operators': [], 'cpu_operators': []}"},
    {"thread_oversubscription",
     "{'busy_threads': 1, 'usable_cpus': 0.5, 'wait_share': 0, 'own_wait_share': 0,"
     " 'competitors': [{'name': 'idle', 'pid': 0, 'running_ns': 5}]}"},
    {"allocation_spike", "{'spike_bytes': 0, 'usual_rise_bytes': 0, 'warmup_inferences': 0}"},
    {"allocation_spike", "{'allocate_tensors_calls': 3, 'allocate_tensors_ns': 0}"},
    {"partitions", "{'partitions': 2, 'between_regions': {'PAD': 1}, 'of_a_later_version': []}"},
    {"outputs", "{'outputs': 1, 'difference': 0, 'tolerance': 0.001}"},
    {"latency", "{'causes': [{'kind': 'delegate_fallback', 'change_ns': 5, 'message': 'm',"
                "             'name': 'PAD', 'node': null}]}"},
    {"delegate_fallback", "{}"},
};

TEST_EACH(evidence_is_written_back_as_it_was_read, stored_findings)
{
    struct error error = {0};
    struct check check = check_with(stored_findings[row][0], stored_findings[row][1], &error);
    ck_assert_str_eq(error.message, "");
    json_t *written = unit_keep_json(finding_to_json(&check.evidence));
    ck_assert_msg(json_equal(written, unit_json(stored_findings[row][1])), "%s",
                  unit_keep(json_dumps(written, 0)));
    record_release(&check_record, &check);
}

TEST(a_value_of_the_wrong_type_is_refused_with_its_place)
{
    struct error error = {0};
    struct check check =
        check_with("delegate_fallback", "{'operators': [{'node': 'two'}]}", &error);
    assert_contains(error.message, "evidence.operators[0].node: this is not a number");
    record_release(&check_record, &check);
}
