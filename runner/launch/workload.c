#include "runner/launch/workload.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/http.h"
#include "runner/config/placeholders.h"
#include "runner/config/sides.h"
#include "runner/launch/launch_values.h"
#include "runner/probe/protocol.h"
#include "runner/runtimes/genai.h"
#include "runner/runtimes/inputs.h"
#include "runner/runtimes/language.h"
#include "runner/runtimes/library.h"
#include "runner/runtimes/weights.h"
#include "runner/sources/device_files.h"
#include "runner/sources/model_cache.h"
#include "runner/sources/model_folder.h"
#include "runner/sources/sameness.h"
#include "runner/sources/side_files.h"

#include <stdlib.h>

static bool check_file(const struct config *config, const json_t *side, const json_t *path,
                       struct error *error)
{
    const char *text = json_string_value(path);
    if (!text || file_exists(text))
        return true;
    if (folder_exists(text) && path == json_at(side, "model.path"))
        return config_fail(config, path, error,
                           "'%s' is a folder with no " MODEL_FOLDER_CONFIG
                           "; name the model's file instead",
                           text);
    const char *advice = strchr(text, '\\')    ? "write paths with /"
                         : config->has_no_file ? "check the path"
                                               : "paths start from the config's folder";
    return config_fail(config, path, error, "there is no file '%s'; %s", text, advice);
}

static bool is_listed_folder(const json_t *side, const json_t *path)
{
    const json_t *listed = json_object_get(side, "files");
    bool is_listed = false;
    for (size_t i = 0; i < json_array_size(listed); i++)
        is_listed |= json_array_get(listed, i) == path;
    return is_listed && json_has(side, "command") && folder_exists(json_string_value(path));
}

bool workload_check_files(const struct config *config, const json_t *side, struct error *error)
{
    json_t *paths = side_files(side, NULL);
    bool found = true;
    for (size_t i = 0; i < json_array_size(paths) && found; i++)
        found = is_listed_folder(side, json_array_get(paths, i)) ||
                library_is_build_folder(side, json_array_get(paths, i)) ||
                device_file_may_be(config, side, json_array_get(paths, i)) ||
                check_file(config, side, json_array_get(paths, i), error);
    json_decref(paths);
    return found;
}

static bool deliver(struct workload *workload, const string_list *files, const struct sha256 *first,
                    bool keeps_layout, string_list *paths, struct error *error)
{
    const struct target *target = workload->device->target;
    for (size_t i = 0; i < files->count; i++) {
        struct sha256 digest = {0};
        if (i == 0 && first)
            digest = *first;
        else
            sha256_of_file(files->items[i], &digest, &(struct error){0});
        buffer_add_text(&workload->identity, digest.hex);
        if (!target->deliver)
            strings_add(paths, files->items[i]);
    }
    /* An app may split its arguments at spaces and know no quoting, as TFLite's benchmark does. */
    const struct delivery delivery = {*files, json_has(workload->side, "apk"), keeps_layout};
    return !target->deliver || target->deliver(workload->device, &delivery, paths, error);
}

bool workload_deliver(struct workload *workload, const string_list *files, string_list *paths,
                      struct error *error)
{
    return deliver(workload, files, NULL, false, paths, error);
}

bool workload_deliver_hashed(struct workload *workload, const string_list *files,
                             const struct sha256 *first, string_list *paths, struct error *error)
{
    return deliver(workload, files, first, false, paths, error);
}

bool workload_deliver_model(struct workload *workload, const string_list *files, string_list *paths,
                            struct error *error)
{
    return deliver(workload, files, NULL, true, paths, error);
}

static char *deliver_one(struct workload *workload, const char *path, const struct sha256 *digest,
                         struct error *error)
{
    string_list files = {0}, paths = {0};
    strings_add(&files, path);
    char *there = deliver(workload, &files, digest, false, &paths, error) && paths.count > 0
                      ? xstrdup(paths.items[0])
                      : NULL;
    strings_release(&files);
    strings_release(&paths);
    return there;
}

char *workload_deliver_one(struct workload *workload, const char *path, struct error *error)
{
    return deliver_one(workload, path, NULL, error);
}

static bool deliver_files(struct workload *workload, struct error *error)
{
    const json_t *listed = json_object_get(workload->side, "files");
    string_list files = {0}, paths = {0};
    for (size_t i = 0; i < json_array_size(listed); i++)
        strings_add(&files, json_text_at(listed, i));
    if (files.count > 0 && workload_deliver(workload, &files, &paths, error) && paths.count > 0)
        workload->files_folder = path_parent(paths.items[0]);
    strings_release(&files);
    strings_release(&paths);
    return !error->kind;
}

