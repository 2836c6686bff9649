#include "base/file.h"
#include "reports/report.h"
#include "tests/support/results.h"
#include "tests/support/unit.h"

static struct result *one_of_each(void)
{
    return unit_result(
        "{'verdict': 'fail', 'counts': {'pass': 1, 'inconclusive': 1, 'error': 1, 'fail': 1},"
        " 'cases': ["
        "  {'id': 'good/host', 'benchmark': 'good.v2', 'title': 'Good', 'verdict': 'pass',"
        "   'duration_ns': 1.5e9, 'repeat': 'again good', 'checks': ["
        "    {'name': 'latency', 'status': 'pass', 'message': '1 ms', 'evidence': {'median_ns': "
        "1}},"
        "    {'name': 'allocation_spike', 'status': 'not_checked', 'evidence': {}}]},"
        "  {'id': 'slow/host', 'title': 'Slow', 'verdict': 'fail', 'repeat': 'again slow', "
        "'checks': ["
        "    {'name': 'peak_memory', 'status': 'warn', 'message': 'large', 'evidence': {'a': 1}},"
        "    {'name': 'latency', 'status': 'fail', 'message': 'doubled', 'because': ['one', 'two'],"
        "     'next': 'undo it', 'evidence': {'change': 1, 'change_low': 0.9, 'change_high': "
        "1.1}}]},"
        "  {'id': 'broken/host', 'title': 'Broken', 'verdict': 'error', 'checks': [],"
        "   'error': 'it crashed\\nlast words'},"
        "  {'id': 'noisy/host', 'title': 'Noisy', 'verdict': 'inconclusive', 'checks': ["
        "    {'name': 'partitions', 'status': 'warn', 'message': 'more', 'evidence': {'a': 1}},"
        "    {'name': 'latency', 'status': 'inconclusive', 'set_in_config': true,"
        "     'message': 'unclear', 'evidence': {'change': 0}}]}]}");
}

static const char *rendered(const struct reporter *reporter, const struct result *result)
{
    struct buffer *out = unit_buffer();
    reporter->render(out, result);
    return buffer_text(out);
}

static const char *on_terminal(const struct result *result, bool colour)
{
    struct buffer *out = unit_buffer();
    terminal_render(out, result, (struct terminal){.colour = colour});
    return buffer_text(out);
}

static void assert_order(const char *text, const char *const *parts)
{
    for (; *parts; parts++) {
        assert_contains(text, *parts);
        text = strstr(text, *parts) + strlen(*parts);
    }
}

#define assert_in_order(text, ...) assert_order(text, (const char *const[]){__VA_ARGS__, NULL})

TEST(the_terminal_ends_with_the_worst_news_and_its_explanation)
{
    const char *text = on_terminal(one_of_each(), false);
    assert_in_order(text, "PASS  Good", "not checked", "allocation", "INCONCLUSIVE  Noisy",
                    "ERROR  Broken", "last words", "FAIL  Slow", "doubled", "because", "one", "two",
                    "next", "undo it", "repeat", "again slow",
                    "FAIL  1 failed, 1 could not be measured, 1 inconclusive, 1 passed\n");
    assert_lacks(text, "again good");
    assert_lacks(text, "\x1b");
    assert_contains(on_terminal(one_of_each(), true), "\x1b[1;31mFAIL\x1b[0m");
}

TEST(junit_maps_each_verdict_to_its_element)
{
    assert_in_order(rendered(&junit_reporter, one_of_each()),
                    "tests=\"4\" failures=\"1\" errors=\"2\" skipped=\"0\" time=\"1.500\"",
                    "classname=\"perfgate.good_v2\" name=\"good/host\"", "<system-out>",
                    "name=\"slow/host\"", "<failure message=\"latency: doubled; one\">", "undo it",
                    "</failure>", "<error message=\"it crashed\">", "last words", "</error>",
                    "<error message=\"latency: unclear\">", "</testsuites>");
}

