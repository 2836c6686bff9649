#include "base/text.h"
#include "reports/html/page.h"

const char *html_check_title(const struct check *check)
{
    return check && check->title ? check->title : wording_check(check);
}

static bool has_interval(const struct comparison *compared)
{
    return compared->change_low.is_set || compared->change_high.is_set;
}

/* The interval has a row of its own, so of its bracket only the change is kept. */
static void add_what(struct buffer *out, const char *message, const struct comparison *compared)
{
    const char *opening = strstr(message, "  ("), *closing = opening ? strchr(opening, ')') : NULL;
    buffer_add_text(out, "<dt>What</dt><dd class=\"what\">");
    if (closing && has_interval(compared) &&
        span_contains((struct span){opening, (size_t)(closing - opening)}, ", limit ")) {
        html_sentence(out, (struct span){message, (size_t)(opening - message)});
        html_printf(out, " <b>%s</b>", format_change(compared->change.value).text);
        buffer_add_text(out, "<span>");
        html_sentence(out, span_of(closing + 1));
        buffer_add_text(out, "</span>");
    } else {
        html_sentence(out, span_of(message));
    }
    buffer_add_text(out, "</dd>");
}

/* With few pairs the interval has only one end, and its bar runs off the other side. */
static void add_bar(struct buffer *out, const struct comparison *compared, double limit)
{
    double change = compared->change.value,
           left = fmin(fmin(limit, 0), optional_or(compared->change_low, change)),
           right = fmax(fmax(limit, 0), optional_or(compared->change_high, change)),
           width = right - left;
    left -= compared->change_low.is_set ? 0 : width;
    right += compared->change_high.is_set ? 0 : width;
    html_printf(out,
                "<span class=\"range\" aria-hidden=\"true\" style=\"--zero:%.0f%%;"
                "--limit:%.0f%%;--low:%.0f%%;--high:%.0f%%;--at:%.0f%%\"><i></i><b></b></span>",
                html_percent(0, left, right), html_percent(limit, left, right),
                html_percent(optional_or(compared->change_low, left), left, right),
                html_percent(optional_or(compared->change_high, right), left, right),
                html_percent(change, left, right));
}

static void add_certainty(struct buffer *out, const struct comparison *compared)
{
    bool fears_a_fall = compared->metric && compared->metric->better == HIGHER_IS_BETTER;
    struct optional low = compared->change_low, high = compared->change_high;
    buffer_add_text(out, "<dt>How sure</dt><dd>");
    add_bar(out, compared, fears_a_fall ? -compared->limit.value : compared->limit.value);
    if (low.is_set && high.is_set)
        html_printf(out, "very likely %s to %s", format_change(low.value).text,
                    format_change(high.value).text);
    else
        html_printf(out, "at %s %s", high.is_set ? "most" : "least",
                    format_change(high.is_set ? high.value : low.value).text);
    if (compared->limit.is_set)
        html_printf(out, ", limit %s%s", fears_a_fall && compared->limit.value > 0 ? "-" : "",
                    format_share(compared->limit.value).text);
    if (compared->pairs > 0)
        html_printf(out, " <span class=\"count\">(%zu pair%s of launches)</span>", compared->pairs,
                    plural(compared->pairs));
    buffer_add_text(out, "</dd>");
}

void html_add_story(struct buffer *out, const struct check *check, size_t most_reasons)
{
    if (!check)
        return;
    const struct comparison *compared = check_comparison(check);
    add_what(out, or_empty(check->message), compared);
    if (has_interval(compared))
        add_certainty(out, compared);
    for (size_t i = 0; i < MIN(check->because.count, most_reasons); i++) {
        buffer_add_text(out, i == 0 ? "<dt>Why</dt><dd class=\"why\">" : "<dd class=\"why\">");
        html_sentence(out, span_of(check->because.items[i]));
        buffer_add_text(out, "</dd>");
    }
    if (check->waiver)
        html_printf(out, "<dt>Waived</dt><dd>%s%s%s</dd>", check->waiver->reason,
                    check->waiver->expires ? "; until " : "", or_empty(check->waiver->expires));
    if (check->next)
        html_printf(out, "<dt>Next</dt><dd>%s</dd>", check->next);
}
