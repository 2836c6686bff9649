#include "analyzers/stats/similarity.h"

#include <stdlib.h>

enum { VALUES_AT_ONCE = 2048 };

/* So that no sum of squares overflows. */
static const double LARGEST_VALUE = 1e140;

/* Of the mean energy of an inference. A value near zero changes its sign for no fault. */
static const double FAINT_SHARE = 0.01;

/* The top of a row so far, and the sum of exp(value - top). */
struct row_side {
    double top, mass;
    size_t top_at;
};

struct row {
    struct row_side new, old;
    double weighted_gaps; /* the sum of exp(old - its top) * (old - new) */
    size_t length, seen;
    bool are_logits;
};

/* Returns the factor by which earlier weights shrink. */
static double raise_top(struct row_side *side, double value, size_t at)
{
    if (side->mass > 0 && value <= side->top)
        return 1;
    double shrink = side->mass > 0 ? exp(side->top - value) : 0;
    *side = (struct row_side){value, side->mass * shrink, at};
    return shrink;
}

static void add_to_row(struct row *row, double new, double old)
{
    raise_top(&row->new, new, row->seen);
    row->weighted_gaps *= raise_top(&row->old, old, row->seen);
    double weight = row->are_logits ? exp(old - row->old.top) : 1;
    row->new.mass += row->are_logits ? exp(new - row->new.top) : 1;
    row->old.mass += weight;
    row->weighted_gaps += weight * (old - new);
}

static void end_row(struct output_agreement *output, struct row *row)
{
    if (row->old.mass > 0) {
        output->rows++;
        output->same_tops += row->new.top_at == row->old.top_at;
    }
    if (row->old.mass > 0 && row->are_logits) {
        double divergence = row->weighted_gaps / row->old.mass + (row->new.top - row->old.top) +
                            log(row->new.mass / row->old.mass);
        output->kl_sum = optional_of(output->kl_sum.value + fmax(divergence, 0));
    }
    *row = (struct row){.length = row->length, .are_logits = row->are_logits};
}

static double bounded(double value)
{
    return MAX(MIN(value, LARGEST_VALUE), -LARGEST_VALUE);
}

static void add_pair(struct output_agreement *output, struct value_sums *sums, struct row *row,
                     double new, double old, bool is_padding)
{
    /* A NaN counts even in padding, since pooling would spread it. */
    if (is_padding && isfinite(new) && isfinite(old)) {
        output->padding++;
    } else if (isfinite(new) && isfinite(old)) {
        new = bounded(new);
        old = bounded(old);
        sums->products += old * new;
        sums->squares += new *new;
        sums->old_squares += old * old;
        sums->squared_errors += (new - old) * (new - old);
        output->changed += new != old;
        output->largest_error = MAX(output->largest_error, fabs(new - old));
        output->largest_old = MAX(output->largest_old, fabs(old));
        if (row->length > 1)
            add_to_row(row, new, old);
    } else {
        output->non_finite += !isfinite(new);
        output->old_non_finite += !isfinite(old);
        output->spoilt += isnan(new) ? !isnan(old) : isinf(new) && new != old;
    }
    if (++row->seen == row->length)
        end_row(output, row);
}

static bool is_faint(const struct value_sums *one, const struct value_sums *all, size_t inferences)
{
    return fmax(one->squares, one->old_squares) * (double)inferences <
           FAINT_SHARE * all->old_squares;
}

static void add_inference(struct output_agreement *output, struct value_sums sums, size_t index,
                          const char *sample, bool was_spoilt)
{
    struct value_sums *all = &output->sums;
    all->products += sums.products;
    all->squares += sums.squares;
    all->old_squares += sums.old_squares;
    all->squared_errors += sums.squared_errors;
    bool is_worse = !output->worst_sample || is_faint(&output->worst, all, index + 1) ||
                    (!is_faint(&sums, all, index + 1) &&
                     similarity_cosine(&sums) < similarity_cosine(&output->worst));
    /* The first with a new NaN stays the worst. */
    if (was_spoilt || !(is_worse || output->spoilt > 0))
        return;
    output->worst = sums;
    output->worst_index = index;
    set_text(&output->worst_sample, sample);
}

struct tensor {
    struct output_spool *spool;
    const struct spooled_output *output;
    size_t position;
};

/* Past the last, it is one with no values. */
static struct tensor tensor_at(struct spooled_inference inference, size_t index)
{
    static const struct spooled_output none = {.type = ""};
    return (struct tensor){
        inference.spool,
        index < inference.count ? &inference.spool->outputs.items[inference.first + index] : &none,
        index};
}

static bool has_word(const char *name, const char *const *words)
{
    while (*words && !strcasestr(name, *words))
        words++;
    return *words != NULL;
}

/* Only its name can tell. Beside a decoder's `logits`, the rest is its cache by whatever name. */
static bool holds_scores(struct spooled_inference inference, size_t index)
{
    static const char *const scores[] = {"logit", "score", "prob", "softmax", NULL},
                             *const others[] = {"cache",  "key_values", "hidden", "embed",
                                                "pooler", "attentions", "boxes",  NULL};
    const char *name = or_empty(tensor_at(inference, index).output->name);
    bool is_other = has_word(name, others) || span_starts_with(span_of(name), "present");
    for (size_t i = 0; i < inference.count && !is_other; i++)
        is_other = same_text(tensor_at(inference, i).output->name, "logits");
    return !is_other || has_word(name, scores);
}

