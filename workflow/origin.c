#include "workflow/origin.h"

#include "base/clock.h"
#include "base/dates.h"
#include "base/file.h"
#include "base/git.h"
#include "base/json_path.h"
#include "base/random.h"
#include "reports/publish/place.h"

#include <stdlib.h>
#include <unistd.h>

void origin_stamp(struct run_origin *run)
{
    struct random random = {(uint64_t)clock_read_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40};
    set_text(&run->started, format_moment(time(NULL)).text);
    set_format(&run->run_id, "%s-%06x", run->started, (unsigned)(random_next(&random) >> 40));
}

/* From the commit's own text, since in a shallow clone git's other commands hide them. */
static string_list parents_of(const char *folder, const char *commit)
{
    char *text = git_ask(folder, GIT_WORDS("cat-file", "commit", commit), NULL);
    string_list parents = {0};
    for (struct span rest = span_of(text ? text : ""), line;
         span_take_field(&rest, '\n', &line) && line.length > 0;) {
        if (span_take(&line, "parent "))
            add_line(&parents, "%.*s", SPAN_ARGS(line));
    }
    free(text);
    return parents;
}

static void note_commit_of_ci(struct run_origin *run)
{
    json_t *place = place_from_ci();
    const char *commit = json_text(place, "commit");
    size_t digits = strspn(commit, "0123456789abcdef");
    if (!commit[digits] && (digits == 40 || digits == 64))
        set_text(&run->commit, commit);
    json_decref(place);
}

static void note_config(struct run_origin *run, const struct config *config)
{
    char *prefix = git_ask(config->folder, GIT_WORDS("rev-parse", "--show-prefix"), NULL);
    if (!prefix)
        return;
    size_t length = strlen(prefix) - span_ends_with(span_of(prefix), "\n");
    char *path = xprintf("%.*s%s", (int)length, prefix, path_name(config->source));
    set_path(&run->config_in_repository, path);
    free(path);
    free(prefix);
}

void origin_note(struct run_origin *run, const struct config *config)
{
    const char *folder = config->folder ? config->folder : ".";
    char *commit = git_commit_of(folder, "HEAD", &(struct error){0});
    if (!commit) {
        note_commit_of_ci(run);
        return;
    }
    if (config->folder)
        note_config(run, config);
    /* A baseline that was accepted and not yet committed changes no workload. */
    const char *named = path_name(json_text(config->root, "baseline"));
    char *baseline = xprintf(":(top,exclude,glob)**/%s", *named ? named : "*.baseline.json"),
         *changes = git_ask(folder,
                            GIT_WORDS("--no-optional-locks", "status", "--porcelain", "-uno", "--",
                                      ":/", baseline),
                            NULL);
    set_text(&run->commit, commit);
    strings_release(&run->commit_parents);
    run->commit_parents = parents_of(folder, commit);
    run->uncommitted_changes = tristate_of(!changes || *changes);
    free(changes);
    free(baseline);
    free(commit);
}
