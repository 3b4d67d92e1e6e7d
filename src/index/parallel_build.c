/*
 * A parallel build.  Each process, the leader too, freezes and publishes the segments of its own
 * share of the table (shares.h), so nothing is merged.  The segments get their slots in the order
 * that they are finished, and the leader then puts those in heap order.
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "access/parallel.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "commands/progress.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "storage/spin.h"
#include "tcop/tcopprot.h"
#include "utils/snapmgr.h"

#include "client/paths.h"
#include "compat.h"
#include "index/parallel_build.h"
#include "index/shares.h"
#include "index/slot_order.h"

/*
 * A share should fill this many segments.  Only its last segment is short, so on average they are
 * then at least four fifths full.
 */
#define SEGMENTS_PER_SHARE 4

/* Reading this many blocks is worth a process, however few entries they yield. */
#define LONG_SHARE_BLOCKS (1024.0 * 1024 * 1024 / BLCKSZ)

/* The parts of the shared memory. */
enum
{
    KEY_TASK = 1,
    KEY_SHARES,
    KEY_USAGE,
    KEY_QUERY
};

typedef struct Totals
{
    int64 blocks;
    int64 entries;
    double table_rows;
    bool has_broken_hot_chain;
} Totals;

typedef struct Task
{
    Oid table;
    Oid index;
    bool is_concurrent;
    TimestampTz start;
    int processes;
    slock_t lock; /* for the totals */
    Totals totals;
} Task;

/* What one worker did, for EXPLAIN and pg_stat_statements. */
typedef struct Usage
{
    BufferUsage buffers;
    WalUsage wal;
} Usage;

typedef struct Division
{
    int processes;
    BlockNumber blocks;
    BlockNumber share_min;
} Division;

PGDLLEXPORT void gpustr_build_main(dsm_segment *memory, shm_toc *contents);

static void
report_progress(const Totals *totals)
{
    const int fields[] = {PROGRESS_SCAN_BLOCKS_DONE, PROGRESS_CREATEIDX_TUPLES_DONE};
    const int64 values[] = {totals->blocks, totals->entries};

    pgstat_progress_update_multi_param(lengthof(fields), fields, values);
}

static void
take_part(GsCopier *copier, shm_toc *contents)
{
    Task *task = shm_toc_lookup(contents, KEY_TASK, false);
    GsShares *shares = shm_toc_lookup(contents, KEY_SHARES, false);
    GsExtent blocks;

    gs_copier_share_memory(copier, task->processes);

    /* The leader's ParallelWorkerNumber is -1. */
    while (gs_shares_take(shares, ParallelWorkerNumber + 1, &blocks))
    {
        int64 entries = copier->entries;
        double table_rows = copier->table_rows;

        gs_copy_blocks(copier, blocks);

        SpinLockAcquire(&task->lock);
        task->totals.blocks += blocks.count;
        task->totals.entries += copier->entries - entries;
        task->totals.table_rows += copier->table_rows - table_rows;
        task->totals.has_broken_hot_chain |= copier->info->ii_BrokenHotChain;
        Totals totals = task->totals;
        SpinLockRelease(&task->lock);

        if (!IsParallelWorker())
            report_progress(&totals);
    }
    gs_copier_flush(copier);
}

void
gpustr_build_main(dsm_segment *memory, shm_toc *contents)
{
    const Task *task = shm_toc_lookup(contents, KEY_TASK, false);
    Usage *usage = (Usage *) shm_toc_lookup(contents, KEY_USAGE, false) + ParallelWorkerNumber;

    debug_query_string = shm_toc_lookup(contents, KEY_QUERY, false);
    pgstat_report_activity(STATE_RUNNING, debug_query_string);

    /* The leader holds these locks, and shares them with its workers. */
    LOCKMODE table_lock = task->is_concurrent ? ShareUpdateExclusiveLock : ShareLock;
    LOCKMODE index_lock = task->is_concurrent ? RowExclusiveLock : AccessExclusiveLock;
    Relation table = table_open(task->table, table_lock);
    Relation index = index_open(task->index, index_lock);
    IndexInfo *info = BuildIndexInfo(index);

    info->ii_Concurrent = task->is_concurrent;
    InstrStartParallelQuery();

    GsCopier *copier = gs_copier_create(table, index, info);

    copier->index.build_start = task->start;
    take_part(copier, contents);
    gs_copier_destroy(copier);
    InstrEndParallelQuery(&usage->buffers, &usage->wal);
    index_close(index, index_lock);
    table_close(table, table_lock);
}

