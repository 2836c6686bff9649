#include "runner/probe/feed.h"

#include "base/clock.h"
#include "runner/probe/mask.h"
#include "runner/probe/reply.h"
#include "runner/probe/samples.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
    input_list inputs;
    feed_taker *take;
    void *state;
    struct shape *fed_shapes; /* NULL until the first are fed */
    bool has_samples;
    struct samples samples;
    uint64_t generated; /* the number of the generated input */
    bool is_compared;   /* since the first order `sample` */
    struct mask mask;
    size_t from, cycle, turn;
    int64_t reading_ns;
} feed;

static bool give_inputs(struct error *error)
{
    bool is_reshaped = !feed.fed_shapes;
    if (!feed.fed_shapes)
        feed.fed_shapes = xcalloc(feed.inputs.count + 1, sizeof *feed.fed_shapes);
    for (size_t i = 0; i < feed.inputs.count; i++) {
        is_reshaped |= !shapes_equal(&feed.fed_shapes[i], &feed.inputs.items[i].shape);
        feed.fed_shapes[i] = feed.inputs.items[i].shape;
    }
    feed.mask.marks.length = 0;
    bool is_taken = feed.take(feed.state, feed.inputs.items, is_reshaped, error);
    if (!is_taken && feed.has_samples)
        samples_blame(&feed.samples, error);
    return is_taken;
}

static bool give_sample(struct sample_place place, struct error *error)
{
    return samples_read(&feed.samples, place, error) && give_inputs(error);
}

static bool check_names(struct error *error)
{
    const char **names = xcalloc(feed.inputs.count + 1, sizeof *names);
    for (size_t i = 0; i < feed.inputs.count; i++)
        names[i] = feed.inputs.items[i].name;
    bool are_known = inputs_check_names(names, feed.inputs.count, error);
    free(names);
    const struct setting *setting;
    for (size_t at = 0; are_known && (setting = settings_next("dim", &at));)
        are_known = shapes_check_name(&feed.inputs, setting->values[0], "dims", error);
    for (size_t at = 0; are_known && (setting = settings_next("size_of", &at));)
        are_known = shapes_check_name(&feed.inputs, setting->values[1], "size_of", error);
    return are_known;
}

static bool start_samples(struct error *error)
{
    int64_t start_ns = clock_now_ns();
    if (!samples_open(&feed.samples, &feed.inputs, error))
        return false;
    feed.reading_ns = clock_now_ns() - start_ns;
    reply_line("fact samples %zu", feed.samples.chosen.count);
    reply_line("fact fitted_samples %zu", feed.samples.fitted_count);
    return give_sample(samples_in_turn(&feed.samples, 0), error);
}

static bool start_generating(struct error *error)
{
    for (size_t i = 0; i < feed.inputs.count; i++)
        shapes_take_requested(&feed.inputs.items[i], i);
    return shapes_settle(&feed.inputs, true, error) && give_inputs(error);
}

