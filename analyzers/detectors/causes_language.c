#include "analyzers/detectors/causes_language.h"

#include "analyzers/detectors/quantisation.h"
#include "analyzers/detectors/ranking.h"
#include "base/text.h"
#include "formats/ggml_nodes.h"

#include <math.h>
#include <stdlib.h>

enum { LISTED_PHRASES = 3 };

/* Whole layers have no partners, and lie just before the last; see breakdown_match(). */
static void claim_layers(struct split *split)
{
    if (split->matches.count == 0)
        return;
    int new = split_breakdown(split, split->new)->layers,
        old = split_breakdown(split, split->old)->layers;
    if (new == old || MIN(new, old) == 0)
        return;
    double sum_ns = 0;
    for (size_t i = 0; i < split->matches.count; i++) {
        struct operator_match *match = &split->matches.items[i];
        const struct breakdown_part *part = new > old ? match->new : match->old;
        if (part && !match->is_explained && optional_or(part->layer, -1) >= MIN(new, old) - 1 &&
            part->layer.value < MAX(new, old) - 1) {
            sum_ns += match->new_ns - match->old_ns;
            match->is_explained = true;
        }
    }
    int count = abs(new - old);
    split_claim(split, CAUSE_LAYERS, sum_ns, "%d layer%s %s, for a total of %d", count,
                count == 1 ? " was" : "s were", new > old ? "added" : "removed", new);
}

static bool is_instruction_set(const char *feature)
{
    static const char *const starts[] = {"SSE",        "SSSE", "AVX",     "F16C",     "FMA",
                                         "BMI",        "AMX",  "NEON",    "ARM_",     "FP16_VA",
                                         "SVE",        "SME",  "VSX",     "DOTPROD",  "VXE",
                                         "MATMUL_INT", "NNPA", "RISCV_V", "WASM_SIMD"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (span_starts_with(span_of(feature), starts[i]))
            return true;
    }
    return false;
}

/* Append the features that the build lost for a slowdown, or gained for a gain. False for none. */
static bool describe_build(const struct split *split, bool of_instructions, struct buffer *out)
{
    bool is_slower = split_total_ns(split) > 0;
    json_t *new = json_object_get(split->new->result.facts, "cpu_features"),
           *old = json_object_get(split->old_facts, "cpu_features"), *value;
    const char *feature;
    size_t count = 0;
    json_object_foreach (is_slower ? old : new, feature, value) {
        if (!new || !old || json_has(is_slower ? new : old, feature) ||
            is_instruction_set(feature) != of_instructions)
            continue;
        if (count++ == 0)
            buffer_printf(out, "the runtime's build %s %s",
                          is_slower ? "no longer uses" : "now uses", feature);
        else
            buffer_printf(out, ", %s", feature);
    }
    return count > 0;
}

/* The part of the change that happened on the CPU, which is all that instructions can explain. */
static double change_on_cpu_ns(const struct split *split)
{
    if (split->matches.count == 0)
        return placement_in(split->new)->is_plain_cpu ? split->left_ns : 0;
    double change_ns = 0;
    bool is_all = true;
    for (size_t i = 0; i < split->matches.count; i++) {
        const struct operator_match *match = &split->matches.items[i];
        if (match->is_explained)
            continue;
        if (match->new && match->old && match->new->kind == KIND_OPERATOR &&
            match->old->kind == KIND_OPERATOR)
            change_ns += match->new_ns - match->old_ns;
        else
            is_all = false;
    }
    return is_all ? split->left_ns : change_ns;
}

static void claim_instruction_sets(struct split *split)
{
    struct buffer words = {0};
    double change_ns = change_on_cpu_ns(split);
    if (split_along(split, change_ns) <= 0 || !describe_build(split, true, &words))
        return;
    standout_list found = standouts_among(&split->matches, NOTABLE_SHARE * fabs(change_ns));
    const struct standout *largest = NULL;
    for (size_t i = 0; i < found.count; i++) {
        if (found.items[i].first->new->kind == KIND_OPERATOR &&
            split_along(split, found.items[i].part_ns - (largest ? largest->part_ns : 0)) > 0)
            largest = &found.items[i];
    }
    if (largest) {
        buffer_add_text(&words, ", and ");
        split_describe(split, largest, &words);
    }
    bool is_claimed = split_claim(split, CAUSE_INSTRUCTION_SETS, change_ns, "%s", words.data);
    for (size_t i = 0; is_claimed && i < split->matches.count; i++) {
        struct operator_match *match = &split->matches.items[i];
        match->is_explained |= match->new && match->old && match->new->kind == KIND_OPERATOR;
    }
    free(found.items);
    buffer_release(&words);
}

static bool reads_tensor(const struct operator_match *match, const struct retyped_tensor *tensor)
{
    return match->new &&
           match->old &&optional_or(match->new->layer, NO_LAYER) ==
               tensor->layer &&ggml_reads_matrix(match->new->name) &&
           span_is(breakdown_kind_of(match->new), tensor->kind) &&
           same_text(match->new->label, match->old->label);
}

/* The tensors that went from one type to one other, since each pair has a speed of its own. */
struct retyping {
    retyped_list tensors;
    bool *readers; /* a flag for each match */
    struct standout standout;
    double against_ns; /* its part, positive if that goes against the whole change */
};

typedef VECTOR(struct retyping) retyping_list;

