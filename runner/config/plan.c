#include "runner/config/plan.h"

#include "base/http.h"
#include "base/text.h"
#include "base/units.h"
#include "records/gate.h"
#include "runner/config/farm.h"
#include "runner/config/metrics.h"
#include "runner/config/options.h"
#include "runner/config/sides.h"
#include "runner/runtimes/language.h"
#include "runner/runtimes/runtime.h"
#include "runner/sources/model_folder.h"
#include "runner/sources/sample_files.h"

#include <stdlib.h>

enum { LONGEST_NAME = 200 };

struct builder {
    struct plan *plan;
    const struct config *config;
    json_t *ids;    /* as a set */
    json_t *labels; /* of the present file of each sweep over files, by its key */
    bool some_benchmark_shows_operators, some_benchmark_counts_output, some_benchmark_has_tokens;
    const json_t *benchmark;
    const char *target_name;
    const json_t *target;
    struct error *error;
};

void plan_case_release(struct plan_case *planned)
{
    free(planned->id);
    free(planned->title);
    free(planned->settings);
    free(planned->settings_title);
    for (size_t i = 0; i < SIDE_COUNT; i++)
        json_decref(planned->sides[i]);
    json_decref(planned->chosen);
    json_decref(planned->gates);
    json_decref(planned->commits);
    free(planned->metrics.items);
    free(planned->new_metrics.items);
}

void plan_release(struct plan *plan)
{
    for (size_t i = 0; i < plan->cases.count; i++)
        plan_case_release(&plan->cases.items[i]);
    free(plan->cases.items);
    devices_release(&plan->devices);
    for (size_t i = 0; i < plan->locks.count; i++)
        lock_release(&plan->locks.items[i]);
    free(plan->locks.items);
    record_free(&shard_split_record, plan->split);
    json_decref(plan->config_ids);
    sample_packs_free(plan->packs);
    *plan = (struct plan){0};
}

/* A gate for all benchmarks is not meant for a command beside models, or for one without its
 * metric. */
static void drop_gates_for_others(const struct builder *builder, const json_t *side, json_t *gates)
{
    const struct gate_table *table = &builder->config->gates;
    for (size_t i = 0; i < table->gates.count; i++) {
        const char *name = table->names.items[i];
        const struct metric *builtin = metric_named(name, NULL);
        bool is_for_others = builtin ? metric_is_of_tokens(builtin) &&
                                           builder->some_benchmark_has_tokens &&
                                           !runtime_of(side)->runs_language_models
                                     : i >= table->fixed_count;
        is_for_others |=
            builtin == &energy_metric && gate_table_is_declared(&table->gates.items[i]);
        if (is_for_others && !json_has(json_object_get(builder->benchmark, "metrics"), name))
            json_object_del(gates, name);
    }
    if (!json_has(side, "per_output") && builder->some_benchmark_counts_output)
        json_object_del(gates, latency_per_output_metric.name);
    if (runtime_of(side)->shows_operators || !builder->some_benchmark_shows_operators)
        return;
    json_object_del(gates, "delegate_fallback");
    json_object_del(gates, "partitions");
    if (!json_has(json_object_get(builder->benchmark, "metrics"), energy_metric.name))
        json_object_del(gates, energy_metric.name);
    if (!json_has(side, "model"))
        json_object_del(gates, "model_size");
}

/* Cases share each gate that they do not override, since a sweep would multiply its lists. */
static json_t *gates_for(const struct builder *builder, const json_t *side)
{
    json_t *gates = json_object(), *own;
    const char *name;
    json_object_update(gates, json_object_get(builder->config->root, "gates"));
    drop_gates_for_others(builder, side, gates);
    json_object_foreach (json_object_get(builder->benchmark, "gates"), name, own) {
        json_t *shared = json_object_get(gates, name);
        json_t *gate = json_copy(json_is_object(shared) && json_is_object(own) ? shared : own);
        json_object_update(gate, own);
        json_object_set_new(gates, name, gate);
    }
    return gates;
}

