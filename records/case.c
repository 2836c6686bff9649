#include "records/case.h"

const char *const verdict_names[] = {"fail", "error", "inconclusive", "pass", NULL};

static const struct field git_fields[] = {
    {FIELD(git_sides, new)},
    {FIELD(git_sides, old)},
    {FIELD(git_sides, not_comparable)},
    {FIELD(git_sides, new_benchmark)},
    {NESTED(git_sides, old_waivers, FIELD_LIST, waiver_record)},
    {FIELD(git_sides, baseline)},
    {FIELD(git_sides, baseline_not_run)},
    {0},
};
const struct record_type git_sides_record = {RECORD(git_sides, git_fields)};

static const struct field entry_fields[] = {
    {FIELD(case_entry, id), .presence = ALWAYS},
    {FIELD(case_entry, title), .presence = ALWAYS},
    {FIELD(case_entry, benchmark), .presence = ALWAYS},
    {FIELD(case_entry, target), .presence = ALWAYS},
    {FIELD(case_entry, device)},
    {FIELD(case_entry, serial)},
    {FIELD(case_entry, settings)},
    {FIELD(case_entry, folder)},
    {FIELD(case_entry, repeat)},
    {NESTED(case_entry, git, FIELD_RECORD, git_sides_record)},
    {FIELD(case_entry, unchanged)},
    {FIELD(case_entry, shard)},
    {FIELD(case_entry, error)},
    {0},
};
const struct record_type case_entry_record = {RECORD(case_entry, entry_fields)};

static const struct field case_fields[] = {
    {NESTED(case_result, entry, FIELD_INLINE, case_entry_record)},
    {FIELD(case_result, source)},
    {FIELD(case_result, format)},
    {FIELD_AS(case_result, is_static, "static")},
    {CHOICE(case_result, verdict, verdict_names), .presence = REQUIRED},
    {FIELD(case_result, not_compared)},
    {FIELD(case_result, note)},
    {FIELD(case_result, notes)},
    {NESTED(case_result, checks, FIELD_LIST, check_record), .presence = ALWAYS},
    {FIELD(case_result, duration_ns)},
    {FIELD(case_result, environment)},
    {FIELD(case_result, disturbance)},
    {FIELD(case_result, drift)},
    {NESTED(case_result, side, FIELD_INLINE, side_result_record)},
    {NESTED(case_result, against, FIELD_POINTER, side_result_record)},
    {NESTED(case_result, operator_changes, FIELD_LIST, operator_change_record)},
    {NESTED(case_result, spent_waivers, FIELD_LIST, waiver_record)},
    {NESTED(case_result, conditions, FIELD_LIST, conditions_record)},
    {NESTED(case_result, discarded, FIELD_RECORD, discarded_record)},
    {0},
};
const struct record_type case_result_record = {RECORD(case_result, case_fields)};

struct check *case_check(const struct case_result *judged, const char *name)
{
    for (size_t i = 0; i < judged->checks.count; i++) {
        if (same_text(judged->checks.items[i].name, name))
            return &judged->checks.items[i];
    }
    return NULL;
}

struct check *case_check_with_status(const struct case_result *judged, enum status status)
{
    for (size_t i = 0; i < judged->checks.count; i++) {
        if (judged->checks.items[i].status == status)
            return &judged->checks.items[i];
    }
    return NULL;
}

const char *case_place_name(const struct case_result *judged)
{
    return or_empty(judged->entry.device ? judged->entry.device : judged->entry.target);
}

void case_set_error(struct case_result *judged, const char *message)
{
    judged->verdict = VERDICT_ERROR;
    set_text(&judged->entry.error, message);
}
