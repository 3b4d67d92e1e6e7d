/* Finds room for GsShared, whether or not the library was preloaded. */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "client/shared.h"

static GsShared *shared;
static shmem_request_hook_type previous_request_hook;
static shmem_startup_hook_type previous_startup_hook;

GsShared *
gs_shared(void)
{
    Assert(shared);
    return shared;
}

static void
initialize(GsShared *state)
{
    memset(state, 0, sizeof(GsShared));
    SpinLockInit(&state->lock);
    state->stats_reset = GetCurrentTimestamp();
    for (int engine = 0; engine < GS_ENGINES; engine++)
        for (int counter = 0; counter < GS_COUNTERS; counter++)
            pg_atomic_init_u64(&state->counters[engine][counter], 0);
    for (int counter = 0; counter < GS_RECHECK_COUNTERS; counter++)
        pg_atomic_init_u64(&state->recheck_counters[counter], 0);
}

/* The caller holds AddinShmemInitLock. */
static void
find_or_allocate(void)
{
    bool found;

    shared = ShmemInitStruct("gpustr", sizeof(GsShared), &found);
    if (!found)
        initialize(shared);
}

static void
request_room(void)
{
    if (previous_request_hook)
        previous_request_hook();
    RequestAddinShmemSpace(CACHELINEALIGN(sizeof(GsShared)));
}

/* The postmaster calls this again after a crash, when it has made shared memory anew. */
static void
take_requested_room(void)
{
    if (previous_startup_hook)
        previous_startup_hook();
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    find_or_allocate();
    LWLockRelease(AddinShmemInitLock);
}

/* State of this process's own, in which the GPU server is unavailable and never due to start. */
static void
do_without(const ErrorData *error)
{
    static GsShared own;

    shared = &own;
    initialize(shared);
    shared->server.state = GS_SERVER_UNAVAILABLE;
    TIMESTAMP_NOEND(shared->server.next_start);
    strlcpy(shared->server.inventory.problem,
            error->sqlerrcode == ERRCODE_OUT_OF_MEMORY
                ? "no shared memory is left for gpustr; add it to shared_preload_libraries and "
                  "restart PostgreSQL"
                : "another version of gpustr has run in this cluster; restart PostgreSQL",
            GS_MESSAGE_SIZE);
}

/*
 * Shared memory has a little room to spare, unless the lock table has grown into it.
 * ShmemInitStruct reports that, or an entry of another size, only by an error.  It holds nothing by
 * then, so the error can be caught without a subtransaction.
 */
static void
take_spare_room(void)
{
    MemoryContext context = CurrentMemoryContext;

    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);

    /* An error zeroes InterruptHoldoffCount, but LWLockRelease below will decrement it. */
    uint32 holdoff_count = InterruptHoldoffCount;

    PG_TRY();
    {
        find_or_allocate();
    }
    PG_CATCH();
    {
        InterruptHoldoffCount = holdoff_count;
        MemoryContextSwitchTo(context);
        do_without(CopyErrorData());
        FlushErrorState();
    }
    PG_END_TRY();
    LWLockRelease(AddinShmemInitLock);
}

void
gs_set_up_shared_memory(void)
{
    if (!process_shared_preload_libraries_in_progress)
    {
        take_spare_room();
        return;
    }
    previous_request_hook = shmem_request_hook;
    shmem_request_hook = request_room;
    previous_startup_hook = shmem_startup_hook;
    shmem_startup_hook = take_requested_room;
}
