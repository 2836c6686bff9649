#include "analyzers/trim/binder.h"

#include <string.h>

/* A call that failed stays open, so past this many the oldest is given up. */
enum { MOST_OPEN_CALLS = 1024, MOST_CUT_TRANSACTIONS = 1 << 19 };

static void cut(struct binder_calls *calls, uint32_t transaction)
{
    if (calls->cut->count < MOST_CUT_TRANSACTIONS)
        map_put(calls->cut, transaction, 0);
}

static void close_call(struct binder_calls *calls, struct binder_call *call, bool is_whole)
{
    if (!is_whole)
        cut(calls, call->request);
    if (!is_whole && call->is_answered)
        cut(calls, call->reply);
    size_t later = --calls->open.count - (size_t)(call - calls->open.items);
    memmove(call, call + 1, later * sizeof *call);
}

void binder_follow(struct binder_calls *calls, const struct event *event)
{
    uint32_t transaction = (uint32_t)event->value;
    if (event->detail == BINDER_REQUEST) {
        if (calls->open.count == MOST_OPEN_CALLS)
            close_call(calls, calls->open.items, false);
        *vector_push(&calls->open) =
            (struct binder_call){.caller = event->subject, .request = transaction};
        return;
    }
    /* Calls nest, so a reply is to its thread's newest. */
    for (size_t i = calls->open.count; i-- > 0;) {
        struct binder_call *call = &calls->open.items[i];
        if (event->detail == BINDER_RECEIPT && call->is_answered && call->reply == transaction) {
            close_call(calls, call, true);
            return;
        }
        if (event->detail == BINDER_REPLY && !call->is_answered && call->caller == event->other) {
            call->reply = transaction;
            call->is_answered = true;
            return;
        }
    }
    /* The receipt of a transaction that is not there does no harm. */
    if (event->detail == BINDER_REPLY)
        cut(calls, transaction);
}

void binder_cut_open_calls(struct binder_calls *calls)
{
    while (calls->open.count > 0)
        close_call(calls, &calls->open.items[calls->open.count - 1], false);
}
