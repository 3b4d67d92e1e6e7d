/* Keeps an index of format 1 working: translates its headers, and manages its areas. */
#include "postgres.h"

#include "index/format1.h"
#include "index/free_list.h"
#include "index/visit.h"
#include "index/writer.h"

#define NO_AREA PG_UINT32_MAX
#define ENCODING_PLAIN 1

/* The body of a header page. */
typedef struct Header
{
    uint32 encoding;
    uint32 area; /* whose data pages it uses */
    uint32 is_sealed;
    uint32 pages;
    uint32 entries;
    uint32 dead_entries;
    uint32 dead_bytes;      /* only 0.1 reads this, to decide on compaction */
    uint32 tombstone_pages; /* a bit for each that has been written */
} Header;

void
gs_format1_complete_meta(GsMeta *meta)
{
    memset((char *) meta + GS_FORMAT1_META_SIZE, 0, sizeof(GsMeta) - GS_FORMAT1_META_SIZE);
    meta->tail_pages = meta->segment_pages;
    meta->entries_max = meta->segment_pages * (BLCKSZ / 16);
    meta->value_max = gs_segment_room(meta) / 4;
    meta->ncolumns = 1;
    meta->types[0].kind = GS_STORED_TEXT;
    meta->end_block = gs_format1_header_block(meta, meta->nslots);
}

static uint32
area_pages(const GsMeta *meta)
{
    return 1 + gs_tombstone_pages(meta) + meta->segment_pages;
}

BlockNumber
gs_format1_header_block(const GsMeta *meta, uint32 slot)
{
    return GS_META_BLOCK + 1 + slot * area_pages(meta);
}

BlockNumber
gs_format1_tombstone_block(const GsMeta *meta, uint32 slot, uint32 page)
{
    return gs_format1_header_block(meta, slot) + 1 + page;
}

/* An area's data pages are a segment's one extent. */
static void
set_area(GsHandle *handle, uint32 area)
{
    const GsMeta *meta = &handle->index->meta;

    handle->segment.header.nextents = area != NO_AREA;
    handle->extents[0] = (GsExtent){
        gs_format1_tombstone_block(meta, area, gs_tombstone_pages(meta)), meta->segment_pages};
}

static uint32
area_of(const GsHandle *handle)
{
    return handle->segment.header.nextents > 0
               ? handle->extents[0].first / area_pages(&handle->index->meta)
               : NO_AREA;
}

void
gs_format1_summarize(GsSegment *segment)
{
    segment->first_block = 0;
    segment->last_block = MaxBlockNumber;
    segment->columns[0] = (GsColumnSummary){
        PG_INT64_MIN, PG_INT64_MAX,
        segment->header.pages * GS_PAGE_ROOM - segment->header.entries * sizeof(GsTid),
        1 << GS_VALUE_KNOWN | 1 << GS_VALUE_NULL | 1 << GS_VALUE_UNDECIDED};
}

bool
gs_format1_load_header(GsHandle *handle, Page page)
{
    const GsMeta *meta = &handle->index->meta;
    const Header *header = gs_page_body(page);
    GsSegment *segment = &handle->segment;

    segment->header = (GsHeader){.is_sealed = header->is_sealed,
                                 .pages = header->pages,
                                 .entries = header->entries,
                                 .dead_entries = header->dead_entries};
    set_area(handle, header->area);
    gs_format1_summarize(segment);
    for (uint32 i = 0; i < gs_tombstone_pages(meta); i++)
        handle->tombstones[i] = header->tombstone_pages & 1U << i
                                    ? gs_format1_tombstone_block(meta, segment->slot, i)
                                    : 0;
    return header->encoding == ENCODING_PLAIN;
}

void
gs_format1_append_header(Page page, const GsHandle *handle)
{
    const GsHeader *from = &handle->segment.header;
    uint64 mean_size = from->pages * GS_PAGE_ROOM / Max(from->entries, 1);
    Header header = {ENCODING_PLAIN,
                     area_of(handle),
                     from->is_sealed,
                     from->pages,
                     from->entries,
                     from->dead_entries,
                     Min(from->dead_entries, from->entries) * mean_size};

    for (uint32 i = 0; i < gs_tombstone_pages(&handle->index->meta); i++)
        header.tombstone_pages |= (uint32) (handle->tombstones[i] != 0) << i;
    gs_page_append(page, &header, sizeof(header));
}

