/* What is made of a phone's answers. A script in the place of adb gives them. */
#include "runner/targets/adb/phone.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <sys/stat.h>

static const char adb[] = "#!/bin/sh\n"
                          "[ \"$1\" = devices ] && exec cat devices\n"
                          "cat \"answer-$2\"; printf '\\nperfgate-script-ended 0.\\n'\n";

#define NO_SERVICE ""
#define NO_HAL "Thermal Status: 0\nCached temperatures:\nHAL Ready: false\n"
#define STATUS(number) "Thermal Status: " #number "\nHAL Ready: true\n"
#define TWO_CORES "core=0 1800000 0\ncore=1 2800000 0\n"

static void answer(const char *serial, const char *text)
{
    unit_write(unit_printf("answer-%s", serial), unit_printf("ro.build.version.sdk=34\n%s", text));
}

static char *reading(int big_cap_khz, const char *thermal, int battery_celsius)
{
    return unit_printf(TWO_CORES "clock=300000 1800000 walt\nclock=300000 %d walt\nthermal=\n%s"
                                 "battery=\n  level: 80\n  scale: 100\n  temperature: %d0\n",
                       big_cap_khz, thermal, battery_celsius);
}

static const json_t *entry_with(const char *keys)
{
    unit_write("adb", adb);
    ck_assert_int_eq(chmod("adb", 0700), 0);
    return unit_json(unit_printf("{'type': 'adb', 'adb': './adb', 'cool_down': 1e6%s%s}",
                                 *keys ? ", " : "", keys));
}

static struct phone *surveyed(const char *keys, const char *text)
{
    struct phone *phone = phone_new("A", entry_with(keys));
    answer("A", text);
    ck_assert(phone_survey(phone, &(struct error){0}));
    return phone;
}

static const struct {
    const char *keys, *thermal;
    int first_cap_khz, cap_khz, battery_celsius;
    const char *sign;
} heats[] = {
    {"", NO_HAL, 2800000, 2000000, 37, "capped clocks"},
    {"", STATUS(0), 2800000, 2000000, 37, "capped clocks"},
    {"", NO_SERVICE, 2800000, 2000000, 37, "capped clocks"},
    {"", NO_HAL, 2000000, 2000000, 42, "capped clocks"},
    {"", NO_HAL, 2000000, 2000000, 37, ""},
    {"", NO_HAL, 2800000, 2800000, 42, ""},
    {"", NO_SERVICE, 2800000, 0, 42, ""},
    {"'allow': ['capped_clocks']", NO_HAL, 2800000, 2000000, 42, ""},
    {"", STATUS(1), 2800000, 2800000, 37, "thermal status 1"},
    {"'max_thermal_status': 1", STATUS(1), 2800000, 2000000, 37, ""},
    {"'max_thermal_status': 1", STATUS(2), 2800000, 2000000, 37, "thermal status 2"},
};

TEST_EACH(throttling_is_known_by_the_status_or_by_caps, heats)
{
    const char *thermal = heats[row].thermal;
    struct phone *phone = surveyed(heats[row].keys, reading(heats[row].first_cap_khz, thermal, 30));
    ck_assert_str_eq(json_text(phone->remote.facts, "thermal_source"),
                     strstr(thermal, "Ready: true") ? "thermal service" : "clock caps");
    answer("A", reading(heats[row].cap_khz, thermal, heats[row].battery_celsius));
    struct conditions now = {0};
    ck_assert(phone_conditions(phone, false, &now, &(struct error){0}));
    ck_assert_str_eq(or_empty(now.throttled_by), heats[row].sign);
    ck_assert_int_eq(now.throttled, tristate_of(*heats[row].sign));
    record_release(&conditions_record, &now);
    phone_free(phone);
}

static const struct {
    const char *thermal;
    int battery_celsius;
    const char *remedy;
} waits[] = {{NO_HAL, 30, NULL},
             {NO_HAL, 38, "allow: [capped_clocks]"},
             {STATUS(1), 30, "max_thermal_status: 1"}};

TEST_EACH(only_the_caps_of_a_cool_phone_are_accepted_after_the_wait, waits)
{
    struct phone *phone = surveyed("", reading(2800000, STATUS(0), 30));
    answer("A", reading(2000000, waits[row].thermal, waits[row].battery_celsius));
    struct conditions now = {0};
    struct error error = {0};
    ck_assert(phone_conditions(phone, true, &now, &error) == !waits[row].remedy);
    if (waits[row].remedy)
        assert_contains(error.message, waits[row].remedy);
    else
        ck_assert_int_eq(now.throttled, STATED_FALSE);
    record_release(&conditions_record, &now);
    phone_free(phone);
}

