/*
 * The built-in metrics, in the order of the reports; see metric.h. METRIC(latency, ...) defines
 * `latency_metric`. A new one needs its row, and code that puts its value in the samples or facts.
 */
/* clang-format off */
METRIC(latency, .name = "latency", .key = "latency_ns", .title = "Latency", .short_title = "latency",
       .help = "The steady time of one inference.", .needs = "timed inferences",
       .sampled = EACH_INFERENCE, .gating = GATED_BY_DEFAULT, .default_limit = 0.03)

METRIC(prefill, .name = "prefill", .key = "prefill_tokens_per_second",
       .title = "Prefill", .short_title = "prefill", .is_of_prompt = true,
       .help = "How fast a language model reads its prompt, in tokens a second.",
       .needs = "a language model", .source = FROM_TOKENS,
       .unit_kind = UNIT_OTHER, .unit = "tokens/s", .better = HIGHER_IS_BETTER,
       .sampled = EACH_INFERENCE, .gating = GATED_BY_DEFAULT, .default_limit = 0.03)

METRIC(decode, .name = "decode", .key = "decode_tokens_per_second",
       .title = "Decode", .short_title = "decode",
       .help = "How fast a language model writes its answer, in tokens a second.",
       .needs = "a language model", .source = FROM_TOKENS,
       .unit_kind = UNIT_OTHER, .unit = "tokens/s", .better = HIGHER_IS_BETTER,
       .sampled = EACH_INFERENCE, .gating = GATED_BY_DEFAULT, .default_limit = 0.03)

METRIC(first_token, .name = "first_token", .key = "time_to_first_token_ns",
       .title = "First token", .short_title = "first token", .is_of_prompt = true,
       .help = "The time from a prompt's text to the first token of the answer. Judged only when set.",
       .needs = "a language model", .source = FROM_TOKENS, .in_heading = true,
       .sampled = EACH_INFERENCE, .gating = GATED_IF_SET, .default_limit = 0.03)

METRIC(latency_per_output, .is_per_output = true,
       .name = "latency_per_output", .key = "latency_per_output_ns",
       .title = "Latency per output", .short_title = "per output",
       .help = "The time for one unit of a model's output. The key per_output turns it on.",
       .needs = "the size of each inference's output, which the key per_output asks for",
       .sampled = EACH_INFERENCE, .gating = SHOWN_IF_KNOWN, .default_limit = 0.03)

#define TAIL(which, fraction)                                                                      \
    METRIC(which##_latency, .name = "tail_latency", .key = #which "_latency_ns",                   \
           .title = "Tail latency", .short_title = "tail latency",                                 \
           .help = "The time that the slower inferences take. Judged only when set.",              \
           .needs = "the times of several inferences in each launch",                              \
           .sampled = EACH_LAUNCH, .gating = GATED_IF_SET, .default_limit = 0.1,                   \
           .quantile_of = &latency_metric, .percentile = #which, .quantile = (fraction))
TAIL(p90, 0.9)
TAIL(p95, 0.95)
TAIL(p99, 0.99)
#undef TAIL

METRIC(early_latency, .name = "early_latency", .key = "early_latency_ns",
       .title = "Latency early in a long run", .short_title = "early in run", .sampled = EACH_LAUNCH)

METRIC(late_latency, .name = "late_latency", .key = "late_latency_ns",
       .title = "Latency late in a long run", .short_title = "late in run", .is_sustained = true,
       .help = "The latency in the last fifth of a long run. The key sustain turns it on.",
       .needs = "a long run, which the key sustain asks for",
       .sampled = EACH_LAUNCH, .gating = GATED_IF_SET, .default_limit = 0.15)

METRIC(latency_cycles, .name = "latency_cycles", .key = "latency_cycles",
       .title = "Latency in cycles", .short_title = "cycles",
       .unit_kind = UNIT_COUNT, .unit = "cycles", .sampled = EACH_LAUNCH)

METRIC(first_inference, .name = "first_inference", .key = "first_inference_ns",
       .title = "First inference", .short_title = "first run",
       .help = "The first inference of a launch. Judged only when set.", .needs = "timed inferences",
       .sampled = EACH_LAUNCH, .gating = GATED_IF_SET, .default_limit = 0.2)

METRIC(init, .name = "init", .key = "init_ns", .title = "Load time", .short_title = "load time",
       .help = "The time to load the model and set up its delegate. Judged only when set.",
       .needs = "the time that a model takes to load", .in_heading = true,
       .sampled = EACH_LAUNCH, .gating = GATED_IF_SET, .default_limit = 0.2)

METRIC(peak_memory, .name = "peak_memory", .key = "peak_memory_bytes",
       .title = "Peak memory", .short_title = "peak memory",
       .help = "The most resident memory in a launch.", .needs = "the process's memory",
       .in_heading = true,
       .unit_kind = UNIT_SIZE, .sampled = EACH_LAUNCH, .source = FROM_MEMORY,
       .gating = GATED_BY_DEFAULT, .default_limit = 0.05, .least_drift = 0x1p20)

METRIC(energy, .name = "energy", .key = "energy_per_inference_mj",
       .title = "Energy", .short_title = "energy", .in_heading = true,
       .help = "The energy of one inference in millijoules: above a board's power at rest, or all that a trace's power rails count. Judged only when set.",
       .needs = "a model on a board whose power sensor reads higher under it than at rest, or a trace with power rails",
       .unit_kind = UNIT_OTHER, .unit = "mJ",
       .sampled = EACH_LAUNCH, .gating = GATED_IF_SET, .default_limit = 0.1)

METRIC(runtime_memory, .name = "runtime_memory", .key = "runtime_memory_bytes",
       .title = "Runtime memory", .short_title = "runtime",
       .unit_kind = UNIT_SIZE, .sampled = EACH_LAUNCH, .least_drift = 0x1p20)

METRIC(model_size, .name = "model_size", .key = "model_size_bytes",
       .title = "Model size", .short_title = "model size",
       .help = "The size of the model's file.", .needs = "a model", .is_quiet = true,
       .unit_kind = UNIT_SIZE, .sampled = EXACT, .gating = SHOWN_IF_KNOWN)

METRIC(kv_cache, .name = "kv_cache", .key = "kv_cache_bytes",
       .title = "KV cache", .short_title = "KV cache",
       .help = "The memory that a language model allocates for its context.",
       .needs = "a language model", .source = FROM_TOKENS,
       .unit_kind = UNIT_SIZE, .sampled = EXACT, .gating = GATED_BY_DEFAULT, .default_limit = 0.05)

METRIC(planned_memory, .name = "planned_memory", .key = "planned_memory_bytes",
       .title = "Planned memory", .short_title = "memory plan",
       .help = "The memory that a .pte, or a .tflite file from Vela, plans for.",
       .needs = "a model whose file plans its memory: a .pte, or a .tflite file from Vela",
       .unit_kind = UNIT_SIZE, .sampled = EXACT, .gating = SHOWN_IF_KNOWN)

METRIC(estimated_cycles, .name = "estimated_cycles", .key = "estimated_cycles",
       .title = "Estimated cycles", .short_title = "cycles",
       .help = "Vela's estimate of one inference, from the reports under model.vela.",
       .needs = "Vela's report beside the model, since no model file holds an estimate",
       .unit_kind = UNIT_COUNT, .unit = "cycles", .sampled = EXACT, .gating = SHOWN_IF_KNOWN)
/* clang-format on */
