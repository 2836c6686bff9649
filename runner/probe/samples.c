#include "runner/probe/samples.h"

#include <stdlib.h>

bool samples_blame(const struct samples *samples, struct error *error)
{
    return error_add_place(error, "sample '%s'", samples->current.entry.name);
}

/* numpy.savez() calls the arrays that it is given without names arr_0, arr_1 and so on. */
static bool is_at_position(const char *name, size_t position)
{
    struct span rest = span_of(name);
    int64_t number;
    span_take(&rest, "arr_");
    return span_take_integer(&rest, &number) && rest.length == 0 && number == (int64_t)position;
}

static void offer(struct samples *samples, const struct packed *array)
{
    for (size_t i = 0; i < samples->inputs->count; i++) {
        struct sample_array *taken = &samples->arrays[i];
        if (samples->inputs->items[i].type &&
            (strcmp(array->entry.name, samples->inputs->items[i].name) == 0 ||
             (!taken->is_there && is_at_position(array->entry.name, i))))
            *taken = (struct sample_array){true, *array, pack_shape(array)};
    }
}

/* With no name on one side, or on a model that is only compared with, a lone array is beyond doubt.
 * A damaged file stands for every array. */
static void offer_lone(struct samples *samples, const struct packed *array)
{
    const input_list *inputs = samples->inputs;
    size_t takers = 0;
    for (size_t i = 0; i < inputs->count; i++)
        takers += inputs->items[i].type && !input_has_values(inputs->items[i].name, i);
    bool has_name = *array->entry.name,
         is_damaged = !has_name && strcmp(array->entry.type, PACK_PROBLEM) == 0,
         takes_any = *settings_next("samples", &(size_t){0})->values[1] == '1';
    for (size_t i = 0; i < inputs->count; i++) {
        const char *name = inputs->items[i].name;
        if (inputs->items[i].type && !input_has_values(name, i) &&
            (is_damaged || (takers == 1 && (!has_name || takes_any || is_at_position(name, i)))))
            samples->arrays[i] = (struct sample_array){true, *array, pack_shape(array)};
    }
}

static bool fail_on_missing(struct samples *samples, struct sample_place place, size_t index,
                            struct error *error)
{
    struct buffer names = {0};
    struct packed array;
    for (uint64_t at = samples->current.offset;
         at < place.offset + place.bytes && pack_next(&samples->pack, &at, &array, error);)
        buffer_printf(&names, "%s%s", names.length ? ", " : "",
                      *array.entry.name ? array.entry.name : "one without a name");
    fail_input(error,
               "the file has no array of that name (it has: %s); save one, as with "
               "numpy.savez(FILE, **{'%s': ARRAY}), or give the input its values under inputs",
               names.length ? names.data : "none", samples->inputs->items[index].name);
    buffer_release(&names);
    return false;
}

static bool take_array(struct samples *samples, struct sample_place place, size_t index,
                       struct error *error)
{
    struct model_input *input = &samples->inputs->items[index];
    struct sample_array *array = &samples->arrays[index];
    if (!array->is_there) {
        shapes_take_requested(input, index);
        return !input->type || input_has_values(input->name, index) ||
               fail_on_missing(samples, place, index, error);
    }
    bool fits =
        pack_check_type(&samples->pack, &array->packed, input->type, input->quantisation, error) &&
        shapes_fit_array(input, &array->shape, error);
    input->shape = array->shape;
    return fits;
}

/* Leaves each input with the shape of its array. */
static bool find_arrays(struct samples *samples, struct sample_place place, struct error *error)
{
    const input_list *inputs = samples->inputs;
    uint64_t at = place.offset;
    struct packed array;
    size_t count = 0;
    memset(samples->arrays, 0, inputs->count * sizeof *samples->arrays);
    if (!pack_next(&samples->pack, &at, &samples->current, error))
        return false;
    for (; at < place.offset + place.bytes; count++) {
        if (!pack_next(&samples->pack, &at, &array, error))
            return false;
        offer(samples, &array);
    }
    if (count == 1)
        offer_lone(samples, &array);
    bool is_used = false;
    for (size_t i = 0; i < inputs->count; i++) {
        if (!take_array(samples, place, i, error))
            return error_add_place(error, "input '%s'", inputs->items[i].name) ||
                   samples_blame(samples, error);
        is_used |= samples->arrays[i].is_there;
    }
    return is_used ||
           fail_input(error, "none of its arrays is used; name each after an input of the model") ||
           samples_blame(samples, error);
}

bool samples_read(struct samples *samples, struct sample_place place, struct error *error)
{
    return find_arrays(samples, place, error) &&
           (shapes_settle(samples->inputs, !samples->are_unpadded, error) ||
            samples_blame(samples, error));
}

