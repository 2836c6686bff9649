/* What a case compared, in words. They hold no hash but a commit's. */
#ifndef PERFGATE_REPORTS_VERSIONS_H
#define PERFGATE_REPORTS_VERSIONS_H

#include "records/result.h"

enum { COMMIT_DIGITS = 12 };

/* The first digits of a hash, and nothing else that a result from a fork's job may hold. */
struct formatted format_commit(const char *commit);

/*
 * "net.onnx at commit 1a2b3c4d5e6f", with the runtime and the settings in which the two versions
 * differ. NULL if the case was compared with nothing, or nothing names what ran. The caller frees
 * it.
 */
char *version_text(const struct result *result, const struct case_result *judged, enum side side);

#endif
