/* The metrics that are not built in. Each is made when first asked for, and is never freed. */
#include "records/metric.h"

#include "base/text.h"
#include "records/record.h"

#include <ctype.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#define MEAN_PREFIX "launch_mean_"

static const double DECLARED_LIMIT = 0.03;

static int by_identity(const void *left, const void *right)
{
    const struct metric *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    order = order ? order : strcmp(metric_unit(a), metric_unit(b));
    order = order ? order : ORDER_OF(a->better, b->better);
    return order ? order : ORDER_OF(a->is_declared, b->is_declared);
}

static const struct metric *intern(struct metric wanted)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *pool;
    pthread_mutex_lock(&lock);
    struct metric **found = tfind(&wanted, &pool, by_identity), *metric = found ? *found : NULL;
    if (!metric) {
        metric = xmalloc(sizeof *metric);
        *metric = wanted;
        metric->name = metric->title = metric->short_title = xstrdup(wanted.name);
        metric->key = xstrdup(wanted.key);
        metric->unit = xstrdup(wanted.unit);
        if (!tsearch(metric, &pool, by_identity))
            out_of_memory();
    }
    pthread_mutex_unlock(&lock);
    return metric;
}

static const struct metric *builtin_with_key(const char *key)
{
    const struct metric *const *row = builtin_metrics;
    while (*row && strcmp((*row)->key, key) != 0)
        row++;
    return *row;
}

const struct metric *metric_with_key(const char *key)
{
    const struct metric *builtin = builtin_with_key(key);
    if (builtin)
        return builtin;
    const char *end = strrchr(key, '_');
    char *name = NULL;
    set_text(&name, key);
    const struct metric *metric =
        intern((struct metric){.name = name,
                               .key = name,
                               .unit_kind = same_text(end, "_ns")      ? UNIT_DURATION
                                            : same_text(end, "_bytes") ? UNIT_SIZE
                                                                       : UNIT_OTHER,
                               .unit = "",
                               .sampled = EACH_LAUNCH});
    free(name);
    return metric;
}

const struct metric *metric_for_mean(const struct metric *metric)
{
    char *key = xprintf(MEAN_PREFIX "%s", metric->key);
    const struct metric *mean = metric_with_key(key);
    free(key);
    return mean;
}

/* In a config a lone "m" is a minute, but in a program's output it is more likely a metre. */
static enum unit_kind kind_of(const char *unit)
{
    return quantity_unit(QUANTITY_DURATION, unit) > 0 && !text_same_word(unit, "m") ? UNIT_DURATION
           : quantity_unit(QUANTITY_SIZE, unit) > 0                                 ? UNIT_SIZE
                                                                                    : UNIT_OTHER;
}

double metric_unit_scale(const char *unit)
{
    enum unit_kind kind = kind_of(unit);
    return kind == UNIT_OTHER
               ? 1
               : quantity_unit(kind == UNIT_DURATION ? QUANTITY_DURATION : QUANTITY_SIZE, unit);
}

static bool is_a_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_' || name[length] == '-')
        length++;
    return isalpha((unsigned char)*name) && !name[length] && length <= LONGEST_METRIC_NAME;
}

static bool is_a_unit(const char *unit)
{
    char *printable = NULL;
    set_text(&printable, unit);
    bool is_plain = strcmp(printable, unit) == 0 && !strpbrk(unit, "\t\n");
    free(printable);
    return is_plain && strlen(unit) <= LONGEST_UNIT;
}

/* These stand beside metrics' keys in the samples, a baseline's runs and a sweep's options. */
static bool is_taken(const char *key)
{
    static const char *const keys[] = {"inferences_ns",
                                       "turns_ns",
                                       "inference_count",
                                       "elapsed_ns",
                                       "delay_ns",
                                       "times_include_delay",
                                       "turn_inferences",
                                       "doubt_share",
                                       "run",
                                       "id",
                                       "delegate",
                                       "threads",
                                       "low_ns",
                                       "high_ns",
                                       "low",
                                       "high",
                                       "start_up_ns",
                                       "repaid_after",
                                       "partitions"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(key, keys[i]) == 0)
            return true;
    }
    const struct metric *builtin = builtin_with_key(key);
    return (builtin && !metric_is_of_tokens(builtin)) ||
           span_starts_with(span_of(key), MEAN_PREFIX);
}

const struct metric *metric_declare(const char *name, const char *unit, enum direction better,
                                    struct error *error)
{
    if (!is_a_name(name)) {
        fail_input(error,
                   "'%.60s' cannot name a metric; start with a letter, and use at most %d letters, "
                   "digits, '_' and '-'",
                   name, LONGEST_METRIC_NAME);
        return NULL;
    }
    if (!is_a_unit(unit)) {
        fail_input(error,
                   "the unit of '%s' is too long, or not plain text; write it as briefly as img/s",
                   name);
        return NULL;
    }
    struct metric wanted = {.name = name,
                            .needs = "the values that its pattern finds in the output",
                            .unit_kind = kind_of(unit),
                            .unit = unit,
                            .better = better,
                            .sampled = EACH_INFERENCE,
                            .gating = GATED_BY_DEFAULT,
                            .default_limit = DECLARED_LIMIT,
                            .is_declared = true};
    struct formatted key = metric_key_for(&wanted, name);
    wanted.key = key.text;
    const struct metric *namesake = metric_named(name, NULL);
    if ((!namesake || metric_yields_its_name(namesake)) && !is_taken(key.text))
        return intern(wanted);
    fail_input(
        error,
        "perfgate has its own use for the name '%s'; give your metric another name, such as my_%s",
        name, name);
    return NULL;
}
