#include "base/file.h"
#include "base/sha256.h"
#include "base/text.h"
#include "base/units.h"
#include "runner/config/sides.h"
#include "runner/runtimes/runtime.h"
#include "runner/workload.h"

#include <stdlib.h>

static bool check_timing(const struct config *config, const json_t *source, struct error *error)
{
    struct pattern *pattern = pattern_compile(json_string_value(source), error);
    bool captures = pattern && pattern_group_count(pattern) > 0;
    pattern_free(pattern);
    return captures || config_fail(config, source, error,
                                   "the pattern has no group for the time; "
                                   "put brackets around the number, as in 'took ([0-9.]+) ms'");
}

static bool check(const struct config *config, const json_t *side, struct error *error)
{
    const json_t *command = json_object_get(side, "command");
    const char *program = json_text_at(command, 0);
    if (!*program || (json_array_size(command) == 1 && strstr(program, " -")))
        return config_fail(config, command, error,
                           "a command is a list of a program and its "
                           "arguments; write [./bench, --fast], or [sh, -c, '...'] for a shell");
    const json_t *pattern = json_at(side, "timing.pattern");
    return !pattern || check_timing(config, pattern, error);
}

static char *fill_placeholders(const struct workload *workload, const char *written)
{
    struct buffer word = {0};
    for (struct span rest = span_of(written); rest.length > 0;) {
        if (workload->model && span_take(&rest, "{model}")) {
            buffer_add_text(&word, workload->model);
        } else if (side_threads(workload->side) > 0 && span_take(&rest, "{threads}")) {
            buffer_printf(&word, "%d", side_threads(workload->side));
        } else {
            buffer_add_char(&word, *rest.data);
            span_skip(&rest, 1);
        }
    }
    return buffer_detach(&word);
}

/* A baseline must notice when the program, or a script that it is given, has changed. */
static void note_if_program(struct workload *workload, const char *word, size_t position)
{
    char *path = path_join(workload->folder, word);
    struct error ignored = {0};
    struct sha256 digest;
    if (position < 2 && file_exists(path) && sha256_of_file(path, &digest, &ignored))
        buffer_add_text(&workload->identity, digest.hex);
    free(path);
}

static bool configure(struct workload *workload, struct error *error)
{
    const json_t *command = json_object_get(workload->side, "command");
    struct buffer shown = {0};
    workload_set(workload, "folder", workload->folder);
    for (size_t i = 0; i < json_array_size(command); i++) {
        char *word = fill_placeholders(workload, json_text_at(command, i));
        workload_set(workload, "argument", word);
        note_if_program(workload, word, i);
        free(word);
        buffer_separate(&shown, " ");
        text_add_shell_word(&shown, json_text_at(command, i));
    }
    json_set_text(workload->description, "command", buffer_text(&shown));
    buffer_release(&shown);

    const json_t *timing = json_object_get(workload->side, "timing");
    if (!timing)
        return true;
    json_set_text(workload->description, "timing", json_text(timing, "pattern"));
    workload->timing_unit_ns = quantity_unit(QUANTITY_DURATION, json_text(timing, "unit"));
    workload->timing = pattern_compile(json_text(timing, "pattern"), error);
    return workload->timing != NULL;
}

const struct runtime command_runtime = {
    .name = "command",
    .required_key = "command",
    .default_delegate = "",
    .check = check,
    .configure = configure,
};