/* Adds a slot, whose empty segment is open and has the new area, or is sealed and has none. */
static void
add_slot(const GsFreeList *list, bool is_open)
{
    GsIndex *index = list->index;
    uint32 slot = index->meta.nslots++;
    BlockNumber block = gs_format1_header_block(&index->meta, slot);
    GsHandle empty;

    /* Block numbers must not wrap around within this area or the next. */
    if (gs_format1_header_block(&index->meta, slot + 2) < block)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("index \"%s\" cannot grow beyond %u blocks",
                       RelationGetRelationName(index->relation), MaxBlockNumber));
    gs_handle_create(&empty, index);
    empty.segment.header.is_sealed = !is_open;
    set_area(&empty, is_open ? slot : NO_AREA);

    Buffer header = gs_page_claim(index, block);
    GenericXLogState *record = GenericXLogStart(index->relation);

    gs_free_list_store(record, list);
    gs_header_store(record, header, &empty);
    GenericXLogFinish(record);
    UnlockReleaseBuffer(header);
}

/* No slot before meta.open_slot takes entries, but later ones may, once they are compacted. */
void
gs_format1_open_tail(GsIndex *index)
{
    GsMeta *meta = &index->meta;
    GsFreeList list;

    gs_free_list_lock(&list, index, BUFFER_LOCK_EXCLUSIVE);

    /* Another backend may have been first. */
    if (meta->nslots == 0 || gs_segment_read(index, meta->open_slot).header.is_sealed)
    {
        meta->open_slot = Min(meta->open_slot + 1, meta->nslots);
        if (meta->open_slot == meta->nslots)
            add_slot(&list, true);
        else
        {
            GenericXLogState *record = GenericXLogStart(index->relation);

            gs_free_list_store(record, &list);
            GenericXLogFinish(record);
        }
    }
    UnlockReleaseBuffer(list.buffer);
}

/*
 * Areas come only with slots, so the first compaction adds a slot and takes its area as the spare.
 * That slot stays empty and sealed for good.
 */
static uint32
get_spare_area(GsIndex *index)
{
    GsFreeList list;

    gs_free_list_lock(&list, index, BUFFER_LOCK_EXCLUSIVE);
    if (index->meta.spare_area == NO_AREA)
    {
        index->meta.spare_area = index->meta.nslots;
        add_slot(&list, false);
    }
    UnlockReleaseBuffer(list.buffer);
    return index->meta.spare_area;
}

/*
 * In one WAL record, gives a slot its new segment and sends inserts back to it.  A segment that has
 * no area takes over the old one's, and otherwise that becomes the spare.
 */
static void
replace_segment(GsIndex *index, GsHandle *handle)
{
    GsFreeList list;
    GsHandle old;

    gs_free_list_lock(&list, index, BUFFER_LOCK_EXCLUSIVE);

    Buffer header = gs_header_lock(&old, index, handle->segment.slot, BUFFER_LOCK_EXCLUSIVE);
    GenericXLogState *record = GenericXLogStart(index->relation);

    if (area_of(handle) == NO_AREA)
        set_area(handle, area_of(&old));
    else
        index->meta.spare_area = area_of(&old);
    index->meta.open_slot = Min(index->meta.open_slot, handle->segment.slot);
    gs_free_list_store(record, &list);
    gs_header_store(record, header, handle);
    GenericXLogFinish(record);
    UnlockReleaseBuffer(header);
    UnlockReleaseBuffer(list.buffer);
}

static void
copy_entry(const GsEntry *entry, void *writer)
{
    gs_writer_add(writer, entry);
}

void
gs_format1_compact(GsIndex *index, const GsSegment *segment)
{
    GsHandle handle;
    GsWriter writer = {&handle};

    gs_handle_create(&handle, index);
    handle.segment.slot = segment->slot;
    if (segment->header.dead_entries < segment->header.entries)
    {
        set_area(&handle, get_spare_area(index));
        gs_visit_own_entries(index, segment, copy_entry, &writer);
        gs_writer_flush(&writer);
    }
    replace_segment(index, &handle);
}

/* Compaction needs the metapage's lock to exchange areas, so holding it gives a consistent view. */
void
gs_format1_check_areas(GsIndex *index)
{
    Buffer meta = gs_meta_lock(index, BUFFER_LOCK_SHARE);
    uint32 nslots = index->meta.nslots;
    bool *is_taken = palloc0(sizeof(bool) * nslots);
    GsHandle handle;

    if (index->meta.spare_area < nslots)
        is_taken[index->meta.spare_area] = true;
    for (uint32 slot = 0; slot < nslots; slot++)
    {
        UnlockReleaseBuffer(gs_header_lock(&handle, index, slot, BUFFER_LOCK_SHARE));

        uint32 area = area_of(&handle);

        if (area == NO_AREA && handle.segment.header.is_sealed && handle.segment.header.pages == 0)
            continue;
        if (area >= nslots || is_taken[area])
            gs_segment_damaged(&handle, "claims data pages that are not its own");
        is_taken[area] = true;
    }
    UnlockReleaseBuffer(meta);
    pfree(is_taken);
}
