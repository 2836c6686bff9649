/* A baseline without a run to judge, which is far quicker than the target `baseline`. */
#include "records/baseline.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct baseline baseline = {0}, again = {0};
    struct error error = {0};
    enter_scratch_folder();
    write_input("baseline.json", bytes, length);
    if (baseline_read("baseline.json", &baseline, &error)) {
        require(baseline_write("baseline.json", &baseline, &error) &&
                baseline_read("baseline.json", &again, &error));
        require(again.cases.count == baseline.cases.count);
    }
    baseline_release(&baseline);
    baseline_release(&again);
    return 0;
}
