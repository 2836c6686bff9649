/* Whether the two sides give the same answers for the same inputs. */
#include "analyzers/detectors/detector.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const double DEFAULT_TOLERANCE = 0.001;
enum { LISTED_OUTPUTS = 5 };

struct tensor {
    const char *name, *hex, *type;
    size_t element_bytes;
    size_t count; /* of the values in `hex`, which may be only the first */
    double full_count;
};

/* An unknown type is compared byte by byte. */
static struct tensor tensor_of(const json_t *output)
{
    const char *type = json_text(output, "type"), *hex = json_text(output, "hex");
    long bits = strtol(type + strcspn(type, "0123456789"), NULL, 10);
    size_t size = bits == 16 || bits == 32 || bits == 64 ? (size_t)bits / 8 : 1;
    return (struct tensor){json_text(output, "name"),
                           hex,
                           type,
                           size,
                           strlen(hex) / 2 / size,
                           json_number(output, "size_bytes") / (double)size};
}

static uint64_t bits_at(struct tensor tensor, size_t index)
{
    uint64_t bits = 0;
    for (size_t digit = 0; digit < 2 * tensor.element_bytes; digit++) {
        char character = tensor.hex[2 * index * tensor.element_bytes + digit];
        bits |= (uint64_t)((is_digit(character) ? character - '0' : character - 'a' + 10) & 15)
                << (4 * (digit ^ 1));
    }
    return bits;
}

static double from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023),
           size = exponent == 31 ? (fraction > 0 ? NAN : INFINITY)
                                 : ldexp(fraction + (exponent ? 1024 : 0), MAX(exponent, 1) - 25);
    return bits >> 15 ? -size : size;
}

static double value_at(struct tensor tensor, size_t index)
{
    uint64_t bits = bits_at(tensor, index);
    if (strcmp(tensor.type, "float16") == 0)
        return from_half(bits);
    if (strcmp(tensor.type, "float64") == 0) {
        double wide;
        memcpy(&wide, &bits, sizeof wide);
        return wide;
    }
    if (strstr(tensor.type, "float")) {
        uint32_t narrow_bits = (uint32_t)(tensor.element_bytes == 2 ? bits << 16 : bits);
        float narrow;
        memcpy(&narrow, &narrow_bits, sizeof narrow);
        return narrow;
    }
    bool is_negative = *tensor.type == 'i' && bits >> (8 * tensor.element_bytes - 1);
    return is_negative ? -(double)(~bits & UINT64_MAX >> (64 - 8 * tensor.element_bytes)) - 1
                       : (double)bits;
}

struct difference {
    double largest, scale; /* the second is the largest size among the old values */
    size_t at;
};

static struct difference difference_of(struct tensor new, struct tensor old)
{
    struct difference difference = {0};
    for (size_t i = 0; i < MIN(new.count, old.count); i++) {
        double value = value_at(new, i), old_value = value_at(old, i);
        double distance = value == old_value || (isnan(value) && isnan(old_value)) ? 0
                          : isnan(value - old_value)                               ? INFINITY
                                                     : fabs(value - old_value);
        difference.scale =
            isfinite(old_value) ? fmax(difference.scale, fabs(old_value)) : difference.scale;
        if (distance > difference.largest) {
            difference.largest = distance;
            difference.at = i;
        }
    }
    return difference;
}

/* Its largest difference as a share of the old output's size; infinite if the shapes differ. */
static double compare(struct judgement *judgement, struct tensor new, struct tensor old,
                      double tolerance)
{
    bool is_listed = judgement->because.count < LISTED_OUTPUTS;
    bool is_like = new.full_count == old.full_count &&
                   (strcmp(new.type, old.type) == 0 ||
                    (strstr(new.type, "float") && strstr(old.type, "float")));
    if (!is_like && is_listed)
        judgement_because(judgement, "output %s has %.0f values of %s, and had %.0f of %s",
                          new.name, new.full_count, new.type, old.full_count, old.type);
    if (!is_like)
        return INFINITY;
    struct difference difference = difference_of(new, old);
    double share = difference.largest == 0 ? 0 : difference.largest / difference.scale;
    if (share > tolerance && is_listed)
        judgement_because(judgement, "value %zu of output %s is %g, and was %g", difference.at,
                          new.name, value_at(new, difference.at), value_at(old, difference.at));
    return share;
}

