/* Keeps tokens out of logs and reports. */
#ifndef PERFGATE_BASE_SECRETS_H
#define PERFGATE_BASE_SECRETS_H

#include "base/buffer.h"

/*
 * Replace with "***" each value, of eight characters or more, of an environment variable whose
 * name holds TOKEN (but not as TOKENIZER), SECRET, PASSWORD, PASSWD, CREDENTIAL or WEBHOOK_URL, or
 * ends in KEY, in any letter case. The environment is read once, at the first call.
 */
void secrets_redact(struct buffer *text);

#endif
