#include "runner/sources/side_files.h"

#include "base/environment.h"
#include "base/file.h"
#include "runner/config/options.h"
#include "runner/sources/code_files.h"

#include <stdlib.h>

static const char *const code_keys[] = {"library", "program", "delegate_library", "files",
                                        "onnxruntime"};

static void add_paths(const struct option *option, json_t *value, json_t *paths);

static void add_paths_of_one(const struct option *option, json_t *value, json_t *paths)
{
    if (option->type == OPTION_PATH)
        json_array_append(paths, value);
    for (const struct option *field = option->fields; value && field && field->key; field++)
        add_paths(field, json_object_get(value, field->key), paths);
}

static void add_paths(const struct option *option, json_t *value, json_t *paths)
{
    const char *name;
    json_t *item;
    if (option->flags & OPTION_NAMED) {
        json_object_foreach (value, name, item)
            add_paths_of_one(option, item, paths);
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            add_paths_of_one(option, json_array_get(value, i), paths);
    } else {
        add_paths_of_one(option, value, paths);
    }
}

json_t *side_files(const json_t *side, const char *key)
{
    json_t *paths = json_array();
    for (const struct option *option = benchmark_options; option->key; option++) {
        if (!(option->flags & OPTION_BOTH_SIDES) && (!key || strcmp(key, option->key) == 0))
            add_paths(option, json_object_get(side, option->key), paths);
    }
    return paths;
}

bool side_key_is_code(const char *key)
{
    bool is_code = false;
    for (size_t i = 0; i < COUNT_OF(code_keys); i++)
        is_code |= strcmp(key, code_keys[i]) == 0;
    return is_code;
}

bool side_brings_code(const json_t *side)
{
    bool brings = json_has(side, "command");
    for (size_t i = 0; i < COUNT_OF(code_keys); i++) {
        const json_t *value = json_object_get(side, code_keys[i]);
        brings |= json_is_object(value) ? json_has(value, "library") : value != NULL;
    }
    return brings;
}

const char *side_folder(const struct plan_case *planned, enum side side)
{
    const char *own = json_text(planned->sides[side], "folder");
    return *own ? own : planned->folder;
}

const json_t *side_unmoved(const json_t *side)
{
    return json_has(side, "unmoved") ? json_object_get(side, "unmoved") : side;
}

const char *side_word_value(const char *word)
{
    size_t name_length = strcspn(word, "=/ ");
    return word[name_length] == '=' ? word + name_length + 1 : word;
}

const char *side_variable(const json_t *side, const char *name)
{
    const json_t *env = json_object_get(side, "env");
    return json_has(env, name) ? json_text(env, name) : env_or(name, "");
}

char *side_find_program(const json_t *side, const char *folder)
{
    const char *name = json_text_at(json_object_get(side, "command"), 0),
               *search = side_variable(side, "PATH");
    if (!*name || strchr(name, '/'))
        return NULL;
    for (struct span rest = span_of(search), entry; span_take_field(&rest, ':', &entry);) {
        char *written = xprintf("%.*s%s%s", SPAN_ARGS(entry), entry.length ? "/" : "", name),
             *path = path_join(folder, written);
        free(written);
        if (code_is_file(path))
            return path;
        free(path);
    }
    return NULL;
}

static void add_if(bool (*is_wanted)(const char *), const char *folder, struct span written,
                   string_list *paths)
{
    char *name = span_copy(written), *path = path_join(folder, name);
    if (is_wanted(path))
        strings_add(paths, path);
    free(path);
    free(name);
}

/* Inside a script, a file that is no code is as likely to be its output. */
static void add_word(const char *word, const char *folder, string_list *paths)
{
    size_t before = paths->count;
    add_if(file_exists, folder, span_of(side_word_value(word)), paths);
    bool is_whole = paths->count > before;
    for (size_t length; !is_whole && *word; word += MAX(length, 1)) {
        length = strcspn(word, PATH_DELIMITERS);
        add_if(code_is_file, folder, (struct span){word, length}, paths);
    }
}

void side_list_command_files(const json_t *side, const char *folder, string_list *paths)
{
    const json_t *command = json_object_get(side, "command");
    char *program = side_find_program(side, folder);
    if (program)
        strings_take(paths, program);
    for (size_t i = 0; i < json_array_size(command); i++)
        add_word(json_text_at(command, i), folder, paths);
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(side, "env"), name, value)
        add_word(json_string_value(value), folder, paths);
}
