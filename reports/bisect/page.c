/* It has no script, and its plot is laid out in percentages, so that text keeps its size. */
#include "reports/bisect/report.h"
#include "reports/html/markup.h"

#include <stdlib.h>

enum { HEIGHT = 260, TOP = 24, BOTTOM = HEIGHT - 34, MOST_GRID_LINES = 6, MOST_LABELS = 3 };

struct frame {
    const struct bisection *bisection;
    double low, high; /* of the change */
};

static double x_of(struct frame frame, double place)
{
    return 100 * (place + 0.5) / (double)frame.bisection->versions.count;
}

static double y_of(struct frame frame, double change)
{
    return BOTTOM -
           (BOTTOM - TOP) * fmin(fmax(html_percent(change, frame.low, frame.high), 0), 100) / 100;
}

/* A wide interval is cut at the edge, so that it does not flatten the rest. */
static struct frame frame_of(const struct bisection *bisection)
{
    double low = 0, high = 0;
    for (size_t i = 0; i < bisection->versions.count; i++) {
        low = fmin(low, bisection->versions.items[i].measured.change.value);
        high = fmax(high, bisection->versions.items[i].measured.change.value);
    }
    double margin = fmax((high - low) / 6, 0.015);
    return (struct frame){bisection, low - margin, high + margin};
}

static void add_grid(struct buffer *out, struct frame frame)
{
    static const double rises[] = {2, 2.5, 2};
    double apart = 0.01;
    for (size_t i = 0; (frame.high - frame.low) / apart > MOST_GRID_LINES; i++)
        apart *= rises[i % COUNT_OF(rises)];
    for (long line = lround(ceil(frame.low / apart)); (double)line * apart <= frame.high; line++) {
        double change = (double)line * apart, y = y_of(frame, change);
        buffer_printf(out,
                      "<line class=\"grid\" x2=\"100%%\" y1=\"%.0f\" y2=\"%.0f\"/>"
                      "<text x=\"-6\" y=\"%.0f\" text-anchor=\"end\">%s%.0f%%</text>",
                      y, y, y + 4, line > 0 ? "+" : "", 100 * change);
    }
}

static void add_label(struct buffer *out, struct frame frame, double x, int y, const char *name)
{
    const char *anchor = x < 25 ? "start" : x > 75 ? "end" : "middle";
    html_printf(out, "<text x=\"%.2f%%\" y=\"%.0f\" text-anchor=\"%s\">%s</text>", x, (double)y,
                anchor, bisection_short_name(frame.bisection, name).text);
}

static const char *class_of(const struct bisection *bisection, enum blame_kind kind)
{
    return kind != BLAME_STEP ? "warn" : bisect_seeks_gains(bisection) ? "pass" : "fail";
}

static void add_blames(struct buffer *out, struct frame frame)
{
    const struct blame *blame;
    double free_from = 0;
    for (size_t i = 0; (blame = bisect_blame_at(frame.bisection, i)); i++) {
        double from = x_of(frame, (double)bisection_place_of(frame.bisection, blame->good)),
               to = x_of(frame, (double)bisection_place_of(frame.bisection, blame->bad));
        buffer_printf(out,
                      "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%d\" height=\"%d\"/>",
                      class_of(frame.bisection, blame->kind), from, to - from, TOP, BOTTOM - TOP);
        if (blame->kind == BLAME_STEP && to >= free_from) {
            add_label(out, frame, bisect_seeks_gains(frame.bisection) ? from : to, TOP - 8,
                      blame_later(frame.bisection, blame));
            free_from = to + 150.0 / MOST_LABELS;
        }
    }
}

static void add_point(struct buffer *out, struct frame frame, size_t place)
{
    const struct bisected_version *version = &frame.bisection->versions.items[place];
    const struct measured_change *measured = &version->measured;
    double x = x_of(frame, (double)place);
    if (version->skipped)
        buffer_printf(out, "<text x=\"%.2f%%\" y=\"%d\" text-anchor=\"middle\">&#215;</text>", x,
                      BOTTOM + 10);
    if (!measured->change.is_set)
        return;
    html_printf(out, "<g class=\"%s\"><title>%s: %s</title>", version->same_as ? "same" : "level",
                bisection_short_name(frame.bisection, version->name).text,
                bisect_format_change(measured).text);
    buffer_printf(out,
                  "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%.1f\" y2=\"%.1f\"/>"
                  "<circle cx=\"%.2f%%\" cy=\"%.1f\" r=\"%d\"/></g>",
                  x, x, y_of(frame, optional_or(measured->change_low, measured->change.value)),
                  y_of(frame, optional_or(measured->change_high, measured->change.value)), x,
                  y_of(frame, measured->change.value), version->same_as ? 2 : 4);
}

