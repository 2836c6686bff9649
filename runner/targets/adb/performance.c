/* Fixed performance is a request, which a phone may refuse, or accept and then ignore. */
#include "runner/targets/adb/phone.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/progress.h"

#include <stdlib.h>

#define SET_MODE "cmd power set-fixed-performance-mode-enabled "
/* The power HAL acts after the command has returned. */
#define PAUSE_NS (100 * NS_PER_MS)

enum { LOOKS = 6 };

static const char limits_script[] =
    "for cpu in " EACH_CORE "; do floor=0 cap=0\n"
    " { read floor <$cpu/cpufreq/scaling_min_freq; read cap <$cpu/cpufreq/scaling_max_freq; }"
    " 2>/dev/null; echo \"limits=$floor $cap\"; done\n";

struct limits {
    series cap_khz; /* 0 where it cannot be read */
    bool are_pinned;
};

static struct limits read_limits(const struct buffer *output)
{
    struct limits limits = {0};
    size_t known = 0, pinned = 0;
    int64_t floor_khz, cap_khz;
    for (struct span rest = span_of(buffer_text(output)); span_take_through(&rest, "limits=") &&
                                                          span_take_integer(&rest, &floor_khz) &&
                                                          span_take_integer(&rest, &cap_khz);) {
        *vector_push(&limits.cap_khz) = (double)cap_khz;
        known += cap_khz > 0;
        pinned += cap_khz > 0 && floor_khz >= cap_khz;
    }
    limits.are_pinned = known > 0 && pinned == known;
    return limits;
}

/* A floor that merely rose proves nothing, since any touch of the screen raises it. */
static bool shows_effect(const struct limits *before, const struct limits *after)
{
    return after->are_pinned || caps_are_below(&after->cap_khz, &before->cap_khz);
}

static bool await_effect(struct phone *phone, const struct limits *before, struct error *error)
{
    for (int i = 0; i < LOOKS && phone->holds_clocks != STATED_TRUE; i++) {
        struct buffer output = {0};
        interruptible_sleep_ns(PAUSE_NS);
        bool read = link_do(&phone->remote.link, "read the phone's clocks", &output, error, "%s",
                            limits_script);
        struct limits after = read_limits(&output);
        if (read && shows_effect(before, &after)) {
            phone->holds_clocks = STATED_TRUE;
            phone_expect_caps(phone, &after.cap_khz);
        }
        free(after.cap_khz.items);
        buffer_release(&output);
        if (!read)
            return false;
    }
    return true;
}

static bool judge_request(struct phone *phone, const struct link_call *call, struct error *error)
{
    struct limits before = read_limits(&call->output);
    bool judged = call->status != 0 || await_effect(phone, &before, error);
    free(before.cap_khz.items);
    if (judged && phone->holds_clocks != STATED_TRUE) {
        phone->holds_clocks = STATED_FALSE;
        progress_note("%s: %s, so its results are not labelled as fixed performance",
                      phone->remote.link.serial,
                      call->status != 0
                          ? "the phone refused fixed_performance"
                          : "fixed_performance did not change the phone's clock limits");
    }
    return judged;
}

bool phone_fix_clocks(struct phone *phone, struct error *error)
{
    if (!json_flag(phone->remote.entry, "fixed_performance"))
        return true;
    struct buffer script = {0};
    buffer_add_text(&script, limits_script);
    undo_add(&script, "6-performance", SET_MODE "false");
    buffer_add_text(&script, SET_MODE "true");
    struct link_call call = {0};
    bool asked = link_script(&phone->remote.link, &call, error, "%s", script.data);
    /* After a dropped link the first answer stands, since cases are labelled by it. */
    if (asked && phone->holds_clocks == UNSTATED)
        asked = judge_request(phone, &call, error);
    else if (asked && phone->holds_clocks == STATED_TRUE && call.status != 0)
        asked =
            fail_system(error, "the phone no longer accepts fixed_performance; restart the phone");
    buffer_release(&call.output);
    buffer_release(&script);
    return asked;
}
