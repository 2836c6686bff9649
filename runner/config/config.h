/* A config file, checked against the table of options and converted to JSON in base units. */
#ifndef PERFGATE_RUNNER_CONFIG_CONFIG_H
#define PERFGATE_RUNNER_CONFIG_CONFIG_H

#include "base/json.h"
#include "base/map.h"
#include "runner/config/document.h"
#include "runner/config/gate_table.h"

#define CONFIG_LARGEST_FILE MIB

struct config {
    /*
     * Holds only what was written, under the table's spelling of each key. A list option is
     * always an array, a sweep only if written as one, and a section that is `off` is false.
     * A budget is in the unit in which its metric is kept.
     */
    json_t *root;
    char *folder; /* absolute */
    char *source;
    bool has_no_file; /* the command line made it, and `source` is its model */
    struct document document;
    const struct node *tree; /* what `root` was converted from */
    struct map places;       /* from a value's address to its position in `sources` */
    VECTOR(const struct node *) sources;
    json_t *retired; /* see config_retire() */
    gate_lister *list_gates;
    struct gate_table gates;
};

/*
 * `list_gates` may be NULL for a config that names no detector's gate. `overrides` is NULL or a
 * NULL-ended list of key=value. Release the config even on failure.
 */
bool config_load(struct config *config, const char *path, gate_lister *list_gates,
                 const char *const *overrides, struct error *error);
bool config_parse(struct config *config, struct span text, const char *path,
                  gate_lister *list_gates, const char *const *overrides, struct error *error);

/*
 * The two halves of that, for a tree that the caller builds in `document` between them. With no
 * `path`, the config has no file, and its paths start from the working folder.
 */
void config_start(struct config *config, const char *path, gate_lister *list_gates,
                  const char *source);
bool config_finish(struct config *config, struct node *root, const char *const *overrides,
                   struct error *error);

/*
 * Another revision's config, of which only the sides and the waivers count. Its root has `waivers`
 * and `benchmarks`, each with a name, targets, metrics and the keys of a side, or with a name and
 * an `error`. Paths start from the folder of `path`, and messages name `source`.
 */
bool config_parse_sides(struct config *config, struct span text, const char *path,
                        gate_lister *list_gates, const char *source, struct error *error);
void config_release(struct config *config);

/* Whether the path ends in .yaml or .yml, which a config need not. */
bool config_has_suffix(const char *path);

/* A new object: the top-level gates, with those of a benchmark, which may be NULL, laid over them.
 */
json_t *config_gates_of(const struct config *config, const json_t *benchmark);

/* True also for a config that is {0}. */
bool config_fails_on_inconclusive(const struct config *config);

/* Call it before a value of `root` is replaced, or a new one might inherit its address and place.
 */
void config_retire(struct config *config, json_t *value);

/* Put the place where a value of `root` was written before the error's message. Returns false. */
bool config_blame(const struct config *config, const json_t *value, struct error *error);

/* A text of `root` before its variables were filled in. */
const char *config_written_text(const struct config *config, const json_t *value);

/* Whether no part of the value, which may be NULL, comes from a variable or from --set. */
bool config_is_fixed(const struct config *config, const json_t *value);

/*
 * What --set made of a value, done again to `other`, which may be NULL. A new reference, or NULL if
 * --set did not touch the value.
 */
json_t *config_repeat_overrides(const struct config *config, json_t *value, json_t *other);

#define config_fail(config, value, error, ...) \
    (fail_input(error, __VA_ARGS__), config_blame(config, value, error), false)

#endif
