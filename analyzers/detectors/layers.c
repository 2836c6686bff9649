#include "analyzers/detectors/layers.h"

double layers_explain_growth(struct judgement *judgement)
{
    double layers = json_number(judgement->new_side->graph, "layers"),
           old = json_number(judgement->old_side ? judgement->old_side->graph : NULL, "layers");
    if (old <= 0 || layers <= old)
        return 1;
    judgement_because(judgement, "the model has %.0f layers, up from %.0f", layers, old);
    return layers / old;
}
