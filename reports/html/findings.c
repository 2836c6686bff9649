/* The result's own groups come first. Whatever else needs attention is grouped by its check. */
#include "base/text.h"
#include "reports/html/page.h"
#include "reports/leading.h"
#include "reports/trade_line.h"

#include <ctype.h>
#include <stdlib.h>

enum { OPEN_FINDINGS = 4, MOST_FINDINGS = 60, FEW_REASONS = 3, LONG_TITLE = 30 };

struct topic {
    char *title;
    VECTOR(const struct page_case *) cases; /* the first speaks for all */
};

typedef VECTOR(struct topic) topic_list;

/* The leading metric that improved by most, or NULL. */
static const struct check *largest_gain(const struct case_result *judged)
{
    const struct check *best = NULL;
    for (size_t i = 0; i < judged->checks.count; i++) {
        const struct check *check = &judged->checks.items[i];
        const struct comparison *compared = check_comparison(check);
        if (check_leads(check) && compared->improved &&
            (!best ||
             comparison_regression(compared) < comparison_regression(check_comparison(best))))
            best = check;
    }
    return best;
}

static const struct check *telling_check(const struct page_case *shown)
{
    return shown->tone == TONE_PASS ? largest_gain(shown->judged) : wording_headline(shown->judged);
}

/* NULL if there is nothing to say of the case. The caller frees it. */
static char *title_of(const struct page_case *shown)
{
    if (shown->tone == TONE_ERROR)
        return xstrdup("Could not be measured");
    const struct check *check = telling_check(shown);
    if (shown->tone != TONE_PASS)
        return xstrdup(html_check_title(check));
    const struct metric *metric = check_comparison(check)->metric;
    if (!metric)
        return NULL;
    const char *word = metric_word_for_better(metric);
    bool word_says_which = !metric->is_declared && metric->unit_kind == UNIT_DURATION;
    return word_says_which ? xprintf("%c%s", toupper(*word), word + 1)
                           : xprintf("%s: %s", metric->title, word);
}

static void add_given_groups(topic_list *topics, const struct report_page *page, bool *grouped)
{
    for (size_t i = 0; i < page->result->groups.count; i++) {
        const struct group *group = &page->result->groups.items[i];
        struct topic topic = {0};
        for (size_t j = 0; j < group->cases.count; j++) {
            const struct page_case *shown = page_case_named(page, group->cases.items[j]);
            if (shown) {
                *vector_push(&topic.cases) = shown;
                grouped[shown - page->cases.items] = true;
            }
        }
        if (topic.cases.count > 0) {
            topic.title = xstrdup(or_empty(group->message));
            *vector_push(topics) = topic;
        }
    }
}

static double change_of(const struct page_case *shown)
{
    double regression = comparison_regression(check_comparison(telling_check(shown)));
    return shown->tone == TONE_PASS ? -regression : regression;
}

static void lead_with_largest_change(struct topic *topic)
{
    const struct page_case **cases = topic->cases.items;
    size_t at = 0;
    for (size_t i = 1; i < topic->cases.count; i++) {
        if (change_of(cases[i]) > change_of(cases[at]))
            at = i;
    }
    const struct page_case *largest = cases[at];
    for (; at > 0; at--)
        cases[at] = cases[at - 1];
    cases[0] = largest;
}

static void add_other_groups(topic_list *topics, const struct report_page *page,
                             const bool *grouped)
{
    size_t first = topics->count;
    for (size_t i = 0; i < page->cases.count; i++) {
        const struct page_case *shown = &page->cases.items[i];
        char *title = grouped[i] ? NULL : title_of(shown);
        if (!title)
            continue;
        size_t at = first;
        while (at < topics->count && (strcmp(topics->items[at].title, title) != 0 ||
                                      topics->items[at].cases.items[0]->tone != shown->tone))
            at++;
        if (at == topics->count)
            *vector_push(topics) = (struct topic){xstrdup(title), {0}};
        *vector_push(&topics->items[at].cases) = shown;
        free(title);
    }
    for (size_t i = first; i < topics->count; i++)
        lead_with_largest_change(&topics->items[i]);
}

static void add_cases(struct buffer *out, const struct topic *topic)
{
    if (topic->cases.count < 2)
        return;
    size_t others = topic->cases.count - 1;
    html_printf(out, "<dt>Also in</dt><dd><details><summary>%zu more case%s</summary><ul>", others,
                plural(others));
    for (size_t i = 1; i < topic->cases.count; i++)
        html_printf(out, "<li><a href=\"#%s\">%s</a></li>", topic->cases.items[i]->anchor,
                    topic->cases.items[i]->judged->entry.title);
    buffer_add_text(out, "</ul></details></dd>");
}

/* A tab of a case, and the view without which it has nothing to show. */
struct tab {
    const char *name, *view;
};

static const struct tab graph_tab = {"graph", "graph"}, operators_tab = {"operators", "costs"},
                        timeline_tab = {"timeline", "timeline"};

