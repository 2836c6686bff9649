/* The libFuzzer target for the readers of models. */
#include "analyzers/models/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct error error = {0};
    json_decref(model_read((struct span){(const char *)bytes, length}, &error));
    return 0;
}
