#include "base/environment.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "cli/command.h"
#include "records/result_file.h"
#include "reports/report.h"

#include <errno.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

void print_buffer(struct buffer *text)
{
    progress_clear();
    fputs(buffer_text(text), stdout);
    buffer_release(text);
}

void print_json(const json_t *value)
{
    struct buffer text = {0};
    json_add_document(&text, value);
    print_buffer(&text);
}

void print_as_asked(const struct arguments *arguments, json_t *document, struct buffer *text)
{
    if (arguments_flag(arguments, "json"))
        print_json(document);
    else
        print_buffer(text);
    buffer_release(text);
    json_decref(document);
}

static enum exit_status exit_status_of(const struct result *result)
{
    if (result->verdict == VERDICT_FAIL)
        return EXIT_GATE_FAILED;
    if (result->verdict == VERDICT_ERROR)
        return EXIT_NOT_MEASURED;
    return result->verdict == VERDICT_INCONCLUSIVE && !result_allows_inconclusive(result)
               ? EXIT_INCONCLUSIVE
               : EXIT_PASSED;
}

enum exit_status status_for_bisect(const struct arguments *arguments, enum exit_status status,
                                   struct error *error)
{
    if (!arguments_flag(arguments, "bisect"))
        return status;
    bool is_judged = status == EXIT_GATE_FAILED || (status == EXIT_PASSED && !error->kind);
    if (error->kind)
        progress_note("perfgate: %s", error->message);
    *error = (struct error){0};
    return interrupted() ? EXIT_STOP_BISECTING : is_judged ? status : EXIT_SKIP_COMMIT;
}

static bool wants_colour(void)
{
    return isatty(STDOUT_FILENO) && !env_or("NO_COLOR", NULL) &&
           strcmp(env_or("TERM", ""), "dumb") != 0;
}

static size_t screen_width(void)
{
    long width = strtol(env_or("COLUMNS", ""), NULL, 10);
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return width > 0 ? (size_t)width : size.ws_col;
}

/* A reader that left early, as `head` does, loses nothing that the folder does not hold. */
static void flush_to_any_reader(void)
{
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno == EPIPE) {
        __fpurge(stdout);
        clearerr(stdout);
    }
}

void print_afterword(const struct arguments *arguments, struct buffer *text)
{
    if (arguments_flag(arguments, "json")) {
        progress_note("%s", buffer_text(text));
        buffer_release(text);
        return;
    }
    buffer_add_char(text, '\n');
    print_buffer(text);
    flush_to_any_reader();
}

enum exit_status print_result(const struct arguments *arguments, const struct result *result,
                              const char *folder)
{
    bool as_json = arguments_flag(arguments, "json");
    struct buffer text = {0};
    if (as_json) {
        progress_clear();
        result_print(stdout, result);
    } else {
        terminal_render(&text, result, (struct terminal){wants_colour(), screen_width()});
    }
    if (folder && !as_json) {
        char *page = path_join(folder, html_reporter.file_name);
        buffer_printf(&text, "report: %s\n", page);
        free(page);
    }
    print_buffer(&text);
    if (folder)
        flush_to_any_reader();
    return exit_status_of(result);
}
