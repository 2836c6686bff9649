/* A phone's heat, battery and clocks, and the wait for a hot one to cool. */
#include "runner/targets/adb/phone.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/units.h"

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

static void read_clocks(struct span output, json_t *reading)
{
    int64_t now_khz, cap_khz;
    for (struct span governor; span_take_through(&output, "clock=");) {
        if (!span_take_integer(&output, &now_khz) || !span_take_integer(&output, &cap_khz) ||
            !span_take_word(&output, &governor))
            continue;
        json_array_append_new(json_member_array(reading, "khz"), json_integer(now_khz));
        json_array_append_new(json_member_array(reading, "cap_khz"), json_integer(cap_khz));
        json_array_append_new(json_member_array(reading, "governors"), json_printable(governor));
    }
}

static bool number_after(struct span text, const char *label, double *value)
{
    return span_take_through(&text, label) && span_take_real(&text, value);
}

/* The first list is a cache of the last events. An absent sensor may read 0. */
static void read_heat(struct span output, json_t *reading)
{
    double status, celsius, type, hottest = 0;
    if (number_after(output, "Thermal Status:", &status))
        json_set_whole(reading, "thermal_status", status);
    span_take_through(&output, "Current temperatures from HAL:");
    for (struct span line; span_take_line(&output, &line);) {
        if (number_after(line, "Temperature{mValue=", &celsius) &&
            number_after(line, "mType=", &type) && (type == SENSOR_CPU || type == SENSOR_SKIN))
            hottest = MAX(hottest, celsius);
    }
    if (hottest > 0 || json_has(reading, "battery_celsius"))
        json_set_real(reading, "celsius",
                      hottest > 0 ? hottest : json_number(reading, "battery_celsius"));
}

static void read_battery(struct span output, json_t *reading)
{
    double level, scale, tenths;
    if (!span_take_through(&output, "\nbattery=") || span_contains(output, "present: false"))
        return;
    if (number_after(output, "  level:", &level) && number_after(output, "  scale:", &scale) &&
        scale > 0)
        json_set_whole(reading, "battery_percent", 100 * level / scale);
    if (number_after(output, "  temperature:", &tenths))
        json_set_real(reading, "battery_celsius", tenths / 10);
}

json_t *conditions_parse(struct span output)
{
    json_t *reading = json_object();
    read_clocks(output, reading);
    read_battery(output, reading);
    read_heat(output, reading);
    return reading;
}

/* With no thermal service, the sign is a cap on a clock that is lower than at the survey. */
static bool is_throttled(const struct phone *phone, const json_t *reading)
{
    if (json_has(reading, "thermal_status"))
        return json_number(reading, "thermal_status") > 0;
    const json_t *caps = json_object_get(reading, "cap_khz"),
                 *first_caps = json_object_get(phone->facts, "cap_khz");
    for (size_t i = 0;
         i < json_array_size(caps) && json_array_size(caps) == json_array_size(first_caps); i++) {
        if (json_number_value(json_array_get(caps, i)) <
            json_number_value(json_array_get(first_caps, i)))
            return true;
    }
    return false;
}

static bool take_reading(struct phone *phone, struct error *error)
{
    struct buffer output = {0};
    bool taken = adb_do(&phone->link, "read its temperature", conditions_script, &output, error);
    if (taken) {
        json_decref(phone->last_reading);
        phone->last_reading = conditions_parse((struct span){output.data, output.length});
        json_set_flag(phone->last_reading, "throttled", is_throttled(phone, phone->last_reading));
        phone->last_reading_ns = clock_now_ns();
    }
    buffer_release(&output);
    return taken;
}

static bool wait_until_cool(struct phone *phone, struct error *error)
{
    double limit_ns = json_number_or(phone->entry, "cool_down", DEFAULT_COOL_DOWN_NS);
    int64_t end_ns = clock_now_ns() + (int64_t)limit_ns;
    for (int64_t pause_ns = FIRST_PAUSE_NS; json_flag(phone->last_reading, "throttled");
         pause_ns = MIN(2 * pause_ns, LONGEST_PAUSE_NS)) {
        double celsius = json_number(phone->last_reading, "celsius");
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

json_t *phone_conditions(struct phone *phone, bool waits, struct error *error)
{
    bool is_fresh =
        waits && phone->last_reading && clock_now_ns() - phone->last_reading_ns < FRESH_NS;
    if ((!is_fresh && !take_reading(phone, error)) ||
        (waits && !(wait_until_cool(phone, error) &&
                    phone_check_fitness(phone, phone->last_reading, error))))
        return NULL;
    return json_deep_copy(phone->last_reading);
}
