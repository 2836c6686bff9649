/* Choosing the probe for a phone, taking it there, and starting it. */
#include "runner/targets/adb/phone.h"

#include "base/clock.h"
#include "base/units.h"
#include "runner/carried_probe.h"
#include "runner/launch/probe_line.h"
#include "runner/launch/workload.h"
#include "runner/probe/protocol.h"

#include <stdlib.h>

#define PATIENCE_FOR_LAST_WORDS_NS (2 * NS_PER_S)
#define LONGEST_LAST_WORDS KIB

const char *phone_abi(const struct phone *phone)
{
    const json_t *abis = json_object_get(phone->remote.facts, "abis");
    for (size_t i = 0; i < json_array_size(abis); i++) {
        if (json_has(json_object_get(phone->remote.entry, "probe"), json_text_at(abis, i)))
            return json_text_at(abis, i);
    }
    return json_text_at(abis, 0);
}

bool phone_has_bionic(const struct phone *phone)
{
    const json_t *loaders = json_object_get(phone->remote.facts, "loaders");
    bool has = json_array_size(loaders) == 0;
    for (size_t i = 0; i < json_array_size(loaders); i++)
        has |= span_starts_with(span_of(json_text_at(loaders, i)), "/system/");
    return has;
}

/* "" if the target names none for it. */
static const char *named_probe(const struct phone *phone)
{
    return json_text(json_object_get(phone->remote.entry, "probe"), phone_abi(phone));
}

/* The caller frees the path, or NULL. */
static char *find_probe(const struct phone *phone, struct error *error)
{
    if (*named_probe(phone))
        return xstrdup(named_probe(phone));
    /* adbd also serves Linux boards. */
    if (!phone_has_bionic(phone))
        return own_probe_path();
    const char *abi = phone_abi(phone);
    char *path = carried_probe_file(abi, error);
    if (!path)
        fail_input(error,
                   "perfgate has no benchmark program (probe) for this phone's ABI, %s; build one "
                   "with the NDK as docs/reference/android.md shows, and name it in the target as "
                   "probe: {%s: PATH}",
                   abi, abi);
    return path;
}

static const char *remedy(const struct workload *workload)
{
    if (*named_probe(phone_of(workload->device)))
        return "build the target's probe from this perfgate's source, for API level 24, or remove "
               "that key to use perfgate's own";
    return json_has(workload->side, "env") || json_has(workload->side, "files")
               ? "try without the benchmark's env and files, or else report a bug with the output "
                 "of 'perfgate devices --check'"
               : "use runtime: benchmark-model, and report a bug with the output of 'perfgate "
                 "devices --check'";
}

/* The linker's complaint comes by another stream than the status, and may be behind it. */
static bool fail_to_start(const struct workload *workload, struct child *probe, struct buffer *said,
                          struct error *error)
{
    int64_t deadline_ns = clock_now_ns() + PATIENCE_FOR_LAST_WORDS_NS, status;
    while (said->length < LONGEST_LAST_WORDS && clock_now_ns() < deadline_ns &&
           child_read_both(probe, said, said))
        continue;
    child_stop(probe, 0);
    struct span words = {buffer_text(said), MIN(said->length, LONGEST_LAST_WORDS)};
    struct formatted how = {""};
    if (span_take(&words, "ended ") && span_take_integer(&words, &status))
        how = format_text(" (exit status %lld)", (long long)status);
    words = span_trim(words);
    return fail_system(
        error,
        "perfgate's benchmark program (the probe) cannot start on this phone%s, so %s was "
        "never loaded; %s%s%.*s",
        how.text, workload->runtime->name, remedy(workload), words.length > 0 ? "\n" : "",
        SPAN_ARGS(words));
}

bool phone_start_probe(const struct workload *workload, struct probe_line *probe,
                       enum child_errors errors, struct error *error)
{
    (void)errors;
    struct phone *phone = phone_of(workload->device);
    if (!phone->remote.probe &&
        !remote_deliver_probe(&phone->remote, find_probe(phone, error), error))
        return false;
    struct buffer script = {0}, said = {0};
    script_add_workload_folder(&script, workload);
    script_add_android_environment(&script, workload);
    bool started = link_start(&phone->remote.link, &probe->child, &said, error,
                              "%s%w " PROBE_IN_SHELL "; echo \"ended $?\"", script.data,
                              phone->remote.probe) &&
                   (span_starts_with(buffer_span(&said), PROBE_GREETING) ||
                    fail_to_start(workload, &probe->child, &said, error));
    buffer_release(&script);
    buffer_release(&said);
    return started;
}
