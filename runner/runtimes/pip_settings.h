/* What pip would take from its variables and its files, for a machine that has no pip. */
#ifndef PERFGATE_RUNNER_RUNTIMES_PIP_SETTINGS_H
#define PERFGATE_RUNNER_RUNTIMES_PIP_SETTINGS_H

/* Of a key such as "index-url", or "". A list's items are parted by spaces. The caller frees it. */
char *pip_setting(const char *key);

#endif