static struct retyping *retyping_of(retyping_list *all, const struct retyped_tensor *tensor,
                                    size_t matches)
{
    for (size_t i = 0; i < all->count; i++) {
        const struct retyped_tensor *first = all->items[i].tensors.items;
        if (same_text(first->old_type, tensor->old_type) &&
            same_text(first->new_type, tensor->new_type))
            return &all->items[i];
    }
    struct retyping *added = vector_push(all);
    added->readers = xcalloc(matches, sizeof *added->readers);
    return added;
}

static retyping_list find_retypings(const struct split *split)
{
    const match_list *matches = &split->matches;
    retyped_list changes = quantisation_changes(split->old->graph, split->new->graph);
    retyping_list all = {0};
    bool *is_untouched = memset(xmalloc(matches->count), true, matches->count);
    for (size_t i = 0; i < changes.count; i++) {
        struct retyping *retyping = retyping_of(&all, &changes.items[i], matches->count);
        *vector_push(&retyping->tensors) = changes.items[i];
        for (size_t j = 0; j < matches->count; j++) {
            retyping->readers[j] |= reads_tensor(&matches->items[j], &changes.items[i]);
            is_untouched[j] &= !retyping->readers[j];
        }
    }
    for (size_t i = 0; i < all.count; i++) {
        all.items[i].standout = standout_of_chosen(matches, all.items[i].readers, is_untouched);
        all.items[i].against_ns = -split_along(split, all.items[i].standout.part_ns);
    }
    RANK_BY(&all, struct retyping, against_ns);
    free(is_untouched);
    free(changes.items);
    return all;
}

static void claim_retyping(struct split *split, const struct retyping *retyping)
{
    const struct standout *standout = &retyping->standout;
    string_list phrases = {0};
    struct buffer words = {0}, build = {0};
    quantisation_describe(&retyping->tensors, &phrases);
    for (size_t i = 0; i < MIN(phrases.count, LISTED_PHRASES); i++)
        buffer_printf(&words, "%s, ", phrases.items[i]);
    if (phrases.count > LISTED_PHRASES)
        buffer_add_text(&words, "other weights changed type too, ");
    /* The times cannot tell the two apart. */
    if (retyping->against_ns < 0 && describe_build(split, true, &build))
        buffer_printf(&words, "%s, ", build.data);
    buffer_add_text(&words, "and ");
    const struct breakdown_part *part = standout->first->new;
    if (standout->nodes == 1)
        operator_add_title(&words, part->name, part->label, (struct optional){0});
    else
        buffer_printf(&words, "the %zu operators on those weights", standout->nodes);
    split_add_times(split, standout, standout->nodes == 1, &words);
    if (split_claim(split, CAUSE_QUANTISATION, standout->part_ns, "%s", words.data)) {
        for (size_t i = 0; i < split->matches.count; i++)
            split->matches.items[i].is_explained |= retyping->readers[i];
    }
    strings_release(&phrases);
    buffer_release(&words);
    buffer_release(&build);
}

/* Those that go against the whole change come first, since they leave more to explain. */
static void claim_quantisation(struct split *split)
{
    retyping_list all = split->matches.count > 0 ? find_retypings(split) : (retyping_list){0};
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i].standout.part_ns != 0)
            claim_retyping(split, &all.items[i]);
        free(all.items[i].tensors.items);
        free(all.items[i].readers);
    }
    free(all.items);
}

void language_claim(struct split *split)
{
    claim_layers(split);
    claim_quantisation(split);
    claim_instruction_sets(split);
}

static bool has_cause(const struct split *split, enum cause_kind kind)
{
    for (size_t i = 0; i < split->causes->count; i++) {
        if (split->causes->items[i].kind == kind)
            return true;
    }
    return false;
}

/* Builds differ in whether it is their default, and it replaces several operators with one. */
static void note_flash_attention(const struct split *split, struct judgement *judgement)
{
    bool on_new = false, on_old = false;
    for (size_t i = 0; i < split->matches.count; i++) {
        const struct operator_match *match = &split->matches.items[i];
        on_new |= match->new &&same_text(match->new->name, "FLASH_ATTN_EXT");
        on_old |= match->old && same_text(match->old->name, "FLASH_ATTN_EXT");
    }
    if (on_new != on_old)
        judgement_because(judgement,
                          "only the %s version uses flash attention; to give both the same, set "
                          "flash_attention on the benchmark",
                          on_new ? "new" : "old");
}

void language_note_the_rest(const struct split *split, struct judgement *judgement)
{
    note_flash_attention(split, judgement);
    if (!has_cause(split, CAUSE_QUANTISATION))
        quantisation_explain(judgement);
    for (int of_instructions = !has_cause(split, CAUSE_INSTRUCTION_SETS); of_instructions >= 0;
         of_instructions--) {
        struct buffer words = {0};
        if (describe_build(split, of_instructions, &words))
            judgement_because(judgement, "%s; the effect of that was not measured", words.data);
        buffer_release(&words);
    }
}

double layers_explain_growth(struct judgement *judgement)
{
    double layers = json_number(judgement->new_side->graph, "layers"),
           old = json_number(judgement->old_side ? judgement->old_side->graph : NULL, "layers");
    if (old <= 0 || layers <= old)
        return 1;
    judgement_because(judgement, "the model has %.0f layers, up from %.0f", layers, old);
    return layers / old;
}
