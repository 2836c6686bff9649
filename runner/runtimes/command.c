/* Any other program. One run of it is one launch. */
#include "runner/runtimes/runtime.h"

#include "base/file.h"
#include "base/secrets.h"
#include "base/sha256.h"
#include "base/text.h"
#include "runner/runtimes/timing.h"
#include "runner/sources/side_files.h"

#include <stdlib.h>

static bool check(const struct config *config, const json_t *side, struct error *error)
{
    const json_t *command = json_object_get(side, "command");
    const char *program = json_text_at(command, 0);
    if (!*program || (json_array_size(command) == 1 && strstr(program, " -")))
        return config_fail(config, command, error,
                           "a command is a list of a program and its "
                           "arguments; write [./bench, --fast], or [sh, -c, '...'] for a shell");
    return timing_check(config, json_object_get(side, "timing"), false, error);
}

/*
 * On a phone or board, a word that starts with ./ or ../ is a file of ours, and goes there too. So
 * is a program such as build/bench.
 */
static char *word_for(struct workload *workload, const char *written, size_t position,
                      struct error *error)
{
    char *word = workload_fill_placeholders(workload, written),
         *path = path_join(workload->folder, word);
    bool is_ours = span_starts_with(span_of(word), "./") ||
                   span_starts_with(span_of(word), "../") ||
                   (position == 0 && *word != '/' && strchr(word, '/'));
    struct sha256 digest;
    if (workload->device->target->deliver && is_ours && file_exists(path)) {
        free(word);
        word = workload_deliver_one(workload, path, error);
    } else if (position < PROGRAM_WORDS && file_exists(path) &&
               sha256_of_file(path, &digest, &(struct error){0})) {
        /* A baseline must notice when the program, or a script that it is given, has changed. */
        buffer_add_text(&workload->identity, digest.hex);
    }
    free(path);
    return word;
}

static bool configure(struct workload *workload, struct error *error)
{
    const json_t *command = json_object_get(workload->side, "command");
    const json_t *written = json_object_get(workload->side, "command_as_written");
    struct buffer shown = {0};
    for (size_t i = 0; i < json_array_size(command) && !error->kind; i++) {
        strings_take(&workload->arguments, word_for(workload, json_text_at(command, i), i, error));
        const char *word = json_text_at(written ? written : command, i),
                   *unmoved = json_text_at(json_at(side_unmoved(workload->side), "command"), i);
        char *public = secrets_redacted(word), *filled = secrets_redacted(unmoved);
        buffer_separate(&shown, " ");
        text_add_shell_word(&shown, public);
        /* Another value of a variable makes another workload, but another token does not. */
        if (strcmp(word, unmoved) != 0)
            buffer_add_text(&workload->identity, filled);
        free(public);
        free(filled);
    }
    json_set_text(workload->description, "command", buffer_text(&shown));
    buffer_release(&shown);
    workload->run_without_probe = workload->device->target->run_program;
    return !error->kind && timing_configure(workload, error);
}

const struct runtime command_runtime = {
    .name = "command",
    .required_key = "command",
    .keys = "command timing files metrics",
    .default_delegate = "",
    .check = check,
    .configure = configure,
};
