/* A phone's heat, battery and clocks, and the wait for a hot one to cool. */
#include "runner/targets/adb/phone.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/units.h"

#include <math.h>

#define DEFAULT_COOL_DOWN_NS (300 * NS_PER_S)
/* The reading after one launch also serves before the next. */
#define FRESH_NS NS_PER_S
#define FIRST_PAUSE_NS (100 * NS_PER_MS)
#define LONGEST_PAUSE_NS (5 * NS_PER_S)
/* A hot core cools in seconds, and a hot case warms the battery. */
#define CORE_COOLS_NS (30 * NS_PER_S)
#define CAPPED "capped clocks"

enum { SENSOR_CPU = 0, SENSOR_SKIN = 3 };
enum { COOL_BATTERY_CELSIUS = 35, HOT_BATTERY_CELSIUS = 40 };

const char conditions_script[] =
    "for cpu in " EACH_CORE "; do now=0 cap=0 governor=none policy=$cpu/cpufreq\n"
    " { read now <$policy/scaling_cur_freq; read cap <$policy/scaling_max_freq;"
    " read governor <$policy/scaling_governor; } 2>/dev/null\n"
    " echo \"clock=$now $cap $governor\"; done\n"
    "echo \"saver=$(settings get global low_power 2>/dev/null)\"\n"
    "echo thermal=; dumpsys thermalservice 2>/dev/null; echo battery=; dumpsys battery; true";

static void read_clocks(struct span output, struct conditions *conditions)
{
    int64_t now_khz, cap_khz;
    for (struct span governor; span_take_through(&output, "clock=");) {
        if (!span_take_integer(&output, &now_khz) || !span_take_integer(&output, &cap_khz) ||
            !span_take_word(&output, &governor))
            continue;
        *vector_push(&conditions->khz) = (double)now_khz;
        *vector_push(&conditions->cap_khz) = (double)cap_khz;
        strings_take(&conditions->governors, span_copy(governor));
    }
}

static bool number_after(struct span text, const char *label, double *value)
{
    return span_take_through(&text, label) && span_take_real(&text, value);
}

/* The first list is a cache of the last events. An absent sensor may read 0. */
static void read_heat(struct span output, struct conditions *conditions)
{
    double status, celsius, type, hottest = 0;
    /* With no HAL the service still runs, and says 0 however hot the phone is. */
    if (number_after(output, "Thermal Status:", &status) &&
        (status > 0 || !span_contains(output, "HAL Ready: false")))
        conditions->thermal_status = optional_of(round(status));
    span_take_through(&output, "Current temperatures from HAL:");
    for (struct span line; span_take_line(&output, &line);) {
        if (number_after(line, "Temperature{mValue=", &celsius) &&
            number_after(line, "mType=", &type) && (type == SENSOR_CPU || type == SENSOR_SKIN))
            hottest = MAX(hottest, celsius);
    }
    conditions->celsius = hottest > 0 ? optional_of(hottest) : conditions->battery_celsius;
}

static void read_battery(struct span output, struct conditions *conditions)
{
    double level, scale, tenths;
    if (!span_take_through(&output, "\nbattery=") || span_contains(output, "present: false"))
        return;
    if (number_after(output, "  level:", &level) && number_after(output, "  scale:", &scale) &&
        scale > 0)
        conditions->battery_percent = optional_of(round(100 * level / scale));
    if (number_after(output, "  temperature:", &tenths))
        conditions->battery_celsius = optional_of(tenths / 10);
}

void conditions_parse(struct span output, struct conditions *conditions)
{
    record_release(&conditions_record, conditions);
    read_clocks(output, conditions);
    read_battery(output, conditions);
    read_heat(output, conditions);
    conditions->battery_saver = span_contains(output, "\nsaver=1");
}

bool caps_are_below(const series *cap_khz, const series *usual_khz)
{
    for (size_t i = 0; i < MIN(cap_khz->count, usual_khz->count); i++) {
        if (cap_khz->items[i] > 0 && cap_khz->items[i] < usual_khz->items[i])
            return true;
    }
    return false;
}

void phone_expect_caps(struct phone *phone, const series *cap_khz)
{
    phone->usual_cap_khz.count = 0;
    series_add(&phone->usual_cap_khz, cap_khz->items, cap_khz->count);
}

/* Some phones never run at their top clocks, so caps that it came with count only if it is hot. */
static bool is_capped(const struct phone *phone)
{
    const struct conditions *now = &phone->latest;
    return caps_are_below(&now->cap_khz, &phone->usual_cap_khz) ||
           (optional_or(now->battery_celsius, 0) >= HOT_BATTERY_CELSIUS &&
            phone->holds_clocks != STATED_TRUE &&
            caps_are_below(&now->cap_khz, &phone->remote.top_khz));
}