TEST(pages_start_with_the_verdict_and_the_worst_case)
{
    assert_in_order(rendered(&markdown_reporter, one_of_each()), "## perfgate: FAIL", "undo it",
                    "| FAIL | Slow | latency: doubled |\n", "| ERROR | Broken | it crashed |\n",
                    "| INCONCLUSIVE | Noisy | latency: unclear |\n", "| PASS | Good |");
    assert_in_order(rendered(&html_reporter, one_of_each()), "<h1><strong>FAIL",
                    "#case-slow-host\">Slow", "undo it", "Broken", "Noisy", "Good",
                    "id=\"case-slow-host\"", "+90% to +110%", "undo it");
}

#define MARKUP "<evil x=\"y\">&evil; ]]> [evil](x) | @evil %s%n\n```\n# evil"

static void replace_placeholders(json_t *value)
{
    if (json_is_string(value) && strcmp(json_string_value(value), "?") == 0)
        json_string_set(value, MARKUP);
    for (size_t i = 0; i < json_array_size(value); i++)
        replace_placeholders(json_array_get(value, i));
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        replace_placeholders(member);
}

static struct result *full_of_markup(const char *verdict)
{
    json_t *result = unit_json(unit_printf(
        "{'verdict': '%s', 'config': '?', 'started': '?', 'cases': [{'verdict': '%s', 'id': '?',"
        " 'benchmark': '?', 'title': '?', 'error': '?', 'repeat': '?',"
        " 'workload': {'command': '?', 'model': {'name': '?'}}, 'environment': {'processor': '?'},"
        " 'against': {'workload': {'command': '?'}}, 'trace_damage': {'message': '?'},"
        " 'checks': [{'name': 'delegate_fallback', 'status': 'fail', 'message': '?',"
        "  'because': ['?'], 'next': '?', 'evidence': {'operators': [{'name': '?', 'reason': '?',"
        "   'inputs': '?', 'outputs': '?', 'output': '?'}]}}]}]}",
        verdict, verdict));
    replace_placeholders(result);
    return unit_result_from(result);
}

static const char *const verdicts[] = {"pass", "fail", "error", "inconclusive"};

TEST_EACH(text_stays_text_in_xml_and_html, verdicts)
{
    static const char *const active[] = {"<evil", "x=\"y\"", "&evil;", "]]>"};
    const struct reporter *const reporters[] = {&junit_reporter, &html_reporter};
    for (size_t i = 0; i < COUNT_OF(reporters); i++) {
        const char *text = rendered(reporters[i], full_of_markup(verdicts[row]));
        text = reporters[i] == &html_reporter ? strstr(text, "<body>") : text;
        assert_contains(text, "@evil %s%n");
        for (size_t j = 0; j < COUNT_OF(active); j++)
            assert_lacks(text, active[j]);
    }
}

TEST_EACH(text_stays_text_in_markdown_outside_indented_blocks, verdicts)
{
    static const char *const active[] = {"<evil", "&evil;", "[evil]", "| @",
                                         "@evil", "```",    "# evil"};
    struct span rest = span_of(rendered(&markdown_reporter, full_of_markup(verdicts[row])));
    ck_assert(span_contains(rest, "evil"));
    for (struct span line; span_take_line(&rest, &line);) {
        for (size_t i = 0; i < COUNT_OF(active) && !span_starts_with(line, "    "); i++)
            assert_lacks(unit_printf("%.*s", SPAN_ARGS(line)), active[i]);
    }
}

TEST(a_summary_of_many_cases_fits_a_comment_and_counts_the_rest)
{
    struct result *result = one_of_each();
    for (int i = 0; i < 3000; i++) {
        struct case_result copy = {0};
        record_copy(&case_result_record, &result->cases.items[1], &copy);
        *vector_push(&result->cases) = copy;
    }
    const char *text = rendered(&markdown_reporter, result);
    ck_assert_uint_lt(strlen(text), 65536);
    assert_contains(text, "more cases are in report.html");
}

TEST(every_report_holds_the_next_step)
{
    const struct reporter *const reporters[] = {&junit_reporter, &markdown_reporter,
                                                &html_reporter};
    for (size_t i = 0; i < COUNT_OF(reporters); i++) {
        struct buffer *text = unit_buffer();
        reporters[i]->render(text, one_of_each());
        assert_contains(buffer_text(text), "undo it");
    }
}
