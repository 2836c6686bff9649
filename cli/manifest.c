#include "cli/manifest.h"

#include "analyzers/gate/run_folder.h"
#include "base/clock.h"
#include "base/dates.h"
#include "base/file.h"
#include "base/json_path.h"
#include "base/random.h"
#include "base/sha256.h"
#include "base/text.h"
#include "cli/origin.h"
#include "cli/run_baseline.h"
#include "reports/report.h"
#include "runner/runner.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

void manifest_stamp(json_t *document)
{
    struct figure started = format_moment(time(NULL));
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

static void add_flag(struct buffer *line, const char *name, const char *value)
{
    buffer_printf(line, " --%s ", name);
    text_add_shell_word(line, value);
}

static void set_repeat(json_t *entry, const char *id, const struct arguments *arguments)
{
    struct buffer line = {0}, filter = {0};
    buffer_add_text(&line, "perfgate run ");
    text_add_shell_word(&line, arguments->words.items[0]);
    for (size_t i = 0; i < arguments->flags.count; i++) {
        const struct given_flag *flag = &arguments->flags.items[i];
        if (strcmp(flag->name, "set") == 0 || strcmp(flag->name, "baseline") == 0)
            add_flag(&line, flag->name, strstr(flag->value, "://") ? "***" : flag->value);
    }
    buffer_add_char(&filter, '^');
    for (const char *at = id; *at; at++)
        buffer_printf(&filter, "%s%c", strchr("\\^$.|?*+()[]{}", *at) ? "\\" : "", *at);
    buffer_add_char(&filter, '$');
    add_flag(&line, "filter", filter.data);
    json_set_text(entry, "repeat", line.data);
    buffer_release(&line);
    buffer_release(&filter);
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
    origin_note(manifest, plan->config->folder);
    if (arguments_flag(arguments, "filter"))
        json_set_text(manifest, "filter", arguments_flag(arguments, "filter"));
    if (baseline_path)
        run_baseline_name(manifest, arguments_flag(arguments, "baseline"), plan->config);
    json_set_flag(manifest, "fail_on_inconclusive",
                  !json_is_false(json_object_get(plan->config->root, "fail_on_inconclusive")));
    if (plan->split)
        json_object_set_new(manifest, "shard", describe_shard(plan, baseline_path));
    json_member_array(manifest, "cases");
    for (size_t i = 0; i < plan->cases.count; i++) {
        json_t *entry = runner_describe_case(&plan->cases.items[i]);
        set_folder(entry, plan->cases.items[i].id);
        set_repeat(entry, plan->cases.items[i].id, arguments);
        json_object_set(entry, "git", plan->cases.items[i].commits);
        if (plan->cases.items[i].is_unchanged)
            json_set_flag(entry, "unchanged", true);
        json_array_append_new(json_member_array(manifest, "cases"), entry);
    }
    return manifest;
}

static void remove_cases(const char *folder, const json_t *manifest)
{
    const json_t *cases = json_object_get(manifest, "cases");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        char *path = path_join(folder, json_text(json_array_get(cases, i), "folder"));
        folder_remove(path);
        free(path);
    }
}

/* A phone's id changes with the phones beside it, so its serial tells. */
static char *identity_of(const json_t *entry)
{
    if (!json_has(entry, "serial"))
        return xstrdup(json_text(entry, "id"));
    return xprintf("%s\n%s\n%s\n%s", json_text(entry, "benchmark"), json_text(entry, "target"),
                   json_text(entry, "serial"), json_text(entry, "settings"));
}

/* The rest of an entry says how the case is measured now. */
static void keep_names(json_t *entry, const json_t *earlier)
{
    static const char *const names[] = {"id", "title", "device", "folder", "repeat"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_copy_member(entry, earlier, names[i]);
}

static void take_up(json_t *manifest, const json_t *earlier)
{
    json_t *cases = json_object_get(manifest, "cases"), *positions = json_object(),
           *has_phones = json_object(), *entry;
    size_t i;
    json_array_foreach (cases, i, entry) {
        char *identity = identity_of(entry);
        json_set_whole(positions, identity, (double)i);
        json_set_flag(has_phones, json_text(entry, "target"), json_has(entry, "serial"));
        free(identity);
    }
    json_array_foreach (json_object_get(earlier, "cases"), i, entry) {
        char *identity = identity_of(entry);
        bool stood_for_no_phone =
            !json_has(entry, "serial") && json_flag(has_phones, json_text(entry, "target"));
        bool was_nameless = json_text_is(entry, "device", json_text(entry, "serial"));
        if (!json_has(positions, identity) && !stood_for_no_phone)
            json_array_append(cases, entry);
        else if (json_has(positions, identity) && !was_nameless)
            keep_names(json_array_get(cases, (size_t)json_number(positions, identity)), entry);
        free(identity);
    }
    if (!json_at(manifest, "shard.batch"))
        json_copy_member(json_object_get(manifest, "shard"), json_object_get(earlier, "shard"),
                         "batch");
    json_copy_member(manifest, earlier, "run_id");
    json_copy_member(manifest, earlier, "started");
    json_decref(positions);
    json_decref(has_phones);
}

/* Cases of another share would be taken up too, and be merged twice. */
static bool check_same_share(const char *folder, const json_t *manifest, const json_t *earlier,
                             struct error *error)
{
    static const char *const paths[] = {"shard.index", "shard.count", "shard.plan", "shard.deal"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const json_t *now = json_at(manifest, paths[i]), *then = json_at(earlier, paths[i]);
        if (now != then && !json_equal(now, then))
            return fail_input(error,
                              "'%s' holds another shard or another plan; resume with the same "
                              "config and flags, or leave out --resume",
                              folder);
    }
    return true;
}

bool manifest_start_folder(const char *folder, json_t *manifest, const json_t *baseline,
                           bool resumes, struct error *error)
{
    char *cases = path_join(folder, "cases"), *copy = path_join(folder, RUN_BASELINE_COPY),
         *path = path_join(folder, "run.json");
    struct error unreadable = {0};
    json_t *earlier = run_folder_read_manifest(folder, &unreadable);
    bool started = earlier || !file_exists(path) ||
                   fail_input(error, "%s, and a run would replace it; choose another --out",
                              unreadable.message);
    started =
        started && (!resumes || !earlier || check_same_share(folder, manifest, earlier, error));
    if (started) {
        if (resumes && earlier)
            take_up(manifest, earlier);
        else
            remove_cases(folder, earlier);
        reports_remove(folder);
        unlink(copy);
        started = folder_create(cases, error) &&
                  run_baseline_keep(folder, manifest, baseline, error) &&
                  json_write_file(path, manifest, error);
    }
    json_decref(earlier);
    free(cases);
    free(copy);
    free(path);
    return started;
}
