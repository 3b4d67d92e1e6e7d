/* Reads and writes a segment's header, and finds its tombstones and data pages. */
#include "postgres.h"

#include "commands/vacuum.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "engine/panel.h"
#include "index/format1.h"
#include "index/segment.h"

StaticAssertDecl(sizeof(GsHandle) <= GS_PAGE_ROOM, "a header fits a page");

/* One of the stretches that make up a header page's body. */
typedef struct Part
{
    size_t offset; /* in a GsHandle */
    size_t size;
} Part;

#define HEADER_PARTS 7

static void
list_parts(const GsIndex *index, const GsHeader *header, Part *parts)
{
    const Part list[HEADER_PARTS] = {
        {offsetof(GsHandle, segment.header), sizeof(GsHeader)},
        {offsetof(GsHandle, segment.first_block), sizeof(BlockNumber)},
        {offsetof(GsHandle, segment.last_block), sizeof(BlockNumber)},
        {offsetof(GsHandle, segment.columns), sizeof(GsColumnSummary) * index->ncolumns},
        {offsetof(GsHandle, tombstones), sizeof(BlockNumber) * gs_tombstone_pages(&index->meta)},
        {offsetof(GsHandle, extents), sizeof(GsExtent) * header->nextents},
        {offsetof(GsHandle, chunks), sizeof(GsChunk) * header->nchunks}};

    memcpy(parts, list, sizeof(list));
}

static void
note_encodings(GsHandle *handle)
{
    GsSegment *segment = &handle->segment;
    uint64 plain_size = 0;

    for (const GsChunk *chunk = handle->chunks; chunk < handle->chunks + segment->header.nchunks;
         chunk++)
    {
        plain_size += chunk->size;
        if (chunk->kind != GS_CHUNK_VALUES || chunk->column >= handle->index->ncolumns ||
            !segment->header.is_frozen)
            continue;
        if (chunk->encoding == GS_ENCODING_LABELS)
            segment->labelled |= 1U << chunk->column;
        if (chunk->encoding == GS_ENCODING_CODES)
        {
            segment->coded |= 1U << chunk->column;
            plain_size += (uint64) segment->columns[chunk->column].text_size - chunk->text_size;
        }
    }
    segment->plain_pages = gs_divide_up(plain_size, GS_PAGE_ROOM);
}

static bool
load_header(GsHandle *handle, Page page)
{
    const char *body = gs_page_body(page);
    const GsHeader *header = gs_page_body(page);
    Part parts[HEADER_PARTS];
    size_t size = 0;

    if (header->nextents > GS_EXTENTS_MAX || header->nchunks > GS_CHUNKS_MAX)
        return false;
    list_parts(handle->index, header, parts);
    for (int i = 0; i < HEADER_PARTS; size += parts[i++].size)
        memcpy((char *) handle + parts[i].offset, body + size, parts[i].size);
    note_encodings(handle);
    for (int column = 0; column < handle->index->ncolumns; column++)
        if (handle->segment.columns[column].text_size > gs_segment_room(&handle->index->meta))
            return false;
    return size == gs_page_body_size(page);
}

void
gs_header_store(GenericXLogState *record, Buffer buffer, const GsHandle *handle)
{
    Page page = gs_page_replace(record, buffer, GS_PAGE_HEADER, handle->segment.id);
    Part parts[HEADER_PARTS];

    list_parts(handle->index, &handle->segment.header, parts);
    if (gs_is_format1(handle->index))
        gs_format1_append_header(page, handle);
    else
        for (int i = 0; i < HEADER_PARTS; i++)
            gs_page_append(page, (const char *) handle + parts[i].offset, parts[i].size);
    gs_page_finish(page);
}

static bool
entries_fit_tail(const GsIndex *index, uint64 entries, uint32 pages)
{
    return entries <= index->meta.entries_max && pages <= index->meta.tail_pages &&
           entries * (index->records.size + index->records.nstrings) <= pages * GS_PAGE_ROOM;
}

static bool
header_is_possible(const GsIndex *index, const GsHeader *header)
{
    return (header->pages == 0) == (header->entries == 0) &&
           (header->is_frozen ? header->is_sealed && header->entries <= index->meta.entries_max
                              : entries_fit_tail(index, header->entries, header->pages));
}

BlockNumber
gs_header_block(const GsIndex *index, uint32 slot)
{
    if (gs_is_format1(index))
        return gs_format1_header_block(&index->meta, slot);

    int group = pg_leftmost_one_pos32(slot + 1);

    Assert(group < GS_HEADER_GROUPS);
    return index->meta.header_groups[group] + (slot + 1 - (1U << group));
}

void
gs_segment_damaged(const GsHandle *handle, const char *what)
{
    gs_index_damaged(handle->index, gs_header_block(handle->index, handle->segment.slot), what);
}

