/* Stands in for ExecuTorch's executor_runner: its flags, over the real runtime in $RUNTIME. */
/* NOLINTBEGIN(bugprone-suspicious-include): each of these programs is one unit. */
#include "runner/probe/executorch_api.c"
#include "runner/probe/functions.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MODEL, DATA, METHOD, THREADS, RUNS, DUMP, FLAG_COUNT };

static const char *const names[FLAG_COUNT] = {
    "--model_path=", "--data_path=", "--method_name=", "--cpu_threads=", "--num_executions=",
#ifndef WITHOUT_TRACER
    "--etdump_path="
#endif
};

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "ERROR: %s\n", what);
    exit(1);
}

void *xcalloc(size_t count, size_t size)
{
    void *items = calloc(count, size);
    require(items != NULL, "out of memory");
    return items;
}

static void give_ones(size_t index)
{
    static struct executorch_tensor tensor;
    if (!executorch_describe_input(index, &tensor))
        return;
    float *values = tensor.data = malloc(tensor.bytes);
    for (size_t i = 0; values && i < tensor.bytes / sizeof *values; i++)
        values[i] = 1;
    require(values && executorch_give_input(index, &tensor) == 0, "Could not prepare inputs");
}

int main(int argc, char **argv)
{
    const char *values[FLAG_COUNT] = {"model.pte", NULL, NULL, "1", "1", "model.etdump"};
    for (int i = 1; i < argc; i++) {
        size_t flag = 0;
        while (flag < FLAG_COUNT &&
               (!names[flag] || strncmp(argv[i], names[flag], strlen(names[flag])) != 0))
            flag++;
        require(flag < FLAG_COUNT, "unknown command line flag");
        values[flag] = argv[i] + strlen(names[flag]);
    }
    const char *library = getenv("RUNTIME");
    require(library && !executorch_link(library), "no runtime");
    require(executorch_open(values[MODEL], &values[DATA], values[DATA] != NULL,
                            (uint32_t)strtoul(values[THREADS], NULL, 10), true) == 0,
            "Failed to parse model file");
    require(executorch_load_method(values[METHOD] ? values[METHOD] : executorch_method_name(0)) ==
                0,
            "Loading of method failed");
    for (size_t i = 0; i < executorch_input_count(); i++)
        give_ones(i);
    for (long runs = strtol(values[RUNS], NULL, 10); runs > 0; runs--)
        require(executorch_execute() == 0, "Execution of method failed");

    size_t size = 0;
    void *dump = executorch_take_dump(&size);
    FILE *file = fopen(values[DUMP], "wb");
    require(file && fwrite(dump, 1, size, file) == size && fclose(file) == 0, "no ETDump file");
    free(dump);
    return 0;
}
