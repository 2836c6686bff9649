/* A record that is a whole file, and the version of its format. */
#ifndef PERFGATE_RECORDS_DOCUMENT_H
#define PERFGATE_RECORDS_DOCUMENT_H

#include "records/record.h"

struct document_type {
    const struct record_type *record;
    const char *noun; /* for messages, such as "baseline" */
    int version;      /* the newest that is read, and the one that is written */
    const char *mark; /* a key that every such file has */
};

/* Fails unless the object is such a document, in a version that this perfgate reads. */
bool document_check(const struct document_type *type, const json_t *object, struct error *error);

/* Check and take an object; see record_take(). `path` is only for messages. */
bool document_take(const struct document_type *type, const char *path, json_t *object, void *record,
                   struct error *error);

/* Release the record even on failure. */
bool document_read(const struct document_type *type, const char *path, void *record,
                   struct error *error);

json_t *document_to_json(const struct document_type *type, const void *record);
bool document_write(const struct document_type *type, const char *path, const void *record,
                    struct error *error);

/* The same for a file whose version another file states. */
bool record_read_file(const struct record_type *type, const char *path, void *record,
                      struct error *error);
bool record_write_file(const struct record_type *type, const char *path, const void *record,
                       struct error *error);

#endif