char *workload_fill_placeholders(const struct workload *workload, const char *written)
{
    return placeholders_fill(written, workload->side, workload->model_there);
}

static bool check_library(const struct config *config, const struct plan_case *planned,
                          const json_t *keys, struct error *error)
{
    if (runtime_of(keys)->uses_device_files && !target_of(planned->target)->is_remote)
        return check_file(config, keys, json_object_get(keys, "library"), error) &&
               check_file(config, keys, json_object_get(keys, "delegate_library"), error);
    if (!library_check_build(keys, !target_of(planned->target)->is_remote, error))
        return config_blame(config, json_object_get(keys, "library"), error);
    /* Which library a phone needs is known only once it is asked. */
    if (!runtime_of(keys)->package || json_has(keys, "library") ||
        target_of(planned->target)->is_remote)
        return true;
    char *version = library_find_version(keys, "", error);
    bool added = version != NULL;
    free(version);
    if (!added && json_has(keys, "git"))
        return error_add_place(error, "%s at commit %.12s", json_text(planned->benchmark, "name"),
                               json_text(keys, "git"));
    const json_t *place = json_object_get(keys, "runtime_version");
    return added || config_blame(config, place ? place : planned->benchmark, error);
}

bool workload_check_runtime(const struct config *config, const struct plan_case *planned,
                            enum side side, struct error *error)
{
    json_t *below = genai_onnxruntime_side(planned->sides[side]);
    bool is_ready = check_library(config, planned, planned->sides[side], error) &&
                    (!below || check_library(config, planned, below, error));
    json_decref(below);
    return is_ready;
}

void workload_set(struct workload *workload, const char *key, const char *value)
{
    buffer_printf(&workload->orders, "set %s", key);
    protocol_add_word(&workload->orders, value);
    buffer_add_char(&workload->orders, '\n');
}

void workload_set_number(struct workload *workload, const char *key, double value)
{
    buffer_printf(&workload->orders, "set %s %.0f\n", key, value);
}

void workload_set_named(struct workload *workload, const char *key, const char *name,
                        const char *value)
{
    buffer_printf(&workload->orders, "set %s", key);
    protocol_add_word(&workload->orders, name);
    protocol_add_word(&workload->orders, value);
    buffer_add_char(&workload->orders, '\n');
}

static bool find_model(struct workload *workload, const json_t *model, struct sha256 *of_file,
                       struct error *error)
{
    const char *url = json_text(model, "url"), *expected = json_text(model, "sha256");
    workload->model =
        *url ? model_cache_fetch(url, expected, error) : xstrdup(json_text(model, "path"));
    struct span content;
    if (!workload->model || !file_map(workload->model, &content, error))
        return false;

    struct sha256 digest = *of_file = sha256_of(content);
    if (model_is_folder(workload->model))
        model_folder_hash(workload->model, json_object_get(model, "weights"), &digest, error);
    char *shown = *url ? http_public_url(url) : model_name(workload->model);
    json_t *described = json_member_object(workload->description, "model");
    json_set_text(described, "name", path_name(shown));
    json_set_text(described, "sha256", digest.hex);
    json_set_whole(described, "size_bytes", (double)content.length);
    free(shown);
    bool is_pointer = span_starts_with(content, "version https://git-lfs");
    file_unmap(&content);

    if (is_pointer)
        return fail_input(error, "'%s' is a Git LFS pointer, not a model; run 'git lfs pull'",
                          workload->model);
    if (*expected && strcmp(expected, digest.hex) != 0)
        fail_input(error, "'%s' has the SHA-256 %s, not %s; correct the file or the sha256",
                   workload->model, digest.hex, expected);
    return !error->kind;
}

/* A runtime that takes weights delivers them itself, since it needs their paths. */
static void deliver_model(struct workload *workload, const struct plan_case *planned,
                          const struct sha256 *digest, struct error *error)
{
    string_list paths = {0};
    if (weights_check_download(workload, planned->list_weights, error))
        workload->model_there = deliver_one(workload, workload->model, digest, error);
    if (!error->kind && !runtime_takes(workload->runtime, "weights"))
        weights_deliver(workload, &paths, error);
    strings_release(&paths);
}

