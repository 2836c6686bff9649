#include "runner/config/metrics.h"

#include "base/number.h"
#include "base/pattern.h"
#include "base/text.h"
#include "records/gate.h"
#include "runner/config/options.h"
#include "runner/runtimes/runtime.h"

#include <stdlib.h>

enum { MOST_NAMES_IN_A_CONFIG = 1000 };

#define LARGEST_BUDGET 1e18

static bool offer_gates_of(struct gate_table *table, const struct node *benchmark,
                           struct error *error)
{
    struct node **slot = node_slot(benchmark, "metrics");
    for (size_t i = 0; slot && (*slot)->kind == NODE_MAPPING && i < (*slot)->children.count;
         i += 2) {
        const struct node *name = (*slot)->children.items[i];
        if (i / 2 == MOST_DECLARED_METRICS)
            return node_fail(name, error,
                             "a benchmark can declare %d metrics at most; drop some, or split it",
                             MOST_DECLARED_METRICS);
        gate_table_declare(table, name->text);
        if (table->gates.count - table->fixed_count > MOST_NAMES_IN_A_CONFIG)
            return node_fail(name, error,
                             "a config can name %d metrics at most; let benchmarks share names",
                             MOST_NAMES_IN_A_CONFIG);
    }
    return true;
}

bool metrics_offer_gates(struct config *config, const struct node *root, struct error *error)
{
    struct node **slot = node_slot(root, "benchmarks");
    bool is_list = slot && (*slot)->kind == NODE_LIST;
    for (size_t i = 0; slot && i < (is_list ? (*slot)->children.count : 1); i++) {
        if (!offer_gates_of(&config->gates, is_list ? (*slot)->children.items[i] : *slot, error))
            return false;
    }
    return true;
}

static const struct metric *metric_of(const char *name, const json_t *declaration,
                                      struct error *error)
{
    bool is_higher = json_text_is(declaration, "better", direction_names[HIGHER_IS_BETTER]);
    return metric_declare(name, json_text(declaration, "unit"),
                          is_higher ? HIGHER_IS_BETTER : LOWER_IS_BETTER, error);
}

static bool check_name(const struct config *config, const char *name, struct error *error)
{
    const struct option *gate = option_find(config->gates.gates.items, name);
    if (!gate_table_is_declared(gate))
        return fail_input(
            error, "perfgate has a built-in check called '%s'; choose another name, such as my_%s",
            gate->key, name);
    return strcmp(gate->key, name) == 0 ||
           fail_input(error,
                      "the metrics '%s' and '%s' differ only in letter case or in '-' and '_', "
                      "which gates ignores; spell them alike, or rename one",
                      gate->key, name);
}

static bool check_pattern(const struct config *config, const char *name, const json_t *source,
                          struct error *error)
{
    struct pattern *pattern = pattern_compile(json_string_value(source), error);
    bool has_group = pattern && pattern_group_count(pattern) > 0;
    bool has_more = has_group && pattern_has_groups_beside_first(pattern);
    pattern_free(pattern);
    if (has_more)
        return config_fail(config, source, error,
                           "the pattern of '%s' has several groups, and only one can be its value; "
                           "write the others as (?:...), or declare a metric for each",
                           name);
    return has_group || config_fail(config, source, error,
                                    "the pattern of '%s' has no group for its value; put "
                                    "parentheses around the number, as in '([0-9.]+) img/s'",
                                    name);
}

/* By the default direction, a throughput that halves would pass as an improvement. */
static bool check_direction(const char *name, const json_t *declaration, struct error *error)
{
    struct pattern *rates = pattern_builtin(
        "(?i)^(?![mun]?s\\b).*(?:(?:/ ?|per[ _])(?:m?s|sec(?:ond)?|min(?:ute)?|h(?:our)?)|"
        "(?:\\b[fiqrst]|[bo])ps|hz)$");
    const char *unit = json_text(declaration, "unit");
    bool is_clear = json_has(declaration, "better") || !pattern_find(rates, span_of(unit));
    pattern_free(rates);
    return is_clear || fail_input(error,
                                  "'%s' is a rate, in %s, so perfgate must know which way is "
                                  "better; add better: higher, or better: lower",
                                  name, unit);
}

