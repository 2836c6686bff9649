#include "runner/divergence/divergence.h"

#include "base/units.h"
#include "runner/divergence/first_node.h"
#include "runner/launch/launch.h"

#include <stdlib.h>

/*
 * A runtime holds all the tensors that it shows at once. A first launch shows a few, which tells
 * how many launches must share them. It takes a prime, so as not to fall in step with a model's
 * layers.
 */
enum { SCOUTED_ONE_IN = 13, MOST_LAUNCHES = 16 };
#define MOST_HELD_BYTES (512.0 * MIB)

/* What both sides run. A language model reads all up to its worst token at once. */
struct input {
    size_t sample, tokens;
};

struct collection {
    inner_tensors tensors;
    size_t next; /* in this launch */
    double room_bytes;
};

static void take_sketch(struct inner_tensor *tensor, const char *digits)
{
    enum { DIGITS = 2 * sizeof(float) };
    if (strlen(digits) != (size_t)DIGITS * SKETCH_SIZE)
        return;
    tensor->sketch = xreallocarray(tensor->sketch, SKETCH_SIZE, sizeof *tensor->sketch);
    for (size_t i = 0; i < SKETCH_SIZE; i++) {
        char one[DIGITS + 1] = "";
        memcpy(one, digits + i * DIGITS, DIGITS);
        memcpy(&tensor->sketch[i], &(uint32_t){(uint32_t)strtoul(one, NULL, 16)}, sizeof(float));
    }
}

/* See runner/probe/inner.h. */
static bool take_tensor(void *context, const struct message *reply)
{
    enum { NAME = 1, NODE, TYPE, READS, IS_OUTPUT, COUNT, SKETCH };
    struct collection *collection = context;
    const char *const *words = reply->words;
    if (!message_is(reply, "tensor", SKETCH) || collection->next == MOST_INNER_TENSORS)
        return false;
    if (collection->next == collection->tensors.count) {
        tensor_indexes reads = {0};
        struct span rest = span_of(words[READS]);
        for (int64_t index; span_take_integer(&rest, &index); span_take(&rest, ",")) {
            if ((uint64_t)index < collection->next)
                *vector_push(&reads) = (size_t)index;
        }
        inner_add(&collection->tensors, span_of(words[NAME]), span_of(words[NODE]),
                  span_of(words[TYPE]), reads)
            ->is_output = *words[IS_OUTPUT] == '1';
    }
    struct inner_tensor *tensor = &collection->tensors.items[collection->next++];
    if (*words[SKETCH])
        tensor->count = strtoull(words[COUNT], NULL, 10);
    take_sketch(tensor, words[SKETCH]);
    return true;
}

static bool launch_part(const struct workload *workload, struct input input, size_t part,
                        size_t parts, struct collection *collection, struct error *error)
{
    struct workload opened = *workload;
    opened.orders = (struct buffer){0};
    if (input.tokens > 0)
        buffer_printf(&opened.orders, "set first_tokens %zu\n", input.tokens);
    buffer_printf(&opened.orders, "set inner %zu %zu\n%s", part, parts,
                  buffer_text(&workload->orders));
    const struct launch_observer observer = {.context = collection, .reply = take_tensor};
    struct launch launch;
    collection->next = 0;
    bool ran = launch_open(&launch, &opened, LAUNCH_OUTPUTS, &observer, error) &&
               launch_load(&launch, error);
    if (ran && input.tokens == 0)
        launch_tell(&launch, xprintf("sample %zu\n", input.sample));
    ran = ran && launch_run(&launch, (struct run_order){1, 0, 1}, error);
    collection->room_bytes =
        fmin(optional_or(launch.available_bytes, INFINITY) / 4, MOST_HELD_BYTES);
    launch_close(&launch);
    buffer_release(&opened.orders);
    return ran || error_add_place(
                      error, "the extra run that reads the model's intermediate tensors failed");
}

static bool collect(const struct workload *workload, struct input input,
                    struct collection *collection, struct error *error)
{
    if (!launch_part(workload, input, 0, SCOUTED_ONE_IN, collection, error))
        return false;
    const inner_tensors *tensors = &collection->tensors;
    if (tensors->count == 0)
        return fail_input(error, "%s does not expose the model's intermediate tensors",
                          workload->runtime->name);
    double bytes = 0;
    bool shows_all = false;
    for (size_t i = 0; i < tensors->count; i++) {
        const struct inner_tensor *tensor = &tensors->items[i];
        shows_all |= tensor->sketch && !tensor->is_output && i % SCOUTED_ONE_IN != 0;
        bytes += tensor->is_output ? 0 : (double)tensor->count * sizeof(float) * SCOUTED_ONE_IN;
    }
    double parts = shows_all ? 0 : floor(bytes / fmax(collection->room_bytes, 1)) + 1;
    if (parts > MOST_LAUNCHES)
        return fail_input(error,
                          "the model's intermediate tensors take about %s, which is too much "
                          "memory to compare them; try a smaller input",
                          format_size(bytes).text);
    bool ran = true;
    for (size_t part = 0; ran && part < (size_t)parts; part++)
        ran = launch_part(workload, input, part, (size_t)parts, collection, error);
    return ran;
}

/* False if that input does not show the difference. */
static bool look(const struct workload *new, const struct workload *old, struct input input,
                 double seen, struct divergence *found)
{
    struct collection news = {0}, olds = {0};
    struct error error = {0};
    bool is_seen = collect(new, input, &news, &error) && collect(old, input, &olds, &error) &&
                   first_node_find(&news.tensors, &olds.tensors, seen, found);
    if (error.kind)
        set_format(&found->unknown_because, "%.*s", (int)strcspn(error.message, "\n"),
                   error.message);
    inner_release(&news.tensors);
    inner_release(&olds.tensors);
    return is_seen;
}

void divergence_find(const struct workload *new, const struct workload *old, size_t first_tokens,
                     const struct output_agreement *output, struct divergence *found)
{
    enum { MOST_SAMPLES = 3 };
    const struct value_sums *sums = &output->worst;
    double squares = fmax(sums->squares, sums->old_squares),
           seen = output->spoilt > 0 ? INFINITY
                  : squares > 0      ? sqrt(sums->squared_errors / squares)
                                     : 0;
    size_t samples = (size_t)json_number(new->description, "samples"), worst = output->worst_index,
           tries = MIN(samples, MOST_SAMPLES);
    struct input input = {samples ? worst % samples : worst,
                          first_tokens ? first_tokens + worst : 0};
    bool is_seen = look(new, old, input, seen, found);
    /*
     * The worst sample is also the one in which rounding does most harm, which can hide a broken
     * node. Another must account for twice the share of the difference, to be about the same fault.
     */
    for (size_t i = 1; is_seen && !found->node && i < tries; i++) {
        struct divergence other = {0};
        input.sample = (worst + i * samples / tries) % samples;
        look(new, old, input, 2 * seen, &other);
        record_release(&divergence_record, other.node ? found : &other);
        if (other.node)
            *found = other;
    }
}