bool feed_start(struct model_input *inputs, size_t count, feed_taker *take, void *state,
                struct error *error)
{
    feed.inputs = (input_list){.items = inputs, .count = count};
    feed.take = take;
    feed.state = state;
    feed.has_samples = setting_is_on("samples");
    if (!check_names(error) || !(feed.has_samples ? start_samples : start_generating)(error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct model_input *input = &inputs[i];
        if (input->type)
            shapes_report(
                input->name, &input->shape,
                !shapes_equal(&input->shape, &input->stated) ||
                    input_requested_shape(input_request(input->name, i), &(struct shape){0}));
    }
    return true;
}

/*
 * The dimension whose size the input holds, or NULL. A length that the config leaves alone holds
 * the sequence's, since a random 0 or 1 would spare the model nearly all its work.
 */
static const char *counted_dimension(const struct model_input *input, size_t index)
{
    const struct setting *size_of = input_setting("size_of", input->name, index);
    if (size_of)
        return size_of->values[1];
    bool is_length = input_is_named_as_length(input->name) && input->shape.rank <= 1 &&
                     input->type &&
                     (strcmp(input->type, "int64") == 0 || strcmp(input->type, "int32") == 0);
    bool is_left_alone = !feed.has_samples && !input_request(input->name, index) &&
                         !input_has_values(input->name, index);
    return is_length && is_left_alone ? shapes_sequence_name(&feed.inputs) : NULL;
}

static bool fill(size_t index, struct tensor_values tensor, struct error *error)
{
    const struct model_input *input = &feed.inputs.items[index];
    const struct setting *values = input_setting("values", input->name, index);
    const char *size_of = counted_dimension(input, index);
    int32_t size = size_of ? shapes_size_of(&feed.inputs, size_of) : 0;
    if (feed.has_samples && feed.samples.arrays[index].is_there) {
        const struct sample_array *array = &feed.samples.arrays[index];
        const char *first = input->dimension_names[0];
        /* A length must shrink with what was cut. */
        const struct fitting fitting = {array->shape, input->shape,
                                        input->shape.rank > 1 || size_of ||
                                            (first && strstr(first, "batch")),
                                        size_of ? (double)size : INFINITY};
        return pack_fill(&feed.samples.pack, &array->packed, fitting, tensor, error);
    }
    char digits[16];
    snprintf(digits, sizeof digits, "%d", (int)size);
    if (values || size_of)
        return input_fill_with(values ? values->values[1] : digits, tensor, error);
    const struct setting *request = input_request(input->name, index);
    uint64_t seed = input_seed(index) + (feed.generated << 40);
    /* Time can depend on the values, and stored timings were taken on these. */
    const struct tensor_values as_stored = {tensor.type_name, {0, 0}, tensor.data, tensor.bytes};
    return (!feed.is_compared && input_fill_tensor(request, seed, as_stored, &(struct error){0})) ||
           input_fill_tensor(request, seed, tensor, error);
}

bool feed_fill(size_t index, void *data, size_t size, struct error *error)
{
    const struct model_input *input = &feed.inputs.items[index];
    const struct tensor_values tensor = {input->type, input->quantisation, data, size};
    if (!fill(index, tensor, error))
        return error_add_place(error, "input '%s'", input->name);
    if (setting_is_on("outputs") && (feed.has_samples || input_has_values(input->name, index)))
        mask_take(&feed.mask, input, tensor);
    return true;
}

void feed_report_mask(const char *name, const struct shape *output)
{
    mask_report(&feed.mask, name, output);
}

static bool hold_generated(uint64_t number, struct error *error)
{
    uint64_t count =
        setting_is_on("generated") ? (uint64_t)setting_number("generated") : UINT64_MAX;
    feed.generated = number % MAX(count, 1);
    feed.is_compared = count > 0;
    char name[48];
    snprintf(name, sizeof name, "generated input %" PRIu64, feed.generated);
    reply_words("fact sample", name, NULL);
    bool was_timed = feed.generated == 0;
    for (size_t i = 0; feed.is_compared && i < feed.inputs.count; i++)
        was_timed &= feed.inputs.items[i].quantisation.scale == 0;
    if (was_timed)
        reply_words("fact generated", "", NULL);
    else
        reply_line("fact generated %" PRIu64, feed.generated);
    /* A crash must not take those facts with it. */
    fflush(NULL);
    return give_inputs(error);
}

bool feed_hold(uint64_t number, struct error *error)
{
    feed.cycle = 0;
    if (!feed.has_samples)
        return !feed.take || hold_generated(number, error);
    if (number >= feed.samples.chosen.count)
        return fail_system(error, "there are only %zu samples for this model",
                           feed.samples.chosen.count);
    /* What a model gives for padding is no answer, and differs wildly after quantising. */
    feed.samples.are_unpadded = true;
    bool is_given = give_sample(feed.samples.chosen.items[number], error);
    reply_words("fact sample", feed.samples.current.entry.name, NULL);
    return is_given;
}

void feed_rotate(size_t from, size_t count)
{
    feed.from = from;
    feed.cycle = feed.has_samples ? count : 0;
    feed.turn = 0;
}

bool feed_rotates(void)
{
    return feed.cycle > 0;
}

bool feed_next(struct error *error)
{
    return give_sample(samples_in_turn(&feed.samples, feed.from + feed.turn++ % feed.cycle), error);
}

/* Gives whether the model leaves a choice of any shape, or was given another than it states. */
static bool list_shapes(struct buffer *given, struct buffer *stated)
{
    enum { MOST_LISTED = 6 };
    bool any_differs = false;
    for (size_t i = 0; i < feed.inputs.count; i++) {
        const struct model_input *input = &feed.inputs.items[i];
        char *sizes = shapes_text(&input->shape), *own = shapes_stated_text(input);
        any_differs |= strcmp(sizes, own) != 0;
        if (i < MOST_LISTED) {
            buffer_printf(given, "%s%s [%s]", i ? ", " : "", input->name, sizes);
            buffer_printf(stated, "%s%s [%s]", i ? ", " : "", input->name, own);
        }
        free(sizes);
        free(own);
    }
    if (feed.inputs.count > MOST_LISTED)
        buffer_printf(given, " and %zu more", feed.inputs.count - MOST_LISTED);
    return any_differs;
}

bool feed_explain_refusal(struct error *error)
{
    if (feed.inputs.count == 0)
        return false;
    struct buffer given = {0}, stated = {0};
    if (list_shapes(&given, &stated))
        buffer_printf(&given,
                      ", where the model declares %s; check under dims and inputs that the sizes "
                      "fit the model and each other",
                      stated.data);
    const struct error refusal = *error;
    *error = (struct error){0};
    fail_system(error, "%s\nthe inputs were %s\n%s", refusal.message, given.data,
                feed.has_samples
                    ? "if the shapes are right, check the sample's values, such as its token ids"
                    : "if the shapes are right, a generated value may be invalid, such as an index "
                      "or a length; set valid ones, as in inputs: {NAME: {range: [0, 99]}}, or "
                      "give real inputs as samples");
    buffer_release(&given);
    buffer_release(&stated);
    return false;
}

void feed_blame(struct error *error)
{
    feed_explain_refusal(error);
    if (feed.has_samples)
        samples_blame(&feed.samples, error);
}

int64_t feed_reading_ns(void)
{
    return feed.reading_ns;
}