enum row_kind { NO_SCORES, SCORES, LOGITS };

static struct value_sums add_values(struct output_agreement *output, struct tensor new,
                                    struct tensor old, enum row_kind kind)
{
    size_t count = spooled_value_count(new.output), old_count = spooled_value_count(old.output);
    output->values += (double)count;
    output->old_values += (double)old_count;
    output->misfits += count != old_count;
    output->step = fmax(new.output->scale, old.output->scale);
    output->is_discrete = spooled_is_discrete(new.output) && spooled_is_discrete(old.output);

    struct row row = {.length = count == old_count && kind != NO_SCORES ? new.output->row : 0,
                      .are_logits = kind == LOGITS};
    /* One side's inputs may have no names to tell the mask by. */
    const struct spooled_output *masked = new.output->mask.length > 0 ? new.output : old.output;
    struct value_sums sums = {0};
    double values[VALUES_AT_ONCE], old_values[VALUES_AT_ONCE];
    for (size_t first = 0, all = MAX(count, old_count); first < all; first += VALUES_AT_ONCE) {
        size_t some = MIN(VALUES_AT_ONCE, all - first);
        output_spool_read(new.spool, new.output, first, some, values);
        output_spool_read(old.spool, old.output, first, some, old_values);
        for (size_t i = 0; i < some; i++)
            add_pair(output, &sums, &row, values[i], old_values[i],
                     count == old_count && spooled_is_padding(masked, first + i));
    }
    return sums;
}

/* A name that is a number is only a position, and converters reorder outputs at will. */
enum likeness { SAME_NAME, SAME_SIZE_AND_POSITION, SAME_SIZE, ANY_LEFT, LIKENESS_COUNT };

static bool is_like(enum likeness likeness, const struct spooled_output *new,
                    const struct spooled_output *old, bool is_same_position)
{
    if (likeness == SAME_NAME)
        return new->name[strspn(new->name, "0123456789")] && same_text(new->name, old->name);
    return likeness == ANY_LEFT || (spooled_value_count(new) == spooled_value_count(old) &&
                                    (likeness == SAME_SIZE || is_same_position));
}

/* For each new output, the position of its old one, or else `old.count`. The caller frees them. */
static size_t *find_partners(struct spooled_inference new, struct spooled_inference old,
                             bool *is_taken)
{
    size_t *partners = xcalloc(new.count, sizeof *partners);
    for (size_t i = 0; i < new.count; i++)
        partners[i] = old.count;
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        for (size_t i = 0; i < new.count; i++) {
            for (size_t j = 0; j < old.count && partners[i] == old.count; j++) {
                if (is_taken[j] ||
                    !is_like(likeness, tensor_at(new, i).output, tensor_at(old, j).output, i == j))
                    continue;
                partners[i] = j;
                is_taken[j] = true;
            }
        }
    }
    return partners;
}

static void add_output(struct agreement *agreement, size_t position, struct tensor new,
                       struct tensor old, const char *sample, enum row_kind kind)
{
    if (position == agreement->outputs.count)
        set_text(&vector_push(&agreement->outputs)->name,
                 new.output->name ? new.output->name : old.output->name);
    struct output_agreement *output = &agreement->outputs.items[position];
    output->old_position = old.position;
    bool was_spoilt = output->spoilt > 0;
    add_inference(output, add_values(output, new, old, kind), agreement->inferences, sample,
                  was_spoilt);
}

void similarity_add(struct agreement *agreement, struct spooled_inference new,
                    struct spooled_inference old, const char *sample, bool are_logits)
{
    bool *is_taken = xcalloc(old.count, sizeof *is_taken);
    size_t *partners = find_partners(new, old, is_taken), position = 0;
    for (size_t i = 0; i < new.count; i++)
        add_output(agreement, position++, tensor_at(new, i), tensor_at(old, partners[i]), sample,
                   !holds_scores(new, i) ? NO_SCORES
                   : are_logits          ? LOGITS
                                         : SCORES);
    for (size_t j = 0; j < old.count; j++) {
        if (!is_taken[j])
            add_output(agreement, position++, tensor_at(new, new.count), tensor_at(old, j), sample,
                       NO_SCORES);
    }
    agreement->inferences++;
    free(partners);
    free(is_taken);
}

double similarity_cosine(const struct value_sums *sums)
{
    if (sums->squared_errors == 0)
        return 1;
    double lengths = sqrt(sums->squares) * sqrt(sums->old_squares);
    return lengths > 0 ? fmax(fmin(sums->products / lengths, 1), -1) : 0;
}

double similarity_snr_db(const struct value_sums *sums)
{
    return sums->squared_errors == 0 ? INFINITY
                                     : 10 * log10(sums->old_squares / sums->squared_errors);
}

double similarity_level(const struct output_agreement *output)
{
    double mean = output->sums.squares / fmax(output->values, 1),
           old_mean = output->sums.old_squares / fmax(output->old_values, 1);
    return mean == old_mean ? 1 : sqrt(mean / old_mean);
}

bool similarity_is_exact(const struct output_agreement *output)
{
    return output->largest_error == 0 && output->misfits == 0 && output->spoilt == 0 &&
           output->non_finite == output->old_non_finite;
}

double similarity_worst_cosine(const struct output_agreement *output, size_t inferences)
{
    return similarity_cosine(is_faint(&output->worst, &output->sums, inferences) ? &output->sums
                                                                                 : &output->worst);
}
