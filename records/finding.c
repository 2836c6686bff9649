#include "records/finding.h"

#include "records/declaration.h"
#include "records/members.h"

/* The part that each check has to itself. */
static const struct part {
    const char *check;
    size_t offset;
    const struct record_type *type;
} parts[] = {
    {"delegate_fallback", offsetof(struct finding, fallback), &fallback_finding_record},
    {"thread_oversubscription", offsetof(struct finding, threads), &thread_finding_record},
    {"allocation_spike", offsetof(struct finding, allocation), &allocation_finding_record},
    {"partitions", offsetof(struct finding, partitions), &partitions_finding_record},
    {"outputs", offsetof(struct finding, outputs), &outputs_finding_record},
};

static void *part_of(const struct finding *finding, const struct part *part)
{
    return pointer_at((const char *)finding + part->offset);
}

bool finding_is_empty(const struct finding *finding)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (part_of(finding, &parts[i]))
            return false;
    }
    return !finding->comparison && json_object_size(finding->own) == 0;
}

struct comparison *finding_comparison(struct finding *finding)
{
    if (!finding->comparison)
        finding->comparison = xcalloc(1, sizeof *finding->comparison);
    return finding->comparison;
}

json_t *finding_own(struct finding *finding)
{
    if (!finding->own)
        finding->own = json_object();
    return finding->own;
}

static bool take_comparison(struct finding *finding, const char *check, json_t *object,
                            struct error *error)
{
    size_t keys = json_object_size(object);
    struct comparison *comparison = finding_comparison(finding);
    comparison->metric =
        metric_named(check, json_string_value(json_object_get(object, "percentile")));
    if (comparison->metric)
        json_object_del(object, "percentile");
    if (!declaration_take(object, check, &comparison->metric, error) ||
        !record_take_fields(&comparison_record, object, comparison, error))
        return false;
    if (json_object_size(object) == keys) {
        record_free(&comparison_record, comparison);
        finding->comparison = NULL;
    }
    return true;
}

static bool take_part(struct finding *finding, const char *check, json_t *object,
                      struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(parts) && json_object_size(object) > 0; i++) {
        if (!same_text(parts[i].check, check))
            continue;
        void *record = xcalloc(1, parts[i].type->size);
        memcpy((char *)finding + parts[i].offset, &record, sizeof record);
        return record_take_fields(parts[i].type, object, record, error);
    }
    return true;
}

bool finding_take(struct finding *finding, const char *check, json_t *object, struct error *error)
{
    if (json_object_size(object) == 0)
        return true;
    if (!take_comparison(finding, check, object, error) ||
        !take_part(finding, check, object, error))
        return false;
    finding->own = json_object_size(object) > 0 ? json_copy(object) : NULL;
    return true;
}

json_t *finding_to_json(const struct finding *finding)
{
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (part_of(finding, &parts[i]))
            record_add_fields(parts[i].type, part_of(finding, &parts[i]), object);
    }
    if (finding->comparison)
        record_add_fields(&comparison_record, finding->comparison, object);
    json_object_update_missing(object, finding->own);
    return object;
}

struct finding finding_copy(const struct finding *finding, const char *check)
{
    struct finding copy = {0};
    json_t *shared = finding_to_json(finding), *object = json_deep_copy(shared);
    finding_take(&copy, check, object, &(struct error){0});
    json_decref(object);
    json_decref(shared);
    return copy;
}

void finding_release(struct finding *finding)
{
    record_free(&comparison_record, finding->comparison);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        record_free(parts[i].type, part_of(finding, &parts[i]));
    json_decref(finding->own);
    *finding = (struct finding){0};
}
