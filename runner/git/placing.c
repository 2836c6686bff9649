#include "runner/git/placing.h"

#include "runner/config/options.h"
#include "runner/config/placeholders.h"
#include "runner/git/commit_model.h"
#include "runner/git/copies.h"
#include "runner/runtimes/runtime.h"
#include "runner/sources/code_files.h"
#include "runner/sources/model_folder.h"
#include "runner/sources/side_files.h"

#include <stdlib.h>

static bool has_stopped(const struct placing *placing)
{
    return placing->error->kind || placing->mismatch.kind || placing->lacks_file;
}

static bool open_tree(struct placing *placing)
{
    return placing->tree->top ||
           tree_open(placing->tree, placing->commit, placing->lock, placing->error);
}

const char *placing_name_then(struct placing *placing, const char *key, const char *name)
{
    return placing->is_todays || json_has(placing->given, key)
               ? commit_name_for(placing->commit, name)
               : name;
}

static void add_name(const struct placing *placing, const char *path, json_t *names)
{
    const char *name = placing_name_of(placing, path);
    if (name)
        json_object_set_new_nocheck(names, name, json_true());
}

/* With whatever a link leads to, which is handed over just as well. */
static void add_names(const struct placing *placing, const json_t *side, const char *key,
                      json_t *names)
{
    json_t *paths = side_files(side, key);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        char *real = path_resolved(json_text_at(paths, i));
        add_name(placing, json_text_at(paths, i), names);
        add_name(placing, real, names);
        free(real);
    }
    json_decref(paths);
}

/* What the commit's link leads to, in place of what today's does. */
static void add_link_target(const struct placing *placing, json_t *names)
{
    const char *name =
        placing_name_of(placing, json_string_value(json_at(placing->side, "model.path")));
    struct span object = span_of(name ? json_text(placing->commit->files, name) : "");
    char *target =
        span_take(&object, GIT_LINK_MODE " ")
            ? git_ask(checkout_of(placing)->top, GIT_WORDS("cat-file", "blob", object.data), NULL)
            : NULL;
    if (target) {
        char *path = xprintf("%s/%.*s%s", checkout_of(placing)->top, (int)(path_name(name) - name),
                             name, target);
        add_name(placing, path, names);
        free(path);
    }
    free(target);
}

static json_t *handed_names(const struct placing *placing)
{
    const json_t *sides[] = {placing->side, placing->planned->chosen};
    json_t *names = json_object();
    if (json_has(placing->side, "command") && !placeholders_pass_on(placing->side, "model"))
        return names;
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        add_names(placing, sides[i], "model", names);
        add_names(placing, sides[i], "inputs", names);
    }
    add_link_target(placing, names);
    return names;
}

static bool is_model(const char *name)
{
    return runtime_for_file(name) != runtimes[0] || span_ends_with(span_of(name), ".tflite");
}

/* Whether a program could be built from it. */
static bool may_be_source(const char *name)
{
    static const char *const pages[] = {".md", ".rst", ".png", ".jpg", ".svg", ".gitignore"};
    bool may_be = !is_model(name);
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        may_be &= !span_ends_with(span_of(name), pages[i]);
    return may_be;
}

/* The first difference beside perfgate's own files and those that are handed over, or NULL. */
static const char *find_change(const struct placing *placing, const char *product)
{
    const struct checkout *checkout = checkout_of(placing);
    json_t *handed = handed_names(placing), *value;
    const char *name, *found = NULL;
    json_object_foreach (placing->commit->differences, name, value) {
        bool is_source = may_be_source(name) && (json_has(placing->commit->files, name) ||
                                                 checkout_tracks(checkout, name));
        if (!found && !json_has(handed, name) && !checkout_is_perfgates(checkout, name) &&
            !(placing->config_name && strcmp(name, placing->config_name) == 0) &&
            (!product || is_source))
            found = name;
    }
    json_decref(handed);
    return found;
}

const char *placing_environment_of(const struct placing *placing, const char *name)
{
    for (size_t length = 0; name[length];) {
        length += 1 + strcspn(name + length + 1, "/");
        const char *folder = checkout_keep(checkout_of(placing), xstrndup(name, length));
        if (code_is_environment(checkout_path_of(checkout_of(placing), folder)))
            return folder;
    }
    return NULL;
}

/* Whether it looks made from the repository's sources. A link that leads out is an installed tool.
 */
static bool is_product(const struct placing *placing, const char *key, const char *name)
{
    const char *path = checkout_path_of(checkout_of(placing), name);
    return placing_name_of(placing, checkout_keep(checkout_of(placing), path_resolved(path))) &&
           !placing_environment_of(placing, name) &&
           (code_is_in(path) || is_model(name) ||
            (side_key_is_code(key) && strcmp(key, "files") != 0));
}

