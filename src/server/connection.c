#include "server/connection.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/pool.h"
#include "server/protocol.h"

typedef struct Connection
{
    const GsDevice *device;
    GsBuffer *buffer;
    GsProgram *program; /* a private copy, which the client cannot change once it is checked */
    bool device_failed;
} Connection;

static const char *
attach(Connection *connection, const GsRequest *request)
{
    if (connection->buffer || request->buffer_size == 0 ||
        request->buffer_size > GS_BUFFER_SIZE_MAX)
        return "invalid request for a buffer";
    return gs_pool_take(request->buffer_size, request->memory_limit, &connection->buffer);
}

static const char *
copy_program(Connection *connection, uint64_t size)
{
    if (size > connection->buffer->size)
        return "invalid program";
    free(connection->program);
    connection->program = malloc(size);
    if (!connection->program)
        return "out of memory";
    memcpy(connection->program, connection->buffer->memory, size);
    return gs_program_is_valid(connection->program, size) ? NULL : "invalid program";
}

static const char *
run(Connection *connection, const GsRequest *request)
{
    const GsDevice *device = connection->device;
    GsBuffer *buffer = connection->buffer;
    const char *problem = NULL;

    if (!buffer)
        return "no buffer is attached";
    if (request->program_size != 0)
        problem = copy_program(connection, request->program_size);
    if (problem)
        return problem;
    if (!gs_job_is_valid(&request->job, connection->program, buffer->size))
        return "invalid job";

    if (request->program_size != 0)
        problem = device->load(buffer->mirror, connection->program);
    if (!problem)
        problem = device->run(buffer->mirror, &request->job, connection->program);
    connection->device_failed = problem != NULL;
    return problem;
}

static const char *
answer(Connection *connection, const GsRequest *request, ssize_t size)
{
    if (size != sizeof(GsRequest) || request->version != GS_PROTOCOL_VERSION)
        return "the request is not of this server's protocol version";
    if (request->kind == GS_REQUEST_ATTACH)
        return attach(connection, request);
    return request->kind == GS_REQUEST_RUN ? run(connection, request) : "unknown request";
}

/* A client that has gone shows at the next recv, so a failure here needs no handling. */
static void
send_reply(int socket, const char *problem, int fd)
{
    GsReply reply = {{0}};
    struct iovec part = {&reply, sizeof(reply)};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};

    if (problem)
        (void) snprintf(reply.problem, sizeof(reply.problem), "%s", problem);
    if (fd >= 0)
    {
        message.msg_control = control;
        message.msg_controllen = sizeof(control);

        struct cmsghdr *header = CMSG_FIRSTHDR(&message);

        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        header->cmsg_len = CMSG_LEN(sizeof(int));
        memcpy(CMSG_DATA(header), &fd, sizeof(int));
    }
    (void) sendmsg(socket, &message, MSG_NOSIGNAL);
}

void
gs_serve_connection(const GsDevice *device, int socket)
{
    Connection connection = {.device = device};
    const char *problem = NULL;

    while (!problem)
    {
        GsRequest request;
        ssize_t size = recv(socket, &request, sizeof(request), MSG_TRUNC);

        if (size <= 0)
            break;
        problem = answer(&connection, &request, size);
        send_reply(socket, problem,
                   !problem && request.kind == GS_REQUEST_ATTACH ? connection.buffer->fd : -1);
    }

    /* A CUDA error can poison the whole context, and only a new process gets a new one. */
    if (connection.device_failed)
    {
        (void) fprintf(stderr, "gpustr-server: the device failed: %s\n", problem);
        _exit(EXIT_FAILURE);
    }
    if (connection.buffer)
        gs_pool_give_back(connection.buffer, !problem);
    free(connection.program);
    close(socket);
}