static bool check_output_is_counted(const struct builder *builder, const struct plan_case *planned)
{
    const struct gate gate = gate_find(planned->gates, latency_per_output_metric.name);
    return !gate.is_set || json_has(planned->benchmark, "per_output") ||
           config_fail(builder->config, planned->benchmark, builder->error,
                       "the gate latency_per_output needs to know what one unit of output is; add "
                       "per_output, as in {values: 22050, unit: second of audio}");
}

/* Files go by their name, and by their place in the sweep too where two share one. */
static json_t *label_files(const json_t *sweep)
{
    json_t *labels = json_array(), *namesakes = json_object(), *item;
    size_t i;
    json_array_foreach (sweep, i, item) {
        char *path =
            json_has(item, "url")
                ? http_public_url(json_text(item, "url"))
                : xstrdup(json_is_string(item) ? json_string_value(item) : json_text(item, "path"));
        char *name = model_name(path);
        json_array_append_new(labels, json_string_nocheck(name));
        json_object_set_new_nocheck(namesakes, name, json_boolean(json_has(namesakes, name)));
        free(name);
        free(path);
    }
    json_array_foreach (labels, i, item) {
        if (!json_flag(namesakes, json_string_value(item)))
            continue;
        char *unique = xprintf("%s#%zu", json_string_value(item), i + 1);
        json_string_set_nocheck(item, unique);
        free(unique);
    }
    json_decref(namesakes);
    return labels;
}

static void add_setting(struct buffer *settings, struct buffer *title, const char *key,
                        const char *value)
{
    buffer_separate(settings, ",");
    buffer_printf(settings, "%s=%s", key, value);
    if (strcmp(key, "threads") == 0)
        buffer_printf(title, " / %s thread%s", value, strcmp(value, "1") == 0 ? "" : "s");
    else if (strcmp(key, "prompt") == 0 || strcmp(key, "depth") == 0 || strcmp(key, "context") == 0)
        buffer_printf(title, " / %s %s", key, value);
    else if (strcmp(key, "delegate") == 0 && strcmp(value, "none") == 0)
        buffer_add_text(title, " / no delegate");
    else
        buffer_printf(title, " / %s", value);
}

static void name_on(struct plan_case *planned, const char *place)
{
    const char *name = json_text(planned->benchmark, "name");
    planned->id = xprintf("%s/%s/%s", name, place, planned->settings);
    planned->title = xprintf("%s / %s%s", name, place, planned->settings_title);
}

/* Delegate, threads and lengths are always named, so that ids hold when a value grows into a sweep.
 */
static void name_case(const struct builder *builder, struct plan_case *planned)
{
    const json_t *side = planned->sides[SIDE_NEW];
    struct buffer settings = {0}, title = {0};

    const char *key;
    json_t *label;
    json_object_foreach (builder->labels, key, label)
        add_setting(&settings, &title, key, json_string_value(label));
    if (json_is_array(json_object_get(builder->benchmark, "runtime_version")))
        add_setting(&settings, &title, "version", json_text(side, "runtime_version"));
    if (*side_delegate(side))
        add_setting(&settings, &title, "delegate", side_delegate(side));
    if (side_threads(side) > 0)
        add_setting(&settings, &title, "threads", format_text("%d", side_threads(side)).text);
    if (runtime_of(side)->runs_language_models) {
        add_setting(&settings, &title, "prompt",
                    format_text("%d", language_prompt_tokens(side)).text);
        add_setting(&settings, &title, "depth", format_text("%d", language_depth(side)).text);
    }
    if (json_is_array(json_object_get(builder->benchmark, "context")))
        add_setting(&settings, &title, "context", format_text("%d", language_context(side)).text);
    json_object_foreach (json_object_get(side, "dims"), key, label) {
        buffer_separate(&settings, ",");
        buffer_printf(&settings, "%s=%.0f", key, json_number_value(label));
        buffer_printf(&title, " / %s %.0f", key, json_number_value(label));
    }
    planned->settings = xstrdup(settings.length ? settings.data : "default");
    planned->settings_title = buffer_detach(&title);
    name_on(planned, builder->target_name);
    buffer_release(&settings);
}

