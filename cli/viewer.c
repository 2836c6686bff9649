#include "cli/viewer.h"

#include "base/browser.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/file_server.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

/* What needs no escaping in a URL, a header, a page or a script. */
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* The UI takes a trace from a page that opened it, on any port, once it answers a PING. */
static const char launcher[] =
    "<!doctype html>\n<html lang=\"en\">\n<title>perfgate</title>\n"
    "<meta name=\"color-scheme\" content=\"light dark\">\n<link rel=\"icon\" href=\"data:,\">\n"
    "<p><button disabled style=\"font-size: 1.5em\">Open in Perfetto</button></p>\n"
    "<p role=\"status\">Loading the trace.</p>\n<script>\n"
    "const ui = '%s/', title = '%s', origin = new URL(ui).origin;\n"
    "const button = document.querySelector('button');\n"
    "const say = (text) => { document.querySelector('[role=status]').textContent = text; };\n"
    "fetch(title).then((reply) => reply.arrayBuffer()).then((buffer) => {\n"
    "  say(title + ' is ready. It stays in this browser.');\n"
    "  button.disabled = false;\n"
    "  button.onclick = () => {\n"
    "    const viewer = window.open(ui);\n"
    "    const timer = setInterval(() => viewer.postMessage('PING', '*'), 100);\n"
    "    onmessage = (event) => {\n"
    "      if (event.source !== viewer || event.data !== 'PONG') return;\n"
    "      clearInterval(timer);\n"
    "      onmessage = null;\n"
    "      viewer.postMessage({perfetto: {buffer, title, fileName: title}}, origin);\n"
    "    };\n"
    "  };\n"
    "}, () => say('The trace could not be loaded. Run perfgate open again.'));\n"
    "</script>\n</html>\n";

static bool read_address(struct viewer *viewer, const char *ui, struct error *error)
{
    struct span rest = span_of(ui);
    if (!(span_take(&rest, "https://") || span_take(&rest, "http://")) ||
        strcspn(rest.data, "/") == 0 || strspn(rest.data, PLAIN ":/") != rest.length)
        return fail_input(error, "--ui cannot be '%s'; give an address such as " PERFETTO_UI, ui);
    viewer->origin = xstrndup(ui, (size_t)(rest.data - ui) + strcspn(rest.data, "/"));
    viewer->ui = xstrndup(ui, strlen(ui) - span_ends_with(rest, "/"));
    return true;
}

bool viewer_init(struct viewer *viewer, const char *ui, uint16_t port, bool starts_browser,
                 struct error *error)
{
    *viewer = (struct viewer){.port = port, .listener = -1, .starts_browser = starts_browser};
    if (!read_address(viewer, ui, error))
        return false;
    viewer->listener = file_server_listen(&viewer->port);
    if (viewer->listener < 0 && errno == EADDRINUSE)
        return fail_system(
            error,
            "port %u is in use, most often by a trace_processor --httpd or another "
            "perfgate open; stop that one (ss -ltnp 'sport = :%u' names it), or give "
            "--port 0 for any free port",
            port, port);
    return viewer->listener >= 0 ||
           fail_system(error, "cannot listen on port %u: %s; give --port 0 for any free port", port,
                       strerror(errno));
}

void viewer_release(struct viewer *viewer)
{
    if (viewer->listener >= 0)
        close(viewer->listener);
    free(viewer->ui);
    free(viewer->origin);
}

static void show(const struct viewer *viewer, const char *url, const char *what_to_click)
{
    bool started = viewer->starts_browser && browser_open(url);
    struct buffer text = {0};
    buffer_printf(&text, "%s\n\n  %s\n\n%s\n",
                  started ? "Your browser is opening this address:" : "Open this in a browser:",
                  url, what_to_click);
    if (getenv("SSH_CONNECTION"))
        buffer_printf(&text,
                      "From another machine, forward the port: ssh -L %u:127.0.0.1:%u HOST\n",
                      viewer->port, viewer->port);
    print_buffer(&text);
    fflush(stdout);
}

