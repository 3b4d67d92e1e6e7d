/*
 * Starts the GPU server's supervisor on demand, and reads the state that it publishes.  No wait
 * here is without a limit, since the supervisor may never start.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "client/paths.h"
#include "client/server.h"
#include "protocol/protocol.h"
#include "settings.h"

/* Nothing reports a supervisor that cannot be forked or cannot load gpustr, hence a timeout. */
#define SUPERVISOR_START_MS 5000

#define NO_SLOT_RETRY_MS 1000
#define MIN_BACKOFF_MS 100
#define MAX_BACKOFF_MS 60000
#define POLL_MS 2

static bool
register_supervisor(void)
{
    BackgroundWorker worker = {.bgw_name = "gpustr supervisor",
                               .bgw_type = "gpustr supervisor",
                               .bgw_flags = BGWORKER_SHMEM_ACCESS,
                               .bgw_start_time = BgWorkerStart_ConsistentState,
                               .bgw_restart_time = BGW_NEVER_RESTART,
                               .bgw_library_name = "gpustr",
                               .bgw_function_name = "gpustr_supervisor_main"};

    /* Before PostgreSQL 17 the full path may not fit, and dynamic_library_path has to find us. */
    if (strlen(gs_library_path()) < sizeof(worker.bgw_library_name))
        strlcpy(worker.bgw_library_name, gs_library_path(), sizeof(worker.bgw_library_name));
    return RegisterDynamicBackgroundWorker(&worker, NULL);
}

void
gs_server_back_off(GsShared *shared, TimestampTz now)
{
    shared->backoff_ms = Max(Min(shared->backoff_ms * 2, MAX_BACKOFF_MS), MIN_BACKOFF_MS);
    shared->server.next_start = TimestampTzPlusMilliseconds(now, shared->backoff_ms);
}

static void
start_if_due(GsShared *shared)
{
    static const GsInventory no_supervisor = {
        .problem = "the background worker that supervises the GPU server did not start"};
    static const GsInventory no_slot = {
        .problem = "no background worker slot is free; raise max_worker_processes"};
    TimestampTz now = GetCurrentTimestamp();

    SpinLockAcquire(&shared->lock);

    bool is_due = !shared->supervisor && now >= shared->server.next_start;
    bool never_started = is_due && shared->server.state == GS_SERVER_STARTING;

    if (never_started)
    {
        shared->server.state = GS_SERVER_UNAVAILABLE;
        shared->server.inventory = no_supervisor;
        shared->backoff_ms = Max(shared->backoff_ms, SUPERVISOR_START_MS / 2);
        gs_server_back_off(shared, now);
    }
    else if (is_due)
    {
        shared->server.state = GS_SERVER_STARTING;
        shared->server.next_start = TimestampTzPlusMilliseconds(now, SUPERVISOR_START_MS);
    }
    SpinLockRelease(&shared->lock);

    if (never_started)
        ereport(LOG, errmsg("gpustr: the GPU is not in use: %s", no_supervisor.problem),
                errhidestmt(true));
    else if (is_due && !register_supervisor())
    {
        SpinLockAcquire(&shared->lock);
        if (!shared->supervisor)
        {
            shared->server.state = GS_SERVER_UNAVAILABLE;
            shared->server.next_start = TimestampTzPlusMilliseconds(now, NO_SLOT_RETRY_MS);
            shared->server.inventory = no_slot;
        }
        SpinLockRelease(&shared->lock);
    }
}

void
gs_server_request(bool wait, GsServerStatus *status)
{
    GsShared *shared = gs_shared();
    TimestampTz start = GetCurrentTimestamp();

    for (;;)
    {
        start_if_due(shared);
        SpinLockAcquire(&shared->lock);
        *status = shared->server;
        SpinLockRelease(&shared->lock);
        if (status->state == GS_SERVER_RUNNING || status->state == GS_SERVER_UNAVAILABLE)
            return;
        if (!wait || TimestampDifferenceExceeds(start, GetCurrentTimestamp(), GS_SERVER_START_MS))
            break;
        (void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, POLL_MS,
                         PG_WAIT_EXTENSION);
        ResetLatch(MyLatch);
        CHECK_FOR_INTERRUPTS();
    }
    if (!status->inventory.problem[0])
        strlcpy(status->inventory.problem, "the GPU server has not started yet", GS_MESSAGE_SIZE);
}

bool
gs_server_is_running(void)
{
    GsShared *shared = gs_shared();

    SpinLockAcquire(&shared->lock);
    bool is_running = shared->server.state == GS_SERVER_RUNNING;
    SpinLockRelease(&shared->lock);
    return is_running;
}

uint64
gs_server_resident_limit(void)
{
    GsShared *shared = gs_shared();

    SpinLockAcquire(&shared->lock);

    bool is_running = shared->server.state == GS_SERVER_RUNNING;
    uint64 limit = gs_memory_limit((uint64) gs_gpu_memory_mb << 20, &shared->server.inventory);

    SpinLockRelease(&shared->lock);
    if (gs_engine == GS_ENGINE_CPU || (gs_engine == GS_ENGINE_AUTO && !is_running))
        return 0;

    /* The default limit depends on the card, which is not known until the server has started. */
    return limit == 0 ? PG_UINT64_MAX : gs_resident_limit(limit);
}

bool
gs_server_progress(pid_t pid, TimestampTz *last_progress)
{
    GsShared *shared = gs_shared();

    SpinLockAcquire(&shared->lock);

    bool is_running = shared->server.pid == pid;

    *last_progress = shared->last_progress;
    SpinLockRelease(&shared->lock);
    return is_running;
}

void
gs_server_mark_failed(pid_t pid)
{
    GsShared *shared = gs_shared();

    SpinLockAcquire(&shared->lock);

    Latch *supervisor = shared->server.pid == pid ? shared->supervisor : NULL;

    if (supervisor)
    {
        shared->server.state = GS_SERVER_STOPPED;
        shared->server.pid = 0;
    }
    SpinLockRelease(&shared->lock);
    if (supervisor)
        SetLatch(supervisor);
}