Buffer
gs_header_lock(GsHandle *handle, const GsIndex *index, uint32 slot, int mode)
{
    if (slot >= index->meta.nslots)
        gs_index_damaged(index, GS_META_BLOCK, "names a slot that does not exist");

    Buffer buffer = gs_page_lock(index, gs_header_block(index, slot), mode);
    Page page = BufferGetPage(buffer);

    handle->index = index;
    handle->segment.slot = slot;
    handle->segment.id = gs_page_stamp(page)->id;
    handle->segment.labelled = handle->segment.coded = handle->segment.plain_pages = 0;
    if (!gs_page_is_sound(buffer, GS_PAGE_HEADER, true) ||
        !(gs_is_format1(index) ? gs_format1_load_header : load_header)(handle, page) ||
        !header_is_possible(index, &handle->segment.header))
        gs_segment_damaged(handle, "is not a valid segment header");
    return buffer;
}

void
gs_handle_create(GsHandle *handle, const GsIndex *index)
{
    GsSegment *segment = &handle->segment;

    handle->index = index;
    memset(handle->tombstones, 0, sizeof(handle->tombstones));
    *segment = (GsSegment){.slot = GS_NO_SLOT,
                           .header = {.next_empty_slot = GS_NO_SLOT},
                           .first_block = MaxBlockNumber};
    for (int column = 0; column < index->ncolumns; column++)
        segment->columns[column] = gs_is_stored_as_string(index->types[column])
                                       ? (GsColumnSummary){PG_INT64_MIN, PG_INT64_MAX}
                                       : (GsColumnSummary){PG_INT64_MAX, PG_INT64_MIN};
    segment->id = gs_random_id();
    segment->id.halves[0] = GetCurrentTimestamp();
}

/* A tail only gains extents, so those that it has now also hold the entries that it had then. */
bool
gs_handle_open(GsHandle *handle, const GsIndex *index, const GsSegment *segment)
{
    UnlockReleaseBuffer(gs_header_lock(handle, index, segment->slot, BUFFER_LOCK_SHARE));
    if (!gs_is_same_segment(&handle->segment, segment))
        return false;

    GsHeader now = handle->segment.header;

    handle->segment = *segment;
    handle->segment.header.nextents = now.nextents;
    handle->segment.header.nchunks = now.nchunks;
    return true;
}

uint32
gs_reserved_pages(const GsHandle *handle)
{
    uint32 pages = 0;

    for (uint32 i = 0; i < handle->segment.header.nextents; i++)
        pages += handle->extents[i].count;
    return pages;
}

BlockNumber
gs_data_block(const GsHandle *handle, uint32 page)
{
    for (uint32 i = 0; i < handle->segment.header.nextents; page -= handle->extents[i++].count)
        if (page < handle->extents[i].count)
            return handle->extents[i].first + page;
    gs_segment_damaged(handle, "has fewer pages than its segment needs");
}

Buffer
gs_last_page_lock(const GsHandle *handle, int mode)
{
    const GsIndex *index = handle->index;
    const GsHeader *header = &handle->segment.header;
    BlockNumber block = gs_data_block(handle, header->pages - 1);
    Buffer buffer = gs_page_lock(index, block, mode);
    Page page = BufferGetPage(buffer);
    uint64 first = gs_page_stamp(page)->first_entry;
    uint64 entries = first + gs_page_entries(&index->records, page);

    if (!gs_page_is_sound(buffer, GS_PAGE_ROWS, false) ||
        !gs_page_belongs_to(page, handle->segment.id) || first >= header->entries ||
        entries < header->entries || !entries_fit_tail(index, entries, header->pages))
        gs_index_damaged(index, block, "is not its segment's last page");
    return buffer;
}

void
gs_note_entry(const GsIndex *index, GsSegment *segment, const GsEntry *entry)
{
    segment->header.entries++;
    segment->first_block = Min(segment->first_block, gs_tid_block(entry->tid));
    segment->last_block = Max(segment->last_block, gs_tid_block(entry->tid));
    for (int column = 0; column < index->ncolumns; column++)
    {
        const GsEntryValue *value = &entry->values[column];
        GsColumnSummary *summary = &segment->columns[column];

        summary->states |= 1 << value->state;
        if (gs_is_stored_as_string(index->types[column]))
            summary->text_size += value->length + 1;
        else if (value->state == GS_VALUE_KNOWN)
        {
            int64 order = gs_is_stored_as_float(index->types[column])
                              ? gs_float_order(value->number, false)
                              : value->number;

            summary->least = Min(summary->least, order);
            summary->most = Max(summary->most, order);
        }
    }
}

/*
 * The header is stored whenever a page is begun, and counts the entry that began it.  So the
 * entries that it lacks lie wholly in the last page.
 */
