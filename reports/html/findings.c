/* The result's own groups come first. Whatever else needs attention is grouped by its check. */
#include "base/text.h"
#include "reports/html/page.h"
#include "reports/leading.h"
#include "reports/trade_line.h"

#include <ctype.h>
#include <stdlib.h>

enum { OPEN_FINDINGS = 4, MOST_FINDINGS = 60, FEW_REASONS = 3, LONG_TITLE = 30 };

struct instance {
    const struct page_case *shown;
    const struct check *check; /* or NULL */
};

struct topic {
    char *title;
    enum tone tone;
    VECTOR(struct instance) cases; /* the first speaks for all */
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
                *vector_push(&topic.cases) = (struct instance){shown, telling_check(shown)};
                grouped[shown - page->cases.items] = true;
            }
        }
        if (topic.cases.count > 0) {
            topic.title = xstrdup(or_empty(group->message));
            topic.tone = topic.cases.items[0].shown->tone;
            *vector_push(topics) = topic;
        }
    }
}

static double change_of(struct instance instance)
{
    double regression = comparison_regression(check_comparison(instance.check));
    return instance.shown->tone == TONE_PASS ? -regression : regression;
}

/* Takes over the title, which may be NULL. The largest change leads its topic. */
static void add_to_topic(topic_list *topics, size_t first, char *title, enum tone tone,
                         struct instance instance)
{
    if (!title)
        return;
    size_t at = first;
    while (at < topics->count &&
           (topics->items[at].tone != tone || strcmp(topics->items[at].title, title) != 0))
        at++;
    if (at == topics->count)
        *vector_push(topics) = (struct topic){xstrdup(title), tone, {0}};
    free(title);
    struct topic *topic = &topics->items[at];
    *vector_push(&topic->cases) = instance;
    if (change_of(instance) > change_of(topic->cases.items[0])) {
        topic->cases.items[topic->cases.count - 1] = topic->cases.items[0];
        topic->cases.items[0] = instance;
    }
}

/* What each case leads with comes first, and then every other failure. */
static void add_other_groups(topic_list *topics, const struct report_page *page,
                             const bool *grouped)
{
    size_t first = topics->count;
    const struct page_case *cases = page->cases.items;
    for (size_t i = 0; i < page->cases.count; i++)
        add_to_topic(topics, first, grouped[i] ? NULL : title_of(&cases[i]), cases[i].tone,
                     (struct instance){&cases[i], telling_check(&cases[i])});
    for (size_t i = 0; i < page->cases.count; i++) {
        const struct case_result *judged = cases[i].judged;
        const struct check *told = cases[i].tone == TONE_FAIL ? telling_check(&cases[i]) : NULL;
        for (size_t j = 0; j < judged->checks.count; j++) {
            const struct check *check = &judged->checks.items[j];
            if (check->status == STATUS_FAIL && check != told)
                add_to_topic(topics, first, xstrdup(html_check_title(check)), TONE_FAIL,
                             (struct instance){&cases[i], check});
        }
    }
}

static void add_cases(struct buffer *out, const struct topic *topic)
{
    if (topic->cases.count < 2)
        return;
    size_t others = topic->cases.count - 1;
    html_printf(out, "<dt>Also in</dt><dd><details><summary>%zu more case%s</summary><ul>", others,
                plural(others));
    for (size_t i = 1; i < topic->cases.count; i++)
        html_printf(out, "<li><a href=\"#%s\">%s</a></li>", topic->cases.items[i].shown->anchor,
                    topic->cases.items[i].shown->judged->entry.title);
    buffer_add_text(out, "</ul></details></dd>");
}

/* The tab of a case on which what the check found is plain to see, or NULL. */
static const char *tab_for(const struct check *check)
{
    const struct comparison *compared = check_comparison(check);
    if (compared->causes.count == 0) {
        const struct finding *found = &check->evidence;
        bool is_a_tail = compared->metric && compared->metric->quantile_of;
        return found->fallback || found->partitions               ? "graph"
               : found->threads || found->allocation || is_a_tail ? "timeline"
                                                                  : NULL;
    }
    switch (compared->causes.items[0].kind) {
    case CAUSE_UNEXPLAINED:
    case CAUSE_DELEGATE_CHANGED:
        return NULL;
    case CAUSE_DELEGATE_FALLBACK:
        return "graph";
    case CAUSE_CPU_WAIT:
    case CAUSE_SLOW_CORES:
    case CAUSE_FEWER_THREADS:
    case CAUSE_ALLOCATION:
        return "timeline";
    default:
        return "operators";
    }
}

