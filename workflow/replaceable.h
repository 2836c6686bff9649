/*
 * The one rule for every file that a command writes where the user says: it may replace only its
 * own earlier output, and never an input. A file's content tells whose it is, so that the answer
 * holds for a copy too. docs/reference/files.md is the user's side of this.
 */
#ifndef PERFGATE_WORKFLOW_REPLACEABLE_H
#define PERFGATE_WORKFLOW_REPLACEABLE_H

#include "base/error.h"
#include "base/strings.h"

enum output_kind {
    OUTPUT_RESULT,
    OUTPUT_VIEWS,
    OUTPUT_JUNIT,
    OUTPUT_SUMMARY,
    OUTPUT_REPORT_PAGE,
    OUTPUT_MODEL_PAGE,
    OUTPUT_TRENDS_PAGE,
    OUTPUT_EXPORT,
    OUTPUT_EXCERPT,
    OUTPUT_EXPLORER,
    OUTPUT_CHECKUP,
    OUTPUT_BISECTION,
    OUTPUT_BISECTION_SUMMARY,
    OUTPUT_BISECTION_PAGE,
    OUTPUT_FORCED, /* the user gave --force: anything but an input */
    OUTPUT_KIND_COUNT,
};

/* Call it before the work. Passes for a NULL path, a vacant one, an empty file and a stream. */
bool replaceable_check(const string_list *inputs, const char *path, enum output_kind kind,
                       struct error *error);

/* Its two halves. "-" among the inputs is standard input. */
bool is_among_inputs(const string_list *inputs, const char *path);
bool replaceable_check_content(const char *path, enum output_kind kind, struct error *error);

#endif