static bool list_all(struct samples *samples, struct error *error)
{
    struct packed packed;
    for (uint64_t at = 0, start = 0; at < samples->pack.bytes; start = at) {
        if (!pack_next(&samples->pack, &at, &packed, error))
            return false;
        if (strcmp(packed.entry.type, PACK_SAMPLE) == 0 || samples->chosen.count == 0)
            vector_push(&samples->chosen)->offset = start;
        samples->chosen.items[samples->chosen.count - 1].bytes += at - start;
    }
    return samples->chosen.count > 0 ||
           fail_system(error, "no samples were found; check the pattern under samples");
}

static int by_number(const void *left, const void *right)
{
    return ORDER_OF(*(const int32_t *)left, *(const int32_t *)right);
}

static bool is_listed(const char *numbers, int32_t wanted)
{
    struct span rest = span_of(numbers);
    for (int64_t number; span_take_integer(&rest, &number); span_take(&rest, ",")) {
        if (number == wanted)
            return true;
    }
    return false;
}

/*
 * Ragged samples have some sizes by chance. Those that were saved at several have only sizes of
 * the sweep, or equally many of each.
 */
static bool were_saved_by_size(const int32_t *sizes, size_t count, const struct setting *dim)
{
    int32_t *sorted = xreallocarray(NULL, count, sizeof *sorted);
    memcpy(sorted, sizes, count * sizeof *sorted);
    sort_items(sorted, count, sizeof *sorted, by_number);
    bool are_swept = true, are_even = true, has_wanted = false;
    for (size_t first = 0, end = 0, each = 0; first < count; first = end) {
        while (end < count && sorted[end] == sorted[first])
            end++;
        each = each ? each : end;
        are_even &= each > 1 && end - first == each;
        are_swept &= is_listed(dim->values[2], sorted[first]);
        has_wanted |= is_listed(dim->values[1], sorted[first]);
    }
    free(sorted);
    return has_wanted && (are_swept || are_even);
}

static bool choose_by_size(struct samples *samples, const struct setting *dim, struct error *error)
{
    size_t count = samples->chosen.count;
    int32_t *sizes = xcalloc(count, sizeof *sizes);
    for (size_t i = 0; i < count && find_arrays(samples, samples->chosen.items[i], error); i++)
        sizes[i] = shapes_size_of(samples->inputs, dim->values[0]);
    if (!error->kind && were_saved_by_size(sizes, count, dim)) {
        samples->chosen.count = 0;
        for (size_t i = 0; i < count; i++) {
            if (is_listed(dim->values[1], sizes[i]))
                samples->chosen.items[samples->chosen.count++] = samples->chosen.items[i];
        }
    }
    free(sizes);
    return !error->kind;
}

static bool check_each(struct samples *samples, struct error *error)
{
    for (size_t i = 0; i < samples->chosen.count; i++) {
        if (!samples_read(samples, samples->chosen.items[i], error))
            return false;
        bool is_fitted = false;
        for (size_t j = 0; j < samples->inputs->count; j++)
            is_fitted |= samples->arrays[j].is_there &&
                         !shapes_equal(&samples->arrays[j].shape, &samples->inputs->items[j].shape);
        samples->fitted_count += is_fitted;
    }
    return true;
}

static int by_size(const void *left, const void *right)
{
    const struct sample_place *one = left, *other = right;
    return one->bytes != other->bytes ? ORDER_OF(one->bytes, other->bytes)
                                      : ORDER_OF(one->offset, other->offset);
}

static size_t common_divisor(size_t one, size_t other)
{
    return other == 0 ? one : common_divisor(other, one % other);
}

/* Steps of the golden ratio spread most evenly. The pack alone decides, so both sides agree. */
static void settle_order(struct samples *samples)
{
    const double golden = 0.6180339887;
    size_t count = samples->chosen.count;
    samples->by_size = xreallocarray(NULL, count, sizeof *samples->by_size);
    memcpy(samples->by_size, samples->chosen.items, count * sizeof *samples->by_size);
    sort_items(samples->by_size, count, sizeof *samples->by_size, by_size);
    samples->stride = (size_t)(golden * (double)count);
    while (common_divisor(count, samples->stride) != 1)
        samples->stride++;
}

bool samples_open(struct samples *samples, const input_list *inputs, struct error *error)
{
    samples->inputs = inputs;
    samples->arrays = xcalloc(inputs->count + 1, sizeof *samples->arrays);
    bool is_open =
        pack_open(&samples->pack, setting_text("samples"), error) && list_all(samples, error);
    const struct setting *dim;
    for (size_t at = 0; is_open && (dim = settings_next("dim", &at));)
        is_open = choose_by_size(samples, dim, error);
    if (!is_open || !check_each(samples, error))
        return false;
    settle_order(samples);
    return true;
}

struct sample_place samples_in_turn(const struct samples *samples, size_t position)
{
    uint64_t count = samples->chosen.count;
    return samples->by_size[((count - 1) / 2 + position % count * samples->stride) % count];
}
