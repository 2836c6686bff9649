#include "analyzers/detectors/gate_keys.h"

#include "analyzers/detectors/detector.h"

void detectors_list_gates(option_list *gates)
{
    for (const struct detector *const *each = detectors; *each; each++)
        *vector_push(gates) = gate_option((*each)->name, (*each)->help, (*each)->options);
}
