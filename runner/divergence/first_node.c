/*
 * After quantising, every tensor differs a little, and some differ much and do no harm. So a node
 * is named only if it multiplies the difference that came before it, and that reaches an output.
 */
#include "runner/divergence/first_node.h"

#include <stdlib.h>

/* The most that two finite tensors can differ by, and what stands for NaN on one side. */
static const double OPPOSITE = 2, SPOILT = 3;
/* Shares of a difference: too little to matter, and enough to be the same one. */
static const double NEGLIGIBLE = 0.05, ENOUGH = 0.25;
/* How many times a node must multiply the difference. */
static const double STANDS_OUT = 2.5;
/* Sketches cannot tell this share of a gain from all of it. */
static const double AS_MUCH = 0.9;

/* For each of the new side's tensors. */
struct step {
    const struct inner_tensor *old; /* its counterpart, or NULL */
    double difference;              /* with no counterpart, the same as `before` */
    double before;                  /* the largest of what it reads */
    double carried;   /* the least that the difference falls to, on its best way to an output */
    double inherited; /* the largest that lasts, anywhere on the ways to it */
};

/* Negative if they cannot be compared. */
static double difference_of(const struct inner_tensor *new, const struct inner_tensor *old)
{
    if (!new->sketch || !old->sketch || new->count != old->count)
        return -1;
    double squares = 0, old_squares = 0, errors = 0;
    for (size_t i = 0; i < SKETCH_SIZE; i++) {
        double value = new->sketch[i], old_value = old->sketch[i];
        squares += value * value;
        old_squares += old_value * old_value;
        errors += (value - old_value) * (value - old_value);
    }
    if (!isfinite(errors))
        return isfinite(squares) || isfinite(old_squares) ? SPOILT : -1;
    return errors > 0 ? fmin(sqrt(errors / fmax(squares, old_squares)), OPPOSITE) : 0;
}

/* Its name, or else its node's type; and how many before it had the same. The caller frees it. */
static char *key_of(const struct inner_tensor *tensor, bool by_name, json_t *counts)
{
    const char *word = by_name || tensor->is_output ? tensor->name : tensor->type;
    double count = json_number(counts, word);
    json_object_set_new_nocheck(counts, word, json_real(count + 1));
    return xprintf("%.0f %s", count, word);
}

/* Counting tells nothing where one side has more of a kind. Gives the number of pairs. */
static size_t pair_up(const inner_tensors *new, const inner_tensors *old, bool by_name,
                      struct step *steps)
{
    json_t *places = json_object(), *counts = json_object(), *old_counts = json_object();
    for (size_t i = 0; i < old->count; i++) {
        char *key = key_of(&old->items[i], by_name, old_counts);
        json_object_set_new_nocheck(places, key, json_integer((json_int_t)i));
        free(key);
    }
    string_list keys = {0};
    for (size_t i = 0; i < new->count; i++)
        *vector_push(&keys) = key_of(&new->items[i], by_name, counts);
    size_t pairs = 0;
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i], *word = strchr(key, ' ') + 1;
        const struct inner_tensor *other =
            json_number(counts, word) == json_number(old_counts, word)
                ? &old->items[(size_t)json_number(places, key)]
                : NULL;
        double difference = other ? difference_of(&new->items[i], other) : -1;
        steps[i] = (struct step){.old = difference < 0 ? NULL : other, .difference = difference};
        pairs += steps[i].old != NULL;
    }
    strings_release(&keys);
    json_decref(places);
    json_decref(counts);
    json_decref(old_counts);
    return pairs;
}

/* Gives the largest difference of an output, or -1 if none was compared. */
static double follow(const inner_tensors *tensors, struct step *steps)
{
    double at_outputs = -1;
    for (size_t i = 0; i < tensors->count; i++) {
        const struct inner_tensor *tensor = &tensors->items[i];
        for (size_t j = 0; j < tensor->reads.count; j++)
            steps[i].before = fmax(steps[i].before, steps[tensor->reads.items[j]].difference);
        if (!steps[i].old)
            steps[i].difference = steps[i].before;
        else if (tensor->is_output)
            at_outputs = fmax(at_outputs, steps[i].difference);
    }
    for (size_t i = tensors->count; i-- > 0;) {
        const struct inner_tensor *tensor = &tensors->items[i];
        struct step *step = &steps[i];
        if (step->old)
            step->carried = fmin(tensor->is_output ? SPOILT : step->carried, step->difference);
        for (size_t j = 0; j < tensor->reads.count; j++) {
            struct step *read = &steps[tensor->reads.items[j]];
            read->carried = fmax(read->carried, step->carried);
        }
    }
    return at_outputs;
}

