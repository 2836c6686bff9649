/* Behind a dark or locked screen, Android keeps even the top app on the background cores. */
#include "runner/targets/adb/phone.h"

#include "base/clock.h"
#include "base/interrupt.h"

#define SCREEN_DARK "dark"
#define SCREEN_LOCKED "locked"
/* The first holds only on a charger, and some makers let the shell change neither directly. */
#define STAY_ON "global stay_on_while_plugged_in"
#define TIMEOUT "system screen_off_timeout"
#define SIX_HOURS_MS "21600000"

#define PATIENCE_NS (2 * NS_PER_S)
#define PAUSE_NS (150 * NS_PER_MS)

enum { LEAST_TRIES = 3 };

/* The second name is that of Samsung's Android 11. Lines with a number are of single displays. */
const char screen_script[] =
    "echo; echo screen=\n"
    "dumpsys power 2>/dev/null | grep -E '(mWakefulness|getWakefulnessLocked..)=[A-Z]'\n"
    "dumpsys window policy 2>/dev/null | grep -E 'KeyguardServiceDelegate|^ *showing='; true\n";

const char *screen_parse(struct span output)
{
    struct span wakefulness;
    if (!span_take_through(&output, "\nscreen=\n") || !span_take_line(&output, &wakefulness) ||
        !span_contains(wakefulness, "Wakefulness"))
        return NULL;
    if (!span_contains(wakefulness, "=Awake"))
        return SCREEN_DARK;
    bool is_locked = span_take_through(&output, "KeyguardServiceDelegate") &&
                     span_take_through(&output, "showing=") && span_starts_with(output, "true");
    return is_locked ? SCREEN_LOCKED : SCREEN_LIT;
}

static bool is_unlit(const char *state)
{
    return state && strcmp(state, SCREEN_LIT) != 0;
}

static bool look_after(struct phone *phone, const char *commands, const char **state,
                       struct error *error)
{
    struct buffer output = {0};
    bool looked = link_do(&phone->remote.link, "check the phone's screen", &output, error, "%s%s",
                          commands, screen_script);
    *state = screen_parse(span_of(buffer_text(&output)));
    buffer_release(&output);
    return looked;
}

/* False, so that it is left alone, if its value could not be read. One that is unset gives 0. */
static bool add_restoring(struct buffer *undoing, struct span answers, const char *setting,
                          int64_t *value)
{
    *value = 0;
    if (!span_take_through(&answers, setting) || !span_take(&answers, "="))
        return false;
    if (span_take(&answers, "null"))
        buffer_printf(undoing, "settings delete %s\n", setting);
    else if (span_take_integer(&answers, value))
        buffer_printf(undoing, "settings put %s %lld\n", setting, (long long)*value);
    else
        return false;
    return true;
}

static bool hold(struct phone *phone, bool was_lit, struct error *error)
{
    static const char question[] = "for name in '" STAY_ON "' '" TIMEOUT "'; do"
                                   " echo \"$name=$(settings get $name 2>/dev/null).\"; done";
    struct buffer answers = {0}, restoring = {0}, script = {0};
    bool held =
        link_do(&phone->remote.link, "read the phone's settings", &answers, error, question);
    struct span old = span_of(buffer_text(&answers));
    int64_t value;
    phone->screen.sets_stay_on = add_restoring(&restoring, old, STAY_ON, &value) && value == 0;
    bool sets_timeout = add_restoring(&restoring, old, TIMEOUT, &value);
    char *undoing =
        script_of("%s%s%s", phone->screen.sets_stay_on ? "svc power stayon false\n" : "",
                  buffer_text(&restoring), was_lit ? "" : "input keyevent KEYCODE_SLEEP");
    undo_add(&script, "7-screen", undoing);
    script_add(&script, "%s%strue", phone->screen.sets_stay_on ? "svc power stayon true\n" : "",
               sets_timeout ? "settings put " TIMEOUT " " SIX_HOURS_MS "\n" : "");
    phone->screen.is_held = held && link_do(&phone->remote.link, "keep the phone's screen on", NULL,
                                            error, "%s", script.data);
    buffer_release(&answers);
    buffer_release(&restoring);
    free(undoing);
    buffer_release(&script);
    return phone->screen.is_held;
}

/* svc wakes it too, and needs no injected key, which Xiaomi refuses. */
static bool nudge(struct phone *phone, const char **state, struct error *error)
{
    struct buffer commands = {0};
    if (strcmp(*state, SCREEN_DARK) == 0)
        script_add(&commands, "%sinput keyevent KEYCODE_WAKEUP\n",
                   phone->screen.sets_stay_on ? "svc power stayon true\n" : "");
    buffer_add_text(&commands, "wm dismiss-keyguard\n");
    bool nudged = look_after(phone, commands.data, state, error);
    buffer_release(&commands);
    return nudged;
}

static bool light(struct phone *phone, const char *state, struct error *error)
{
    int64_t end_ns = clock_now_ns() + PATIENCE_NS;
    for (int tries = 0; is_unlit(state); tries++) {
        if (tries >= LEAST_TRIES && clock_now_ns() >= end_ns)
            return fail_system(
                error,
                "the phone's screen stays %s, so an app would get only the slow cores; %s, "
                "or give the target allow: [dark_screen]",
                state,
                strcmp(state, SCREEN_LOCKED) == 0
                    ? "unlock the phone and set its screen lock to None or Swipe"
                    : "wake the phone and switch on 'Stay awake' in its developer options");
        if (tries > 0)
            interruptible_sleep_ns(PAUSE_NS);
        if (!nudge(phone, &state, error))
            return false;
    }
    return true;
}

bool phone_wake(struct phone *phone, struct error *error)
{
    const char *state;
    if (!look_after(phone, "", &state, error))
        return false;
    if (!state)
        return true;
    if (phone->screen.is_watched && is_unlit(state))
        phone->screen.lapse = state;
    phone->screen.is_watched = (phone->screen.is_held || hold(phone, !is_unlit(state), error)) &&
                               light(phone, state, error);
    return phone->screen.is_watched;
}
