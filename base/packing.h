/* Bulk data as short text that a browser can unpack by itself. */
#ifndef PERFGATE_BASE_PACKING_H
#define PERFGATE_BASE_PACKING_H

#include "base/json.h"

void packing_add_base64(struct buffer *out, struct span bytes);

/* Unless `value` is NULL, set a member to it as compact JSON, compressed with zlib, in base64.
 * Equal values give equal text. */
void packing_set(json_t *object, const char *key, const json_t *value);

#endif
