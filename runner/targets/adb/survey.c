/* What a phone is, asked in one call, and whether its timings can be trusted. */
#include "runner/targets/adb/phone.h"

#include <stdlib.h>

static const char survey_script[] =
    "for key in ro.product.model ro.product.manufacturer ro.build.version.sdk ro.build.fingerprint"
    " ro.build.type ro.product.cpu.abilist ro.kernel.qemu ro.boot.qemu ro.serialno; do"
    " echo \"$key=$(getprop $key)\"; done\n"
    "echo \"machine=$(uname -m)\"\n"
    "for file in /lib/ld-linux* /lib64/ld-linux* /system/bin/linker /system/bin/linker64; do"
    " [ -e $file ] && echo \"loader=$file\"; done\n"
    "echo \"page_bytes=$(getconf PAGESIZE 2>/dev/null)\"\n"
    "for tool in perfetto atrace; do command -v $tool >/dev/null && echo tool=$tool; done\n"
    "{ read boot </proc/sys/kernel/random/boot_id; } 2>/dev/null; echo \"boot=$boot\"\n";

static bool is_emulator(const json_t *answers)
{
    static const char *const models[] = {"google_sdk", "sdk_gphone", "Emulator",
                                         "Android SDK built for", "Cuttlefish"};
    struct span fingerprint = span_of(answer_to(answers, "ro.build.fingerprint"));
    bool found =
        span_starts_with(fingerprint, "generic") || span_starts_with(fingerprint, "unknown") ||
        span_contains(fingerprint, "emulator") ||
        strstr(answer_to(answers, "ro.product.manufacturer"), "Genymotion") ||
        *answer_to(answers, "ro.kernel.qemu") == '1' || *answer_to(answers, "ro.boot.qemu") == '1';
    for (size_t i = 0; i < COUNT_OF(models); i++)
        found |= strstr(answer_to(answers, "ro.product.model"), models[i]) != NULL;
    return found;
}

static void read_survey(struct span output, json_t *facts)
{
    json_t *answers = answers_parse(output);
    long api = strtol(answer_to(answers, "ro.build.version.sdk"), NULL, 10);
    json_set_text(facts, "model", answer_to(answers, "ro.product.model"));
    json_set_whole(facts, "api", (double)api);
    json_set_text(facts, "fingerprint", answer_to(answers, "ro.build.fingerprint"));
    json_set_text(facts, "machine", answer_to(answers, "machine"));
    if (*answer_to(answers, "page_bytes"))
        json_set_whole(facts, "page_bytes", strtod(answer_to(answers, "page_bytes"), NULL));
    json_t *abis = json_member_array(facts, "abis");
    for (struct span rest = span_of(answer_to(answers, "ro.product.cpu.abilist")), abi;
         span_take_field(&rest, ',', &abi);)
        json_array_append_new(abis, json_printable(abi));
    json_object_set(facts, "loaders", json_member_array(answers, "loader"));
    const json_t *tools = json_object_get(answers, "tool");
    json_set_text(facts, "recorder",
                  api >= PERFETTO_API && json_lists(tools, "perfetto") ? "perfetto"
                  : json_lists(tools, "atrace")                        ? "atrace"
                                                                       : "");
    json_set_flag(facts, "is_emulator", is_emulator(answers));
    json_set_flag(facts, "is_eng_build",
                  strstr(json_text(facts, "fingerprint"), ":eng/") ||
                      strcmp(answer_to(answers, "ro.build.type"), "eng") == 0);
    json_set_text(facts, "screen", or_empty(screen_parse(output)));
    /* Cheap phones share one serial number, but no two share a boot. */
    const char *number = answer_to(answers, "ro.serialno"), *boot = answer_to(answers, "boot");
    if (*boot)
        json_set_format(facts, "identity", "%s %s", number, boot);
    json_decref(answers);
}

static const char *thermal_source(const struct conditions *conditions)
{
    if (conditions->thermal_status.is_set)
        return "thermal service";
    for (size_t i = 0; i < conditions->cap_khz.count; i++) {
        if (conditions->cap_khz.items[i] > 0)
            return "clock caps";
    }
    return "";
}

bool phone_survey(struct phone *phone, struct error *error)
{
    struct buffer output = {0};
    bool answered = link_do(&phone->remote.link, "identify the phone", &output, error, "%s%s%s%s",
                            survey_script, cores_script, screen_script, conditions_script);
    if (answered) {
        struct span answers = buffer_span(&output);
        json_decref(phone->remote.facts);
        phone->remote.facts = json_object();
        read_survey(answers, phone->remote.facts);
        cores_parse(answers, &phone->remote);
        conditions_parse(answers, &phone->surveyed);
        phone_expect_caps(phone, &phone->surveyed.cap_khz);
        json_set_text(phone->remote.facts, "thermal_source", thermal_source(&phone->surveyed));
    }
    buffer_release(&output);
    return answered;
}