static bool matters(const struct step *step, double at_outputs)
{
    return step->old && step->carried >= (at_outputs == SPOILT ? SPOILT : NEGLIGIBLE * at_outputs);
}

/* Rounding that is too small to matter still shows how much a sound node differs by. */
static bool lasts(const struct step *step, double at_outputs)
{
    return matters(step, at_outputs < SPOILT ? fmin(at_outputs, step->difference) : at_outputs);
}

/* Gives the largest that matters. The outputs' is no guide, since a softmax can hide most of it. */
static double inherit(const inner_tensors *tensors, struct step *steps, double at_outputs)
{
    double peak = 0;
    for (size_t i = 0; i < tensors->count; i++) {
        const tensor_indexes *reads = &tensors->items[i].reads;
        for (size_t j = 0; j < reads->count; j++) {
            const struct step *read = &steps[reads->items[j]];
            steps[i].inherited =
                fmax(steps[i].inherited,
                     fmax(read->inherited, lasts(read, at_outputs) ? read->difference : 0));
        }
        peak = fmax(peak, matters(&steps[i], at_outputs) ? steps[i].difference : 0);
    }
    return peak;
}

/* How many times it multiplies the difference; 0 if that cannot be what the outputs show. */
static double gain_of(const struct step *step, double at_outputs, double peak)
{
    return matters(step, at_outputs) ? step->difference / (step->inherited + NEGLIGIBLE * peak) : 0;
}

static bool reads_unpaired(const struct inner_tensor *tensor, const struct step *steps)
{
    bool found = false;
    for (size_t i = 0; i < tensor->reads.count; i++)
        found |= !steps[tensor->reads.items[i]].old;
    return found;
}

/* A quantiser turns one MatMul into several nodes, and the last of those is only a Mul. */
static void name_node(const struct inner_tensor *new, const struct step *steps, size_t index,
                      struct divergence *found)
{
    const struct step *step = &steps[index];
    found->is_rebuilt = strcmp(new->type, step->old->type) != 0;
    const struct inner_tensor *named =
        found->is_rebuilt && reads_unpaired(new, steps) ? step->old : new;
    set_text(&found->node, named->node);
    set_text(&found->type, named->type);
    found->difference = optional_of(step->difference == SPOILT ? NAN : step->difference);
    found->difference_before = step->before;
}

/* The first of those that stand out most. Some output differs, and matters. */
static void choose(const inner_tensors *new, struct step *steps, double at_outputs,
                   struct divergence *found)
{
    double peak = inherit(new, steps, at_outputs), least = STANDS_OUT;
    for (size_t i = 0; i < new->count; i++)
        least = fmax(least, AS_MUCH * gain_of(&steps[i], at_outputs, peak));
    for (size_t i = 0; i < new->count; i++) {
        if (gain_of(&steps[i], at_outputs, peak) >= least) {
            name_node(&new->items[i], steps, i, found);
            return;
        }
    }
    size_t first = 0;
    while (!matters(&steps[first], at_outputs))
        first++;
    set_format(&found->unknown_because, "the difference grows little by little, from node %s on",
               new->items[first].node);
}

bool first_node_find(const inner_tensors *new, const inner_tensors *old, double seen,
                     struct divergence *found)
{
    struct step *steps = xcalloc(new->count, sizeof *steps);
    size_t enough = MIN(new->count, old->count) / 2 + 1;
    bool are_alike =
        pair_up(new, old, true, steps) >= enough || pair_up(new, old, false, steps) >= enough;
    double at_outputs = follow(new, steps);
    bool is_seen = are_alike && (isinf(seen) ? at_outputs == SPOILT : at_outputs > ENOUGH * seen);
    if (!are_alike || at_outputs < 0)
        set_text(&found->unknown_because, "the two models have too few tensors in common");
    else if (!is_seen)
        set_text(&found->unknown_because,
                 "the difference is gone when the model runs once, from a fresh start, with no "
                 "operators fused; suspect a fused kernel, or state left by earlier inferences");
    else
        choose(new, steps, at_outputs, found);
    free(steps);
    return is_seen;
}
