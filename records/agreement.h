/*
 * How a model's outputs agree with a reference's, as sums whose size does not depend on the
 * outputs' or on the number of samples. analyzers/stats/similarity.h adds them up and reads
 * measures off them.
 */
#ifndef PERFGATE_RECORDS_AGREEMENT_H
#define PERFGATE_RECORDS_AGREEMENT_H

#include "records/divergence.h"

/* Over the places where neither value is NaN or infinite. A shorter output goes on with zeros. */
struct value_sums {
    struct as_stored stored;
    double products, squares, old_squares, squared_errors;
};

/* One output over all inferences, dequantised. The reference is "old". */
struct output_agreement {
    struct as_stored stored;
    char *name;
    size_t old_position; /* among the reference's outputs */
    bool is_discrete;    /* whole numbers with no scale, such as indexes */
    double step;         /* the coarser of the two scales; 0 if neither is quantised */
    double values, old_values;
    double padding; /* of those, the finite ones that a mask hides, which are in no measure */
    double misfits; /* inferences in which their numbers differed */
    double non_finite, old_non_finite;
    double spoilt; /* places that are NaN or infinite, and were something else */
    struct value_sums sums;
    double changed; /* places that are finite, and were another number */
    double largest_error, largest_old;

    /* A row runs along the last dimension that is longer than 1. Only scores have any. */
    double rows, same_tops;
    struct optional kl_sum; /* only of logits */

    /* The first inference that is spoilt, or else the one with the lowest cosine. */
    size_t worst_index;
    char *worst_sample;
    struct value_sums worst;
};

typedef VECTOR(struct output_agreement) output_agreements;

struct agreement {
    struct as_stored stored;
    size_t inferences;
    output_agreements outputs; /* also those that only one of the two has */
    bool same_model;
    bool other_inputs;             /* so that only the counts of NaN and infinity mean anything */
    bool of_logits;                /* a language model's, with one inference for each token */
    char *refusal;                 /* why only some of the generated inputs were used; or NULL */
    bool is_refusal_new;           /* the reference took that input */
    struct divergence *first_node; /* or NULL */
    struct agreement *own; /* of the reference with itself, where that had to be asked; or NULL */
};

/* All that is known of the new side's outputs. Any pointer may be NULL. */
struct answers {
    struct as_stored stored;
    struct agreement *other_side;
    struct agreement *cpu;   /* of a case on an accelerator, with the same model on the CPU */
    struct agreement *alone; /* with nothing, where there is neither of those */
    char *cpu_failure;
};

extern const struct record_type agreement_record, answers_record;

#endif
