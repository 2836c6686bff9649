/* What a GitHub job can show with no token: its step summary and annotations. */
#include "base/environment.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/new_file.h"
#include "reports/publish/publish.h"
#include "reports/report.h"
#include "reports/wording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* GitHub drops a larger summary whole, and further annotations of a kind, without a word. */
#define LARGEST_SUMMARY MIB
enum { MOST_OF_A_KIND = 10, LONGEST_TITLE = 200, LONGEST_MESSAGE = 4000 };

static const char *summary_lacks(const struct publication *publication)
{
    (void)publication;
    return env_or("GITHUB_STEP_SUMMARY", NULL) ? NULL
                                               : "GITHUB_STEP_SUMMARY, which GitHub Actions sets";
}

static const char *append_summary(struct publication *publication, struct client *forge,
                                  struct error *error)
{
    (void)forge;
    const char *path = getenv("GITHUB_STEP_SUMMARY");
    int descriptor = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666) : -1;
    size_t used = descriptor < 0 ? 0 : (size_t)MAX(lseek(descriptor, 0, SEEK_END), 0);
    struct buffer text = {0};
    buffer_add_text(&text, used > 0 ? "\n" : "");
    markdown_reporter.render(&text, publication->result);
    bool whole = used + text.length <= LARGEST_SUMMARY;
    if (!whole) {
        buffer_set_length(&text, 0);
        buffer_printf(&text, "\n## %s ", publication->name);
        claim_add_headline(&text, publication);
    }
    if (used + text.length > LARGEST_SUMMARY)
        fail_system(error, "this step's summary is full at 1 MiB; publish in a step of its own");
    else if (descriptor < 0 || !file_write_all(descriptor, buffer_span(&text)))
        fail_to_write(path, errno, error);
    if (descriptor >= 0)
        close(descriptor);
    buffer_release(&text);
    if (error->kind)
        return NULL;
    return whole ? "written" : "written without its cases, for lack of room";
}

const struct publish_part summary_part = {
    .name = "summary", .lacks = summary_lacks, .send = append_summary};

static const char *annotations_lack(const struct publication *publication)
{
    (void)publication;
    return env_or("GITHUB_ACTIONS", NULL) ? NULL : "a job of GitHub Actions";
}

static void add_escaped(struct buffer *out, const char *text, const char *special, size_t longest)
{
    for (size_t i = 0; text[i] && (i < longest || ((unsigned char)text[i] & 0xc0) == 0x80); i++) {
        if (strchr(special, text[i]))
            buffer_printf(out, "%%%02X", text[i]);
        else
            buffer_add_char(out, text[i]);
    }
}

static const char *annotate(struct publication *publication, struct client *forge,
                            struct error *error)
{
    (void)forge, (void)error;
    struct buffer *out = &publication->log_commands;
    case_order cases = wording_worst_first(publication->result);
    size_t errors = 0, warnings = 0;
    for (size_t i = 0; i < cases.count; i++) {
        const struct case_result *judged = cases.items[i];
        bool is_error =
            judged->verdict == VERDICT_FAIL || judged->verdict == VERDICT_ERROR ||
            (judged->verdict == VERDICT_INCONCLUSIVE && claim_state(publication) != STATE_PASSED);
        if (wording_tone(judged) == TONE_PASS ||
            ++*(is_error ? &errors : &warnings) > MOST_OF_A_KIND)
            continue;
        struct buffer details = {0};
        wording_add_case(&details, publication->result, judged, FOR_ANYONE);
        buffer_printf(out, "::%s title=", is_error ? "error" : "warning");
        add_escaped(out, or_empty(judged->entry.title), "%\r\n:,", LONGEST_TITLE);
        buffer_add_text(out, "::");
        add_escaped(out, buffer_text(&details), "%\r\n", LONGEST_MESSAGE);
        buffer_add_char(out, '\n');
        buffer_release(&details);
    }
    free(cases.items);
    size_t left_out =
        errors + warnings - MIN(errors, MOST_OF_A_KIND) - MIN(warnings, MOST_OF_A_KIND);
    if (left_out > 0)
        buffer_printf(out, "::notice title=perfgate::%zu more are in report.html\n", left_out);
    return errors + warnings > 0 ? "written" : "none needed";
}

const struct publish_part annotations_part = {
    .name = "annotations", .lacks = annotations_lack, .send = annotate};
