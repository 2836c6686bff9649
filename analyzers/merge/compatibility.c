/* Whether shards are of one run. Where they differ, the minority is taken to be foreign. */
#include "analyzers/merge/shards.h"
#include "base/dates.h"

#include <stdlib.h>

/* Half of the time from one night to the next. */
enum { LONGEST_SPREAD_HOURS = 12 };

/* What all shards of a run have in common. */
enum trait { COUNT, BATCH, COMMIT, VERSION, PLAN, STRICTNESS, DEAL, BASELINE, TRAIT_COUNT };

static const struct {
    const char *name, *remedy;
} traits[TRAIT_COUNT] = {
    [COUNT] = {"number of shards", "leave that folder out"},
    [BATCH] = {"batch", "leave that folder out, or run the shard again with the same --batch"},
    [COMMIT] =
        {"commit",
         "run all shards from one commit, or leave out a folder that is from an earlier run"},
    [VERSION] = {"perfgate version", "install the same version on all hosts"},
    [PLAN] = {"plan of cases", "give all shards the same config, --set and --filter"},
    [STRICTNESS] = {"fail_on_inconclusive", "give all shards the same config and --set"},
    [DEAL] = {"split of cases among shards", "give all shards the same --durations"},
    [BASELINE] = {"baseline", "give all shards the same baseline file"},
};

/* The caller frees it. */
static char *spell(const struct manifest *manifest, enum trait trait)
{
    static const char *const flags[] = {
        [UNSTATED] = "none", [STATED_FALSE] = "false", [STATED_TRUE] = "true"};
    const struct shard_split *shard = manifest->shard;
    const char *const texts[TRAIT_COUNT] = {
        [BATCH] = shard->batch,
        [COMMIT] = manifest->run.commit,
        [VERSION] = shard->perfgate_version,
        [PLAN] = shard->plan,
        [DEAL] = shard->deal,
        [BASELINE] = shard->baseline_sha256,
    };
    if (trait == COUNT)
        return xprintf("%zu", shard->count);
    if (trait == STRICTNESS)
        return xstrdup(flags[manifest->run.fail_on_inconclusive]);
    return texts[trait] ? xprintf("\"%s\"", texts[trait]) : xstrdup("none");
}

/* A host may have the files and no repository. */
static bool has_a_say(const struct shard_run *run, enum trait trait)
{
    return trait != COMMIT || run->manifest.run.commit;
}

static const struct shard_run *most_usual(const struct shard_run *runs, size_t count,
                                          enum trait trait)
{
    json_t *votes = json_object();
    const struct shard_run *usual = runs;
    double most = 0;
    for (const struct shard_run *run = runs; run < runs + count; run++) {
        char *value = spell(&run->manifest, trait);
        double tally = json_number(votes, value) + has_a_say(run, trait);
        json_set_whole(votes, value, tally);
        usual = tally > most ? run : usual;
        most = MAX(most, tally);
        free(value);
    }
    json_decref(votes);
    return usual;
}

static bool check_trait(const struct shard_run *runs, size_t count, enum trait trait,
                        struct error *error)
{
    const struct shard_run *usual = most_usual(runs, count, trait);
    char *expected = spell(&usual->manifest, trait);
    bool agree = true;
    for (const struct shard_run *run = runs; run < runs + count && agree; run++) {
        char *value = spell(&run->manifest, trait);
        agree = !has_a_say(run, trait) || strcmp(value, expected) == 0 ||
                fail_input(error,
                           "shard %zu in '%s' is from another run: its %s is %.80s, and that of "
                           "'%s' is %.80s; %s",
                           run->manifest.shard->index, run->folder, traits[trait].name, value,
                           usual->folder, expected, traits[trait].remedy);
        free(value);
    }
    free(expected);
    return agree;
}

static int64_t start_of(const struct shard_run *run)
{
    int64_t time_s = 0;
    date_parse(span_of(or_empty(run->manifest.run.started)), &time_s, &(struct error){0});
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
    return runs->manifest.shard->batch ||
           start_of(newest) - start_of(oldest) <= (int64_t)LONGEST_SPREAD_HOURS * 3600 ||
           fail_input(error,
                      "shard %zu in '%s' is from another run: it started over %d hours before "
                      "'%s'; leave it out, or run all with the same --batch",
                      oldest->manifest.shard->index, oldest->folder, LONGEST_SPREAD_HOURS,
                      newest->folder);
}

static bool check_repeats(const struct shard_run *runs, size_t count, struct error *error)
{
    for (const struct shard_run *run = runs; run < runs + count; run++) {
        for (const struct shard_run *earlier = runs; earlier < run; earlier++) {
            if (earlier->manifest.shard->index == run->manifest.shard->index)
                return fail_input(error,
                                  "shard %zu is given twice, in '%s' and in '%s'; leave one out",
                                  run->manifest.shard->index, earlier->folder, run->folder);
        }
    }
    return true;
}

bool shards_check_compatible(const struct shard_run *runs, size_t count, struct error *error)
{
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        if (!check_trait(runs, count, trait, error))
            return false;
    }
    return check_ages(runs, count, error) && check_repeats(runs, count, error);
}
