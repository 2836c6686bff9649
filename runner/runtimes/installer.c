#include "runner/runtimes/installer.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/units.h"
#include "runner/home.h"
#include "runner/runtimes/matches.h"

#include <ctype.h>
#include <stdlib.h>

#define ANSWER_TIMEOUT_NS (60 * NS_PER_S)
#define DOWNLOAD_TIMEOUT_NS (1800 * NS_PER_S)
#define KEPT_OUTPUT (16 * KIB)
#define ERASE_LINE "\x1b[2K"

/* Earlier ones do not know the platform tags of today's wheels. */
static bool is_recent_pip(struct span output)
{
    int64_t major, minor;
    for (struct span line; span_take_line(&output, &line);) {
        if (span_take(&line, "pip ") && span_take_integer(&line, &major) && span_take(&line, ".") &&
            span_take_integer(&line, &minor))
            return major > 20 || (major == 20 && minor >= 3);
    }
    return false;
}

enum program { UV, PIP, PYTHON };

static bool try_program(struct installer *installer, enum program kind, const char *program)
{
    const char *const direct[] = {program, "--version", NULL}, *const as_module[] = {
                                                                   program, "-m", "pip",
                                                                   "--version", NULL};
    const char *const *words = kind == PYTHON ? as_module : direct;
    struct buffer output = {0};
    int status = 0;
    bool works = *program &&
                 child_run(words, ANSWER_TIMEOUT_NS, &output, &status, &(struct error){0}) &&
                 status == 0 && (kind == UV || is_recent_pip(span_of(buffer_text(&output))));
    for (; works && words[1]; words++)
        strings_add(&installer->command, *words);
    installer->is_uv = kind == UV;
    buffer_release(&output);
    return works;
}

static bool try_beside_us(struct installer *installer, enum program kind, const char *name)
{
    char *path = home_beside_program(name);
    bool works = try_program(installer, kind, path);
    free(path);
    return works;
}

static bool find_uv(struct installer *installer)
{
    /* uv names itself there for the programs that it starts. */
    return try_program(installer, UV, env_or("UV", "")) || try_beside_us(installer, UV, "uv") ||
           try_program(installer, UV, "uv");
}

static bool find_pip(struct installer *installer)
{
    return try_beside_us(installer, PYTHON, "python3") ||
           try_program(installer, PYTHON, "python3") || try_program(installer, PIP, "pip3") ||
           try_program(installer, PIP, "pip");
}

/* Neither reads the other's settings, so the one that made the environment comes first. */
static bool is_uvs_environment(void)
{
    char *path = home_beside_program("../pyvenv.cfg");
    if (!file_exists(path) && *env_or("VIRTUAL_ENV", "")) {
        free(path);
        path = path_join(env_or("VIRTUAL_ENV", ""), "pyvenv.cfg");
    }
    struct buffer facts = {0};
    file_read(path, 64 * KIB, &facts, &(struct error){0});
    bool is_uvs = *env_or("UV", "") || strstr(buffer_text(&facts), "\nuv = ");
    buffer_release(&facts);
    free(path);
    return is_uvs;
}

bool installer_find(struct installer *installer)
{
    *installer = (struct installer){0};
    return is_uvs_environment() ? find_uv(installer) || find_pip(installer)
                                : find_pip(installer) || find_uv(installer);
}

void installer_add_command(const struct installer *installer, const char *arguments,
                           string_list *command)
{
    for (size_t i = 0; i < installer->command.count; i++)
        strings_add(command, installer->command.items[i]);
    for (struct span rest = span_of(arguments), word; span_take_word(&rest, &word);)
        strings_take(command, span_copy(word));
}

/*
 * pip's rule on virtual environments guards installing, and nothing is installed. uv tells how far
 * it is only by drawing a bar, for a terminal with colours. With no cache, all that it writes is
 * under TMPDIR.
 */
static void add_environment(const char *folder, string_list *command)
{
    strings_add(command, "/bin/sh");
    strings_add(command, "-c");
    strings_add(command, "export TMPDIR=\"$0\" PIP_REQUIRE_VIRTUALENV=0 UV_COMPILE_BYTECODE=0 "
                         "TERM=xterm; unset NO_COLOR; exec \"$@\"");
    strings_add(command, folder);
}

/* What follows the last place where the mark stands, or NULL. */
static const char *after_last(const char *text, const char *mark)
{
    const char *after = NULL;
    while ((text = strstr(text, mark)))
        after = text += strlen(mark);
    return after;
}

/* Of a text that starts like "21.8 MB"; else 0. */
static double size_at(const char *text)
{
    struct span rest = span_of(text);
    double number;
    if (!span_take_real(&rest, &number))
        return 0;
    span_skip_spaces(&rest);
    char unit[sizeof "bytes"] = "";
    for (size_t i = 0; i < sizeof unit - 1 && isalpha((unsigned char)rest.data[i]); i++)
        unit[i] = rest.data[i];
    return number * quantity_unit(QUANTITY_SIZE, unit);
}

