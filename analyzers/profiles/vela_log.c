/* What Arm's Vela compiler prints: a warning for each operator that it leaves, and a summary. */
#include "analyzers/profiles/tool_log.h"

#include "base/text.h"

#include <stdlib.h>

#define TYPE "(\\w{1,100}+)"

enum { MOST_TYPES = 500, LONGEST_TEXT = 200 };

/* In the order in which they are printed. */
enum line_kind { LEFT, NETWORK, ACCELERATOR, OLD_SPLIT, CPU, NPU, CYCLES, REASON, KIND_COUNT };

static const char *const wordings[KIND_COUNT] = {
    [LEFT] = "(?|Warning \\(supported operators\\) operator: ?" TYPE ",? ofm: ?(.*)"
             "|Warning: " TYPE " (.*) is not supported on the NPU\\. Placing on CPU"
             "|Warning: Unsupported TensorFlow Lite semantics for " TYPE " (.*)\\. Placing on CPU"
             "|Info: " TYPE " (.*) is a (CPU only op))",
    [NETWORK] = "^Network summary for (.+)",
    [ACCELERATOR] = "^Accelerator configuration +(\\S{1,40})",
    [OLD_SPLIT] = "^(\\d{1,9})/(\\d{1,9}) \\(.*\\) operations falling back to the CPU",
    [CPU] = "^CPU operators = (\\d{1,9}) \\(",
    [NPU] = "^NPU operators = (\\d{1,9}) \\(",
    [CYCLES] = "^Total cycles +(\\S+) cycles/batch",
    [REASON] = "^(?:Reason:|-) (.+)",
};

struct compilation {
    enum line_kind reached;
    json_t *left;      /* the warnings so far, as a set, since one may be repeated */
    json_t *types;     /* {type: count} of those */
    char *unexplained; /* the type in the line before, or NULL */
    char *accelerator;
    struct optional cpu, npu, cycles;
    bool owes_cycles;
};

struct log {
    struct tool_log base;
    struct compilation now;
};

static enum certainty recognise(struct span start)
{
    static const char *const marks[] = {"Network summary for ",
                                        "NPU operators = ",
                                        "Warning (supported operators) operator",
                                        ". Placing on CPU",
                                        "' is a CPU only op",
                                        " cycles/batch",
                                        "Compilation may be invalid or non-optimal",
                                        NULL};
    return has_any_mark(start, marks) ? PROBABLY : CERTAINLY_NOT;
}

static void state_split(json_t *stated, const struct compilation *now)
{
    double cpu = now->cpu.value, npu = now->npu.value;
    json_set_text(stated, "coverage", npu == 0 ? "none" : cpu > 0 ? "partial" : "complete");
    json_set_whole(stated, "delegated_nodes", npu);
    json_set_whole(stated, "total_nodes", cpu + npu);
    if (npu == 0)
        json_set_whole(stated, "partitions", 0);
    /* An operator may be warned of and then optimised away, or be left with no warning. */
    if (cpu == 0)
        json_object_del(stated, "refused");
    else if ((double)json_object_size(now->left) == cpu)
        json_object_set(stated, "fallback_types", now->types);
}

static void state_cycles(struct recording *run, const struct compilation *now)
{
    if (!now->cycles.is_set && now->npu.value > 0)
        recording_note(run, "this output has no estimate of cycles; to check that too, run vela "
                            "with --verbose-cycle-estimate");
    if (now->cycles.value == 0 || now->npu.value == 0)
        return;
    run->stated.facts = json_object();
    json_set_whole(run->stated.facts, estimated_cycles_metric.key, now->cycles.value);
    if (now->cpu.value > 0)
        recording_note(
            run,
            "the estimated cycles are those of %s alone, without the %.0f operator%s on the CPU",
            now->accelerator ? now->accelerator : "the NPU", now->cpu.value,
            plural_of(now->cpu.value));
}

static bool finish_run(void *state)
{
    struct log *log = state;
    struct recording *run = log->base.run;
    struct compilation *now = &log->now;
    const struct troubles found = log_trouble_so_far(log->base.trouble);
    json_set_text(run->delegation, "delegate", "ethos-u");
    json_set_text(run->delegation, "naming_step",
                  "keep all of Vela's output, with the warnings above its summary");
    if (now->cpu.is_set && now->npu.is_set) {
        state_split(run->delegation, now);
        state_cycles(run, now);
    } else if (*found.crash || *found.failure) {
        run->failure = xprintf("Vela failed: %s", *found.crash ? found.crash : found.failure);
    } else {
        recording_doubt(run,
                        "the output lacks Vela's count of the operators on the CPU and on the NPU");
    }
    if (now->owes_cycles && !now->cycles.is_set)
        recording_doubt(run, "the output ends before Vela's 'Total cycles' line");
    bool is_a_run = now->reached > LEFT || json_object_size(now->left) > 0 || run->failure;
    json_decref(now->left);
    json_decref(now->types);
    free(now->unexplained);
    free(now->accelerator);
    *now = (struct compilation){0};
    return is_a_run;
}

