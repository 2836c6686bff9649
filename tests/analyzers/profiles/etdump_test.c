/* Dumps that no host writes: cycles, nested phases, and delegates with a unit of their own. */
#include "analyzers/cases/recorded.h"
#include "analyzers/gate/verdict.h"
#include "analyzers/inspect/inspection.h"
#include "analyzers/join/described_model.h"
#include "tests/support/flat_writer.h"
#include "tests/support/judging.h"
#include "tests/support/reading.h"
#include "tests/support/unit.h"

#define EVENT(slot, name, instruction, start, end) \
    "{'0': {'" #slot "': '" name "', '2': " #instruction ", '6': " #start ".0, '7': " #end ".0}}"
#define NAMED(name, instruction, start, end) EVENT(0, name, instruction, start, end) ","
#define INSIDE(name, start, end) EVENT(4, name, 0, start, end) ","
#define EXECUTE(end) EVENT(0, "Method::execute", 0, 0, end)

static recording_list dump_of(const char *events)
{
    struct span body = flat_write("ED00", unit_json(unit_printf("{'1': [{'3': [%s]}]}", events)));
    struct buffer *file = unit_buffer();
    buffer_add(file, &(uint32_t){(uint32_t)body.length}, sizeof(uint32_t));
    buffer_add(file, body.data, body.length);
    recording_list recordings = {0};
    struct error error = {0};
    ck_assert_msg(read_bytes((struct span){file->data, file->length}, (struct forced_format){0},
                             &(struct trace_options){0}, &recordings, &error),
                  "%s", error.message);
    return recordings;
}

static const json_t *inspected(const char *events, const char *unit)
{
    recording_list recordings = dump_of(events);
    struct ticks ticks;
    ck_assert(ticks_parse(&ticks, unit, &(struct error){0}));
    ck_assert(described_model_overlay(NULL, &recordings, ticks, &(struct error){0}));
    json_t *inspection = unit_keep_json(inspection_of(&recordings));
    recordings_release(&recordings);
    return json_array_get(json_object_get(inspection, "runs"), 0);
}

static const char *note_of(const json_t *run)
{
    return json_text_at(json_object_get(run, "notes"), 0);
}

/* clang-format off */
static const char on_ethos[] =
    NAMED("native_call_quantize_per_tensor.out", 0, 10, 6000)
    NAMED("OPERATOR_CALL", 0, 0, 6010)
    NAMED("+EthosUBackend::execute()NPU", 1, 6200, 6900)
    NAMED("EthosUBackend::execute()", 1, 6100, 7000)
    NAMED("DELEGATE_CALL", 1, 6050, 7050)
    NAMED("native_call_dequantize_per_tensor.out", 2, 7100, 7900)
    NAMED("OPERATOR_CALL", 2, 7050, 8000)
    EXECUTE(10000);

#define DELEGATED(first, second)                                        \
    INSIDE("first", 0, first) INSIDE("second", 0, second)               \
    NAMED("DELEGATE_CALL", 0, 0, 100000) EXECUTE(100000)
/* clang-format on */

TEST(a_wrapper_is_never_added_to_its_children)
{
    assert_json(json_object_get(inspected(on_ethos, "ns"), "operators"),
                "[{'name': 'quantize_per_tensor', 'time_ns': 6010, 'inner_ns': 5990},"
                " {'name': 'EthosUBackend', 'time_ns': 1000, 'unattributed_ns': 100},"
                " {'kind': 'kernel', 'time_ns': 700}, {'kind': 'kernel', 'time_ns': 200},"
                " {'name': 'dequantize_per_tensor', 'time_ns': 950}]");
}

TEST(a_preempted_inference_moves_the_mean_but_not_the_median)
{
#define RUN(end) NAMED("OPERATOR_CALL", 0, 0, end) NAMED("Method::execute", 0, 0, end)
    recording_list recordings = dump_of(RUN(100) RUN(100) RUN(100) RUN(100) RUN(100) RUN(9000)
                                            RUN(100) RUN(100) NAMED("OPERATOR_CALL", 0, 0, 100)
                                                NAMED("OPERATOR_CALL", 1, 100, 101) EXECUTE(101));
    const struct operator_time *parts = recordings.items[0].trace.operators.all.items;
    ck_assert(parts[0].time_ns > 1000 && parts[0].typical_ns == 100);
    ck_assert(parts[1].time_ns > 0 && parts[1].typical_ns == 0);
    recordings_release(&recordings);
}

TEST(an_ethos_dump_counts_cycles_unless_it_is_told_otherwise)
{
    const json_t *run = inspected(on_ethos, NULL);
    assert_json(run, "{'metrics': {'latency_ns': null, 'latency_cycles': {'median': 10000}}}");
    assert_json(json_array_get(json_object_get(run, "operators"), 0),
                "{'cycles': 6010, 'time_ns': null, 'time_share': 0.601}");
    assert_contains(note_of(run), "taken as cycles");
    assert_json(inspected(on_ethos, "500 MHz"), "{'metrics': {'latency_ns': {'median': 20000}}}");
}

TEST(says_when_conversions_cost_more_than_the_npu)
{
    recording_list recordings = dump_of(on_ethos);
    struct error error = {0};
    struct result result = result_new();
    json_t *graph = unit_keep_json(described_model_read(FIXTURES "/pte/ethos.pte", NULL, &error));
    ck_assert_msg(
        recorded_judge(&result, &recordings, &(struct recorded_context){.graph = graph}, &error),
        "%s", error.message);
    recordings_release(&recordings);
    const char *words = check_words(case_check(result.cases.items, "delegate_fallback"));
    assert_contains(words, "taking 6960 cycles");
    assert_contains(words, "cost more than the NPU call: 70% of an inference, against 10%");
    assert_contains(words, "integer inputs and outputs");
    result_release(&result);
}

static const struct {
    const char *events, *operators, *note;
} scales[] = {
    {DELEGATED(60000, 30000), "[{'unattributed_ns': 10000}, {'time_ns': 60000}, {}]", NULL},
    {DELEGATED(300000, 100000), "[{'unattributed_ns': 0}, {'time_ns': 75000}, {}]", "by 0.25"},
};

TEST_EACH(children_are_checked_against_their_parent, scales)
{
    const json_t *run = inspected(scales[row].events, NULL);
    assert_json(json_object_get(run, "operators"), scales[row].operators);
    if (scales[row].note)
        assert_contains(note_of(run), scales[row].note);
    else
        ck_assert_str_eq(note_of(run), "");
}

TEST(a_dump_of_zeros_gives_no_latency)
{
    const json_t *run = inspected(NAMED("OPERATOR_CALL", 0, 0, 0) EXECUTE(0), NULL);
    assert_json(run, "{'metrics': {'latency_ns': null, 'latency_cycles': null}}");
    assert_contains(note_of(run), "no cycle counter");
}

TEST(a_dump_with_no_inference_says_how_to_get_one)
{
    assert_contains(json_text(inspected("", NULL), "failure"), "EXECUTORCH_ENABLE_EVENT_TRACER");
}

static const char *const no_units[] = {"", "500", "0MHz", "-1GHz", "fast"};

TEST_EACH(refuses_ticks_that_are_no_unit, no_units)
{
    struct error error = {0};
    ck_assert(!ticks_parse(&(struct ticks){0}, no_units[row], &error));
    assert_contains(error.message, "such as 500MHz");
}
