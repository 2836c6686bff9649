#include "analyzers/bisect/search.h"

#include <stdlib.h>

enum { USUAL_PAIRS = 3, CAREFUL_PAIRS = 8 };
/* So short a slope may be one step that noise has smeared. */
enum { SHORT_SLOPE = 8 };
/* A version that brings less of a piece's change is part of a slope, and no culprit. */
static const double STEP_SHARE = 1.0 / 6;
/* What is left beside the culprits is sought down to this share of the whole. */
static const double REST_SHARE = 0.05;
static const double MOST_OF_A_SLOPE = 0.75;

/* A stretch of versions that is known to hold a change, and what one search of it has seen. */
struct piece {
    struct search *search;
    double least, limit; /* of a step: its size, and the gate that confirms it */
    size_t least_pairs;
    bool was_misled;
    size_t slope_old, slope_new; /* around all places where the change faded; the second may be 0 */
};

static void seek(struct search *search, struct link whole);

static enum answer note(struct search *search, enum answer answer, struct link link)
{
    search->is_stopped |= answer == ANSWER_STOP;
    search->is_unusable[link.new] |= answer == ANSWER_UNUSABLE;
    if (answer == ANSWER_GIVEN || answer == ANSWER_SAME)
        *vector_push(&search->links) = link;
    return answer;
}

static enum answer relate(struct search *search, size_t old, size_t new)
{
    enum answer answer = search->oracle.relate(search->oracle.context, old, new);
    return answer == ANSWER_GIVEN ? answer
                                  : note(search, answer, (struct link){.old = old, .new = new});
}

static enum answer compare(struct search *search, struct question question, struct estimate *change)
{
    *change = (struct estimate){0};
    if (search->is_stopped)
        return ANSWER_STOP;
    enum answer answer = search->oracle.compare(search->oracle.context, &question, change);
    return note(search, answer, (struct link){question.old, question.new, *change});
}

/* Of two versions that have both worked. No change, once the search has stopped. */
static struct link measure(struct search *search, struct question question)
{
    struct link link = {.old = question.old, .new = question.new};
    if (link.old != link.new &&compare(search, question, &link.change) == ANSWER_UNUSABLE)
        search->is_stopped = true;
    return link;
}

static struct link confirm(const struct piece *piece, size_t old, size_t new)
{
    return measure(piece->search, (struct question){.old = old, .new = new, .limit = piece->limit});
}

static bool is_proven(struct link link, double least)
{
    return link.change.low > 0 && link.change.size >= least;
}

/* The one nearest to the middle that may work, or 0. */
static size_t middle_of(const struct search *search, size_t old, size_t new)
{
    for (size_t below = (old + new) / 2, above = below + 1; below > old || above < new; above++) {
        if (below > old && !search->is_unusable[below])
            return below;
        if (above < new && !search->is_unusable[above])
            return above;
        below -= below > old;
    }
    return 0;
}

static void note_slope(struct piece *piece, size_t old, size_t new)
{
    piece->slope_old = piece->slope_new ? MIN(piece->slope_old, old) : old;
    piece->slope_new = MAX(piece->slope_new, new);
}

static void try_suspect(struct piece *piece, size_t old, size_t new, double size)
{
    struct link link = confirm(piece, old, new);
    if (is_proven(link, piece->least))
        *vector_push(&piece->search->found) =
            (struct found_change){new == old + 1 ? BLAME_STEP : BLAME_SKIPPED, link};
    else if (link.change.size < size / 2)
        piece->was_misled = true;
    else
        note_slope(piece, old, new);
}

static struct question step_for(const struct piece *piece, size_t old, size_t new, double size)
{
    return (struct question){.old = old,
                             .new = new,
                             .marks = {piece->least, size - piece->least},
                             .least_pairs = piece->least_pairs};
}

/* The share of a change of that size that has come by the middle. False if that is unusable. */
static bool measure_first_half(struct piece *piece, struct link span, size_t middle,
                               struct estimate *change)
{
    struct search *search = piece->search;
    *change = (struct estimate){0};
    enum answer answer = relate(search, span.old, middle);
    if (answer != ANSWER_GIVEN)
        return answer == ANSWER_SAME;
    answer = relate(search, span.new, middle);
    if (answer != ANSWER_GIVEN) {
        *change = span.change;
        return answer == ANSWER_SAME;
    }
    answer = compare(search, step_for(piece, span.old, middle, span.change.size), change);
    return answer == ANSWER_GIVEN || answer == ANSWER_SAME;
}

