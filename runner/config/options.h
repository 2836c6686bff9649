/* Every config key, as data. Validation, help, the reference page and the schema all read this. */
#ifndef PERFGATE_RUNNER_CONFIG_OPTIONS_H
#define PERFGATE_RUNNER_CONFIG_OPTIONS_H

#include "base/buffer.h"
#include "formats/option.h"

#include <stdbool.h>

/* What a starter config has for a dynamic dimension until the user has chosen its size. */
#define OPEN_SIZE "SIZE"

struct runtime;

/* The whole file, one entry of `benchmarks`, and `sampling`. */
extern const struct option config_root;
extern const struct option benchmark_options[], sampling_options[];

const struct option *option_find(const struct option *fields, const char *key);

/* Append its choices, if it has any. */
void option_list_choices(const struct option *option, string_list *choices);

/* Append them as "a, b or c". */
void option_describe_choices(struct buffer *out, const struct option *option);

/* Whether the runtime takes it, be that only with a program or only without. */
bool option_is_for(const struct option *option, const struct runtime *runtime);

/* The runtimes that take it, as "a, b". The caller frees it. */
char *option_runtimes(const struct option *option);

/* Whether `field` may be written inside `section`. */
bool option_allowed_in(const struct option *field, const struct option *section);

#endif
