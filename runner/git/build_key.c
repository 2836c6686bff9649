#include "runner/git/build_key.h"

#include "base/file.h"
#include "runner/git/build_cache.h"
#include "runner/runtimes/matches.h"
#include "runner/sources/side_files.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A script may read any variable, so all count but those that name a terminal or a CI's job. */
static bool is_passing(const char *variable)
{
    static const char *const starts[] = {
        "_=",       "PWD=",    "OLDPWD=",    "SHLVL=",        "TERM",         "COLUMNS=",
        "LINES=",   "TMUX",    "STY=",       "WINDOW",        "SSH_",         "XDG_SESSION",
        "DISPLAY=", "DBUS_",   "VSCODE_",    "GPG_TTY=",      "GIT_",         "PERFGATE_",
        "CI_",      "GITHUB_", "GITLAB_",    "GITEA_",        "FORGEJO_",     "RUNNER_",
        "ACTIONS_", "CIRCLE_", "BUILDKITE_", "SLURM",         "JENKINS_",     "HUDSON_",
        "JOB_",     "RUN_",    "BUILD_ID=",  "BUILD_NUMBER=", "BUILD_TAG=",   "BUILD_URL=",
        "SYSTEMD_", "JOURNAL", "INVOCATION", "BUILD_DISPLAY", "EXECUTOR_NUMB"};
    bool is_listed = false;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        is_listed |= span_starts_with(span_of(variable), starts[i]);
    return is_listed;
}

static void add_variables(struct buffer *out)
{
    json_t *kept = json_object();
    for (char **variable = environ; *variable; variable++) {
        if (!is_passing(*variable))
            json_object_set_new(kept, sha256_of(span_of(*variable)).hex, json_true());
    }
    char *sorted = json_dumps(kept, JSON_SORT_KEYS);
    buffer_add_text(out, sorted ? sorted : "");
    free(sorted);
    json_decref(kept);
}

/* Installing a compiler, a library or a Python package changes the time of one of these. */
static void add_tools(struct buffer *out)
{
    static const char *const beside[] = {".", "../lib/python*/*-packages",
                                         "../lib/python3/dist-packages", "../lib/*-linux-gnu*"};
    string_list paths = {0};
    for (struct span rest = span_of(side_variable(NULL, "PATH")), entry;
         span_take_field(&rest, ':', &entry);) {
        char *folder = span_copy(entry);
        for (size_t i = 0; i < COUNT_OF(beside) && *folder == '/'; i++)
            matches_list(folder, beside[i], &paths);
        free(folder);
    }
    struct stat status;
    for (size_t i = 0; i < paths.count; i++) {
        if (stat(paths.items[i], &status) == 0)
            buffer_printf(out, "%lld.%ld\n", (long long)status.st_mtim.tv_sec,
                          status.st_mtim.tv_nsec);
    }
    strings_release(&paths);
}

/* Such as a checkpoint or a toolchain's file. */
static void add_outside_file(struct buffer *out, const struct checkout *checkout,
                             const char *folder, struct span written)
{
    char *text = span_copy(written), *path = path_join(folder, text);
    if (!checkout_name_of(checkout, path) && file_exists(path))
        build_cache_add_state(out, path);
    free(path);
    free(text);
}

struct build_key build_key(const struct commit *commit, const json_t *edits, const json_t *build,
                           const char *folder)
{
    const json_t *command = json_object_get(build, "command"),
                 *needs = json_object_get(build, "needs");
    struct buffer text = {0};
    buffer_printf(&text, "%s\n%s\n%s\n", commit->checkout->top, commit->id,
                  or_empty(checkout_name_of(commit->checkout, folder)));
    const char *name;
    json_t *edit;
    json_object_foreach ((json_t *)edits, name, edit)
        buffer_printf(&text, "%s %s\n", name, json_string_value(edit));
    for (size_t i = 0; i < json_array_size(command); i++)
        buffer_add(&text, json_text_at(command, i), strlen(json_text_at(command, i)) + 1);
    for (size_t i = 0; i < json_array_size(needs); i++)
        buffer_printf(&text, "needs %s\n", json_text_at(needs, i));
    struct build_key key = {.sources = sha256_of(buffer_span(&text))};
    for (size_t i = 0; i < json_array_size(command); i++) {
        const char *word = json_text_at(command, i);
        add_outside_file(&text, commit->checkout, folder, span_of(side_word_value(word)));
        for (size_t length; *word; word += MAX(length, 1)) {
            length = strcspn(word, PATH_DELIMITERS);
            add_outside_file(&text, commit->checkout, folder, (struct span){word, length});
        }
    }
    for (size_t i = 0; i < json_array_size(needs); i++)
        build_cache_add_state(&text, json_text_at(needs, i));
    add_variables(&text);
    add_tools(&text);
    key.whole = sha256_of(buffer_span(&text));
    buffer_release(&text);
    return key;
}
