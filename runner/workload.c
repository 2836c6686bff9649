#include "runner/workload.h"

#include "base/file.h"
#include "base/http.h"
#include "base/sha256.h"
#include "runner/config/sides.h"
#include "runner/model_cache.h"
#include "runner/probe/protocol.h"
#include "runner/runtimes/store.h"

#include <stdlib.h>

static bool check_file(const struct config *config, const json_t *path, struct error *error)
{
    const char *text = json_string_value(path);
    if (!text || file_exists(text))
        return true;
    const char *advice =
        strchr(text, '\\') ? "write paths with /" : "paths start from the config's folder";
    return config_fail(config, path, error, "there is no file '%s'; %s", text, advice);
}

bool workload_check_files(const struct config *config, const json_t *side, struct error *error)
{
    bool found = check_file(config, json_at(side, "model.path"), error) &&
                 check_file(config, json_object_get(side, "library"), error);
    const char *name;
    json_t *input;
    json_object_foreach (json_object_get(side, "inputs"), name, input)
        found = found && check_file(config, json_object_get(input, "file"), error);
    return found;
}

bool workload_check_runtime(const struct config *config, const struct plan_case *planned,
                            enum side side, struct error *error)
{
    const json_t *keys = planned->sides[side];
    if (!runtime_of(keys)->package || json_has(keys, "library"))
        return true;
    char *version = store_find(runtime_of(keys), json_text(keys, "runtime_version"), error);
    bool added = version != NULL;
    free(version);
    const json_t *place = json_object_get(keys, "runtime_version");
    return added || config_blame(config, place ? place : planned->benchmark, error);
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

static bool find_model(struct workload *workload, const json_t *model, struct error *error)
{
    const char *url = json_text(model, "url"), *expected = json_text(model, "sha256");
    workload->model =
        *url ? model_cache_fetch(url, expected, error) : xstrdup(json_text(model, "path"));
    struct span content;
    if (!workload->model || !file_map(workload->model, &content, error))
        return false;

    struct sha256 digest = sha256_of(content);
    char *shown = *url ? http_public_url(url) : xstrdup(workload->model);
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
    return !*expected || strcmp(expected, digest.hex) == 0 ||
           fail_input(error, "'%s' has the SHA-256 %s, not %s; correct the file or the sha256",
                      workload->model, digest.hex, expected);
}

static bool find_library(struct workload *workload, struct error *error)
{
    if (json_has(workload->side, "library")) {
        workload->library = xstrdup(json_text(workload->side, "library"));
    } else {
        char *version =
            store_find(workload->runtime, json_text(workload->side, "runtime_version"), error);
        if (!version)
            return false;
        workload->library = store_library_path(workload->runtime, version);
        json_set_text(workload->description, "runtime_version", version);
        free(version);
    }
    struct sha256 digest;
    if (!sha256_of_file(workload->library, &digest, error))
        return false;
    json_set_text(workload->description, "library_sha256", digest.hex);
    return true;
}

static void set_environment(struct workload *workload)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(workload->side, "env"), name, value) {
        buffer_add_text(&workload->orders, "set env");
        protocol_add_word(&workload->orders, name);
        protocol_add_word(&workload->orders, json_string_value(value));
        buffer_add_char(&workload->orders, '\n');
        buffer_printf(&workload->identity, "%s=%s;", name, json_string_value(value));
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
    if (json_has(side, "signature"))
        json_set_text(description, "signature", json_text(side, "signature"));
}

bool workload_prepare(struct workload *workload, const json_t *side, const char *folder,
                      struct error *error)
{
    *workload = (struct workload){.side = side,
                                  .runtime = runtime_of(side),
                                  .folder = folder,
                                  .timeout_ns = side_timeout_ns(side),
                                  .description = json_object()};
    describe_settings(workload);
    workload_set(workload, "protocol", PROTOCOL_VERSION);
    set_environment(workload);
    const json_t *model = json_object_get(side, "model");
    if ((model && !find_model(workload, model, error)) ||
        (workload->runtime->package && !find_library(workload, error)) ||
        !workload->runtime->configure(workload, error))
        return false;

    json_add_document(&workload->identity, workload->description);
    struct span identity = {workload->identity.data, workload->identity.length};
    json_set_format(workload->description, "fingerprint", "%.16s", sha256_of(identity).hex);
    return true;
}

void workload_release(struct workload *workload)
{
    free(workload->model);
    free(workload->library);
    buffer_release(&workload->orders);
    buffer_release(&workload->identity);
    json_decref(workload->description);
    pattern_free(workload->timing);
    *workload = (struct workload){0};
}
