#include "records/bisection.h"

static const struct field change_fields[] = {
    {FIELD(measured_change, change)},
    {FIELD(measured_change, change_low)},
    {FIELD(measured_change, change_high)},
    {0},
};
static const struct record_type change_record = {RECORD(measured_change, change_fields)};

static const struct field version_fields[] = {
    {FIELD(bisected_version, name), .presence = REQUIRED},
    {FIELD(bisected_version, subject)},
    {FIELD(bisected_version, skipped)},
    {FIELD(bisected_version, same_as)},
    {FIELD(bisected_version, level)},
    {NESTED(bisected_version, measured, FIELD_INLINE, change_record)},
    {FIELD(bisected_version, fails)},
    {0},
};
const struct record_type bisected_version_record = {RECORD(bisected_version, version_fields)};

static void release_judged(void *record)
{
    record_free(&case_result_record, ((struct blame *)record)->judged);
}

static const char *const kind_names[] = {"step", "skipped", "gradual", "unresolved", NULL};

static const struct field blame_fields[] = {
    {CHOICE(blame, kind, kind_names), .presence = REQUIRED},
    {FIELD(blame, good), .presence = REQUIRED},
    {FIELD(blame, bad), .presence = REQUIRED},
    {NESTED(blame, measured, FIELD_INLINE, change_record)},
    {FIELD(blame, message)},
    {FIELD(blame, because), .presence = ALWAYS},
    {NESTED(blame, causes, FIELD_LIST, cause_record), .presence = ALWAYS},
    {FIELD(blame, run_folder)},
    {0},
};
static const struct record_type blame_record = {RECORD(blame, blame_fields),
                                                .release_more = release_judged};

static const char *const outcome_names[] = {"undecided", "unchanged", "improved", "found", NULL};

static const struct field bisection_fields[] = {
    {FIELD(bisection, perfgate_version)},
    {FIELD(bisection, command)},
    {CHOICE(bisection, outcome, outcome_names), .presence = REQUIRED},
    {FIELD(bisection, runtime)},
    {FIELD(bisection, good)},
    {FIELD(bisection, bad)},
    {FIELD_AS(bisection, case_id, "case")},
    {FIELD(bisection, case_title)},
    {FIELD(bisection, check)},
    {FIELD(bisection, check_title)},
    {FIELD(bisection, unit)},
    {NESTED(bisection, measured, FIELD_INLINE, change_record)},
    {FIELD(bisection, message)},
    {NESTED(bisection, culprits, FIELD_LIST, blame_record), .presence = REQUIRED},
    {NESTED(bisection, ranges, FIELD_LIST, blame_record), .presence = ALWAYS},
    {FIELD(bisection, notes)},
    {FIELD(bisection, comparisons)},
    {NESTED(bisection, workload, FIELD_RECORD, workload_description_record)},
    {FIELD(bisection, environment)},
    {NESTED(bisection, versions, FIELD_LIST, bisected_version_record)},
    {0},
};
const struct record_type bisection_record = {RECORD(bisection, bisection_fields)};
const struct document_type bisection_document = {&bisection_record, "bisection", 1, "culprits"};

size_t bisection_place_of(const struct bisection *bisection, const char *name)
{
    size_t place = 0;
    while (!same_text(bisection->versions.items[place].name, name))
        place++;
    return place;
}

struct formatted bisection_short_name(const struct bisection *bisection, const char *name)
{
    return format_text(bisection->runtime ? "%s" : "%.12s", name);
}