static const struct tab *tab_for_cause(enum cause_kind kind)
{
    switch (kind) {
    case CAUSE_DELEGATE_FALLBACK:
        return &graph_tab;
    case CAUSE_OPERATORS_ADDED:
    case CAUSE_OPERATORS_REMOVED:
    case CAUSE_OPERATOR_FASTER:
    case CAUSE_OPERATOR_SLOWER:
    case CAUSE_LAYERS:
    case CAUSE_QUANTISATION:
    case CAUSE_INSTRUCTION_SETS:
        return &operators_tab;
    case CAUSE_CPU_WAIT:
    case CAUSE_SLOW_CORES:
    case CAUSE_FEWER_THREADS:
    case CAUSE_ALLOCATION:
        return &timeline_tab;
    default:
        return NULL;
    }
}

/* Where what the check found is plain to see, or NULL. */
static const struct tab *tab_for(const struct check *check)
{
    const struct comparison *compared = check_comparison(check);
    if (compared->causes.count > 0)
        return tab_for_cause(compared->causes.items[0].kind);
    if (same_text(check->name, "delegate_fallback") || same_text(check->name, "partitions"))
        return &graph_tab;
    bool is_a_tail = compared->metric && compared->metric->quantile_of;
    return is_a_tail || same_text(check->name, "thread_oversubscription") ||
                   same_text(check->name, "allocation_spike")
               ? &timeline_tab
               : NULL;
}

static void add_shortcut(struct buffer *out, const struct page_case *shown,
                         const struct check *check)
{
    const struct tab *tab = check ? tab_for(check) : NULL;
    if (tab && json_has(shown->judged->side.views, tab->view))
        html_printf(out, " <a class=\"look needs-script\" href=\"#%s/%s\">%s \u203a</a>",
                    shown->anchor, tab->name, tab->name);
}

static void add_finding(struct buffer *out, const struct topic *topic, bool open)
{
    const struct page_case *first = topic->cases.items[0];
    html_printf(out, "<details class=\"finding %s%s\"%s><summary>", tone_names[first->tone],
                open ? " leading" : "", open ? " open" : "");
    html_badge(out, tone_names[first->tone]);
    html_printf(out, "<h2 class=\"%s\">%s</h2><span class=\"count\">%zu case%s</span></summary>",
                strlen(topic->title) > LONG_TITLE ? "long" : "short", topic->title,
                topic->cases.count, plural(topic->cases.count));
    html_printf(out, "<dl class=\"story\"><dt>Case</dt><dd><a href=\"#%s\">%s</a>", first->anchor,
                first->judged->entry.title);
    add_shortcut(out, first, telling_check(first));
    buffer_add_text(out, "</dd>");
    char *trade = trade_line(first->judged);
    if (trade)
        html_printf(out, "<dt>In short</dt><dd>%s</dd>", trade);
    free(trade);
    if (first->tone == TONE_ERROR)
        html_printf(out, "<dt>What</dt><dd class=\"excerpt\">%s</dd>", first->judged->entry.error);
    else
        html_add_story(out, telling_check(first), FEW_REASONS);
    add_cases(out, topic);
    buffer_add_text(out, "</dl></details>\n");
}

static void add_all_clear(struct buffer *out, const struct report_page *page)
{
    size_t checks = 0, compared = 0;
    for (size_t i = 0; i < page->cases.count; i++) {
        const struct case_result *judged = page->cases.items[i].judged;
        bool was_compared = false;
        for (size_t j = 0; j < judged->checks.count; j++) {
            const struct check *check = &judged->checks.items[j];
            checks += check->status == STATUS_PASS;
            was_compared |= check_leads(check) && check_comparison(check)->change.is_set;
        }
        compared += was_compared;
    }
    html_printf(out,
                "<section class=\"all-clear pass\"><h2>Nothing needs attention</h2><p>%zu check%s "
                "passed. %s had something to be compared with in %zu of %zu cases.</p></section>",
                checks, plural(checks), page->lead ? page->lead->title : "What was measured",
                compared, page->cases.count);
}

void html_add_unused(struct buffer *out, const struct result *result)
{
    size_t count = result->unused_baseline_cases.count;
    if (count == 0)
        return;
    html_printf(out,
                "<details class=\"quiet\"><summary>The baseline holds %zu case%s that this config "
                "lacks</summary><ul>",
                count, plural(count));
    for (size_t i = 0; i < count; i++)
        html_printf(out, "<li>%s</li>", result->unused_baseline_cases.items[i]);
    buffer_add_text(out, "</ul></details>");
}

void html_add_findings(struct buffer *out, const struct report_page *page)
{
    topic_list topics = {0};
    bool *grouped = xcalloc(page->cases.count + 1, sizeof *grouped);
    add_given_groups(&topics, page, grouped);
    add_other_groups(&topics, page, grouped);
    buffer_add_text(out, "<div class=\"findings\">\n");
    if (page->cases.count > 0 && page->cases.items[0].tone == TONE_PASS)
        add_all_clear(out, page);
    for (size_t i = 0; i < topics.count; i++) {
        if (i < MOST_FINDINGS)
            add_finding(out, &topics.items[i], i < OPEN_FINDINGS);
        free(topics.items[i].title);
        free(topics.items[i].cases.items);
    }
    if (topics.count > MOST_FINDINGS)
        html_printf(out, "<p class=\"quiet\">%zu more are in the list of cases.</p>",
                    topics.count - MOST_FINDINGS);
    html_add_unused(out, page->result);
    buffer_add_text(out, "</div>\n");
    free(topics.items);
    free(grouped);
}
