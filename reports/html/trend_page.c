/* The trends of a whole history, as a page of their own. */
#include "reports/history/trend_report.h"
#include "reports/html/markup.h"

/* This keeps the page within about 5 MB. */
enum { MOST_OTHER_PLOTS = 1000 };

void trend_render_page(struct buffer *out, const struct trends *trends)
{
    buffer_printf(out,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "style-src 'unsafe-inline'\">\n"
                  "<title>Trends: perfgate</title>\n<style>\n%s\n%s\n</style>\n</head>\n<body>\n"
                  "<main><section class=\"trends\">\n",
                  html_style, html_trend_style);
    trend_add_body(out, trends, MOST_OTHER_PLOTS);
    buffer_add_text(out, "</section></main>\n</body>\n</html>\n");
}
