/* Keeps tokens out of logs and reports. */
#ifndef PERFGATE_BASE_SECRETS_H
#define PERFGATE_BASE_SECRETS_H

#include "base/buffer.h"

/*
 * Replace with "***" each value, of eight characters or more, of an environment variable whose
 * name holds TOKEN, SECRET, PASSWORD, PASSWD or CREDENTIAL, or ends in KEY, in any letter case.
 */
void secrets_redact(struct buffer *text);

#endif
