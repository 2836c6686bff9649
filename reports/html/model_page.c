#include "reports/html/model_page.h"

#include "base/file.h"
#include "reports/html/page.h"

bool model_page_write(const char *path, const char *title, const char *text,
                      const struct side_result *side, struct error *error)
{
    const struct case_result subject = {.side.views = side->views};
    struct page_case only = {.judged = &subject, .anchor = "model"};
    const struct report_page page = {.cases = {&only, 1, 1}};
    struct buffer body = {0}, whole = {0};
    html_printf(
        &body,
        "<article class=\"case\" id=\"%s\" data-first-tab=\"graph\"><header class=\"verdict\">"
        "<h1>%s</h1></header><div data-tab=\"summary\"><section><pre>%s</pre></section>"
        "</div></article>",
        only.anchor, title, text);
    html_add_frame(&whole, &page, (struct frame){title, PERFGATE_VERSION, body.data});
    bool written = file_write(path, buffer_span(&whole), error);
    buffer_release(&body);
    buffer_release(&whole);
    return written;
}
