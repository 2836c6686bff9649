/* The result's own groups come first. Whatever else needs attention is grouped by its check. */
#include "base/text.h"
#include "reports/html/page.h"
#include "reports/wording.h"

#include <stdlib.h>

enum { OPEN_FINDINGS = 4, MOST_FINDINGS = 60, BRIEF_REASONS = 3, LONG_TITLE = 30 };

struct finding {
    const char *title;
    VECTOR(const struct page_case *) cases; /* the first speaks for all */
};

typedef VECTOR(struct finding) finding_list;

static const json_t *telling_check(const struct page_case *shown)
{
    return strcmp(shown->tone, "pass") == 0 ? check_named(shown->json, "latency")
                                            : wording_headline(shown->json);
}

static void add_given_groups(finding_list *findings, const struct report_page *page, bool *grouped)
{
    const json_t *group;
    size_t i;
    json_array_foreach (json_object_get(page->result, "groups"), i, group) {
        const json_t *ids = json_object_get(group, "cases");
        struct finding finding = {json_text(group, "message"), {0}};
        for (size_t j = 0; j < json_array_size(ids); j++) {
            const struct page_case *shown = page_case_named(page, json_text_at(ids, j));
            if (shown) {
                *vector_push(&finding.cases) = shown;
                grouped[shown - page->cases.items] = true;
            }
        }
        if (finding.cases.count > 0)
            *vector_push(findings) = finding;
    }
}

static double change_of(const struct page_case *shown)
{
    double change = json_number(json_object_get(telling_check(shown), "evidence"), "change");
    return strcmp(shown->tone, "pass") == 0 ? -change : change;
}

static void lead_with_largest_change(struct finding *finding)
{
    const struct page_case **cases = finding->cases.items;
    size_t at = 0;
    for (size_t i = 1; i < finding->cases.count; i++) {
        if (change_of(cases[i]) > change_of(cases[at]))
            at = i;
    }
    const struct page_case *largest = cases[at];
    for (; at > 0; at--)
        cases[at] = cases[at - 1];
    cases[0] = largest;
}

static void add_other_groups(finding_list *findings, const struct report_page *page,
                             const bool *grouped)
{
    size_t first = findings->count;
    for (size_t i = 0; i < page->cases.count; i++) {
        const struct page_case *shown = &page->cases.items[i];
        bool improved = json_flag(evidence_of(shown->json, "latency"), "improved"),
             passed = strcmp(shown->tone, "pass") == 0;
        if (grouped[i] || (passed && !improved))
            continue;
        const char *title = passed ? "Faster"
                            : strcmp(shown->tone, "error") == 0
                                ? "Could not be measured"
                                : html_check_title(telling_check(shown));
        size_t at = first;
        while (at < findings->count &&
               (strcmp(findings->items[at].title, title) != 0 ||
                strcmp(findings->items[at].cases.items[0]->tone, shown->tone) != 0))
            at++;
        if (at == findings->count)
            *vector_push(findings) = (struct finding){title, {0}};
        *vector_push(&findings->items[at].cases) = shown;
    }
    for (size_t i = first; i < findings->count; i++)
        lead_with_largest_change(&findings->items[i]);
}

static void add_cases(struct buffer *out, const struct finding *finding)
{
    if (finding->cases.count < 2)
        return;
    size_t others = finding->cases.count - 1;
    html_printf(out, "<dt>Also in</dt><dd><details><summary>%zu more case%s</summary><ul>", others,
                plural(others));
    for (size_t i = 1; i < finding->cases.count; i++)
        html_printf(out, "<li><a href=\"#%s\">%s</a></li>", finding->cases.items[i]->anchor,
                    json_text(finding->cases.items[i]->json, "title"));
    buffer_add_text(out, "</ul></details></dd>");
}