/* Each is 0 while unknown. */
static void show(const struct wheel_request *request, double done_bytes, double total_bytes)
{
    if (done_bytes > 0)
        progress_bar((uint64_t)done_bytes, (uint64_t)MAX(total_bytes, 0), request->runtime);
    else
        progress_status("fetching %s", request->runtime);
}

/* Every pip prints "Downloading NAME.whl (21.8 MB)", and then fills a file under TMPDIR. */
static void show_pip(const struct wheel_request *request, const char *output)
{
    const char *total = after_last(output, ".whl (");
    string_list files = {0};
    struct stat file = {0};
    matches_list(request->folder, "pip-*/*.whl", &files);
    if (files.count > 0 && stat(files.items[0], &file) == 0)
        show(request, (double)file.st_size, total ? size_at(total) : 0);
    else if (!total)
        show(request, 0, 0);
    strings_release(&files);
}

/* Its bar ends like "1.20 MiB/20.77 MiB". */
static void show_uv(const struct wheel_request *request, const char *output)
{
    const char *total = after_last(output, "B/"), *done = total ? total - 1 : output;
    while (done > output && isalpha((unsigned char)done[-1]))
        done--;
    while (done > output && (is_digit(done[-1]) || done[-1] == '.' || done[-1] == ' '))
        done--;
    show(request, total ? size_at(done) : 0, total ? size_at(total) : 0);
}

static void explain(const struct installer *installer, const struct wheel_request *request,
                    const char *errors, struct error *error)
{
    enum { MOST_SHOWN = 1400 };
    const char *after_bar = after_last(errors, ERASE_LINE);
    struct span words = span_trim(span_of(after_bar ? after_bar : errors));
    span_skip(&words, words.length - MIN(words.length, MOST_SHOWN));
    struct buffer shown = {0};
    text_add_printable(&shown, words);
    fail_system(error,
                "%s could not fetch %s%s%s; %s, or add its wheel with 'perfgate runtimes add "
                "FILE.whl'\n%s",
                installer->is_uv ? "uv" : "pip", request->requirement,
                *request->platform ? " for " : "", request->platform,
                strstr(errors, "No space left")
                    ? "make room on the disk, or set PERFGATE_HOME"
                    : "check the version, and the installer's package index and proxy",
                buffer_text(&shown));
    buffer_release(&shown);
}

static bool run(const struct installer *installer, const struct wheel_request *request,
                const string_list *command, struct error *error)
{
    struct child child;
    if (!child_start(&child, (const char *const *)command->items,
                     installer->is_uv ? CHILD_ERRORS_TERMINAL : CHILD_ERRORS_PIPE, error))
        return false;
    child_give_input(&child, span_of(""));
    struct buffer output = {0}, errors = {0};
    int64_t deadline_ns = clock_now_ns() + DOWNLOAD_TIMEOUT_NS;
    bool finished = false;
    while (!finished && !interrupted() && clock_now_ns() < deadline_ns) {
        finished = !child_read_both(&child, &output, &errors);
        buffer_drop_front(&output, output.length - MIN(output.length, KEPT_OUTPUT));
        buffer_drop_front(&errors, errors.length - MIN(errors.length, KEPT_OUTPUT));
        if (installer->is_uv)
            show_uv(request, buffer_text(&errors));
        else
            show_pip(request, buffer_text(&output));
    }
    int status = child_stop(&child, finished ? 5 * NS_PER_S : 0);
    if (!finished)
        fail_system(error, "%s did not arrive in 30 minutes; check the network", request->project);
    else if (status != 0)
        explain(installer, request, buffer_text(&errors), error);
    buffer_release(&output);
    buffer_release(&errors);
    return !error->kind;
}

char *installer_download(const struct installer *installer, const struct wheel_request *request,
                         struct error *error)
{
    char *destination = path_join(request->folder, "wheel"),
         *python = home_beside_program("python3"), *path = NULL;
    string_list command = {0}, wheels = {0};
    add_environment(request->folder, &command);
    /* uv cannot just download. */
    installer_add_command(
        installer,
        installer->is_uv
            ? "pip install --no-cache --no-python-downloads --no-deps --only-binary=:all: --target"
            : "download --no-input --disable-pip-version-check --progress-bar=off --no-deps "
              "--only-binary=:all: --dest",
        &command);
    strings_add(&command, destination);
    if (installer->is_uv && file_exists(python))
        strings_take(&command, xprintf("--python=%s", python));
    strings_take(&command, xprintf("--python-version=%s", request->python));
    platform_add_arguments(request->platform, installer->is_uv, &command);
    strings_add(&command, request->requirement);
    *vector_push(&command) = NULL;
    if (run(installer, request, &command, error)) {
        matches_list(destination, installer->is_uv ? "*.dist-info" : "*.whl", &wheels);
        if (wheels.count > 0)
            path = xstrdup(installer->is_uv ? destination : wheels.items[0]);
        else
            fail_system(error,
                        "%s reported success but downloaded no wheel; add one with 'perfgate "
                        "runtimes add FILE.whl'",
                        installer->command.items[0]);
    }
    strings_release(&wheels);
    strings_release(&command);
    free(destination);
    free(python);
    return path;
}
