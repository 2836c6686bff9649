#include "base/file.h"
#include "base/quotation.h"
#include "records/result_file.h"
#include "records/run_folder.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define START_OF_CASES "\n  \"cases\": ["
#define END_OF_CASE "\n    }"

static bool explain_absence(const char *given, struct error *error)
{
    char *manifest = path_join(given, MANIFEST_FILE);
    char *earlier = path_join(given, EARLIER_RESULT_FILE);
    if (file_exists(earlier))
        fail_input(error,
                   "'%s' has no result.json, so the last command there did not finish; run it "
                   "again%s, or give the result before it, '%s'",
                   given, file_exists(manifest) ? " ('perfgate run' can --resume)" : "", earlier);
    else if (file_exists(manifest))
        fail_input(error,
                   "the run in '%s' has no result.json, so it did not finish; run it again with "
                   "--resume, or judge what it has with 'perfgate analyze'",
                   given);
    else
        fail_input(
            error,
            "there is no result at '%s'; give the --out of a 'perfgate run', or its result.json",
            given);
    free(manifest);
    free(earlier);
    return false;
}

static bool take_whole(const char *path, const struct buffer *text, struct result *result,
                       struct error *error)
{
    json_t *object = json_parse_object(path, text, JSON_REJECT_DUPLICATES, error);
    json_make_printable(object);
    bool taken = object && document_take(&result_document, path, object, result, error);
    json_decref(object);
    return taken;
}

static void share_if_equal(json_t **member, json_t *previous)
{
    if (json_equal(*member, previous)) {
        json_decref(*member);
        *member = json_incref(previous);
    }
}

/* Neighbours are often of one device or one model, and a merge changes none of these. */
static void share_with_previous(struct case_result *judged, const struct case_result *previous)
{
    share_if_equal(&judged->environment, previous->environment);
    share_if_equal(&judged->side.facts, previous->side.facts);
    share_if_equal(&judged->side.workload.shapes, previous->side.workload.shapes);
}

/* Indentation is half of the text, and the parser is slow over it. No string has a line break. */
static json_t *parse_unindented(struct span text)
{
    char *compact = xmalloc(text.length), *end = compact;
    for (const char *at = text.data, *last = at + text.length; at < last;) {
        if ((*end++ = *at++) == '\n') {
            while (at < last && *at == ' ')
                at++;
        }
    }
    json_t *value = json_loadb(compact, (size_t)(end - compact), JSON_REJECT_DUPLICATES, NULL);
    free(compact);
    return value;
}

/* Moves `place` on to the end of the case. */
static bool take_case(const struct buffer *text, struct saved_text *place, case_list *cases)
{
    const char *start = text->data + place->offset,
               *end = memmem(start, text->length - place->offset, END_OF_CASE, strlen(END_OF_CASE));
    if (!end)
        return false;
    size_t length = (size_t)(end - start) + strlen(END_OF_CASE);
    json_t *object = parse_unindented((struct span){start, length});
    json_make_printable(object);
    bool can_be_copied = place->folder && !json_has(object, "shard");
    struct case_result *judged = vector_push(cases);
    bool taken = record_take(&case_result_record, object, judged, &(struct error){0});
    json_decref(object);
    if (!taken)
        return false;
    if (can_be_copied)
        judged->saved = (struct saved_text){place->folder, place->offset, length,
                                            crc32_z(0, (const Bytef *)start, length)};
    if (place->folder && cases->count > 1)
        share_with_previous(judged, judged - 1);
    place->offset += length;
    return true;
}

/*
 * As JSON, a result takes many times the memory of its records, so a file in our own layout is
 * parsed a case at a time. False leaves the result empty, and take_whole() to find the reason.
 */
static bool take_in_parts(const char *path, const struct buffer *text, const char *shard_folder,
                          struct result *result)
{
    const char *start = strstr(buffer_text(text), START_OF_CASES);
    if (!start)
        return false;
    size_t head = (size_t)(start - text->data) + strlen(START_OF_CASES);
    struct saved_text place = {.folder = shard_folder, .offset = head};
    case_list cases = {0};
    bool taken;
    while ((taken = take_case(text, &place, &cases)) && text->data[place.offset] == ',')
        place.offset++;

