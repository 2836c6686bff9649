#include "base/file.h"
#include "base/interrupt.h"
#include "cli/command.h"
#include "runner/runtimes/store.h"

#include <stdlib.h>

static void add_row(json_t *rows, const struct runtime *runtime, const char *version)
{
    char *library = store_library_path(runtime, version);
    json_t *row = json_append_object(rows);
    json_set_text(row, "name", runtime->name);
    json_set_text(row, "version", version);
    json_set_text(row, "library", library);
    free(library);
}

static void list(json_t *rows)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        version_list versions = {0};
        if ((*runtime)->package)
            store_list(*runtime, &versions);
        for (size_t i = 0; i < versions.count; i++)
            add_row(rows, *runtime, versions.items[i]);
        version_list_release(&versions);
    }
}

static bool add(const char *wish, const char *wheel, json_t *rows, struct error *error)
{
    const char *equals = strstr(wish, "==");
    char *name = xstrndup(wish, equals ? (size_t)(equals - wish) : strlen(wish));
    const struct runtime *runtime = runtime_named(name);
    free(name);
    if (!runtime && !wheel && (file_exists(wish) || span_ends_with(span_of(wish), ".whl"))) {
        runtime = &litert_runtime;
        wheel = wish;
    }
    if (!runtime || !runtime->package)
        return fail_input(error, "cannot add '%s'; give litert, litert==VERSION or a wheel's path",
                          wish);

    interrupt_catch_signals();
    char *version = wheel ? store_add_wheel(runtime, wheel, error)
                          : store_add_with_pip(runtime, equals ? equals + 2 : "", error);
    if (version)
        add_row(rows, runtime, version);
    free(version);
    return !error->kind;
}

static void show(const json_t *rows)
{
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        buffer_printf(&text, "%s %s  %s\n", json_text(row, "name"), json_text(row, "version"),
                      json_text(row, "library"));
    }
    if (json_array_size(rows) == 0)
        buffer_add_text(&text, "no runtime has been added; run 'perfgate runtimes add litert'\n");
    print_buffer(&text);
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
    else
        fail_input(error, "usage: perfgate runtimes %s", runtimes_command.usage);

    if (!error->kind && arguments_flag(arguments, "json"))
        print_json(document);
    else if (!error->kind)
        show(rows);
    json_decref(document);
    return EXIT_PASSED;
}

const struct command runtimes_command = {
    .name = "runtimes",
    .usage = "[list | add litert[==VERSION] | add [litert] WHEEL]",
    .summary = "List the runtimes, or add one through pip or from a wheel on disk.",
    .flags =
        (const struct flag[]){
            {"json", NULL, "Print them as JSON."},
            {0},
        },
    .most_words = 3,
    .run = manage,
};
