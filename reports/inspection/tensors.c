/* A model that is settings and tensors, with no operators. */
#include "base/memory.h"
#include "base/text.h"
#include "reports/inspection/parts.h"

#include <stdlib.h>

enum { LISTED_NAMES = 3, BITS_IN_A_BYTE = 8 };

/* As models are named: 135M, 8.03B. */
struct formatted inspection_format_parameters(double count)
{
    static const char *const suffixes[] = {"", "K", "M", "B", "T"};
    size_t step = 0;
    for (; step + 1 < COUNT_OF(suffixes) && count >= 999.5; step++)
        count /= 1000;
    return format_text("%.3g%s", count, suffixes[step]);
}

static void add_design(struct buffer *out, const json_t *model)
{
    struct buffer line = {0};
    double layers = json_number(model, "layers");
    buffer_add_text(&line, json_text(model, "architecture"));
    if (layers > 0)
        buffer_printf(&line, ", %.0f layer%s", layers, plural_of(layers));
    if (json_has(model, "experts_used"))
        buffer_printf(&line, ", %.0f of %.0f experts at a time", json_number(model, "experts_used"),
                      json_number(model, "experts"));
    if (json_has(model, "context"))
        buffer_printf(&line, ", a context of %.0f", json_number(model, "context"));
    if (json_has(model, "vocabulary"))
        buffer_printf(&line, ", a vocabulary of %.0f", json_number(model, "vocabulary"));
    if (json_has(model, "architecture"))
        inspection_add_row(out, "architecture", 0, "%s", line.data);
    buffer_release(&line);
}

static void add_cache(struct buffer *out, const json_t *model)
{
    if (json_has(model, "kv_bytes_per_token"))
        inspection_add_row(out, "KV cache", 0, "%.0f bytes for each token, in f16",
                           json_number(model, "kv_bytes_per_token"));
    if (json_has(model, "sliding_window"))
        inspection_add_row(out, "KV cache", 1,
                           "it may be less past the sliding window of %.0f tokens",
                           json_number(model, "sliding_window"));
    if (json_has(model, "kv_unstated_because"))
        inspection_add_row(out, "KV cache", 0, "not stated: %s",
                           json_text(model, "kv_unstated_because"));
}

static void add_types(struct buffer *out, const json_t *model)
{
    const json_t *types = json_object_get(model, "tensor_types"), *type;
    double bytes = 0, parameters = json_number(model, "parameters");
    size_t i;
    json_array_foreach (types, i, type)
        bytes += json_number(type, "size_bytes");
    if (parameters > 0)
        inspection_add_row(
            out, "weights", 0, "%s%s%.2f bits for each parameter", json_text(model, "quantisation"),
            json_has(model, "quantisation") ? ", " : "", bytes * BITS_IN_A_BYTE / parameters);
    json_array_foreach (types, i, type) {
        struct buffer kinds = {0};
        inspection_add_counts(&kinds, json_object_get(type, "kinds"), "kind");
        inspection_add_row(out, "weights", i + 1, "%-7s %9s  %s", json_text(type, "type"),
                           size_at(type, "size_bytes").text, buffer_text(&kinds));
        buffer_release(&kinds);
    }
}

void inspection_add_tensors(struct buffer *out, const json_t *model)
{
    size_t count = json_object_size(json_object_get(model, "tensors"));
    inspection_add_row(out, "holds", 0, "%s parameters in %zu tensor%s and %s",
                       inspection_format_parameters(json_number(model, "parameters")).text, count,
                       plural(count), size_at(model, "size_bytes").text);
    if (json_has(model, "parts"))
        inspection_add_row(out, "holds", 1, "in %.0f files", json_number(model, "parts"));
    add_design(out, model);
    add_cache(out, model);
    add_types(out, model);
    inspection_add_lines(out, "note", json_object_get(model, "warnings"));
}

/* NULL if only its type changed. */
static const char *fate_of(const json_t *change)
{
    const json_t *old = json_at(change, "old.shape"), *new = json_at(change, "new.shape");
    return !old ? "added" : !new ? "removed" : !json_equal(old, new) ? "reshaped" : NULL;
}

static void add_tensors_of_fate(struct buffer *out, json_t *tensors, const char *fate)
{
    struct buffer names = {0};
    size_t count = 0;
    const char *name;
    json_t *change;
    json_object_foreach (tensors, name, change) {
        const char *own = fate_of(change);
        if (own && strcmp(own, fate) == 0 && count++ < LISTED_NAMES) {
            buffer_separate(&names, ", ");
            buffer_add_text(&names, name);
        }
    }
    if (count > LISTED_NAMES)
        buffer_printf(&names, " and %zu more", count - LISTED_NAMES);
    if (count > 0)
        inspection_add_row(out, fate, 0, "%s", buffer_text(&names));
    buffer_release(&names);
}

static char *setting_on(const json_t *change, const char *side)
{
    enum { DIGITS_OF_A_FLOAT = 7 };
    const json_t *value = json_object_get(change, side);
    return json_is_null(value)
               ? xstrdup("none")
               : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DIGITS_OF_A_FLOAT));
}

static void add_settings(struct buffer *out, json_t *settings)
{
    size_t i = 0;
    const char *key;
    json_t *change;
    json_object_foreach (settings, key, change) {
        if (i == LISTED_ROWS) {
            inspection_add_row(out, "metadata", i, "and %zu more, listed by --json",
                               json_object_size(settings) - i);
            return;
        }
        char *old = setting_on(change, "old"), *new = setting_on(change, "new");
        inspection_add_row(out, "metadata", i++, "%s: %s -> %s", key, old, new);
        free(old);
        free(new);
    }
}

static struct formatted cache_on(const json_t *change, const char *side)
{
    return json_number(change, side) > 0 ? size_at(change, side) : (struct formatted){"not stated"};
}

void inspection_add_tensor_changes(struct buffer *out, const json_t *changes)
{
    static const char *const fates[] = {"added", "removed", "reshaped"};
    const json_t *cache = json_object_get(changes, "kv_bytes_per_token");
    inspection_add_lines(out, "types", json_object_get(changes, "retyped"));
    for (size_t i = 0; i < COUNT_OF(fates); i++)
        add_tensors_of_fate(out, json_object_get(changes, "tensors"), fates[i]);
    if (cache)
        inspection_add_row(out, "KV cache", 0, "%s -> %s for each token, in f16",
                           cache_on(cache, "old").text, cache_on(cache, "new").text);
    add_settings(out, json_object_get(changes, "metadata"));
}