/* If not, the two sides have files of their own already. */
static bool serves_today(const struct placing *placing, const char *name)
{
    const struct plan_case *planned = placing->planned;
    json_t *names = json_object();
    string_list paths = {0};
    add_names(placing, planned->chosen, NULL, names);
    side_list_command_files(planned->chosen, planned->folder, &paths);
    for (size_t i = 0; i < paths.count; i++)
        add_name(placing, paths.items[i], names);
    bool serves =
        json_has(names, name) || folder_exists(checkout_path_of(checkout_of(placing), name));
    strings_release(&paths);
    json_decref(names);
    return serves;
}

static bool may_share_model(struct placing *placing, const char *name, bool is_tracked)
{
    if (is_tracked && json_has(placing->against, "model"))
        return fail_input(placing->error,
                          "that commit has no '%s'; choose another revision or model", name);
    if (is_tracked && placing->is_todays)
        return !(placing->lacks_file = true);
    if (is_tracked)
        return fail_input(
            &placing->mismatch,
            "that commit has no file '%s'; name the old model with against: {model: FILE}", name);
    return json_has(placing->against, "model") || !serves_today(placing, name) ||
           fail_input(placing->error,
                      "'%s' is neither in that commit nor tracked now; add it to git, or name the "
                      "old model with against: {model: FILE}",
                      name);
}

bool placing_may_share(struct placing *placing, const char *key, const char *name)
{
    bool is_tracked = checkout_tracks(checkout_of(placing), name);
    if (path_is_vacant(checkout_path_of(checkout_of(placing), name)))
        return fail_input(json_has(placing->against, key) ? placing->error : &placing->mismatch,
                          "that commit has no '%s', and neither has your checkout; put the file "
                          "there, or set %s under against",
                          name, key);
    if (strcmp(key, "model") == 0)
        return may_share_model(placing, name, is_tracked);
    if (json_has(placing->given, key) || !is_product(placing, key, name))
        return true;
    if (is_tracked && placing->is_todays)
        return !(placing->lacks_file = true);
    const char *source = is_tracked ? name : find_change(placing, name);
    return !source || !serves_today(placing, name) ||
           fail_input(&placing->mismatch,
                      "'%s' is not in that commit, and today's copy may be built from sources that "
                      "have changed, such as '%s'; add a build key to the benchmark, so that each "
                      "commit is built, or name the old version's file, as in against: {%s: ...}",
                      name, source, key);
}

static bool has_folder(const struct commit *commit, const char *folder)
{
    const char *name;
    json_t *entry;
    bool has = false;
    json_object_foreach (commit->files, name, entry)
        has |= path_within(folder, name) != name;
    return has;
}

static const char *fetch(struct placing *placing, const char *name, bool needs_neighbours)
{
    const struct commit *commit = placing->commit;
    if (!needs_neighbours && commit_has_same(commit, name))
        return checkout_path_of(commit->checkout, name);
    if (!needs_neighbours && !listing_has_submodule_above(commit->files, name))
        return copies_fetch(commit, name, placing->error);
    /* A whole tree is too dear for finding out that it lacks the file. */
    bool may_hold = json_has(commit->files, name) || placing->tree->top ||
                    listing_has_submodule_above(commit->files, name) || has_folder(commit, name) ||
                    copies_fetch(commit, name, placing->error);
    return may_hold && open_tree(placing) && tree_holds(placing->tree, name)
               ? placing_join(placing, placing->tree->top, name)
               : NULL;
}

/* False if the commit lacks the file. */
static bool place_file(struct placing *placing, const char *key, json_t *value,
                       bool needs_neighbours)
{
    const char *name = placing_name_of(placing, json_string_value(value)),
               *copy = name
                           ? fetch(placing, placing_name_then(placing, key, name), needs_neighbours)
                           : NULL;
    if (copy)
        json_string_set_nocheck(value, copy);
    return copy || !name;
}

static void place_or_share(struct placing *placing, const char *key, json_t *value,
                           bool needs_neighbours)
{
    const char *name = placing_name_of(placing, json_string_value(value));
    if (name && !has_stopped(placing) && !place_file(placing, key, value, needs_neighbours) &&
        !placing->error->kind)
        placing_may_share(placing, key, name);
}

/* Unless all are as in the checkout, the model and its weights get a folder of their own. */
static void gather_weights(struct placing *placing, json_t *path, const char *name, json_t *named)
{
    struct commit *commit = placing->commit;
    json_t *copies = json_object(), *size;
    const char *location;
    bool is_same = commit_has_same(commit, name);
    /* The checkout may have files that a folder reads only if they are there. */
    json_t *todays = is_same ? placing->planned->list_weights(json_string_value(path)) : NULL;
    is_same &= json_equal(todays, named);
    json_decref(todays);
    json_object_set_new_nocheck(copies, name, json_string_nocheck(name));
    json_object_foreach (named, location, size) {
        char *weights = xprintf("%.*s%s", (int)(path_name(name) - name), name, location);
        if (*location == '/' || strstr(location, "../"))
            fail_input(&placing->mismatch,
                       "that commit's model keeps weights outside its own folder; name the old "
                       "model with against: {model: FILE}");
        is_same &= commit_has_same(commit, weights);
        json_object_set_new_nocheck(copies, weights, json_string_nocheck(weights));
        free(weights);
    }
    json_t *file;
    json_object_foreach (is_same ? NULL : copies, location, file) {
        const char *copy = has_stopped(placing)
                               ? NULL
                               : copies_fetch(commit, json_string_value(file), placing->error);
        if (copy)
            json_string_set_nocheck(file, copy);
        else
            fail_input(&placing->mismatch,
                       "the old model's weights, '%s', are not in git; add them to git, or name a "
                       "copy of the old model under against",
                       json_string_value(file));
    }
    char *folder = is_same || has_stopped(placing) ? NULL : copies_gather(copies, placing->error);
    if (folder)
        json_string_set_nocheck(path, placing_join(placing, folder, name));
    free(folder);
    json_decref(copies);
}

