#include "records/declaration.h"

struct declaration {
    struct as_stored stored;
    char *name, *unit;
    enum direction better;
};

static const struct field declaration_fields[] = {
    {FIELD(declaration, name)},
    {FIELD(declaration, unit), .presence = ALWAYS},
    {CHOICE(declaration, better, direction_names), .presence = ALWAYS},
    {0},
};
static const struct record_type declaration_record = {RECORD(declaration, declaration_fields)};

void declaration_add(const struct metric *metric, bool with_name, json_t *object)
{
    if (!metric->is_declared)
        return;
    struct declaration declaration = {.better = metric->better};
    set_text(&declaration.name, with_name ? metric->name : NULL);
    set_text(&declaration.unit, metric_unit(metric));
    record_add_fields(&declaration_record, &declaration, object);
    record_release(&declaration_record, &declaration);
}

bool declaration_take(json_t *object, const char *name, const struct metric **metric,
                      struct error *error)
{
    if (!json_has(object, "better"))
        return true;
    struct declaration found = {0};
    const struct metric *declared = record_take_fields(&declaration_record, object, &found, error)
                                        ? metric_declare(found.name ? found.name : or_empty(name),
                                                         found.unit, found.better, error)
                                        : NULL;
    *metric = declared ? declared : *metric;
    record_release(&declaration_record, &found);
    return declared != NULL;
}

/* A file that names no metric was stored when latency was the only one. */
static bool take_metric(const struct field *field, json_t *object, void *member,
                        struct error *error)
{
    const struct metric **metric = member;
    *metric = json_has(object, field->key) ? metric_with_key(json_text(object, field->key))
                                           : &latency_metric;
    bool taken = declaration_take(json_object_get(object, "declared_metric"), NULL, metric, error);
    json_object_del(object, "declared_metric");
    json_object_del(object, field->key);
    return taken;
}

static void add_metric(const struct field *field, const void *member, json_t *object)
{
    const struct metric *metric = *(const struct metric *const *)member;
    json_set_text(object, field->key, metric->key);
    if (metric->is_declared)
        declaration_add(metric, true, json_member_object(object, "declared_metric"));
}

const struct field_codec metric_codec = {.take = take_metric, .add = add_metric};

bool field_take_in_unit(struct field field, const struct metric *metric, json_t *object,
                        void *record, struct error *error)
{
    struct formatted key = metric_key_for(metric, field.key);
    field.key = key.text;
    return field_take(&field, object, record, error);
}

void field_add_in_unit(struct field field, const struct metric *metric, const void *record,
                       json_t *object)
{
    struct formatted key = metric_key_for(metric, field.key);
    field.key = key.text;
    field_add(&field, record, object);
}