static char *printable_copy(struct span text)
{
    struct buffer copy = {0};
    text.length = MIN(text.length, LONGEST_TEXT);
    text_add_printable(&copy, text);
    return buffer_detach(&copy);
}

/* The first reason for each type stays. */
static void explain(struct log *log, struct span reason)
{
    json_t *refused = json_member_object(log->base.run->delegation, "refused");
    char *words = printable_copy(reason);
    if (!*json_text(refused, log->now.unexplained))
        json_set_text(refused, log->now.unexplained, words);
    free(words);
}

static void read_warning(struct log *log, const struct pattern *match)
{
    struct compilation *now = &log->now;
    if (json_object_size(now->types) == MOST_TYPES || json_object_size(now->left) == MOST_OPERATORS)
        return;
    if (!now->left) {
        now->left = json_object();
        now->types = json_object();
    }
    now->unexplained = printable_copy(pattern_group(match, 1));
    char *key = xprintf("%s %.*s", now->unexplained, SPAN_ARGS(pattern_group(match, 2)));
    if (!json_has(now->left, key))
        json_set_whole(now->types, now->unexplained, json_number(now->types, now->unexplained) + 1);
    json_object_set_new_nocheck(now->left, key, json_true());
    free(key);
    explain(log, pattern_group(match, 3));
}

static struct optional amount_in(const struct pattern *match, size_t group, struct error *error)
{
    char *text = printable_copy(pattern_group(match, group));
    double value = 0;
    if (!table_number(&(struct table){0}, text, &value, error) || value < 0 || value >= 0x1p52)
        fail_input(error, "'%s' is not a count, as Vela prints here; copy Vela's output again",
                   text);
    free(text);
    return optional_of(value);
}

static void read_summary(struct log *log, enum line_kind kind, const struct pattern *match,
                         struct error *error)
{
    struct compilation *now = &log->now;
    if (kind == NETWORK)
        log->base.run->stated.workload.model.name = printable_copy(pattern_group(match, 1));
    else if (kind == ACCELERATOR)
        now->accelerator = printable_copy(pattern_group(match, 1));
    else
        *(kind == CYCLES ? &now->cycles
          : kind == NPU  ? &now->npu
                         : &now->cpu) = amount_in(match, 1, error);
    if (kind == OLD_SPLIT)
        now->npu = optional_of(MAX(amount_in(match, 2, error).value - now->cpu.value, 0));
}

static void read_line(void *state, struct log_line logged, struct line line, struct error *error)
{
    (void)line;
    struct log *log = state;
    struct span text = span_trim(logged.message);
    const struct pattern *match = NULL;
    enum line_kind kind = 0;
    while (kind < KIND_COUNT && !(match = wording_find(&log->base.wordings, wordings[kind], text)))
        kind++;
    if (kind == REASON && log->now.unexplained)
        explain(log, pattern_group(match, 1));
    set_text(&log->now.unexplained, NULL);
    log->now.owes_cycles |=
        span_starts_with(text, "Network Tops/s") || span_starts_with(text, "NPU cycles");
    /* A failure after a whole summary is that of the next compilation. */
    bool follows_whole = log->now.npu.is_set && span_starts_with(text, "Traceback (most recent");
    if (follows_whole || (kind < REASON && log->now.reached > LEFT && kind <= log->now.reached))
        tool_log_next_run(&log->base);
    log_trouble_read(log->base.trouble, &logged, false);
    if (kind >= REASON)
        return;
    log->now.reached = kind;
    if (kind == LEFT)
        read_warning(log, match);
    else
        read_summary(log, kind, match, error);
}

static bool read_log(struct input *input, recording_list *runs, struct error *error)
{
    struct log log = {
        .base = {.tool = TOOL_VELA, .read_line = read_line, .finish_run = finish_run}};
    return tool_log_read(&log.base, input, runs, error);
}

const struct profile_format vela_log_format = {
    .name = "vela_log", .recognise = recognise, .read = read_log, .may_start_late = true};
