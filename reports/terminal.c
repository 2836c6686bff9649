#include "reports/report.h"
#include "reports/wording.h"

static void add_verdict(struct buffer *out, const json_t *judged, bool colour)
{
    const char *code = json_text_is(judged, "verdict", "pass")           ? "32"
                       : json_text_is(judged, "verdict", "inconclusive") ? "33"
                                                                         : "31";
    if (colour)
        buffer_printf(out, "\x1b[1;%sm%s\x1b[0m  ", code, wording_verdict(judged));
    else
        buffer_printf(out, "%s  ", wording_verdict(judged));
}

void terminal_render(struct buffer *out, const json_t *result, bool colour)
{
    /* A CI log opens at its end, so verdicts go from best to worst, each in the config's order. */
    static const char *const best_first[] = {"pass", "inconclusive", "error", "fail"};
    const json_t *cases = json_object_get(result, "cases");
    for (size_t rank = 0; rank < sizeof best_first / sizeof best_first[0]; rank++) {
        for (size_t i = 0; i < json_array_size(cases); i++) {
            const json_t *result_case = json_array_get(cases, i);
            if (!json_text_is(result_case, "verdict", best_first[rank]))
                continue;
            add_verdict(out, result_case, colour);
            buffer_printf(out, "%s\n", json_text(result_case, "title"));
            wording_add_case(out, result_case);
            buffer_add_char(out, '\n');
        }
    }
    size_t length = out->length;
    wording_add_conclusions(out, result);
    if (out->length > length)
        buffer_add_char(out, '\n');
    add_verdict(out, result, colour);
    wording_add_counts(out, result);
    buffer_add_char(out, '\n');
}
