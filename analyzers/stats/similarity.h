/* How alike two runs' outputs are. The values are seen once, a few at a time. */
#ifndef PERFGATE_ANALYZERS_STATS_SIMILARITY_H
#define PERFGATE_ANALYZERS_STATS_SIMILARITY_H

#include "analyzers/stats/output_spool.h"
#include "records/agreement.h"

/*
 * Add one inference. Outputs go together by name, or else by size and position. `old` may have
 * none. With `are_logits`, each row of scores is also taken for the logits of a distribution.
 */
void similarity_add(struct agreement *agreement, struct spooled_inference new,
                    struct spooled_inference old, const char *sample, bool are_logits);

/* 1 if both are all zeros, and 0 if only one is. */
double similarity_cosine(const struct value_sums *sums);

/* The reference's energy over that of the difference. Infinite if there is none. */
double similarity_snr_db(const struct value_sums *sums);

/* How many times as large the values are as the reference's, by their root mean square. */
double similarity_level(const struct output_agreement *output);

/* Whether every value is the same. */
bool similarity_is_exact(const struct output_agreement *output);

/* The cosine of the worst inference, or of all if that one is too faint to have a direction. */
double similarity_worst_cosine(const struct output_agreement *output, size_t inferences);

#endif
