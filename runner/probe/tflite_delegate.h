/*
 * Makes the delegate that a classic TFLite is to apply, from these settings:
 *   delegate NAME                none, xnnpack, gpu or external
 *   delegate_library PATH        the external one
 *   delegate_option NAME VALUE   each of its options
 */
#ifndef PERFGATE_RUNNER_PROBE_TFLITE_DELEGATE_H
#define PERFGATE_RUNNER_PROBE_TFLITE_DELEGATE_H

#include "runner/probe/settings.h"
#include "runner/probe/tflite_api.h"

/* Where a library that lacks the GPU delegate has it: in a build for Linux, and in an AAR. */
#define TFLITE_GPU_LIBRARIES "libtensorflowlite_gpu_delegate.so", "libtensorflowlite_gpu_jni.so"

/* NULL with no error for `none`, and for an XNNPACK that only the library itself can apply. */
struct tflite_delegate *tflite_delegate_create(struct error *error);

#endif
