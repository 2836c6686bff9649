#include "analyzers/profiles/ticks.h"

#include "analyzers/stats/stats.h"
#include "analyzers/timeline/usual_time.h"
#include "base/number.h"
#include "base/text.h"

#include <stdlib.h>

static const double NANOSECOND_HERTZ = 1e9;

bool ticks_parse(struct ticks *ticks, const char *text, struct error *error)
{
    static const struct {
        const char *name;
        double hertz;
    } units[] = {{"Hz", 1}, {"kHz", 1e3}, {"MHz", 1e6}, {"GHz", 1e9}};
    *ticks = (struct ticks){0};
    if (!text)
        return true;
    if (text_same_word(text, "ns"))
        *ticks = (struct ticks){TICKS_OF_A_CLOCK, NANOSECOND_HERTZ};
    else if (text_same_word(text, "cycles"))
        ticks->kind = TICKS_IN_CYCLES;
    struct span rest = span_of(text);
    double number = 0;
    if (!number_take(&rest, &number, error) && error->kind)
        return error_add_place(error, "--ticks");
    span_skip_spaces(&rest);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (text_same_word(rest.data, units[i].name) && number * units[i].hertz >= 1)
            *ticks = (struct ticks){TICKS_OF_A_CLOCK, number * units[i].hertz};
    }
    return ticks->kind != TICKS_UNSTATED ||
           fail_input(error,
                      "--ticks: '%s' is not a unit of ticks; write ns, cycles or a clock rate such "
                      "as 500MHz",
                      text);
}

static bool ran_on_a_microcontroller(const struct operator_summary *operators)
{
    for (size_t i = 0; i < operators->all.count; i++) {
        struct span name = span_of(operators->all.items[i].name);
        if (span_is(name, "EthosUBackend") || span_is(name, "ArmBackend") ||
            span_starts_with(name, "cortex_m::"))
            return true;
    }
    return false;
}

static int64_t scaled(int64_t ticks, double scale)
{
    return (int64_t)MIN(MAX((double)ticks * scale, 0), 0x1p62);
}

static void scale_times(struct trace_summary *trace, double scale)
{
    for (size_t i = 0; i < trace->operators.all.count; i++) {
        struct operator_time *part = &trace->operators.all.items[i];
        part->cycles = part->time_ns;
        part->time_ns *= scale;
        part->typical_ns *= scale;
        part->inner_ns *= scale;
        part->with_warmup.time_ns *= scale;
        part->with_warmup.inner_ns *= scale;
    }
    for (size_t i = 0; i < trace->inferences.count; i++)
        trace->inferences.items[i].duration_ns =
            scaled(trace->inferences.items[i].duration_ns, scale);
    trace->initialisation_ns = scaled(trace->initialisation_ns, scale);
    trace->operators.inference_ns *= scale;
}

/* Stating the count here keeps a latency from being made of the inferences. */
static void drop_times(struct recording *recording)
{
    struct trace_summary *trace = &recording->trace;
    recording->stated.inferences = trace->inference_count;
    series cycles = inference_durations(&trace->inferences, trace->warmup);
    if (trace->operators.inference_ns > 0)
        side_summary_for(&recording->stated, &latency_cycles_metric)->median =
            round(stats_median(cycles.items, cycles.count));
    trace->operators.inference_cycles = MAX(trace->operators.inference_ns, 1);
    scale_times(trace, 0);
    trace->inferences.count = 0;
    free(cycles.items);
}

void ticks_apply(struct ticks ticks, struct recording *recording)
{
    const struct operator_summary *operators = &recording->trace.operators;
    if (operators->naming != NODES_BY_INSTRUCTION || recording->failure)
        return;
    if (ticks.kind == TICKS_IN_CYCLES || operators->inference_ns == 0) {
        drop_times(recording);
    } else if (ticks.kind == TICKS_UNSTATED && ran_on_a_microcontroller(operators)) {
        recording_note(
            recording,
            "the ETDump's ticks are taken as cycles, as on Arm's bare-metal runner; to get times, "
            "give the clock rate, as in --ticks 500MHz, or --ticks ns if they are nanoseconds");
        drop_times(recording);
    } else if (ticks.kind == TICKS_OF_A_CLOCK && ticks.hertz != NANOSECOND_HERTZ) {
        scale_times(&recording->trace, NANOSECOND_HERTZ / ticks.hertz);
    }
}
