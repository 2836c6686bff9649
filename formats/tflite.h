/* The layout of a .tflite file, and the names behind its numbers. */
#ifndef PERFGATE_FORMATS_TFLITE_H
#define PERFGATE_FORMATS_TFLITE_H

#include "base/flatbuffer.h"

/* The slots of its tables. */
enum {
    MODEL_VERSION,
    MODEL_CODES,
    MODEL_SUBGRAPHS,
    MODEL_DESCRIPTION,
    MODEL_BUFFERS,
    MODEL_METADATA = 6
};
enum { MODEL_SIGNATURES = 7, MODEL_EXTERNAL_BUFFERS = 9, KNOWN_VERSION = 3 };
enum { CODE_SMALL = 0, CODE_CUSTOM_NAME = 1, CODE_WIDE = 3, CUSTOM_OPERATOR = 32 };
enum { GRAPH_TENSORS, GRAPH_INPUTS, GRAPH_OUTPUTS, GRAPH_OPERATORS, GRAPH_NAME };
enum { OPERATOR_CODE, OPERATOR_INPUTS, OPERATOR_OUTPUTS, OPERATOR_CUSTOM_OPTIONS = 5 };
enum { OPERATOR_OPTIONS_OFFSET = 9, OPERATOR_OPTIONS_SIZE };
enum { TENSOR_SHAPE, TENSOR_TYPE, TENSOR_BUFFER, TENSOR_NAME, TENSOR_SIGNATURE = 7 };
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };
enum { METADATA_NAME, METADATA_BUFFER };
enum { SIGNATURE_INPUTS, SIGNATURE_OUTPUTS, SIGNATURE_KEY, SIGNATURE_SUBGRAPH = 4 };
enum { ALIAS_NAME, ALIAS_TENSOR };

/* Of an entry of MODEL_CODES. */
uint64_t tflite_operator_number(struct flat_table code);

/* NULL for a code newer than this table. */
const char *tflite_operator_name(uint64_t code);

const char *tflite_type_name(uint64_t code);

#endif
