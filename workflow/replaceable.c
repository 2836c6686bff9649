#include "workflow/replaceable.h"

#include "analyzers/trim/trim.h"
#include "base/file.h"
#include "base/folder_copy.h"
#include "records/bisection.h"
#include "records/result_file.h"

#include <zlib.h>

/* What is known of a file that is in the way. */
struct occupant {
    const char *path;
    struct span content;
    bool is_newer;
};

static json_t *parse(struct span content)
{
    return span_starts_with(content, "{") ? json_loadb(content.data, content.length, 0, NULL)
                                          : NULL;
}

static bool note_match(struct occupant *file, enum file_match match)
{
    file->is_newer = match == FILE_IS_NEWER;
    return match == FILE_MATCHES;
}

static bool is_result(struct occupant *file)
{
    return note_match(file, result_match(file->path, file->content));
}

static bool is_views(struct occupant *file)
{
    return note_match(file, result_match_views(file->path, file->content));
}

static bool is_junit(struct occupant *file)
{
    struct span rest = file->content, line;
    return span_take_line(&rest, &line) && span_take(&rest, "<testsuites name=\"perfgate\" ");
}

static bool is_model_page(struct occupant *file)
{
    return span_contains(file->content, "<main><article class=\"case\" id=\"model\"");
}

static bool is_report_page(struct occupant *file)
{
    return !is_model_page(file);
}

/* Another tool's format has no room for a mark, but our very layout is one. NULL if it differs. */
static json_t *parse_if_laid_out_here(struct span content)
{
    json_t *document = parse(content);
    struct buffer again = {0};
    if (document)
        json_add_document(&again, document);
    bool is_same = document && span_is(content, buffer_text(&again));
    buffer_release(&again);
    if (!is_same)
        json_decref(document);
    return is_same ? document : NULL;
}

static json_t *first_member(json_t *object)
{
    return json_object_iter_value(json_object_iter(object));
}

static bool is_export(struct occupant *file)
{
    json_t *benchmarks = parse_if_laid_out_here(file->content);
    bool is_bencher = json_has(first_member(first_member(benchmarks)), "value");
    json_decref(benchmarks);
    return is_bencher ||
           span_starts_with(file->content,
                            "run,time,commit,case,device,metric,value,low,high,environment\n") ||
           span_starts_with(
               file->content,
               "run,time,commit,case,device,metric,value,low,high,environment,unit,better\n");
}

static bool is_explorer(struct occupant *file)
{
    json_t *document = parse_if_laid_out_here(file->content);
    bool is_own =
        (json_has(document, "graphs") && json_has(document, "label")) ||
        (json_has(first_member(document), "results") && json_has(first_member(document), "name"));
    json_decref(document);
    return is_own;
}

static bool is_excerpt(struct occupant *file)
{
    struct buffer start = {0};
    gzFile stream = gzopen(file->path, "rbe");
    int length = stream ? gzread(stream, buffer_reserve(&start, 4 * MIB), 4 * MIB) : 0;
    bool is_own = trim_is_excerpt((struct span){start.data, (size_t)MAX(length, 0)});
    gzclose(stream);
    buffer_release(&start);
    return is_own;
}

static bool is_bisection(struct occupant *file)
{
    json_t *document = parse(file->content);
    file->is_newer = json_number(document, "format_version") > bisection_document.version;
    bool is_own = document_check(&bisection_document, document, &(struct error){0});
    json_decref(document);
    return is_own;
}

#define BRAND "<a class=\"brand\" href=\"#top\">perfgate</a>"

/* A file is of a kind if it has the start, holds the mark and passes the test. Each may be NULL. */
static const struct kind {
    const char *name;
    bool (*test)(struct occupant *file);
    const char *start, *mark;
} kinds[OUTPUT_KIND_COUNT] = {
    [OUTPUT_RESULT] = {"a perfgate result", .test = is_result},
    [OUTPUT_VIEWS] = {"the graphs and timelines of a perfgate report", .test = is_views},
    [OUTPUT_JUNIT] = {"a JUnit report from perfgate", .test = is_junit},
    [OUTPUT_SUMMARY] = {"a summary from perfgate", .start = "## perfgate: "},
    [OUTPUT_REPORT_PAGE] = {"a report from perfgate", is_report_page, "<!doctype html>", BRAND},
    [OUTPUT_MODEL_PAGE] = {"a page from 'perfgate inspect'", is_model_page, "<!doctype html>",
                           BRAND},
    [OUTPUT_TRENDS_PAGE] = {"a page from 'perfgate history trends'", .start = "<!DOCTYPE html>",
                            .mark = "<title>Trends: perfgate</title>"},
    [OUTPUT_EXPORT] = {"an export from 'perfgate history'", .test = is_export},
    [OUTPUT_EXCERPT] = {"an excerpt from 'perfgate trim'", .test = is_excerpt},
    [OUTPUT_EXPLORER] = {"from 'perfgate inspect --explorer'", .test = is_explorer},
    [OUTPUT_CHECKUP] = {"a bundle from 'perfgate devices'", .start = "PK", .mark = "checkup.json"},
    [OUTPUT_BISECTION] = {"a result of 'perfgate bisect'", .test = is_bisection},
    [OUTPUT_BISECTION_SUMMARY] = {"a summary from 'perfgate bisect'",
                                  .start = "## perfgate bisect: "},
    [OUTPUT_BISECTION_PAGE] = {"a page from 'perfgate bisect'", .start = "<!DOCTYPE html>",
                               .mark = "<title>Bisection: perfgate</title>"},
};

static bool is_of_kind(struct occupant *file, const struct kind *kind)
{
    return (!kind->start || span_starts_with(file->content, kind->start)) &&
           (!kind->mark || span_contains(file->content, kind->mark)) &&
           (!kind->test || kind->test(file));
}

bool replaceable_check_content(const char *path, enum output_kind kind, struct error *error)
{
    /* Nothing can be lost where a write will fail, as on a folder. */
    if (!file_exists(path) || path_is_stream(path) || kind == OUTPUT_FORCED)
        return true;
    struct occupant file = {.path = path};
    if (!file_map(path, &file.content, error))
        return false;
    bool is_own = file.content.length == 0 || is_of_kind(&file, &kinds[kind]);
    bool is_database = span_starts_with(file.content, "SQLite format 3");
    file_unmap(&file.content);
    if (file.is_newer)
        return fail_input(error,
                          "'%s' has a newer format version, so it is not replaced; upgrade "
                          "perfgate, or write somewhere else",
                          path);
    return is_own ||
           fail_input(error,
                      "'%s' is %snot %s, so it is not replaced; move it, or write somewhere else",
                      path, is_database ? "a database and " : "", kinds[kind].name);
}

bool is_among_inputs(const string_list *inputs, const char *path)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const char *input = inputs->items[i];
        if (folder_is_same(strcmp(input, "-") == 0 ? "/dev/stdin" : input, path))
            return true;
    }
    return false;
}

bool replaceable_check(const string_list *inputs, const char *path, enum output_kind kind,
                       struct error *error)
{
    if (!path || path_is_stream(path))
        return true;
    if (is_among_inputs(inputs, path))
        return fail_input(
            error, "'%s' is an input of this command, so it is not replaced; write somewhere else",
            path);
    return replaceable_check_content(path, kind, error);
}