    struct buffer frame = {0};
    buffer_add(&frame, text->data, head);
    buffer_add(&frame, text->data + place.offset, text->length - place.offset);
    taken = taken && take_whole(path, &frame, result, &(struct error){0}) && !result->cases.items;
    buffer_release(&frame);
    if (taken) {
        result->cases = cases;
        return true;
    }
    records_release(&case_result_record, &cases);
    result_release(result);
    return false;
}

/* A result may have been pasted into an issue or a chat, and saved from there. */
static bool read_unquoted(const char *path, struct buffer *text, struct error *error)
{
    struct buffer plain = {0};
    if (json_read_text(path, text, error) && quotation_shows_in(buffer_span(text)) &&
        quotation_remove(buffer_span(text), &plain, &(struct error){0})) {
        buffer_set_length(text, 0);
        buffer_add_span(text, buffer_span(&plain));
    }
    buffer_release(&plain);
    return !error->kind;
}

static bool read_result(const char *given, const char *shard_folder, struct result *result,
                        struct error *error)
{
    char *path = folder_exists(given) ? path_join(given, RESULT_FILE) : xstrdup(given);
    struct buffer text = {0};
    bool read = (access(path, F_OK) == 0 || errno != ENOENT || explain_absence(given, error)) &&
                read_unquoted(path, &text, error) &&
                (take_in_parts(path, &text, shard_folder, result) ||
                 take_whole(path, &text, result, error)) &&
                (result->cases.count > 0 ||
                 fail_input(error, "%s: this result has no cases; run again", path));
    buffer_release(&text);
    free(path);
    return read;
}

bool result_read(const char *folder_or_file, struct result *result, struct error *error)
{
    return read_result(folder_or_file, NULL, result, error);
}

bool result_read_shard(const char *folder, struct result *result, struct error *error)
{
    return read_result(folder, folder, result, error);
}

/* The cases of a sweep follow one another, with the same model. */
static void share_graph(json_t *views, const json_t *previous)
{
    json_t *graph = json_object_get(previous, "graph");
    if (json_equal(json_object_get(views, "graph"), graph))
        json_object_set(views, "graph", graph);
}

static void set_views(struct side_result *side, json_t *views)
{
    if (side && json_is_object(views)) {
        json_decref(side->views);
        side->views = json_incref(views);
    }
}

bool result_read_views(const char *folder, struct result *result, struct error *error)
{
    char *path = path_join(folder, VIEWS_FILE);
    json_t *document = json_read_file(path, error);
    bool fits = document &&
                ((json_number(document, "format_version") == VIEWS_FORMAT_VERSION &&
                  same_text(result->run.run_id, json_text(document, "run_id"))) ||
                 fail_input(error, "'%s' is of another run or another version of perfgate", path));
    for (size_t i = 0; fits && i < result->cases.count; i++) {
        struct case_result *judged = &result->cases.items[i];
        const json_t *sides =
            json_object_get(json_object_get(document, "cases"), or_empty(judged->entry.id));
        set_views(&judged->side, json_object_get(sides, side_name(SIDE_NEW)));
        set_views(judged->against, json_object_get(sides, side_name(SIDE_OLD)));
        if (i > 0)
            share_graph(judged->side.views, judged[-1].side.views);
    }
    json_decref(document);
    free(path);
    return fits;
}

/* The start is enough for a file as it was written, however large or cut short. */
static enum file_match match(const char *path, struct span content, int version,
                             const char *second_key, const char *other_key)
{
    char *start = xprintf("{\n  \"format_version\": %d,\n  \"%s\"", version, second_key);
    bool matches = memcmp(start, content.data, MIN(strlen(start), content.length)) == 0;
    free(start);
    if (matches)
        return FILE_MATCHES;
    json_t *document = json_read_file(path, &(struct error){0});
    bool is_newer = json_number(document, "format_version") > version;
    matches = json_has(document, "format_version") && json_has(document, second_key) &&
              json_has(document, other_key);
    json_decref(document);
    return is_newer ? FILE_IS_NEWER : matches ? FILE_MATCHES : FILE_IS_OTHER;
}

enum file_match result_match(const char *path, struct span content)
{
    return match(path, content, result_document.version, "perfgate_version", "verdict");
}

enum file_match result_match_views(const char *path, struct span content)
{
    return match(path, content, VIEWS_FORMAT_VERSION, "run_id", "cases");
}
