/* A command that runs in a commit's tree, and what it needs there of the checkout. */
#include "runner/git/placing.h"

#include "runner/git/python_sources.h"
#include "runner/sources/code_files.h"
#include "runner/sources/side_files.h"

#include <stdlib.h>
#include <unistd.h>

/* Into a folder that git holds in part, as a folder of data with a README. */
static void share_ignored_data(struct placing *placing, const char *name)
{
    const struct checkout *checkout = checkout_of(placing);
    string_list ignored = {0};
    git_list(checkout->top,
             GIT_WORDS("--literal-pathspecs", "ls-files", "-z", "--others", "--ignored",
                       "--exclude-standard", "--directory", "--", name),
             &ignored, &(struct error){0});
    for (size_t i = 0; i < ignored.count && !placing->error->kind; i++) {
        const char *path = checkout_path_of(checkout, ignored.items[i]),
                   *child = checkout_name_of(checkout, path);
        if (child && !code_is_in(path) && !strstr(child, "__pycache__"))
            tree_share(placing->tree, child, placing->error);
    }
    strings_release(&ignored);
}

static void share(struct placing *placing, const char *key, const char *name)
{
    const char *environment = placing_environment_of(placing, name);
    if (placing_may_share(placing, key, name))
        tree_share(placing->tree, environment ? environment : name, placing->error);
}

static bool leads_to_config(const struct placing *placing, const char *name)
{
    const char *config = checkout_of(placing)->config_name;
    return !*name || path_within(name, config) != config;
}

/* From the tree, by way of the root. It stays relative, since only such a word goes to a phone. */
static const char *way_out(const struct placing *placing, const char *path)
{
    struct buffer way = {0};
    for (const char *at = json_text(placing->side, "folder"); (at = strchr(at, '/')); at++)
        buffer_add_text(&way, "../");
    buffer_add_text(&way, path + 1);
    return checkout_keep(checkout_of(placing), buffer_detach(&way));
}

/* The top may have spaces in its path, and be reached through a link. */
static size_t length_of_path(const struct placing *placing, const char *text)
{
    const char *const folders[] = {checkout_of(placing)->top, placing->planned->folder};
    size_t length = 0;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (span_starts_with(span_of(text), folders[i]))
            length = MAX(length, strlen(folders[i]));
    }
    return length + strcspn(text + length, PATH_DELIMITERS);
}

/* What a build did not make must be missed, and not be found in the checkout. */
static const char *place_unmade(const struct placing *placing, const char *name, const char *text)
{
    bool moves = *text == '/' && !text[length_of_path(placing, text)] &&
                 !placing_environment_of(placing, name) && !tree_shares(placing->tree, name);
    return moves ? placing_join(placing, placing->tree->top, name) : NULL;
}

/* What to write in place of a text that may be a path, or NULL to leave it. */
static const char *place_path(struct placing *placing, const char *key, const char *text)
{
    const char *path = placing_join(placing, placing->folder, text),
               *name = *text ? placing_name_of(placing, path) : NULL;
    bool is_here = *text && (file_exists(path) || folder_exists(path)), is_absolute = *text == '/';
    if (!name)
        return is_here && !is_absolute ? way_out(placing, path) : NULL;
    const char *then = placing_name_then(placing, key, name);
    if (tree_holds(placing->tree, then)) {
        const char *there = placing_join(placing, placing->tree->top, then);
        if (!placing->is_built && folder_exists(there) && !leads_to_config(placing, name))
            share_ignored_data(placing, name);
        return is_absolute ? there : then != name ? way_out(placing, there) : NULL;
    }
    if (placing->is_built)
        return place_unmade(placing, name, text);
    if (is_here && is_absolute)
        placing_may_share(placing, key, name);
    /* A folder of programs may be where the command builds its own. */
    else if (is_here && (!folder_exists(path) || strcmp(key, "files") == 0 ||
                         code_is_environment(path) || !code_is_in(path)))
        share(placing, key, name);
    return NULL;
}

static const char *find_in_tree(const struct placing *placing, const char *path)
{
    const char *name = placing_name_of(placing, path);
    return name && tree_holds(placing->tree, name) ? placing_join(placing, placing->tree->top, name)
                                                   : NULL;
}

static void share_environment(struct placing *placing, const char *text)
{
    const char *name = placing_name_of(placing, placing_join(placing, placing->folder, text)),
               *environment = name ? placing_environment_of(placing, name) : NULL;
    if (environment)
        tree_share(placing->tree, environment, placing->error);
}