static void add_shortcut(struct buffer *out, const struct page_case *shown,
                         const struct check *check)
{
    const char *tab = check ? tab_for(check) : NULL;
    if (tab && json_has(shown->judged->side.views, same_text(tab, "operators") ? "costs" : tab))
        html_printf(out, " <a class=\"look needs-script\" href=\"#%s/%s\">%s \u203a</a>",
                    shown->anchor, tab, tab);
}

static void add_finding(struct buffer *out, const struct topic *topic, bool open)
{
    const struct page_case *first = topic->cases.items[0].shown;
    const struct check *check = topic->cases.items[0].check;
    html_printf(out, "<details class=\"finding %s%s\"%s><summary>", tone_names[topic->tone],
                open ? " leading" : "", open ? " open" : "");
    html_badge(out, tone_names[topic->tone]);
    struct formatted count =
        format_text("%zu case%s", topic->cases.count, plural(topic->cases.count));
    html_printf(out, "<h2 class=\"%s\">%s</h2><span class=\"count\">%s</span></summary>",
                strlen(topic->title) > LONG_TITLE ? "long" : "short", topic->title,
                strstr(topic->title, count.text) ? "" : count.text);
    html_printf(out, "<dl class=\"story\"><dt>Case</dt><dd><a href=\"#%s\">%s</a>", first->anchor,
                first->judged->entry.title);
    add_shortcut(out, first, check);
    buffer_add_text(out, "</dd>");
    /* No model is called faster without a word on its outputs. */
    bool is_a_gain = check_leads(check) && comparison_regression(check_comparison(check)) < 0;
    char *trade = is_a_gain ? trade_line(first->judged) : NULL;
    if (trade)
        html_printf(out, "<dt>In short</dt><dd>%s</dd>", trade);
    free(trade);
    if (topic->tone == TONE_ERROR)
        html_printf(out, "<dt>What</dt><dd class=\"excerpt\">%s</dd>", first->judged->entry.error);
    else
        html_add_story(out, check, FEW_REASONS);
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
                "passed. %s was compared with an old version or a baseline in %zu of %zu "
                "cases.</p></section>",
                checks, plural(checks), page->lead ? page->lead->title : "Speed", compared,
                page->cases.count);
}

void html_add_failed_checks(struct buffer *out, const struct page_case *cases, size_t count)
{
    json_t *failures = json_object(), *anchors;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < cases[i].judged->checks.count; j++) {
            const struct check *check = &cases[i].judged->checks.items[j];
            if (check->status == STATUS_FAIL)
                json_array_append_new(json_member_array(failures, html_check_title(check)),
                                      json_string(cases[i].anchor));
        }
    }
    bool has_any = json_object_size(failures) > 0;
    buffer_add_text(out, has_any ? "<p class=\"failed-checks\">Failed checks: " : "");
    const char *title;
    json_object_foreach (failures, title, anchors) {
        size_t cases_failed = json_array_size(anchors);
        if (count == 1)
            html_printf(out, "<span class=\"fail\">%s</span> ", title);
        else
            html_printf(out, "<a class=\"fail\" href=\"#%s\">%s <small>%zu case%s</small></a> ",
                        json_text_at(anchors, 0), title, cases_failed, plural(cases_failed));
    }
    buffer_add_text(out, has_any ? "</p>" : "");
    json_decref(failures);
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
    for (size_t tone = 0, shown = 0; tone < TONE_COUNT; tone++) {
        for (size_t i = 0; i < topics.count && shown < MOST_FINDINGS; i++) {
            if (topics.items[i].tone == tone)
                add_finding(out, &topics.items[i], shown++ < OPEN_FINDINGS);
        }
    }
    for (size_t i = 0; i < topics.count; i++) {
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
