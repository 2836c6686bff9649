/* A locale or a spreadsheet may have written a file's numbers with commas. No reader guesses. */
#ifndef PERFGATE_ANALYZERS_INPUTS_DECIMAL_COMMA_H
#define PERFGATE_ANALYZERS_INPUTS_DECIMAL_COMMA_H

#include "base/error.h"
#include "base/span.h"

bool has_comma_between_digits(struct span text);

/* Spreadsheets separate columns so where the comma marks decimals. */
bool heading_has_semicolons(struct span heading);

/* Name the ambiguity, at a place such as "line" 7. Returns false. */
bool fail_on_decimal_comma(const char *unit, uint64_t place, struct error *error);

#endif
