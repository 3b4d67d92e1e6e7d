/*
 * The background worker that owns the GPU server.
 *
 * The postmaster treats a worker's crash as the cluster's, but takes no notice of a worker's
 * child.  So CUDA runs in a child, and this worker only starts it, publishes its state and reaps
 * it.  The worker ends with its child; the next backend that wants the GPU starts another.
 *
 * A process that is stuck in the GPU's driver does not die even of SIGKILL.  So a server is marked
 * as failed before it is killed, and a shutdown leaves it behind if it does not end.
 */
#include "postgres.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "utils/guc.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "client/paths.h"
#include "client/server.h"
#include "settings.h"

/* A killed server takes a moment to give back its GPU memory.  After this long it is stuck. */
#define EXIT_MS 5000
#define EXIT_POLL_MS 2
#define STUCK_POLL_MS 500

/* A server that has run for this long ends a series of failures, and so resets the back-off. */
#define STEADY_MS 60000

PGDLLEXPORT void gpustr_supervisor_main(Datum unused);

static pid_t server_pid; /* 0 once it has been reaped */
static bool was_killed;
static GsInventory inventory;
static TimestampTz running_since;

static pg_attribute_printf(1, 2) void set_problem(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void) vsnprintf(inventory.problem, sizeof(inventory.problem), format, arguments);
    va_end(arguments);
}

/*
 * Returns the socket that is the server's standard output (see server/news.h), or -1.  Its standard
 * input stays open until we exit.
 */
static int
spawn_server(void)
{
    char *path = gs_server_path();
    char *arguments[] = {path, GS_SOCKET_PATH, gs_emulate_gpu ? "--emulate" : NULL, NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t signals;
    int input[2];
    int output[2];

    if (pipe(input) != 0 || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, output) != 0)
    {
        set_problem("could not create a pipe: %m");
        return -1;
    }
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output[1], STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    /*
     * The server gets its own process group, so the postmaster's signals to ours do not reach it.
     * If one killed it as an orphan, a postmaster that runs as process 1 would reap it, and take it
     * for a crashed backend.
     */
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    errno = posix_spawn(&server_pid, path, &files, &attributes, arguments, environ);
    if (errno != 0)
    {
        set_problem("could not start \"%s\": %m", path);
        server_pid = 0;
        return -1;
    }
    close(input[0]);
    close(output[1]);
    return output[0];
}

static void
publish_running(void)
{
    GsShared *shared = gs_shared();

    running_since = GetCurrentTimestamp();
    SpinLockAcquire(&shared->lock);
    shared->server.state = GS_SERVER_RUNNING;
    shared->server.pid = server_pid;
    shared->server.starts++;
    shared->server.inventory = inventory;
    SpinLockRelease(&shared->lock);
    ereport(LOG, errmsg("gpustr: GPU server started on %s", inventory.cards[0].name));
}

static void
publish_progress(void)
{
    GsShared *shared = gs_shared();
    TimestampTz now = GetCurrentTimestamp();

    SpinLockAcquire(&shared->lock);
    shared->last_progress = now;
    SpinLockRelease(&shared->lock);
}

/* False if the server has ended, or says that it cannot go on. */
static bool
read_news(int output)
{
    GsInventory news;
    ssize_t size = read(output, &news, sizeof(news));

    if (size == 1)
    {
        publish_progress();
        return true;
    }
    if (size != sizeof(news))
        return false;
    inventory = news;
    if (!inventory.problem[0])
        publish_running();
    return !inventory.problem[0];
}

/* "socket" may be PGINVALID_SOCKET, and the timeout -1.  Returns whether the socket is readable. */
static bool
wait_for(pgsocket socket, long timeout_ms)
{
    int events = WaitLatchOrSocket(MyLatch,
                                   WL_LATCH_SET | WL_EXIT_ON_PM_DEATH |
                                       (socket != PGINVALID_SOCKET ? WL_SOCKET_READABLE : 0) |
                                       (timeout_ms >= 0 ? WL_TIMEOUT : 0),
                                   socket, timeout_ms, PG_WAIT_EXTENSION);

    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
    if (ConfigReloadPending)
    {
        ConfigReloadPending = false;
        ProcessConfigFile(PGC_SIGHUP);
    }
    return (events & WL_SOCKET_READABLE) != 0;
}

