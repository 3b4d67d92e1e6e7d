/*
 * Reads segments into images and sends them to the GPU server, with parallel workers if there are
 * many.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/parallel.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "client/paths.h"
#include "compat.h"
#include "search/load.h"
#include "settings.h"

/* A worker takes as long to start as this much does to read. */
#define BYTES_PER_WORKER (8000 * GS_PAGE_ROOM)

#define TASK_KEY 1
#define NO_COLUMN (-1)

typedef struct Order
{
    Oid index;
    uint64 wanted;
    int entries_column; /* if set, the one that is wanted, as GS_IMAGE_ENTRIES in any case */
    bool insists;
    uint64 largest_image; /* when the order was made */
} Order;

typedef struct Task
{
    Order order;
    uint32 nslots;
    pg_atomic_uint32 next;
    pg_atomic_uint32 outcome; /* anything but GS_DONE stops all the loaders */
    uint32 slots[FLEXIBLE_ARRAY_MEMBER];
} Task;

typedef struct Loader
{
    const Order *order;
    GsIndex index;
    GsConnection *connection;
} Loader;

PGDLLEXPORT void gpustr_load_main(dsm_segment *memory, shm_toc *contents);

/* The server reuses a buffer only for a request of the same size, so we keep to a few sizes. */
static bool
make_room(Loader *loader, uint64 size)
{
    GsConnection *connection = loader->connection;

    if (connection->buffer && connection->size >= size)
        return true;
    gs_connection_close(connection);
    return gs_connection_open(connection, pg_nextpower2_64(Max(size, 1)), 0,
                              loader->order->insists || gs_engine == GS_ENGINE_GPU);
}

/* The image's block is at the start of the buffer. */
static GsOutcome
keep(Loader *loader, GsSegmentName name, const GsImage *image)
{
    GsRequest request = gs_request_about(loader->index.relation, GS_REQUEST_KEEP);

    request.keep.name = name;
    request.keep.image = *image;
    request.keep.insists = loader->order->insists;
    if (!gs_connection_ask(loader->connection, &request))
        return GS_FAILED;
    return loader->connection->reply.is_kept ? GS_DONE : GS_NO_ROOM;
}

static GsOutcome
load_entries(Loader *loader, const GsSegment *segment, int column)
{
    GsImage image;

    if (!make_room(loader, gs_entries_image_size(segment, column)))
        return GS_FAILED;
    if (!gs_read_entries_image(&loader->index, segment, column, loader->connection->buffer, &image))
        return GS_REPLACED;
    return keep(loader, gs_entries_name(segment, column), &image);
}

/* A lone image is read straight into the buffer.  Several are read together, and copied there. */
static GsOutcome
load_together(Loader *loader, const GsSegment *segment, uint64 wanted)
{
    uint64 size = gs_images_size_max(&loader->index, segment, wanted, 0);
    bool is_lone = pg_popcount64(wanted) == 1;
    GsPlacedImage images[GS_TIDS_IMAGE + 1];
    GsSegmentName name = gs_segment_name(segment);

    if (is_lone && !make_room(loader, size))
        return GS_FAILED;

    void *memory =
        is_lone ? loader->connection->buffer : MemoryContextAllocHuge(CurrentMemoryContext, size);
    GsOutcome outcome =
        gs_read_images(&loader->index, segment, wanted, 0, memory, images) ? GS_DONE : GS_REPLACED;

    for (int number = -1; outcome == GS_DONE && gs_next_image(wanted, &number);)
    {
        const GsPlacedImage *placed = &images[number];

        name.image = number;
        if (!make_room(loader, gs_image_size(&placed->image)))
            outcome = GS_FAILED;
        else
        {
            if (!is_lone)
                memcpy(loader->connection->buffer, placed->block, gs_image_size(&placed->image));
            outcome = keep(loader, name, &placed->image);
        }
    }
    if (!is_lone)
        pfree(memory);
    return outcome;
}

static GsOutcome
load_segment(Loader *loader, uint32 slot)
{
    const Order *order = loader->order;
    GsSegment segment = gs_segment_read(&loader->index, slot);
    GsOutcome outcome = GS_DONE;

    if (segment.header.entries == 0)
        return GS_DONE;
    if (order->entries_column != NO_COLUMN)
        return load_entries(loader, &segment, order->entries_column);

    /* Each of a tail's pages has a part of every image. */
    if (!segment.header.is_frozen)
        return load_together(loader, &segment, order->wanted);
    for (int number = -1; outcome == GS_DONE && gs_next_image(order->wanted, &number);)
        outcome = load_together(loader, &segment, GS_WANT(number));
    return outcome;
}

