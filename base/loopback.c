#include "base/loopback.h"

#include "base/buffer.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/request_head.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Browsers open connections that they may never use, so none may hold up another. */
enum { MOST_CONNECTIONS = 16, POLL_MS = 100 };

struct connection {
    int socket; /* -1 if the slot is free */
    struct buffer request, reply;
    bool is_answered, sends_file;
    uint64_t file_offset;
};

struct server {
    const struct offer *offer;
    uint64_t size;
    struct connection connections[MOST_CONNECTIONS];
    size_t next_slot;
    bool delivered;
    struct error *error;
};

static struct sockaddr_in address_of(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

int loopback_listen(uint16_t *port)
{
    struct sockaddr_in address = address_of(*port);
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, length) == 0 &&
        listen(listener, MOST_CONNECTIONS) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &length) == 0) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

bool loopback_is_listening(uint16_t port)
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

static void start_reply(struct connection *connection, const char *status, const char *type,
                        uint64_t length)
{
    buffer_printf(&connection->reply,
                  "HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %" PRIu64 "\r\n"
                  "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
                  "Referrer-Policy: no-referrer\r\nConnection: close\r\n",
                  status, type, length);
}

static void refuse(struct connection *connection, const char *status)
{
    start_reply(connection, status, "text/plain", 0);
    buffer_add_text(&connection->reply, "\r\n");
}

static void answer(const struct server *server, struct connection *connection,
                   const struct request_head *head)
{
    const struct offer *offer = server->offer;
    bool is_get = span_is(head->method, "GET"), asks_leave = span_is(head->method, "OPTIONS");
    bool is_page = offer->page && span_is(head->path, offer->page_path);
    if (!is_this_machine(head->host) ||
        (head->origin.data && !span_is(head->origin, offer->origin))) {
        refuse(connection, "403 Forbidden");
    } else if (!is_page && !span_is(head->path, offer->path)) {
        refuse(connection, "404 Not Found");
    } else if (!is_get && !asks_leave && !span_is(head->method, "HEAD")) {
        refuse(connection, "405 Method Not Allowed");
    } else if (is_page) {
        start_reply(connection, "200 OK", "text/html; charset=utf-8",
                    asks_leave ? 0 : strlen(offer->page));
        buffer_printf(&connection->reply, "\r\n%s", is_get ? offer->page : "");
    } else {
        start_reply(connection, "200 OK", "application/octet-stream",
                    asks_leave ? 0 : server->size);
        buffer_printf(&connection->reply,
                      "Access-Control-Allow-Origin: %s\r\n"
                      "Access-Control-Allow-Private-Network: true\r\n\r\n",
                      offer->origin);
        connection->sends_file = is_get;
    }
}

static bool would_block(ssize_t count)
{
    return count < 0 && (errno == EAGAIN || errno == EINTR);
}

/* These two give false when the connection is over. */
static bool receive(const struct server *server, struct connection *connection)
{
    struct buffer *request = &connection->request;
    ssize_t count = recv(connection->socket, buffer_reserve(request, LONGEST_REQUEST_HEAD),
                         LONGEST_REQUEST_HEAD, 0);
    if (count <= 0)
        return would_block(count);
    buffer_set_length(request, request->length + (size_t)count);
    struct request_head head;
    enum request_state state =
        request_head_parse(&head, (struct span){request->data, request->length});
    if (state == REQUEST_WHOLE)
        answer(server, connection, &head);
    else if (state == REQUEST_MALFORMED)
        refuse(connection, "400 Bad Request");
    connection->is_answered = state != REQUEST_PARTIAL;
    return true;
}

static bool transmit(struct server *server, struct connection *connection)
{
    struct buffer *reply = &connection->reply;
    uint64_t left = connection->sends_file ? server->size - connection->file_offset : 0;
    if (reply->length == 0 && left == 0) {
        server->delivered |= connection->sends_file;
        return false;
    }
    if (reply->length == 0) {
        size_t wanted = MIN(left, 256 * KIB);
        ssize_t count = pread(server->offer->file, buffer_reserve(reply, wanted), wanted,
                              (off_t)connection->file_offset);
        if (count <= 0)
            return fail_system(server->error, "cannot read the file to its end: %s; try again",
                               count < 0 ? strerror(errno) : "it has become shorter");
        buffer_set_length(reply, (size_t)count);
        connection->file_offset += (uint64_t)count;
    }
    ssize_t count = send(connection->socket, reply->data, reply->length, MSG_NOSIGNAL);
    if (count > 0)
        buffer_drop_front(reply, (size_t)count);
    return count > 0 || would_block(count);
}

static void hang_up(struct connection *connection)
{
    if (connection->socket >= 0)
        close(connection->socket);
    buffer_release(&connection->request);
    buffer_release(&connection->reply);
    *connection = (struct connection){.socket = -1};
}

/* Slots are taken in turn, so a newcomer displaces only the oldest that is not being sent to. */
static void admit(struct server *server, int listener)
{
    int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client < 0)
        return;
    struct connection *slot = NULL;
    for (size_t i = 0; i < MOST_CONNECTIONS && (!slot || slot->sends_file); i++)
        slot = &server->connections[server->next_slot++ % MOST_CONNECTIONS];
    hang_up(slot);
    slot->socket = client;
}

static void serve_a_moment(struct server *server, int listener)
{
    struct pollfd waits[MOST_CONNECTIONS + 1] = {[MOST_CONNECTIONS] = {listener, POLLIN, 0}};
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
        waits[i] = (struct pollfd){server->connections[i].socket,
                                   server->connections[i].is_answered ? POLLOUT : POLLIN, 0};
    if (poll(waits, COUNT_OF(waits), POLL_MS) <= 0)
        return;
    for (size_t i = 0; i < MOST_CONNECTIONS; i++) {
        struct connection *connection = &server->connections[i];
        if (waits[i].revents &&
            !(connection->is_answered ? transmit(server, connection) : receive(server, connection)))
            hang_up(connection);
    }
    if (waits[MOST_CONNECTIONS].revents)
        admit(server, listener);
}

bool loopback_serve(int listener, const struct offer *offer, struct error *error)
{
    struct stat status;
    if (fstat(offer->file, &status) != 0)
        return fail_system(error, "cannot read the file: %s; try again", strerror(errno));
    struct server server = {.offer = offer, .size = (uint64_t)status.st_size, .error = error};
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
        server.connections[i].socket = -1;
    while (!server.delivered && !error->kind && !interrupted())
        serve_a_moment(&server, listener);
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
        hang_up(&server.connections[i]);
    return !error->kind;
}
