#include "workflow/suggestions.h"

#include "base/file.h"
#include "base/progress.h"
#include "runner/probe/inputs.h"

#include <stdlib.h>

enum { COLOURS = 3, TOKENS_IN_A_TEXT = 128, SOUNDS_IN_A_PHRASE = 64, USUAL_SAMPLE_RATE = 22050 };

const char *input_dimension_name(const json_t *input, size_t axis)
{
    return json_text_at(json_object_get(input, "dimensions"), axis);
}

static bool takes_integers(const json_t *input)
{
    return json_text_is(input, "type", "int64") || json_text_is(input, "type", "int32");
}

static size_t rank_of(const json_t *input)
{
    return json_array_size(json_object_get(input, "shape"));
}

static bool has_shape_of_one_row(const json_t *input, double size)
{
    return rank_of(input) == 1 &&
           json_number_value(json_array_get(json_object_get(input, "shape"), 0)) == size;
}

static bool is_length(const json_t *input)
{
    return input_is_named_as_length(json_text(input, "name")) && takes_integers(input) &&
           rank_of(input) <= 1;
}

static bool counts_colours(const json_t *input, const char *dimension)
{
    return rank_of(input) == 4 &&
           (strcmp(dimension, "num_channels") == 0 || strcmp(dimension, "channels") == 0);
}

/* Gives the only name of a dimension other than the batch, or NULL if there are more or none. */
static const char *add_dims(json_t *suggestions, const json_t *inputs, bool *counts_tokens)
{
    const json_t *input;
    size_t i;
    json_array_foreach (inputs, i, input) {
        for (size_t axis = 1; axis < rank_of(input); axis++) {
            const char *name = input_dimension_name(input, axis);
            if (*name)
                json_object_set_new(json_member_object(suggestions, "dims"), name,
                                    counts_colours(input, name) ? json_integer(COLOURS)
                                                                : json_null());
            *counts_tokens |= *name && takes_integers(input);
        }
    }
    json_t *dims = json_object_get(suggestions, "dims");
    return json_object_size(dims) == 1 ? json_object_iter_key(json_object_iter(dims)) : NULL;
}

static void suggest(json_t *suggestions, const json_t *input, json_t *request, const char *why)
{
    json_object_set_new(json_member_object(suggestions, "inputs"), json_text(input, "name"),
                        request);
    json_set_text(json_member_object(suggestions, "why"), json_text(input, "name"), why);
}

static double voice_number(const json_t *about, const char *group, const char *key, double usual,
                           const char *path)
{
    const json_t *stated = json_object_get(json_object_get(about, group), key);
    if (json_number_value(stated) > 0)
        return json_number_value(stated);
    if (stated)
        progress_note("%s: %s.%s is not a number above 0, so the default is used; write it as a "
                      "number, without quotes",
                      path, group, key);
    return usual;
}

/* A VITS voice, such as Piper's, takes its three settings in one input. Its JSON file has them. */
static void suit_voice(json_t *suggestions, const struct given_model *model, const json_t *scales)
{
    char *path = xprintf("%s.json", model->file);
    struct error unread = {0};
    json_t *about = json_read_file(path, &unread);
    if (!about && file_exists(path))
        progress_note("%s\nSo the voice gets the usual settings, and its sample rate is unknown.",
                      unread.message);
    /* With noise its length varies, and with that its peak memory, by more than the limit. */
    double length = voice_number(about, "inference", "length_scale", 1, path);
    suggest(suggestions, scales, json_pack("{s:[i,f,i]}", "values", 0, length, 0),
            "noise, length and duration noise; both noises are 0, so that each inference does the "
            "same work");
    json_t *per_output = json_member_object(suggestions, "per_output");
    int rate = (int)MIN(voice_number(about, "audio", "sample_rate", 0, path), INT32_MAX);
    json_set_whole(per_output, "values", rate > 0 ? rate : USUAL_SAMPLE_RATE);
    if (rate > 0)
        json_set_text(per_output, "unit", "second of audio");
    if (json_array_size(json_object_get(model->graph, "outputs")) > 1)
        json_set_text(per_output, "output", "0");
    json_decref(about);
    free(path);
}

json_t *suggestions_for(const struct given_model *model)
{
    json_t *suggestions = json_object();
    /* Other formats' inputs have other names in their runtime than in their graph. */
    if (model->runtime != &onnxruntime_runtime)
        return suggestions;
    const json_t *inputs = json_object_get(model->graph, "inputs"), *input;
    bool counts_tokens = false;
    const char *length = add_dims(suggestions, inputs, &counts_tokens);
    size_t i;
    json_array_foreach (inputs, i, input) {
        const char *name = json_text(input, "name");
        json_int_t rows = json_integer_value(json_object_get(input, "table_rows"));
        if (strstr(name, "attention_mask") || strcmp(name, "input_mask") == 0)
            suggest(suggestions, input, json_pack("{s:[i,i]}", "range", 1, 1),
                    "no token is masked");
        else if (rows > 2)
            suggest(suggestions, input, json_pack("{s:[i,I]}", "range", 0, rows - 1),
                    "any id that the model's embedding table has");
        else if (length && is_length(input))
            suggest(suggestions, input, json_pack("{s:s}", "size_of", length),
                    "the length of the whole sequence");
        else if (counts_tokens && strcmp(name, "speed") == 0)
            suggest(suggestions, input, json_pack("{s:[i]}", "values", 1), "normal speed");
        else if (counts_tokens && strcmp(name, "scales") == 0 && has_shape_of_one_row(input, 3))
            suit_voice(suggestions, model, input);
    }
    if (length && counts_tokens)
        json_set_whole(json_object_get(suggestions, "dims"), length,
                       json_has(suggestions, "per_output") ? SOUNDS_IN_A_PHRASE : TOKENS_IN_A_TEXT);
    return suggestions;
}

static double highest_of(const json_t *request)
{
    return json_number_value(json_array_get(json_object_get(request, "range"), 1));
}

void suggestions_narrow(json_t *suggestions, const json_t *others)
{
    json_t *inputs = json_object_get(suggestions, "inputs"), *request;
    const char *name;
    void *next;
    json_object_foreach_safe(inputs, next, name, request)
    {
        json_t *other = json_object_get(json_object_get(others, "inputs"), name);
        if (!other || (json_has(request, "size_of") && !json_equal(request, other)))
            json_object_del(inputs, name);
        else if (highest_of(other) < highest_of(request))
            json_object_set(inputs, name, other);
    }
    if (!json_equal(json_object_get(suggestions, "dims"), json_object_get(others, "dims")))
        json_object_del(suggestions, "dims");
    if (json_has(json_object_get(suggestions, "per_output"), "unit") !=
            json_has(json_object_get(others, "per_output"), "unit") ||
        !json_has(others, "per_output"))
        json_object_del(suggestions, "per_output");
}
