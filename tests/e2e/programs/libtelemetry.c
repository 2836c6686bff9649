/* A library that says, as it is loaded, whether ONNX Runtime's telemetry would be off. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void report(void)
{
    const char *value = getenv("ORT_DISABLE_TELEMETRY");
    fprintf(stderr, "ORT_DISABLE_TELEMETRY=%s\n", value ? value : "");
}
