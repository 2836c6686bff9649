#include "records/baseline.h"

#include "base/file.h"
#include "records/environment.h"

#include <stdlib.h>

static const struct field run_fields[] = {
    {FIELD(stored_run, run)}, {CODED(stored_run, values, "latency_ns", values_codec)}, {0}};
const struct record_type stored_run_record = {RECORD(stored_run, run_fields)};

/* People edit a baseline, and a number in quotes would read as 0. */
static bool check_numbers(json_t *facts, struct error *error)
{
    const char *key;
    json_t *fact;
    json_object_foreach (facts, key, fact) {
        bool is_word = strcmp(key, "delegate") == 0 || strcmp(key, "gpu_api") == 0;
        if (json_is_object(fact) && !check_numbers(fact, error))
            return record_blame(error, key);
        if (!is_word && !json_is_object(fact) && !json_is_number(fact))
            return fail_input(error, "%s: this is not a number; correct it, or accept a run again",
                              key);
    }
    return true;
}

static bool check_facts(void *record, json_t *object, struct error *error)
{
    (void)object;
    return check_numbers(((struct baseline_entry *)record)->facts, error) ||
           record_blame(error, "facts");
}

static const struct field entry_fields[] = {
    {FIELD(baseline_entry, environment)},
    {FIELD(baseline_entry, facts), .presence = REQUIRED},
    {FIELD(baseline_entry, fingerprint)},
    {FIELD(baseline_entry, commit)},
    {FIELD(baseline_entry, uncommitted_changes)},
    {FIELD(baseline_entry, configs)},
    {NESTED(baseline_entry, runs, FIELD_LIST, stored_run_record), .presence = REQUIRED},
    {NESTED(baseline_entry, spent_waivers, FIELD_LIST, waiver_record)},
    {NESTED(baseline_entry, other_environments, FIELD_LIST, baseline_entry_record)},
    {0},
};
const struct record_type baseline_entry_record = {RECORD(baseline_entry, entry_fields),
                                                  .take_more = check_facts};

static int by_id(const void *left, const void *right)
{
    return strcmp(((const struct baseline_case *)left)->id,
                  ((const struct baseline_case *)right)->id);
}

static bool take_cases(void *record, json_t *object, struct error *error)
{
    struct baseline *baseline = record;
    json_t *cases = json_object_get(object, "cases"), *entry;
    if (!json_is_object(cases))
        return fail_input(error,
                          "this is not a baseline; make one from a result with 'perfgate accept'");
    const char *id;
    json_object_foreach (cases, id, entry) {
        struct baseline_case *stored = vector_push(&baseline->cases);
        stored->id = xstrdup(id);
        if (!record_take(&baseline_entry_record, entry, &stored->entry, error))
            return error_add_place(error, "in the case '%s'", id);
    }
    vector_sort(&baseline->cases, by_id);
    json_object_del(object, "cases");
    return true;
}

static void add_cases(const void *record, json_t *object)
{
    const struct baseline *baseline = record;
    json_t *cases = json_member_object(object, "cases");
    for (size_t i = 0; i < baseline->cases.count; i++)
        json_object_set_new(
            cases, baseline->cases.items[i].id,
            record_to_json(&baseline_entry_record, &baseline->cases.items[i].entry));
}

static void release_cases(void *record)
{
    struct baseline *baseline = record;
    for (size_t i = 0; i < baseline->cases.count; i++) {
        free(baseline->cases.items[i].id);
        record_release(&baseline_entry_record, &baseline->cases.items[i].entry);
    }
    free(baseline->cases.items);
    free(baseline->missing);
}

static const struct field no_fields[] = {{0}};
static const struct record_type baseline_record = {RECORD(baseline, no_fields),
                                                   .take_more = take_cases, .add_more = add_cases,
                                                   .release_more = release_cases};
const struct document_type baseline_document = {&baseline_record, "baseline", 1, "cases"};

bool baseline_read(const char *path, struct baseline *baseline, struct error *error)
{
    return document_read(&baseline_document, path, baseline, error);
}

bool baseline_write(const char *path, const struct baseline *baseline, struct error *error)
{
    json_t *document = document_to_json(&baseline_document, baseline);
    char *text = json_dumps(document, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_REAL_PRECISION(12));
    char *line = xprintf("%s\n", text), *folder = path_parent(path);
    bool written = folder_create(folder, error) && file_write(path, span_of(line), error);
    free(folder);
    free(line);
    free(text);
    json_decref(document);
    return written;
}

void baseline_release(struct baseline *baseline)
{
    record_release(&baseline_record, baseline);
}

/* Where the id is, or would be. */
static size_t place_of(const struct baseline *baseline, const char *id)
{
    size_t low = 0, high = baseline->cases.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(baseline->cases.items[middle].id, id) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct baseline_entry *baseline_entry(const struct baseline *baseline, const char *id)
{
    size_t place = baseline ? place_of(baseline, id) : 0;
    return baseline && place < baseline->cases.count &&
                   strcmp(baseline->cases.items[place].id, id) == 0
               ? &baseline->cases.items[place].entry
               : NULL;
}

struct baseline_entry *baseline_entry_for(const struct baseline *baseline, const char *id,
                                          const json_t *environment)
{
    struct baseline_entry *first = baseline_entry(baseline, id), *entry = first;
    for (size_t i = 0; first && i < first->other_environments.count; i++) {
        struct baseline_entry *other = &first->other_environments.items[i];
        char *difference = environment_difference(other->environment, environment);
        entry = difference ? entry : other;
        free(difference);
    }
    return entry;
}

struct baseline_entry *baseline_start_entry(struct baseline *baseline, const char *id)
{
    struct baseline_entry *entry = baseline_entry(baseline, id);
    if (entry) {
        record_release(&baseline_entry_record, entry);
        return entry;
    }
    size_t place = place_of(baseline, id);
    *vector_push(&baseline->cases) = (struct baseline_case){0};
    struct baseline_case *added = baseline->cases.items + place;
    memmove(added + 1, added, (baseline->cases.count - 1 - place) * sizeof *added);
    *added = (struct baseline_case){.id = xstrdup(id)};
    return &added->entry;
}

series baseline_values(const struct baseline_entry *entry, const struct metric *metric)
{
    series values = {0};
    for (size_t i = 0; entry && i < entry->runs.count; i++) {
        if (values_first(&entry->runs.items[i].values, metric) > 0)
            *vector_push(&values) = values_first(&entry->runs.items[i].values, metric);
    }
    return values;
}
