#include "cli/origin.h"

#include "base/git.h"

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

void origin_note(json_t *document, const char *folder)
{
    char *commit = git_commit_of(folder, "HEAD", &(struct error){0});
    if (!commit)
        return;
    char *changes = ask_git(folder, (const char *const[]){"--no-optional-locks", "status",
                                                          "--porcelain", "-uno", NULL});
    json_object_set_new(document, "commit", json_string(commit));
    json_object_set_new(document, "commit_parents", parents_of(folder, commit));
    json_set_flag(document, "uncommitted_changes", !changes || *changes);
    free(changes);
    free(commit);
}
