/* The keys that an entry of `targets` has with type adb. */
#include "runner/targets/adb/phone.h"

/* clang-format off */
const struct option adb_options[] = {
    {.key = "serial", .type = OPTION_TEXT, .flags = OPTION_LIST,
     .fallback = "ANDROID_SERIAL, else all", .help = "The serial numbers of the phones to use. A phone that is missing is an error."},
    {.key = "match", .type = OPTION_PATTERN,
     .help = "Use only the phones whose model or serial number matches this pattern."},
    {.key = "allow", .type = OPTION_CHOICE, .flags = OPTION_LIST,
     .choices = CHOICES("emulator", "eng_build", "low_battery", "battery_saver", "capped_clocks",
                        "dark_screen"),
     .help = "Conditions in which to measure anyway. Otherwise perfgate refuses the device, or waits for it."},
    {.key = "fixed_performance", .type = OPTION_BOOLEAN, .fallback = "false",
     .help = "Ask the phone to hold its clocks at a level that it can sustain, from API level 30."},
    {.key = "max_thermal_status", .type = OPTION_INTEGER, .most = 6, .fallback = "0",
     .help = "The highest of Android's thermal statuses at which to measure: 1 is light, 2 moderate, 3 severe."},
    REMOTE_OPTIONS,
    {.key = "adb", .type = OPTION_PATH, .fallback = "the one in PATH", .help = "The adb program."},
    {0},
};
/* clang-format on */
