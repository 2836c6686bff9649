/* From a config's text to its plan. Looking for devices is left out, since that starts adb. */
#include "analyzers/detectors/gate_keys.h"
#include "runner/config/plan.h"
#include "tests/fuzz/target.h"

/* Bytes after a NUL are an argument of --set. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct span rest = {(const char *)bytes, length}, text = rest;
    span_take_field(&rest, '\0', &text);
    char *override = xstrndup(rest.data, rest.length);
    struct config config;
    struct plan plan = {0};
    struct error error = {0};
    bool planned = config_parse(&config, text, "fuzz.yaml", detectors_list_gates,
                                (const char *[]){*override ? override : NULL, NULL}, &error) &&
                   plan_build(&plan, &config, &error);
    require(planned ? !error.kind && plan.cases.count <= PLAN_MOST_CASES
                    : error.kind == ERROR_INPUT);
    plan_release(&plan);
    config_release(&config);
    free(override);
    return 0;
}
