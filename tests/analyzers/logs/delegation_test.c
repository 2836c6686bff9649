#include "analyzers/logs/delegation.h"
#include "tests/support/unit.h"

#define REPLACING(nodes, delegate, partitions)                                                     \
    "VERBOSE: Replacing " nodes " node(s) with delegate (" delegate ") node, yielding " partitions \
    " partitions for the whole graph.\n"
#define LOGCAT "01-02 03:04:05.678  1234  1234 E tflite  : "

static const char *const logs[][2] = {
    {"", "{'delegate': null, 'coverage': null}"},
    {"INFO: Created TensorFlow Lite XNNPACK delegate for CPU.\nnote: something\n",
     "{'coverage': null, 'refused': null}"},
    {REPLACING("31 out of 31", "TfLiteXNNPackDelegate", "1"),
     "{'delegate': 'xnnpack', 'coverage': 'complete', 'delegated_nodes': 31, 'partitions': 1}"},
    {REPLACING("29", "TfLiteGpuDelegateV2", "2"),
     "{'delegate': 'gpu', 'coverage': 'partial', 'total_nodes': null, 'partitions': 1}"},
    /* Three partitions in all may be one or two of the delegate's. */
    {REPLACING("30 out of 31", "TfLiteXNNPackDelegate", "3"),
     "{'coverage': 'partial', 'total_nodes': 31, 'partitions': null}"},
    {REPLACING("29 out of 31", "TfLiteGpuDelegateV2", "2")
         REPLACING("1 out of 3", "TfLiteXNNPackDelegate", "3"),
     "{'delegate': 'gpu', 'delegated_nodes': 29, 'total_nodes': 31}"},
    {"INFO: TfLiteFlexDelegate delegate: 1 nodes delegated out of 31 nodes with 1 "
     "partitions.\n" REPLACING(
         "1 out of 31", "TfLiteFlexDelegate",
         "3") "ERROR: Following operations are not supported by GPU delegate:\n"
              "DELEGATE TfLiteFlexDelegate: Operation is not supported.\nPACK: \n" REPLACING(
                  "29 out of 31", "TfLiteGpuDelegateV2", "2"),
     "{'delegate': 'gpu', 'second_delegate': null, 'delegated_nodes': 29,"
     " 'refused': {'TfLiteFlexDelegate': 'Operation is not supported.', 'PACK': ''}}"},
    {REPLACING("30 out of 31", "YNNPackDelegate",
               "3") "Explicitly applied YNNPACK delegate, and the model graph will be partially "
                    "executed by the delegate w/ 2 delegate kernels.",
     "{'delegate': 'ynnpack', 'partitions': 2}"},
    {"INFO: Hexagon delegate: 60 nodes delegated out of 64 nodes with 2 partitions.\r\n",
     "{'delegate': 'hexagon', 'coverage': 'partial', 'partitions': 2}"},
    {"ERROR: Following operations are not supported by GPU delegate:\r\n"
     "CUSTOM TFLite_Detection_PostProcess: TFLite_Detection_PostProcess\r\n"
     "GATHER: Only support 1D indices\r\nGATHER: Needs a constant.\r\n"
     "98 operations will run on the GPU, and the remaining 3 operations will run on the CPU.\r\n"
     "Timing: 3 ms\r\nINFO: Initialized OpenCL-based API.\r\n",
     "{'delegate': 'gpu', 'total_nodes': 101, 'gpu_api': 'OpenCL', 'refused': {'Timing': null,"
     " 'GATHER': 'Only support 1D indices Needs a constant.',"
     " 'TFLite_Detection_PostProcess': 'TFLite_Detection_PostProcess'}}"},
    {LOGCAT "Following operations are not supported by GPU delegate:\n" LOGCAT
            "SQUEEZE: Operation is not supported.\n" LOGCAT
            "No operations will run on the GPU, and all 4 operations will run on the CPU.\n",
     "{'coverage': 'none', 'delegated_nodes': 0,"
     " 'refused': {'SQUEEZE': 'Operation is not supported.'}}"},
    {"Next operations are not supported by GPU delegate:\nPAD: no\nINFO: other news\nADD: no\n",
     "{'refused': {'PAD': 'no', 'INFO': null, 'ADD': null}}"},
    {"Explicitly applied NNAPI delegate, and the model graph will be partially executed by the "
     "delegate w/ 3 delegate kernels.",
     "{'delegate': 'nnapi', 'coverage': 'partial', 'partitions': 3}"},
    {"Explicitly applied GPU delegate, and the model graph will be completely executed by the "
     "delegate.",
     "{'coverage': 'complete', 'partitions': 1}"},
    {"Though NNAPI delegate is explicitly applied, the model graph will not be executed by the "
     "delegate.\n" REPLACING("31 out of 31", "TfLiteXNNPackDelegate", "1"),
     "{'delegate': 'nnapi', 'second_delegate': 'xnnpack', 'coverage': 'none', 'partitions': 0}"},
    {REPLACING("31 out of 31", "TfLiteGpuDelegateV2", "1") "ERROR: Failed to apply GPU delegate.",
     "{'delegate': 'gpu', 'coverage': 'none'}"},
    {REPLACING("31 out of 31", "TfLiteGpuDelegateV2",
               "1") "ERROR: Restored original execution plan after delegate application failure.",
     "{'delegate': 'gpu', 'coverage': 'none'}"},
    {"ERROR: Attempting to use a delegate that only supports static-sized tensors with a graph",
     "{'refusal': 'Attempting to use a delegate that only supports static-sized tensors with a "
     "graph'}"},
    {"llama_context: graph nodes  = 80\nllama_context: graph splits = 2",
     "{'prompt_splits': 2, 'token_splits': 2, 'partitions': null}"},
    {"sched_reserve: graph splits = 30 (with bs=32), 1 (with bs=1)",
     "{'prompt_splits': 30, 'token_splits': 1}"},
    {"sched_reserve: graph: nodes = 967, splits = 2, input objects = 5, input tensors = 7",
     "{'prompt_splits': 2, 'token_splits': 2}"},
    {"sched_reserve: graph (pp bs=512, tg bs=1): nodes = 967 / 960, splits = 422 / 3, input "
     "objects = 5 / 5, input tensors = 7 / 7",
     "{'prompt_splits': 422, 'token_splits': 3}"},
    {"system_info: CUDA : ARCHS = 890 | USE_GRAPHS = 1 | CPU : SSE3 = 1 | AVX = 0 | SVE_CNT = 32 | "
     "AARCH64_REPACK = 1 | Metal : EMBED_LIBRARY = 1 | BF16 = 1 | ",
     "{'cpu_features': {'SSE3': 1, 'REPACK': 1, 'AVX': null, 'SVE_CNT': null, 'USE_GRAPHS': null, "
     "'BF16': null}}"},
};

TEST_EACH(reads_what_a_log_states, logs)
{
    assert_json(unit_keep_json(delegation_read(span_of(logs[row][0]))), logs[row][1]);
}

TEST(an_endless_list_of_refusals_is_kept_within_bounds)
{
    struct buffer *log = unit_buffer();
    buffer_add_text(log, "Following operations are not supported by GPU delegate:\n");
    for (int i = 0; i < 2000; i++)
        buffer_printf(log, "SAME: a long reason\nOP_%d: \xff\n", i);
    const json_t *stated = unit_keep_json(delegation_read((struct span){log->data, log->length}));
    ck_assert_uint_le(json_object_size(json_object_get(stated, "refused")), 500);
    ck_assert_uint_le(json_string_length(json_at(stated, "refused.SAME")), 2 * KIB);
    assert_json(stated, "{'refused': {'OP_0': '\ufffd'}}");
}
