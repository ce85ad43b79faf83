#include "daemon/exporter.h"

#include "daemon/base/alloc.h"
#include "daemon/inspect/effort.h"
#include "daemon/metrics.h"
#include "daemon/net/lobby.h"
#include "daemon/net/sockets.h"
#include "daemon/service.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <string.h>

enum { MAX_REQUEST_BYTES = 16 << 10, PATIENCE_SECONDS = 10 };

/* Stands for all who scrape. No user has it. */
#define SCRAPERS UINT32_MAX

static struct evhttp *server;
static struct evbuffer *page;

/* A page takes a look at every group, so past their share of the time scrapers get the last one. */
static void add_page(struct evbuffer *out) {
    if (effort_delay_ns(SCRAPERS) == 0) {
        uint64_t began_ns = effort_begin();
        evbuffer_drain(page, evbuffer_get_length(page));
        metrics_write(page);
        effort_end(SCRAPERS, began_ns);
    }
    evbuffer_add(out, evbuffer_pullup(page, -1), evbuffer_get_length(page));
}

static void on_request(struct evhttp_request *request, void *unused) {
    (void)unused;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    evhttp_add_header(headers, "Connection", "close");
    /* libevent would send the body after a HEAD too. */
    if (evhttp_request_get_command(request) == EVHTTP_REQ_GET)
        add_page(evhttp_request_get_output_buffer(request));
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void on_other_path(struct evhttp_request *request, void *unused) {
    (void)unused;
    evhttp_send_error(request, HTTP_NOTFOUND, "Not Found: the metrics are at /metrics");
}

/* libevent's own limits miss the lines of a chunked body, and what follows a request. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *stream) {
    if (change->n_added > 0 && evbuffer_get_length(input) > 2 * (size_t)MAX_REQUEST_BYTES)
        shutdown(bufferevent_getfd(stream), SHUT_RDWR);
}

static struct bufferevent *create_stream(struct event_base *base, void *unused) {
    (void)unused;
    struct bufferevent *stream = must(bufferevent_socket_new(base, -1, 0));
    must(evbuffer_add_cb(bufferevent_get_input(stream), on_input, stream));
    return stream;
}

colld_status exporter_start(struct endpoint endpoint, struct error *error) {
    /* libevent's own way would call listen, which the guard refuses. */
    int fd = unguarded_listen(endpoint);
    if (fd < 0)
        return error_set(error, COLLD_ERR_RESOURCE,
                         "cannot serve metrics on %s (%s); choose another with --metrics",
                         endpoint_describe(endpoint).text, strerror(errno));
    lobby_open(fd);
    page = must(evbuffer_new());
    server = must(evhttp_new(service.base));
    evhttp_set_allowed_methods(server, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(server, MAX_REQUEST_BYTES);
    evhttp_set_max_body_size(server, 0);
    evhttp_set_timeout(server, PATIENCE_SECONDS);
    evhttp_set_bevcb(server, create_stream, NULL);
    evhttp_set_cb(server, "/metrics", on_request, NULL);
    evhttp_set_gencb(server, on_other_path, NULL);
    must(evhttp_accept_socket_with_handle(server, fd));
    log_info("metrics are at http://%s/metrics", endpoint_describe(endpoint_of_socket(fd)).text);
    return COLLD_OK;
}

void exporter_stop(void) {
    if (!server)
        return;
    evhttp_free(server);
    evbuffer_free(page);
}
