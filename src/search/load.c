/*
 * Reads segments into images and sends them to the GPU server, with parallel workers if there are
 * many.  A search offers each segment first, so that it reads none only to have it refused.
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
#include "search/family.h"
#include "search/load.h"
#include "settings.h"

/* Starting a worker takes about as long as reading this much. */
#define BYTES_PER_WORKER (8000 * GS_PAGE_ROOM)

#define TASK_KEY 1
#define NO_COLUMN (-1)

/* What to load, from each of a task's slots. */
typedef struct Order
{
    Oid index;
    GsWanted wanted;
    int entries_column; /* for a search: its column, with labels expanded; else NO_COLUMN */
    bool insists;
    uint64 family;        /* as in GsRequest */
    uint64 largest_image; /* as measured beforehand, to size the buffers */
} Order;

typedef struct Task
{
    Order order;
    uint32 nslots;
    pg_atomic_uint32 next;
    pg_atomic_uint32 outcome; /* anything but GS_DONE stops all the loaders */
    pg_atomic_uint64 least_birth;
    uint32 slots[FLEXIBLE_ARRAY_MEMBER];
} Task;

typedef struct Loader
{
    const Order *order;
    GsIndex index;
    GsConnection *connection;
    uint64 least_birth; /* set by a refusal */
} Loader;

typedef struct Candidate
{
    uint32 slot;
    uint64 birth;
} Candidate;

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

static GsOutcome
ask_for_room(Loader *loader, GsRequest *request)
{
    const GsReply *reply = &loader->connection->reply;

    request->keep.insists = loader->order->insists;
    request->keep.family = loader->order->family;
    if (!gs_connection_ask(loader->connection, request))
        return GS_FAILED;
    if (reply->is_kept)
        return GS_DONE;

    /* Only a newer segment can fare better, and only by pushing out an older one. */
    uint64 birth = Max(request->keep.name.id[0], reply->oldest_birth);

    loader->least_birth = birth + (birth < PG_UINT64_MAX);
    return GS_NO_ROOM;
}

/* The image's block is at the start of the buffer. */
static GsOutcome
keep(Loader *loader, GsSegmentName name, const GsImage *image)
{
    GsRequest request = gs_request_about(loader->index.relation, GS_REQUEST_KEEP);

    request.keep.name = name;
    request.keep.image = *image;
    return ask_for_room(loader, &request);
}

static bool
expands_labels(const Order *order, const GsSegment *segment)
{
    return order->entries_column != NO_COLUMN && (segment->labelled & 1U << order->entries_column);
}

static GsWanted
only_image(const Order *order, int number)
{
    return (GsWanted){GS_WANT(number), order->wanted.decoded};
}

static uint64
image_size(const Loader *loader, const GsSegment *segment, int number)
{
    return expands_labels(loader->order, segment)
               ? gs_entries_image_size(segment, number)
               : gs_images_size_max(&loader->index, segment, only_image(loader->order, number), 0);
}

static GsOutcome
offer(Loader *loader, const GsSegment *segment)
{
    GsRequest request = gs_request_about(loader->index.relation, GS_REQUEST_OFFER);

    request.keep.name = gs_segment_name(segment);
    for (int number = -1; gs_next_image(loader->order->wanted.images, &number);)
        request.keep.offered_size += image_size(loader, segment, number);
    return ask_for_room(loader, &request);
}

static GsOutcome
load_entries(Loader *loader, const GsSegment *segment, int column)
{
    GsImage image;

    if (!make_room(loader, gs_entries_image_size(segment, column)))
        return GS_FAILED;
    if (!gs_read_entries_image(&loader->index, segment, column, loader->connection->buffer, &image))
        return GS_REPLACED;
    return keep(loader, gs_entries_name(segment, column, false), &image);
}