static void narrow(struct piece *piece, size_t old, size_t new, double size)
{
    struct search *search = piece->search;
    const struct link span = {old, new, {size, size, size}};
    struct estimate first = {0};
    size_t middle;
    do
        middle = middle_of(search, old, new);
    while (middle && !search->is_stopped && !measure_first_half(piece, span, middle, &first));
    if (search->is_stopped)
        return;
    if (!middle) {
        try_suspect(piece, old, new, size);
        return;
    }
    /* Where a half may hold all or nothing, take it so: noise must not wear the change away. */
    double before = first.size, after = size - first.size;
    if (before < piece->least && estimate_holds(first, 0))
        after = size;
    else if (after < piece->least && estimate_holds(first, size))
        before = size;
    else if (before >= piece->least && after >= piece->least)
        after = measure(search, step_for(piece, middle, new, piece->least)).change.size;
    if (before >= piece->least)
        narrow(piece, old, middle, before);
    if (after >= piece->least)
        narrow(piece, middle, new, after);
    if (before < piece->least && after < piece->least)
        note_slope(piece, old, new);
}

static void blame_range(const struct piece *piece, struct link whole)
{
    struct search *search = piece->search;
    bool has_slope = piece->slope_new > 0;
    struct link link =
        has_slope ? confirm(piece, piece->slope_old, piece->slope_new) : (struct link){0};
    if (!is_proven(link, MOST_OF_A_SLOPE * whole.change.size) &&
        (link.old != whole.old || link.new != whole.new))
        link = confirm(piece, whole.old, whole.new);
    bool is_gradual = (has_slope || search->is_yes_or_no) && link.new > link.old + 1;
    if (is_proven(link, piece->limit))
        *vector_push(&search->found) =
            (struct found_change){is_gradual ? BLAME_GRADUAL : BLAME_UNRESOLVED, link};
}

/* Seek what the steps from `first` on leave unexplained, in the gaps beside them. */
static void seek_the_rest(struct search *search, struct link whole, size_t first)
{
    double least = fmax(log1p(LEAST_SOUGHT), REST_SHARE * search->whole.size),
           rest = whole.change.size;
    size_t end = search->found.count, old = whole.old;
    for (size_t i = first; i < end; i++)
        rest -= search->found.items[i].link.change.size;
    for (size_t i = first; i <= end && (rest >= least || search->is_yes_or_no); i++) {
        size_t new = i < end ? search->found.items[i].link.old : whole.new;
        struct link gap = measure(search, (struct question){.old = old,
                                                            .new = new,
                                                            .marks = {least, least},
                                                            .least_pairs = USUAL_PAIRS});
        if (gap.change.size >= least)
            seek(search, gap);
        old = i < end ? search->found.items[i].link.new : old;
    }
}

static void seek(struct search *search, struct link whole)
{
    double limit = fmin(log1p(LEAST_SOUGHT), whole.change.size / 2);
    struct piece piece = {.search = search,
                          .limit = limit,
                          .least = fmax(limit, STEP_SHARE * whole.change.size),
                          .least_pairs = USUAL_PAIRS};
    size_t first = search->found.count;
    narrow(&piece, whole.old, whole.new, whole.change.size);
    bool is_doubtful = piece.was_misled || piece.slope_new - piece.slope_old < SHORT_SLOPE ||
                       whole.change.size < 4 * piece.least;
    if (search->found.count == first && is_doubtful && !search->is_yes_or_no) {
        piece.least_pairs = CAREFUL_PAIRS;
        piece.slope_new = 0;
        narrow(&piece, whole.old, whole.new, whole.change.size);
    }
    if (search->found.count == first)
        blame_range(&piece, whole);
    else
        seek_the_rest(search, whole, first);
}

static int by_age(const void *left, const void *right)
{
    return ORDER_OF(((const struct found_change *)left)->link.old,
                    ((const struct found_change *)right)->link.old);
}

bool search_run(struct search *search)
{
    const struct link whole = {0, search->count - 1, search->whole};
    search->is_unusable = xcalloc(search->count, sizeof *search->is_unusable);
    *vector_push(&search->links) = whole;
    seek(search, whole);
    vector_sort(&search->found, by_age);
    return !search->is_stopped;
}

void search_release(struct search *search)
{
    free(search->found.items);
    free(search->links.items);
    free(search->is_unusable);
}

/* The errors of separate comparisons add in quadrature. True if the level got surer. */
static bool extend(struct estimate from, struct estimate change, struct estimate *level)
{
    double size = from.size + change.size;
    const struct estimate reached = {
        size, size - hypot(from.size - from.low, change.size - change.low),
        size + hypot(from.high - from.size, change.high - change.size)};
    /* Rounding must not let a chain go round in circles. */
    const double margin = 1e-9;
    bool is_surer = !isnan(size) && (isnan(level->size) || reached.high - reached.low <
                                                               level->high - level->low - margin);
    if (is_surer)
        *level = reached;
    return is_surer;
}

struct estimate *search_levels(const struct search *search)
{
    struct estimate *levels = xcalloc(search->count, sizeof *levels);
    for (size_t i = 1; i < search->count; i++)
        levels[i].size = NAN;
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (size_t i = 0; i < search->links.count; i++) {
            struct link link = search->links.items[i];
            const struct estimate back = {-link.change.size, -link.change.high, -link.change.low};
            goes_on |= extend(levels[link.old], link.change, &levels[link.new]);
            goes_on |= extend(levels[link.new], back, &levels[link.old]);
        }
    }
    return levels;
}