/* Returns once the server has failed, or PostgreSQL is shutting down. */
static void
watch_server(int output)
{
    TimestampTz deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), GS_SERVER_START_MS);

    while (!ShutdownRequestPending)
    {
        long left_ms =
            running_since ? -1 : TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline);

        /* A backend that finds the server hung marks it as failed, and sets our latch. */
        if (running_since ? !gs_server_is_running() : left_ms == 0)
        {
            set_problem("the GPU server did not answer in time");
            return;
        }
        if (wait_for(output, left_ms) && !read_news(output))
            return;
    }
}

/* Returns whether the server is gone. */
static bool
try_to_reap(void)
{
    int status = 0;

    if (server_pid != 0 && waitpid(server_pid, &status, WNOHANG) != 0)
    {
        server_pid = 0;
        if (!inventory.problem[0] && !ShutdownRequestPending)
            set_problem("the GPU server ended: %s", wait_result_to_str(status));
    }
    return server_pid == 0;
}

/* Waits for EXIT_MS at most.  It runs during our own exit too, and so cannot use the latch. */
static void
kill_server(void)
{
    TimestampTz start = GetCurrentTimestamp();

    if (server_pid == 0 || was_killed)
        return;
    gs_server_mark_failed(server_pid);
    unlink(GS_SOCKET_PATH);
    kill(server_pid, SIGKILL);
    was_killed = true;
    while (!try_to_reap() && !TimestampDifferenceExceeds(start, GetCurrentTimestamp(), EXIT_MS))
        pg_usleep(EXIT_POLL_MS * 1000L);
}

/* While we stay, no other server starts.  Each would only get stuck in the same driver. */
static void
outlast_stuck_server(void)
{
    GsShared *shared = gs_shared();
    GsInventory stuck = inventory;

    (void) snprintf(
        stuck.problem, sizeof(stuck.problem),
        "the GPU server (PID %d) was killed but has not ended; it may be stuck in the driver",
        (int) server_pid);
    SpinLockAcquire(&shared->lock);
    shared->server.state = GS_SERVER_UNAVAILABLE;
    shared->server.inventory = stuck;
    SpinLockRelease(&shared->lock);
    ereport(LOG, errmsg("gpustr: the GPU is not in use: %s", stuck.problem));

    while (!ShutdownRequestPending && !try_to_reap())
        (void) wait_for(PGINVALID_SOCKET, STUCK_POLL_MS);
}

static void
publish_end(void)
{
    GsShared *shared = gs_shared();
    TimestampTz now = GetCurrentTimestamp();
    bool was_steady = running_since && TimestampDifferenceExceeds(running_since, now, STEADY_MS);

    SpinLockAcquire(&shared->lock);

    bool is_news = strcmp(shared->server.inventory.problem, inventory.problem) != 0;

    if (was_steady)
        shared->backoff_ms = 0;
    gs_server_back_off(shared, now);
    shared->server.state = running_since ? GS_SERVER_STOPPED : GS_SERVER_UNAVAILABLE;
    shared->server.inventory = inventory;
    shared->supervisor = NULL;
    SpinLockRelease(&shared->lock);

    if (is_news && inventory.problem[0])
        ereport(LOG, errmsg("gpustr: the GPU is not in use: %s", inventory.problem));
}

static void
at_exit(int code, Datum unused)
{
    kill_server();
    publish_end();
}

void
gpustr_supervisor_main(Datum unused)
{
    GsShared *shared = gs_shared();

    pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
    pqsignal(SIGHUP, SignalHandlerForConfigReload);
    BackgroundWorkerUnblockSignals();

    SpinLockAcquire(&shared->lock);

    bool is_first = shared->supervisor == NULL;

    if (is_first)
        shared->supervisor = MyLatch;
    SpinLockRelease(&shared->lock);
    if (!is_first)
        return;

    before_shmem_exit(at_exit, 0);

    int output = spawn_server();

    if (output >= 0)
        watch_server(output);
    kill_server();
    if (!try_to_reap())
        outlast_stuck_server();
}
