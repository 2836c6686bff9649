#include "runner/git/range.h"

#include "base/text.h"
#include "runner/git/commit.h"

#include <stdlib.h>

#define LOG_WORDS "log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %s"

static void add_commit(commit_range *range, const char *record)
{
    struct span rest = span_of(record), id = {0};
    struct buffer subject = {0};
    span_take_field(&rest, ' ', &id);
    text_add_printable(&subject, rest);
    *vector_push(range) =
        (struct range_commit){.id = span_copy(id), .subject = buffer_detach(&subject)};
}

static bool is_ancestor(const char *folder, const char *older, const char *newer)
{
    struct error is_not = {0};
    free(git_ask(folder, GIT_WORDS("merge-base", "--is-ancestor", older, newer), &is_not));
    return !is_not.kind;
}

bool range_list(const char *folder, const char *good, const char *bad, commit_range *range,
                struct error *error)
{
    char *first = commit_named(folder, good, error),
         *last = first ? commit_named(folder, bad, error) : NULL;
    string_list records = {0}, descendants = {0};
    /* Together, these two flags would lose the merge that brought in a good commit. */
    if (last && git_list(folder, GIT_WORDS(LOG_WORDS, "-1", first, "--"), &records, error) &&
        git_list(folder,
                 GIT_WORDS(LOG_WORDS, "--first-parent", "--reverse", last, "--not", first, "--"),
                 &records, error))
        git_list(folder, GIT_WORDS(LOG_WORDS, "--ancestry-path", last, "--not", first, "--"),
                 &descendants, error);
    bool descends = false;
    for (size_t i = 0; i < records.count; i++) {
        descends = descends || strings_contain(&descendants, records.items[i]);
        if (i == 0 || descends)
            add_commit(range, records.items[i]);
    }
    if (last && strcmp(first, last) == 0)
        fail_input(error, "'%s' and '%s' are the same commit; give an earlier commit as --good",
                   good, bad);
    else if (last && !descends && is_ancestor(folder, last, first))
        fail_input(error,
                   "--good and --bad are swapped, since '%s' is older than '%s'; give the older "
                   "commit as --good",
                   bad, good);
    else if (!descends)
        fail_input(error,
                   "'%s' does not descend from '%s'; give an ancestor of --bad as --good, or if "
                   "this clone is shallow, run 'git fetch --unshallow'",
                   bad, good);
    strings_release(&descendants);
    strings_release(&records);
    free(last);
    free(first);
    return !error->kind;
}

void range_release(commit_range *range)
{
    for (size_t i = 0; i < range->count; i++) {
        free(range->items[i].id);
        free(range->items[i].subject);
    }
    free(range->items);
    *range = (commit_range){0};
}
