/* The ssh target: Linux boards, which need only a shell. */
#include "runner/targets/ssh/board.h"

#include "runner/config/config.h"
#include "runner/recorders/recorder.h"

#include <ctype.h>
#include <stdlib.h>

/* clang-format off */
static const struct option options[] = {
    {.key = "host", .type = OPTION_TEXT, .flags = OPTION_LIST,
     .help = "The boards to use, each as your ssh knows it: pi@bench-1, ssh://pi@bench-1:2222, or a name from its config."},
    {.key = "folder", .type = OPTION_TEXT, .fallback = "/var/tmp, else /tmp",
     .help = "A folder on each board, in which perfgate makes a subfolder for its files."},
    {.key = "allow", .type = OPTION_CHOICE, .flags = OPTION_LIST, .choices = CHOICES(HARDWARE_TROUBLES),
     .help = "Conditions in which to measure anyway. Otherwise perfgate refuses the device, or waits for it."},
    {.key = "power_rails", .type = OPTION_TEXT, .flags = OPTION_LIST,
     .help = "The power sensors of a board to add up for energy, by their labels. Do not list a sensor whose reading another listed sensor includes."},
    REMOTE_OPTIONS,
    {.key = "ssh", .type = OPTION_PATH, .fallback = "the one in PATH", .help = "The ssh program."},
    {0},
};
/* clang-format on */

/* ssh may put a name or a user into a shell's command, or into the arguments of another ssh. */
static bool is_plain(const char *host)
{
    bool plain = *host != '\0';
    for (const char *at = host; *at; at++) {
        bool starts_part = at == host || strchr("@/[", at[-1]);
        plain &=
            isalnum((unsigned char)*at) || strchr("._@:/[]%", *at) || (*at == '-' && !starts_part);
    }
    /* ssh would decode %XX in the user of a URL. */
    const char *percent = strchr(host, '%');
    return plain && !(percent && strchr(percent, '@'));
}

static bool check(const struct config *config, const json_t *entry, struct error *error)
{
    const json_t *hosts = json_object_get(entry, "host");
    if (json_array_size(hosts) == 0)
        return config_fail(config, entry, error,
                           "a target of type ssh needs its boards; add host: [pi@bench-1]");
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const char *host = json_text_at(hosts, i);
        if (!is_plain(host))
            return config_fail(
                config, json_array_get(hosts, i), error,
                "'%s' is not a host's name; write pi@bench-1 or ssh://pi@bench-1:2222, "
                "and put ssh's options in ~/.ssh/config",
                host);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(host, json_text_at(hosts, earlier)) == 0)
                return config_fail(config, json_array_get(hosts, i), error,
                                   "the board '%s' is listed twice; keep one", host);
        }
    }
    return true;
}

static struct hardware *hardware_of(const struct device *device)
{
    return board_of(device) ? &board_of(device)->hardware : NULL;
}

static void describe(const struct device *device, json_t *environment)
{
    remote_describe(device, environment);
    if (!board_of(device) || !json_has(remote_of(device)->facts, "system"))
        return;
    const json_t *facts = remote_of(device)->facts;
    if (*json_text(facts, "model"))
        json_set_text(environment, "device", json_text(facts, "model"));
    json_copy_member(environment, facts, "system");
    hardware_describe(hardware_of(device), environment);
}

static bool start_probe(const struct workload *workload, struct probe_line *probe,
                        enum child_errors errors, struct error *error)
{
    struct remote *remote = remote_of(workload->device);
    if (!remote_check_lock(remote, error))
        return false;
    struct buffer script = {0};
    script_add_workload_folder(&script, workload);
    buffer_add_text(&script, "exec ");
    script_add_workload_environment(&script, workload);
    script_add(&script, "%w " PROBE_IN_SHELL, or_empty(remote->probe));
    probe->channel = channel_start(
        &remote->link.agent, errors == CHILD_ERRORS_TERMINAL ? USE_PROBE_ON_TERMINAL : USE_PROBE,
        script.data);
    buffer_release(&script);
    /* The first of a setting holds, and the workload's own folder is one of the host's. */
    line_send(probe, "set folder .\n");
    return true;
}

static const char *platform(const struct device *device)
{
    return board_of(device) ? hardware_platform(hardware_of(device)) : "";
}

static bool read_conditions(struct device *device, bool waits, struct conditions *conditions,
                            struct error *error)
{
    return remote_check_lock(remote_of(device), error) &&
           hardware_conditions(hardware_of(device), waits, conditions, error);
}

static const char *throttling_remedy(const struct device *device)
{
    return hardware_remedy(hardware_of(device));
}

static void read_ahead(const struct device *device)
{
    if (json_object_size(hardware_of(device)->signs) > 0)
        link_script_ahead(&remote_of(device)->link, hardware_signs_script);
}

static json_t *facts(const struct device *device)
{
    json_t *all = json_deep_copy(remote_of(device)->facts);
    hardware_describe(hardware_of(device), all);
    return all;
}

static bool list(const struct device *device, json_t *listed, struct error *refusal)
{
    json_t *all = facts(device);
    json_object_update(listed, all);
    json_decref(all);
    json_set_text(listed, "records", "operators, scheduling and memory");
    char *probe = hardware_probe(hardware_of(device), refusal);
    free(probe);
    return !refusal->kind;
}

static void add_text(struct buffer *out, const json_t *listed)
{
    const char *model = json_text(listed, "model");
    buffer_printf(out, "  %s%s%s", model, *model ? ", " : "", json_text(listed, "system"));
    cores_add_text(out, listed);
    buffer_printf(out, "\n  folder     %s\n  records    %s", json_text(listed, "folder"),
                  json_text(listed, "records"));
}

static bool records_memory(const struct device *device)
{
    (void)device;
    return true;
}

static const struct diagnostics diagnostics = {
    .transcript_name = "ssh.log",
    .list = list,
    .add_text = add_text,
    .facts = facts,
    .records_memory = records_memory,
    .keep_transcript = remote_keep_transcript,
    .own_steps = (const struct own_step[]){{0}},
};

const struct target ssh_target = {
    .type = "ssh",
    .noun = "board",
    .names_key = "host",
    .options = options,
    .measured_keys = CHOICES("probe", "power_rails"),
    .recorder = &host_recorder,
    .is_remote = true,
    .names_cpus = true,
    .has_agent = true,
    .check = check,
    .discover = boards_discover,
    .describe = describe,
    .pinned_cpus = remote_pinned_cpus,
    .start_probe = start_probe,
    .work_folder = remote_work_folder,
    .free_state = board_free,
    .claim = remote_claim,
    .release = remote_release,
    .deliver = remote_deliver,
    .fetch = remote_fetch,
    .hash_file = remote_hash_file,
    .platform = platform,
    .check_library = hardware_check_library,
    .explain_missing_library = hardware_explain_missing_library,
    .blame_link = remote_blame_link,
    .recover = remote_recover,
    .conditions = read_conditions,
    .throttling_remedy = throttling_remedy,
    .read_ahead = read_ahead,
    .hardware = hardware_of,
    .diagnostics = &diagnostics,
};
