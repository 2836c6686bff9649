/* The outputs that perfgate 1 kept whole, in <side>.outputs.json. */
#ifndef PERFGATE_ANALYZERS_CASES_STORED_OUTPUTS_H
#define PERFGATE_ANALYZERS_CASES_STORED_OUTPUTS_H

#include "records/agreement.h"
#include "records/case_record.h"

/* If the case's folder has any, and `answers` is empty, fill it from them. */
bool stored_outputs_compare(const char *folder, const struct case_record *record,
                            struct answers *answers, struct error *error);

#endif
