/*
 * Seeded binary segmentation proposes borders generously. Dynamic programming then keeps those
 * that pay their price in squared error, and lets a slope compete with a staircase.
 */
#include "analyzers/stats/pieces.h"

#include <math.h>
#include <stdlib.h>

/* All in squared standard errors. */
#define PROPOSAL_EVIDENCE 8.0
#define BORDER_PRICE 15.0
#define JUMP_EVIDENCE 12.0
/* In deviations. A smaller jump in the direction of a slope beside it is part of that slope. */
#define LARGEST_RIPPLE 2.0
/* The 95% point of the likelihood ratio for the place of a change. */
#define PLACE_DOUBT 7.35
/* The proposals that one piece may span in a round, which bounds the work. */
enum { MOST_SPANNED = 200, SMALLEST_WINDOW = 16, RAMP_REACH = 2 };

typedef VECTOR(size_t) border_list;

static void scan_window(const struct totals *totals, size_t first, size_t end, double *best,
                        size_t *border)
{
    double weight = totals[end].weight - totals[first].weight,
           mean = (totals[end].y - totals[first].y) / weight;
    for (size_t at = first + SHORTEST_PIECE; at + SHORTEST_PIECE <= end; at++) {
        double left = totals[at].weight - totals[first].weight,
               excess = totals[at].y - totals[first].y - left * mean, room = left * (weight - left);
        if (excess * excess * weight > *best * room && room > 0) {
            *best = excess * excess * weight / room;
            *border = at;
        }
    }
}

/* Wide windows go first. Narrow ones find a short excursion, which a wide one averages away. */
static void propose(const struct totals *totals, size_t first, size_t end, border_list *borders)
{
    for (size_t width = end - first; width >= 2 * SHORTEST_PIECE; width /= 2) {
        double best = PROPOSAL_EVIDENCE;
        size_t border = 0;
        for (size_t start = first; start + width / 2 < end; start += width / 2)
            scan_window(totals, start, MIN(start + width, end), &best, &border);
        if (border) {
            propose(totals, first, border, borders);
            *vector_push(borders) = border;
            propose(totals, border, end, borders);
        }
        if (border || width < SMALLEST_WINDOW)
            return;
    }
}

/* The list starts with 0 and ends with the count, before and after. */
static void keep_those_that_pay(const struct totals *totals, border_list *borders)
{
    size_t count = borders->count, *at = borders->items,
           *previous = xcalloc(count, sizeof *previous);
    double *costs = xcalloc(count, sizeof *costs);
    for (size_t end = 1; end < count; end++) {
        costs[end] = INFINITY;
        for (size_t first = end - MIN(end, MOST_SPANNED); first < end; first++) {
            double cost = costs[first] + line_fit(totals, at[first], at[end]).cost + BORDER_PRICE;
            previous[end] = cost < costs[end] ? first : previous[end];
            costs[end] = MIN(costs[end], cost);
        }
    }
    size_t kept = count;
    for (size_t i = count - 1; i > 0; i = previous[i])
        at[--kept] = at[i];
    for (borders->count = 1; kept < count; kept++)
        at[borders->count++] = at[kept];
    free(costs);
    free(previous);
}

static double split_cost(const struct totals *totals, size_t first, size_t border, size_t end)
{
    return line_fit(totals, first, border).cost + line_fit(totals, border, end).cost;
}

/* Proposals assume level ground and know nothing of later ones, so each may be a little off. */
static void settle(const struct totals *totals, border_list *borders)
{
    for (size_t i = 1; i + 1 < borders->count; i++) {
        size_t first = borders->items[i - 1], end = borders->items[i + 1];
        double best = INFINITY;
        for (size_t at = first + SHORTEST_PIECE; at + SHORTEST_PIECE <= end; at++) {
            double cost = split_cost(totals, first, at, end);
            borders->items[i] = cost < best ? at : borders->items[i];
            best = MIN(best, cost);
        }
    }
}

static void describe_start(struct piece *piece, const struct totals *totals, size_t earlier_first,
                           double deviation)
{
    struct line before = line_fit(totals, earlier_first, piece->first),
                after = line_fit(totals, piece->first, piece->end);
    double worst = before.cost + after.cost + PLACE_DOUBT, between = (double)piece->first - 0.5;
    double jump = line_level(after, between) - line_level(before, between);
    piece->jumps = jump * jump >
                   JUMP_EVIDENCE * (line_variance(before, between) + line_variance(after, between));
    bool continues_slope = jump * before.slope > 0 || jump * after.slope > 0;
    if (continues_slope && fabs(jump) < LARGEST_RIPPLE * deviation)
        piece->jumps = false;
    for (size_t at = earlier_first + SHORTEST_PIECE; at + SHORTEST_PIECE <= piece->end; at++) {
        if (split_cost(totals, earlier_first, at, piece->end) <= worst) {
            piece->earliest = MIN(piece->earliest, at);
            piece->latest = MAX(piece->latest, at);
        }
    }
}

