/* Google Benchmark writes its JSON by hand, and not all of it is valid. */
#include "analyzers/results/foreign.h"
#include "base/memory.h"
#include "base/quotation.h"
#include "base/text.h"

/* A path in it may be in any code page of Windows. */
static void take_string(struct span *rest, struct buffer *out)
{
    size_t length = 1;
    while (length < rest->length && rest->data[length] != '"')
        length += rest->data[length] == '\\' ? 2 : 1;
    length = MIN(length + 1, rest->length);
    text_add_printable(out, (struct span){rest->data, length});
    span_skip(rest, length);
}

/* A counter that was divided by zero is no number. */
static void mend(struct span rest, struct buffer *out)
{
    while (rest.length > 0) {
        if (*rest.data == '"') {
            take_string(&rest, out);
        } else if (span_take(&rest, "NaN") || span_take(&rest, "-NaN") ||
                   span_take(&rest, "Infinity") || span_take(&rest, "-Infinity")) {
            buffer_add_text(out, "null");
        } else {
            buffer_add_char(out, *rest.data);
            span_skip(&rest, 1);
        }
    }
}

json_t *foreign_parse_document(const char *path, struct span text, struct error *error)
{
    struct buffer mended = {0}, unquoted = {0};
    if (quotation_shows_in(text) && quotation_remove(text, &unquoted, &(struct error){0}))
        text = (struct span){buffer_text(&unquoted), unquoted.length};
    mend(text, &mended);
    buffer_release(&unquoted);
    /* A counter may be named like one of the tool's own keys, such as "threads". */
    json_t *document = json_parse_object(path, &mended, 0, error);
    buffer_release(&mended);
    return document;
}
