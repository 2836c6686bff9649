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

enum { SENSOR_CPU = 0, SENSOR_SKIN = 3 };

const char conditions_script[] =
    "for cpu in /sys/devices/system/cpu/cpu[0-9]*/cpufreq; do now=0 cap=0 governor=none\n"
    " { read now <$cpu/scaling_cur_freq; read cap <$cpu/scaling_max_freq;"
    " read governor <$cpu/scaling_governor; } 2>/dev/null; echo \"clock=$now $cap $governor\"; "
    "done\n"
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
        strings_take(&conditions->governors, xprintf("%.*s", SPAN_ARGS(governor)));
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
    if (number_after(output, "Thermal Status:", &status))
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
}

/* With no thermal service, the sign is a cap on a clock that is lower than at the survey. */
static bool is_throttled(const struct phone *phone)
{
    if (phone->latest.thermal_status.is_set)
        return phone->latest.thermal_status.value > 0;
    const series *caps = &phone->latest.cap_khz, *first_caps = &phone->surveyed.cap_khz;
    for (size_t i = 0; i < caps->count && caps->count == first_caps->count; i++) {
        if (caps->items[i] < first_caps->items[i])
            return true;
    }
    return false;
}

static bool take_reading(struct phone *phone, struct error *error)
{
    struct buffer output = {0};
    bool taken = adb_do(&phone->link, "read its temperature", conditions_script, &output, error);
    if (taken) {
        conditions_parse((struct span){output.data, output.length}, &phone->latest);
        phone->latest.throttled = is_throttled(phone) ? STATED_TRUE : STATED_FALSE;
        phone->latest_ns = clock_now_ns();
    }
    buffer_release(&output);
    return taken;
}

static bool wait_until_cool(struct phone *phone, struct error *error)
{
    double limit_ns = json_number_or(phone->entry, "cool_down", DEFAULT_COOL_DOWN_NS);
    int64_t end_ns = clock_now_ns() + (int64_t)limit_ns;
    for (int64_t pause_ns = FIRST_PAUSE_NS; phone->latest.throttled == STATED_TRUE;
         pause_ns = MIN(2 * pause_ns, LONGEST_PAUSE_NS)) {
        double celsius = phone->latest.celsius.value;
        if (clock_now_ns() >= end_ns)
            return fail_system(error,
                               "the phone is hot (%.0f C) and still throttled after %s; give it "
                               "air, or raise the target's cool_down",
                               celsius, format_duration(limit_ns).text);
        progress_status("%s is throttled at %.0f C: waiting for it to cool", phone->link.serial,
                        celsius);
        interruptible_sleep_ns(MIN(pause_ns, end_ns - clock_now_ns()));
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
    return true;
}
