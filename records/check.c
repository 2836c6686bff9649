#include "records/check.h"

const char *const status_names[] = {
    "not_checked", "not_comparable", "inconclusive", "fail", "warn", "pass", NULL};

static const struct field waiver_fields[] = {
    {FIELD_AS(waiver, case_pattern, "case")},
    {FIELD(waiver, check)},
    {FIELD(waiver, reason), .presence = ALWAYS},
    {FIELD(waiver, expires)},
    {FIELD(waiver, up_to)},
    {0},
};
const struct record_type waiver_record = {RECORD(waiver, waiver_fields)};

void waivers_from_config(const json_t *written, waiver_list *waivers)
{
    for (size_t i = 0; i < json_array_size(written); i++)
        record_from_json(&waiver_record, json_array_get(written, i), vector_push(waivers),
                         &(struct error){0});
}

static bool take_evidence(void *record, json_t *object, struct error *error)
{
    struct check *check = record;
    json_t *evidence = NULL;
    bool taken = field_take(&(struct field){.key = "evidence", .kind = FIELD_JSON}, object,
                            &evidence, error) &&
                 (finding_take(&check->evidence, check->name, evidence, error) ||
                  record_blame(error, "evidence"));
    json_decref(evidence);
    return taken;
}

static void add_evidence(const void *record, json_t *object)
{
    json_object_set_new(object, "evidence",
                        finding_to_json(&((const struct check *)record)->evidence));
}

static void release_evidence(void *record)
{
    finding_release(&((struct check *)record)->evidence);
}

static const struct field check_fields[] = {
    {FIELD(check, name), .presence = REQUIRED},
    {FIELD(check, title)},
    {FIELD(check, short_title)},
    {CHOICE(check, status, status_names), .presence = REQUIRED},
    {FIELD(check, set_in_config), .presence = ALWAYS},
    {FIELD(check, owed)},
    {FIELD(check, message), .presence = ALWAYS},
    {FIELD(check, because), .presence = ALWAYS},
    {FIELD(check, next)},
    {NESTED(check, waiver, FIELD_POINTER, waiver_record)},
    {0},
};
const struct record_type check_record = {RECORD(check, check_fields), .take_more = take_evidence,
                                         .add_more = add_evidence,
                                         .release_more = release_evidence};

/* In a result without `owed`, the gates that were set were all that a case owed. */
bool check_is_owed(const struct check *check)
{
    return check->owed == UNSTATED ? check->set_in_config : check->owed == STATED_TRUE;
}

const struct comparison *check_comparison(const struct check *check)
{
    static const struct comparison none;
    return check && check->evidence.comparison ? check->evidence.comparison : &none;
}
