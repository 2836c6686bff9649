/* Perfetto's messages, and the values in them that have a meaning. */
#ifndef PERFGATE_FORMATS_PERFETTO_H
#define PERFGATE_FORMATS_PERFETTO_H

#include "formats/perfetto.pb-c.h"
#include "formats/perfetto_values.h"

#endif