/* A lone image is read straight into the buffer.  Several are read together, and copied there. */
static GsOutcome
load_together(Loader *loader, const GsSegment *segment, GsWanted wanted)
{
    uint64 size = gs_images_size_max(&loader->index, segment, wanted, 0);
    bool is_lone = pg_popcount64(wanted.images) == 1;
    GsPlacedImage images[GS_TIDS_IMAGE + 1];
    GsSegmentName name = gs_segment_name(segment);

    if (is_lone && !make_room(loader, size))
        return GS_FAILED;

    void *memory =
        is_lone ? loader->connection->buffer : MemoryContextAllocHuge(CurrentMemoryContext, size);
    GsOutcome outcome =
        gs_read_images(&loader->index, segment, wanted, 0, memory, images) ? GS_DONE : GS_REPLACED;

    for (int number = -1; outcome == GS_DONE && gs_next_image(wanted.images, &number);)
    {
        const GsPlacedImage *placed = &images[number];

        name.image = gs_image_name(number, segment->coded & wanted.decoded);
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
    if (!order->insists)
        outcome = offer(loader, &segment);
    if (outcome != GS_DONE)
        return outcome;
    if (expands_labels(order, &segment))
        return load_entries(loader, &segment, order->entries_column);

    /* Each of a tail's pages has a part of every image, so they are all read in one pass. */
    if (!segment.header.is_frozen)
        return load_together(loader, &segment, order->wanted);
    for (int number = -1; outcome == GS_DONE && gs_next_image(order->wanted.images, &number);)
        outcome = load_together(loader, &segment, only_image(order, number));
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
        if (outcome == GS_NO_ROOM)
            pg_atomic_write_u64(&task->least_birth, loader.least_birth);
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
run_task(Task *task, Relation index, List *slots, const Order *order, ParallelContext *parallel,
         uint64 *least_birth)
{
    ListCell *cell;

    *task = (Task){*order, list_length(slots)};
    pg_atomic_init_u32(&task->next, 0);
    pg_atomic_init_u32(&task->outcome, GS_DONE);
    pg_atomic_init_u64(&task->least_birth, 0);
    foreach(cell, slots)
        task->slots[foreach_current_index(cell)] = lfirst_int(cell);
    if (parallel)
        LaunchParallelWorkers(parallel);

    bool took_part = work_on(task, index);

    if (parallel)
        WaitForParallelWorkersToFinish(parallel);
    *least_birth = Max(*least_birth, pg_atomic_read_u64(&task->least_birth));
    return took_part || pg_atomic_read_u32(&task->next) > 0 ? pg_atomic_read_u32(&task->outcome)
                                                            : GS_FAILED;
}

static int
compare_births(const void *a, const void *b)
{
    uint64 left = ((const Candidate *) a)->birth;
    uint64 right = ((const Candidate *) b)->birth;

    return (left < right) - (left > right);
}

/* Returns the slots that have entries, the newest first.  Adds up their images' sizes. */
static List *
measure(const Loader *loader, List *slots, uint64 *largest, uint64 *total)
{
    Candidate *candidates = palloc(sizeof(Candidate) * list_length(slots));
    int count = 0;
    List *sorted = NIL;
    ListCell *cell;

    foreach(cell, slots)
    {
        GsSegment segment = gs_segment_read(&loader->index, lfirst_int(cell));

        if (segment.header.entries == 0)
            continue;
        candidates[count++] = (Candidate){segment.slot, gs_segment_birth(&segment)};
        for (int number = -1; gs_next_image(loader->order->wanted.images, &number);)
        {
            uint64 size = image_size(loader, &segment, number);

            *largest = Max(*largest, size);
            *total += size;
        }
    }
    qsort(candidates, count, sizeof(Candidate), compare_births);
    for (int i = 0; i < count; i++)
        sorted = lappend_int(sorted, (int) candidates[i].slot);
    pfree(candidates);
    return sorted;
}

static uint64
family_of(Relation index)
{
    Oid root = gs_family_of(index);

    return OidIsValid(root) ? (uint64) MyDatabaseId << 32 | root : 0;
}

/* If the newest segment would be refused, no buffer or worker is needed. */
static GsOutcome
offer_first(Loader *loader, uint32 slot)
{
    GsSegment segment = gs_segment_read(&loader->index, slot);

    if (segment.header.entries == 0)
        return GS_DONE;
    loader->connection = gs_connection_create();

    GsOutcome outcome = gs_connection_connect(loader->connection, gs_engine == GS_ENGINE_GPU)
                            ? offer(loader, &segment)
                            : GS_FAILED;

    gs_connection_close(loader->connection);
    return outcome;
}

static GsOutcome
run_order(Relation index, List *slots, const Order *order, uint64 bytes, uint64 *least_birth)
{
    Size size = offsetof(Task, slots) + sizeof(uint32) * list_length(slots);
    int workers = Min(bytes / BYTES_PER_WORKER, max_parallel_workers_per_gather);

    if (workers == 0 || IsInParallelMode() || RelationUsesLocalBuffers(index) ||
        !ActiveSnapshotSet())
        return run_task(palloc(size), index, slots, order, NULL, least_birth);

    EnterParallelMode();

    ParallelContext *parallel =
        CreateParallelContext(gs_library_path(), "gpustr_load_main", workers);

    shm_toc_estimate_chunk(&parallel->estimator, size);
    shm_toc_estimate_keys(&parallel->estimator, 1);
    InitializeParallelDSM(parallel);

    Task *task = shm_toc_allocate(parallel->toc, size);

    shm_toc_insert(parallel->toc, TASK_KEY, task);

    GsOutcome outcome = run_task(task, index, slots, order, parallel, least_birth);

    DestroyParallelContext(parallel);
    ExitParallelMode();
    return outcome;
}

static GsOutcome
load(Relation index, List *slots, Order order, uint64 *least_birth)
{
    Loader loader = {&order, gs_index_open(index, NULL)};
    GsOutcome outcome = GS_DONE;
    uint64 bytes = 0;

    order.family = family_of(index);
    slots = measure(&loader, slots, &order.largest_image, &bytes);
    if (slots && !order.insists)
        outcome = offer_first(&loader, linitial_int(slots));
    if (outcome == GS_DONE)
        outcome = run_order(index, slots, &order, bytes, least_birth);
    *least_birth = outcome == GS_FAILED ? PG_UINT64_MAX : Max(*least_birth, loader.least_birth);
    return outcome;
}

GsOutcome
gs_load_images(Relation index, List *slots, GsWanted wanted, bool insists, uint64 *least_birth)
{
    return load(index, slots, (Order){RelationGetRelid(index), wanted, NO_COLUMN, insists},
                least_birth);
}

GsOutcome
gs_load_entries(Relation index, List *slots, int column, bool decodes, uint64 *least_birth)
{
    GsWanted wanted = {GS_WANT(column), (uint32) decodes << column};

    return load(index, slots, (Order){RelationGetRelid(index), wanted, column}, least_birth);
}
