/* Members of JSON that is no record (graphs, logs, facts, gates), as records hold them. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_JSON_MEMBERS_H
#define PERFGATE_ANALYZERS_DETECTORS_JSON_MEMBERS_H

#include "records/record.h"

static inline struct optional json_optional(const json_t *object, const char *key)
{
    return optional_of(json_number_or(object, key, NAN));
}

/* NULL if it is absent, where json_text() gives "". */
static inline const char *json_text_or_null(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

#endif
