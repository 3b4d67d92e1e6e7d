#include "postgres.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "client/link.h"
#include "client/server.h"
#include "settings.h"

/* A buffer with a huge row gets one more timeout for each of these. */
#define BYTES_PER_TIMEOUT (128 << 20)

#define REFUSAL_QUIET_MS 60000

static pg_attribute_printf(2, 3) bool fail(GsLink *link, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void) vsnprintf(link->problem, sizeof(link->problem), format, arguments);
    va_end(arguments);
    return false;
}

bool
gs_link_send(GsLink *link, GsRequest *request)
{
    request->version = GS_PROTOCOL_VERSION;
    request->memory_limit = (uint64) gs_gpu_memory_mb << 20;
    if (send(link->socket, request, sizeof(*request), MSG_NOSIGNAL) != sizeof(*request))
        return fail(link, "could not send to the GPU server: %m");
    return true;
}

static bool
await_reply(GsLink *link, TimestampTz deadline)
{
    long left = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline);

    if (left == 0)
    {
        gs_server_report_hang(link->server_pid);
        return fail(link, "the GPU server did not answer within gpustr.server_timeout");
    }
    (void) WaitLatchOrSocket(MyLatch,
                             WL_LATCH_SET | WL_SOCKET_READABLE | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                             link->socket, left, PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
    return true;
}

/* Sets *fd if the reply carries a descriptor. */
static bool
receive_reply(GsLink *link, int *fd)
{
    int64 timeout_ms = (int64) gs_server_timeout_ms * (int64) (1 + link->size / BYTES_PER_TIMEOUT);
    TimestampTz deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout_ms);
    GsReply *reply = &link->reply;
    struct iovec part = {reply, sizeof(*reply)};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = fd ? sizeof(control) : 0};
    ssize_t size;

    while ((size = recvmsg(link->socket, &message, MSG_CMSG_CLOEXEC)) < 0 && errno == EAGAIN)
        if (!await_reply(link, deadline))
            return false;
    if (size != sizeof(*reply))
        return fail(link, "the GPU server closed the connection");
    link->was_refused = reply->problem[0] != '\0';
    if (link->was_refused)
        return fail(link, "%.*s", (int) sizeof(reply->problem), reply->problem);
    if (fd && CMSG_FIRSTHDR(&message))
        memcpy(fd, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(int));
    return true;
}

bool
gs_link_connect(GsLink *link, bool wait)
{
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = GS_SOCKET_PATH};
    GsServerStatus server;

    gs_server_request(wait, &server);
    if (server.state != GS_SERVER_RUNNING)
        return fail(link, "%s",
                    server.inventory.problem[0] ? server.inventory.problem
                                                : "the GPU server is starting");
    if (!AcquireExternalFD())
        return fail(link, "this process has too many open files");
    link->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    link->server_pid = server.pid;
    link->is_open = true;
    if (link->socket < 0 ||
        connect(link->socket, (const struct sockaddr *) &address, sizeof(address)) != 0)
        return fail(link, "could not connect to the GPU server: %m");
    return true;
}

bool
gs_link_open(GsLink *link, uint64 size, uint64 workspace, bool wait)
{
    GsRequest request = {.kind = GS_REQUEST_ATTACH, .attach = {size, workspace}};
    int fd = -1;

    link->size = size;
    if (!gs_link_connect(link, wait) || !gs_link_send(link, &request) || !receive_reply(link, &fd))
        return false;

    /* A batch fills its buffer, but a search touches few of its pages. */
    int flags = MAP_SHARED | (workspace == 0 ? MAP_POPULATE : 0);
    void *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

    if (buffer == MAP_FAILED)
        fail(link, "could not map the GPU server's buffer: %m");
    else
        link->buffer = buffer;
    close(fd);
    return link->buffer != NULL;
}

bool
gs_link_wait(GsLink *link)
{
    return receive_reply(link, NULL);
}

bool
gs_link_ask(GsLink *link, GsRequest *request)
{
    return gs_link_send(link, request) && gs_link_wait(link);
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
gs_link_give_up(GsLink *link)
{
    if (link->is_open)
        gs_count(GS_GPU, GS_FAILURES, 1);
    if (gs_engine == GS_ENGINE_GPU)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("could not use the GPU: %s", link->problem),
                errhint("Set gpustr.engine to \"auto\" to fall back on the CPU engine."));
    if (link->was_refused && is_news(link->problem))
        ereport(LOG, errmsg("gpustr: using the CPU engine: %s", link->problem), errhidestmt(true));
}

static void
release(void *link)
{
    gs_link_close(link);
}

GsLink *
gs_link_create(void)
{
    GsLink *link = palloc0(sizeof(GsLink));
    MemoryContextCallback *callback = palloc(sizeof(MemoryContextCallback));

    *callback = (MemoryContextCallback){.func = release, .arg = link};
    MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
    return link;
}

void
gs_link_close(GsLink *link)
{
    /* Unmap first: once the socket closes, the buffer may be someone else's. */
    if (link->buffer)
        munmap(link->buffer, link->size);
    if (link->is_open)
    {
        close(link->socket);
        ReleaseExternalFD();
    }
    link->buffer = NULL;
    link->is_open = link->was_refused = false;
}
