/* A board's heat, clocks and power supply, and the wait for a troubled one to recover. */
#include "runner/boards/hardware.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/units.h"
#include "runner/boards/board_files.h"

#include <stdlib.h>

#define DEFAULT_COOL_DOWN_NS (300 * NS_PER_S)
/* The reading after one pair also serves before the next. */
#define FRESH_NS NS_PER_S
#define LONGEST_PAUSE_NS (5 * NS_PER_S)

#define ZONE "/sys/class/thermal/thermal_zone*"
#define COOLER "/sys/class/thermal/cooling_device*"
#define CORAL "/sys/class/apex/apex_*"
#define X86_THROTTLES "/sys/devices/system/cpu/cpu*/thermal_throttle/core_throttle_count"

const char hardware_signs_script[] = BOARD_FILES_FUNCTIONS
    "show " ZONE "/type " ZONE "/temp " COOLER "/type " COOLER "/cur_state " COOLER
    "/stats/total_trans " CPUFREQ "/scaling_cur_freq " CPUFREQ "/scaling_max_freq " CPUFREQ
    "/scaling_governor " HWMON "/name " HWMON "/in0_lcrit_alarm " HWMON "/oc[123]_event_cnt " CORAL
    "/temp " CORAL "/trip_point0_temp " X86_THROTTLES "\n"
    "tell firmware \"$(vcgencmd get_throttled 2>/dev/null)\"\n";

struct trouble {
    const char *word; /* in `allow` */
    const char *name, *remedy;
    int64_t longest_wait_ns;
};

enum { UNDER_VOLTAGE, OVER_CURRENT, HEAT, CAPPED_CLOCKS, TROUBLE_COUNT };

/* A supply that sags with no load on it will not get better. */
static const struct trouble troubles[] = {
    [UNDER_VOLTAGE] = {"under_voltage", "under-voltage",
                       "give the board a stronger power supply or a shorter cable, or measure "
                       "anyway with the target's allow: [under_voltage]",
                       10 * NS_PER_S},
    [OVER_CURRENT] = {"over_current", "over-current",
                      "choose a lower power mode with nvpmodel, or measure anyway with the "
                      "target's allow: [over_current]",
                      0},
    [HEAT] = {"heat", "heat",
              "cool the board better, raise the target's cool_down, slow the benchmark down with "
              "rate:, or measure anyway with the target's allow: [heat]",
              INT64_MAX},
    [CAPPED_CLOCKS] = {"capped_clocks", "capped clocks",
                       "find what lowered scaling_max_freq during the run, or measure anyway with "
                       "the target's allow: [capped_clocks]",
                       INT64_MAX},
};

/* One file, now and at the reading before. */
struct sign {
    const json_t *all;
    const char *path;
    double value;
    bool has_risen;
};

static bool is(const struct sign *sign, const char *pattern)
{
    return board_file_matches(sign->path, pattern);
}

/* Fans and alerts are cooling devices too. */
static bool slows_it(const json_t *files, const char *path)
{
    static const char *const parts[] = {"cpufreq",   "devfreq",   "idle-",
                                        "-balanced", "Processor", "powerclamp"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strstr(board_file_beside(files, path, "type"), parts[i]))
            return true;
    }
    return false;
}

static bool shows_heat(const struct sign *sign)
{
    if (is(sign, COOLER "/stats/total_trans") && sign->has_risen) {
        char *stats = xstrndup(sign->path, strlen(sign->path) - strlen("/total_trans"));
        bool slows = slows_it(sign->all, stats);
        free(stats);
        return slows;
    }
    double trip = strtod(board_file_beside(sign->all, sign->path, "trip_point0_temp"), NULL);
    return (is(sign, COOLER "/cur_state") && sign->value > 0 && slows_it(sign->all, sign->path)) ||
           (is(sign, CORAL "/temp") && trip > 0 && sign->value >= trip) ||
           (is(sign, X86_THROTTLES) && sign->has_risen);
}

/* A Pi's low bits hold now. Those from 16 stay set, so only a new one tells of this pair. */
static void read_firmware(const json_t *now, const json_t *before, bool seen[TROUBLE_COUNT])
{
    enum { LOW_VOLTAGE = 1, SLOWED = 0xe, SINCE_BOOT = 16 };
    unsigned long bits[2] = {0};
    for (size_t i = 0; i < COUNT_OF(bits); i++) {
        struct span text = span_of(json_text(i ? before : now, "firmware"));
        bits[i] = span_take(&text, "throttled=") ? strtoul(text.data, NULL, 16) : i ? ~0UL : 0;
    }
    unsigned long set = bits[0] | (bits[0] & ~bits[1]) >> SINCE_BOOT;
    seen[UNDER_VOLTAGE] |= (set & LOW_VOLTAGE) != 0;
    seen[HEAT] |= !(set & LOW_VOLTAGE) && (set & SLOWED);
}

/* Whether the cluster's cap is below the highest that it has had. */
static bool read_cluster(struct hardware *hardware, const struct sign *cap)
{
    struct conditions *now = &hardware->latest;
    *vector_push(&now->cap_khz) = cap->value;
    *vector_push(&now->khz) =
        strtod(board_file_beside(cap->all, cap->path, "scaling_cur_freq"), NULL);
    strings_add(&now->governors, board_file_beside(cap->all, cap->path, "scaling_governor"));
    double top = MAX(cap->value, json_number(hardware->top_caps, cap->path));
    json_set_real(hardware->top_caps, cap->path, top);
    return cap->value < top;
}

