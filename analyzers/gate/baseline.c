#include "analyzers/gate/baseline.h"

#include "base/file.h"
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

bool check_format_version(const json_t *document, int version, const char *key, const char *kind,
                          struct error *error)
{
    double found = json_number(document, "format_version");
    if (found > version)
        return fail_input(
            error,
            "this %s has format version %g, and this perfgate reads up to %d; upgrade perfgate",
            kind, found, version);
    if (json_is_string(json_object_get(document, "format_version")))
        return fail_input(
            error, "format_version is in quotes; write this %s's numbers without them", kind);
    return (found >= 1 && json_has(document, key)) ||
           fail_input(error, "this is not a %s of perfgate's; check the path", kind);
}

json_t *baseline_new(void)
{
    return json_pack("{s:i,s:{}}", "format_version", BASELINE_FORMAT_VERSION, "cases");
}

/* The first key, at any depth, that should hold a number and does not; or NULL. */
static const char *key_without_number(json_t *value)
{
    static const char *const of_words[] = {"run", "delegate", "gpu_api"};
    const char *key, *found = NULL;
    json_t *member;
    for (size_t i = 0; i < json_array_size(value) && !found; i++)
        found = key_without_number(json_array_get(value, i));
    json_object_foreach (value, key, member) {
        bool is_fine = json_is_number(member);
        for (size_t i = 0; i < COUNT_OF(of_words); i++)
            is_fine |= strcmp(key, of_words[i]) == 0;
        if (!found && !is_fine)
            found = json_is_object(member) ? key_without_number(member) : key;
    }
    return found;
}

static bool check_entry(const char *id, json_t *entry, struct error *error)
{
    if (!json_is_object(json_object_get(entry, "facts")) ||
        !json_is_array(json_object_get(entry, "runs")))
        return fail_input(
            error, "the case '%s' lacks its facts or runs; remove it, and accept a run again", id);
    const char *key = key_without_number(json_object_get(entry, "facts"));
    key = key ? key : key_without_number(json_object_get(entry, "runs"));
    if (key)
        return fail_input(
            error, "in the case '%s', '%s' is not a number; correct it, or accept a run again", id,
            key);
    const json_t *others = json_object_get(entry, "other_environments");
    for (size_t i = 0; i < json_array_size(others) && !error->kind; i++)
        check_entry(id, json_array_get(others, i), error);
    return !error->kind;
}

static bool check_entries(json_t *cases, struct error *error)
{
    if (!json_is_object(cases))
        return fail_input(error,
                          "this is not a baseline; make one from a result with 'perfgate accept'");
    const char *id;
    json_t *entry;
    json_object_foreach (cases, id, entry)
        check_entry(id, entry, error);
    return !error->kind;
}

json_t *baseline_read(const char *path, struct error *error)
{
    json_t *baseline = json_read_file(path, error);
    if (!baseline ||
        (check_format_version(baseline, BASELINE_FORMAT_VERSION, "cases", "baseline", error) &&
         check_entries(json_object_get(baseline, "cases"), error)))
        return baseline;
    error_add_place(error, "%s", path);
    json_decref(baseline);
    return NULL;
}

bool baseline_write(const char *path, const json_t *baseline, struct error *error)
{
    char *text = json_dumps(baseline, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_REAL_PRECISION(12));
    char *line = xprintf("%s\n", text), *folder = path_parent(path);
    bool written = folder_create(folder, error) && file_write(path, span_of(line), error);
    free(folder);
    free(line);
    free(text);
    return written;
}

const json_t *baseline_entry(const json_t *baseline, const char *id)
{
    return json_object_get(json_object_get(baseline, "cases"), id);
}

static char *shown(const json_t *value)
{
    if (json_is_number(value))
        return xprintf("%g", json_number_value(value));
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    /* "Linux 6.1.0-18-amd64 x86_64" is "Linux 6.1 x86_64", whatever its patches. */
    int series_end = 0, release_end = 0;
    sscanf(text, "Linux %*[0-9].%*[0-9]%n%*[^ ]%n", &series_end, &release_end);
    return xprintf("'%.*s%s'", series_end, text, text + MAX(series_end, release_end));
}

static char *first_difference(const json_t *keys, const json_t *old, const json_t *new)
{
    const char *key;
    json_t *ignored;
    char *difference = NULL;
    json_object_foreach ((json_t *)keys, key, ignored) {
        char *old_text = shown(json_object_get(old, key)),
             *new_text = shown(json_object_get(new, key));
        if (!difference && strcmp(old_text, new_text) != 0)
            difference = xprintf("%s was %s, and is %s", key, old_text, new_text);
        free(old_text);
        free(new_text);
    }
    return difference;
}

char *baseline_difference(const json_t *entry, const json_t *environment)
{
    const json_t *stored = json_object_get(entry, "environment");
    char *difference = first_difference(environment, stored, environment);
    return difference ? difference : first_difference(stored, stored, environment);
}

const json_t *baseline_entry_for(const json_t *baseline, const char *id, const json_t *environment)
{
    const json_t *entry = baseline_entry(baseline, id), *other;
    size_t i;
    json_array_foreach (json_object_get(entry, "other_environments"), i, other) {
        char *difference = baseline_difference(other, environment);
        entry = difference ? entry : other;
        free(difference);
    }
    return entry;
}
