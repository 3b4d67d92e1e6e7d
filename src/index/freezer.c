/*
 * Freezing: each column is encoded as a chunk, the pages that the chunks need are reserved and
 * written, and one WAL record then makes them a slot's segment.  No lock is held in between.
 */
#include "postgres.h"

#include "commands/vacuum.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "compat.h"
#include "engine/codes/encode.h"
#include "index/am.h"
#include "index/bulk.h"
#include "index/entry.h"
#include "index/freezer.h"
#include "index/labels.h"
#include "index/space.h"
#include "interrupts.h"

#define FIRST_CAPACITY 256

/*
 * Less text than this stays plain.  Even the smallest coded block, which is mostly dictionary and
 * summaries, would not be enough of a saving.
 */
#define CODED_TEXT_MIN (64 << 10)

typedef struct Column
{
    StringInfoData text;
    int64 *numbers; /* or the strings' lengths */
    uint8 *states;
    GsEncoder *encoder; /* or NULL; it starts each segment from the last one's dictionary */
} Column;

struct GsFreezer
{
    MemoryContext context;
    MemoryContext chunk_context; /* is reset after each segment */
    GsIndex *index;
    GsHandle handle;
    uint64 size; /* that the entries would take in a tail */
    uint32 capacity;
    Column columns[GS_COLUMNS_MAX];
    GsTidRun *runs;
    uint32 nruns;
};

typedef struct Piece
{
    const char *bytes;
    size_t size;
} Piece;

/* The bytes of all the chunks, in order. */
typedef struct Stream
{
    Piece pieces[1 + 3 * GS_COLUMNS_MAX];
    int count;
    uint32 size;
} Stream;

GsFreezer *
gs_freezer_create(GsIndex *index)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr freezer", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    GsFreezer *freezer = palloc0(sizeof(GsFreezer));

    freezer->context = context;
    freezer->chunk_context =
        AllocSetContextCreate(context, "gpustr chunks", ALLOCSET_DEFAULT_SIZES);
    freezer->index = index;
    freezer->capacity = FIRST_CAPACITY;
    freezer->runs = palloc(sizeof(GsTidRun) * FIRST_CAPACITY);
    for (Column *column = freezer->columns; column < freezer->columns + index->ncolumns; column++)
    {
        initStringInfo(&column->text);
        column->numbers = palloc(sizeof(int64) * FIRST_CAPACITY);
        column->states = palloc(FIRST_CAPACITY);
    }
    gs_handle_create(&freezer->handle, index);
    MemoryContextSwitchTo(caller);
    return freezer;
}

void
gs_freezer_destroy(GsFreezer *freezer)
{
    MemoryContextDelete(freezer->context);
}

bool
gs_freezer_has_room(const GsFreezer *freezer, const GsEntry *entry, uint32 pages)
{
    const GsIndex *index = freezer->index;

    return freezer->handle.segment.header.entries < index->meta.entries_max &&
           freezer->size + gs_entry_size(index, entry) <= pages * GS_PAGE_ROOM;
}

static void
grow(GsFreezer *freezer)
{
    freezer->capacity *= 2;
    freezer->runs = repalloc(freezer->runs, sizeof(GsTidRun) * freezer->capacity);
    for (int i = 0; i < freezer->index->ncolumns; i++)
    {
        Column *column = &freezer->columns[i];

        column->numbers = repalloc(column->numbers, sizeof(int64) * freezer->capacity);
        column->states = repalloc(column->states, freezer->capacity);
    }
}

static void
add_tid(GsFreezer *freezer, GsTid tid)
{
    GsTidRun *last = &freezer->runs[Max(freezer->nruns, 1) - 1];

    if (freezer->nruns > 0 && last->block == gs_tid_block(tid) &&
        last->offset + last->count == tid.offset)
        last->count++;
    else
        freezer->runs[freezer->nruns++] = (GsTidRun){gs_tid_block(tid), tid.offset, 1};
}

void
gs_freezer_add(GsFreezer *freezer, const GsEntry *entry)
{
    const GsIndex *index = freezer->index;
    uint32 row = freezer->handle.segment.header.entries;

    Assert(gs_freezer_has_room(freezer, entry, index->meta.tail_pages));
    if (row == freezer->capacity)
        grow(freezer);
    add_tid(freezer, entry->tid);
    for (int i = 0; i < index->ncolumns; i++)
    {
        const GsEntryValue *value = &entry->values[i];
        Column *column = &freezer->columns[i];

        column->states[row] = value->state;
        column->numbers[row] = value->number;
        if (!gs_is_stored_as_string(index->types[i]))
            continue;
        column->numbers[row] = value->length;
        appendBinaryStringInfo(&column->text, value->text, (int) value->length);
        appendStringInfoCharMacro(&column->text, 0);
    }
    freezer->size += gs_entry_size(index, entry);
    gs_note_entry(index, &freezer->handle.segment, entry);
}

/* The piece must follow the chunk's others. */
static void
add_piece(Stream *stream, GsChunk *chunk, const void *bytes, size_t size)
{
    Assert(chunk->offset + chunk->size == stream->size && stream->count < lengthof(stream->pieces));
    if (size > 0)
        stream->pieces[stream->count++] = (Piece){bytes, size};
    stream->size += size;
    chunk->size += size;
}

/* "states" may be NULL. */
static void
add_numbers(Stream *stream, GsChunk *chunk, const int64 *numbers, const uint8 *states, uint32 rows)
{
    char *packed = palloc(gs_numbers_size_max(rows));
    GsImage image = gs_pack_numbers(numbers, states, rows, packed);

    chunk->width = image.width;
    chunk->base = image.base;
    add_piece(stream, chunk, packed, (size_t) rows * image.width);
}