void
gs_catch_up(GsHandle *handle, Page last)
{
    const GsRecordLayout *records = &handle->index->records;
    uint32 known = handle->segment.header.entries - gs_page_stamp(last)->first_entry;
    const char *text = gs_page_strings_end(records, last, known);
    const char *end = (char *) gs_page_body(last) + gs_page_body_size(last);
    GsEntry entry;

    for (uint32 i = known; i < gs_page_entries(records, last); i++)
    {
        gs_record_unpack(records, gs_page_record(records, last, i), &entry);
        for (uint32 string = 0; string < records->nstrings; string++)
        {
            size_t length = strnlen(text, end - text);

            entry.values[records->string_columns[string]].length = length;
            text = Min(text + length + 1, end);
        }
        gs_note_entry(handle->index, &handle->segment, &entry);
    }
    if (gs_is_format1(handle->index))
        gs_format1_summarize(&handle->segment);
}

GsSegment
gs_segment_read(const GsIndex *index, uint32 slot)
{
    GsHandle handle;

    CHECK_FOR_INTERRUPTS();

    Buffer header = gs_header_lock(&handle, index, slot, BUFFER_LOCK_SHARE);

    if (!handle.segment.header.is_sealed && handle.segment.header.pages > 0)
    {
        Buffer last = gs_last_page_lock(&handle, BUFFER_LOCK_SHARE);

        gs_catch_up(&handle, BufferGetPage(last));
        UnlockReleaseBuffer(last);
    }
    UnlockReleaseBuffer(header);
    return handle.segment;
}

GsSummary
gs_segment_summary(const GsSegment *segment, int column)
{
    const GsColumnSummary *summary = &segment->columns[column];

    return (GsSummary){summary->least, summary->most, summary->states & 1 << GS_VALUE_KNOWN,
                       summary->states & 1 << GS_VALUE_NULL,
                       summary->states & 1 << GS_VALUE_UNDECIDED};
}

Buffer
gs_data_page_lock(const GsHandle *handle, uint32 number, bool with_body)
{
    const GsSegment *segment = &handle->segment;
    BlockNumber block = gs_data_block(handle, number);

    /* Outside VACUUM this only checks for interrupts. */
    gs_vacuum_delay_point();

    Buffer buffer = gs_page_lock(handle->index, block, BUFFER_LOCK_SHARE);
    Page page = BufferGetPage(buffer);

    /* Without this, computing the checksum would wait for each cache line in turn. */
    for (int offset = 0; with_body && offset < BLCKSZ; offset += PG_CACHE_LINE_SIZE / 2)
        __builtin_prefetch(page + offset);
    if (number < segment->header.pages &&
        gs_page_is_sound(buffer, segment->header.is_frozen ? GS_PAGE_CHUNKS : GS_PAGE_ROWS,
                         with_body) &&
        gs_page_belongs_to(page, segment->id))
        return buffer;
    UnlockReleaseBuffer(buffer);

    GsSegment now = gs_segment_read(handle->index, segment->slot);

    if (gs_is_same_segment(&now, segment))
        gs_index_damaged(handle->index, block, "is not a valid data page of its segment");
    return InvalidBuffer;
}

size_t
gs_tombstones_size(const GsSegment *segment)
{
    return gs_divide_up(segment->header.entries, GS_TOMBSTONES_PER_PAGE) * GS_PAGE_ROOM;
}

bool
gs_read_tombstones(const GsIndex *index, const GsSegment *segment, uint8 *bitmap, bool *any)
{
    GsHandle now;
    Buffer header = gs_header_lock(&now, index, segment->slot, BUFFER_LOCK_SHARE);
    bool is_current = gs_is_same_segment(&now.segment, segment);

    *any = is_current && now.segment.header.dead_entries > 0;
    for (uint32 i = 0; *any && i < gs_tombstones_size(segment) / GS_PAGE_ROOM; i++)
    {
        if (now.tombstones[i] == 0)
        {
            memset(bitmap + i * GS_PAGE_ROOM, 0, GS_PAGE_ROOM);
            continue;
        }

        Buffer buffer = gs_page_lock(index, now.tombstones[i], BUFFER_LOCK_SHARE);

        if (!gs_page_is_sound(buffer, GS_PAGE_TOMBSTONES, true) ||
            !gs_page_belongs_to(BufferGetPage(buffer), segment->id))
            gs_index_damaged(index, now.tombstones[i], "is not a valid tombstone page");
        memcpy(bitmap + i * GS_PAGE_ROOM, gs_page_body(BufferGetPage(buffer)), GS_PAGE_ROOM);
        UnlockReleaseBuffer(buffer);
    }
    UnlockReleaseBuffer(header);
    return is_current;
}
