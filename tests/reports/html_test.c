#include "base/packing.h"
#include "base/random.h"
#include "reports/report.h"
#include "tests/support/results.h"
#include "tests/support/unit.h"

static const char *body_of(const struct result *result)
{
    struct buffer *out = unit_buffer();
    html_reporter.render(out, result);
    return strstr(buffer_text(out), "<body>");
}

static size_t count_in(const char *text, const char *needle)
{
    size_t count = 0;
    for (; (text = strstr(text, needle)); text++)
        count++;
    return count;
}

/* Each case has a timeline of its own of that many random bytes, and all share one graph. */
static struct result *many_cases(int count, size_t timeline_bytes)
{
    struct result *result = unit_result("{'verdict': 'fail'}");
    struct random random = {1};
    for (int i = 0; i < count; i++) {
        struct buffer noise = {0}, text = {0};
        while (noise.length < timeline_bytes)
            buffer_add(&noise, &(uint64_t){random_next(&random)}, sizeof(uint64_t));
        packing_add_base64(&text, (struct span){noise.data, noise.length});
        *vector_push(&result->cases) =
            (struct case_result){.entry.id = xprintf("net%d", i),
                                 .verdict = i == count - 1 ? VERDICT_FAIL : VERDICT_PASS,
                                 .side.views = json_pack("{s:s,s:s}", "graph", "SharedGraph",
                                                         "timeline", buffer_text(&text))};
        buffer_release(&noise);
        buffer_release(&text);
    }
    return result;
}

TEST(a_view_that_cases_share_is_stored_once)
{
    const char *body = body_of(many_cases(30, 100));
    ck_assert_uint_eq(count_in(body, "SharedGraph"), 1);
    ck_assert_uint_eq(count_in(body, "\"graph\":"), 30);
    assert_lacks(body, "left_out");
}

TEST(a_page_stays_under_5_mb_by_leaving_out_the_views_of_its_best_cases)
{
    struct buffer *out = unit_buffer();
    html_reporter.render(out, many_cases(100, 100000));
    ck_assert_uint_lt(out->length, 5000000);
    ck_assert_uint_gt(out->length, 4500000);
    assert_contains(out->data, "\"case-net99\":{\"plotted\":0,\"graph\":");
    assert_contains(out->data, "\"case-net98\":{\"plotted\":0,\"left_out\":true}");
}

TEST(every_one_of_thousands_of_cases_can_be_linked_to)
{
    const char *body = body_of(many_cases(1000, 0));
    ck_assert_uint_eq(count_in(body, "<article"), 1000);
    ck_assert_uint_eq(count_in(body, "\"plotted\":"), 400);
}

TEST(a_view_that_is_not_base64_never_reaches_the_page)
{
    struct result *result = many_cases(1, 0);
    json_set_text(result->cases.items[0].side.views, "graph", "</script><evil>");
    assert_lacks(body_of(result), "evil");
}

TEST(ids_that_look_alike_get_anchors_of_their_own)
{
    const char *body =
        body_of(unit_result("{'verdict': 'fail', 'cases': [{'id': 'a b', 'verdict': 'pass'},"
                            " {'id': 'a/b', 'verdict': 'pass'}]}"));
    assert_contains(body, "id=\"case-a-b\"");
    assert_contains(body, "id=\"case-a-b.2\"");
}

TEST(flat_numbers_give_finite_positions)
{
    const char *body = body_of(unit_result(
        "{'verdict': 'fail', 'cases': [{'verdict': 'fail', 'checks': [{'name': 'latency', "
        "'status': 'fail', "
        "'evidence':"
        " {'change': 0, 'change_low': 0, 'change_high': 0, 'limit': 0, 'causes': [{}]}}]}]}"));
    assert_contains(body, "--at:50%");
    assert_lacks(body, "nan");
}

TEST(a_group_is_one_finding_and_other_trouble_still_shows)
{
    const char *body = body_of(unit_result(
        "{'verdict': 'fail', 'groups': [{'kind': 'cause', 'message': 'one cause', 'cases': ['a', "
        "'gone', 'b']}],"
        " 'cases': [{'id': 'a', 'verdict': 'fail'}, {'id': 'b', 'verdict': 'fail'},"
        "  {'id': 'c', 'verdict': 'error'}, {'id': 'd', 'verdict': 'pass', 'checks': [{'name':"
        "   'init', 'status': 'warn', 'waiver': {'reason': 'known', 'expires': "
        "'2031-01-01'}}]}]}"));
    ck_assert_uint_eq(count_in(body, "<details class=\"finding"), 3);
    assert_contains(body, "one cause</h2><span class=\"count\">2 cases");
    assert_contains(body, "Could not be measured");
    assert_contains(body, "known; until 2031-01-01");
}

TEST(rows_of_the_grid_name_only_the_settings_that_differ)
{
    const char *body = body_of(unit_result(
        "{'verdict': 'fail', 'cases': [{'id': 'a/b/host/delegate=gpu,threads=1', 'benchmark': "
        "'a/b', 'verdict': "
        "'pass'},"
        " {'id': 'a/b/pixel/delegate=gpu,threads=16', 'benchmark': 'a/b', 'verdict': 'pass'}]}"));
    assert_contains(body, "<th scope=\"col\">host</th><th scope=\"col\">pixel</th>");
    assert_contains(body, "a/b <small>threads=1</small></th><td><a");
    assert_contains(body, "a/b <small>threads=16</small></th><td></td><td><a");
}
