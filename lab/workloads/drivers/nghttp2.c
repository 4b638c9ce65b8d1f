// nghttp2 ROUNDS: a client and a server exchange batches of requests in memory.
#include "common.h"
#include <nghttp2/nghttp2.h>

#define HEADER(name, value) {(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value)}

static nghttp2_ssize body(nghttp2_session *session, int32_t stream, uint8_t *bytes, size_t room,
                          uint32_t *flags, nghttp2_data_source *source, void *user) {
    if (next_random() % 2) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return room < 900 ? room : 900;
}

static int respond(nghttp2_session *session, const nghttp2_frame *frame, void *is_server) {
    if (!is_server || frame->hd.type != NGHTTP2_HEADERS) return 0;
    nghttp2_nv headers[] = {HEADER(":status", "200"), HEADER("content-type", "text/html"),
                            HEADER("cache-control", "max-age=600")};
    nghttp2_data_provider2 provider = {.read_callback = body};
    return nghttp2_submit_response2(session, frame->hd.stream_id, headers, 3, &provider);
}

static void deliver(nghttp2_session *from, nghttp2_session *to) {
    const uint8_t *bytes;
    for (nghttp2_ssize size; (size = nghttp2_session_mem_send2(from, &bytes));)
        CHECK(size > 0 && nghttp2_session_mem_recv2(to, bytes, size) == size);
}

int main(int argc, char **argv) {
    nghttp2_session_callbacks *callbacks;
    nghttp2_session *client, *server;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, respond);
    nghttp2_session_client_new(&client, callbacks, NULL);
    nghttp2_session_server_new(&server, callbacks, &server);
    nghttp2_submit_settings(client, 0, NULL, 0), nghttp2_submit_settings(server, 0, NULL, 0);
    for (int i = 1; i <= 10 * atoi(argv[1]); i++) {
        char path[64], cookie[64];
        sprintf(path, "/articles/%u/index.html", next_random() % 5000);
        sprintf(cookie, "visitor=%x; theme=dark", next_random() % 50 * 7654321);
        nghttp2_nv headers[] = {HEADER(":method", "GET"), HEADER(":scheme", "https"),
                                HEADER(":authority", "site.example"), HEADER(":path", path),
                                HEADER("accept-encoding", "gzip, br"), HEADER("cookie", cookie)};
        CHECK(nghttp2_submit_request2(client, NULL, headers, 6, NULL, NULL) > 0);
        if (i % 10 == 0) deliver(client, server), deliver(server, client);
    }
    CHECK(nghttp2_session_get_last_proc_stream_id(server) == 20 * atoi(argv[1]) - 1);
    nghttp2_session_del(client), nghttp2_session_del(server);
}
