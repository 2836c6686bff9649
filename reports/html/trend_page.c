/* The trends of a whole history, as a page of their own. */
#include "reports/history/trend_report.h"
#include "reports/html/markup.h"

/* This keeps the page within about 5 MB. */
enum { MOST_OTHER_PLOTS = 1000 };

void trend_render_page(struct buffer *out, const struct trends *trends)
{
    html_open_plain_page(out, "Trends", "");
    buffer_add_text(out, "<section class=\"trends\">\n");
    trend_add_body(out, trends, MOST_OTHER_PLOTS);
    buffer_add_text(out, "</section></main>\n</body>\n</html>\n");
}