static void read_sign(struct hardware *hardware, const struct sign *sign, bool seen[TROUBLE_COUNT])
{
    /* A Jetson's PMIC states a fixed value, and a sensor that is off one far below zero. */
    if (is(sign, ZONE "/temp") && sign->value > 0 &&
        !strstr(board_file_beside(sign->all, sign->path, "type"), "PMIC"))
        hardware->latest.celsius =
            optional_of(MAX(sign->value / 1000, optional_or(hardware->latest.celsius, 0)));
    if (is(sign, CPUFREQ "/scaling_max_freq"))
        seen[CAPPED_CLOCKS] |= read_cluster(hardware, sign);
    seen[HEAT] |= shows_heat(sign);
    seen[UNDER_VOLTAGE] |= is(sign, HWMON "/in0_lcrit_alarm") && sign->value > 0 &&
                           same_text(board_file_beside(sign->all, sign->path, "name"), "rpi_volt");
    seen[OVER_CURRENT] |= is(sign, HWMON "/oc[12]_event_cnt") && sign->has_risen;
    if (is(sign, HWMON "/oc3_event_cnt") && sign->has_risen && !hardware->has_noted_over_current) {
        progress_note("%s: the board's count of brief over-currents (oc3) is rising; ordinary load "
                      "causes those too, so no measurement is discarded for them",
                      hardware->name);
        hardware->has_noted_over_current = true;
    }
}

/* With no `before`, only what holds now counts, and not what has happened. */
static void judge(struct hardware *hardware, const json_t *before)
{
    bool seen[TROUBLE_COUNT] = {0};
    const char *path;
    json_t *line;
    record_release(&conditions_record, &hardware->latest);
    json_object_foreach (hardware->signs, path, line) {
        struct sign sign = {hardware->signs, path, strtod(json_string_value(line), NULL), false};
        sign.has_risen =
            json_has(before, path) && sign.value > strtod(json_text(before, path), NULL);
        read_sign(hardware, &sign, seen);
    }
    read_firmware(hardware->signs, before, seen);
    /* Each of the others caps the clocks too. */
    seen[CAPPED_CLOCKS] &= !seen[HEAT] && !seen[UNDER_VOLTAGE];
    const json_t *allowed = json_object_get(hardware->entry, "allow");
    hardware->trouble = NULL;
    for (size_t i = 0; i < TROUBLE_COUNT && !hardware->trouble; i++)
        hardware->trouble = seen[i] && !json_lists(allowed, troubles[i].word) ? &troubles[i] : NULL;
    set_text(&hardware->latest.throttled_by, hardware->trouble ? hardware->trouble->name : NULL);
    if (json_object_size(hardware->signs) > 0)
        hardware->latest.throttled = tristate_of(hardware->trouble != NULL);
}

static bool take_reading(struct hardware *hardware, bool ends_a_round, struct error *error)
{
    struct buffer output = {0};
    bool taken = hardware->run(hardware->link, hardware_signs_script, &output, error);
    if (taken) {
        json_t *before = hardware->signs;
        hardware->signs = board_files_parse(buffer_span(&output));
        hardware->top_caps = hardware->top_caps ? hardware->top_caps : json_object();
        judge(hardware, ends_a_round ? before : NULL);
        hardware->latest_ns = clock_now_ns();
        /* A counter that could not be read is later compared with its last known value. */
        json_object_update_missing(hardware->signs, before);
        json_decref(before);
    }
    buffer_release(&output);
    return taken;
}

static bool wait_until_well(struct hardware *hardware, struct error *error)
{
    double cool_down_ns = json_number_or(hardware->entry, "cool_down", DEFAULT_COOL_DOWN_NS);
    for (int64_t start_ns = clock_now_ns(); hardware->trouble;) {
        const struct trouble *trouble = hardware->trouble;
        int64_t waited_ns = clock_now_ns() - start_ns,
                limit_ns = MIN((int64_t)cool_down_ns, trouble->longest_wait_ns);
        if (interrupted())
            return fail_system(error, "interrupted");
        if (waited_ns >= limit_ns)
            return fail_system(error, "the board is still slowed by %s after %s at rest; %s",
                               trouble->name, format_duration((double)limit_ns).text,
                               trouble->remedy);
        progress_status("%s is slowed by %s: waiting for that to end", hardware->name,
                        trouble->name);
        interruptible_sleep_ns(
            MIN(MIN(waited_ns + 100 * NS_PER_MS, LONGEST_PAUSE_NS), limit_ns - waited_ns));
        if (!take_reading(hardware, false, error))
            return false;
    }
    return true;
}

bool hardware_conditions(struct hardware *hardware, bool waits, struct conditions *conditions,
                         struct error *error)
{
    bool has_no_sensors = hardware->signs && json_object_size(hardware->signs) == 0,
         is_fresh = waits && hardware->signs && !hardware->trouble &&
                    clock_now_ns() - hardware->latest_ns < FRESH_NS;
    if (!(has_no_sensors || is_fresh || take_reading(hardware, !waits, error)) ||
        (waits && !wait_until_well(hardware, error)))
        return false;
    record_copy(&conditions_record, &hardware->latest, conditions);
    return true;
}

const char *hardware_remedy(const struct hardware *hardware)
{
    return (hardware->trouble ? hardware->trouble : &troubles[HEAT])->remedy;
}
