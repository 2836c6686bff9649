/* Failures as values: a kind for the program and a sentence for the person. */
#ifndef PERFGATE_BASE_ERROR_H
#define PERFGATE_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum error_kind {
    ERROR_NONE,
    ERROR_INPUT,  /* the user's command line, config or file is wrong */
    ERROR_SYSTEM, /* the input may be fine, but the work could not be done */
};

/* Start from {0}. A message gives the place, the cause and, after a semicolon, the next step. */
struct error {
    enum error_kind kind;
    char message[2048];
};

/*
 * Record a failure and return false, so that callers can `return fail_input(...)`.
 * The first failure wins: clean-up cannot bury the cause. Secrets are hidden (see secrets.h).
 */
bool fail_input(struct error *error, const char *format, ...) PRINTF_LIKE(2);
bool fail_system(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Put "<place>: " before the recorded message. Returns false. */
bool error_add_place(struct error *error, const char *format, ...) PRINTF_LIKE(2);

#endif
