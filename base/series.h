/* A growing list of numbers. */
#ifndef PERFGATE_BASE_SERIES_H
#define PERFGATE_BASE_SERIES_H

#include "base/memory.h"

typedef VECTOR(double) series;

static inline void series_add(series *list, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *vector_push(list) = values[i];
}

#endif
