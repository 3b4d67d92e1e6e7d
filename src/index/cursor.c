/* Gives the entries of a tail, or of a chunk of strings in any encoding, in the same form. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/codes/decode.h"
#include "index/chunk.h"
#include "index/cursor.h"
#include "index/tail.h"

/* A label up to this long is copied as this many bytes, since a memcpy of fixed size is inlined. */
#define SHORT_LABEL 32

struct GsCursor
{
    MemoryContext context;
    GsHandle handle;
    int column;
    GsPosition position; /* in a frozen segment, its page is not used */

    /* For a frozen segment. */
    const GsChunk *chunk;
    GsTidRuns tids;
    uint32 run; /* of the next entry */
    uint32 within_run;
    uint8 *flags;       /* or NULL */
    uint32 text_offset; /* of the next entry, in plain text */
    GsImage labels;
    char *labels_block;
    GsCodedColumn coded; /* without its summaries */
    GsRowCursor next_coded;
};

/* Reading goes on past the pages asked for, through one long value, to the page where it ends. */
uint64
gs_read_capacity(const GsIndex *index, uint32 pages)
{
    return Min((pages + 2) * GS_PAGE_ROOM + index->meta.value_max, gs_segment_room(&index->meta));
}

static bool
open_codes(GsCursor *cursor)
{
    GsCodedHeader header;

    if (!gs_chunk_read_coded_header(&cursor->handle, cursor->chunk, &header))
        return false;

    void *block = palloc(gs_coded_size(&header));

    cursor->coded = gs_coded_column(&header, block);
    return gs_chunk_read(&cursor->handle, cursor->chunk, 0, gs_coded_summaries_offset(&header),
                         block);
}

static bool
open_chunk(GsCursor *cursor)
{
    const GsHandle *frozen = &cursor->handle;
    const GsChunk *chunk = gs_column_chunk(frozen, cursor->column);

    cursor->chunk = chunk;
    if (!gs_read_tid_runs(frozen, &cursor->tids))
        return false;
    if (chunk->encoding == GS_ENCODING_CODES && !open_codes(cursor))
        return false;
    if (chunk->encoding != GS_ENCODING_LABELS)
    {
        cursor->flags = chunk->has_flags ? palloc(frozen->segment.header.entries) : NULL;
        return !chunk->has_flags || gs_chunk_read_flags(frozen, chunk, cursor->flags);
    }
    cursor->labels = gs_chunk_image(frozen, chunk);
    cursor->labels_block = palloc(gs_image_size(&cursor->labels));
    if (chunk->has_flags)
        cursor->flags = (uint8 *) cursor->labels_block + gs_image_flags_offset(&cursor->labels);
    return gs_chunk_read_image(frozen, chunk, &cursor->labels, cursor->labels_block);
}

GsCursor *
gs_cursor_open(const GsIndex *index, const GsSegment *segment, int column, uint32 first_entry)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr cursor", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    GsCursor *cursor = palloc0(sizeof(GsCursor));

    Assert(gs_is_stored_as_string(index->types[column]));
    Assert(first_entry == 0 || !segment->header.is_frozen);
    cursor->context = context;
    cursor->column = column;

    bool is_current =
        gs_handle_open(&cursor->handle, index, segment) &&
        (segment->header.is_frozen ? open_chunk(cursor)
                                   : gs_tail_seek(&cursor->handle, first_entry, &cursor->position));

    MemoryContextSwitchTo(caller);
    if (is_current)
        return cursor;
    gs_cursor_close(cursor);
    return NULL;
}

void
gs_cursor_close(GsCursor *cursor)
{
    MemoryContextDelete(cursor->context);
}

static bool
read_tail(GsCursor *cursor, uint32 pages, GsEntryBuffer into)
{
    const GsIndex *index = cursor->handle.index;
    uint32 record_size = index->records.size;
    bool records_are_tids = record_size == sizeof(GsTid);
    GsRowBuffer rows = {.max_rows =
                            Min(into.max_rows, gs_read_capacity(index, pages) / record_size)};

    rows.texts[cursor->column] = into.column;
    rows.capacities[cursor->column] = into.capacity;
    rows.records =
        records_are_tids ? (char *) into.tids : palloc((size_t) rows.max_rows * record_size);

    bool is_current = gs_tail_read(&cursor->handle, &cursor->position, pages, &rows);

    if (records_are_tids)
        return is_current;
    if (is_current)
        gs_tids_of_records(index, rows.records, into.column->rows, cursor->column, into.tids);
    pfree(rows.records);
    return is_current;
}

static void
bad_text(const GsCursor *cursor)
{
    gs_segment_damaged(&cursor->handle, "has a chunk whose strings do not match its entries");
}

/*
 * Reads to the end of a page, taking in at least "goal" bytes and one whole string.  Then drops any
 * partial string at the end, and any rows beyond "wanted".
 */