bool viewer_serve(struct viewer *viewer, int file, const char *name, struct error *error)
{
    /* Other users of this machine can reach the port, but cannot guess this. */
    uint64_t secret[2];
    if (getentropy(secret, sizeof secret) != 0)
        return fail_system(error, "cannot draw a random address: %s; try again", strerror(errno));
    char *title = xprintf("%s%s", strspn(name, ".") ? "trace" : "", name);
    for (char *at = title; *at; at++)
        *at = strchr(PLAIN, *at) ? *at : '_';
    char *folder = xprintf("/%016" PRIx64 "%016" PRIx64 "/", secret[0], secret[1]);
    char *path = xprintf("%s%s", folder, title), *page = xprintf(launcher, viewer->ui, title);
    bool is_direct = viewer->port == PERFETTO_PORT;
    char *url = is_direct
                    ? xprintf("%s/#!/?url=http://127.0.0.1:%u%s", viewer->ui, viewer->port, path)
                    : xprintf("http://127.0.0.1:%u%s", viewer->port, folder);
    interrupt_catch_signals();
    show(viewer, url,
         is_direct ? "If the browser asks to let the page reach this device, click \"Allow\". "
                     "Ctrl-C cancels."
                   : "Click \"Open in Perfetto\" on that page. Ctrl-C cancels.");
    const struct served_file served = {path, file, viewer->origin, folder, is_direct ? NULL : page};
    if (file_server_run(viewer->listener, &served, error) && !interrupted())
        puts("The browser has the trace.");
    free(title);
    free(folder);
    free(path);
    free(page);
    free(url);
    return !error->kind;
}

static void show_processor(const struct viewer *viewer)
{
    bool is_usual = viewer->port == PERFETTO_PORT;
    char *url = is_usual ? xprintf("%s/", viewer->ui)
                         : xprintf("%s/#!/?rpc_port=%u", viewer->ui, viewer->port);
    char *advice = xprintf(
        "%sClick \"YES, use loaded trace\". Keep this running while you look; Ctrl-C ends it.",
        is_usual ? ""
                 : "For this port, first enable \"Relax Content Security Policy\" under Flags.\n");
    show(viewer, url, advice);
    free(advice);
    free(url);
}

/* Keeps the end of what it prints. False once it has closed its outputs. */
static bool listen_to(struct child *child, struct buffer *said)
{
    bool is_open = child_read_both(child, said, said);
    if (said->length > KIB)
        buffer_drop_front(said, said->length - KIB);
    return is_open;
}

static bool fail_with_output(const char *program, int status, struct span said, struct error *error)
{
    struct buffer text = {0};
    child_describe_end(&text, status);
    buffer_add_text(&text, "; give --slowest 5 to view an excerpt instead. It said:\n");
    text_add_printable(&text, span_trim(said));
    fail_system(error, "%s %s", program, text.data);
    buffer_release(&text);
    return false;
}

bool viewer_run_processor(struct viewer *viewer, const char *program, const char *trace_path,
                          struct error *error)
{
    close(viewer->listener);
    viewer->listener = -1;
    interrupt_catch_signals();
    char *path = path_absolute(trace_path);
    struct formatted port = format_whole(viewer->port);
    struct child child;
    bool started = child_start(
        &child, (const char *[]){program, "--httpd", "--http-port", port.text, path, NULL},
        CHILD_ERRORS_PIPE, error);
    free(path);
    if (!started)
        return false;

    /* It listens only once it has loaded the whole trace. */
    struct buffer said = {0};
    bool is_ready = false;
    while (!interrupted() && listen_to(&child, &said)) {
        if (is_ready)
            continue;
        is_ready = local_port_is_listening(viewer->port);
        if (is_ready)
            show_processor(viewer);
        else
            progress_status("%s is loading the trace", path_name(program));
    }
    int status = child_stop(&child, interrupted() ? 0 : NS_PER_S);
    if (!interrupted() && (!is_ready || status != 0))
        fail_with_output(program, status, buffer_span(&said), error);
    buffer_release(&said);
    return !error->kind;
}