static const json_t *sampling_key(const struct plan_case *planned, const struct config *config,
                                  const char *key)
{
    const json_t *own = json_object_get(json_object_get(planned->benchmark, "sampling"), key);
    return own ? own : json_object_get(json_object_get(config->root, "sampling"), key);
}

static void set_sampling(struct plan_case *planned, const struct config *config)
{
    planned->max_time_ns = (int64_t)json_number_value(sampling_key(planned, config, "max_time"));
    planned->min_time_ns = (int64_t)json_number_value(sampling_key(planned, config, "min_time"));
    planned->may_take_turns = !json_is_false(sampling_key(planned, config, "take_turns"));
    planned->sustain_ns = (int64_t)json_number(planned->benchmark, "sustain");
    planned->is_traced = !json_is_false(json_object_get(planned->benchmark, "trace"));
}

static bool add_case(struct builder *builder, const json_t *chosen)
{
    const struct config *config = builder->config;
    const json_t *benchmark = builder->benchmark;
    if (builder->plan->cases.count == PLAN_MOST_CASES)
        return config_fail(config, benchmark, builder->error,
                           "the lists of values multiply to more than %d cases; shorten the lists",
                           PLAN_MOST_CASES);

    struct plan_case *planned = vector_push(&builder->plan->cases);
    *planned = (struct plan_case){.benchmark = benchmark,
                                  .chosen = json_copy((json_t *)chosen),
                                  .folder = config->folder,
                                  .packs = builder->plan->packs,
                                  .target_name = builder->target_name,
                                  .target = builder->target};
    if (!sides_build(config, chosen, planned, builder->error) ||
        !sides_check_target(config, planned, builder->error))
        return false;
    planned->gates = gates_for(builder, planned->sides[SIDE_NEW]);
    metrics_of_benchmark(benchmark, &planned->metrics);
    if (!check_output_is_counted(builder, planned))
        return false;
    set_sampling(planned, config);
    name_case(builder, planned);

    if (json_has(builder->ids, planned->id))
        return config_fail(config, benchmark, builder->error,
                           "two cases would be called '%s'; rename a benchmark or remove the "
                           "repeated value",
                           planned->id);
    return json_object_set_new_nocheck(builder->ids, planned->id, json_true()) == 0;
}

static bool expand_sweeps(struct builder *builder, json_t *chosen, const struct option *option);

/* The same for the names of a mapping, from the one at `place` on. Each case gets its own mapping.
 */
static bool expand_named(struct builder *builder, json_t *chosen, const struct option *option,
                         void *place)
{
    if (!place)
        return expand_sweeps(builder, chosen, option + 1);
    json_t *sweep = json_object_iter_value(place);
    void *next = json_object_iter_next(json_object_get(builder->benchmark, option->key), place);
    if (!json_is_array(sweep))
        return expand_named(builder, chosen, option, next);
    bool added = true;
    for (size_t i = 0; added && i < json_array_size(sweep); i++) {
        json_t *values = json_copy(json_object_get(chosen, option->key));
        json_object_set_nocheck(values, json_object_iter_key(place), json_array_get(sweep, i));
        json_object_set_new(chosen, option->key, values);
        added = expand_named(builder, chosen, option, next);
    }
    return added;
}

/* Replace each sweep from `option` on with each of its values in turn. */
static bool expand_sweeps(struct builder *builder, json_t *chosen, const struct option *option)
{
    if (!option->key)
        return add_case(builder, chosen);
    json_t *sweep = json_object_get(builder->benchmark, option->key);
    if ((option->flags & OPTION_SWEEP) && (option->flags & OPTION_NAMED))
        return expand_named(builder, chosen, option, json_object_iter(sweep));
    if (!(option->flags & OPTION_SWEEP) || !json_is_array(sweep))
        return expand_sweeps(builder, chosen, option + 1);
    json_t *labels = option->type == OPTION_PATH || option->fields ? label_files(sweep) : NULL;
    bool added = true;
    for (size_t i = 0; added && i < json_array_size(sweep); i++) {
        json_object_set(chosen, option->key, json_array_get(sweep, i));
        if (labels)
            json_object_set(builder->labels, option->key, json_array_get(labels, i));
        added = expand_sweeps(builder, chosen, option + 1);
    }
    json_object_del(builder->labels, option->key);
    json_decref(labels);
    return added;
}

