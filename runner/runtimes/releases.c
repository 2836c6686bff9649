#include "runner/runtimes/releases.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"
#include "records/record.h"
#include "runner/home.h"
#include "runner/runtimes/installer.h"
#include "runner/runtimes/store.h"

#include <stdlib.h>

#define ANSWER_TIMEOUT_NS (300 * NS_PER_S)
#define INSTEAD "add the versions with 'perfgate runtimes add', and give --offline"

#define WHEELS_ONLY " --only-binary=:all: --python-version=3.11"

enum { MOST_RELEASES = 1000 };

struct inquiry {
    struct installer installer;
    char *project; /* its name in the package index */
    struct buffer output;
    struct error *error;
};

/* What follows the mark on its line of the installer's output; empty on failure. */
static struct span ask(struct inquiry *inquiry, const char *arguments, const char *const *words,
                       const char *mark)
{
    string_list command = {0};
    installer_add_command(&inquiry->installer, arguments, &command);
    for (; *words; words++)
        strings_add(&command, *words);
    *vector_push(&command) = NULL;
    struct buffer raw = {0};
    int status = 0;
    child_run((const char *const *)command.items, ANSWER_TIMEOUT_NS, &raw, &status, inquiry->error);
    buffer_set_length(&inquiry->output, 0);
    text_add_printable(&inquiry->output, span_of(buffer_text(&raw)));
    struct span rest = span_of(buffer_text(&inquiry->output)), line = span_of("");
    if (status != 0 || !span_take_through(&rest, mark) || !span_take_line(&rest, &line))
        fail_system(inquiry->error,
                    "%s could not list the releases of %s; check its package index and proxy (pip "
                    "must be 21.2 or later), or " INSTEAD "\n%.1400s",
                    inquiry->installer.is_uv ? "uv" : "pip", inquiry->project,
                    buffer_text(&inquiry->output));
    buffer_release(&raw);
    strings_release(&command);
    return span_trim(line);
}

static void ask_pip(struct inquiry *inquiry, string_list *numbers)
{
    struct span rest =
        ask(inquiry, "index versions --no-input --disable-pip-version-check" WHEELS_ONLY,
            (const char *const[]){inquiry->project, NULL}, "Available versions:");
    for (struct span number; span_take_field(&rest, ',', &number);)
        add_line(numbers, "%.*s", SPAN_ARGS(span_trim(number)));
}

/* uv lists nothing, but it does say which release it would take from below a given one. */
static void ask_uv(struct inquiry *inquiry, const char *oldest, const char *newest,
                   string_list *numbers)
{
    char *target = folder_create_temporary(inquiry->error),
         *python = home_beside_program("python3");
    for (const char *above = newest;
         !inquiry->error->kind && strverscmp(above, oldest) > 0 && numbers->count < MOST_RELEASES;
         above = numbers->items[numbers->count - 1]) {
        char *below = xprintf("%s<%.*s", inquiry->project, (int)strcspn(above, "+"), above);
        struct span number =
            ask(inquiry, "pip install --dry-run --no-deps --no-python-downloads" WHEELS_ONLY,
                (const char *const[]){"--target", target, below,
                                      file_exists(python) ? "--python" : NULL, python, NULL},
                "==");
        add_line(numbers, "%.*s", SPAN_ARGS(number));
        free(below);
    }
    if (target)
        folder_remove(target);
    free(target);
    free(python);
}

static void ask_installer(const struct runtime *runtime, const char *oldest, const char *newest,
                          string_list *known, struct error *error)
{
    const char *build = or_empty(strchr(newest, '+'));
    struct inquiry inquiry = {.project = store_project(runtime->package, newest), .error = error};
    string_list numbers = {0};
    progress_status("listing the releases of %s", runtime->name);
    if (!installer_find(&inquiry.installer))
        fail_system(error,
                    "listing the releases of %s needs pip or uv, and neither is on the PATH; "
                    "install one, or " INSTEAD,
                    runtime->name);
    else if (inquiry.installer.is_uv)
        ask_uv(&inquiry, oldest, newest, &numbers);
    else
        ask_pip(&inquiry, &numbers);
    for (size_t i = 0; i < numbers.count; i++)
        add_line(known, "%.*s%s", (int)strcspn(numbers.items[i], "+"), numbers.items[i], build);
    strings_release(&numbers);
    strings_release(&inquiry.installer.command);
    free(inquiry.project);
    buffer_release(&inquiry.output);
}

/* As the store spells it. The caller frees it. NULL on failure. */
static char *name_of_end(const struct runtime *runtime, const char *platform, const char *version,
                         struct error *error)
{
    if (runtime->package->comes_as_build)
        return store_find(runtime, platform, version, error);
    version += *version == 'v';
    return store_check_version(runtime, version, error) ? xstrdup(version) : NULL;
}

/* Only of the same build as the ends, since another would bring changes of its own. */
static void add_between(const string_list *known, const char *first, const char *last,
                        string_list *versions)
{
    bool rises = strverscmp(first, last) < 0;
    strings_add(versions, first);
    for (size_t i = 0; i < known->count; i++) {
        const char *name = known->items[rises ? i : known->count - 1 - i],
                   *before = versions->items[versions->count - 1];
        if (strverscmp(rises ? before : last, name) < 0 &&
            strverscmp(name, rises ? last : before) < 0 &&
            same_text(strchr(name, '+'), strchr(last, '+')))
            strings_add(versions, name);
    }
    strings_add(versions, last);
}

bool releases_list(const struct runtime *runtime, const char *platform, const char *first,
                   const char *last, bool is_offline, string_list *versions, struct error *error)
{
    string_list known = {0};
    store_list(runtime, platform, &known);
    /* A device with none of its own may load the host's. */
    if (known.count == 0) {
        platform = "";
        store_list(runtime, platform, &known);
    }
    char *from = name_of_end(runtime, platform, first, error),
         *to = from ? name_of_end(runtime, platform, last, error) : NULL;

    int order = to ? strverscmp(from, to) : 0;
    if (to && order == 0)
        fail_input(error, "'%s' and '%s' are the same version; name two that differ", first, last);

    if (order != 0 && !is_offline && !runtime->package->comes_as_build)
        ask_installer(runtime, order < 0 ? from : to, order < 0 ? to : from, &known, error);
    store_sort_versions(&known);
    if (order != 0 && !error->kind)
        add_between(&known, from, to, versions);
    strings_release(&known);
    free(from);
    free(to);
    return !error->kind;
}
