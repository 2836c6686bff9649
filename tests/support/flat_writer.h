/*
 * Writes a FlatBuffer from JSON, in which slots and vectors are laid out as they are written:
 *   table    {"SLOT": value, ...}, for slots below 16
 *   vector   [number, ...] of 32-bit integers, or [table, ...]
 *   string   "text"
 *   number   takes four bytes, so it can also be read as a smaller one
 *   real     in a table, a whole number of eight bytes
 */
#ifndef PERFGATE_TESTS_SUPPORT_FLAT_WRITER_H
#define PERFGATE_TESTS_SUPPORT_FLAT_WRITER_H

#include "base/json.h"

/* `identifier` has four characters. The bytes are released when the test ends. */
struct span flat_write(const char *identifier, const json_t *root);

#endif
