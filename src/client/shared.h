/* What the backends of a cluster share: the GPU server's state, and the statistics. */
#ifndef GS_SHARED_H
#define GS_SHARED_H

#include "datatype/timestamp.h"
#include "port/atomics.h"
#include "storage/latch.h"
#include "storage/spin.h"

#include "engine/device.h"

/* Relative to the data directory, in a folder whose contents backups leave out. */
#define GS_SOCKET_PATH "pg_stat_tmp/gpustr.sock"

typedef enum GsServerState
{
    GS_SERVER_STOPPED, /* not needed yet, or it has failed */
    GS_SERVER_STARTING,
    GS_SERVER_RUNNING,
    GS_SERVER_UNAVAILABLE /* it could not start, or a failed one will not end */
} GsServerState;

typedef struct GsServerStatus
{
    GsServerState state;
    pid_t pid; /* 0 unless it is running */
    int64 starts;
    TimestampTz next_start; /* the earliest time for another attempt */
    GsInventory inventory;
} GsServerStatus;

typedef enum GsEngine
{
    GS_CPU,
    GS_GPU,
    GS_ENGINES
} GsEngine;

static inline const char *
gs_engine_name(GsEngine engine)
{
    return engine == GS_GPU ? "gpu" : "cpu";
}

/* In the order of gpustr_stats' columns. */
typedef enum GsCounter
{
    GS_BATCHES,
    GS_ROWS,
    GS_BYTES,
    GS_RECHECKS,
    GS_FAILURES,
    GS_COUNTERS
} GsCounter;

/* In the order of gpustr_recheck_stats' columns. */
typedef enum GsRecheckCounter
{
    GS_PAIRS_RECHECKED,
    GS_PAIRS_REJECTED,
    GS_COMPILATIONS,
    GS_RECHECK_COUNTERS
} GsRecheckCounter;

typedef struct GsShared
{
    slock_t lock; /* guards all but the counters */
    GsServerStatus server;
    Latch *supervisor;         /* NULL if there is none */
    TimestampTz last_progress; /* when the device last finished some work, for anyone */
    int backoff_ms;
    char last_refusal[GS_MESSAGE_SIZE];
    TimestampTz refusal_expiry;
    TimestampTz stats_reset;

    pg_atomic_uint64 counters[GS_ENGINES][GS_COUNTERS];
    pg_atomic_uint64 recheck_counters[GS_RECHECK_COUNTERS];
} GsShared;

/* For _PG_init.  Never fails: without room in shared memory, the process does without the GPU. */
extern void gs_set_up_shared_memory(void);

extern GsShared *gs_shared(void);

static inline void
gs_count(GsEngine engine, GsCounter counter, uint64 amount)
{
    pg_atomic_fetch_add_u64(&gs_shared()->counters[engine][counter], (int64) amount);
}

static inline void
gs_count_recheck(GsRecheckCounter counter)
{
    pg_atomic_fetch_add_u64(&gs_shared()->recheck_counters[counter], 1);
}

#endif
