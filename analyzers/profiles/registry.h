/* Every profile format. Of two that are equally sure of a file, the first takes it. */
#ifndef PERFGATE_ANALYZERS_PROFILES_REGISTRY_H
#define PERFGATE_ANALYZERS_PROFILES_REGISTRY_H

/* Each names the `struct profile_format` that its own file defines. TFLite's takes any text. */
#define PROFILE_FORMATS(FORMAT)     \
    FORMAT(etdump_format)           \
    FORMAT(onnxruntime_format)      \
    FORMAT(vela_format)             \
    FORMAT(qnn_format)              \
    FORMAT(benchmark_proto_format)  \
    FORMAT(llama_bench_format)      \
    FORMAT(executorch_stats_format) \
    FORMAT(litert_lm_format)        \
    FORMAT(benchmark_log_format)    \
    FORMAT(onnxruntime_log_format)  \
    FORMAT(vela_log_format)         \
    FORMAT(times_format)

#endif
