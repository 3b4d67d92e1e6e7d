/* The changes to an index that need its metapage: all those that take or free slots or blocks. */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "index/format1.h"
#include "index/free_list.h"
#include "index/space.h"

/* A tail's room doubles, so that a small index stays small, but by at most this many pages. */
#define GROWTH_PAGES_MAX 256

/* Tells readers that the headers they remember may be out of date, once the metapage is stored. */
static void
begin_edition(GsIndex *index)
{
    if (!gs_is_format1(index))
        index->edition = gs_random_id();
}

/* Stores the metapage, and the header if there is one, in one WAL record.  Unlocks both. */
static void
commit(const GsFreeList *list, Buffer header, const GsHandle *handle)
{
    GenericXLogState *record = GenericXLogStart(list->index->relation);

    gs_free_list_store(record, list);
    if (handle)
        gs_header_store(record, header, handle);
    GenericXLogFinish(record);
    if (handle)
        UnlockReleaseBuffer(header);
    UnlockReleaseBuffer(list->buffer);
}

/*
 * Adds extents for "pages" more pages.  "most" is all that the segment may yet need.
 *
 * A header has room for only GS_EXTENTS_MAX extents.  Until half of those are used, a free extent
 * of any length will do.  From then on each must be so long that the places left in the header are
 * enough for "most".
 */
static void
add_extents(GsFreeList *list, GsHandle *handle, uint32 pages, uint32 most)
{
    uint32 *count = &handle->segment.header.nextents;

    while (pages > 0)
    {
        if (*count == GS_EXTENTS_MAX)
            gs_segment_damaged(handle, "has too many extents");

        uint32 least =
            *count < GS_EXTENTS_MAX / 2 ? 1 : gs_divide_up(most, GS_EXTENTS_MAX - *count);
        GsExtent extent = gs_free_list_take(list, Max(pages, least), least);
        GsExtent *last = *count > 0 ? &handle->extents[*count - 1] : NULL;

        if (last && last->first + last->count == extent.first)
            last->count += extent.count;
        else
            handle->extents[(*count)++] = extent;
        pages -= Min(pages, extent.count);
        most -= extent.count;
    }
}

/* Gives the segment an empty slot, or else a new one, and returns its header locked. */
static Buffer
take_slot(GsFreeList *list, GsSegment *segment)
{
    GsIndex *index = list->index;
    GsMeta *meta = &index->meta;

    if (meta->empty_slot != GS_NO_SLOT)
    {
        GsHandle empty;
        Buffer header = gs_header_lock(&empty, index, meta->empty_slot, BUFFER_LOCK_EXCLUSIVE);

        if (empty.segment.header.nextents > 0 || !empty.segment.header.is_sealed)
            gs_segment_damaged(&empty, "is listed as empty, but is not");
        segment->slot = meta->empty_slot;
        meta->empty_slot = empty.segment.header.next_empty_slot;
        return header;
    }

    uint32 number = meta->nslots + 1;
    int group = pg_leftmost_one_pos32(number);

    if (group == GS_HEADER_GROUPS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("index \"%s\" cannot have more than %u segments",
                       RelationGetRelationName(index->relation), meta->nslots));
    if (number == 1U << group)
        meta->header_groups[group] = gs_free_list_take(list, number, number).first;
    segment->slot = meta->nslots++;
    return gs_page_claim(index, gs_header_block(index, segment->slot));
}

void
gs_open_tail(GsIndex *index)
{
    GsFreeList list;
    GsHandle tail;

    gs_free_list_lock(&list, index, BUFFER_LOCK_EXCLUSIVE);

    /* Another backend may have been first. */
    if (index->meta.open_slot != GS_NO_SLOT &&
        !gs_segment_read(index, index->meta.open_slot).header.is_sealed)
    {
        UnlockReleaseBuffer(list.buffer);
        return;
    }
    gs_handle_create(&tail, index);

    /*
     * Reusing an empty slot changes a header that readers may remember, and so needs a new edition.
     * Adding a slot does not, so an index that only gets inserts keeps its edition.
     */
    if (index->meta.empty_slot != GS_NO_SLOT || !gs_has_edition(index))
        begin_edition(index);

    Buffer header = take_slot(&list, &tail.segment);

    index->meta.open_slot = tail.segment.slot;
    commit(&list, header, &tail);
}

