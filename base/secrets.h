/*
 * Keeps secrets out of free text: what a workload prints, error messages, and commands.
 * Ids, paths and fixed words must never come here, since programs read them back.
 */
#ifndef PERFGATE_BASE_SECRETS_H
#define PERFGATE_BASE_SECRETS_H

#include "base/buffer.h"

/*
 * Remember the value if it is a secret, by the rules of docs/reference/ci.md. Of a name with dots,
 * such as env.API_TOKEN, the last part counts. The environment's variables are known without this.
 */
void secrets_add(const char *name, const char *value);

/* Put "***" for each known secret, also when quoted, and for the user and query of any URL. */
void secrets_redact(struct buffer *text);

/* The same, as a copy that the caller frees. Redact a word before quoting it. */
char *secrets_redacted(const char *text);

/* A copy of "key=value" to store. A secret under env.NAME becomes ${NAME}, which still runs. */
char *secrets_redacted_setting(const char *setting);

#endif
