/* What a result may be taken to say, and of which commit and gate. */
#include "base/file.h"
#include "base/memory.h"
#include "base/sha256.h"
#include "base/text.h"
#include "reports/publish/publish.h"
#include "reports/wording.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#define PLAIN_NAME "perfgate"
enum { LONGEST_NAME = 100, LONGEST_STEM = 80 };

/* Each config is a gate of its own. */
static char *default_name(const struct result *result)
{
    struct span stem =
        span_of(result->run.config_in_repository ? result->run.config_in_repository
                                                 : path_name(or_empty(result->run.config)));
    const char *dot = strrchr(stem.data, '.');
    if (dot && !strchr(dot, '/'))
        stem.length = (size_t)(dot - stem.data);
    if (stem.length == 0 || span_is(stem, PLAIN_NAME))
        return xstrdup(PLAIN_NAME);
    struct buffer name = {0};
    bool is_lossy = stem.length > LONGEST_STEM;
    buffer_add_text(&name, PLAIN_NAME "-");
    for (size_t i = 0; i < MIN(stem.length, LONGEST_STEM); i++) {
        char letter = stem.data[i];
        buffer_add_char(&name,
                        isalnum((unsigned char)letter) || strchr("_.", letter) ? letter : '-');
        is_lossy |= !isascii(letter);
    }
    if (is_lossy)
        buffer_printf(&name, "-%.8s", sha256_of(stem).hex);
    return buffer_detach(&name);
}

/* Empty unless it is a shard. The result may come from a fork's job, so only "2/3" and its like
 * pass. */
static struct span shard_of(const struct result *result)
{
    const char *shard = or_empty(result->shard);
    return (struct span){shard, MIN(strspn(shard, "0123456789/"), strlen("10000/10000"))};
}

bool claim_name(struct publication *publication, const char *given, struct error *error)
{
    for (size_t i = 0; given && given[i]; i++) {
        if (i == LONGEST_NAME || !(isalnum((unsigned char)given[i]) || strchr(" -_./:", given[i])))
            return fail_input(error,
                              "--name takes up to %d letters, digits, spaces and -_./:; "
                              "choose a plainer one",
                              LONGEST_NAME);
    }
    char *usual = default_name(publication->result);
    const char *name = given && *given ? given : usual;
    /* Forges compare the names of statuses without regard to case. */
    publication->has_own_name = strcasecmp(name, usual) != 0 && strcasecmp(name, PLAIN_NAME) != 0;
    publication->name =
        publication->result->shard
            ? xprintf("%s shard %.*s", name, SPAN_ARGS(shard_of(publication->result)))
            : xstrdup(name);
    free(usual);
    return true;
}

bool claim_measured(const struct result *result, const char *commit)
{
    const string_list *parents = &result->run.commit_parents;
    bool found = strcasecmp(or_empty(result->run.commit), commit) == 0;
    /* The first parent is the target branch, which was not measured. */
    for (size_t i = 1; i < parents->count; i++)
        found |= strcasecmp(parents->items[i], commit) == 0;
    return found && *commit;
}

static bool workflow_failed(const json_t *place)
{
    return json_has(place, "conclusion") && !json_text_is(place, "conclusion", "success");
}

static enum commit_state state_of(const struct result *result)
{
    if (result->verdict == VERDICT_INCONCLUSIVE)
        return result_allows_inconclusive(result) ? STATE_PASSED : STATE_FAILED;
    if (result->verdict == VERDICT_FAIL)
        return STATE_FAILED;
    return result->verdict == VERDICT_PASS ? STATE_PASSED : STATE_BROKEN;
}

enum commit_state claim_state(const struct publication *publication)
{
    enum commit_state state = state_of(publication->result);
    return state == STATE_PASSED && workflow_failed(publication->place) ? STATE_BROKEN : state;
}

static bool check_whole(const struct publication *publication, struct error *error)
{
    const struct result *result = publication->result;
    if (publication->has_own_name)
        return true;
    if (result->shard)
        return fail_input(error,
                          "this result is only shard %.*s of a run; publish what 'perfgate merge' "
                          "makes of all shards, or publish this shard under another --name",
                          SPAN_ARGS(shard_of(result)));
    return !result->run.filter ||
           fail_input(error, "this result holds only the cases that --filter chose; run them all, "
                             "or publish this part under another --name");
}

static bool check_commit(const struct publication *publication, struct error *error)
{
    const struct result *result = publication->result;
    const json_t *place = publication->place;
    const char *measured = or_empty(result->run.commit), *commit = json_text(place, "commit");
    /* Outside a request, a merge's second parent is just an earlier commit. */
    bool may_be_merged =
        publication->commit_was_given || json_has(place, "request") || json_has(place, "head");
    if (*measured && *commit &&
        !(may_be_merged ? claim_measured(result, commit) : strcasecmp(measured, commit) == 0))
        return fail_input(error,
                          "this result was measured at the commit %.12s, not at %.12s; run "
                          "perfgate at that commit, or give --trust-commit if the config is in "
                          "another repository",
                          measured, commit);
    if (claim_state(publication) != STATE_PASSED)
        return true;
    if (*commit && !*measured && !publication->commit_was_given)
        return fail_input(
            error, "this result records no commit, so it may be left from an earlier commit; run "
                   "perfgate in a git checkout, or name the measured commit with --commit");
    return result->run.uncommitted_changes != STATED_TRUE ||
           !(*commit || json_has(place, "request")) ||
           fail_input(
               error,
               "tracked files had uncommitted changes when this result was measured at "
               "%.12s; commit them and run again, or give --trust-commit if the build makes them",
               measured);
}

bool claim_check(const struct publication *publication, const struct publish_part *part,
                 struct error *error)
{
    return (!part->calls_forge || check_whole(publication, error)) &&
           (!part->speaks_for_commit || publication->trusts_commit ||
            check_commit(publication, error));
}

/* What a bare count of passes would hide. */
static void add_exceptions(struct buffer *out, const struct result *result)
{
    size_t uncompared = 0, waived = 0;
    for (size_t i = 0; i < result->cases.count; i++) {
        const struct case_result *judged = &result->cases.items[i];
        uncompared += judged->not_compared != NULL;
        for (size_t j = 0; j < judged->checks.count; j++)
            waived += judged->checks.items[j].waiver != NULL;
    }
    if (uncompared > 0)
        buffer_printf(out, ", %zu not compared", uncompared);
    if (waived > 0)
        buffer_printf(out, ", %zu check%s waived", waived, plural(waived));
}

void claim_add_headline(struct buffer *out, const struct publication *publication)
{
    const struct result *result = publication->result;
    bool is_overruled = claim_state(publication) != state_of(result);
    buffer_printf(out, "%s: ",
                  is_overruled ? "ERROR: the workflow that measured did not succeed"
                               : wording_verdict(result->verdict));
    wording_add_counts(out, result);
    wording_add_warned(out, result);
    add_exceptions(out, result);
    if (result->shard)
        buffer_printf(out, ", in shard %.*s alone", SPAN_ARGS(shard_of(result)));
    if (result->run.filter)
        buffer_add_text(out, ", of the cases that a filter chose");
    if (result->verdict == VERDICT_INCONCLUSIVE && claim_state(publication) == STATE_PASSED)
        buffer_add_text(out, ", which the config allows");
}
