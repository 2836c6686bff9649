/* Every config key, as data. Validation, help, the reference page and the schema all read this. */
#ifndef PERFGATE_RUNNER_CONFIG_OPTIONS_H
#define PERFGATE_RUNNER_CONFIG_OPTIONS_H

#include "base/buffer.h"
#include "base/strings.h"

struct runtime;

enum option_type {
    OPTION_TEXT,
    OPTION_PATH, /* relative to the config file */
    OPTION_URL,
    OPTION_SHA256,
    OPTION_DATE,
    OPTION_PATTERN,
    OPTION_CHOICE,
    OPTION_BOOLEAN,
    OPTION_INTEGER,
    OPTION_NUMBER,
    OPTION_DURATION,
    OPTION_SIZE,
    OPTION_SHARE,
    OPTION_CPUS,
    OPTION_SECTION, /* a mapping of `fields` */
};

enum option_flag {
    OPTION_REQUIRED = 1 << 0,
    OPTION_LIST = 1 << 1,       /* a list of the type; one value is a list of one */
    OPTION_SWEEP = 1 << 2,      /* one value, or a list that makes one case for each */
    OPTION_NAMED = 1 << 3,      /* a mapping from the user's names to the type */
    OPTION_SHORTHAND = 1 << 4,  /* a section whose first field may stand for all of it */
    OPTION_CAN_BE_OFF = 1 << 5, /* a section that may be `off` */
    OPTION_BOTH_SIDES = 1 << 6, /* holds for a whole case, so `against` cannot set it */
    OPTION_OTHER_SIDE = 1 << 7, /* `against` itself */
    OPTION_OVERRIDE = 1 << 8,   /* repeats a top-level section, where it is described */
    OPTION_FOR_SOME = 1 << 9,   /* only for the runtimes that list it among their keys */
};

struct option {
    const char *key; /* NULL ends a table */
    enum option_type type;
    unsigned flags;
    const char *help;
    const char *fallback;                       /* the default, in words */
    const char *const *choices;                 /* ends with NULL */
    void (*list_choices)(string_list *choices); /* in their place, for those of a registry */
    const struct option *fields;
    double least, most; /* of an integer or number; `least` also of a duration */
};

/* The whole file, and one entry of `benchmarks`. */
extern const struct option config_root;
extern const struct option benchmark_options[];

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
