#include "base/file.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cli/command.h"
#include "runner/runtimes/aar.h"
#include "runner/runtimes/android_store.h"
#include "runner/runtimes/llama_store.h"
#include "runner/runtimes/wheel_store.h"

#include <stdlib.h>

#define WHAT_TO_ADD                                                                              \
    "give litert, executorch, onnxruntime or onnxruntime-genai, perhaps with ==VERSION, or the " \
    "path of a wheel or an AAR, or llama.cpp and the path of a build"

/* Every platform that has the version, or for NULL every version. */
static void add_rows(json_t *rows, const struct runtime *runtime, const char *const *platforms,
                     size_t most, const char *version)
{
    for (size_t at = 0; at < most && platforms[at]; at++) {
        string_list versions = {0};
        store_list(runtime, platforms[at], &versions);
        for (size_t i = 0; i < versions.count; i++) {
            if (version && strcmp(version, versions.items[i]) != 0)
                continue;
            char *library = store_library_path(runtime, platforms[at], versions.items[i]);
            json_t *row = json_append_object(rows);
            json_set_text(row, "name", runtime->name);
            json_set_text(row, "version", versions.items[i]);
            json_set_text(row, "library", library);
            if (*platforms[at])
                json_set_text(row, "abi", platforms[at]);
            free(library);
        }
        strings_release(&versions);
    }
}

static void list(json_t *rows)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        if ((*runtime)->package)
            add_rows(rows, *runtime, store_platforms, SIZE_MAX, NULL);
    }
}

/* From NAME or NAME==VERSION, where pip's name will do. NULL unless it is one that can be added. */
static const struct runtime *read_requirement(const char *requirement, const char **version)
{
    const char *equals = strstr(requirement, "==");
    char *name =
        xstrndup(requirement, equals ? (size_t)(equals - requirement) : strlen(requirement));
    const struct runtime *runtime = runtime_named(name);
    for (const struct runtime *const *each = runtimes; !runtime && *each; each++) {
        if ((*each)->package && text_same_word((*each)->package->name, name))
            runtime = *each;
    }
    free(name);
    *version = runtime && equals ? equals + 2 : "";
    return runtime && runtime->package ? runtime : NULL;
}

static void add_build(const struct runtime *runtime, const char *path, const char *name,
                      json_t *rows, struct error *error)
{
    const char *const *platform = NULL;
    char *version = path ? store_add_build(runtime, path, name, &platform, error) : NULL;
    if (version)
        add_rows(rows, runtime, platform, 1, version);
    else
        fail_input(error,
                   "perfgate cannot download %s; after its name, give the path of a build folder, "
                   "an install prefix or a release archive",
                   runtime->name);
    free(version);
}

static void add_package(const struct runtime *runtime, const char *path, const char *wanted,
                        json_t *rows, struct error *error)
{
    bool is_aar = path && span_ends_with(span_of(path), ".aar");
    const char *const *platforms = store_platforms + is_aar;
    char *version = is_aar ? store_add_aar(runtime, path, false, error)
                    : path ? store_add_wheel(runtime, path, &platforms, error)
                           : store_fetch(runtime, "", wanted, false, error);
    if (version)
        add_rows(rows, runtime, platforms, is_aar ? SIZE_MAX : 1, version);
    free(version);
}

static void add(const char *requirement, const char *path, const char *name, json_t *rows,
                struct error *error)
{
    const char *version;
    const struct runtime *runtime = read_requirement(requirement, &version);
    if (!runtime && !path &&
        (!path_is_vacant(requirement) || span_ends_with(span_of(requirement), ".whl") ||
         span_ends_with(span_of(requirement), ".aar"))) {
        runtime = store_runtime_in(requirement);
        path = requirement;
    }
    interrupt_catch_signals();
    if (!runtime)
        fail_input(error, "cannot add '%s'; " WHAT_TO_ADD, requirement);
    else if (runtime->package->comes_as_build)
        add_build(runtime, path, name ? name : version, rows, error);
    else if (name)
        fail_input(error,
                   "%s is named by its version number, and --as is only for llama.cpp builds; "
                   "leave out --as",
                   runtime->name);
    else
        add_package(runtime, path, version, rows, error);
}

