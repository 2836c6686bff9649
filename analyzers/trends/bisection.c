/* The commands that would find what caused a change in a history. */
#include "analyzers/trends/study.h"
#include "base/json_path.h"
#include "base/text.h"

#include <stdlib.h>

static void add_flag(struct buffer *line, const char *name, struct span value)
{
    char *word = span_copy(value);
    buffer_printf(line, " --%s%c", name, *word == '-' ? '=' : ' ');
    text_add_printable_shell_word(line, word);
    free(word);
}

/* False if the two ends are the same, or one is unknown. */
static bool add_command(string_list *commands, const char *config, const char *id,
                        const struct span ends[2], const char *more)
{
    if (ends[0].length == 0 || ends[1].length == 0 || span_equals(ends[0], ends[1]))
        return false;
    struct buffer line = {0};
    buffer_printf(&line, "perfgate bisect %s", *config == '-' ? "./" : "");
    text_add_printable_shell_word(&line, *config ? config : "CONFIG");
    add_flag(&line, "good", ends[0]);
    add_flag(&line, "bad", ends[1]);
    buffer_add_text(&line, more);
    add_flag(&line, "filter", span_of(id));
    strings_take(commands, buffer_detach(&line));
    return true;
}

static struct span revision_of(const struct dated_value *value)
{
    enum { SHORT_HASH = 12, WHOLE_HASH = 40 };
    struct span commit = span_of(value->commit);
    if (span_ends_with(commit, "-dirty"))
        commit.length -= strlen("-dirty");
    if (commit.length >= WHOLE_HASH && strspn(commit.data, "0123456789abcdef") == commit.length)
        commit.length = SHORT_HASH;
    return commit;
}

void bisection_add_commands(string_list *commands, const struct dated_series *dated,
                            const struct trend_change *change)
{
    const size_t indices[] = {change->from.index, change->to.index};
    json_t *origins[2];
    struct span commits[2], versions[2];
    for (size_t i = 0; i < 2; i++) {
        const struct dated_value *value = &dated->values[indices[i]];
        origins[i] = json_loads(or_empty(value->origin), 0, NULL);
        commits[i] = revision_of(value);
        /* GenAI's goes on to name the runtime below it. */
        const char *version = json_text(origins[i], "runtime_version");
        versions[i] = (struct span){version, strcspn(version, " ")};
    }
    char *config = path_from_text(json_text(origins[1], "config"));
    bool is_runtime = json_text_is(origins[0], "runtime", json_text(origins[1], "runtime")) &&
                      add_command(commands, config, dated->name, versions, " --runtime");
    if (!change->same_workload &&
        !(is_runtime && json_text_is(origins[0], "model", json_text(origins[1], "model"))))
        add_command(commands, config, dated->name, commits, "");
    free(config);
    json_decref(origins[0]);
    json_decref(origins[1]);
}
