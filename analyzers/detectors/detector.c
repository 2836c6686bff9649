#include "analyzers/detectors/detector.h"

#include <stdlib.h>

const struct finding *observed_finding(const struct observed_side *side, const char *check)
{
    static const struct finding none;
    for (size_t i = 0; side && i < side->findings.count; i++) {
        if (same_text(side->findings.items[i].check, check))
            return &side->findings.items[i].finding;
    }
    return &none;
}

void observed_side_release(struct observed_side *side)
{
    record_release(&side_result_record, &side->result);
    for (size_t i = 0; i < side->findings.count; i++)
        finding_release(&side->findings.items[i].finding);
    free(side->findings.items);
    breakdown_release(&side->breakdown);
    breakdown_release(&side->prompt_breakdown);
    json_decref(side->graph);
    free(side->lost_evidence);
    *side = (struct observed_side){0};
}

void judgement_say(struct judgement *judgement, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&judgement->message, format, arguments);
    va_end(arguments);
}

void judgement_next(struct judgement *judgement, const char *format, ...)
{
    buffer_release(&judgement->next);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&judgement->next, format, arguments);
    va_end(arguments);
}

void judgement_warn(struct judgement *judgement)
{
    judgement->status = MIN(judgement->status, STATUS_WARN);
}

void judgement_regress(struct judgement *judgement)
{
    judgement->status = STATUS_FAIL;
    finding_comparison(&judgement->evidence)->regressed = true;
}

void judgement_because(struct judgement *judgement, const char *format, ...)
{
    struct buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    add_line(&judgement->because, "%s", buffer_text(&line));
    buffer_release(&line);
}
