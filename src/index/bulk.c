/* Extends and writes a new index's file through the storage manager. */
#include "postgres.h"

#include "access/xloginsert.h"
#include "storage/smgr.h"

#include "compat.h"
#include "index/bulk.h"
#include "index/free_list.h"

/*
 * The extent stays a hole in the file until its pages are written, so it is those writes that
 * report a full disk.  Any new blocks before it are for headers.  Those are written later from
 * shared buffers, where running out of space would be worse, and so they are allocated now.
 */
static void
extend_file(Relation relation, GsExtent extent)
{
    static GsAlignedPage zeros;

    for (BlockNumber block = RelationGetNumberOfBlocks(relation); block < extent.first; block++)
        smgrextend(RelationGetSmgr(relation), MAIN_FORKNUM, block, zeros.data, true);
    smgrextend(RelationGetSmgr(relation), MAIN_FORKNUM, extent.first + extent.count - 1, zeros.data,
               true);
}

/*
 * During a build, the file grows only under the metapage's lock.  There is no need to set
 * GS_UNPUBLISHED, since an index whose build failed is never used.
 */
void
gs_bulk_reserve(GsIndex *index, GsHandle *handle)
{
    GsHeader *header = &handle->segment.header;
    GsFreeList list;

    gs_free_list_lock(&list, index, BUFFER_LOCK_EXCLUSIVE);
    Assert(index->is_being_built && index->meta.nfree == 0);
    handle->extents[0] = gs_free_list_take(&list, header->pages, header->pages);
    header->nextents = 1;
    extend_file(index->relation, handle->extents[0]);

    GenericXLogState *record = GenericXLogStart(index->relation);

    gs_free_list_store(record, &list);
    GenericXLogFinish(record);
    UnlockReleaseBuffer(list.buffer);
}

void
gs_bulk_write(const GsIndex *index, Page page)
{
    Relation relation = index->relation;
    BlockNumber block = gs_page_stamp(page)->block;

    gs_page_finish(page);
    if (RelationNeedsWAL(relation))
        log_newpage(&gs_relation_locator(relation), MAIN_FORKNUM, block, page, true);
    PageSetChecksumInplace(page, block);
    smgrwrite(RelationGetSmgr(relation), MAIN_FORKNUM, block, page, true);
}

void
gs_bulk_finish(const GsIndex *index)
{
    if (!RelationUsesLocalBuffers(index->relation))
        smgrimmedsync(RelationGetSmgr(index->relation), MAIN_FORKNUM);
}
