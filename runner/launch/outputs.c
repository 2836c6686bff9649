#include "runner/launch/outputs.h"
#include "records/gate.h"

#include <stdlib.h>

#define MOST_DIGITS (2 * MOST_OUTPUT_BYTES)

struct collection {
    json_t *outputs;
    struct buffer digits; /* of the last */
    size_t all_digits;
};

static void close_output(struct collection *collection)
{
    json_t *last = json_array_get(collection->outputs, json_array_size(collection->outputs) - 1);
    json_object_set_new(last, "hex", json_string(buffer_text(&collection->digits)));
    buffer_set_length(&collection->digits, 0);
}

static bool take_reply(void *context, const struct message *reply)
{
    struct collection *collection = context;
    int64_t size;
    if (message_is(reply, "output", 3) && message_numbers(reply, 1, &size)) {
        close_output(collection);
        json_t *output = json_append_object(collection->outputs);
        json_set_text(output, "name", reply->words[2]);
        json_set_text(output, "type", reply->words[3]);
        json_set_whole(output, "size_bytes", (double)size);
        return true;
    }
    if (!message_is(reply, "bytes", 1))
        return false;
    collection->all_digits += strlen(reply->words[1]);
    if (collection->all_digits <= MOST_DIGITS)
        buffer_add_text(&collection->digits, reply->words[1]);
    return true;
}

bool outputs_keep(struct case_run *run, enum side side, struct error *error)
{
    if (!gate_find(run->planned->gates, "outputs").is_set ||
        !run->workloads[side].runtime->stays_loaded)
        return true;
    json_t *document = json_object();
    struct collection collection = {.outputs = json_member_array(document, "outputs")};
    const struct launch_observer observer = {.context = &collection, .reply = take_reply};
    struct launch launch;

    /* A model may have state, so it is the very first inference on both sides. */
    bool ran = case_run_open(run, side, LAUNCH_OUTPUTS, &observer, &launch, error) &&
               case_run_load(run, &launch, error) &&
               launch_run(&launch, (struct run_order){1, 0, 1}, error);
    close_output(&collection);
    bool kept = ran &&
                (collection.all_digits <= MOST_DIGITS ||
                 fail_input(error, "the outputs are over 64 MiB, the most that can be compared; "
                                   "give a smaller input, or set gates.outputs to off")) &&
                side_file_write(run->folder, side, FILE_OUTPUTS, document, error);
    launch_close(&launch);
    buffer_release(&collection.digits);
    json_decref(document);
    return kept || case_run_blame(side, error);
}
