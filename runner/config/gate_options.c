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
     .fallback = "30s, stretched to fit ten pairs",
     .help = "Start no more timed launches for a case once they would end after this."},
    {0},
};
/* clang-format on */