void
gs_grow_tail(GsIndex *index, uint32 slot, uint32 pages)
{
    GsFreeList list;
    GsHandle tail;

    gs_free_list_lock(&list, index, BUFFER_LOCK_EXCLUSIVE);

    Buffer header = gs_header_lock(&tail, index, slot, BUFFER_LOCK_EXCLUSIVE);
    uint32 reserved = gs_reserved_pages(&tail);

    Assert(pages <= index->meta.tail_pages);
    if (tail.segment.header.is_sealed || reserved >= pages)
    {
        UnlockReleaseBuffer(header);
        UnlockReleaseBuffer(list.buffer);
        return;
    }

    uint32 most = Max(gs_pages_wanted(index), pages) - reserved;
    uint32 growth = Min(reserved, GROWTH_PAGES_MAX);

    add_extents(&list, &tail, Max(pages - reserved, Min(growth, most)), most);
    commit(&list, header, &tail);
}

void
gs_reserve_pages(GsIndex *index, GsHandle *handle)
{
    GsFreeList list;

    gs_free_list_lock(&list, index, BUFFER_LOCK_EXCLUSIVE);
    Assert(!(index->meta.unlisted & GS_UNPUBLISHED));
    add_extents(&list, handle, handle->segment.header.pages, handle->segment.header.pages);
    index->meta.unlisted |= GS_UNPUBLISHED;
    commit(&list, InvalidBuffer, NULL);
}

/* Returns the slot's header locked. */
static Buffer
vacate_slot(GsFreeList *list, uint32 slot)
{
    GsHandle old;
    Buffer header = gs_header_lock(&old, list->index, slot, BUFFER_LOCK_EXCLUSIVE);

    Assert(old.segment.header.is_sealed);
    for (uint32 i = 0; i < old.segment.header.nextents; i++)
        gs_free_list_give(list, old.extents[i]);
    for (uint32 i = 0; i < gs_tombstone_pages(&list->index->meta); i++)
        if (old.tombstones[i] != 0)
            gs_free_list_give(list, (GsExtent){old.tombstones[i], 1});
    return header;
}

void
gs_publish_segment(GsIndex *index, GsHandle *handle)
{
    GsSegment *segment = &handle->segment;
    GsFreeList list;

    gs_free_list_lock(&list, index, BUFFER_LOCK_EXCLUSIVE);

    Buffer header =
        segment->slot == GS_NO_SLOT ? take_slot(&list, segment) : vacate_slot(&list, segment->slot);

    begin_edition(index);
    segment->header.is_sealed = true;
    if (segment->header.entries > 0)
        index->meta.unlisted &= ~GS_UNPUBLISHED;
    else
    {
        segment->header.next_empty_slot = index->meta.empty_slot;
        index->meta.empty_slot = segment->slot;
    }
    commit(&list, header, handle);
}

/* One WAL record has the bitmap page and the header's count, so the two always agree. */
void
gs_store_tombstones(GsIndex *index, uint32 slot, uint32 number, const uint8 *bitmap, uint32 added)
{
    GsFreeList list;
    GsHandle now;

    gs_free_list_lock(&list, index, BUFFER_LOCK_EXCLUSIVE);

    Buffer header = gs_header_lock(&now, index, slot, BUFFER_LOCK_EXCLUSIVE);
    BlockNumber *block = &now.tombstones[number];
    bool is_new = *block == 0;

    if (is_new)
        *block = gs_is_format1(index) ? gs_format1_tombstone_block(&index->meta, slot, number)
                                      : gs_free_list_take(&list, 1, 1).first;

    Buffer buffer =
        is_new ? gs_page_claim(index, *block) : gs_page_lock(index, *block, BUFFER_LOCK_EXCLUSIVE);
    GenericXLogState *record = GenericXLogStart(index->relation);

    begin_edition(index);
    gs_free_list_store(record, &list);
    now.segment.header.dead_entries += added;
    gs_header_store(record, header, &now);

    Page page = gs_page_replace(record, buffer, GS_PAGE_TOMBSTONES, now.segment.id);

    gs_page_append(page, bitmap, GS_PAGE_ROOM);
    gs_page_finish(page);
    GenericXLogFinish(record);
    UnlockReleaseBuffer(buffer);
    UnlockReleaseBuffer(header);
    UnlockReleaseBuffer(list.buffer);
}

