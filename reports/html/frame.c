/* Fills the slots of frame.html, whose policy lets only our script run, and nothing be fetched. */
#include "base/packing.h"
#include "reports/html/page.h"

#include <openssl/sha.h>

extern const char html_frame[], html_report_style[], html_script[];

/* A page stays under 5 MB with its frame, unless its tables alone nearly fill that. */
enum { USUAL_PAGE_BYTES = 4800000, LEAST_DATA_BYTES = 1500000 };

static void add_script_hash(struct buffer *out)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)html_script, strlen(html_script), digest);
    packing_add_base64(out, (struct span){(const char *)digest, sizeof digest});
}

void html_add_frame(struct buffer *out, const struct report_page *page, struct frame frame)
{
    size_t room = USUAL_PAGE_BYTES - MIN(strlen(frame.body), USUAL_PAGE_BYTES - LEAST_DATA_BYTES);
    for (struct span rest = span_of(html_frame); rest.length > 0;) {
        if (span_take(&rest, "@HASH@")) {
            add_script_hash(out);
        } else if (span_take(&rest, "@TITLE@")) {
            html_printf(out, "%s", frame.title);
        } else if (span_take(&rest, "@ORIGIN@")) {
            html_printf(out, "%s", frame.origin);
        } else if (span_take(&rest, "@ASSETS@")) {
            buffer_printf(out, "<style>\n%s\n%s%s\n</style>\n<script>%s</script>", html_style,
                          html_trend_style, html_report_style, html_script);
        } else if (span_take(&rest, "@BODY@")) {
            buffer_add_text(out, frame.body);
        } else if (span_take(&rest, "@DATA@")) {
            html_add_data(out, page, room);
        } else {
            buffer_add_char(out, *rest.data);
            span_skip(&rest, 1);
        }
    }
    buffer_add_char(out, '\n');
}
