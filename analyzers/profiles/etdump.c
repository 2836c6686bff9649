/* ExecuTorch's ETDump. Ticks are read as nanoseconds; ticks.h corrects that. */
#include "formats/etdump.h"

#include "analyzers/profiles/profile.h"
#include "analyzers/profiles/samples.h"
#include "base/flatbuffer.h"
#include "base/units.h"

#include <stdio.h>
#include <stdlib.h>

#define LARGEST_DUMP (512 * MIB)

/* A delegate's clock is its own, so its events may overrun their call a little. */
static const double MOST_INNER_SHARE = 1.05;
static const double THOUSAND = 1000;

struct inner_event {
    struct etdump_event event;
    double own_ticks;
};

struct dump {
    struct recording *run;
    struct samples samples;
    VECTOR(struct inner_event) inner; /* since the last instruction */
    VECTOR(size_t) outermost;         /* of those, the ones that nothing has wrapped yet */
    double call_ticks, inner_ticks;   /* of all delegate calls that have events inside */
};

static enum certainty recognise(struct span start)
{
    if (start.length < ETDUMP_PREFIX_BYTES)
        return CERTAINLY_NOT;
    span_skip(&start, ETDUMP_PREFIX_BYTES);
    return flat_has_identifier(start, "ED") && is_digit(start.data[6]) && is_digit(start.data[7])
               ? CERTAINLY
               : CERTAINLY_NOT;
}

/* Keeps each event's time without that of the events inside it, so that none counts twice. */
static void add_inner(struct dump *dump, const struct etdump_event *event)
{
    double own_ticks = (double)event->ticks;
    while (!event->is_delegates_own && dump->outermost.count > 0) {
        const struct etdump_event *last =
            &dump->inner.items[dump->outermost.items[dump->outermost.count - 1]].event;
        if (last->start < event->start)
            break;
        own_ticks = MAX(own_ticks - (double)last->ticks, 0);
        dump->outermost.count--;
    }
    if (dump->inner.count == MOST_OPERATORS)
        return;
    *vector_push(&dump->outermost) = dump->inner.count;
    *vector_push(&dump->inner) = (struct inner_event){*event, own_ticks};
}

static void add_sample(struct dump *dump, enum slice_role role, int32_t instruction,
                       struct span name, double ticks, double inner_ticks)
{
    uint32_t part = samples_part(&dump->samples, role, instruction, name, span_of(""));
    samples_add(&dump->samples,
                (struct sample){part, dump->run->trace.inference_count, ticks, inner_ticks});
}

static void read_operator_call(struct dump *dump, const struct etdump_event *call)
{
    struct span name = span_of("OPERATOR");
    double kernel_ticks = 0;
    for (size_t i = 0; i < dump->inner.count; i++) {
        if (etdump_kernel_name(&dump->inner.items[i].event, &name))
            kernel_ticks = (double)dump->inner.items[i].event.ticks;
    }
    add_sample(dump, ROLE_OPERATOR, call->instruction, name, (double)call->ticks, kernel_ticks);
}

/* The dump does not name a backend, but two are known by how they word their events. */
static const char *backend_behind(const struct etdump_event *event)
{
    if (span_contains(event->name, "EthosUBackend") || span_contains(event->name, "ArmBackend"))
        return "EthosUBackend";
    bool has_layout = span_contains(event->name, " (N") && span_contains(event->name, " #");
    return event->is_delegates_own && has_layout ? "XnnpackBackend" : NULL;
}

static void read_delegate_call(struct dump *dump, const struct etdump_event *call)
{
    const char *backend = NULL;
    double inner_ticks = 0;
    for (size_t i = 0; i < dump->inner.count; i++) {
        backend = backend ? backend : backend_behind(&dump->inner.items[i].event);
        inner_ticks += dump->inner.items[i].own_ticks;
    }
    add_sample(dump, ROLE_PARTITION, call->instruction, span_of(backend ? backend : "DELEGATE"),
               (double)call->ticks, inner_ticks);
    for (size_t i = 0; i < dump->inner.count; i++) {
        const struct etdump_event *event = &dump->inner.items[i].event;
        char numbered[sizeof "event -2147483648"];
        snprintf(numbered, sizeof numbered, "event %d", event->number);
        add_sample(dump, ROLE_KERNEL, call->instruction,
                   event->name.length ? event->name : span_of(numbered),
                   dump->inner.items[i].own_ticks, 0);
    }
    dump->inner_ticks += inner_ticks;
    dump->call_ticks += inner_ticks > 0 ? (double)call->ticks : 0;
}