/* The extents that the metapage and the headers account for. */
typedef struct Claims
{
    GsExtent *extents;
    size_t count;
    size_t capacity;
} Claims;

static void
add_claim(Claims *claims, GsExtent extent)
{
    if (claims->count == claims->capacity)
    {
        claims->capacity *= 2;
        claims->extents = repalloc_huge(claims->extents, sizeof(GsExtent) * claims->capacity);
    }
    claims->extents[claims->count++] = extent;
}

static int
compare_extents(const void *a, const void *b)
{
    BlockNumber left = ((const GsExtent *) a)->first;
    BlockNumber right = ((const GsExtent *) b)->first;

    return (left > right) - (left < right);
}

/* In block order.  The last is all from meta.end_block on. */
static Claims
collect_claims(const GsFreeList *list)
{
    const GsIndex *index = list->index;
    const GsMeta *meta = &index->meta;
    Claims claims = {palloc(sizeof(GsExtent) * GS_EXTENTS_MAX), 0, GS_EXTENTS_MAX};
    GsHandle handle;

    add_claim(&claims, (GsExtent){GS_META_BLOCK, 1});
    add_claim(&claims, (GsExtent){meta->end_block, InvalidBlockNumber - meta->end_block});
    for (uint32 i = 0; i < meta->nfree; i++)
        add_claim(&claims, list->extents[i]);
    for (int group = 0; 1U << group <= meta->nslots; group++)
        add_claim(&claims, (GsExtent){meta->header_groups[group], 1U << group});
    for (uint32 slot = 0; slot < meta->nslots; slot++)
    {
        CHECK_FOR_INTERRUPTS();
        UnlockReleaseBuffer(gs_header_lock(&handle, index, slot, BUFFER_LOCK_SHARE));
        for (uint32 i = 0; i < handle.segment.header.nextents; i++)
            add_claim(&claims, handle.extents[i]);
        for (uint32 i = 0; i < gs_tombstone_pages(meta); i++)
            if (handle.tombstones[i] != 0)
                add_claim(&claims, (GsExtent){handle.tombstones[i], 1});
    }
    qsort(claims.extents, claims.count, sizeof(GsExtent), compare_extents);
    return claims;
}

/*
 * Inserts go on while the headers are read.  They free nothing, and take only blocks that our copy
 * of the metapage has as free.  So a block may appear among the claims twice, but the gaps between
 * the claims are exactly the blocks that were lost.
 */
void
gs_recover_space(GsIndex *index)
{
    GsFreeList list;
    BlockNumber covered = 0;

    gs_free_list_lock(&list, index, BUFFER_LOCK_SHARE);
    UnlockReleaseBuffer(list.buffer);
    if (index->meta.unlisted == 0)
        return;

    Claims claims = collect_claims(&list);

    gs_free_list_lock(&list, index, BUFFER_LOCK_EXCLUSIVE);
    index->meta.unlisted = 0;
    for (const GsExtent *next = claims.extents; next < claims.extents + claims.count; next++)
    {
        if (next->first > covered)
            gs_free_list_give(&list, (GsExtent){covered, next->first - covered});
        covered = Max(covered, next->first + next->count);
    }
    commit(&list, InvalidBuffer, NULL);
    pfree(claims.extents);
}

/* No block changes hands while the metapage is locked. */
void
gs_check_space(GsIndex *index)
{
    GsFreeList list;
    BlockNumber covered = 0;

    gs_free_list_lock(&list, index, BUFFER_LOCK_SHARE);

    Claims claims = collect_claims(&list);

    UnlockReleaseBuffer(list.buffer);
    for (const GsExtent *next = claims.extents; next < claims.extents + claims.count; next++)
    {
        if (next->first < covered)
            gs_index_damaged(index, next->first, "has two owners");
        if (next->first > covered && index->meta.unlisted == 0)
            gs_index_damaged(index, covered, "is neither free nor in use");
        covered = next->first + next->count;
    }
    pfree(claims.extents);
}
