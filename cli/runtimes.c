#include "base/file.h"
#include "base/interrupt.h"
#include "cli/command.h"
#include "runner/runtimes/aar.h"

#include <stdlib.h>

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

static bool add(const char *requirement, const char *wheel, json_t *rows, struct error *error)
{
    const char *equals = strstr(requirement, "==");
    char *name =
        xstrndup(requirement, equals ? (size_t)(equals - requirement) : strlen(requirement));
    const struct runtime *runtime = runtime_named(name);
    free(name);
    if (!runtime && !wheel &&
        (file_exists(requirement) || span_ends_with(span_of(requirement), ".whl") ||
         span_ends_with(span_of(requirement), ".aar"))) {
        runtime = store_runtime_in(requirement);
        wheel = requirement;
    }
    if (!runtime || !runtime->package)
        return fail_input(error,
                          "cannot add '%s'; give litert, executorch or onnxruntime, perhaps with "
                          "==VERSION, or the path of a wheel or an AAR",
                          requirement);

    interrupt_catch_signals();
    bool is_aar = wheel && span_ends_with(span_of(wheel), ".aar");
    char *version = is_aar  ? store_add_aar(runtime, wheel, error)
                    : wheel ? store_add_wheel(runtime, wheel, error)
                            : store_add_with_pip(runtime, equals ? equals + 2 : "", error);
    if (version)
        add_rows(rows, runtime, store_platforms + is_aar, is_aar ? SIZE_MAX : 1, version);
    free(version);
    return !error->kind;
}

static void show(const json_t *document, const struct arguments *arguments)
{
    const json_t *rows = json_object_get(document, "runtimes");
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        buffer_printf(&text, "%s %s  %s\n", json_text(row, "name"), json_text(row, "version"),
                      json_text(row, "library"));
    }
    if (json_array_size(rows) == 0)
        buffer_add_text(&text, "no runtime has been added; run 'perfgate runtimes add litert'\n");
    print_as_asked(arguments, document, &text);
}

static enum exit_status manage(const struct arguments *arguments, struct error *error)
{
    const char *const *words = arguments->words.items;
    size_t count = arguments->words.count;
    json_t *document = json_object(), *rows = json_member_array(document, "runtimes");
    if (count == 0 || (count == 1 && strcmp(words[0], "list") == 0))
        list(rows);
    else if (count >= 2 && strcmp(words[0], "add") == 0)
        add(words[1], count == 3 ? words[2] : NULL, rows, error);
    else if (strcmp(words[0], "add") == 0)
        fail_input(error, "'runtimes add' has nothing to add; give litert, executorch or "
                          "onnxruntime, or the path of a wheel or an AAR");
    else if (strcmp(words[0], "list") == 0)
        fail_input(error, "'runtimes list' has no use for '%s'; leave it out", words[1]);
    else
        fail_input(error, "'runtimes' has no action '%s'; give list or add", words[0]);

    if (!error->kind)
        show(document, arguments);
    json_decref(document);
    return EXIT_PASSED;
}

const struct command runtimes_command = {
    .name = "runtimes",
    .usage = "[list | add NAME[==VERSION] | add [NAME] WHEEL|AAR]",
    .summary = "List the runtimes, or add litert, executorch or onnxruntime by pip or from a file.",
    .example = "add litert",
    .flags =
        (const struct flag[]){
            {"json", NULL, "Print them as JSON."},
            {0},
        },
    .actions = "list add",
    .most_words = 3,
    .run = manage,
};
