/* How a file says what a user's metric is, beside its values. */
#ifndef PERFGATE_RECORDS_DECLARATION_H
#define PERFGATE_RECORDS_DECLARATION_H

#include "records/metric.h"
#include "records/record.h"

/* Add `unit` and `better` for a declared metric, and its `name` unless the object has one near. */
void declaration_add(const struct metric *metric, bool with_name, json_t *object);

/*
 * Take those keys out again, and set `metric`; leave it alone if the object declares none. `name`
 * stands in where the object has no name.
 */
bool declaration_take(json_t *object, const char *name, const struct metric **metric,
                      struct error *error);

/* For a `const struct metric *`: its key under `metric`, and any `declared_metric`. */
extern const struct field_codec metric_codec;

/* Take and add a member whose key is a stem and the metric's unit. The field's key is the stem. */
bool field_take_in_unit(struct field field, const struct metric *metric, json_t *object,
                        void *record, struct error *error);
void field_add_in_unit(struct field field, const struct metric *metric, const void *record,
                       json_t *object);

#endif
