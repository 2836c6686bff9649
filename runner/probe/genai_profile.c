#include "runner/probe/genai_profile.h"

#include "base/file.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define LARGEST_PASS (256 * MIB)

bool genai_profile_init(struct genai_profile *profile, const char *path, struct error *error)
{
    profile->folder = xprintf("%s.passes", path);
    profile->prefix = path_join(profile->folder, "pass");
    folder_remove(profile->folder);
    return folder_create(profile->folder, error);
}

/* `rest` starts just after the key. */
static bool take_value(struct span *rest, int64_t *value)
{
    span_skip_spaces(rest);
    return span_take(rest, ":") && span_take_integer(rest, value);
}

/* The runtime writes one event to a line. Gives its end, on the pass's clock. */
static int64_t add_event(struct genai_profile *profile, struct span line, int64_t *first_us)
{
    struct span rest = line, after_duration = line;
    int64_t start_us, duration_us;
    if (!span_take_through(&after_duration, "\"dur\"") ||
        !take_value(&after_duration, &duration_us) || !span_take_through(&rest, "\"ts\""))
        return 0;
    struct span before = {line.data, (size_t)(rest.data - line.data)};
    if (!take_value(&rest, &start_us))
        return 0;
    rest = span_trim(rest);
    rest.length -= span_ends_with(rest, ",");
    *first_us = MIN(*first_us, profile->end_us + start_us);
    if (!span_contains(rest, "\"model_run\""))
        buffer_printf(&profile->events, "%.*s:%" PRId64 "%.*s,\n", SPAN_ARGS(before),
                      profile->end_us + start_us, SPAN_ARGS(rest));
    return start_us + duration_us;
}

static bool add_pass(struct genai_profile *profile, const char *name, int64_t *first_us,
                     struct error *error)
{
    char *path = path_join(profile->folder, name);
    struct buffer text = {0};
    bool is_whole =
        file_read(path, LARGEST_PASS, &text, error) &&
        (span_ends_with(span_trim(span_of(buffer_text(&text))), "]") ||
         fail_system(error, "ONNX Runtime's profile '%s' is cut short; free some disk space",
                     path));
    int64_t length_us = 0;
    for (struct span rest = {text.data, text.length}, line; span_take_line(&rest, &line);) {
        int64_t end_us = add_event(profile, line, first_us);
        length_us = MAX(length_us, end_us);
    }
    profile->end_us += length_us;
    unlink(path);
    buffer_release(&text);
    free(path);
    return is_whole;
}

/* A prompt that is cut into chunks takes several passes. */
bool genai_profile_collect(struct genai_profile *profile, struct error *error)
{
    int64_t first_us = INT64_MAX;
    DIR *listing = folder_open(profile->folder);
    for (const struct dirent *entry; listing && !error->kind && (entry = readdir(listing));) {
        if (*entry->d_name != '.')
            add_pass(profile, entry->d_name, &first_us, error);
    }
    if (listing)
        closedir(listing);
    if (first_us == INT64_MAX)
        return fail_system(error, "ONNX Runtime GenAI wrote no profile, as happens for a model "
                                  "that is a pipeline; set trace: false");
    buffer_printf(&profile->events,
                  "{\"cat\":\"Session\",\"pid\":%d,\"tid\":%d,\"ph\":\"X\",\"name\":\"model_run\","
                  "\"ts\":%" PRId64 ",\"dur\":%" PRId64 "},\n",
                  (int)getpid(), (int)getpid(), first_us, profile->end_us - first_us);
    profile->end_us++;
    return !error->kind;
}

bool genai_profile_save(struct genai_profile *profile, const char *path, struct error *error)
{
    const struct buffer *events = &profile->events;
    struct buffer whole = {0};
    buffer_add_text(&whole, "[\n");
    buffer_add(&whole, events->data, events->length - MIN(events->length, strlen(",\n")));
    buffer_add_text(&whole, "\n]\n");
    bool saved = file_write(path, (struct span){whole.data, whole.length}, error);
    folder_remove(profile->folder);
    buffer_release(&whole);
    return saved;
}