/* A link to the view in which this kind of cause is plain to see. */
static void add_shortcut(struct buffer *out, const struct page_case *shown, const json_t *check)
{
    static const struct {
        const char *kind, *tab, *view;
    } places[] = {
        {"delegate_fallback", "graph", "graph"},
        {"partitions", "graph", "graph"},
        {"operators_added", "operators", "costs"},
        {"operator_slower", "operators", "costs"},
        {"thread_oversubscription", "timeline", "timeline"},
        {"cpu_wait", "timeline", "timeline"},
        {"slow_cores", "timeline", "timeline"},
        {"fewer_threads", "timeline", "timeline"},
        {"allocation_spike", "timeline", "timeline"},
        {"allocation", "timeline", "timeline"},
        {"tail_latency", "timeline", "timeline"},
    };
    const json_t *cause = json_array_get(json_at(check, "evidence.causes"), 0);
    const char *kind = cause ? json_text(cause, "kind") : json_text(check, "name");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (strcmp(kind, places[i].kind) == 0 &&
            json_has(json_object_get(shown->json, "views"), places[i].view))
            html_printf(out, " <a class=\"look needs-script\" href=\"#%s/%s\">%s \u203a</a>",
                        shown->anchor, places[i].tab, places[i].tab);
    }
}

static void add_finding(struct buffer *out, const struct finding *finding, bool open)
{
    const struct page_case *first = finding->cases.items[0];
    html_printf(out, "<details class=\"finding %s%s\"%s><summary>", first->tone,
                open ? " leading" : "", open ? " open" : "");
    html_badge(out, first->tone);
    html_printf(out, "<h2 class=\"%s\">%s</h2><span class=\"count\">%zu case%s</span></summary>",
                strlen(finding->title) > LONG_TITLE ? "long" : "short", finding->title,
                finding->cases.count, plural(finding->cases.count));
    html_printf(out, "<dl class=\"story\"><dt>Case</dt><dd><a href=\"#%s\">%s</a>", first->anchor,
                json_text(first->json, "title"));
    add_shortcut(out, first, telling_check(first));
    buffer_add_text(out, "</dd>");
    if (strcmp(first->tone, "error") == 0)
        html_printf(out, "<dt>What</dt><dd class=\"excerpt\">%s</dd>",
                    json_text(first->json, "error"));
    else
        html_add_story(out, telling_check(first), BRIEF_REASONS);
    add_cases(out, finding);
    buffer_add_text(out, "</dl></details>\n");
}

static void add_all_clear(struct buffer *out, const struct report_page *page)
{
    size_t checks = 0, compared = 0;
    for (size_t i = 0; i < page->cases.count; i++) {
        const json_t *all = json_object_get(page->cases.items[i].json, "checks");
        for (size_t j = 0; j < json_array_size(all); j++)
            checks += json_text_is(json_array_get(all, j), "status", "pass");
        compared += json_has(evidence_of(page->cases.items[i].json, "latency"), "change");
    }
    html_printf(
        out,
        "<section class=\"all-clear pass\"><h2>Nothing needs attention</h2><p>%zu check%s "
        "passed. Latency had something to be compared with in %zu of %zu cases.</p></section>",
        checks, plural(checks), compared, page->cases.count);
}

void html_add_unused(struct buffer *out, const json_t *result)
{
    const json_t *ids = json_object_get(result, "unused_baseline_cases");
    size_t count = json_array_size(ids);
    if (count == 0)
        return;
    html_printf(out,
                "<details class=\"quiet\"><summary>The baseline holds %zu case%s that this config "
                "lacks</summary><ul>",
                count, plural(count));
    for (size_t i = 0; i < count; i++)
        html_printf(out, "<li>%s</li>", json_text_at(ids, i));
    buffer_add_text(out, "</ul></details>");
}

void html_add_findings(struct buffer *out, const struct report_page *page)
{
    finding_list findings = {0};
    bool *grouped = xcalloc(page->cases.count + 1, sizeof *grouped);
    add_given_groups(&findings, page, grouped);
    add_other_groups(&findings, page, grouped);
    buffer_add_text(out, "<div class=\"findings\">\n");
    if (page->cases.count > 0 && strcmp(page->cases.items[0].tone, "pass") == 0)
        add_all_clear(out, page);
    for (size_t i = 0; i < findings.count; i++) {
        if (i < MOST_FINDINGS)
            add_finding(out, &findings.items[i], i < OPEN_FINDINGS);
        free(findings.items[i].cases.items);
    }
    if (findings.count > MOST_FINDINGS)
        html_printf(out, "<p class=\"quiet\">%zu more are in the list of cases.</p>",
                    findings.count - MOST_FINDINGS);
    html_add_unused(out, page->result);
    buffer_add_text(out, "</div>\n");
    free(findings.items);
    free(grouped);
}