static bool check_key_is_free(const struct metric *metric, const metric_list *others,
                              struct error *error)
{
    for (size_t i = 0; i < others->count; i++) {
        if (strcmp(others->items[i]->key, metric->key) == 0)
            return fail_input(error,
                              "the metrics '%s' and '%s' would both be stored as %s; rename one",
                              others->items[i]->name, metric->name, metric->key);
    }
    return true;
}

static bool declare_all(const struct config *config, const json_t *benchmark, metric_list *declared,
                        struct error *error)
{
    const char *name;
    json_t *declaration;
    json_object_foreach (json_object_get(benchmark, "metrics"), name, declaration) {
        const struct metric *metric =
            check_name(config, name, error) ? metric_of(name, declaration, error) : NULL;
        if (!metric || !check_key_is_free(metric, declared, error) ||
            !check_direction(name, declaration, error))
            return config_blame(config, declaration, error);
        if (!check_pattern(config, name, json_object_get(declaration, "pattern"), error))
            return false;
        *vector_push(declared) = metric;
    }
    return true;
}

/* `unit` is the declared one, in which a bare number is meant. */
static bool parse_budget(const char *text, const struct metric *metric, const char *unit,
                         double *budget, struct error *error)
{
    struct span rest = span_trim(span_of(text));
    bool is_number = number_take(&rest, budget, error);
    rest = span_trim(rest);
    char *written = span_copy(rest);
    bool is_in_unit = !*written || text_same_word(written, unit);
    free(written);
    if (is_number && !is_in_unit && metric->unit_kind != UNIT_OTHER)
        return quantity_parse(metric->unit_kind == UNIT_SIZE ? QUANTITY_SIZE : QUANTITY_DURATION,
                              text, budget, error);
    if (is_number && is_in_unit && *budget > 0 &&
        (*budget *= metric_unit_scale(unit)) <= LARGEST_BUDGET)
        return true;
    return fail_input(error, "'%s' is not a valid budget for '%s'; write a number above zero%s%s",
                      text, metric->name, *unit ? ", in " : "", unit);
}

/*
 * A gate at the top level comes here once for each benchmark that declares its metric. So the texts
 * of the budgets stay until all have come, and `budgets` holds their numbers by the gates' names.
 */
static bool read_budget(const struct config *config, const json_t *gates, const json_t *benchmark,
                        const struct metric *metric, json_t *budgets, struct error *error)
{
    const json_t *text = json_object_get(json_object_get(gates, metric->name), "budget"),
                 *declaration =
                     json_object_get(json_object_get(benchmark, "metrics"), metric->name);
    double budget = 0;
    if (!text)
        return true;
    if (!parse_budget(json_string_value(text), metric,
                      declaration ? json_text(declaration, "unit") : metric_unit(metric), &budget,
                      error)) {
        error_add_place(error, "budget");
        return config_blame(config, text, error);
    }
    json_t *reading = json_pack("[f,s,i]", budget, metric->key, (int)metric->better),
           *earlier = json_object_get(budgets, metric->name);
    bool agrees = !earlier || json_equal(earlier, reading);
    json_object_set_new(budgets, metric->name, reading);
    return agrees || config_fail(config, text, error,
                                 "the benchmarks give '%s' different units or directions, so one "
                                 "budget cannot serve them; move it under each benchmark's gates",
                                 metric->name);
}

static void store_budgets(struct config *config, json_t *gates, json_t *budgets)
{
    const char *name;
    json_t *reading;
    json_object_foreach (budgets, name, reading) {
        json_t *gate = json_object_get(gates, name);
        config_retire(config, json_object_get(gate, "budget"));
        json_object_set(gate, "budget", json_array_get(reading, 0));
    }
}

/* No value can fall by more than all of itself. */
static bool check_can_fail(const struct config *config, const json_t *gates,
                           const struct metric *metric, struct error *error)
{
    const struct gate gate = gate_find(gates, metric->name);
    return metric->better == LOWER_IS_BETTER || gate.max_regression.value < 1 ||
           config_fail(config, json_object_get(gate.settings, "max_regression"), error,
                       "higher is better for '%s', and it cannot fall by more than 100%%, so this "
                       "gate could never fail; give less, such as 50%% for half, or turn it off",
                       metric->name);
}