static bool is_passed_over(struct span name)
{
    return span_is(name, "JF_CALL") || span_is(name, "MOVE_CALL") || span_is(name, "FREE_CALL") ||
           span_is(name, "Method::init") || span_is(name, "Method::step");
}

static void read_event(void *context, const struct etdump_event *event)
{
    struct dump *dump = context;
    if (span_is(event->name, ETDUMP_OPERATOR)) {
        read_operator_call(dump, event);
    } else if (span_is(event->name, ETDUMP_DELEGATE)) {
        read_delegate_call(dump, event);
    } else if (span_is(event->name, ETDUMP_INFERENCE)) {
        samples_add_inference(&dump->samples, event->start, event->ticks);
    } else if (span_is(event->name, ETDUMP_LOADING)) {
        accumulate(&dump->run->trace.initialisation_ns, event->ticks);
    } else if (!is_passed_over(event->name)) {
        add_inner(dump, event);
        return;
    }
    dump->inner.count = dump->outermost.count = 0;
}

/* Some delegates count in a unit of their own, which shows in how they fill their calls. */
static double scale_of_inner_events(struct dump *dump)
{
    double share = dump->call_ticks > 0 ? dump->inner_ticks / dump->call_ticks : 1;
    if (share * THOUSAND <= MOST_INNER_SHARE) {
        recording_note(dump->run,
                       "the delegate's own events fill under a thousandth of its calls, so they "
                       "are taken to be in microseconds and scaled by 1000; %s of the calls' time "
                       "still belongs to no event",
                       format_share(MAX(1 - share * THOUSAND, 0)).text);
        return THOUSAND;
    }
    if (share <= MOST_INNER_SHARE)
        return 1;
    recording_note(dump->run,
                   "the delegate's own events add up to %.3g times its calls, so they overlap or "
                   "have another unit; they are scaled by %.3g to fit",
                   share, 1 / share);
    return 1 / share;
}

static void rescale_inner_events(struct dump *dump)
{
    double scale = scale_of_inner_events(dump);
    for (size_t i = 0; i < dump->samples.all.count; i++) {
        struct sample *sample = &dump->samples.all.items[i];
        enum slice_role role = dump->run->trace.operators.all.items[sample->part].role;
        sample->time_ns *= role == ROLE_KERNEL ? scale : 1;
        sample->inner_ns *= role == ROLE_PARTITION ? scale : 1;
    }
}

static bool read_runs(struct span bytes, struct recording *run)
{
    struct dump dump = {.run = run, .samples = {.trace = &run->trace}};
    bool is_whole = etdump_walk(bytes, read_event, &dump);
    rescale_inner_events(&dump);
    samples_finish(&dump.samples, 0);
    run->trace.operators.naming = NODES_BY_INSTRUCTION;
    free(dump.inner.items);
    free(dump.outermost.items);
    return is_whole;
}

static bool read_file(struct input *input, recording_list *runs, struct error *error)
{
    struct flatbuffer file = flat_open(input_peek(input, ETDUMP_PREFIX_BYTES));
    size_t length = flat_raw_number(&file, 0, ETDUMP_PREFIX_BYTES);
    if (length > LARGEST_DUMP)
        return fail_input(error, "this ETDump is over the limit of %zu MiB; record fewer runs",
                          LARGEST_DUMP / MIB);
    struct span whole = input_peek(input, ETDUMP_PREFIX_BYTES + length);
    file = flat_open(whole);
    file.bytes = flat_range(&file, ETDUMP_PREFIX_BYTES, length);
    if (file.bytes.length >= 8 && !flat_has_identifier(file.bytes, "ED00"))
        return fail_input(error,
                          "this ETDump has the unknown version '%.4s', and perfgate reads ED00; "
                          "upgrade perfgate",
                          file.bytes.data + 4);
    struct recording *run = recordings_add(runs);
    if (!read_runs(whole, run))
        return fail_input(error, "the ETDump is cut off or damaged; copy or record it again");
    if (run->trace.inferences.count == 0)
        run->failure =
            xstrdup("the ETDump holds no inference (no Method::execute event); build the runtime "
                    "with EXECUTORCH_ENABLE_EVENT_TRACER, and run the method before saving");
    else if (run->trace.operators.inference_ns == 0)
        recording_note(run, "every time in the ETDump is zero, so the device has no cycle counter");
    return true;
}

const struct profile_format etdump_format = {
    .name = "etdump", .recognise = recognise, .read = read_file};
