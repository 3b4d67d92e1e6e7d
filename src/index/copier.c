/* Scans a table for an index build, and hands each row to a freezer. */
#include "postgres.h"

#include <math.h>

#include "access/tableam.h"
#include "access/xact.h"
#include "commands/progress.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "engine/codes/encode.h"
#include "index/copier.h"
#include "index/entry.h"

#define SAMPLE_BLOCKS 64

/*
 * A freezer holds a segment's text in buffers that grow by doubling, and then its encoded form too.
 * For each value it has a number and a state, which also double, and a packed number.
 */
#define MEMORY_PER_BYTE 3
#define MEMORY_PER_VALUE (2 * (sizeof(int64) + 1) + sizeof(int64))

typedef struct Sample
{
    GsCopier *copier;
    double entries;
    double bytes;
} Sample;

/* Each column of strings has its own encoder. */
static double
encoders_size(const GsIndex *index)
{
    return (double) gs_encoder_size() * index->records.nstrings;
}

void
gs_copier_share_memory(GsCopier *copier, int processes)
{
    const GsIndex *index = &copier->index;
    double for_text = maintenance_work_mem * 1024.0 / processes - encoders_size(index) -
                      (double) index->meta.entries_max * index->ncolumns * MEMORY_PER_VALUE;
    double pages = Min(for_text / MEMORY_PER_BYTE / GS_PAGE_ROOM, index->meta.tail_pages);

    copier->affordable_pages = (uint32) Max(pages, gs_first_pages(index));
}

GsCopier *
gs_copier_create(Relation table, Relation index, IndexInfo *info)
{
    GsCopier *copier = palloc(sizeof(GsCopier));

    *copier = (GsCopier){table, info, gs_index_open(index, NULL)};
    copier->index.is_being_built = true;
    copier->index.build_start = GetCurrentTimestamp();
    copier->freezer = gs_freezer_create(&copier->index);
    copier->row_context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr build", ALLOCSET_DEFAULT_SIZES);
    gs_copier_share_memory(copier, 1);
    return copier;
}

void
gs_copier_destroy(GsCopier *copier)
{
    gs_freezer_destroy(copier->freezer);
    MemoryContextDelete(copier->row_context);
    pfree(copier);
}

/*
 * Under CONCURRENTLY each of these scans takes its own snapshot.  That is safe, because no HOT
 * chain spans blocks.
 */
static double
scan_blocks(GsCopier *copier, GsExtent blocks, IndexBuildCallback callback, void *context)
{
    return table_index_build_range_scan(copier->table, copier->index.relation, copier->info, false,
                                        false, false, blocks.first, blocks.count, callback, context,
                                        NULL);
}

static void
sample_row(Relation index, ItemPointer row, Datum *values, bool *nulls, bool is_alive,
           void *context)
{
    Sample *sample = context;
    GsCopier *copier = sample->copier;
    MemoryContext caller = MemoryContextSwitchTo(copier->row_context);
    GsEntry entry;

    gs_entry_of_row(&copier->index, row, values, nulls, &entry);
    sample->entries++;
    sample->bytes += (double) gs_entry_size(&copier->index, &entry);
    MemoryContextSwitchTo(caller);
    MemoryContextReset(copier->row_context);
}

GsSegmentEstimate
gs_copier_estimate(GsCopier *copier, BlockNumber table_blocks)
{
    const GsMeta *meta = &copier->index.meta;
    uint32 count = Min(table_blocks, SAMPLE_BLOCKS);
    Sample sample = {copier};

    for (uint64 i = 0; i < count; i++)
        scan_blocks(copier, (GsExtent){i * table_blocks / count, 1}, sample_row, &sample);

    double encoders = encoders_size(&copier->index);
    double room = (double) gs_first_pages(&copier->index) * GS_PAGE_ROOM;

    if (sample.entries == 0)
        return (GsSegmentEstimate){INFINITY, encoders + MEMORY_PER_BYTE * room};

    double samples_per_segment = Min(meta->entries_max / sample.entries, room / sample.bytes);
    double memory_per_sample =
        sample.bytes * MEMORY_PER_BYTE + sample.entries * meta->ncolumns * MEMORY_PER_VALUE;

    return (GsSegmentEstimate){samples_per_segment * count,
                               encoders + samples_per_segment * memory_per_sample};
}

void
gs_copier_flush(GsCopier *copier)
{
    if (copier->entries > copier->published_entries)
        gs_freezer_publish(copier->freezer, GS_NO_SLOT);
    copier->published_entries = copier->entries;
}

static void
copy_row(Relation index, ItemPointer row, Datum *values, bool *nulls, bool is_alive, void *context)
{
    GsCopier *copier = context;
    MemoryContext caller = MemoryContextSwitchTo(copier->row_context);
    GsEntry entry;

    gs_entry_of_row(&copier->index, row, values, nulls, &entry);
    if (!gs_freezer_has_room(copier->freezer, &entry,
                             Min(gs_pages_wanted(&copier->index), copier->affordable_pages)))
    {
        gs_copier_flush(copier);

        /* With workers, the leader reports the sum of all. */
        if (!IsInParallelMode())
            pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE, copier->entries);
    }
    gs_freezer_add(copier->freezer, &entry);
    copier->entries++;
    MemoryContextSwitchTo(caller);
    MemoryContextReset(copier->row_context);
}

void
gs_copy_table(GsCopier *copier)
{
    /* Not synchronised with other scans, so that the entries are in heap order. */
    copier->table_rows += table_index_build_scan(copier->table, copier->index.relation,
                                                 copier->info, false, true, copy_row, copier, NULL);
}

void
gs_copy_blocks(GsCopier *copier, GsExtent blocks)
{
    if (blocks.first != copier->next_block)
        gs_copier_flush(copier);
    copier->table_rows += scan_blocks(copier, blocks, copy_row, copier);
    copier->next_block = blocks.first + blocks.count;
}
