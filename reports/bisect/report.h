/* A finished bisection for a terminal, a bug report and a browser, and their shared words. */
#ifndef PERFGATE_REPORTS_BISECT_REPORT_H
#define PERFGATE_REPORTS_BISECT_REPORT_H

#include "records/bisection.h"

#define BISECT_PAGE "report.html"

void bisect_render_text(struct buffer *out, const struct bisection *bisection);
void bisect_render_markdown(struct buffer *out, const struct bisection *bisection);
void bisect_render_page(struct buffer *out, const struct bisection *bisection);

/* "+3.1% (+2.5% to +3.6%)", as far as those are known. */
struct formatted bisect_format_change(const struct measured_change *measured);

/* The answer in a few words, and what the ends showed. The caller frees each `char *`. */
char *bisect_headline(const struct bisection *bisection);
char *bisect_of_ends(const struct bisection *bisection);

/* The culprits and then the ranges, from 0; NULL after the last. */
const struct blame *bisect_blame_at(const struct bisection *bisection, size_t index);

/* With the newer release as the good end, each change is told as time goes: as a gain. */
bool bisect_seeks_gains(const struct bisection *bisection);

/* The later of its two versions, which is the one named. */
const char *blame_later(const struct bisection *bisection, const struct blame *blame);

struct blame_words {
    const char *label;      /* "Culprit", "Range" or "Gain" */
    char *title, *sentence; /* who is blamed, and for what */
    string_list findings;   /* why, and what else failed; none names another process */
};

struct blame_words blame_words(const struct bisection *bisection, const struct blame *blame);
void blame_words_release(struct blame_words *words);

/* A line of the table of versions. Those with nothing of their own to show share one. */
struct version_row {
    const struct bisected_version *version; /* NULL for such a run of them */
    bool is_culprit;
    struct formatted name, level, change;
    char *note;
};

typedef VECTOR(struct version_row) version_rows;

version_rows bisect_rows(const struct bisection *bisection);
void version_rows_release(version_rows *rows);

/* What someone else needs to repeat it, as labels each followed by its text. */
string_list bisect_setting(const struct bisection *bisection);

#endif
