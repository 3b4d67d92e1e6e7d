/* CREATE INDEX: copies the table's values into frozen segments, in heap order. */
#include "postgres.h"

#include "access/xloginsert.h"
#include "commands/progress.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pgstat.h"

#include "index/am.h"
#include "index/bulk.h"
#include "index/column_types.h"
#include "index/parallel_build.h"

/*
 * A segment has at most this many entries for each of its segment_pages.  That bounds the size of
 * its tombstone bitmap, and of the results of searching it.
 */
#define ENTRIES_PER_PAGE (BLCKSZ / 16)

static GsMeta
empty_meta(Relation index)
{
    uint32 segment_pages = gs_segment_pages_option(index);
    GsMeta meta = {.magic = GS_INDEX_MAGIC,
                   .version = GS_INDEX_VERSION,
                   .segment_pages = segment_pages,
                   .open_slot = GS_NO_SLOT,
                   .entries_max = segment_pages * ENTRIES_PER_PAGE,
                   .value_max = segment_pages * GS_PAGE_ROOM / 4,
                   .tail_pages = segment_pages * GS_SEGMENT_GROWTH,
                   .ncolumns = IndexRelationGetNumberOfAttributes(index),
                   .empty_slot = GS_NO_SLOT,
                   .end_block = GS_META_BLOCK + 1};

    /* PostgreSQL's own limit is the same, unless it was built with another. */
    if (meta.ncolumns > GS_COLUMNS_MAX)
        ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
                errmsg("a gpustr index cannot have more than %d columns", GS_COLUMNS_MAX));
    for (int column = 0; column < meta.ncolumns; column++)
    {
        GsStoredType type = gs_column_type(index, column);

        meta.types[column] = (GsColumnType){type.kind, type.scale};
    }
    return meta;
}

static void
write_first_page(Relation index, ForkNumber fork)
{
    GsMeta meta = empty_meta(index);
    Buffer buffer = ReadBufferExtended(index, fork, P_NEW, RBM_NORMAL, NULL);
    Page page = BufferGetPage(buffer);

    LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
    START_CRIT_SECTION();
    gs_page_init(page, GS_PAGE_META, GS_META_BLOCK, (GsSegmentId){{0}});
    gs_page_append(page, &meta, sizeof(meta));
    gs_page_finish(page);
    MarkBufferDirty(buffer);
    if (fork == INIT_FORKNUM || RelationNeedsWAL(index))
        log_newpage_buffer(buffer, true);
    END_CRIT_SECTION();
    UnlockReleaseBuffer(buffer);
}

IndexBuildResult *
gs_build(Relation table, Relation index, IndexInfo *info)
{
    IndexBuildResult *result = palloc(sizeof(IndexBuildResult));

    if (GetDatabaseEncoding() != PG_UTF8)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a gpustr index needs a database whose encoding is UTF8"));
    if (RelationGetNumberOfBlocks(index) != 0)
        elog(ERROR, "index \"%s\" already contains data", RelationGetRelationName(index));
    write_first_page(index, MAIN_FORKNUM);
    pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, GS_PHASE_COPYING);

    GsCopier *copier = gs_copier_create(table, index, info);

    if (!gs_copy_in_parallel(copier))
        gs_copy_table(copier);
    gs_copier_flush(copier);
    if (copier->entries > 0)
        gs_bulk_finish(&copier->index);
    result->heap_tuples = copier->table_rows;
    result->index_tuples = (double) copier->entries;
    gs_copier_destroy(copier);
    return result;
}

void
gs_build_empty(Relation index)
{
    write_first_page(index, INIT_FORKNUM);
}
