/* The operators whose change stands out from that of the others, and from their own noise. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_STANDOUTS_H
#define PERFGATE_ANALYZERS_DETECTORS_STANDOUTS_H

#include "analyzers/detectors/breakdown.h"

enum standout_scope {
    OF_A_TYPE,  /* one node, or the nodes of one type that do not stand out alone */
    OF_A_KIND,  /* the same node in each layer of a language model, such as ffn_down */
    OF_A_LAYER, /* all of one such layer */
};

struct standout {
    enum standout_scope scope;
    const struct operator_match *first;
    size_t nodes;
    double new_ns, old_ns;
    double part_ns;   /* its change, less what it shares with the others */
    bool reshaped;    /* all of its nodes have other shapes */
    bool is_the_rest; /* another node of its type stands out alone */
};

typedef VECTOR(struct standout) standout_list;

/*
 * Among the matches that have both sides and are not `is_explained`, in either direction. A change
 * under `least_ns` is passed over. Free the items.
 */
standout_list standouts_among(const match_list *matches, double least_ns);

/*
 * The matches that are `chosen`, against those that are in the `reference`; each has a flag for
 * every match. Its `part_ns` is 0 unless they stand out.
 */
struct standout standout_of_chosen(const match_list *matches, const bool *chosen,
                                   const bool *reference);

/* The one node that is nearly all of an inference, and so has no others to stand out from. */
struct standout standout_alone(const match_list *matches);

/* The standard error of a match's change. */
double standout_noise_ns(const struct operator_match *match);

#endif
