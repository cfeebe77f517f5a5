/* An HTTP endpoint that takes its time, or hangs. */
#include <arpa/inet.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/drill/drill.h"

struct request {
    int socket;
    bool hangs;
};

int endpoint_listen(int *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, length) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &length) != 0) {
        return -1;
    }
    *port = ntohs(address.sin_port);
    return listener;
}

static void *serve(void *data) {
    static const char answer[] = "HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n";
    struct request *request = data;
    char ignored[1024];
    if (read(request->socket, ignored, sizeof ignored) > 0 && !request->hangs) {
        g_usleep(LATENCY_MS * G_TIME_SPAN_MILLISECOND);
        send(request->socket, answer, strlen(answer), MSG_NOSIGNAL);
    }
    while (read(request->socket, ignored, sizeof ignored) > 0) {
        /* The client hangs up first. */
    }
    close(request->socket);
    g_free(request);
    return NULL;
}

void endpoint_serve(int listener, const struct controls *controls) {
    for (int accepted; (accepted = accept(listener, NULL, NULL)) >= 0;) {
        struct request request = {accepted, controls->hanging};
        g_thread_unref(g_thread_new("request", serve, g_memdup2(&request, sizeof request)));
    }
}
