/*
 * Gives each distinct name a small number. One thread adds names; another may read the text of
 * any number that it has been handed, since a text never moves.
 */
#ifndef PERFGATE_ANALYZERS_TRACES_NAMES_H
#define PERFGATE_ANALYZERS_TRACES_NAMES_H

#include "analyzers/traces/limits.h"
#include "base/map.h"
#include "base/span.h"

/* A longer name is cut. */
enum { LONGEST_NAME_BYTES = 1024 };

/* Past the limit on their number or on their bytes, all new names share the second of these. */
enum { NAME_NONE, NAME_OVERFLOW };

struct recent_name;

struct names {
    char **texts;
    uint32_t count;
    size_t bytes;
    struct map by_hash;
    struct recent_name *recent; /* a cache */
    unsigned passed_limits;
};

void names_init(struct names *names);
void names_release(struct names *names);

uint32_t names_add(struct names *names, struct span text);

static inline const char *names_text(const struct names *names, uint32_t name)
{
    return names->texts[name];
}

#endif
