/* What is known of a remote machine, and how a workload is started in its shell. */
#include "runner/remote/remote.h"

#include "base/clock.h"
#include "base/file.h"
#include "runner/launch/workload.h"

#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_CALL_TIMEOUT_NS (30 * NS_PER_S)

void remote_init(struct remote *remote, const struct remote_kind *kind, const char *serial,
                 const json_t *entry)
{
    const char *name = kind->link->name;
    *remote = (struct remote){
        .kind = kind,
        .link = {.kind = kind->link,
                 .program = json_has(entry, name) ? json_text(entry, name) : name,
                 .serial = serial,
                 .timeout_ns =
                     (int64_t)json_number_or(entry, "call_timeout", DEFAULT_CALL_TIMEOUT_NS)},
        .entry = entry,
        .facts = json_object(),
        .owner = xprintf("owner-%d-%lld.", (int)getpid(), (long long)clock_now_ns())};
}

void remote_set_folder(struct remote *remote, const char *folder)
{
    set_text(&remote->folder, folder);
    set_format(&remote->work_folder, "%s/work", folder);
}

void remote_free_members(struct remote *remote)
{
    for (size_t i = 0; i < remote->delivered.count; i++) {
        free(remote->delivered.items[i].folder);
        strings_release(&remote->delivered.items[i].files.paths);
    }
    free(remote->delivered.items);
    agent_close(&remote->link.agent);
    free(remote->link.spares.items);
    json_decref(remote->facts);
    free(remote->top_khz.items);
    free(remote->folder);
    free(remote->work_folder);
    free(remote->owner);
    free(remote->probe);
}

json_t *answers_parse(struct span output)
{
    json_t *answers = json_object();
    for (struct span line, key; span_take_line(&output, &line);) {
        if (!span_take_field(&line, '=', &key))
            continue;
        char *name = span_copy(key);
        json_array_append_new(json_member_array(answers, name), json_printable(span_trim(line)));
        free(name);
    }
    return answers;
}

const char *answer_to(const json_t *answers, const char *key)
{
    return json_text_at(json_object_get(answers, key), 0);
}

const char *remote_work_folder(const struct device *device)
{
    return remote_of(device)->work_folder;
}

void remote_blame_link(struct device *device)
{
    remote_of(device)->link.broken = true;
}

void remote_keep_transcript(struct device *device, struct buffer *transcript)
{
    remote_of(device)->link.transcript = transcript;
}

void script_add_workload_folder(struct buffer *script, const struct workload *workload)
{
    const string_list *libraries = &workload->library_folders;
    const char *work = remote_work_folder(workload->device);
    script_add(script, "mkdir -p %w && cd %w || exit\n", work,
               workload->files_folder ? workload->files_folder
               : libraries->count > 0 ? libraries->items[0]
                                      : work);
}

/* Our folders come first, since a config cannot know their names. */
void script_add_search_path(struct buffer *script, const struct workload *workload,
                            const char *variable, const char *separator, const char *usual)
{
    const json_t *asked = json_object_get(json_object_get(workload->side, "env"), variable);
    struct buffer folders = {0};
    if (workload->files_folder)
        buffer_add_text(&folders, workload->files_folder);
    for (size_t i = 0; i < workload->library_folders.count; i++) {
        buffer_separate(&folders, separator);
        buffer_add_text(&folders, workload->library_folders.items[i]);
    }
    char *rest = workload_fill_placeholders(workload, asked ? json_string_value(asked) : usual);
    if (folders.length > 0)
        script_add(script, "%s=%w%w%w ", variable, folders.data, *rest ? separator : "", rest);
    free(rest);
    buffer_release(&folders);
}

void script_add_workload_environment(struct buffer *script, const struct workload *workload)
{
    const char *name;
    json_t *value;
    buffer_add_text(script, "env " WORKLOAD_MARK " ");
    json_object_foreach (json_object_get(workload->side, "env"), name, value) {
        char *filled = workload_fill_placeholders(workload, json_string_value(value));
        script_add(script, "%w=%w ", name, filled);
        free(filled);
    }
    /* Of two settings of one variable, the later holds. */
    script_add_search_path(script, workload, "LD_LIBRARY_PATH", ":",
                           json_text(remote_of(workload->device)->facts, "library_path"));
}