static bool check_gates_are_its_own(const struct config *config, const json_t *benchmark,
                                    struct error *error)
{
    const char *name;
    json_t *gate;
    json_object_foreach (json_object_get(benchmark, "gates"), name, gate) {
        if (json_is_false(gate) ||
            !gate_table_is_declared(option_find(config->gates.gates.items, name)) ||
            json_has(json_object_get(benchmark, "metrics"), name) ||
            (metric_named(name, NULL) && metric_is_of_tokens(metric_named(name, NULL)) &&
             runtime_of(benchmark)->runs_language_models))
            continue;
        return config_fail(config, gate, error,
                           "only another benchmark declares the metric '%s'; declare it under this "
                           "one's metrics too, or remove the gate",
                           name);
    }
    return true;
}

/* A key that asks for a metric also turns its gate on. */
static void imply_gate(const json_t *shared, json_t *benchmark, const char *key,
                       const struct metric *metric)
{
    if (json_has(benchmark, key) && !json_has(shared, metric->name) &&
        !json_has(json_object_get(benchmark, "gates"), metric->name))
        json_set_flag(json_member_object(json_member_object(benchmark, "gates"), metric->name),
                      "implied", true);
}

static void imply_gates(const json_t *shared, json_t *benchmark)
{
    imply_gate(shared, benchmark, "per_output", &latency_per_output_metric);
    struct gate own = gate_find(json_object_get(benchmark, "gates"), latency_metric.name);
    if (!own.is_off && (own.is_set || !gate_find(shared, latency_metric.name).is_off))
        imply_gate(shared, benchmark, "sustain", &late_latency_metric);
}

static bool settle_benchmark(struct config *config, json_t *benchmark, json_t *shared_budgets,
                             struct error *error)
{
    json_t *shared = json_object_get(config->root, "gates"),
           *own = json_object_get(benchmark, "gates"), *own_budgets = json_object();
    metric_list declared = {0};
    bool ok = declare_all(config, benchmark, &declared, error) &&
              check_gates_are_its_own(config, benchmark, error);
    metric_list all = gateable_metrics(NULL, &declared);
    for (size_t i = 0; ok && i < all.count; i++) {
        const struct metric *metric = all.items[i];
        bool is_declared =
            gate_table_is_declared(option_find(config->gates.gates.items, metric->name));
        if ((metric == &energy_metric && is_declared) ||
            (metric_is_of_tokens(metric) && !runtime_of(benchmark)->runs_language_models))
            continue;
        ok = check_can_fail(config, own, metric, error) &&
             check_can_fail(config, shared, metric, error) &&
             ((!is_declared && metric != &energy_metric) ||
              (read_budget(config, own, benchmark, metric, own_budgets, error) &&
               read_budget(config, shared, benchmark, metric, shared_budgets, error)));
    }
    store_budgets(config, own, own_budgets);
    imply_gates(shared, benchmark);
    json_decref(own_budgets);
    free(all.items);
    free(declared.items);
    return ok;
}

bool metrics_settle(struct config *config, struct error *error)
{
    const json_t *benchmarks = json_object_get(config->root, "benchmarks");
    json_t *budgets = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(benchmarks); i++)
        ok = settle_benchmark(config, json_array_get(benchmarks, i), budgets, error);
    store_budgets(config, json_object_get(config->root, "gates"), budgets);
    json_decref(budgets);
    return ok;
}

void metrics_of_benchmark(const json_t *benchmark, metric_list *metrics)
{
    const char *name;
    json_t *declaration;
    json_object_foreach (json_object_get(benchmark, "metrics"), name, declaration)
        *vector_push(metrics) = metric_of(name, declaration, &(struct error){0});
    for (const struct metric *const *row = builtin_metrics;
         *row && runtime_of(benchmark)->runs_language_models; row++) {
        if (metric_is_of_tokens(*row) && (*row)->sampled == EACH_INFERENCE)
            *vector_push(metrics) = *row;
    }
    if (json_has(benchmark, "per_output"))
        *vector_push(metrics) = &latency_per_output_metric;
}

void metrics_new_since(const json_t *entry, const metric_list *todays, metric_list *added)
{
    const json_t *olds = json_object_get(entry, "metrics");
    size_t kept = 0;
    for (size_t i = 0; i < todays->count; i++)
        kept += json_has(olds, todays->items[i]->name);
    for (size_t i = 0; kept == json_object_size(olds) && i < todays->count; i++) {
        if (todays->items[i]->is_declared && !json_has(olds, todays->items[i]->name))
            *vector_push(added) = todays->items[i];
    }
}
