#include "runner/runtimes/weights.h"

#include "base/file.h"
#include "base/folder_copy.h"

#include <stdlib.h>

static bool is_among(const json_t *listed, const char *path)
{
    for (size_t i = 0; i < json_array_size(listed); i++) {
        if (folder_is_same(json_text_at(listed, i), path))
            return true;
    }
    return false;
}

static bool check_named(const char *model, const char *name, const char *file, struct error *error)
{
    char *padded = xprintf("/%s/", name);
    bool leaves = *name == '/' || strstr(padded, "/../");
    free(padded);
    if (leaves)
        return fail_input(error,
                          "'%s' keeps weights in '%s', outside its own folder; export it again "
                          "with its external data beside it",
                          model, name);
    return file_exists(file) ||
           fail_input(error,
                      "'%s' keeps weights in '%s', which is missing; put it beside the model",
                      model, name);
}

static bool complete_side(struct plan_case *planned, enum side side, json_t *known,
                          struct error *error)
{
    json_t *model = json_object_get(planned->sides[side], "model"), *size;
    const json_t *listed = json_object_get(model, "weights");
    const char *path = json_text(model, "path"), *name;
    if (!json_has(known, path))
        json_object_set_new_nocheck(known, path, planned->list_weights(path));
    json_t *weights = json_array();
    json_array_extend(weights, (json_t *)listed);
    char *folder = path_parent(path);
    json_object_foreach (json_object_get(known, path), name, size) {
        char *file = path_join(folder, name);
        if (check_named(path, name, file, error) && !is_among(listed, file))
            json_array_append_new(weights, json_string_nocheck(file));
        free(file);
    }
    if (json_array_size(weights) > json_array_size(listed)) {
        /* Cases share their sides, and sides their models. */
        json_t *own = json_copy(planned->sides[side]), *whole = json_copy(model);
        json_object_set(whole, "weights", weights);
        json_object_set_new(own, "model", whole);
        json_decref(planned->sides[side]);
        planned->sides[side] = own;
    }
    free(folder);
    json_decref(weights);
    return !error->kind;
}

bool weights_complete_case(struct plan_case *planned, json_t *known, struct error *error)
{
    bool is_whole = true;
    for (enum side side = 0; is_whole && side < planned->side_count; side++)
        is_whole = !json_at(planned->sides[side], "model.path") ||
                   complete_side(planned, side, known, error);
    return is_whole;
}

bool weights_complete(struct plan *plan, struct error *error)
{
    json_t *known = json_object();
    for (size_t i = 0; i < plan->cases.count && !error->kind; i++) {
        struct plan_case *planned = &plan->cases.items[i];
        if (!weights_complete_case(planned, known, error))
            config_blame(plan->config, planned->benchmark, error);
    }
    json_decref(known);
    return !error->kind;
}

bool weights_check_download(const struct workload *workload, weights_lister *list,
                            struct error *error)
{
    if (!list || !json_at(workload->side, "model.url") || json_at(workload->side, "model.weights"))
        return true;
    json_t *named = list(workload->model);
    if (json_object_size(named) > 0)
        fail_input(error,
                   "the model keeps weights in '%s', but a url downloads only one file; download "
                   "the model and its weights yourself, and give the model's path",
                   json_object_iter_key(json_object_iter(named)));
    json_decref(named);
    return !error->kind;
}

static bool add_size(json_t *model, const char *path, struct error *error)
{
    struct span content;
    if (file_map(path, &content, error) && span_starts_with(content, "version https://git-lfs"))
        fail_input(error, "'%s' is a Git LFS pointer, not weights; run 'git lfs pull'", path);
    json_set_whole(model, "size_bytes", json_number(model, "size_bytes") + (double)content.length);
    file_unmap(&content);
    return !error->kind;
}

bool weights_deliver(struct workload *workload, string_list *paths, struct error *error)
{
    const json_t *listed = json_at(workload->side, "model.weights");
    if (json_array_size(listed) == 0)
        return true;
    json_t *model = json_object_get(workload->description, "model");
    string_list files = {0}, there = {0};
    for (size_t i = 0;
         i < json_array_size(listed) && add_size(model, json_text_at(listed, i), error); i++)
        strings_add(&files, json_text_at(listed, i));
    strings_add(&files, workload->model);
    bool delivered = !error->kind && workload_deliver_model(workload, &files, &there, error);
    if (delivered) {
        free(workload->model_there);
        workload->model_there = there.items[--there.count];
    }
    for (size_t i = 0; paths && i < there.count; i++)
        strings_add(paths, there.items[i]);
    strings_release(&there);
    strings_release(&files);
    return delivered;
}
