/* What is made of a board's files. test_board_hardware.py runs the scripts that read them. */
#include "runner/boards/hardware.h"
#include "runner/boards/rails.h"
#include "tests/support/unit.h"

#include <stdlib.h>

#define FILE_(path, line) "hardware-" path "=" line "\n"
#define HWMON(path, line) FILE_("/sys/class/hwmon/hwmon" path, line)
#define COOLER(type, state, changes)                              \
    FILE_("/sys/class/thermal/cooling_device0/type", type)        \
    FILE_("/sys/class/thermal/cooling_device0/cur_state", #state) \
    FILE_("/sys/class/thermal/cooling_device0/stats/total_trans", #changes)
#define CAP(khz) FILE_("/sys/devices/system/cpu/cpufreq/policy0/scaling_max_freq", #khz)
#define PI(bits) FILE_("firmware", "throttled=" #bits)
#define ALARM(name) HWMON("1/name", name) HWMON("1/in0_lcrit_alarm", "1")
#define CORAL(now)                             \
    FILE_("/sys/class/apex/apex_0/temp", #now) \
    FILE_("/sys/class/apex/apex_0/trip_point0_temp", "84800")
#define SYSTEM(machine, loaders) FILE_("machine", machine) FILE_("loaders", loaders)
#define INA(chip, channel, label)   \
    HWMON(#chip "/name", "ina3221") \
    HWMON(#chip "/in" #channel "_label", label) HWMON(#chip "/curr" #channel "_input", "100")

static const char *answer;
static int calls;

static bool run(void *link, const char *script, struct buffer *output, struct error *error)
{
    (void)link, (void)script, (void)error;
    calls++;
    buffer_add_text(output, answer);
    return true;
}

static struct hardware board_with(const char *keys, const char *survey)
{
    struct hardware board = {"pi", unit_json(unit_printf("{%s}", keys)), .run = run};
    hardware_learn(&board, span_of(survey));
    return board;
}

/* What spoilt the reading, or "". */
static const char *read_as(struct hardware *board, const char *files, bool waits,
                           struct error *error)
{
    struct conditions now = {0};
    answer = files;
    hardware_conditions(board, waits, &now, error);
    const char *sign = unit_printf("%s", or_empty(now.throttled_by));
    record_release(&conditions_record, &now);
    return sign;
}

static const struct {
    const char *keys, *before, *after, *sign;
} pairs[] = {
    {"", PI(0x0), PI(0x50005), "under-voltage"},
    {"", PI(0x0), PI(0x50000), "under-voltage"},
    {"", PI(0x50000), PI(0x50000), ""},
    {"", PI(0x50000), PI(0xd0000), "heat"},
    {"", PI(0x0), PI(0x2), "heat"},
    {"", PI(0x0), FILE_("firmware", "VCHI initialization failed"), ""},
    {"'allow': ['under_voltage']", PI(0x0), PI(0x50005), ""},
    {"'allow': ['under_voltage']", PI(0x0), PI(0x8), "heat"},
    {"", CAP(9), ALARM("rpi_volt"), "under-voltage"},
    {"", CAP(9), ALARM("ina226"), ""},
    {"", HWMON("2/oc1_event_cnt", "4"), HWMON("2/oc1_event_cnt", "5"), "over-current"},
    {"", HWMON("2/oc2_event_cnt", "4"), HWMON("2/oc2_event_cnt", "4"), ""},
    {"", HWMON("2/oc3_event_cnt", "4"), HWMON("2/oc3_event_cnt", "90"), ""},
    {"", COOLER("cpufreq-cpu0", 0, 2), COOLER("cpufreq-cpu0", 1, 2), "heat"},
    {"", COOLER("devfreq-gpu", 0, 2), COOLER("devfreq-gpu", 0, 4), "heat"},
    {"", COOLER("pwm-fan", 1, 2), COOLER("pwm-fan", 3, 4), ""},
    {"", CORAL(60000), CORAL(85000), "heat"},
    {"", CORAL(60000), CORAL(84000), ""},
    {"", CAP(1800000), CAP(1200000), "capped clocks"},
    {"", CAP(1200000), CAP(1200000), ""},
    {"'allow': ['heat']", CAP(1800000), CAP(1200000) COOLER("cpufreq-cpu0", 1, 1), ""},
};

TEST_EACH(a_pair_is_spoilt_by_what_holds_or_has_happened, pairs)
{
    struct hardware board = board_with(pairs[row].keys, "");
    struct error error = {0};
    ck_assert_str_eq(read_as(&board, pairs[row].before, true, &error), "");
    ck_assert_str_eq(read_as(&board, pairs[row].after, false, &error), pairs[row].sign);
    ck_assert(!error.kind);
    hardware_release(&board);
}

TEST(a_trouble_that_never_ends_is_named_with_its_remedy)
{
    struct hardware board = board_with("'cool_down': 1e6", "");
    struct error error = {0};
    read_as(&board, PI(0x50005), true, &error);
    ck_assert_ptr_nonnull(strstr(error.message, "still slowed by under-voltage"));
    ck_assert_ptr_nonnull(strstr(error.message, "stronger power supply"));
    hardware_release(&board);
}

TEST(what_happened_between_pairs_spoils_none)
{
    struct hardware board = board_with("", "");
    struct error error = {0};
    read_as(&board, HWMON("2/oc1_event_cnt", "1"), true, &error);
    read_as(&board, HWMON("2/oc1_event_cnt", "2"), false, &error);
    ck_assert_str_eq(read_as(&board, HWMON("2/oc1_event_cnt", "3"), true, &error), "");
    ck_assert_str_eq(read_as(&board, HWMON("2/oc1_event_cnt", "3"), false, &error), "");
    ck_assert(!error.kind);
    hardware_release(&board);
}

TEST(a_failed_reading_hides_no_later_event)
{
    struct hardware board = board_with("", "");
    struct error error = {0};
    read_as(&board, HWMON("2/oc1_event_cnt", "1"), true, &error);
    ck_assert_str_eq(read_as(&board, "", false, &error), "");
    ck_assert_str_eq(read_as(&board, HWMON("2/oc1_event_cnt", "2"), false, &error), "over-current");
    hardware_release(&board);
}

TEST(a_board_with_no_sensors_is_asked_once)
{
    struct hardware board = board_with("", "");
    calls = 0;
    for (int i = 0; i < 4; i++)
        read_as(&board, "Welcome!\n", i % 2 == 0, &(struct error){0});
    ck_assert_int_eq(calls, 1);
    hardware_release(&board);
}

static const struct {
    const char *survey, *platform, *key;
} systems[] = {
    {SYSTEM("aarch64", "/lib/ld-linux-armhf.so.3") FILE_("glibc", "2.31"), "linux-armv7l-glibc2.31",
     "armv7l"},
    {SYSTEM("aarch64", "/lib/ld-musl-aarch64.so.1"), "linux-aarch64-musl", "aarch64"},
    {SYSTEM("x86_64", "/lib/ld-linux.so.2") FILE_("glibc", "2.36"), "linux-i686-glibc2.36", "i686"},
    {SYSTEM("riscv64", "") FILE_("glibc", "2.39"), "linux-riscv64-glibc2.39", "riscv64"},
    {SYSTEM("../..", ""), "linux-unknown", "unknown"},
};

TEST_EACH(a_board_with_no_probe_is_told_the_key_that_works, systems)
{
    struct hardware board = board_with("", systems[row].survey);
    struct error error = {0};
    ck_assert_str_eq(hardware_platform(&board), systems[row].platform);
    ck_assert_ptr_null(hardware_probe(&board, &error));
    ck_assert_ptr_nonnull(strstr(error.message, unit_printf("probe: {%s: ", systems[row].key)));
    board.entry = unit_json(unit_printf("{'probe': {'%s': 'mine'}}", systems[row].key));
    char *path = hardware_probe(&board, &(struct error){0});
    ck_assert_str_eq(path, "mine");
    free(path);
    hardware_release(&board);
}

#define ORIN_NANO INA(1, 1, "VDD_IN") INA(1, 2, "VDD_CPU_GPU_CV") INA(1, 3, "VDD_SOC")
#define INA226(chip, device) \
    HWMON(#chip "/device", device) HWMON(#chip "/name", "ina226") HWMON(#chip "/power1_input", "5")

static const struct {
    const char *keys, *survey, *names, *in_orders_or_error;
} sensors[] = {
    {"", "", "", ""},
    {"", ORIN_NANO, "VDD_IN", "/hwmon1/curr1_input /sys/class/hwmon/hwmon1/in1_input\n"},
    {"",
     INA(1, 1, "VDD_GPU_SOC") INA(1, 2, "VDD_CPU_CV") INA(1, 3, "VIN_SYS_5V0")
         INA(2, 2, "VDDQ_VDD2_1V8AO"),
     "VDD_GPU_SOC + VDD_CPU_CV + VIN_SYS_5V0", "gauge 0 "},
    {"", ORIN_NANO HWMON("1/update_interval", "1") HWMON("1/samples", "512"), "VDD_IN",
     " 512000000 "},
    {"", ORIN_NANO HWMON("1/update_interval", "430") HWMON("1/samples", "512"), "VDD_IN",
     " 430000000 "},
    {"", INA226(0, "1-0040") HWMON("0/energy1_input", "7"), "ina226@1-0040/1", "counter 0 "},
    {"", HWMON("0/name", "battery") HWMON("0/curr1_input", "7"), "", ""},
    {"", INA226(0, "1-0040") INA226(1, "1-0041"), NULL, "from ina226@1-0040/1, ina226@1-0041/1"},
    {"'power_rails': ['VDD_SOC', 'VDD_CPU_GPU_CV']", ORIN_NANO, "VDD_SOC + VDD_CPU_GPU_CV",
     "curr3"},
    {"'power_rails': ['VDD_SOC', 'VDD_SOC']", ORIN_NANO, NULL, "named twice"},
    {"'power_rails': ['VDD']", "", NULL, "(the board has none)"},
};

TEST_EACH(no_rail_is_counted_twice, sensors)
{
    struct hardware board = board_with(sensors[row].keys, sensors[row].survey);
    struct rails rails;
    struct error error = {0};
    ck_assert_int_eq(rails_choose(&rails, board.survey, board.entry, &error),
                     sensors[row].names != NULL);
    if (sensors[row].names)
        ck_assert_str_eq(buffer_text(&rails.names), sensors[row].names);
    ck_assert_ptr_nonnull(strstr(error.kind ? error.message : buffer_text(&rails.orders),
                                 sensors[row].in_orders_or_error));
    rails_release(&rails);
    hardware_release(&board);
}
