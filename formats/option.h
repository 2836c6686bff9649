/* A config key, as data. The runner reads a config by these, and each detector brings its own. */
#ifndef PERFGATE_FORMATS_OPTION_H
#define PERFGATE_FORMATS_OPTION_H

#include "base/strings.h"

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
    OPTION_DECIBELS, /* a number, with or without dB */
    OPTION_AMOUNT,   /* of a declared metric: text, until its unit is known */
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
    OPTION_OF_GATES = 1 << 10,  /* its fields or choices are the gates, which differ by config */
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
    const struct option *(*list_fields)(void); /* likewise */
    double least, most; /* of an integer or number; `least` also of a duration */
};

typedef VECTOR(struct option) option_list;

static inline const struct option *option_fields(const struct option *section)
{
    return section->list_fields ? section->list_fields() : section->fields;
}

/* Appends the gates of the checks that are no metric's. */
typedef void gate_lister(option_list *gates);

static inline struct option gate_option(const char *name, const char *help,
                                        const struct option *fields)
{
    return (struct option){.key = name,
                           .type = OPTION_SECTION,
                           .flags = OPTION_CAN_BE_OFF,
                           .help = help,
                           .fields = fields};
}

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FIELDS(...) ((const struct option[]){__VA_ARGS__, {0}})

#endif