static bool is_random(const char *type)
{
    /* ONNX, TFLite, and ATen without its namespace. */
    static const char *const names[] = {
        "RandomNormal", "RandomNormalLike", "RandomUniform",  "RandomUniformLike",
        "Multinomial",  "Bernoulli",        "RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL",
        "rand",         "rand_like",        "randn",          "randn_like",
        "randint",      "randint_like",     "randperm",       "normal",
        "uniform"};
    const char *mark = strstr(type, "::"), *name = mark ? mark + strlen("::") : type;
    size_t length = strcspn(name, "."); /* before an overload's name */
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strlen(names[i]) == length && strncasecmp(name, names[i], length) == 0)
            return true;
    }
    return false;
}

static void list_random_operators(const json_t *graph, struct outputs_finding *finding)
{
    struct buffer list = {0};
    const char *type;
    json_t *count;
    json_object_foreach (json_object_get(graph, "operators"), type, count) {
        if (!is_random(type))
            continue;
        buffer_separate(&list, ", ");
        buffer_printf(&list, "%.0f %s", json_number_value(count), type);
    }
    if (list.length > 0)
        set_text(&finding->random_operators, list.data);
    buffer_release(&list);
}

static void observe(const struct evidence *evidence, struct finding *finding, json_t *facts)
{
    (void)facts;
    if (json_array_size(evidence->outputs) == 0)
        return;
    finding->outputs = xcalloc(1, sizeof *finding->outputs);
    finding->outputs->outputs = json_array_size(evidence->outputs);
    list_random_operators(evidence->graph, finding->outputs);
}

static const char *obstacle(const struct judgement *judgement)
{
    const struct observed_side *new = judgement->new_side, *old = judgement->old_side;
    if (!old || !old->outputs)
        return "there are no outputs to compare with";
    const char *old_inputs = old->result.workload.inputs_fingerprint;
    return same_text(old_inputs, new->result.workload.inputs_fingerprint)
               ? NULL
               : "the two sides have other inputs or seeds";
}

static void judge(struct judgement *judgement)
{
    if (obstacle(judgement)) {
        judgement->status = STATUS_NOT_COMPARABLE;
        buffer_add_text(&judgement->message, obstacle(judgement));
        buffer_add_text(&judgement->next,
                        "give the benchmark an against: that leaves inputs and seed alone");
        return;
    }
    const json_t *new = judgement->new_side->outputs, *old = judgement->old_side->outputs;
    double tolerance = json_number_or(judgement->gate.settings, "tolerance", DEFAULT_TOLERANCE),
           worst = 0;
    if (json_array_size(new) != json_array_size(old)) {
        judgement_because(judgement, "the model has %zu outputs, and had %zu", json_array_size(new),
                          json_array_size(old));
        worst = INFINITY;
    }
    for (size_t i = 0; i < MIN(json_array_size(new), json_array_size(old)); i++) {
        struct tensor output = tensor_of(json_array_get(new, i));
        const json_t *namesake = json_find(old, "name", output.name);
        struct tensor old_output = tensor_of(namesake ? namesake : json_array_get(old, i));
        worst = fmax(worst, compare(judgement, output, old_output, tolerance));
    }
    judgement->evidence.outputs->difference = optional_of(worst);
    judgement->evidence.outputs->tolerance = optional_of(tolerance);
    if (isfinite(worst) && worst > 0)
        buffer_printf(&judgement->message,
                      "they differ by up to %.4g%% of an output's largest value (tolerance %.3g%%)",
                      100 * worst, 100 * tolerance);
    else
        buffer_add_text(&judgement->message, worst == 0 ? "both sides give the same values"
                                                        : "they differ beyond any tolerance");
    if (worst <= tolerance)
        return;
    judgement->status = STATUS_FAIL;
    if (judgement->evidence.outputs->random_operators)
        judgement_because(
            judgement,
            "the model has random operators (%s), so equal weights can give other outputs too; "
            "set the inputs that scale its noise to 0, or turn outputs off",
            judgement->evidence.outputs->random_operators);
    buffer_add_text(
        &judgement->next,
        "check the new side's accuracy, and raise gates.outputs.tolerance if this is expected");
}

static const struct option options[] = {
    {.key = "tolerance",
     .type = OPTION_SHARE,
     .fallback = "0.1%",
     .help = "Fail when a value differs by more than this share of its output's largest."},
    {0},
};

const struct detector outputs_detector = {
    .name = "outputs",
    .title = "Outputs",
    .short_title = "outputs",
    .help = "Whether both sides give the same outputs for the same inputs. Judged only when set.",
    .options = options,
    .needs = "a runtime whose outputs the probe can read",
    .gating = GATED_IF_SET,
    .observe = observe,
    .judge = judge,
};
