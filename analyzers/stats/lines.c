#include "analyzers/stats/lines.h"

#include "base/memory.h"

#include <math.h>

/* More than a border's price in pieces.c, so that two steps stay steps. */
#define SLOPE_PRICE 22.0
#define BEND_PRICE 3.0
enum { NOISE_REACH = 4, RAMP_ROUNDS = 3 };

struct totals *totals_accumulate(const double *values, size_t count, const double *deviations,
                                 double persistence)
{
    struct totals *totals = xcalloc(count + 1, sizeof *totals);
    /* A deviation from few values may be too small, which Student's t would allow for. */
    double caution = persistence * (1 + 6 / (double)count);
    for (size_t i = 0; i < count; i++) {
        /* Where the noise changes is known only roughly, so the larger reaches a little further. */
        double deviation =
            MAX(deviations[i - MIN(i, NOISE_REACH)], deviations[MIN(i + NOISE_REACH, count - 1)]);
        deviation = MAX(deviation, deviations[i]);
        double weight = 1 / (deviation * deviation * caution), x = (double)i,
               y = values[i] - values[0];
        const struct totals *last = &totals[i];
        totals[i + 1] = (struct totals){
            .weight = last->weight + weight,
            .x = last->x + weight * x,
            .y = last->y + weight * y,
            .xx = last->xx + weight * x * x,
            .xy = last->xy + weight * x * y,
            .yy = last->yy + weight * y * y,
        };
    }
    return totals;
}

struct line line_fit(const struct totals *totals, size_t first, size_t end)
{
    const struct totals *low = &totals[first], *high = &totals[end];
    double weight = high->weight - low->weight, x = high->x - low->x, y = high->y - low->y;
    struct line line = {.weight = weight, .middle = x / weight, .level = y / weight};
    line.cost = high->yy - low->yy - y * line.level;
    double spread = high->xx - low->xx - x * line.middle,
           together = high->xy - low->xy - x * line.level;
    if (end - first >= SHORTEST_SLOPE && spread > 0 && together * together > SLOPE_PRICE * spread) {
        line.spread = spread;
        line.slope = together / spread;
        line.cost += SLOPE_PRICE - together * line.slope;
    }
    return line;
}

double line_level(struct line line, double position)
{
    return line.level + line.slope * (position - line.middle);
}

double line_variance(struct line line, double position)
{
    double distance = position - line.middle;
    return 1 / line.weight + (line.spread > 0 ? distance * distance / line.spread : 0);
}

/* A regression on u, which is 0 up to the foot, rises with x to the top, and then stays. */
static struct ramp ramp_between(const struct totals *totals, size_t first, size_t foot, size_t top,
                                size_t end)
{
    const struct totals *start = &totals[first], *low = &totals[foot], *high = &totals[top + 1],
                        *stop = &totals[end];
    double shift = (double)foot, rise = (double)(top - foot), on = high->weight - low->weight,
           beyond = stop->weight - high->weight, x = high->x - low->x;
    double weight = stop->weight - start->weight, y = stop->y - start->y,
           u = x - shift * on + rise * beyond,
           uu = high->xx - low->xx - 2 * shift * x + shift * shift * on + rise * rise * beyond,
           uy = high->xy - low->xy - shift * (high->y - low->y) + rise * (stop->y - high->y);
    double spread = uu - u * u / weight, together = uy - u * y / weight;
    if (spread <= 0)
        return (struct ramp){.cost = INFINITY, .foot = foot, .top = top};
    double slope = together / spread, before = (y - slope * u) / weight,
           price = SLOPE_PRICE + BEND_PRICE * ((foot > first) + (top + 1 < end));
    return (struct ramp){.cost = stop->yy - start->yy - y * y / weight - together * slope + price,
                         .foot = foot,
                         .top = top,
                         .before = before,
                         .after = before + slope * rise};
}

struct ramp ramp_fit(const struct totals *totals, size_t first, size_t end)
{
    struct ramp best = ramp_between(totals, first, first, end - 1, end);
    for (int round = 0; round < RAMP_ROUNDS; round++) {
        for (size_t foot = first; foot + SHORTEST_SLOPE <= best.top + 1; foot++) {
            struct ramp ramp = ramp_between(totals, first, foot, best.top, end);
            best = ramp.cost < best.cost ? ramp : best;
        }
        for (size_t top = best.foot + SHORTEST_SLOPE - 1; top < end; top++) {
            struct ramp ramp = ramp_between(totals, first, best.foot, top, end);
            best = ramp.cost < best.cost ? ramp : best;
        }
    }
    return best;
}