static void identify_environment(struct workload *workload)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(side_unmoved(workload->side), "env"), name, value)
        buffer_printf(&workload->identity, "%s=%s;", name, json_string_value(value));
}

static void set_environment(struct workload *workload)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(workload->side, "env"), name, value) {
        char *filled = workload_fill_placeholders(workload, json_string_value(value));
        workload_set_named(workload, "env", name, filled);
        free(filled);
    }
}

static void describe_settings(struct workload *workload)
{
    const json_t *side = workload->side;
    json_t *description = workload->description;
    json_set_text(description, "runtime", workload->runtime->name);
    if (*side_delegate(side))
        json_set_text(description, "delegate", side_delegate(side));
    json_set_flag(description, "delegate_is_default", !json_has(side, "delegate"));
    if (side_threads(side) > 0)
        json_set_whole(description, "threads", side_threads(side));
    json_copy_member(description, side, "seed");
}

static bool set_placement(struct workload *workload, struct error *error)
{
    char *cpus = workload->device->target->pinned_cpus(workload->device, error);
    if (cpus)
        workload_set(workload, "cpus", cpus);
    free(cpus);
    workload_set_number(workload, "period", (double)workload->period_ns);
    return !error->kind;
}

static bool set_fingerprint(struct workload *workload, bool has_other_surroundings,
                            struct error *error)
{
    struct buffer *identity = &workload->identity;
    const char *accepted = json_text(workload->side, "accepted_fingerprint");
    json_add_document(identity, workload->description);
    struct sha256 digest = sha256_of((struct span){identity->data, identity->length});
    if (*accepted && strncmp(digest.hex, accepted, 16) != 0)
        return fail_input(error, "its files, settings or runtime on this machine are not those "
                                 "that were accepted into the baseline; run a clean commit on this "
                                 "machine, and accept that run with 'perfgate accept'");
    /* Equal fingerprints are reported as equal sides, and code may load more than they cover. */
    if (has_other_surroundings)
        digest = sha256_of(span_of(digest.hex));
    json_set_format(workload->description, "fingerprint", "%.16s", digest.hex);
    return true;
}

bool workload_prepare(struct workload *workload, const struct plan_case *planned, enum side which,
                      struct error *error)
{
    const json_t *side = planned->sides[which], *model = json_object_get(side, "model");
    double rate = json_number(planned->benchmark, "rate");
    *workload =
        (struct workload){.side = side,
                          .runtime = runtime_of(side),
                          .device = planned->device,
                          .folder = side_folder(planned, which),
                          .timeout_ns = side_timeout_ns(side),
                          .takes_turns = planned->side_count > 1 && runtime_of(side)->stays_loaded,
                          .period_ns = rate > 0 ? (int64_t)(NS_PER_S / rate) : 0,
                          .description = json_object()};
    describe_settings(workload);
    if (workload->runtime->stays_loaded && !inputs_prepare(workload, planned, which, error))
        return false;
    /* Stored fingerprints depend on the order of the description's keys. */
    json_copy_member(workload->description, side, "signature");
    if (workload->runtime->runs_language_models)
        language_configure(workload);
    workload_set(workload, "protocol", PROTOCOL_VERSION);
    identify_environment(workload);
    struct sha256 digest;
    if (model && find_model(workload, model, &digest, error))
        deliver_model(workload, planned, &digest, error);
    if (error->kind || !set_placement(workload, error) || !deliver_files(workload, error) ||
        !workload->runtime->configure(workload, error) ||
        !launch_values_configure(workload, planned, which, error))
        return false;
    set_environment(workload);
    workload_set(workload, "folder", workload->folder);
    for (size_t i = 0; i < workload->arguments.count; i++)
        workload_set(workload, "argument", workload->arguments.items[i]);
    return set_fingerprint(
        workload, which == SIDE_OLD && side_brings_code(side) && !sameness_is_possible(planned),
        error);
}

void workload_release(struct workload *workload)
{
    free(workload->model);
    free(workload->model_there);
    free(workload->files_folder);
    strings_release(&workload->library_folders);
    free(workload->apk);
    free(workload->test_apk);
    strings_release(&workload->arguments);
    buffer_release(&workload->orders);
    buffer_release(&workload->identity);
    json_decref(workload->description);
    for (size_t i = 0; i < workload->patterns.count; i++)
        pattern_free(workload->patterns.items[i].pattern);
    free(workload->patterns.items);
    free(workload->may_be_unprinted);
    own_profile_release(&workload->profile);
    *workload = (struct workload){0};
}
