#include "base/pattern.h"

#include "base/memory.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

enum { MATCH_LIMIT = 1000000, HEAP_LIMIT_KIB = 16384, MOST_COSTLY_SEARCHES = 16 };

struct pattern {
    char *source;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    const char *subject;
    int costly_searches; /* after a few, it stops searching */
};

struct pattern *pattern_compile(const char *source, struct error *error)
{
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, 0, &problem, &offset, NULL);
    if (!code) {
        if (problem == PCRE2_ERROR_HEAP_FAILED)
            out_of_memory();
        PCRE2_UCHAR reason[128];
        pcre2_get_error_message(problem, reason, sizeof reason);
        fail_input(error,
                   "bad regular expression '%s' at character %zu: %s; "
                   "put a backslash before a character to match it as it is",
                   source, offset + 1, (const char *)reason);
        return NULL;
    }
    /* Where JIT is not allowed, matching falls back to the interpreter. */
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);

    struct pattern *pattern = xmalloc(sizeof *pattern);
    *pattern = (struct pattern){
        .source = xstrdup(source),
        .code = code,
        .match = pcre2_match_data_create_from_pattern(code, NULL),
        .limits = pcre2_match_context_create(NULL),
    };
    if (!pattern->match || !pattern->limits)
        out_of_memory();
    pcre2_set_match_limit(pattern->limits, MATCH_LIMIT);
    pcre2_set_heap_limit(pattern->limits, HEAP_LIMIT_KIB);
    return pattern;
}

struct pattern *pattern_builtin(const char *source)
{
    struct error ignored = {0};
    struct pattern *pattern = pattern_compile(source, &ignored);
    if (!pattern)
        out_of_memory();
    return pattern;
}

void pattern_free(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern->source);
    free(pattern);
}

size_t pattern_group_count(const struct pattern *pattern)
{
    return pcre2_get_ovector_count(pattern->match) - 1;
}

struct first_group {
    const char *source;
    size_t depth;
    size_t count; /* of itself and the groups inside it */
};

static int visit_item(pcre2_callout_enumerate_block *item, void *context)
{
    struct first_group *first = context;
    const char *text = first->source + item->pattern_position;
    size_t length = item->next_item_length;
    bool opens = length > 0 && text[0] == '(' && !memchr(text, ')', length);
    bool is_plain = opens && text[1] != '?' && text[1] != '*';
    bool is_named = opens && text[1] == '?' && strchr(">'", text[length - 1]) && length > 3;
    first->count += is_plain || is_named;
    first->depth += opens && first->count > 0;
    return length > 0 && text[0] == ')' && first->count > 0 && --first->depth == 0;
}

bool pattern_has_groups_beside_first(const struct pattern *pattern)
{
    /* With a callout before each item, PCRE2 itself says which brackets are brackets. */
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern->source, PCRE2_ZERO_TERMINATED,
                                     PCRE2_AUTO_CALLOUT, &problem, &offset, NULL);
    if (!code && problem == PCRE2_ERROR_HEAP_FAILED)
        out_of_memory();
    struct first_group first = {.source = pattern->source};
    if (code)
        pcre2_callout_enumerate(code, visit_item, &first);
    pcre2_code_free(code);
    return pattern_group_count(pattern) > MAX(first.count, 1);
}

bool pattern_find_next(struct pattern *pattern, struct span subject, size_t *offset)
{
    if (*offset > subject.length || pattern->costly_searches == MOST_COSTLY_SEARCHES)
        return false;
    pattern->subject = subject.data ? subject.data : "";
    int outcome = pcre2_match(pattern->code, (PCRE2_SPTR)pattern->subject, subject.length, *offset,
                              0, pattern->match, pattern->limits);
    /* The JIT's stack is small, and a long line can fill it at no great cost. */
    if (outcome == PCRE2_ERROR_JIT_STACKLIMIT)
        outcome = pcre2_match(pattern->code, (PCRE2_SPTR)pattern->subject, subject.length, *offset,
                              PCRE2_NO_JIT, pattern->match, pattern->limits);
    if (outcome == PCRE2_ERROR_NOMEMORY)
        out_of_memory();
    if (outcome < 0) {
        pattern->costly_searches += outcome != PCRE2_ERROR_NOMATCH;
        return false;
    }
    /* An empty match would be found again at its own end. */
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(pattern->match);
    *offset = MAX(ends[1], MAX(ends[0], *offset) + 1);
    return true;
}

bool pattern_find(struct pattern *pattern, struct span subject)
{
    size_t offset = 0;
    return pattern_find_next(pattern, subject, &offset);
}

bool pattern_check_cost(const struct pattern *pattern, struct error *error)
{
    return pattern->costly_searches == 0 ||
           fail_input(error,
                      "the pattern '%s' took over %d steps on one line; "
                      "remove its nested repetition",
                      pattern->source, MATCH_LIMIT);
}

struct span pattern_group(const struct pattern *pattern, size_t number)
{
    if (number > pattern_group_count(pattern))
        return (struct span){0};
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(pattern->match) + 2 * number;
    if (ends[0] == PCRE2_UNSET || ends[1] < ends[0])
        return (struct span){0};
    return (struct span){pattern->subject + ends[0], ends[1] - ends[0]};
}
