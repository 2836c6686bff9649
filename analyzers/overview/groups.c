#include "analyzers/overview/groups.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <stdlib.h>

/* Of its devices or benchmarks: with a looser rule, two unrelated failures would accuse a phone. */
static const double NEARLY_ALL = 0.75;

static const char *device_of(const json_t *result_case)
{
    return json_text(result_case, json_has(result_case, "device") ? "device" : "target");
}

static const char *benchmark_of(const json_t *result_case)
{
    return json_text(result_case, "benchmark");
}

static bool is_troubled(const json_t *result_case)
{
    return json_text_is(result_case, "verdict", "fail") ||
           json_text_is(result_case, "verdict", "error");
}

/* Words with no figures in them, so that cases can share them. The caller frees them. */
static char *cause_of(const json_t *result_case)
{
    static const char *const phrases[][2] = {{"delegate_fallback", "left the delegate"},
                                             {"operators_added", "was added"},
                                             {"operator_slower", "got slower"},
                                             {"delegate_changed", "the delegate changed"},
                                             {"cpu_wait", "threads wait for a CPU"},
                                             {"fewer_threads", "fewer threads do the work"},
                                             {"slow_cores", "cores or clocks are slower"},
                                             {"allocation", "memory grew"}};
    const json_t *check = json_find(json_object_get(result_case, "checks"), "status", "fail");
    if (!check)
        return xstrdup("could not be measured");
    const json_t *cause = json_array_get(json_at(check, "evidence.causes"), 0);
    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        if (json_text_is(cause, "kind", phrases[i][0]))
            return json_has(cause, "name")
                       ? xprintf("%s %s", json_text(cause, "name"), phrases[i][1])
                       : xstrdup(phrases[i][1]);
    }
    return xprintf("the gate %s fails", json_text(check, "name"));
}

/* The cause that most of them share, and how many do. */
static void add_common_cause(struct buffer *out, const json_t *members)
{
    json_t *counts = json_object();
    char *best = xstrdup("");
    for (size_t i = 0; i < json_array_size(members); i++) {
        char *cause = cause_of(json_array_get(members, i));
        json_set_whole(counts, cause, json_number(counts, cause) + 1);
        bool leads = json_number(counts, cause) > json_number(counts, best);
        free(leads ? best : cause);
        best = leads ? cause : best;
    }
    buffer_add_text(out, best);
    if (json_number(counts, best) < (double)json_array_size(members))
        buffer_printf(out, " in %.0f of %zu cases", json_number(counts, best),
                      json_array_size(members));
    free(best);
    json_decref(counts);
}

struct grouping {
    const json_t *cases;
    json_t *groups, *taken; /* the second is a set of ids */
};

/* Releases the message. */
static void add_group(const struct grouping *all, const char *kind, const json_t *members,
                      struct buffer *message)
{
    json_t *group = json_append_object(all->groups);
    json_set_text(group, "kind", kind);
    add_common_cause(message, members);
    json_set_text(group, "message", message->data);
    json_set_whole(group, "count", (double)json_array_size(members));
    for (size_t i = 0; i < json_array_size(members); i++) {
        const char *id = json_text(json_array_get(members, i), "id");
        json_array_append_new(json_member_array(group, "cases"), json_string(id));
        json_set_flag(all->taken, id, true);
    }
    buffer_release(message);
}

typedef const char *aspect(const json_t *result_case);

/* For each value of `own`: `all` and `troubled`, sets of values of `across`, and its `members`. */
static json_t *tabulate(const struct grouping *all, aspect *own, aspect *across)
{
    json_t *table = json_object(), *result_case;
    size_t i;
    json_array_foreach (all->cases, i, result_case) {
        json_t *row = json_member_object(table, own(result_case));
        if (json_has(all->taken, json_text(result_case, "id")))
            continue;
        json_set_flag(json_member_object(row, "all"), across(result_case), true);
        if (is_troubled(result_case)) {
            json_set_flag(json_member_object(row, "troubled"), across(result_case), true);
            json_array_append(json_member_array(row, "members"), result_case);
        }
    }
    return table;
}

static bool is_broadly_troubled(const json_t *row)
{
    size_t troubled = json_object_size(json_object_get(row, "troubled"));
    return troubled > 1 &&
           (double)troubled >= NEARLY_ALL * (double)json_object_size(json_object_get(row, "all"));
}

/* One is the suspect only if another is well where it is not. */
static bool stands_out(const json_t *row, json_t *table)
{
    const char *name, *place;
    json_t *other, *ignored;
    json_object_foreach (table, name, other) {
        json_object_foreach (json_object_get(row, "troubled"), place, ignored) {
            if (json_has(json_object_get(other, "all"), place) &&
                !json_has(json_object_get(other, "troubled"), place))
                return true;
        }
    }
    return false;
}

static void group_along(const struct grouping *all, bool by_device)
{
    json_t *table = by_device ? tabulate(all, device_of, benchmark_of)
                              : tabulate(all, benchmark_of, device_of),
           *row;
    const char *name;
    bool is_the_only_model = !by_device && json_object_size(table) == 1;
    json_object_foreach (table, name, row) {
        if (!is_broadly_troubled(row) || !(is_the_only_model || stands_out(row, table)))
            continue;
        struct buffer message = {0};
        buffer_printf(&message,
                      by_device ? "suspect the device %s, with %zu of its %zu benchmarks: "
                                : "suspect the model %s, on %zu of its %zu devices: ",
                      name, json_object_size(json_object_get(row, "troubled")),
                      json_object_size(json_object_get(row, "all")));
        add_group(all, by_device ? "device" : "benchmark", json_object_get(row, "members"),
                  &message);
    }
    json_decref(table);
}

static void group_by_cause(const struct grouping *all)
{
    json_t *table = json_object(), *entry;
    const char *name;
    size_t i;
    json_array_foreach (all->cases, i, entry) {
        char *cause = is_troubled(entry) && !json_has(all->taken, json_text(entry, "id"))
                          ? cause_of(entry)
                          : NULL;
        if (cause)
            json_array_append(json_member_array(table, cause), entry);
        free(cause);
    }
    json_object_foreach (table, name, entry) {
        struct buffer message = {0};
        if (json_array_size(entry) < 2)
            continue;
        buffer_printf(&message, "%zu cases: ", json_array_size(entry));
        add_group(all, "cause", entry, &message);
    }
    json_decref(table);
}

json_t *groups_of(const json_t *cases)
{
    const struct grouping all = {cases, json_array(), json_object()};
    group_along(&all, true);
    group_along(&all, false);
    group_by_cause(&all);
    json_sort_descending(all.groups, "count");
    json_decref(all.taken);
    return all.groups;
}
