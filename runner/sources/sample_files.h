/* The files that a benchmark's `samples` names, and the pack that its probes read them from. */
#ifndef PERFGATE_RUNNER_SOURCES_SAMPLE_FILES_H
#define PERFGATE_RUNNER_SOURCES_SAMPLE_FILES_H

#include "base/sha256.h"
#include "base/strings.h"
#include "runner/config/config.h"

enum { MOST_SAMPLES = 1000000 };

/* Each entry is a file, a folder of .npz and .npy files, or a pattern. Each must give a file. */
bool sample_files_check(const struct config *config, const json_t *samples, struct error *error);

/* Append a file's arrays as runner/probe/sample_pack.h has them, or else what is wrong. */
void sample_files_pack(struct buffer *pack, struct span content);

struct sample_pack {
    char *path;
    struct sha256 digest; /* of its arrays, whatever their files are called */
};

/* The packs of one config. They lie under TMPDIR until they are freed. */
struct sample_packs;

struct sample_packs *sample_packs_new(const struct config *config);
void sample_packs_free(struct sample_packs *packs);

/*
 * Written at the first call for those samples, from any thread, and borrowed. NULL on failure. A
 * damaged file is none: the probe says so, since it knows which input needs it.
 */
const struct sample_pack *sample_packs_get(struct sample_packs *packs, const json_t *samples,
                                           struct error *error);

#endif
