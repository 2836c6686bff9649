/* Refuses a phone whose timings would mislead. */
#include "runner/targets/adb/phone.h"

/* Android's own benchmarks refuse less, even on a charger, since phones slow down to save it. */
enum { LEAST_BATTERY_PERCENT = 25 };

bool phone_check_fitness(const struct phone *phone, const struct conditions *conditions,
                         struct error *error)
{
    double battery = optional_or(conditions->battery_percent, 100);
    if (phone_api(phone) < OLDEST_API)
        return fail_system(error, "the phone's API level is %d; perfgate needs %d or later",
                           phone_api(phone), OLDEST_API);
    if (json_flag(phone->remote.facts, "is_emulator") && !phone_allows(phone, "emulator"))
        return fail_system(
            error,
            "this device is an emulator, whose timings say nothing about a phone; use a phone, "
            "or give the target allow: [emulator]");
    if (json_flag(phone->remote.facts, "is_eng_build") && !phone_allows(phone, "eng_build"))
        return fail_system(error,
                           "the phone runs an eng build, which is slower than what users have; "
                           "flash a user build, or give the target allow: [eng_build]");
    if (battery < LEAST_BATTERY_PERCENT && !phone_allows(phone, "low_battery"))
        return fail_system(
            error,
            "the phone has a low battery (%.0f%%), so it may slow down; charge it to %d%%, "
            "or give the target allow: [low_battery]",
            battery, LEAST_BATTERY_PERCENT);
    if (conditions->battery_saver && !phone_allows(phone, "battery_saver"))
        return fail_system(
            error, "Battery Saver is on, which slows the phone; switch Battery Saver off, or give "
                   "the target allow: [battery_saver]");
    if (json_flag(phone->remote.entry, "fixed_performance") &&
        phone_api(phone) < FIXED_PERFORMANCE_API)
        return fail_system(error,
                           "fixed_performance needs API level %d, and this phone has %d; use a "
                           "target without fixed_performance for this phone",
                           FIXED_PERFORMANCE_API, phone_api(phone));
    return true;
}
