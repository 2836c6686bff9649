#include "runner/agent/turn_order.h"

/* Strict alternation cancels more noise, but could fall into step with the kernel's tick. */
enum { ROUNDS_IN_ONE_ORDER = 16, NUMBERS = 9 };

/*
 * In slices, the quicker side goes on with more inferences until the other has ended. Alone, that
 * one would keep its caches, and so hide a part of the change.
 */
bool turn_order_next(struct turn_order *order, struct turn *turn)
{
    bool in_slices = order->slice_ns > 0;
    for (;;) {
        int64_t round = order->step / 2;
        size_t is_second = (size_t)(order->step % 2);
        if (!is_second &&
            (in_slices ? order->has_ended[0] && order->has_ended[1] : round >= order->rounds))
            return false;
        if (!is_second && (!in_slices || round % ROUNDS_IN_ONE_ORDER == 0))
            order->first = random_next(&order->random) & 1;
        order->step++;
        size_t side = order->first ^ is_second;
        if (order->rests[side] > 0) {
            order->rests[side]--;
            continue;
        }
        int64_t count = in_slices && order->has_ended[side] ? 1 : order->counts[side];
        *turn = (struct turn){side, order->is_paused[side] ? 0 : count};
        return true;
    }
}

void turn_order_note(struct turn_order *order, size_t side, bool is_paused)
{
    order->is_paused[side] = is_paused;
    if (is_paused || order->has_ended[side])
        return;
    order->has_ended[side] = true;
    order->rests[side] = order->returns[side];
}

static int64_t *number_at(struct turn_order *order, size_t index)
{
    return (int64_t *[NUMBERS]){&order->counts[0], &order->counts[1],   &order->rounds,
                                &order->slice_ns,  &order->by_cpu_time, &order->rests[0],
                                &order->rests[1],  &order->returns[0],  &order->returns[1]}[index];
}

void turn_order_write(struct turn_order order, struct buffer *out)
{
    buffer_printf(out, "%u %u", (unsigned)(order.random.state >> 32), (unsigned)order.random.state);
    for (size_t i = 0; i < NUMBERS; i++)
        buffer_printf(out, " %lld", (long long)*number_at(&order, i));
}

bool turn_order_read(struct span text, struct turn_order *order)
{
    int64_t high = 0, low = 0;
    bool is_sound = span_take_integer(&text, &high) && span_take_integer(&text, &low);
    *order = (struct turn_order){.random = {(uint64_t)high << 32 | (uint64_t)low}};
    for (size_t i = 0; is_sound && i < NUMBERS; i++)
        is_sound = span_take_integer(&text, number_at(order, i));
    return is_sound && text.length == 0;
}
