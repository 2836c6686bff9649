#include "analyzers/gate/waivers.h"

#include "analyzers/gate/owed.h"
#include "base/dates.h"
#include "base/pattern.h"

#include <math.h>
#include <stdlib.h>

enum { SECONDS_IN_A_DAY = 24 * 60 * 60 };

static bool covers_case(const struct waiver *waiver, const char *id)
{
    if (same_text(waiver->case_pattern, id))
        return true;
    struct pattern *pattern =
        waiver->case_pattern ? pattern_compile(waiver->case_pattern, &(struct error){0}) : NULL;
    bool covers = pattern && pattern_find(pattern, span_of(id));
    pattern_free(pattern);
    return covers;
}

/* Takes over the line. */
static void add_reason(struct check *check, char *line)
{
    strings_add_once(&check->because, line);
    free(line);
}

static bool is_among(const struct waiver *waiver, const waiver_list *waivers)
{
    for (size_t i = 0; i < waivers->count; i++) {
        if (same_text(waivers->items[i].check, waiver->check) &&
            same_text(waivers->items[i].reason, waiver->reason))
            return true;
    }
    return false;
}

/* Once the change that it was written for is the old side, any further change is another. */
static bool is_spent(const struct waiver *waiver, const struct check *check,
                     const struct case_result *judged)
{
    return check_comparison(check)->regressed &&
           (is_among(waiver, &judged->entry.git.old_waivers) ||
            is_among(waiver, &judged->spent_waivers));
}

/* It holds through its last day, in UTC. */
static void apply(struct check *check, const struct waiver *waiver,
                  const struct case_result *judged, int64_t now_s)
{
    int64_t expires_s = 0;
    const char *expires = or_empty(waiver->expires), *reason = waiver->reason;
    date_parse(span_of(expires), &expires_s, &(struct error){0});
    if (now_s >= expires_s + SECONDS_IN_A_DAY) {
        add_reason(check, xprintf("the waiver for this check expired on %s (its reason: %s)",
                                  expires, reason));
    } else if (is_spent(waiver, check, judged)) {
        add_reason(check,
                   xprintf("the waiver for this check was for an earlier change, which is already "
                           "%s; this change needs a waiver with a new reason (the old one: %s)",
                           judged->against ? "merged" : "accepted", reason));
    } else if (comparison_regression(check_comparison(check)) >
               optional_or(waiver->up_to, INFINITY)) {
        add_reason(
            check,
            xprintf("the waiver for this check covers only a change of up to %s (its reason: %s)",
                    format_share(waiver->up_to.value).text, reason));
    } else {
        check->status = STATUS_WARN;
        check->waiver = record_duplicate(&waiver_record, waiver);
        set_text(&check->waiver->case_pattern, NULL);
        set_text(&check->waiver->check, NULL);
        add_reason(check, xprintf("waived until %s: %s", expires, reason));
        set_text(&check->next, NULL);
    }
}

void waivers_apply(struct case_result *judged, const waiver_list *waivers, int64_t now_s)
{
    for (size_t i = 0; i < waivers->count; i++) {
        const struct waiver *waiver = &waivers->items[i];
        struct check *check = case_check(judged, waiver->check);
        if (!check || check->status != STATUS_FAIL || !covers_case(waiver, judged->entry.id))
            continue;
        apply(check, waiver, judged, now_s);
        owed_decide(judged);
    }
}
