#include "records/document.h"

#define VERSION_KEY "format_version"

bool document_check(const struct document_type *type, const json_t *object, struct error *error)
{
    double found = json_number(object, VERSION_KEY);
    if (found > type->version)
        return fail_input(
            error,
            "this %s has format version %g, and this perfgate reads up to %d; upgrade perfgate",
            type->noun, found, type->version);
    if (json_is_string(json_object_get(object, VERSION_KEY)))
        return fail_input(error, VERSION_KEY " is in quotes; write this %s's numbers without them",
                          type->noun);
    return (found >= 1 && json_has(object, type->mark)) ||
           fail_input(error, "this is not a %s that perfgate wrote; check the path", type->noun);
}

bool document_take(const struct document_type *type, const char *path, json_t *object, void *record,
                   struct error *error)
{
    bool is_known = document_check(type, object, error);
    json_object_del(object, VERSION_KEY);
    return (is_known && record_take(type->record, object, record, error)) ||
           error_add_place(error, "%s", path);
}

bool document_read(const struct document_type *type, const char *path, void *record,
                   struct error *error)
{
    json_t *object = json_read_file(path, error);
    bool read = object && document_take(type, path, object, record, error);
    json_decref(object);
    return read;
}

json_t *document_to_json(const struct document_type *type, const void *record)
{
    json_t *object = json_pack("{s:i}", VERSION_KEY, type->version);
    record_add_fields(type->record, record, object);
    return object;
}

/* Takes over the object. */
static bool write_object(const char *path, json_t *object, struct error *error)
{
    bool written = json_write_file(path, object, error);
    json_decref(object);
    return written;
}

bool document_write(const struct document_type *type, const char *path, const void *record,
                    struct error *error)
{
    return write_object(path, document_to_json(type, record), error);
}

bool record_read_file(const struct record_type *type, const char *path, void *record,
                      struct error *error)
{
    json_t *object = json_read_file(path, error);
    bool read =
        object && (record_take(type, object, record, error) || error_add_place(error, "%s", path));
    json_decref(object);
    return read;
}

bool record_write_file(const struct record_type *type, const char *path, const void *record,
                       struct error *error)
{
    return write_object(path, record_to_json(type, record), error);
}
