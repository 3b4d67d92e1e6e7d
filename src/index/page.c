/*
 * A page has two checksums, so that an insert need not read the text that is already there.
 * body_crc is extended by each append.  crc is recomputed each time, over the records and the
 * stamp.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"

#include "index/checksum.h"
#include "index/format1.h"
#include "index/page.h"

#define REINDEX_HINT "REINDEX it."

void
gs_index_damaged(const GsIndex *index, BlockNumber block, const char *what)
{
    ereport(ERROR, errcode(ERRCODE_INDEX_CORRUPTED),
            errmsg("index \"%s\" is damaged", RelationGetRelationName(index->relation)),
            errdetail("Block %u %s.", block, what), errhint(REINDEX_HINT));
}

void
gs_index_too_new(const GsIndex *index, const char *what, uint32 number)
{
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("index \"%s\" has %s %u, which this gpustr cannot read",
                   RelationGetRelationName(index->relation), what, number),
            errhint("Install a later gpustr, or " REINDEX_HINT));
}

/* An error context callback, since PostgreSQL's errors about a bad page name only its file. */
static void
name_index(void *relation)
{
    errcontext("while reading index \"%s\"", RelationGetRelationName((Relation) relation));
    if (geterrcode() == ERRCODE_DATA_CORRUPTED)
        errhint(REINDEX_HINT);
}

Buffer
gs_page_lock(const GsIndex *index, BlockNumber block, int mode)
{
    ErrorContextCallback context = {error_context_stack, name_index, index->relation};

    error_context_stack = &context;
    Buffer buffer =
        ReadBufferExtended(index->relation, MAIN_FORKNUM, block, RBM_NORMAL, index->strategy);
    error_context_stack = context.previous;
    LockBuffer(buffer, mode);
    return buffer;
}

static pg_crc32c
empty_crc(void)
{
    pg_crc32c crc;

    INIT_CRC32C(crc);
    return crc;
}

static pg_crc32c
final_crc(Page page)
{
    const GsStamp *stamp = gs_page_stamp(page);
    const char *upper = page + ((PageHeader) page)->pd_upper;

    return gs_extend_crc(stamp->body_crc ^ ((PageHeader) page)->pd_lower, upper,
                         (const char *) &stamp->body_crc - upper);
}

bool
gs_page_is_sound(Buffer buffer, GsPageKind kind, bool with_body)
{
    Page page = BufferGetPage(buffer);
    const PageHeaderData *header = (PageHeader) page;
    const GsStamp *stamp = gs_page_stamp(page);

    return header->pd_lower >= SizeOfPageHeaderData && header->pd_lower <= header->pd_upper &&
           header->pd_upper <= BLCKSZ - sizeof(GsStamp) && stamp->kind == kind &&
           stamp->block == BufferGetBlockNumber(buffer) && stamp->crc == final_crc(page) &&
           (!with_body || stamp->body_crc == gs_extend_crc(empty_crc(), gs_page_body(page),
                                                           gs_page_body_size(page)));
}

bool
gs_page_belongs_to(Page page, GsSegmentId id)
{
    return gs_is_same_id(gs_page_stamp(page)->id, id);
}

GsSegmentId
gs_random_id(void)
{
    GsSegmentId id;

    if (!pg_strong_random(&id, sizeof(id)))
        elog(ERROR, "could not generate a random segment id");
    return id;
}

/* Whether the limits leave room for any row, and keep every size within 32 bits. */
static bool
meta_is_possible(const GsIndex *index, const GsMeta *meta)
{
    if (meta->segment_pages < GS_SEGMENT_PAGES_MIN || meta->tail_pages < meta->segment_pages ||
        meta->tail_pages > MaxAllocSize / BLCKSZ || meta->entries_max == 0 ||
        gs_tombstone_pages(meta) > GS_TOMBSTONE_PAGES_MAX ||
        meta->value_max > gs_segment_room(meta) || meta->nfree > GS_FREE_EXTENTS_MAX ||
        meta->ncolumns != IndexRelationGetNumberOfAttributes(index->relation) ||
        meta->ncolumns > GS_COLUMNS_MAX)
        return false;
    for (uint32 column = 0; column < meta->ncolumns; column++)
        if (meta->types[column].kind == GS_STORED_NONE || meta->types[column].kind > GS_STORED_UUID)
            return false;
    return meta->version == 1 || meta->nslots < 1U << GS_HEADER_GROUPS;
}

