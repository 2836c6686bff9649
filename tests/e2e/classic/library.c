/*
 * Stands in for libtensorflowlite_c.so, over the REAL library that also has LiteRT's API. As most
 * builds do, it gives XNNPACK what is left when it first allocates. With OLD it has no profiler and
 * no signatures, and XNNPACK's options are small enough for registers.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

#ifndef REAL
#define REAL "liblitert-lm.so"
#endif

typedef void *any_result;
typedef any_result any_function(void *, void *, void *, void *);

static void *find(const char *name)
{
    static void *real;
    real = real ? real : dlopen(REAL, RTLD_NOW);
    return dlsym(real, name);
}

#define FORWARD(name)                                              \
    any_result TfLite##name(void *a, void *b, void *c, void *d)    \
    {                                                              \
        return ((any_function *)find("TfLite" #name))(a, b, c, d); \
    }

FORWARD(Version)
FORWARD(ModelCreateFromFile)
FORWARD(InterpreterOptionsCreate)
FORWARD(InterpreterOptionsDelete)
FORWARD(InterpreterOptionsSetNumThreads)
FORWARD(InterpreterOptionsAddDelegate)
FORWARD(InterpreterCreate)
FORWARD(InterpreterResizeInputTensor)
FORWARD(InterpreterInvoke)
FORWARD(InterpreterGetInputTensor)
FORWARD(InterpreterGetOutputTensor)
FORWARD(TensorType)
FORWARD(TensorNumDims)
FORWARD(TensorDim)
FORWARD(TensorByteSize)
FORWARD(TensorData)
FORWARD(TensorQuantizationParams)

static void *create_xnnpack(void)
{
    return ((any_function *)find("TfLiteXNNPackDelegateCreate"))(0, 0, 0, 0);
}

void *TfLiteInterpreterAllocateTensors(void *interpreter)
{
    static void *xnnpack;
    if (!xnnpack) {
        xnnpack = create_xnnpack();
        ((any_function *)find("TfLiteInterpreterModifyGraphWithDelegate"))(interpreter, xnnpack, 0,
                                                                           0);
    }
    return ((any_function *)find(__func__))(interpreter, 0, 0, 0);
}

#ifdef OLD
struct options {
    int32_t threads;
    uint32_t flags;
    void *cache;
};

struct options TfLiteXNNPackDelegateOptionsDefault(void)
{
    return (struct options){.flags = 3};
}

void *TfLiteXNNPackDelegateCreate(const struct options *options)
{
    if (options && (options->threads != 2 || options->flags != 3 || options->cache))
        abort();
    return create_xnnpack();
}
#else
FORWARD(InterpreterOptionsSetTelemetryProfiler)
#endif
