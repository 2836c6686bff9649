/* Decompressors. Each takes over `inner`, and leaves it empty. */
#ifndef PERFGATE_ANALYZERS_INPUTS_DECOMPRESS_H
#define PERFGATE_ANALYZERS_INPUTS_DECOMPRESS_H

#include "analyzers/inputs/input.h"

struct source *source_of_deflate(struct input *inner); /* gzip or zlib */
struct source *source_of_zstd(struct input *inner);

#endif
