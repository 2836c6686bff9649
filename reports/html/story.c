#include "base/text.h"
#include "reports/html/page.h"
#include "reports/wording.h"

#include <math.h>

const char *html_check_title(const json_t *check)
{
    return json_has(check, "title") ? json_text(check, "title") : wording_check(check);
}

/* The interval has a row of its own, so of its bracket only the change is kept. */
static void add_what(struct buffer *out, const json_t *check, const json_t *evidence)
{
    const char *message = json_text(check, "message"), *opening = strstr(message, "  ("),
               *closing = opening ? strchr(opening, ')') : NULL;
    buffer_add_text(out, "<dt>What</dt><dd class=\"what\">");
    if (closing && json_has(evidence, "change_high") &&
        span_contains((struct span){opening, (size_t)(closing - opening)}, ", limit ")) {
        html_sentence(out, (struct span){message, (size_t)(opening - message)});
        html_printf(out, " <b>%s</b>", format_change(json_number(evidence, "change")).text);
        message = closing + 1;
    }
    html_sentence(out, span_of(message));
    buffer_add_text(out, "</dd>");
}

static void add_certainty(struct buffer *out, const json_t *evidence)
{
    /* With few pairs the interval has only its upper end, and its bar runs off to the left. */
    bool has_low = json_has(evidence, "change_low");
    double change = json_number(evidence, "change"), high = json_number(evidence, "change_high"),
           limit = json_number(evidence, "limit"), right = fmax(high, limit);
    double low = json_number_or(evidence, "change_low", 2 * fmin(change, 0) - right),
           left = fmin(low, 0);
    html_printf(
        out,
        "<dt>How sure</dt><dd><span class=\"range\" aria-hidden=\"true\" style=\"--zero:%.0f%%;"
        "--limit:%.0f%%;--low:%.0f%%;--high:%.0f%%;--at:%.0f%%\"><i></i><b></b></span>"
        "%s %s",
        html_percent(0, left, right), html_percent(limit, left, right),
        html_percent(low, left, right), html_percent(high, left, right),
        html_percent(change, left, right), has_low ? format_change(low).text : "at",
        has_low ? "to" : "most");
    html_printf(out, " %s", format_change(high).text);
    if (json_has(evidence, "limit"))
        html_printf(out, ", limit %s", format_share(limit).text);
    size_t pairs = (size_t)MAX(json_int_or(evidence, "pairs", 0), 0);
    if (pairs > 0)
        html_printf(out, " <span class=\"count\">\u00b7 %zu pair%s</span>", pairs, plural(pairs));
    buffer_add_text(out, "</dd>");
}

void html_add_story(struct buffer *out, const json_t *check, size_t most_reasons)
{
    const json_t *evidence = json_object_get(check, "evidence"),
                 *because = json_object_get(check, "because"),
                 *waiver = json_object_get(check, "waiver");
    add_what(out, check, evidence);
    if (json_has(evidence, "change_high"))
        add_certainty(out, evidence);
    for (size_t i = 0; i < MIN(json_array_size(because), most_reasons); i++) {
        buffer_add_text(out, i == 0 ? "<dt>Why</dt><dd class=\"why\">" : "<dd class=\"why\">");
        html_sentence(out, span_of(json_text_at(because, i)));
        buffer_add_text(out, "</dd>");
    }
    if (waiver)
        html_printf(out, "<dt>Waived</dt><dd>%s%s%s</dd>", json_text(waiver, "reason"),
                    json_has(waiver, "expires") ? "; until " : "", json_text(waiver, "expires"));
    if (json_has(check, "next"))
        html_printf(out, "<dt>Next</dt><dd>%s</dd>", json_text(check, "next"));
}
