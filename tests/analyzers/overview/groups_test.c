#include "analyzers/overview/overview.h"

#include "tests/support/unit.h"

static void add_case(struct result *result, size_t model, size_t device, char outcome)
{
    struct case_result *judged = vector_push(&result->cases);
    set_format(&judged->entry.id, "m%zu/d%zu", model, device);
    set_format(&judged->entry.benchmark, "m%zu", model);
    set_format(&judged->entry.device, "d%zu", device);
    judged->verdict = outcome == '.'   ? VERDICT_PASS
                      : outcome == '?' ? VERDICT_INCONCLUSIVE
                      : outcome == 'E' ? VERDICT_ERROR
                                       : VERDICT_FAIL;
    if (judged->verdict != VERDICT_FAIL)
        return;
    struct check *check = vector_push(&judged->checks);
    check->status = STATUS_FAIL;
    set_text(&check->name, outcome == 'M' ? "peak_memory" : "latency");
    if (outcome == 'F')
        *vector_push(&finding_comparison(&check->evidence)->causes) =
            (struct cause){.kind = CAUSE_DELEGATE_FALLBACK, .name = xstrdup("GELU")};
}

/*
 * A word for each model, with a letter for each device: a pass (.), undecided (?), an error (E),
 * or a failure of latency (L), of latency by a fallback (F) or of memory (M).
 */
static const struct {
    const char *outcomes, *groups;
} farms[] = {
    {"... ...", "[]"},
    {"?? ??", "[]"},
    {"L.. .M.", "[]"},
    {"E. E. E.",
     "[{'kind': 'device', 'cases': ['m0/d0', 'm1/d0', 'm2/d0'], 'message': "
     "'suspect the device d0, where 3 of 3 benchmarks did not pass: could not be measured'}]"},
    {"FFFL ....", "[{'kind': 'benchmark', 'count': 4, 'message': "
                  "'suspect the model m0, which did not pass on 4 of 4 devices: GELU fell back to "
                  "the CPU in 3 of 4 cases'}]"},
    {"LL", "[{'kind': 'benchmark', 'count': 2}]"},
    /* Where all fail, no device and no model is to blame. */
    {"LL LL", "[{'kind': 'cause', 'message': '4 cases: the latency check fails'}]"},
    {"M... .M.. .... ....", "[{'kind': 'cause', 'cases': ['m0/d0', 'm1/d1']}]"},
    /* The largest is first, and m0/d0 counts only once. */
    {"EFFFF E.... E....", "[{'kind': 'benchmark', 'count': 4}, {'kind': 'device', 'count': 3}]"},
    {"M... .M.. ..L. ...L", "[{'cases': ['m0/d0', 'm1/d1']}, {'cases': ['m2/d2', 'm3/d3']}]"},
};

TEST_EACH(troubles_are_grouped_by_what_they_share, farms)
{
    struct result result = result_new();
    size_t model = 0, device = 0;
    for (const char *at = farms[row].outcomes; *at; at++) {
        if (*at == ' ') {
            model++;
            device = 0;
        } else {
            add_case(&result, model, device++, *at);
        }
    }
    overview_finish(&result);
    overview_finish(&result); /* replaces the first one's groups */
    assert_json(unit_keep_json(record_to_json(&result_record, &result)),
                unit_printf("{'groups': %s}", farms[row].groups));
    result_release(&result);
}