/*
 * The paths inside a script or a list. A relative one may be something that the script makes, so
 * only installed packages are shared for it. With no key, nothing is checked or shared.
 */
static char *place_within(struct placing *placing, const char *key, const char *text)
{
    struct buffer out = {0};
    while (*text) {
        size_t length = MAX(length_of_path(placing, text), 1);
        char *part = xstrndup(text, length);
        const char *moved = NULL;
        if (*part == '/')
            moved = key ? place_path(placing, key, part) : find_in_tree(placing, part);
        else if (key && !placing->is_built && strchr(part, '/'))
            share_environment(placing, part);
        buffer_add_text(&out, moved ? moved : part);
        text += length;
        free(part);
    }
    return buffer_detach(&out);
}

static void place_word(struct placing *placing, const char *key, json_t *word)
{
    const char *whole = json_string_value(word), *value = side_word_value(whole),
               *moved = place_path(placing, key, value);
    char *text = moved ? xprintf("%.*s%s", (int)(value - whole), whole, moved)
                       : place_within(placing, key, whole);
    json_string_set_nocheck(word, text);
    free(text);
}

/* A variable such as PYTHONPATH would lead the commit's script back to today's files. */
static void place_inherited(struct placing *placing)
{
    for (char **variable = environ; *variable; variable++) {
        size_t length = strcspn(*variable, "=");
        char *name = xstrndup(*variable, length);
        const char *value = *variable + length + ((*variable)[length] == '=');
        bool loads_code = strcmp(name, "PYTHONPATH") == 0 || strcmp(name, "LD_LIBRARY_PATH") == 0 ||
                          (placing->is_built && strcmp(name, "PATH") == 0);
        char *moved =
            json_has(json_object_get(placing->side, "env"), name) || strcmp(name, "HOME") == 0
                ? NULL
                : place_within(placing, loads_code ? "env" : NULL, value);
        if (moved && strcmp(moved, value) != 0)
            json_object_set_new_nocheck(json_member_object(placing->side, "env"), name,
                                        json_string_nocheck(moved));
        free(moved);
        free(name);
    }
}

/* So would a package that was installed from the checkout. PYTHONPATH is searched before it. */
static void place_python_sources(struct placing *placing, const string_list *folders)
{
    for (size_t i = 0; i < folders->count; i++) {
        const char *there = find_in_tree(placing, folders->items[i]),
                   *search = side_variable(placing->side, "PYTHONPATH");
        if (there)
            json_object_set_new(
                json_member_object(placing->side, "env"), "PYTHONPATH",
                json_string_nocheck(checkout_keep(
                    checkout_of(placing), xprintf("%s%s%s", search, *search ? ":" : "", there))));
    }
}

static void enter_tree(struct placing *placing)
{
    const char *name = placing_name_of(placing, placing->folder),
               *folder = name && *name ? placing_join(placing, placing->tree->top, name)
                                       : placing->tree->top;
    folder_create(folder, placing->error);
    json_object_set_new(placing->side, "folder", json_string_nocheck(folder));
    json_object_set_new(placing->side, "tree", json_string_nocheck(placing->tree->top));
}

static void share_listed(struct placing *placing)
{
    const json_t *listed = json_object_get(placing->side, "files");
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *name = placing_name_of(placing, json_text_at(listed, i));
        if (name && !tree_holds(placing->tree, placing_name_then(placing, "files", name)))
            share(placing, "files", name);
        else if (name && *name)
            share_ignored_data(placing, name);
    }
}

void placing_move_command(struct placing *placing, bool inherits)
{
    json_t *side = placing->side, *word;
    const char *name;
    size_t i;
    string_list sources = {0};
    if (!json_at(placing->against, "env.PYTHONPATH"))
        python_sources_list(side, placing->folder, &sources);
    json_object_set_new(side, "unmoved", json_deep_copy(side));
    enter_tree(placing);
    if (!placing->is_built)
        share_listed(placing);
    char *program = side_find_program(side, placing->folder);
    if (program)
        place_path(placing, "command", program);
    free(program);
    json_array_foreach (json_object_get(side, "command"), i, word)
        place_word(placing, "command", word);
    json_object_foreach (json_object_get(side, "env"), name, word)
        place_word(placing, "env", word);
    if (inherits) {
        place_inherited(placing);
        place_python_sources(placing, &sources);
    }
    strings_release(&sources);
}
