/* The outputs that perfgate 1 kept whole. */
#include "analyzers/cases/artifacts.h"
#include "analyzers/stats/similarity.h"
#include "records/run_folder.h"

bool stored_outputs_compare(const char *folder, const struct case_record *record,
                            struct answers *answers, struct error *error)
{
    if (answers->other_side || answers->cpu || answers->alone)
        return true;
    struct output_spool spool = {0};
    struct spooled_inference sides[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        json_t *stored = side_file_read(folder, side, FILE_OUTPUTS);
        size_t first = spool.outputs.count;
        output_spool_add_stored(&spool, json_object_get(stored, "outputs"));
        sides[side] = (struct spooled_inference){&spool, first, spool.outputs.count - first};
        json_decref(stored);
    }
    const struct workload_description *new = record->workloads[SIDE_NEW],
                                      *old = record->workloads[SIDE_OLD];
    if (sides[SIDE_NEW].count > 0) {
        bool has_old = new &&old &&sides[SIDE_OLD].count > 0;
        struct agreement *agreement = xcalloc(1, sizeof *agreement);
        *(has_old ? &answers->other_side : &answers->alone) = agreement;
        agreement->other_inputs =
            !has_old || !same_text(new->inputs_fingerprint, old->inputs_fingerprint);
        similarity_add(agreement, sides[SIDE_NEW], sides[SIDE_OLD], "the first inference", false);
    }
    bool is_read = output_spool_check(&spool, error);
    output_spool_release(&spool);
    return is_read;
}