static void add_for_devices(const struct arguments *arguments, json_t *rows, struct error *error)
{
    const char *const *words = arguments->words.items, *const *known = store_platforms + 1;
    const char *abi = arguments_flag(arguments, "abi"), *wanted = "";
    const struct runtime *runtime = arguments->words.count == 2 && strcmp(words[0], "add") == 0
                                        ? read_requirement(words[1], &wanted)
                                        : NULL;
    const char *maven = arguments_flag(arguments, "maven");
    while (abi && *known && !span_is(platform_family(abi), *known))
        known++;
    bool is_board = abi && platform_is_board(abi);
    if (!runtime || !*known || (is_board && !platform_has_wheels(abi))) {
        fail_input(error,
                   runtime
                       ? "--abi is one of arm64-v8a, armeabi-v7a, x86_64 and x86 for a phone; or "
                         "for a board linux-aarch64 or linux-x86_64, perhaps with its glibc, as in "
                         "linux-aarch64-glibc2.31"
                       : "--abi and --maven fetch a runtime by its name; write 'perfgate "
                         "runtimes add NAME[==VERSION]' before them");
        return;
    }
    interrupt_catch_signals();
    char *version = NULL;
    if (!is_board)
        version = android_store_fetch(runtime, wanted, abi, maven, error);
    else if (maven)
        fail_input(error, "a Maven repository has runtimes only for phones; leave out --maven");
    else if (runtime->package->comes_as_build)
        add_build(runtime, NULL, "", rows, error);
    else
        version = store_fetch(runtime, abi, wanted, false, error);
    if (version)
        add_rows(rows, runtime, is_board ? known : store_platforms + 1, is_board ? 1 : SIZE_MAX,
                 version);
    free(version);
}

/* The version may be a word of its own, as `list` prints it. Lists those that are left. */
static void remove_one(const char *requirement, const char *word, json_t *rows, struct error *error)
{
    const char *version;
    const struct runtime *runtime = read_requirement(requirement, &version);
    if (!runtime || !*version == !word)
        fail_input(error, "'runtimes remove' needs a runtime and one version; give "
                          "NAME==VERSION, from 'perfgate runtimes list'");
    else if (store_remove(runtime, word ? word : version, error))
        list(rows);
}

static void show(json_t *document, const struct arguments *arguments)
{
    const json_t *rows = json_object_get(document, "runtimes");
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        buffer_printf(&text, "%s %s  %s\n", json_text(row, "name"), json_text(row, "version"),
                      json_text(row, "library"));
    }
    if (json_array_size(rows) == 0)
        buffer_add_text(
            &text, "no runtime has been added; 'perfgate run' downloads the one that it needs\n");
    print_as_asked(arguments, json_incref(document), &text);
}

static enum exit_status manage(const struct arguments *arguments, struct error *error)
{
    const char *const *words = arguments->words.items;
    size_t count = arguments->words.count;
    json_t *document = json_object(), *rows = json_member_array(document, "runtimes");
    const char *name = arguments_flag(arguments, "as"), *last = count == 3 ? words[2] : NULL;
    if (name && (count == 0 || strcmp(words[0], "add") != 0))
        fail_input(error, "--as names a build that is being added; leave it out");
    else if (arguments_flag(arguments, "abi") || arguments_flag(arguments, "maven"))
        add_for_devices(arguments, rows, error);
    else if (count == 0 || (count == 1 && strcmp(words[0], "list") == 0))
        list(rows);
    else if (count >= 2 && strcmp(words[0], "add") == 0)
        add(words[1], last, name, rows, error);
    else if (strcmp(words[0], "add") == 0)
        fail_input(error, "'runtimes add' has nothing to add; " WHAT_TO_ADD);
    else if (strcmp(words[0], "list") == 0)
        fail_input(error, "'runtimes list' takes no argument such as '%s'; leave it out", words[1]);
    else if (strcmp(words[0], "remove") != 0)
        fail_input(error, "'runtimes' has no action '%s'; give list, add or remove", words[0]);
    else
        remove_one(count > 1 ? words[1] : "", last, rows, error);

    if (!error->kind)
        show(document, arguments);
    json_decref(document);
    return EXIT_PASSED;
}

const struct command runtimes_command = {
    .name = "runtimes",
    .usage = "[list | add NAME[==VERSION] | add [NAME] PATH | remove NAME==VERSION]",
    .summary = "List, add or remove the runtimes that run models, such as ONNX Runtime.",
    .details =
        "A run downloads the runtime that it needs, so 'add' is for working offline and for your "
        "own builds. NAME is litert, executorch, onnxruntime, onnxruntime-genai or llama.cpp. PATH "
        "is a wheel, an Android AAR, or for llama.cpp a build folder or a release archive.",
    .example = "add litert",
    .flags =
        (const struct flag[]){
            {"as", "NAME",
             "What to call an added llama.cpp build. A config's runtime_version selects it by this "
             "name."},
            {"abi", "ABI",
             "Download the runtime for a phone or board, such as arm64-v8a or linux-aarch64."},
            {"maven", "URL", "Download the runtime for phones from this Maven repository."},
            {"json", NULL, "Print the list as JSON."},
            {0},
        },
    .actions = "list add remove",
    .most_words = 3,
    .run = manage,
};
