/* What a phone is, asked in one call, and whether its timings can be trusted. */
#include "runner/targets/adb/phone.h"

#include "base/cpus.h"
#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>

/* Android's own benchmarks refuse less, even on a charger, since phones slow down to save it. */
static const char survey_script[] =
    "for key in ro.product.model ro.product.manufacturer ro.build.version.sdk ro.build.fingerprint"
    " ro.build.type ro.product.cpu.abilist ro.kernel.qemu ro.boot.qemu; do"
    " echo \"$key=$(getprop $key)\"; done\n"
    "echo \"machine=$(uname -m)\"\n"
    "for file in /lib/ld-linux* /lib64/ld-linux*; do [ -e $file ] && echo \"loader=$file\"; done\n"
    "for tool in perfetto atrace; do command -v $tool >/dev/null && echo tool=$tool; done\n"
    "for cpu in /sys/devices/system/cpu/cpu[0-9]*; do online=1 top=0\n"
    " { read online <$cpu/online; read top <$cpu/cpufreq/cpuinfo_max_freq; } 2>/dev/null\n"
    " [ \"$online\" = 0 ] || echo \"core=${cpu##*cpu} $top\"; done\n";

struct core {
    int64_t number, top_khz;
};

static int slowest_first(const void *left, const void *right)
{
    return ORDER_OF(((const struct core *)left)->top_khz, ((const struct core *)right)->top_khz);
}

static void set_cpus(json_t *object, const cpu_set_t *cpus)
{
    struct buffer list = {0};
    cpus_format(&list, cpus);
    json_set_text(object, "cpus", buffer_text(&list));
    buffer_release(&list);
}

static void read_clusters(struct span output, json_t *facts)
{
    VECTOR(struct core) cores = {0};
    for (struct core core; span_take_through(&output, "\ncore=");) {
        if (span_take_integer(&output, &core.number) && span_take_integer(&output, &core.top_khz) &&
            core.number >= 0 && core.number < CPU_SETSIZE)
            *vector_push(&cores) = core;
    }
    vector_sort(&cores, slowest_first);
    json_t *clusters = json_member_array(facts, "clusters");
    cpu_set_t all, alike;
    CPU_ZERO(&all);
    CPU_ZERO(&alike);
    for (size_t i = 0; i < cores.count; i++) {
        CPU_SET((size_t)cores.items[i].number, &all);
        CPU_SET((size_t)cores.items[i].number, &alike);
        if (i + 1 < cores.count && cores.items[i + 1].top_khz == cores.items[i].top_khz)
            continue;
        json_t *cluster = json_append_object(clusters);
        set_cpus(cluster, &alike);
        json_set_whole(cluster, "max_khz", (double)cores.items[i].top_khz);
        CPU_ZERO(&alike);
    }
    set_cpus(facts, &all);
    free(cores.items);
}

/* From each key to the list of its values. */
static json_t *read_answers(struct span output)
{
    json_t *answers = json_object();
    for (struct span line, key; span_take_line(&output, &line);) {
        if (!span_take_field(&line, '=', &key))
            continue;
        char *name = xstrndup(key.data, key.length);
        json_array_append_new(json_member_array(answers, name), json_printable(span_trim(line)));
        free(name);
    }
    return answers;
}

static const char *answer(const json_t *answers, const char *key)
{
    return json_text_at(json_object_get(answers, key), 0);
}

static bool has_tool(const json_t *answers, const char *tool)
{
    const json_t *tools = json_object_get(answers, "tool");
    return strcmp(json_text_at(tools, 0), tool) == 0 || strcmp(json_text_at(tools, 1), tool) == 0;
}

static bool is_emulator(const json_t *answers)
{
    static const char *const models[] = {"google_sdk", "sdk_gphone", "Emulator",
                                         "Android SDK built for", "Cuttlefish"};
    struct span fingerprint = span_of(answer(answers, "ro.build.fingerprint"));
    bool found =
        span_starts_with(fingerprint, "generic") || span_starts_with(fingerprint, "unknown") ||
        span_contains(fingerprint, "emulator") ||
        strstr(answer(answers, "ro.product.manufacturer"), "Genymotion") ||
        *answer(answers, "ro.kernel.qemu") == '1' || *answer(answers, "ro.boot.qemu") == '1';
    for (size_t i = 0; i < COUNT_OF(models); i++)
        found |= strstr(answer(answers, "ro.product.model"), models[i]) != NULL;
    return found;
}

static void read_survey(struct span output, json_t *facts)
{
    json_t *answers = read_answers(output);
    long api = strtol(answer(answers, "ro.build.version.sdk"), NULL, 10);
    json_set_text(facts, "model", answer(answers, "ro.product.model"));
    json_set_whole(facts, "api", (double)api);
    json_set_text(facts, "fingerprint", answer(answers, "ro.build.fingerprint"));
    json_set_text(facts, "machine", answer(answers, "machine"));
    json_t *abis = json_member_array(facts, "abis");
    for (struct span rest = span_of(answer(answers, "ro.product.cpu.abilist")), abi;
         span_take_field(&rest, ',', &abi);)
        json_array_append_new(abis, json_printable(abi));
    json_object_set(facts, "loaders", json_member_array(answers, "loader"));
    json_set_text(facts, "recorder",
                  api >= PERFETTO_API && has_tool(answers, "perfetto") ? "perfetto"
                  : has_tool(answers, "atrace")                        ? "atrace"
                                                                       : "");
    json_set_flag(facts, "is_emulator", is_emulator(answers));
    json_set_flag(facts, "is_eng_build",
                  strstr(json_text(facts, "fingerprint"), ":eng/") ||
                      strcmp(answer(answers, "ro.build.type"), "eng") == 0);
    read_clusters(output, facts);
    json_decref(answers);
}

bool phone_survey(struct phone *phone, struct error *error)
{
    struct buffer output = {0};
    char *script = xprintf("%s%s", survey_script, conditions_script);
    bool answered = adb_do(&phone->link, "ask what it is", script, &output, error);
    if (answered) {
        json_decref(phone->facts);
        phone->facts = json_object();
        conditions_parse((struct span){output.data, output.length}, &phone->surveyed);
        read_survey((struct span){output.data, output.length}, phone->facts);
    }
    buffer_release(&output);
    free(script);
    return answered;
}

/* "big" is all but the slowest cluster, since the fastest is often a single core. */
char *phone_pinned_cpus(const struct phone *phone, struct error *error)
{
    const char *wanted = json_text(phone->entry, "cpus");
    if (!*wanted || is_digit(*wanted))
        return xstrdup(wanted);
    const json_t *clusters = json_object_get(phone->facts, "clusters");
    size_t count = json_array_size(clusters);
    if (count == 0 || json_number(json_array_get(clusters, count - 1), "max_khz") == 0) {
        fail_system(error,
                    "it does not tell its cores' speeds, so '%s' is unknown; give cpus as numbers",
                    wanted);
        return NULL;
    }
    size_t first = strcmp(wanted, "little") == 0 ? 0
                   : strcmp(wanted, "big") == 0  ? MIN(1, count - 1)
                                                 : count - 1;
    struct buffer list = {0};
    for (size_t i = first; i < (strcmp(wanted, "little") == 0 ? 1 : count); i++) {
        buffer_separate(&list, ",");
        buffer_add_text(&list, json_text(json_array_get(clusters, i), "cpus"));
    }
    return buffer_detach(&list);
}