static bool add_on_target(struct builder *builder, const char *name, const json_t *target)
{
    builder->target_name = name;
    builder->target = target;
    json_t *chosen = json_copy((json_t *)builder->benchmark);
    bool added = expand_sweeps(builder, chosen, benchmark_options);
    json_decref(chosen);
    return added;
}

static bool check_name(const struct builder *builder, const char *name, const json_t *place)
{
    bool usable = *name && strlen(name) <= LONGEST_NAME && !strpbrk(name, "\n\r\t");
    return usable ||
           config_fail(builder->config, place, builder->error,
                       "a name must be one line of 1 to %d bytes; choose another", LONGEST_NAME);
}

static bool add_on_named_target(struct builder *builder, json_t *targets, const json_t *name)
{
    const char *wanted = json_string_value(name), *known;
    json_t *target;
    if (json_has(targets, wanted) ||
        (json_object_size(targets) == 0 && strcmp(wanted, "host") == 0))
        return add_on_target(builder, wanted, json_object_get(targets, wanted));
    struct nearest_word nearest = {.typed = wanted};
    json_object_foreach (targets, known, target)
        nearest_word_offer(&nearest, known);
    return config_fail(builder->config, name, builder->error,
                       "no target is called '%s'; did you mean '%s'? If not, add it under the "
                       "top-level key targets",
                       wanted, nearest.best ? nearest.best : "host");
}

static bool add_benchmark(struct builder *builder, const json_t *benchmark)
{
    builder->benchmark = benchmark;
    json_t *targets = json_object_get(builder->config->root, "targets"), *target;
    const json_t *wanted = json_object_get(benchmark, "targets");
    bool ok = check_name(builder, json_text(benchmark, "name"), json_object_get(benchmark, "name"));
    if (ok && runtime_of(benchmark)->runs_nothing)
        return add_on_target(builder, "static", NULL);
    if (ok && wanted && json_array_size(wanted) == 0)
        return config_fail(builder->config, wanted, builder->error,
                           "targets is an empty list, so nothing would run; name one");
    for (size_t i = 0; ok && i < json_array_size(wanted); i++)
        ok = add_on_named_target(builder, targets, json_array_get(wanted, i));
    if (wanted || !ok)
        return ok;

    if (json_object_size(targets) == 0)
        return add_on_target(builder, "host", NULL);
    const char *name;
    json_object_foreach (targets, name, target)
        ok = ok && check_name(builder, name, target) && add_on_target(builder, name, target);
    return ok;
}

bool plan_build(struct plan *plan, const struct config *config, struct error *error)
{
    *plan = (struct plan){.config = config, .packs = sample_packs_new(config)};
    const json_t *benchmarks = json_object_get(config->root, "benchmarks");
    if (json_array_size(benchmarks) == 0)
        return config_fail(
            config, benchmarks ? benchmarks : config->root, error,
            "there are no benchmarks to run; add one under 'benchmarks', as 'perfgate init' does");
    struct builder builder = {.plan = plan,
                              .config = config,
                              .ids = json_object(),
                              .labels = json_object(),
                              .error = error};
    for (size_t i = 0; i < json_array_size(benchmarks); i++) {
        const json_t *benchmark = json_array_get(benchmarks, i);
        builder.some_benchmark_shows_operators |= runtime_of(benchmark)->shows_operators;
        builder.some_benchmark_has_tokens |= runtime_of(benchmark)->runs_language_models;
        for (const struct metric *const *row = builtin_metrics; *row; row++)
            builder.some_benchmark_has_tokens |=
                metric_is_of_tokens(*row) &&
                json_has(json_object_get(benchmark, "metrics"), (*row)->name);
        builder.some_benchmark_counts_output |= json_has(benchmark, "per_output");
    }

    bool built = true;
    for (size_t i = 0; built && i < json_array_size(benchmarks); i++)
        built = add_benchmark(&builder, json_array_get(benchmarks, i));
    json_decref(builder.ids);
    json_decref(builder.labels);
    return built;
}