Buffer
gs_meta_lock(GsIndex *index, int mode)
{
    Buffer buffer = gs_page_lock(index, GS_META_BLOCK, mode);
    GsMeta *meta = &index->meta;

    *meta = *(GsMeta *) gs_page_body(BufferGetPage(buffer));
    index->edition = gs_page_stamp(BufferGetPage(buffer))->id;
    if (meta->magic == GS_INDEX_MAGIC && meta->version > GS_INDEX_VERSION)
        gs_index_too_new(index, "format version", meta->version);
    if (gs_is_format1(index))
        gs_format1_complete_meta(meta);
    if (!gs_page_is_sound(buffer, GS_PAGE_META, true) || meta->magic != GS_INDEX_MAGIC ||
        !meta_is_possible(index, meta))
        gs_index_damaged(index, GS_META_BLOCK, "is not a valid metapage");
    return buffer;
}

GsIndex
gs_index_open(Relation relation, BufferAccessStrategy strategy)
{
    GsIndex index = {.relation = relation};

    UnlockReleaseBuffer(gs_meta_lock(&index, BUFFER_LOCK_SHARE));
    index.strategy = strategy;
    index.ncolumns = (int) index.meta.ncolumns;
    for (int column = 0; column < index.ncolumns; column++)
        index.types[column] =
            (GsStoredType){index.meta.types[column].kind, index.meta.types[column].scale};
    index.records = gs_record_layout(index.types, index.ncolumns);
    return index;
}

void
gs_index_read_in_bulk(GsIndex *index)
{
    if (!index->strategy && index->meta.end_block > NBuffers / 4)
        index->strategy = GetAccessStrategy(BAS_BULKREAD);
}

Buffer
gs_page_claim(const GsIndex *index, BlockNumber block)
{
    Relation relation = index->relation;

    LockRelationForExtension(relation, ExclusiveLock);
    for (BlockNumber size = RelationGetNumberOfBlocks(relation); size <= block; size++)
    {
        CHECK_FOR_INTERRUPTS();
        ReleaseBuffer(
            ReadBufferExtended(relation, MAIN_FORKNUM, P_NEW, RBM_NORMAL, index->strategy));
    }
    UnlockRelationForExtension(relation, ExclusiveLock);

    /* A reader of the segment that was here may have it pinned, so this must not wait for pins. */
    return ReadBufferExtended(relation, MAIN_FORKNUM, block, RBM_ZERO_AND_LOCK, index->strategy);
}

void
gs_page_init(Page page, GsPageKind kind, BlockNumber block, GsSegmentId id)
{
    PageInit(page, BLCKSZ, sizeof(GsStamp));
    *gs_page_stamp(page) =
        (GsStamp){.id = id, .kind = kind, .block = block, .body_crc = empty_crc()};
}

void
gs_page_append(Page page, const void *bytes, size_t size)
{
    GsStamp *stamp = gs_page_stamp(page);

    Assert(size <= PageGetExactFreeSpace(page));
    memcpy(page + ((PageHeader) page)->pd_lower, bytes, size);
    ((PageHeader) page)->pd_lower += size;
    stamp->body_crc = gs_extend_crc(stamp->body_crc, bytes, size);
}

void
gs_page_finish(Page page)
{
    gs_page_stamp(page)->crc = final_crc(page);
}

Page
gs_page_replace(GenericXLogState *record, Buffer buffer, GsPageKind kind, GsSegmentId id)
{
    Page page = GenericXLogRegisterBuffer(record, buffer, GENERIC_XLOG_FULL_IMAGE);

    gs_page_init(page, kind, BufferGetBlockNumber(buffer), id);
    return page;
}

void
gs_page_write(const GsIndex *index, Page page)
{
    Buffer buffer = gs_page_claim(index, gs_page_stamp(page)->block);
    GenericXLogState *record = GenericXLogStart(index->relation);

    gs_page_finish(page);
    memcpy(GenericXLogRegisterBuffer(record, buffer, GENERIC_XLOG_FULL_IMAGE), page, BLCKSZ);
    GenericXLogFinish(record);
    UnlockReleaseBuffer(buffer);
}