/* Those that the model names are found beside it again. Today's that came later are left out. */
static void place_beside_model(struct placing *placing, json_t *model, const char *key,
                               const json_t *named)
{
    json_t *value = json_object_get(model, key), *files = json_array(), *kept = json_array();
    if (json_array_extend(files, value) != 0)
        json_array_append(files, value);
    for (size_t i = 0; i < json_array_size(files) && !has_stopped(placing); i++) {
        json_t *file = json_array_get(files, i), *size;
        const char *location;
        bool is_named = false;
        json_object_foreach ((json_t *)named, location, size)
            is_named |= strcmp(path_name(location), path_name(json_string_value(file))) == 0;
        const char *name = placing_name_of(placing, json_string_value(file));
        if (!is_named && (place_file(placing, "model", file, false) ||
                          (!checkout_tracks(checkout_of(placing), name) &&
                           placing_may_share(placing, "model", name))))
            json_array_append(kept, file);
    }
    if (json_array_size(kept) == 0)
        json_object_del(model, key);
    else if (json_is_array(value))
        json_object_set(model, key, kept);
    json_decref(kept);
    json_decref(files);
}

static void place_model(struct placing *placing, bool needs_neighbours)
{
    json_t *model = json_object_get(placing->side, "model"), *path = json_object_get(model, "path");
    const char *name = placing_name_of(placing, json_string_value(path));
    if (name && folder_exists(json_string_value(path)))
        fail_input(placing->error, "'%s' is a folder; name a file", name);
    const char *then = name ? placing_name_then(placing, "model", name) : NULL;
    if (name)
        place_or_share(placing, "model", path, needs_neighbours);
    bool is_in_tree =
        placing->tree->top && path &&
        path_within(placing->tree->top, json_string_value(path)) != json_string_value(path);
    bool is_folder = then && !is_in_tree && model_is_folder(then);
    weights_lister *list = placing->planned->list_weights;
    json_t *named = !name || has_stopped(placing) ? NULL
                    : is_folder ? commit_model_list(placing->commit, then, list, placing->error)
                                : list(json_string_value(path));
    if (then && json_object_size(named) > 0 && !is_in_tree &&
        (is_folder || json_has(placing->commit->files, then)))
        gather_weights(placing, path, then, named);
    static const char *const beside[] = {"weights", "etrecord", "vela"};
    for (size_t i = 0; i < COUNT_OF(beside); i++)
        place_beside_model(placing, model, beside[i], named);
    json_decref(named);
}

/* Only the very command that the user runs today may run among the user's files. */
static bool must_move(const struct placing *placing, bool has_changes)
{
    const json_t *todays = placing->planned->chosen, *env = json_object_get(todays, "env"),
                 *own_env = json_object_get(placing->side, "env");
    const char *here = placing_name_of(placing, placing->planned->folder),
               *there = placing_name_of(placing, placing->folder);
    bool is_todays =
        here && there && strcmp(here, there) == 0 && (env == own_env || json_equal(env, own_env)) &&
        json_equal(json_object_get(todays, "command"), json_object_get(placing->side, "command"));
    return json_has(placing->side, "command") && (has_changes || !is_todays);
}

void placing_move_side(struct placing *placing)
{
    json_t *side = placing->side;
    bool has_changes = side_brings_code(side) && find_change(placing, NULL),
         moves = must_move(placing, has_changes);
    const char *model = placing_name_of(placing, json_string_value(json_at(side, "model.path")));
    bool is_model_same = model && commit_has_same(placing->commit, model);
    if (moves && open_tree(placing))
        placing_move_command(placing, !target_of(placing->planned->target)->is_remote);
    if (!has_stopped(placing))
        place_model(placing, moves || (json_has(side, "command") && !is_model_same));
    for (const struct option *option = benchmark_options; option->key; option++) {
        json_t *paths = strcmp(option->key, "model") == 0 ? NULL : side_files(side, option->key);
        bool is_code = side_key_is_code(option->key);
        for (size_t i = 0; i < json_array_size(paths) && (moves || has_changes || !is_code); i++)
            place_or_share(placing, option->key, json_array_get(paths, i), is_code);
        json_decref(paths);
    }
}
