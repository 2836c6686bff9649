/* The small readers: quantities, dates, lists of CPUs, shards, encodings and .npy headers. */
#include "base/cpus.h"
#include "base/dates.h"
#include "base/json.h"
#include "base/text.h"
#include "runner/runtimes/npy.h"
#include "runner/shards/parallel_job.h"
#include "tests/fuzz/target.h"

static void read_as_typed(const char *text)
{
    double value;
    for (enum quantity quantity = 0; quantity <= QUANTITY_SHARE; quantity++)
        require(!quantity_parse(quantity, text, &value, &(struct error){0}) ||
                (value >= 0 && value < (double)INT64_MAX));

    int64_t time_s, again_s;
    if (date_parse(span_of(text), &time_s, &(struct error){0}) &&
        date_parse(span_of(format_moment(time_s).text), &again_s, &(struct error){0}))
        require(again_s == time_s);

    cpu_set_t cpus, again;
    struct buffer list = {0};
    if (cpus_parse(text, &cpus, &(struct error){0})) {
        cpus_format(&list, &cpus);
        require(cpus_parse(buffer_text(&list), &again, &(struct error){0}) &&
                CPU_EQUAL(&cpus, &again));
    }
    buffer_release(&list);

    struct shard shard;
    require(!parallel_job_shard(text, &shard, &(struct error){0}) ||
            (shard.index >= 1 && shard.index <= shard.count));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct span content = {(const char *)bytes, length};
    struct npy_header header;
    require(!npy_recognise(content) || !npy_read_header(content, &header, &(struct error){0}) ||
            header.data_offset <= length);

    struct buffer text = {0};
    buffer_add(&text, bytes, length);
    text_normalise_encoding(&text);
    read_as_typed(buffer_text(&text));
    /* Jansson refuses whatever is not UTF-8. */
    json_t *printable = json_printable((struct span){text.data, text.length});
    require(printable != NULL);
    json_decref(printable);
    buffer_release(&text);
    return 0;
}
