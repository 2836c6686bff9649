#include "base/file.h"
#include "records/result_file.h"
#include "records/run_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

/* A document whose last member, `cases`, is written one item at a time. */
struct listing {
    FILE *out;
    const char *brackets;
    struct buffer text;
    size_t count;
};

/* Takes over the object, which is the document without its cases. */
static struct listing listing_start(FILE *out, json_t *head, const char *brackets)
{
    struct listing listing = {out, brackets, {0}, 0};
    json_add_document(&listing.text, head);
    fwrite(listing.text.data, 1, listing.text.length - strlen("\n}\n"), out);
    fprintf(out, ",\n  \"cases\": %c", brackets[0]);
    json_decref(head);
    return listing;
}

/* Takes over the item. `key` is NULL in an array. */
static void listing_add(struct listing *listing, const char *key, json_t *item)
{
    json_t *holder = key ? json_pack("{s:o}", key, item) : json_pack("[o]", item);
    buffer_set_length(&listing->text, 0);
    json_add_document(&listing->text, holder);
    json_decref(holder);
    if (listing->count++ > 0)
        fputc(',', listing->out);
    struct span rest = {listing->text.data + strlen("[\n"),
                        listing->text.length - strlen("[\n]\n")};
    for (struct span line; span_take_line(&rest, &line);) {
        fputs_unlocked("\n  ", listing->out);
        fwrite_unlocked(line.data, 1, line.length, listing->out);
    }
}

/* False, with nothing written, unless the shard's file still has the text that was read. */
static bool listing_copy(struct listing *listing, const struct case_result *judged)
{
    const struct saved_text *saved = &judged->saved;
    if (!saved->folder)
        return false;
    buffer_set_length(&listing->text, 0);
    char *path = path_join(saved->folder, RESULT_FILE),
         *text = buffer_reserve(&listing->text, saved->length);
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    free(path);
    if (file < 0)
        return false;
    bool is_same =
        pread(file, text, saved->length, (off_t)saved->offset) == (ssize_t)saved->length &&
        crc32_z(0, (const Bytef *)text, saved->length) == saved->checksum;
    close(file);
    if (!is_same)
        return false;
    struct span unclosed = span_trim((struct span){text, saved->length - strlen("}")});
    fputs(listing->count++ > 0 ? ",\n    " : "\n    ", listing->out);
    fwrite(unclosed.data, 1, unclosed.length, listing->out);
    fprintf(listing->out, ",\n      \"shard\": %zu\n    }", judged->entry.shard);
    return true;
}

static void listing_end(struct listing *listing)
{
    fprintf(listing->out, "%s%c\n}\n", listing->count > 0 ? "\n  " : "", listing->brackets[1]);
    buffer_release(&listing->text);
}

void result_print(FILE *out, const struct result *result)
{
    struct result without_cases = *result;
    without_cases.cases = (case_list){0};
    json_t *head = document_to_json(&result_document, &without_cases);
    json_object_del(head, "cases");
    struct listing listing = listing_start(out, head, "[]");
    for (size_t i = 0; i < result->cases.count && !ferror(out); i++) {
        const struct case_result *judged = &result->cases.items[i];
        if (!listing_copy(&listing, judged))
            listing_add(&listing, NULL, record_to_json(&case_result_record, judged));
    }
    listing_end(&listing);
}

void result_print_views(FILE *out, const struct result *result)
{
    json_t *head = json_pack("{s:i,s:s*}", "format_version", VIEWS_FORMAT_VERSION, "run_id",
                             result->run.run_id);
    struct listing listing = listing_start(out, head, "{}");
    /* A key that stood twice would make the file unreadable. */
    json_t *seen = json_object();
    for (size_t i = 0; i < result->cases.count && !ferror(out); i++) {
        const struct case_result *judged = &result->cases.items[i];
        const char *id = or_empty(judged->entry.id);
        if (!json_has(seen, id) && json_object_set_new(seen, id, json_true()) == 0)
            listing_add(&listing, id,
                        json_pack("{s:O*,s:O*}", side_name(SIDE_NEW), judged->side.views,
                                  side_name(SIDE_OLD),
                                  judged->against ? judged->against->views : NULL));
    }
    json_decref(seen);
    listing_end(&listing);
}