static bool keep_only_id(struct plan *plan, const char *id)
{
    struct plan_case *cases = plan->cases.items;
    size_t wanted = 0;
    while (wanted < plan->cases.count && strcmp(cases[wanted].id, id) != 0)
        wanted++;
    if (wanted == plan->cases.count)
        return false;
    for (size_t i = 0; i < plan->cases.count; i++) {
        if (i != wanted)
            plan_case_release(&cases[i]);
    }
    cases[0] = cases[wanted];
    plan->whole_count = plan->cases.count = 1;
    return true;
}

static struct plan_case copy_for(const struct plan_case *original, struct device *device)
{
    struct plan_case copy = *original;
    copy.device = device;
    copy.settings = xstrdup(original->settings);
    copy.settings_title = xstrdup(original->settings_title);
    for (size_t i = 0; i < SIDE_COUNT; i++)
        json_incref(copy.sides[i]);
    json_incref(copy.chosen);
    json_incref(copy.gates);
    copy.metrics = (metric_list){0};
    metrics_of_benchmark(copy.benchmark, &copy.metrics);
    name_on(&copy, device->label);
    return copy;
}

static void discover(struct plan *plan, const struct plan_case *planned)
{
    if (farm_shard_of(planned->target) && target_of(planned->target)->is_remote)
        farm_discover(plan, planned->target_name, planned->target);
    else
        devices_discover(&plan->devices, planned->target_name, planned->target);
}

bool plan_spread(struct plan *plan, struct error *error)
{
    if (!farm_check(plan, error))
        return false;
    json_t *asked = json_object();
    for (size_t i = 0; i < plan->cases.count; i++) {
        const struct plan_case *planned = &plan->cases.items[i];
        if (!json_has(asked, planned->target_name))
            discover(plan, planned);
        json_object_set_new_nocheck(asked, planned->target_name, json_true());
    }
    json_decref(asked);

    struct plan originals = {.cases = {plan->cases.items, plan->cases.count, 0}};
    memset(&plan->cases, 0, sizeof plan->cases);
    for (size_t d = 0; d < plan->devices.count; d++) {
        for (size_t i = 0; i < originals.cases.count && plan->cases.count <= PLAN_MOST_CASES; i++) {
            if (strcmp(originals.cases.items[i].target_name, plan->devices.items[d].target_name) ==
                0)
                *vector_push(&plan->cases) =
                    copy_for(&originals.cases.items[i], &plan->devices.items[d]);
        }
    }
    plan_release(&originals);
    plan->whole_count = plan->cases.count;
    plan->config_ids = json_array();
    for (size_t i = 0; i < plan->cases.count; i++)
        json_array_append_new(plan->config_ids, json_printable(span_of(plan->cases.items[i].id)));
    return plan->cases.count <= PLAN_MOST_CASES ||
           fail_input(error,
                      "on all the devices together there are more than %d cases; shorten the lists "
                      "of values",
                      PLAN_MOST_CASES);
}

bool plan_filter(struct plan *plan, const char *filter, struct error *error)
{
    /* As a pattern, a pasted id could be invalid, or find threads=16 with threads=1. */
    if (keep_only_id(plan, filter))
        return true;
    struct pattern *pattern = pattern_compile(filter, error);
    if (!pattern)
        return error_add_place(error, "--filter");
    char *example = xstrdup(plan->cases.items[0].id);
    size_t kept = 0;
    for (size_t i = 0; i < plan->cases.count; i++) {
        struct plan_case *planned = &plan->cases.items[i];
        if (pattern_find(pattern, span_of(planned->id)))
            plan->cases.items[kept++] = *planned;
        else
            plan_case_release(planned);
    }
    plan->whole_count = plan->cases.count = kept;

    bool ok = pattern_check_cost(pattern, error) &&
              (kept > 0 || fail_input(error,
                                      "--filter '%s' matches no case; ids look like '%s', "
                                      "and --dry-run lists them",
                                      filter, example));
    free(example);
    pattern_free(pattern);
    return ok;
}