/* False if the text is to stay plain. */
static bool
add_codes(const GsFreezer *freezer, Stream *stream, GsChunk *chunk, Column *column, uint32 rows)
{
    uint64 size = column->text.len;

    if (size < CODED_TEXT_MIN || !gs_compression_option(freezer->index->relation))
        return false;
    if (!column->encoder)
        column->encoder = gs_encoder_init(MemoryContextAlloc(freezer->context, gs_encoder_size()));
    enlargeStringInfo(&column->text, GS_COLUMN_PADDING);
    memset(column->text.data + size, 0, GS_COLUMN_PADDING);

    GsColumn plain = {(uint8 *) column->text.data, .size = size, .longest_row = size, .rows = rows};
    char *memory = palloc(gs_worthwhile_size(size) + GS_IMAGE_ALIGN);
    char *block = (char *) TYPEALIGN(GS_IMAGE_ALIGN, memory);

    chunk->text_size = gs_encode_column(column->encoder, &plain, block, gs_worthwhile_size(size),
                                        gs_check_interrupts);
    if (chunk->text_size == 0)
    {
        pfree(memory);
        return false;
    }
    chunk->encoding = GS_ENCODING_CODES;
    add_piece(stream, chunk, block, chunk->text_size);
    return true;
}

static void
add_strings(const GsFreezer *freezer, Stream *stream, GsChunk *chunk, Column *column, uint32 rows)
{
    StringInfoData labels;

    initStringInfo(&labels);
    chunk->labels = gs_find_labels(column->text.data, column->numbers, rows, &labels);
    if (chunk->labels == 0 && add_codes(freezer, stream, chunk, column, rows))
        return;
    chunk->encoding = chunk->labels > 0 ? GS_ENCODING_LABELS : GS_ENCODING_PLAIN;

    const StringInfoData *text = chunk->labels > 0 ? &labels : &column->text;

    chunk->text_size = text->len;
    add_piece(stream, chunk, text->data, text->len);
    if (chunk->labels > 0)
        add_numbers(stream, chunk, column->numbers, NULL, rows);
}

static void
encode_chunks(GsFreezer *freezer, Stream *stream)
{
    GsSegment *segment = &freezer->handle.segment;
    uint32 rows = segment->header.entries;
    GsChunk *chunk = freezer->handle.chunks;

    *chunk = (GsChunk){.kind = GS_CHUNK_TIDS, .encoding = GS_ENCODING_TID_RUNS};
    add_piece(stream, chunk, freezer->runs, sizeof(GsTidRun) * freezer->nruns);
    for (int i = 0; i < freezer->index->ncolumns; i++)
    {
        Column *column = &freezer->columns[i];

        *++chunk = (GsChunk){.kind = GS_CHUNK_VALUES,
                             .column = i,
                             .encoding = GS_ENCODING_NUMBERS,
                             .has_flags = segment->columns[i].states != 1 << GS_VALUE_KNOWN,
                             .offset = stream->size};
        if (gs_is_stored_as_string(freezer->index->types[i]))
            add_strings(freezer, stream, chunk, column, rows);
        else
            add_numbers(stream, chunk, column->numbers, column->states, rows);
        add_piece(stream, chunk, column->states, chunk->has_flags ? rows : 0);
    }
    segment->header.is_frozen = true;
    segment->header.nchunks = 1 + freezer->index->ncolumns;
    segment->header.pages = gs_divide_up(stream->size, GS_PAGE_ROOM);
}

static void
write_pages(const GsHandle *frozen, Stream *stream)
{
    Piece *piece = stream->pieces;
    GsAlignedPage local;
    Page page = local.data;

    for (uint32 number = 0; number < frozen->segment.header.pages; number++)
    {
        gs_vacuum_delay_point();
        gs_page_init(page, GS_PAGE_CHUNKS, gs_data_block(frozen, number), frozen->segment.id);
        while (piece < stream->pieces + stream->count && PageGetExactFreeSpace(page) > 0)
        {
            size_t size = Min(piece->size, PageGetExactFreeSpace(page));

            gs_page_append(page, piece->bytes, size);
            piece->bytes += size;
            piece->size -= size;
            piece += piece->size == 0;
        }
        (frozen->index->is_being_built ? gs_bulk_write : gs_page_write)(frozen->index, page);
    }
    Assert(piece == stream->pieces + stream->count);
}

void
gs_freezer_publish(GsFreezer *freezer, uint32 slot)
{
    MemoryContext caller = MemoryContextSwitchTo(freezer->chunk_context);
    GsHandle *handle = &freezer->handle;
    Stream stream = {0};

    /*
     * Set the birth.  A rewritten segment keeps the old one's.  In a build it goes by the place in
     * the heap, so that later rows count as newer whichever process copies them.
     */
    if (slot != GS_NO_SLOT)
        handle->segment.id.halves[0] = gs_segment_read(freezer->index, slot).id.halves[0];
    else if (freezer->index->is_being_built)
        handle->segment.id.halves[0] = freezer->index->build_start + handle->segment.first_block;
    if (handle->segment.header.entries > 0)
    {
        encode_chunks(freezer, &stream);
        (freezer->index->is_being_built ? gs_bulk_reserve : gs_reserve_pages)(freezer->index,
                                                                              handle);
        write_pages(handle, &stream);
    }
    handle->segment.slot = slot;
    gs_publish_segment(freezer->index, handle);
    MemoryContextSwitchTo(caller);
    MemoryContextReset(freezer->chunk_context);

    gs_handle_create(handle, freezer->index);
    freezer->size = freezer->nruns = 0;
    for (int i = 0; i < freezer->index->ncolumns; i++)
        resetStringInfo(&freezer->columns[i].text);
}
