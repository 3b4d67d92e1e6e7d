/*
 * Sends a backend's requests to the GPU server, and waits for the replies.  The wait can be
 * cancelled, and it is here that a hung server is noticed.
 */
#include "postgres.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "client/connection.h"
#include "client/server.h"
#include "settings.h"

/*
 * The server cannot divide one huge row into slices, so it may show no progress for longer.  A
 * backend therefore allows one more timeout for every BYTES_PER_TIMEOUT of its buffer.
 */
#define BYTES_PER_TIMEOUT (128 << 20)

/* While it waits, a backend looks this often to see if another has found the server hung. */
#define WATCH_MS 100

#define REFUSAL_QUIET_MS 60000

/*
 * PostgreSQL lets a third of a backend's descriptors be other than files, and needs some of those
 * itself, even to wait for a reply.  Connections take at most half of them.
 */
#define CONNECTIONS_MAX (max_safe_fds / 6)

static int open_connections;

int
gs_open_connections(void)
{
    return open_connections;
}

static pg_attribute_printf(2, 3) bool fail(GsConnection *connection, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void) vsnprintf(connection->problem, sizeof(connection->problem), format, arguments);
    va_end(arguments);
    return false;
}

bool
gs_connection_send(GsConnection *connection, GsRequest *request)
{
    request->version = GS_PROTOCOL_VERSION;
    request->memory_limit = (uint64) gs_gpu_memory_mb << 20;
    request->pinned_limit = (uint64) gs_pinned_memory_mb << 20;
    request->timeout_ms = gs_server_timeout_ms;
    if (send(connection->socket, request, sizeof(*request), MSG_NOSIGNAL) != sizeof(*request))
        return fail(connection, "could not send to the GPU server: %m");
    return true;
}

/*
 * Waits a little.  A request may take any time, and may queue behind others, so the server counts
 * as hung only if it has finished no work at all for a whole timeout.
 */
static bool
await_reply(GsConnection *connection, TimestampTz waiting_since)
{
    int64 timeout_ms =
        (int64) gs_server_timeout_ms * (int64) (1 + connection->size / BYTES_PER_TIMEOUT);
    TimestampTz last_progress;

    if (!gs_server_progress(connection->server_pid, &last_progress))
        return fail(connection, "the GPU server has failed");
    if (GetCurrentTimestamp() >
        TimestampTzPlusMilliseconds(Max(waiting_since, last_progress), timeout_ms))
    {
        gs_server_mark_failed(connection->server_pid);
        return fail(connection, "the GPU server made no progress within gpustr.server_timeout");
    }
    (void) WaitLatchOrSocket(MyLatch,
                             WL_LATCH_SET | WL_SOCKET_READABLE | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                             connection->socket, WATCH_MS, PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
    return true;
}

/* Sets *fd if the reply carries a descriptor. */
static bool
receive_reply(GsConnection *connection, int *fd)
{
    TimestampTz waiting_since = GetCurrentTimestamp();
    GsReply *reply = &connection->reply;
    struct iovec part = {reply, sizeof(*reply)};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = fd ? sizeof(control) : 0};
    ssize_t size;

    while ((size = recvmsg(connection->socket, &message, MSG_CMSG_CLOEXEC)) < 0 && errno == EAGAIN)
        if (!await_reply(connection, waiting_since))
            return false;
    if (size != sizeof(*reply))
        return fail(connection, "the GPU server closed the connection");
    connection->was_refused = reply->problem[0] != '\0';
    if (connection->was_refused)
        return fail(connection, "%.*s", (int) sizeof(reply->problem), reply->problem);
    if (fd && CMSG_FIRSTHDR(&message))
        memcpy(fd, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(int));
    return true;
}

bool
gs_connection_connect(GsConnection *connection, bool wait)
{
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = GS_SOCKET_PATH};
    GsServerStatus server;

    gs_server_request(wait, &server);
    if (server.state != GS_SERVER_RUNNING)
        return fail(connection, "%s", server.inventory.problem);
    if (open_connections >= CONNECTIONS_MAX || !AcquireExternalFD())
        return fail(connection, "this process has too many open files");
    connection->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    connection->server_pid = server.pid;
    connection->is_open = true;
    open_connections++;
    if (connection->socket < 0 ||
        connect(connection->socket, (const struct sockaddr *) &address, sizeof(address)) != 0)
        return fail(connection, "could not connect to the GPU server: %m");
    return true;
}

bool
gs_connection_open(GsConnection *connection, uint64 size, uint64 workspace, bool wait)
{
    GsRequest request = {.kind = GS_REQUEST_ATTACH, .attach = {size, workspace}};
    int fd = -1;

    connection->size = size;
    if (!gs_connection_connect(connection, wait) || !gs_connection_send(connection, &request) ||
        !receive_reply(connection, &fd))
        return false;

    /* A batch fills its buffer, but a search touches few of its pages. */
    int flags = MAP_SHARED | (workspace == 0 ? MAP_POPULATE : 0);
    void *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

    if (buffer == MAP_FAILED)
        fail(connection, "could not map the GPU server's buffer: %m");
    else
        connection->buffer = buffer;
    close(fd);
    return connection->buffer != NULL;
}

bool
gs_connection_wait(GsConnection *connection)
{
    return receive_reply(connection, NULL);
}

bool
gs_connection_ask(GsConnection *connection, GsRequest *request)
{
    return gs_connection_send(connection, request) && gs_connection_wait(connection);
}

/* Many processes meet the same refusal, and one line a minute says all there is to say. */
static bool
is_news(const char *problem)
{
    GsShared *shared = gs_shared();
    TimestampTz now = GetCurrentTimestamp();

    SpinLockAcquire(&shared->lock);
    bool is_due = now >= shared->refusal_expiry || strcmp(shared->last_refusal, problem) != 0;

    if (is_due)
    {
        strlcpy(shared->last_refusal, problem, sizeof(shared->last_refusal));
        shared->refusal_expiry = TimestampTzPlusMilliseconds(now, REFUSAL_QUIET_MS);
    }
    SpinLockRelease(&shared->lock);
    return is_due;
}

/* The supervisor logs a server that is gone or silent.  This logs what a running one refused. */
void
gs_connection_give_up(GsConnection *connection)
{
    if (connection->is_open)
        gs_count(GS_GPU, GS_FAILURES, 1);
    if (gs_engine == GS_ENGINE_GPU)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("could not use the GPU: %s", connection->problem),
                errhint("Set gpustr.engine to \"auto\" to fall back on the CPU engine."));
    if (connection->was_refused && is_news(connection->problem))
        ereport(LOG, errmsg("gpustr: using the CPU engine: %s", connection->problem),
                errhidestmt(true));
}

static void
release(void *connection)
{
    gs_connection_close(connection);
}

GsConnection *
gs_connection_create(void)
{
    GsConnection *connection = palloc0(sizeof(GsConnection));
    MemoryContextCallback *callback = palloc(sizeof(MemoryContextCallback));

    *callback = (MemoryContextCallback){.func = release, .arg = connection};
    MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
    return connection;
}

void
gs_connection_close(GsConnection *connection)
{
    /* Unmap first: once the socket closes, the buffer may be someone else's. */
    if (connection->buffer)
        munmap(connection->buffer, connection->size);
    if (connection->is_open)
    {
        close(connection->socket);
        ReleaseExternalFD();
        open_connections--;
    }
    connection->buffer = NULL;
    connection->is_open = connection->was_refused = false;
}
