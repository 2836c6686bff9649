/*
 * The strict parser for numbers that people, spreadsheets and other programs wrote. It never reads
 * a part of a number and never guesses: "1,234" has two readings, so it is an error.
 * Errors name the number and the cause. The caller adds the place.
 */
#ifndef PERFGATE_BASE_NUMBER_H
#define PERFGATE_BASE_NUMBER_H

#include "base/error.h"
#include "base/span.h"

/*
 * Take the decimal number that `text` starts with, as from "1.5 ms". False with no error if there
 * is none. False with an error if it goes on past what can be read: "1,5", "1.234.567", "0x1f".
 */
bool number_take(struct span *text, double *value, struct error *error);

/* The same for text that must be one number and nothing else, but for spaces around it. */
bool number_parse(struct span text, double *value, struct error *error);

/* False, with the error of number_take(), if any number in `text` could be read only in part. */
bool number_check_all(struct span text, struct error *error);

#endif
