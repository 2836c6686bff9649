/* The keys that an entry of `targets` has with type adb. */
#include "runner/targets/adb/phone.h"

/* clang-format off */
const struct option adb_options[] = {
    {.key = "serial", .type = OPTION_TEXT, .flags = OPTION_LIST,
     .fallback = "ANDROID_SERIAL, else all", .help = "These phones. One that is missing is an error."},
    {.key = "match", .type = OPTION_PATTERN,
     .help = "The phones in whose model or serial this is found."},
    {.key = "probe", .type = OPTION_PATH, .flags = OPTION_NAMED,
     .help = "For an ABI, such as armeabi-v7a, a probe built with the NDK. perfgate has its own for arm64-v8a and x86_64."},
    {.key = "allow", .type = OPTION_CHOICE, .flags = OPTION_LIST,
     .choices = CHOICES("emulator", "eng_build", "low_battery", "battery_saver", "capped_clocks",
                        "dark_screen"),
     .help = "Use phones that would be refused, or waited for, for this."},
    {.key = "fixed_performance", .type = OPTION_BOOLEAN, .fallback = "false",
     .help = "Ask the phone to hold its clocks at a level that it can sustain, from API level 30."},
    {.key = "max_thermal_status", .type = OPTION_INTEGER, .most = 6, .fallback = "0",
     .help = "The highest of Android's thermal statuses at which to measure: 1 is light, 2 moderate, 3 severe."},
    {.key = "cool_down", .type = OPTION_DURATION, .fallback = "5min",
     .help = "How long to wait for a throttled phone before a launch."},
    {.key = "keep_files", .type = OPTION_BOOLEAN, .fallback = "false",
     .help = "Leave pushed files on the phone, so that the next run need not push them."},
    {.key = "lock_timeout", .type = OPTION_DURATION, .fallback = "10min",
     .help = "How long to wait for a phone that another perfgate is using."},
    {.key = "reconnects", .type = OPTION_INTEGER, .most = 1000, .fallback = "3",
     .help = "How often in a run a phone may drop and be taken up again."},
    {.key = "reconnect_timeout", .type = OPTION_DURATION, .fallback = "30s",
     .help = "How long to wait for a phone that dropped."},
    {.key = "call_timeout", .type = OPTION_DURATION, .least = 1e8, .fallback = "30s",
     .help = "The deadline of one call to adb, beyond the time that its work should take."},
    {.key = "adb", .type = OPTION_PATH, .fallback = "the one in PATH", .help = "The adb program."},
    {0},
};
/* clang-format on */