TEST(battery_saver_is_refused_unless_allowed)
{
    for (int is_allowed = 0; is_allowed < 2; is_allowed++) {
        struct phone *phone = surveyed(is_allowed ? "'allow': ['battery_saver']" : "", "saver=1\n");
        struct error error = {0};
        ck_assert(phone_check_fitness(phone, &phone->surveyed, &error) == is_allowed);
        assert_contains(error.message, is_allowed ? "" : "Battery Saver is on");
        phone_free(phone);
    }
}

/* Each core's number, top clock and capacity. */
#define ONE_CLOCK "core=0 2000000 400\ncore=1 2000000 400\ncore=2 2000000 1024\n"
#define PARKED_PRIME "core=0 1800000 300\ncore=1 2400000 800\ncore=2 0 1024\n"

static const struct {
    const char *cores, *word, *cpus, *complaint;
} pinnings[] = {
    {ONE_CLOCK, "little", "0-1", NULL},
    {ONE_CLOCK, "big", "2", NULL},
    {"core=0 2000000 400\ncore=1 1800000 1024\n", "fastest", "1", NULL},
    {"core=0 2800000 1024\ncore=1 1800000 0\n", "fastest", "0", NULL},
    {PARKED_PRIME, "big", "1,2", NULL},
    {PARKED_PRIME, "fastest", "2", NULL},
    {TWO_CORES "core=2 0 0\n", "fastest", NULL, "speed of its cores 2,"},
    {"core=0 2000000 0\ncore=1 2000000 0\n", "big", NULL, "cores 0-1 all look alike"},
    {"", "big", NULL, "give the target's cpus as numbers"},
};

TEST_EACH(a_word_for_cores_is_right_or_refused, pinnings)
{
    struct phone *phone =
        surveyed(unit_printf("'cpus': '%s'", pinnings[row].word), pinnings[row].cores);
    struct error error = {0};
    char *cpus = remote_pinned_cpus(&(struct device){.state = phone}, &error);
    ck_assert_pstr_eq(cpus, pinnings[row].cpus);
    assert_contains(error.message, or_empty(pinnings[row].complaint));
    free(cpus);
    phone_free(phone);
}

static const char *const screens[][2] = {
    {"  mWakefulness=Awake\n    KeyguardServiceDelegate\n      showing=false\n", "lit"},
    {"  mWakefulness=Awake\n    KeyguardServiceDelegate\n      showing=true\n", "locked"},
    {"  mWakefulness=Dreaming\n    KeyguardServiceDelegate\n      showing=false\n", "dark"},
    {"  getWakefulnessLocked()=Dozing\n", "dark"},
    {"clock=0 0 none\n", ""},
};

TEST_EACH(the_survey_tells_the_screen, screens)
{
    struct phone *phone = surveyed("", unit_printf("\nscreen=\n%s", screens[row][0]));
    ck_assert_str_eq(json_text(phone->remote.facts, "screen"), screens[row][1]);
    phone_free(phone);
}

static const char *const links[][3] = {
    {"", "boot=1", "CABLE is pixel-8;"},
    {"'match': '_tcp'", "boot=1", "adb-N._adb-tls-connect._tcp is pixel-8;"},
    {"'match': 'CABLE'", "boot=2", "CABLE is pixel-8-CABLE;"},
};

TEST_EACH(links_are_one_phone_if_they_share_a_boot_and_the_cable_is_preferred, links)
{
    unit_write("devices", "List of devices\nadb-N._adb-tls-connect._tcp\tdevice\nCABLE\tdevice\n");
    const char *same = "ro.product.model=Pixel 8\nro.serialno=0123456789ABCDEF\n";
    answer("CABLE", unit_printf("%sboot=1\n", same));
    answer("adb-N._adb-tls-connect._tcp", unit_printf("%s%s\n", same, links[row][1]));
    device_list devices = {0};
    devices_discover(&devices, "phones", entry_with(links[row][0]));
    struct buffer *found = unit_buffer();
    for (size_t i = 0; i < devices.count; i++)
        buffer_printf(found, "%s is %s;", devices.items[i].serial, devices.items[i].label);
    ck_assert_str_eq(buffer_text(found), links[row][2]);
    devices_release(&devices);
}
