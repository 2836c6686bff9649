#include "runner/runtimes/benchmark_results.h"
#include "tests/support/unit.h"

#define SAID "INFO: [benchmark_litert_model.h:86] "
#define WARM_UP                                                                            \
    "INFO: Initialized session in 1.234ms.\n"                                              \
    "INFO: count=2 first=301 curr=130 min=130 max=301 avg=215.5 std=85 p5=130 median=301 " \
    "p95=301\n\n"
#define MEASURED "INFO: count=8 first=125 curr=122 min=120 max=140 avg=124.5 std=6"
#define BLOCK                                                                                      \
    SAID "\n========== BENCHMARK RESULTS ==========\n" SAID "Model initialization: 1.23 ms\n" SAID \
         "Inference (avg):      0.12 ms (8 runs)\n" SAID "Overall footprint:    2.50 MB\n"

static const struct {
    const char *output;
    int64_t typical_ns, mean_ns; /* 0 if it is refused */
} outputs[] = {
    {WARM_UP MEASURED " p5=120 median=123 p95=140\n" BLOCK, 123000, 124500},
    {WARM_UP MEASURED "\n" BLOCK "Timings (microseconds): count=10 curr=7(all same)\n", 124500,
     124500},
    {BLOCK WARM_UP "INFO: count=8 curr=121(all same)\r\n", 121000, 121000},
    {WARM_UP BLOCK, 0, 0},
    {WARM_UP "INFO: count=9 curr=121(all same)\n" BLOCK, 0, 0},
    {WARM_UP "INFO: count=8 first=125 curr=122 min=120\n" BLOCK, 0, 0},
    {WARM_UP "INFO: count=8 first=125 curr=122 avg=124,5 std=6\n" BLOCK, 0, 0},
    {WARM_UP MEASURED "\n" BLOCK BLOCK, 0, 0},
    {"WARN: Unconsumed cmdline flags: --x\n" WARM_UP MEASURED "\n" BLOCK, 0, 0},
};

TEST_EACH(literts_times_come_from_its_statistics_and_not_its_rounded_block, outputs)
{
    struct workload workload = {.side = unit_json("{'delegate': 'xnnpack'}")};
    struct launch launch = {.workload = &workload};
    struct error error = {0};
    bool read = benchmark_results_read(&launch, span_of(outputs[row].output), &error);
    ck_assert_int_eq(read, outputs[row].mean_ns > 0);
    if (read) {
        ck_assert_int_eq(launch.inferences.items[0].duration_ns, outputs[row].typical_ns);
        ck_assert_int_eq(launch.stated_mean_ns, outputs[row].mean_ns);
        ck_assert_int_eq(launch.stated_first_ns, 301000);
        ck_assert_int_eq(launch.loading.duration_ns, 1234000);
        ck_assert_int_eq(launch.peak_bytes, 5 * MIB / 2);
    }
    launch_close(&launch);
}
