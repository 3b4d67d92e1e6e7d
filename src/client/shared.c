#include "postgres.h"

#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "client/shared.h"

/* Small enough for the spare room in shared memory, so the library need not be preloaded. */
GsShared *
gs_shared(void)
{
    static GsShared *shared;
    bool found;

    if (shared)
        return shared;

    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    shared = ShmemInitStruct("gpustr", sizeof(GsShared), &found);
    if (!found)
    {
        memset(shared, 0, sizeof(GsShared));
        SpinLockInit(&shared->lock);
        shared->stats_reset = GetCurrentTimestamp();
        for (int engine = 0; engine < GS_ENGINES; engine++)
            for (int counter = 0; counter < GS_COUNTERS; counter++)
                pg_atomic_init_u64(&shared->counters[engine][counter], 0);
    }
    LWLockRelease(AddinShmemInitLock);
    return shared;
}
