#include "base/file_server.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "base/span.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { POLL_MS = 100 };

struct server {
    const struct served_file *served;
    uint64_t size;
    bool delivered;
    struct error *error;
};

static struct sockaddr_in address_of(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

int file_server_listen(uint16_t *port)
{
    struct sockaddr_in address = address_of(*port);
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, length) == 0 &&
        listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &length) == 0) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

bool local_port_is_listening(uint16_t port)
{
    struct sockaddr_in address = address_of(port);
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (client < 0)
        return false;
    bool connected = connect(client, (struct sockaddr *)&address, sizeof address) == 0;
    close(client);
    return connected;
}

/* A site could point a name of its own at 127.0.0.1. Any port will do, as ssh may forward one. */
static bool is_this_machine(struct span host)
{
    struct span name = {0};
    span_take_field(&host, ':', &name);
    return span_is(name, "127.0.0.1") || span_is(name, "localhost");
}

static const char *header_of(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Takes over the response. MHD_NO makes the library close the connection. */
static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, const char *type,
                             struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static struct MHD_Response *response_of_text(const char *text)
{
    return MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status)
{
    return reply(connection, status, "text/plain", response_of_text(""));
}

static ssize_t read_part(void *context, uint64_t offset, char *bytes, size_t room)
{
    struct server *server = context;
    ssize_t count = pread(server->served->file, bytes, room, (off_t)offset);
    if (count > 0)
        return count;
    fail_system(server->error, "cannot read the file to its end: %s; try again",
                count < 0 ? strerror(errno) : "it has become shorter");
    return MHD_CONTENT_READER_END_WITH_ERROR;
}

static struct MHD_Response *response_of_file(struct server *server, bool is_preflight)
{
    struct MHD_Response *response =
        is_preflight
            ? response_of_text("")
            : MHD_create_response_from_callback(server->size, 256 * KIB, read_part, server, NULL);
    if (response) {
        MHD_add_response_header(response, "Access-Control-Allow-Origin", server->served->origin);
        MHD_add_response_header(response, "Access-Control-Allow-Private-Network", "true");
    }
    return response;
}

/* Sets `*download` for a request that gets the file's content. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, /* NOLINT(readability-non-const-parameter) */
                              void **download)
{
    (void)version, (void)upload, (void)upload_size;
    struct server *server = context;
    const struct served_file *served = server->served;
    const char *host = header_of(connection, "Host"), *origin = header_of(connection, "Origin");
    bool is_get = strcmp(method, "GET") == 0, is_preflight = strcmp(method, "OPTIONS") == 0;
    bool is_page = served->page && strcmp(path, served->page_path) == 0;
    if (!host || !is_this_machine(span_of(host)) || (origin && strcmp(origin, served->origin) != 0))
        return refuse(connection, MHD_HTTP_FORBIDDEN);
    if (!is_page && strcmp(path, served->path) != 0)
        return refuse(connection, MHD_HTTP_NOT_FOUND);
    if (!is_get && !is_preflight && strcmp(method, "HEAD") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
    if (is_page)
        return reply(connection, MHD_HTTP_OK, "text/html; charset=utf-8",
                     response_of_text(is_preflight ? "" : served->page));
    *download = is_get ? server : NULL;
    return reply(connection, MHD_HTTP_OK, "application/octet-stream",
                 response_of_file(server, is_preflight));
}

static void note_end(void *context, struct MHD_Connection *connection, void **download,
                     enum MHD_RequestTerminationCode end)
{
    (void)connection;
    struct server *server = context;
    server->delivered |= *download && end == MHD_REQUEST_TERMINATED_COMPLETED_OK;
}

bool file_server_run(int listener, const struct served_file *served, struct error *error)
{
    struct stat status;
    if (fstat(served->file, &status) != 0)
        return fail_system(error, "cannot read the file: %s; try again", strerror(errno));
    struct server server = {.served = served, .size = (uint64_t)status.st_size, .error = error};
    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_AUTO, 0, NULL, NULL, answer, &server, MHD_OPTION_LISTEN_SOCKET,
                         listener, MHD_OPTION_NOTIFY_COMPLETED, note_end, &server, MHD_OPTION_END);
    if (!daemon)
        return fail_system(error, "cannot start the web server: %s; try again", strerror(errno));
    while (!server.delivered && !error->kind && !interrupted()) {
        if (MHD_run_wait(daemon, POLL_MS) == MHD_NO)
            fail_system(error, "the web server failed: %s; try again", strerror(errno));
    }
    /* Or stopping would close the listener. */
    MHD_quiesce_daemon(daemon);
    MHD_stop_daemon(daemon);
    return !error->kind;
}