/* False if it got no buffer, and so left the work to others. */
static bool
work_on(Task *task, Relation relation)
{
    Loader loader = {&task->order, gs_index_open(relation, NULL), gs_connection_create()};
    bool has_buffer = make_room(&loader, task->order.largest_image);

    gs_index_read_in_bulk(&loader.index);
    while (has_buffer && pg_atomic_read_u32(&task->outcome) == GS_DONE)
    {
        uint32 number = pg_atomic_fetch_add_u32(&task->next, 1);
        GsOutcome outcome = GS_REPLACED;

        if (number >= task->nslots)
            break;
        while (outcome == GS_REPLACED)
            outcome = load_segment(&loader, task->slots[number]);
        if (outcome != GS_DONE)
            pg_atomic_write_u32(&task->outcome, outcome);
    }
    gs_connection_close(loader.connection);
    return has_buffer;
}

void
gpustr_load_main(dsm_segment *memory, shm_toc *contents)
{
    Task *task = shm_toc_lookup(contents, TASK_KEY, false);
    Relation index = index_open(task->order.index, AccessShareLock);

    (void) work_on(task, index);
    index_close(index, AccessShareLock);
}

static GsOutcome
run_task(Task *task, Relation index, List *slots, const Order *order, ParallelContext *parallel)
{
    ListCell *cell;

    *task = (Task){*order, list_length(slots)};
    pg_atomic_init_u32(&task->next, 0);
    pg_atomic_init_u32(&task->outcome, GS_DONE);
    foreach(cell, slots)
        task->slots[foreach_current_index(cell)] = lfirst_int(cell);
    if (parallel)
        LaunchParallelWorkers(parallel);

    bool took_part = work_on(task, index);

    if (parallel)
        WaitForParallelWorkersToFinish(parallel);
    return took_part || pg_atomic_read_u32(&task->next) > 0 ? pg_atomic_read_u32(&task->outcome)
                                                            : GS_FAILED;
}

/* Sets the order's largest image, and returns the size of them all. */
static uint64
measure(Relation relation, List *slots, Order *order)
{
    GsIndex index = gs_index_open(relation, NULL);
    bool is_for_search = order->entries_column != NO_COLUMN;
    uint64 total = 0;
    ListCell *cell;

    foreach(cell, slots)
    {
        GsSegment segment = gs_segment_read(&index, lfirst_int(cell));

        for (int number = -1; segment.header.entries > 0 && gs_next_image(order->wanted, &number);)
        {
            uint64 size = is_for_search ? gs_entries_image_size(&segment, number)
                                        : gs_images_size_max(&index, &segment, GS_WANT(number), 0);

            order->largest_image = Max(order->largest_image, size);
            total += size;
        }
    }
    return total;
}

static GsOutcome
load(Relation index, List *slots, Order order)
{
    Size size = offsetof(Task, slots) + sizeof(uint32) * list_length(slots);
    uint64 bytes = measure(index, slots, &order);
    int workers = Min(bytes / BYTES_PER_WORKER, max_parallel_workers_per_gather);

    if (workers == 0 || IsInParallelMode() || RelationUsesLocalBuffers(index) ||
        !ActiveSnapshotSet())
        return run_task(palloc(size), index, slots, &order, NULL);

    EnterParallelMode();

    ParallelContext *parallel =
        CreateParallelContext(gs_library_path(), "gpustr_load_main", workers);

    shm_toc_estimate_chunk(&parallel->estimator, size);
    shm_toc_estimate_keys(&parallel->estimator, 1);
    InitializeParallelDSM(parallel);

    Task *task = shm_toc_allocate(parallel->toc, size);

    shm_toc_insert(parallel->toc, TASK_KEY, task);

    GsOutcome outcome = run_task(task, index, slots, &order, parallel);

    DestroyParallelContext(parallel);
    ExitParallelMode();
    return outcome;
}

GsOutcome
gs_load_images(Relation index, List *slots, uint64 wanted, bool insists)
{
    return load(index, slots, (Order){RelationGetRelid(index), wanted, NO_COLUMN, insists});
}

GsOutcome
gs_load_entries(Relation index, List *slots, int column)
{
    return load(index, slots, (Order){RelationGetRelid(index), GS_WANT(column), column});
}