static bool
read_plain(GsCursor *cursor, uint64 goal, uint32 wanted, GsEntryBuffer into)
{
    const GsChunk *chunk = cursor->chunk;
    GsColumn *column = into.column;
    uint64 first = (uint64) chunk->offset + cursor->text_offset;
    uint64 most = Min(chunk->text_size - cursor->text_offset, into.capacity);
    bool has_string = false;

    for (column->size = 0; !has_string; goal = column->size + 1)
    {
        uint64 end = Min(gs_align_up(first + goal, GS_PAGE_ROOM) - first, most);
        uint8 *part = column->text + column->size;

        if (end == column->size)
            bad_text(cursor);
        if (!gs_chunk_read(&cursor->handle, chunk, cursor->text_offset + column->size,
                           end - column->size, part))
            return false;
        has_string = memchr(part, 0, end - column->size) != NULL;
        column->size = end;
    }
    gs_column_survey(column);
    column->rows = Min(column->rows, wanted);
    column->size = gs_column_row_start(column, column->rows);
    column->marks[gs_mark_count(column->size) - 1] = column->rows;
    cursor->text_offset += column->size;
    return true;
}

static void
expand_labels(GsCursor *cursor, uint64 goal, uint32 wanted, GsEntryBuffer into)
{
    const GsImage image = cursor->labels;
    const char *labels = cursor->labels_block;
    const uint32 *starts = gs_image_starts(&image, cursor->labels_block);
    const char *codes = labels + gs_image_packed_offset(&image);
    uint8 *text = into.column->text;
    uint32 first = cursor->position.entry;
    uint64 size = 0;

    for (uint32 entry = first; entry < first + wanted && size < goal; entry++)
    {
        uint64 code = gs_unpack(codes, image.width, entry);
        size_t length =
            (code + 1 < image.labels ? starts[code + 1] : image.text_size) - starts[code];

        if (size + length > into.capacity)
            bad_text(cursor);
        if (length <= SHORT_LABEL)
            memcpy(text + size, labels + starts[code], SHORT_LABEL);
        else
            memcpy(text + size, labels + starts[code], length);
        size += length;
    }
    into.column->size = size;
    gs_column_survey(into.column);
}

static void
decode(GsCursor *cursor, uint64 goal, uint32 wanted, GsEntryBuffer into)
{
    const GsCodedHeader *header = &cursor->coded.header;
    uint64 most = Min(header->text_size - cursor->text_offset, into.capacity);
    GsCodedColumn bounded = cursor->coded;
    GsColumn *column = into.column;

    StaticAssertStmt(GS_SPELLINGS_PADDING < GS_COLUMN_PADDING, "a row's copy may run into padding");
    gs_column_reset(column);
    while (column->rows < wanted && column->size < goal)
    {
        if (column->size == most)
            bad_text(cursor);

        /* A damaged row is cut short at this length, and so stays inside the buffer. */
        bounded.header.longest_row = Min(header->longest_row, most - column->size - 1);
        gs_column_extend(column, gs_decode_row(&bounded, &cursor->next_coded,
                                               column->text + column->size, NULL));
        CHECK_FOR_INTERRUPTS();
    }
    cursor->text_offset += column->size;
    if (cursor->next_coded.row == header->rows &&
        (cursor->next_coded.position != header->ncodes || cursor->text_offset != header->text_size))
        bad_text(cursor);
}

static void
expand_tids(GsCursor *cursor, uint32 count, GsTid *tids)
{
    for (uint32 done = 0; done < count;)
    {
        const GsTidRun *run = &cursor->tids.runs[cursor->run];
        uint32 taken = Min(run->count - cursor->within_run, count - done);
        GsTid tid = {run->block >> 16, run->block & 0xFFFF, run->offset + cursor->within_run};

        for (uint32 i = 0; i < taken; i++, tid.offset++)
            tids[done++] = tid;
        cursor->within_run += taken;
        if (cursor->within_run == run->count)
        {
            cursor->run++;
            cursor->within_run = 0;
        }
    }
    for (uint32 i = 0; cursor->flags && i < count; i++)
        tids[i].offset |= gs_flags_of_state(cursor->flags[cursor->position.entry + i]);
}

bool
gs_cursor_read(GsCursor *cursor, uint32 pages, GsEntryBuffer into)
{
    const GsSegment *segment = &cursor->handle.segment;
    uint32 left = segment->header.entries - cursor->position.entry;
    uint32 wanted = Min(into.max_rows, left);
    uint64 goal = pages * GS_PAGE_ROOM;

    Assert(wanted > 0 && pages > 0);
    CHECK_FOR_INTERRUPTS();
    if (!segment->header.is_frozen)
        return read_tail(cursor, pages, into);
    if (cursor->chunk->encoding == GS_ENCODING_LABELS)
        expand_labels(cursor, goal, wanted, into);
    else if (cursor->chunk->encoding == GS_ENCODING_CODES)
        decode(cursor, goal, wanted, into);
    else
    {
        /* Text beyond the rows that are wanted would have to be read again. */
        uint64 likely = (uint64) (cursor->chunk->text_size - cursor->text_offset) * wanted / left;

        if (!read_plain(cursor, Max(Min(goal, likely), 1), wanted, into))
            return false;
    }
    expand_tids(cursor, into.column->rows, into.tids);
    cursor->position.entry += into.column->rows;
    return true;
}
