/* Speed, size and answers in one line, so that no model is called faster without its answers. */
#ifndef PERFGATE_REPORTS_TRADE_LINE_H
#define PERFGATE_REPORTS_TRADE_LINE_H

#include "records/case.h"

/* What its outputs check found, or NULL if its workload has no outputs to compare. */
const struct outputs_finding *trade_outputs(const struct case_result *judged);

/* Their cosine. Not set for a language model: logits share an offset that keeps it near 1. */
struct optional trade_similarity(const struct case_result *judged);

/*
 * "42% faster, 74% smaller, same outputs". NULL unless it is faster or gives other answers than the
 * other side; and for a case with no outputs to read, unless its model or delegate is another too.
 * The caller frees it.
 */
char *trade_line(const struct case_result *judged);

#endif
