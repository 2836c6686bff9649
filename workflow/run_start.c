#include "cli/manifest.h"

#include "analyzers/cases/measured.h"
#include "base/clock.h"
#include "base/dates.h"
#include "base/file.h"
#include "base/json_path.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/sha256.h"
#include "base/text.h"
#include "cli/earlier_cases.h"
#include "cli/origin.h"
#include "cli/repeat.h"
#include "cli/resume.h"
#include "cli/run_baseline.h"
#include "runner/runner.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void manifest_stamp(json_t *document)
{
    struct formatted started = format_moment(time(NULL));
    struct random random = {(uint64_t)clock_read_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40};
    json_set_text(document, "started", started.text);
    json_set_format(document, "run_id", "%s-%06x", started.text,
                    (unsigned)(random_next(&random) >> 40));
}

/* Readable, safe on any file system, and unique through the hash. */
static void set_folder(json_t *entry, const char *id)
{
    enum { LONGEST_STEM = 80 };
    char *stem = xstrndup(id, LONGEST_STEM);
    for (char *at = stem; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    json_set_format(entry, "folder", "cases/%s-%.8s", stem, sha256_of(span_of(id)).hex);
    free(stem);
}

static json_t *describe_shard(const struct plan *plan, const char *baseline_path)
{
    json_t *shard = json_copy(plan->split);
    struct sha256 digest;
    if (baseline_path && sha256_of_file(baseline_path, &digest, &(struct error){0}))
        json_set_format(shard, "baseline_sha256", "%.16s", digest.hex);
    return shard;
}

json_t *manifest_build(const struct plan *plan, const struct arguments *arguments,
                       const char *baseline_path)
{
    json_t *manifest = json_pack("{s:i}", "format_version", RUN_FORMAT_VERSION);
    manifest_stamp(manifest);
    json_set_path(manifest, "config", arguments->words.items[0]);
    origin_note(manifest, plan->config);
    if (arguments_flag(arguments, "filter"))
        json_set_text(manifest, "filter", arguments_flag(arguments, "filter"));
    if (baseline_path)
        run_baseline_name(manifest, arguments, plan->config);
    json_set_flag(manifest, "fail_on_inconclusive",
                  !json_is_false(json_object_get(plan->config->root, "fail_on_inconclusive")));
    if (plan->split)
        json_object_set_new(manifest, "shard", describe_shard(plan, baseline_path));
    json_object_set(manifest, "config_cases", plan->config_ids);
    json_member_array(manifest, "cases");
    for (size_t i = 0; i < plan->cases.count; i++) {
        json_t *entry = runner_describe_case(&plan->cases.items[i]);
        set_folder(entry, plan->cases.items[i].id);
        repeat_set(entry, plan->cases.items[i].id, arguments);
        json_object_set(entry, "git", plan->cases.items[i].commits);
        if (plan->cases.items[i].is_unchanged)
            json_set_flag(entry, "unchanged", true);
        json_array_append_new(json_member_array(manifest, "cases"), entry);
    }
    return manifest;
}

/* Anything else in a case's folder, such as an excerpt or notes, was put there by the user. */
static bool is_a_cases_file(const char *name)
{
    return strcmp(name, "case.json") == 0 || strcmp(name, "samples.json") == 0 ||
           span_starts_with(span_of(name), "new.") || span_starts_with(span_of(name), "old.") ||
           span_starts_with(span_of(name), ".perfgate-");
}

void manifest_remove_case(const char *case_folder)
{
    int descriptor = open(case_folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (!listing) {
        stop_if_memory_ran_out();
        unlink(case_folder);
        return;
    }
    /* First, since it says that the case is whole. */
    unlinkat(descriptor, "case.json", 0);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (is_a_cases_file(entry->d_name))
            unlinkat(descriptor, entry->d_name, 0);
    }
    closedir(listing);
    rmdir(case_folder);
}

/* A filter must not cost the user the rest of a fuller run. */
static bool settle_earlier_run(const struct out_folder *out, json_t *manifest,
                               const json_t *earlier, bool resumes, struct error *error)
{
    json_t *list = earlier_cases_list(earlier);
    json_object_del(manifest, "other_cases");
    if (arguments_flag(out->arguments, "filter"))
        earlier_cases_spare(manifest, list);
    size_t others = json_array_size(json_object_get(manifest, "other_cases"));
    if (others > 0)
        progress_note("%s keeps %zu case%s of an earlier run outside the filter; add --resume to "
                      "report %s too",
                      out->path, others, plural(others), others == 1 ? "it" : "them");
    bool is_fuller = earlier && !json_has(earlier, "other_cases");
    bool settled = (others == 0 ? out_folder_drop_fuller(out, error)
                                : !is_fuller || out_folder_keep_fuller(out, error)) &&
                   earlier_cases_remove(out->path, list, manifest, resumes, error);
    json_decref(list);
    return settled;
}

bool manifest_start(struct out_folder *out, json_t *manifest, const json_t *baseline,
                    const struct plan *resumed, struct error *error)
{
    if (!out_folder_create(out, error))
        return false;
    char *cases = path_join(out->path, "cases"), *path = path_join(out->path, "run.json");
    json_t *earlier = run_folder_read_manifest(out->path, &(struct error){0});
    json_set_text(manifest, "command", out->arguments->command->name);
    out_folder_name(out, manifest);
    run_baseline_note(manifest, baseline);
    /* In this order, a stop at any point leaves no file that run.json does not own. */
    bool started =
        run_baseline_check_copy(out->path, earlier, error) &&
        (!resumed || !earlier || resume_take_up(manifest, earlier, resumed, out, error)) &&
        settle_earlier_run(out, manifest, earlier, resumed, error) &&
        (json_has(manifest, "baseline_kept") || run_baseline_keep(out->path, NULL, error)) &&
        json_write_file(path, manifest, error) && folder_create(cases, error) &&
        run_baseline_keep(out->path, baseline, error);
    json_decref(earlier);
    free(cases);
    free(path);
    return started;
}