/*
 * PostgreSQL's number of workers heeds the settings, the table's options and what is unsafe in
 * parallel.  It is lowered until each process has a long share, and memory for a segment.
 */
static Division
divide_table(GsCopier *leader)
{
    Relation table = leader->table;
    Division division = {1};

    /* Another kind of table may be unable to scan a range of blocks. */
    if (table->rd_tableam != GetHeapamTableAmRoutine() || IsInParallelMode() ||
        !ActiveSnapshotSet())
        return division;

    int workers = gs_planned_build_workers(table, leader->index.relation, leader->info);

    if (workers == 0)
        return division;
    division.blocks = RelationGetNumberOfBlocks(table);

    GsSegmentEstimate segment = gs_copier_estimate(leader, division.blocks);
    double affordable = floor(maintenance_work_mem * 1024.0 / segment.memory);

    division.share_min =
        (BlockNumber) Min(ceil(segment.blocks * SEGMENTS_PER_SHARE), LONG_SHARE_BLOCKS);
    division.processes = (int) Min(workers + 1U, division.blocks / division.share_min);
    division.processes = (int) Min(division.processes, affordable);
    return division;
}

static void *
add_part(ParallelContext *parallel, uint64 key, Size size)
{
    void *part = shm_toc_allocate(parallel->toc, size);

    shm_toc_insert(parallel->toc, key, part);
    return part;
}

static ParallelContext *
create_context(const GsCopier *leader, const Division *division)
{
    const char *query = debug_query_string ? debug_query_string : "";
    int workers = division->processes - 1;
    ParallelContext *parallel =
        CreateParallelContext(gs_library_path(), "gpustr_build_main", workers);
    const Size sizes[] = {[KEY_TASK] = sizeof(Task),
                          [KEY_SHARES] = gs_shares_size(division->processes),
                          [KEY_USAGE] = sizeof(Usage) * workers,
                          [KEY_QUERY] = strlen(query) + 1};

    for (int key = KEY_TASK; key <= KEY_QUERY; key++)
    {
        shm_toc_estimate_chunk(&parallel->estimator, sizes[key]);
        shm_toc_estimate_keys(&parallel->estimator, 1);
    }
    InitializeParallelDSM(parallel);

    Task *task = add_part(parallel, KEY_TASK, sizes[KEY_TASK]);

    *task = (Task){RelationGetRelid(leader->table), RelationGetRelid(leader->index.relation),
                   leader->info->ii_Concurrent, leader->index.build_start, division->processes};
    SpinLockInit(&task->lock);
    gs_shares_init(add_part(parallel, KEY_SHARES, sizes[KEY_SHARES]), division->processes,
                   division->blocks, division->share_min);
    add_part(parallel, KEY_USAGE, sizes[KEY_USAGE]);
    memcpy(add_part(parallel, KEY_QUERY, sizes[KEY_QUERY]), query, sizes[KEY_QUERY]);
    return parallel;
}

static void
collect_results(GsCopier *leader, ParallelContext *parallel)
{
    const Task *task = shm_toc_lookup(parallel->toc, KEY_TASK, false);
    Usage *usage = shm_toc_lookup(parallel->toc, KEY_USAGE, false);

    for (int i = 0; i < parallel->nworkers_launched; i++)
        InstrAccumParallelQuery(&usage[i].buffers, &usage[i].wal);
    leader->entries = leader->published_entries = task->totals.entries;
    leader->table_rows = task->totals.table_rows;
    leader->info->ii_BrokenHotChain |= task->totals.has_broken_hot_chain;
    report_progress(&task->totals);
}

bool
gs_copy_in_parallel(GsCopier *leader)
{
    Division division = divide_table(leader);

    if (division.processes < 2)
        return false;
    pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_TOTAL, division.blocks);
    EnterParallelMode();

    ParallelContext *parallel = create_context(leader, &division);

    LaunchParallelWorkers(parallel);
    ereport(DEBUG1, errmsg_internal("copying values to index \"%s\" with %d parallel workers",
                                    RelationGetRelationName(leader->index.relation),
                                    parallel->nworkers_launched));
    take_part(leader, parallel->toc);
    WaitForParallelWorkersToFinish(parallel);
    collect_results(leader, parallel);
    DestroyParallelContext(parallel);
    ExitParallelMode();
    gs_sort_slots(&leader->index);
    return true;
}