static void add_ramp(piece_list *pieces, struct piece whole, struct ramp ramp, double origin)
{
    const size_t borders[] = {whole.first, ramp.foot, ramp.top + 1, whole.end};
    const double levels[] = {ramp.before, ramp.before, ramp.after, ramp.after};
    for (size_t i = 0; i + 1 < COUNT_OF(borders); i++) {
        if (borders[i] == borders[i + 1])
            continue;
        struct piece *piece = vector_push(pieces);
        *piece =
            borders[i] == whole.first
                ? whole
                : (struct piece){.first = borders[i], .earliest = borders[i], .latest = borders[i]};
        piece->end = borders[i + 1];
        piece->first_level = origin + levels[i];
        piece->last_level = origin + levels[i + 1];
    }
}

/* Separate lines meet badly where a slope begins or ends, and the gap would pass for a step. */
static void join_ramps(piece_list *pieces, const struct totals *totals, double origin)
{
    piece_list joined = {0};
    const struct piece *items = pieces->items;
    size_t done = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        if (i < done || items[i].first_level == items[i].last_level)
            continue;
        struct ramp best = {0};
        double best_gain = 0;
        size_t best_first = 0, best_last = 0;
        for (size_t first = i - MIN(i - done, RAMP_REACH); first <= i; first++) {
            double cost = -BORDER_PRICE;
            for (size_t last = first; last < MIN(i + RAMP_REACH + 1, pieces->count); last++) {
                cost += line_fit(totals, items[last].first, items[last].end).cost + BORDER_PRICE;
                if (last < i)
                    continue;
                struct ramp ramp = ramp_fit(totals, items[first].first, items[last].end);
                if (cost - ramp.cost > best_gain) {
                    best = ramp, best_gain = cost - ramp.cost;
                    best_first = first, best_last = last;
                }
            }
        }
        if (best_gain <= 0)
            continue;
        while (done < best_first)
            *vector_push(&joined) = items[done++];
        struct piece whole = items[best_first];
        whole.end = items[best_last].end;
        add_ramp(&joined, whole, best, origin);
        done = best_last + 1;
    }
    while (done < pieces->count)
        *vector_push(&joined) = items[done++];
    free(pieces->items);
    *pieces = joined;
}

static void fit_pieces(piece_list *pieces, const double *values, size_t count,
                       const double *deviations, double persistence)
{
    struct totals *totals = totals_accumulate(values, count, deviations, persistence);
    pieces->count = 0;
    border_list borders = {0};
    *vector_push(&borders) = 0;
    propose(totals, 0, count, &borders);
    *vector_push(&borders) = count;
    for (int round = 0; round < 2; round++) {
        keep_those_that_pay(totals, &borders);
        settle(totals, &borders);
    }
    for (size_t i = 0; i + 1 < borders.count; i++) {
        size_t first = borders.items[i], end = borders.items[i + 1];
        struct line line = line_fit(totals, first, end);
        struct piece *piece = vector_push(pieces);
        *piece = (struct piece){.first = first,
                                .end = end,
                                .first_level = values[0] + line_level(line, (double)first),
                                .last_level = values[0] + line_level(line, (double)(end - 1)),
                                .earliest = first,
                                .latest = first};
        if (i > 0)
            describe_start(piece, totals, borders.items[i - 1], deviations[first]);
    }
    join_ramps(pieces, totals, values[0]);
    free(borders.items);
    free(totals);
}

/* Steps look like lingering errors too, so a first fit takes them out before those are measured. */
void pieces_fit(piece_list *pieces, const double *values, size_t count, const double *deviations)
{
    fit_pieces(pieces, values, count, deviations, 1);
    if (pieces->count == 1 && pieces->items[0].first_level == pieces->items[0].last_level)
        return;
    double *errors = xcalloc(count, sizeof *errors);
    for (const struct piece *piece = pieces->items; piece < pieces->items + pieces->count;
         piece++) {
        double slope = (piece->last_level - piece->first_level) /
                       (double)MAX(piece->end - piece->first - 1, 1);
        for (size_t i = piece->first; i < piece->end; i++)
            errors[i] = values[i] - piece->first_level - slope * (double)(i - piece->first);
    }
    double persistence = noise_persistence(errors, deviations, count);
    if (persistence > 1)
        fit_pieces(pieces, values, count, deviations, persistence);
    free(errors);
}
