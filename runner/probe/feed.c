#include "runner/probe/feed.h"

#include "base/clock.h"
#include "runner/probe/mask.h"
#include "runner/probe/reply.h"
#include "runner/probe/samples.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
    const setting_list *settings;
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
    bool are_known = inputs_check_names(feed.settings, names, feed.inputs.count, error);
    free(names);
    const struct setting *setting;
    for (size_t at = 0; are_known && (setting = settings_next(feed.settings, "dim", &at));)
        are_known = shapes_check_name(&feed.inputs, setting->values[0], "dims", error);
    for (size_t at = 0; are_known && (setting = settings_next(feed.settings, "size_of", &at));)
        are_known = shapes_check_name(&feed.inputs, setting->values[1], "size_of", error);
    return are_known;
}

static void reply_count(const char *key, size_t count)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%zu", count);
    reply_fact(key, digits);
}

static bool start_samples(struct error *error)
{
    int64_t start_ns = clock_now_ns();
    if (!samples_open(&feed.samples, feed.settings, &feed.inputs, error))
        return false;
    feed.reading_ns = clock_now_ns() - start_ns;
    reply_count("samples", feed.samples.chosen.count);
    reply_count("fitted_samples", feed.samples.fitted_count);
    return give_sample(samples_in_turn(&feed.samples, 0), error);
}

static bool start_generating(struct error *error)
{
    for (size_t i = 0; i < feed.inputs.count; i++) {
        struct model_input *input = &feed.inputs.items[i];
        if (!input_requested_shape(input_request(feed.settings, input->name, i), &input->shape))
            input->shape = input->stated;
    }
    return shapes_settle(feed.settings, &feed.inputs, true, error) && give_inputs(error);
}

bool feed_start(const setting_list *settings, struct model_input *inputs, size_t count,
                feed_taker *take, void *state, struct error *error)
{
    feed.settings = settings;
    feed.inputs = (input_list){.items = inputs, .count = count};
    feed.take = take;
    feed.state = state;
    feed.has_samples = *settings_text(settings, "samples") != '\0';
    if (!check_names(error) || !(feed.has_samples ? start_samples : start_generating)(error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct model_input *input = &inputs[i];
        if (input->type)
            shapes_report(input->name, &input->shape,
                          !shapes_equal(&input->shape, &input->stated) ||
                              input_requested_shape(input_request(settings, input->name, i),
                                                    &(struct shape){0}));
    }
    return true;
}

static bool fill(size_t index, struct tensor_values tensor, struct error *error)
{
    const struct model_input *input = &feed.inputs.items[index];
    const struct setting *values = input_setting(feed.settings, "values", input->name, index),
                         *size_of = input_setting(feed.settings, "size_of", input->name, index);
    int32_t size = size_of ? shapes_size_of(&feed.inputs, size_of->values[1]) : 0;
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
    const struct setting *request = input_request(feed.settings, input->name, index);
    uint64_t seed = input_seed(feed.settings, index) + (feed.generated << 40);
    /* Time can depend on the values, and stored timings were taken on these. */
    const struct tensor_values as_stored = {tensor.type_name, {0, 0}, tensor.data, tensor.bytes};
    return (!feed.is_compared && input_fill_tensor(request, seed, as_stored, &(struct error){0})) ||
           input_fill_tensor(request, seed, tensor, error);
}

bool feed_fill(size_t index, void *data, size_t size, struct error *error)
{
    const struct model_input *input = &feed.inputs.items[index];
    const struct tensor_values tensor = {
        input->type, {input->scale, input->zero_point}, data, size};
    if (!fill(index, tensor, error))
        return error_add_place(error, "input '%s'", input->name);
    if (*settings_text(feed.settings, "outputs") &&
        (feed.has_samples || input_has_values(feed.settings, input->name, index)))
        mask_take(&feed.mask, input, tensor);
    return true;
}

void feed_report_mask(const char *name, const struct shape *output)
{
    mask_report(&feed.mask, name, output);
}

bool feed_is_order(const struct message *order)
{
    int64_t numbers[2];
    return (message_is(order, "sample", 1) || message_is(order, "rotate", 2)) &&
           message_numbers(order, order->count - 1, numbers);
}

static bool hold_generated(uint64_t number, struct error *error)
{
    const char *limit = settings_text(feed.settings, "generated");
    uint64_t count = *limit ? strtoull(limit, NULL, 10) : UINT64_MAX;
    feed.generated = number % MAX(count, 1);
    feed.is_compared = count > 0;
    char name[48];
    snprintf(name, sizeof name, "generated input %llu", (unsigned long long)feed.generated);
    reply_fact("sample", name);
    bool was_timed = feed.generated == 0;
    for (size_t i = 0; feed.is_compared && i < feed.inputs.count; i++)
        was_timed &= feed.inputs.items[i].scale == 0;
    if (was_timed)
        reply_fact("generated", "");
    else
        reply_count("generated", (size_t)feed.generated);
    /* A crash must not take those facts with it. */
    fflush(NULL);
    return give_inputs(error);
}

static bool hold(uint64_t number, struct error *error)
{
    feed.cycle = 0;
    if (!feed.has_samples)
        return hold_generated(number, error);
    if (number >= feed.samples.chosen.count)
        return fail_system(error, "there are only %zu samples for this model",
                           feed.samples.chosen.count);
    /* What a model gives for padding is no answer, and differs wildly after quantising. */
    feed.samples.are_unpadded = true;
    bool is_given = give_sample(feed.samples.chosen.items[number], error);
    reply_fact("sample", feed.samples.current.entry.name);
    return is_given;
}

bool feed_obey(const struct message *order, struct error *error)
{
    int64_t numbers[2] = {0};
    message_numbers(order, order->count - 1, numbers);
    if (message_is(order, "sample", 1))
        return !feed.take || hold((uint64_t)numbers[0], error);
    feed.from = (size_t)numbers[0];
    feed.cycle = feed.has_samples ? (size_t)numbers[1] : 0;
    feed.turn = 0;
    return true;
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
