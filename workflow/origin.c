#include "cli/origin.h"

#include "base/file.h"
#include "base/git.h"
#include "base/json_path.h"
#include "reports/publish/place.h"

#include <stdlib.h>

static char *ask_git(const char *folder, const char *const *arguments)
{
    return git_run((struct git_call){.folder = folder, .arguments = arguments}, &(struct error){0});
}

/* From the commit's own text, since in a shallow clone git's other commands hide them. */
static json_t *parents_of(const char *folder, const char *commit)
{
    char *text = ask_git(folder, (const char *const[]){"cat-file", "commit", commit, NULL});
    json_t *parents = json_array();
    for (struct span rest = span_of(text ? text : ""), line;
         span_take_field(&rest, '\n', &line) && line.length > 0;) {
        if (span_take(&line, "parent "))
            json_array_append_new(parents, json_stringn(line.data, line.length));
    }
    free(text);
    return parents;
}

static void note_commit_of_ci(json_t *document)
{
    json_t *place = place_from_ci();
    const char *commit = json_text(place, "commit");
    size_t digits = strspn(commit, "0123456789abcdef");
    if (!commit[digits] && (digits == 40 || digits == 64))
        json_copy_member(document, place, "commit");
    json_decref(place);
}

static void note_config(json_t *document, const struct config *config)
{
    char *prefix =
        ask_git(config->folder, (const char *const[]){"rev-parse", "--show-prefix", NULL});
    if (!prefix)
        return;
    size_t length = strlen(prefix) - span_ends_with(span_of(prefix), "\n");
    char *path = xprintf("%.*s%s", (int)length, prefix, path_name(config->source));
    json_set_path(document, "config_in_repository", path);
    free(path);
    free(prefix);
}

void origin_note(json_t *document, const struct config *config)
{
    const char *folder = config->folder ? config->folder : ".";
    char *commit = git_commit_of(folder, "HEAD", &(struct error){0});
    if (!commit) {
        note_commit_of_ci(document);
        return;
    }
    if (config->folder)
        note_config(document, config);
    char *changes = ask_git(folder, (const char *const[]){"--no-optional-locks", "status",
                                                          "--porcelain", "-uno", NULL});
    json_object_set_new(document, "commit", json_string(commit));
    json_object_set_new(document, "commit_parents", parents_of(folder, commit));
    json_set_flag(document, "uncommitted_changes", !changes || *changes);
    free(changes);
    free(commit);
}
