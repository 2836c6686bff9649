/* A metric that the config declares is reported as latency is. */
#include "reports/leading.h"
#include "reports/report.h"
#include "tests/support/results.h"
#include "tests/support/unit.h"

#define RATE "'unit': 'img/s', 'better': 'higher'"
#define ENERGY "'unit': 'J', 'better': 'lower'"
#define LONG_NAME "energy_for_each_frame"
#define LONG_NAME_ESCAPED "energy\\_for\\_each\\_frame"

/* A case where latency rose by 10% and energy by 20%, and whose speed changed as given. */
static struct result *result_with(const char *status, double speed_change)
{
    struct result *result = unit_result(unit_printf(
        "{'verdict': 'pass', 'cases': [{'id': 'a', 'title': 'A', 'verdict': '%s', 'metrics': {"
        "  'latency_ns': {'median': 2e6},"
        "  '" LONG_NAME "_j': {'name': '" LONG_NAME "', " ENERGY ", 'median': 0.5},"
        "  'speed_img_per_s': {'name': 'speed', " RATE ", 'median': 120, 'min': 110, 'p99': 130}},"
        " 'checks': ["
        "  {'name': 'latency', 'status': '%s', 'message': 'took', 'evidence': {'change': 0.1}},"
        "  {'name': '" LONG_NAME "', 'status': '%s', 'message': 'spent',"
        "   'evidence': {" ENERGY ", 'change': 0.2}},"
        "  {'name': 'speed', 'status': '%s', 'message': 'ran', 'evidence': {" RATE ","
        "   'change': %g, 'change_low': %g, 'change_high': %g, 'limit': 0.05, 'improved': %s}}]},"
        " {'id': 'b', 'title': 'B', 'verdict': 'pass', 'metrics': {'latency_ns': {'median': "
        "3e6}}}]}",
        status, status, status, status, speed_change, speed_change - 0.1, speed_change + 0.1,
        speed_change > 0 ? "true" : "false"));
    result_count(result);
    return result;
}

static const char *rendered(const struct reporter *reporter, const struct result *result)
{
    struct buffer *out = unit_buffer();
    reporter->render(out, result);
    return buffer_text(out);
}

static const char *lead_of(const struct result *result, size_t index)
{
    return leading_metric(&result->cases.items[index])->name;
}

TEST(the_worst_failure_leads_and_else_the_first_declared_metric)
{
    ck_assert_str_eq(lead_of(result_with("fail", -0.4), 0), "speed");
    ck_assert_str_eq(lead_of(result_with("fail", -0.15), 0), LONG_NAME);
    ck_assert_str_eq(lead_of(result_with("pass", -0.4), 0), LONG_NAME);
    ck_assert_str_eq(lead_of(result_with("pass", -0.4), 1), "latency");
}

TEST(summaries_name_the_worst_failure)
{
    const struct result *result = result_with("fail", -0.4);
    assert_contains(rendered(&junit_reporter, result), "<failure message=\"speed: ran\">");
    assert_contains(rendered(&markdown_reporter, result),
                    "| FAIL | A | speed: ran; also failed: latency, " LONG_NAME_ESCAPED " |");
}

TEST(a_long_name_leaves_the_terminals_column_straight)
{
    struct buffer *out = unit_buffer();
    terminal_render(out, result_with("fail", -0.4), (struct terminal){.width = 80});
    assert_contains(out->data, "x latency      took\n"
                               "x " LONG_NAME "\n"
                               "               spent\n"
                               "x speed        ran\n");
}

TEST(the_limit_of_a_rate_lies_below_no_change)
{
    const char *page = rendered(&html_reporter, result_with("fail", -0.4));
    assert_contains(page, "--zero:100%;--limit:90%;--low:0%;--high:40%;--at:20%");
    assert_contains(page, "-50% to -30%, limit -5%");
}

TEST(the_grid_the_list_and_the_tables_say_which_metric_a_number_is_of)
{
    const char *page = rendered(&html_reporter, result_with("fail", -0.4));
    assert_contains(page, "-40%<small>speed</small>");
    assert_contains(page, "3.00 ms<small>latency</small>");
    assert_contains(page, "<td>speed</td><td data-value=\"120\">120 img/s</td>");
    assert_contains(page, "<th>speed, lowest</th><td>110 img/s</td>");
    assert_contains(page, "<th>" LONG_NAME ", median</th><td>0.500 J</td>");
    assert_lacks(page, "speed, p99");
}

TEST(a_rate_that_rose_is_good_news)
{
    assert_contains(rendered(&html_reporter, result_with("pass", 0.4)), ">speed: better</h2>");
    assert_lacks(rendered(&html_reporter, result_with("pass", 0)), ": better</h2>");
}