static void add_plot(struct buffer *out, const struct bisection *bisection)
{
    struct frame frame = frame_of(bisection);
    buffer_printf(out,
                  "<figure><svg height=\"%d\" role=\"img\" aria-label=\"Each version's level\">",
                  HEIGHT);
    add_grid(out, frame);
    add_blames(out, frame);
    bool has_skipped = false, has_same = false;
    for (size_t i = 0; i < bisection->versions.count; i++) {
        add_point(out, frame, i);
        has_skipped |= bisection->versions.items[i].skipped != NULL;
        has_same |= bisection->versions.items[i].same_as != NULL;
    }
    add_label(out, frame, 0, HEIGHT - 8, bisection->good);
    add_label(out, frame, 100, HEIGHT - 8, bisection->bad);
    html_printf(out,
                "</svg><figcaption>%s of each version, relative to the first. Whiskers show the "
                "95%% interval.%s%s%s</figcaption></figure>\n",
                bisection->check_title,
                bisect_blame_at(bisection, 0) ? " A band marks where it changed." : "",
                has_skipped ? " A cross is a version that was skipped." : "",
                has_same ? " A grey dot is a version that changed nothing that the benchmark uses."
                         : "");
}

static void add_versions(struct buffer *out, const struct bisection *bisection)
{
    version_rows rows = bisect_rows(bisection);
    html_printf(out,
                "<section><h2>Versions</h2><table class=\"versions\"><thead><tr><th>Version</th>"
                "<th>%s</th><th>Change since the first</th><td></td></tr></thead><tbody>\n",
                bisection->check_title);
    for (size_t i = 0; i < rows.count; i++) {
        const struct version_row *row = &rows.items[i];
        html_printf(out, "<tr class=\"%s\"><th>%s</th><td>%s</td><td>%s</td><td>%s</td></tr>\n",
                    row->is_culprit ? class_of(bisection, BLAME_STEP)
                    : row->version  ? ""
                                    : "quiet",
                    row->name.text, row->level.text, row->change.text, row->note);
    }
    buffer_add_text(out, "</tbody></table></section>\n");
    version_rows_release(&rows);
}

static void add_sentence(struct buffer *out, const char *tag, char *text)
{
    buffer_printf(out, "<%s>", tag);
    html_sentence(out, span_of(text));
    buffer_printf(out, "</%s>", tag);
    free(text);
}

static void add_blame(struct buffer *out, const struct bisection *bisection,
                      const struct blame *blame)
{
    struct blame_words words = blame_words(bisection, blame);
    html_printf(out, "<section><h2><span class=\"badge %s\">%s</span> %s</h2><p>%s</p><ul>",
                class_of(bisection, blame->kind), words.label, words.title, words.sentence);
    for (size_t i = 0; i < words.findings.count; i++)
        add_sentence(out, "li", xstrdup(words.findings.items[i]));
    html_printf(
        out,
        "</ul><a href=\"%s/report.html\">The full report on these two versions</a></section>\n",
        blame->run_folder);
    blame_words_release(&words);
}

void bisect_render_page(struct buffer *out, const struct bisection *bisection)
{
    html_open_plain_page(out, "Bisection", "bisection");
    buffer_add_text(out, "<header>");
    add_sentence(out, "h1", bisect_headline(bisection));
    add_sentence(out, "p", bisect_of_ends(bisection));
    if (bisection->metric)
        add_plot(out, bisection);
    for (size_t i = 0; i < bisection->notes.count; i++)
        add_sentence(out, "p", xstrdup(bisection->notes.items[i]));
    buffer_add_text(out, "</header>\n");
    const struct blame *blame;
    for (size_t i = 0; (blame = bisect_blame_at(bisection, i)); i++)
        add_blame(out, bisection, blame);
    if (bisection->check)
        add_versions(out, bisection);
    buffer_add_text(out, "<section><h2>How it was measured</h2><table class=\"setting\">");
    string_list facts = bisect_setting(bisection);
    for (size_t i = 0; i < facts.count; i += 2)
        html_printf(out, "<tr><th>%s</th><td>%s</td></tr>", facts.items[i], facts.items[i + 1]);
    strings_release(&facts);
    html_printf(out,
                "<tr><th>Command</th><td><code>%s</code></td></tr></table></section></main>\n"
                "</body>\n</html>\n",
                bisection->command);
}
