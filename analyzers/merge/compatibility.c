/* Whether shards are of one run. Where they differ, the minority is the stranger. */
#include "analyzers/merge/shards.h"
#include "base/dates.h"

#include <stdlib.h>

/* Half of the time from one night to the next. */
enum { LONGEST_SPREAD_HOURS = 12 };

static const struct mark {
    const char *path, *name, *remedy;
    bool may_be_unknown;
} marks[] = {
    {"shard.count", "number of shards", "leave it out", false},
    {"shard.batch", "batch", "leave it out, or run it again with the same --batch", false},
    {"commit", "commit", "run all shards from one commit", true},
    {"shard.perfgate_version", "perfgate", "install one version on all hosts", false},
    {"shard.plan", "plan", "give all shards the same config, --set and --filter", false},
    {"fail_on_inconclusive", "fail_on_inconclusive", "give all shards the same config and --set",
     false},
    {"shard.deal", "split", "give all shards the same --durations", false},
    {"shard.baseline_sha256", "baseline", "give all shards the same one", false},
};

/* The caller frees it. */
static char *spell(const struct shard_run *run, const struct mark *mark)
{
    const json_t *value = json_at(run->manifest, mark->path);
    return value ? json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT) : xstrdup("none");
}

static bool check_mark(const struct shard_run *runs, size_t count, const struct mark *mark,
                       struct error *error)
{
    json_t *votes = json_object();
    const struct shard_run *usual = runs, *stranger = NULL;
    double most = 0;
    for (const struct shard_run *run = runs; run < runs + count; run++) {
        char *value = spell(run, mark);
        double tally = json_number(votes, value) +
                       (json_at(run->manifest, mark->path) || !mark->may_be_unknown);
        json_set_whole(votes, value, tally);
        usual = tally > most ? run : usual;
        most = MAX(most, tally);
        free(value);
    }
    char *expected = spell(usual, mark);
    for (const struct shard_run *run = runs; run < runs + count && !stranger; run++) {
        char *value = spell(run, mark);
        if (json_number(votes, value) > 0 && strcmp(value, expected) != 0) {
            stranger = run;
            fail_input(error,
                       "shard %zu in '%s' is from another run: its %s is %.80s, and that of '%s' "
                       "is %.80s; %s",
                       shard_run_index(run), run->folder, mark->name, value, usual->folder,
                       expected, mark->remedy);
        }
        free(value);
    }
    free(expected);
    json_decref(votes);
    return !stranger;
}

static int64_t start_of(const struct shard_run *run)
{
    int64_t time_s = 0;
    date_parse(span_of(json_text(run->manifest, "started")), &time_s, &(struct error){0});
    return time_s;
}

/* With no batch to go by, only its age gives away what a dead host left from last night. */
static bool check_ages(const struct shard_run *runs, size_t count, struct error *error)
{
    const struct shard_run *oldest = runs, *newest = runs;
    for (const struct shard_run *run = runs; run < runs + count; run++) {
        oldest = start_of(run) < start_of(oldest) ? run : oldest;
        newest = start_of(run) > start_of(newest) ? run : newest;
    }
    return json_at(runs->manifest, "shard.batch") ||
           start_of(newest) - start_of(oldest) <= (int64_t)LONGEST_SPREAD_HOURS * 3600 ||
           fail_input(error,
                      "shard %zu in '%s' is from another run: it started over %d hours before "
                      "'%s'; leave it out, or run all with the same --batch",
                      shard_run_index(oldest), oldest->folder, LONGEST_SPREAD_HOURS,
                      newest->folder);
}

static bool check_repeats(const struct shard_run *runs, size_t count, struct error *error)
{
    for (const struct shard_run *run = runs; run < runs + count; run++) {
        for (const struct shard_run *earlier = runs; earlier < run; earlier++) {
            if (shard_run_index(earlier) == shard_run_index(run))
                return fail_input(error,
                                  "shard %zu is given twice, in '%s' and in '%s'; leave one out",
                                  shard_run_index(run), earlier->folder, run->folder);
        }
    }
    return true;
}

bool shards_check_compatible(const struct shard_run *runs, size_t count, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (!check_mark(runs, count, &marks[i], error))
            return false;
    }
    return check_ages(runs, count, error) && check_repeats(runs, count, error);
}