/* Makers cap clocks without raising the status. A status that is accepted brings caps with it. */
static void judge_throttling(struct phone *phone)
{
    struct conditions *now = &phone->latest;
    double status = optional_or(now->thermal_status, 0);
    if (status > json_number(phone->remote.entry, "max_thermal_status"))
        set_format(&now->throttled_by, "thermal status %.0f", status);
    else if (status == 0 && !phone_allows(phone, "capped_clocks") && is_capped(phone))
        set_text(&now->throttled_by, CAPPED);
    else
        set_text(&now->throttled_by, NULL);
    now->throttled = tristate_of(now->throttled_by != NULL);
}

static void note_screen(struct phone *phone, struct span output)
{
    set_text(&phone->latest.screen,
             phone->screen.lapse ? phone->screen.lapse : screen_parse(output));
    phone->screen.is_watched = false;
    phone->screen.lapse = NULL;
}

static bool take_reading(struct phone *phone, struct error *error)
{
    struct buffer output = {0};
    bool taken = link_do(&phone->remote.link, "read the phone's temperature", &output, error,
                         "%s%s", phone->screen.is_watched ? screen_script : "", conditions_script);
    if (taken) {
        conditions_parse(buffer_span(&output), &phone->latest);
        judge_throttling(phone);
        note_screen(phone, buffer_span(&output));
        phone->latest_ns = clock_now_ns();
    }
    buffer_release(&output);
    return taken;
}

/* Phones also cap their clocks to save power, as when the screen goes dark. No wait ends that. */
static bool accept_cool_caps(struct phone *phone)
{
    const struct conditions *now = &phone->latest;
    if (!same_text(now->throttled_by, CAPPED) ||
        optional_or(now->battery_celsius, INFINITY) >= COOL_BATTERY_CELSIUS)
        return false;
    progress_note("%s: the phone has capped its clocks though it is cool, perhaps to save power; "
                  "measuring goes on at those clocks",
                  phone->remote.link.serial);
    phone_expect_caps(phone, &now->cap_khz);
    judge_throttling(phone);
    return true;
}

static bool fail_as_hot(const struct conditions *now, double limit_ns, struct error *error)
{
    const struct formatted accepting =
        same_text(now->throttled_by, CAPPED)
            ? format_text("allow: [capped_clocks]")
            : format_text("max_thermal_status: %.0f", now->thermal_status.value);
    return fail_system(
        error,
        "the phone is hot (%.0f C, %s) and still throttled after %s; cool the phone, raise "
        "the target's cool_down, or measure anyway by giving the target %s",
        now->celsius.value, now->throttled_by, format_duration(limit_ns).text, accepting.text);
}

static bool wait_until_cool(struct phone *phone, struct error *error)
{
    double limit_ns = json_number_or(phone->remote.entry, "cool_down", DEFAULT_COOL_DOWN_NS);
    int64_t start_ns = clock_now_ns();
    for (int64_t pause_ns = FIRST_PAUSE_NS; phone->latest.throttled == STATED_TRUE;
         pause_ns = MIN(2 * pause_ns, LONGEST_PAUSE_NS)) {
        int64_t waited_ns = clock_now_ns() - start_ns, left_ns = (int64_t)limit_ns - waited_ns;
        if ((left_ns <= 0 || waited_ns >= CORE_COOLS_NS) && accept_cool_caps(phone))
            return true;
        if (left_ns <= 0)
            return fail_as_hot(&phone->latest, limit_ns, error);
        progress_status("%s is throttled at %.0f C (%s): waiting for it to cool",
                        phone->remote.link.serial, phone->latest.celsius.value,
                        phone->latest.throttled_by);
        interruptible_sleep_ns(MIN(pause_ns, left_ns));
        if (!take_reading(phone, error))
            return false;
    }
    return true;
}

bool phone_conditions(struct phone *phone, bool waits, struct conditions *conditions,
                      struct error *error)
{
    bool is_fresh = waits && phone->latest_ns && clock_now_ns() - phone->latest_ns < FRESH_NS;
    if (!is_fresh && !take_reading(phone, error))
        return false;
    if (waits &&
        !(wait_until_cool(phone, error) && phone_check_fitness(phone, &phone->latest, error)))
        return false;
    record_copy(&conditions_record, &phone->latest, conditions);
    /* It tells of the launches before this reading only. */
    set_text(&phone->latest.screen, NULL);
    return true;
}
