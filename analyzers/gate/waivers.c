#include "analyzers/gate/waivers.h"

#include "analyzers/gate/verdict.h"
#include "base/dates.h"
#include "base/pattern.h"

#include <math.h>
#include <stdlib.h>

enum { SECONDS_IN_A_DAY = 24 * 60 * 60 };

static bool covers_case(const json_t *waiver, const char *id)
{
    if (json_text_is(waiver, "case", id))
        return true;
    struct pattern *pattern = pattern_compile(json_text(waiver, "case"), &(struct error){0});
    bool covers = pattern && pattern_find(pattern, span_of(id));
    pattern_free(pattern);
    return covers;
}

static void add_reason(json_t *check, char *line)
{
    json_t *because = json_member_array(check, "because"), *reason = json_printable(span_of(line));
    bool is_said = false;
    for (size_t i = 0; i < json_array_size(because); i++)
        is_said |= json_equal(json_array_get(because, i), reason);
    if (!is_said)
        json_array_append(because, reason);
    json_decref(reason);
    free(line);
}

static bool is_among(const json_t *waiver, const json_t *waivers)
{
    const json_t *other;
    size_t i;
    json_array_foreach (waivers, i, other) {
        if (json_text_is(other, "check", json_text(waiver, "check")) &&
            json_text_is(other, "reason", json_text(waiver, "reason")))
            return true;
    }
    return false;
}

/* Once the change that it was written for is the old side, any further change is another. */
static bool is_spent(const json_t *waiver, const json_t *check, const json_t *result_case)
{
    return json_is_true(json_at(check, "evidence.regressed")) &&
           (is_among(waiver, json_at(result_case, "git.old_waivers")) ||
            is_among(waiver, json_object_get(result_case, "spent_waivers")));
}

/* It holds through its last day, in UTC. */
static void apply(json_t *check, const json_t *waiver, const json_t *result_case, int64_t now_s)
{
    int64_t expires_s = 0;
    const char *expires = json_text(waiver, "expires"), *reason = json_text(waiver, "reason");
    date_parse(span_of(expires), &expires_s, &(struct error){0});
    if (now_s >= expires_s + SECONDS_IN_A_DAY) {
        add_reason(check, xprintf("its waiver expired on %s: %s", expires, reason));
    } else if (is_spent(waiver, check, result_case)) {
        add_reason(check,
                   xprintf("its waiver was for an earlier change, which is already %s, so this "
                           "one needs a waiver with a reason of its own: %s",
                           json_has(result_case, "against") ? "merged" : "accepted", reason));
    } else if (json_number(json_object_get(check, "evidence"), "change") >
               json_number_or(waiver, "up_to", INFINITY)) {
        add_reason(check, xprintf("its waiver covers only up to %s: %s",
                                  format_share(json_number(waiver, "up_to")).text, reason));
    } else {
        json_set_text(check, "status", "warn");
        json_copy_member(json_member_object(check, "waiver"), waiver, "reason");
        json_copy_member(json_member_object(check, "waiver"), waiver, "expires");
        json_copy_member(json_member_object(check, "waiver"), waiver, "up_to");
        add_reason(check, xprintf("waived until %s: %s", expires, reason));
        json_object_del(check, "next");
    }
}

void waivers_apply(json_t *result_case, const json_t *waivers, int64_t now_s)
{
    const json_t *waiver;
    size_t i;
    json_array_foreach (waivers, i, waiver) {
        json_t *check =
            json_find(json_object_get(result_case, "checks"), "name", json_text(waiver, "check"));
        if (!json_text_is(check, "status", "fail") ||
            !covers_case(waiver, json_text(result_case, "id")))
            continue;
        apply(check, waiver, result_case, now_s);
        verdict_decide(result_case);
    }
}
