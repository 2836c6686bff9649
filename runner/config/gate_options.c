/* The keys that say how a case is judged, and for how long it is measured. */
#include "runner/config/option_tables.h"

/* clang-format off */
const struct option gate_options[] = {
    {.key = "latency", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The steady time of one inference.",
     .fields = FIELDS(
        {.key = "max_regression", .type = OPTION_SHARE, .fallback = "3%",
         .help = "Fail when the whole interval of the change lies above this."},
        {.key = "budget", .type = OPTION_DURATION,
         .help = "Fail when the median is above this."})},
    {.key = "tail_latency", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The time that the slower inferences take. Judged only when set.",
     .fields = FIELDS(
         {.key = "percentile", .type = OPTION_CHOICE, .choices = CHOICES("p90", "p95", "p99"), .fallback = "p90",
          .help = "Which of each launch's inferences stands for its tail."},
         {.key = "max_regression", .type = OPTION_SHARE, .fallback = "10%",
          .help = "Fail when the whole interval of the change lies above this."},
         {.key = "budget", .type = OPTION_DURATION,
          .help = "Fail when the median is above this."})},
    {.key = "first_inference", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The first inference of a launch. Judged only when set.",
     .fields = FIELDS(
         {.key = "max_regression", .type = OPTION_SHARE, .fallback = "20%",
          .help = "Fail when the whole interval of the change lies above this."},
         {.key = "budget", .type = OPTION_DURATION,
          .help = "Fail when the median is above this."})},
    {.key = "init", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The time to load the model and set up its delegate. Judged only when set.",
     .fields = FIELDS(
         {.key = "max_regression", .type = OPTION_SHARE, .fallback = "20%",
          .help = "Fail when the whole interval of the change lies above this."},
         {.key = "budget", .type = OPTION_DURATION,
          .help = "Fail when the median is above this."})},
    {.key = "outputs", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "Whether both sides give the same outputs for the same inputs. Judged only when set.",
     .fields = FIELDS(
         {.key = "tolerance", .type = OPTION_SHARE, .fallback = "0.1%",
          .help = "Fail when a value differs by more than this share of its output's largest."})},
    {.key = "peak_memory", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The most resident memory in a launch.",
     .fields = FIELDS(
        {.key = "max_regression", .type = OPTION_SHARE, .fallback = "5%",
         .help = "Fail when the whole interval of the change lies above this."},
        {.key = "budget", .type = OPTION_SIZE,
         .help = "Fail when the median is above this."})},
    {.key = "delegate_fallback", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "Operators that run off the delegate. A new one fails, and known ones warn.",
     .fields = FIELDS(
        {.key = "allow", .type = OPTION_TEXT, .flags = OPTION_LIST,
         .help = "Operator types that may fall back. Any other fails."},
        {.key = "max_time_share", .type = OPTION_SHARE,
         .help = "Fail when they take more of an inference than this."})},
    {.key = "thread_oversubscription", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "Time that the workload's threads wait for a CPU.",
     .fields = FIELDS(
        {.key = "max_wait_share", .type = OPTION_SHARE, .fallback = "warn above 20%",
         .help = "Fail when they wait for each other more than this."})},
    {.key = "allocation_spike", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "Memory that rises after warm-up.",
     .fields = FIELDS(
        {.key = "max_spike", .type = OPTION_SIZE, .fallback = "warn above 16MiB",
         .help = "Fail when it rises by more than this, for a moment or for good."})},
    {.key = "partitions", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The pieces of the graph that the delegate runs. A rise warns.",
     .fields = FIELDS(
        {.key = "max", .type = OPTION_INTEGER, .most = 1e6,
         .help = "Fail when there are more than this."},
        {.key = "max_increase", .type = OPTION_INTEGER, .most = 1e6,
         .help = "Fail when their number rises by more than this."})},
    {.key = "model_size", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The size of the model's file.",
     .fields = FIELDS(
        {.key = "max_regression", .type = OPTION_SHARE,
         .help = "Fail when it grows by more than this."},
        {.key = "budget", .type = OPTION_SIZE, .help = "Fail when it is above this."})},
    {.key = "planned_memory", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The memory that a .pte, or a .tflite file from Vela, plans for.",
     .fields = FIELDS(
        {.key = "max_regression", .type = OPTION_SHARE,
         .help = "Fail when it grows by more than this."},
        {.key = "budget", .type = OPTION_SIZE, .help = "Fail when it is above this."})},
    {.key = "estimated_cycles", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "Vela's estimate of one inference, from the reports under model.vela.",
     .fields = FIELDS(
        {.key = "max_regression", .type = OPTION_SHARE,
         .help = "Fail when it grows by more than this."},
        {.key = "budget", .type = OPTION_INTEGER, .most = 1e15,
         .help = "Fail when it is above this."})},
    {0},
};

const struct option sampling_options[] = {
    {.key = "max_time", .type = OPTION_DURATION, .least = 1e6,
     .fallback = "30s, or longer for a slow model",
     .help = "Start no more timed launches for a case once they would end after this."},
    {.key = "min_time", .type = OPTION_DURATION,
     .help = "Take pairs for this long even once the verdict is clear, for a narrower interval."},
    {.key = "take_turns", .type = OPTION_BOOLEAN, .fallback = "true, if both sides fit in memory",
     .help = "Keep both sides loaded. Otherwise whole launches alternate, which is noisier."},
    {0},
};

const struct option waiver_options[] = {
    {.key = "case", .type = OPTION_PATTERN, .flags = OPTION_REQUIRED,
     .help = "The cases in whose id this is found."},
    {.key = "check", .type = OPTION_CHOICE, .flags = OPTION_REQUIRED,
     .choices = CHOICES("latency", "tail_latency", "first_inference", "init", "outputs", "peak_memory",
                        "delegate_fallback", "thread_oversubscription", "allocation_spike", "partitions",
                        "model_size", "planned_memory", "estimated_cycles"),
     .help = "The check whose failure is accepted."},
    {.key = "reason", .type = OPTION_TEXT, .flags = OPTION_REQUIRED,
     .help = "Why, and who decided. Reports show it."},
    {.key = "expires", .type = OPTION_DATE, .flags = OPTION_REQUIRED,
     .help = "Its last day, in UTC."},
    {.key = "up_to", .type = OPTION_SHARE, .fallback = "any",
     .help = "For a check that measures a change, the largest to accept."},
    {0},
};
/* clang-format on */
