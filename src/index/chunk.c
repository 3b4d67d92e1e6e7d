/* Finds a frozen segment's chunks, reads them and verifies them. */
#include "postgres.h"

#include "index/chunk.h"

__attribute__((noreturn)) static void
bad_chunk(const GsHandle *frozen)
{
    gs_segment_damaged(frozen, "describes a chunk that is not valid");
}

static const GsChunk *
find_chunk(const GsHandle *frozen, GsChunkKind kind, int column)
{
    const GsHeader *header = &frozen->segment.header;

    Assert(header->is_frozen);
    for (const GsChunk *chunk = frozen->chunks; chunk < frozen->chunks + header->nchunks; chunk++)
        if (chunk->kind == kind && chunk->column == column)
        {
            if (chunk->encoding > GS_ENCODING_CODES)
                gs_index_too_new(frozen->index, "chunk encoding", chunk->encoding);
            if ((uint64) chunk->offset + chunk->size > header->pages * GS_PAGE_ROOM)
                break;
            return chunk;
        }
    bad_chunk(frozen);
}

static bool
suits_column(const GsHandle *frozen, const GsChunk *chunk)
{
    bool is_string = gs_is_stored_as_string(frozen->index->types[chunk->column]);
    uint32 text_size = frozen->segment.columns[chunk->column].text_size;

    switch (chunk->encoding)
    {
        case GS_ENCODING_NUMBERS:
            return !is_string && chunk->text_size == 0;
        case GS_ENCODING_PLAIN:
            return is_string && chunk->text_size == text_size && chunk->width == 0;
        case GS_ENCODING_LABELS:
            return is_string && chunk->text_size <= text_size && chunk->labels > 0 &&
                   chunk->labels <= chunk->text_size && chunk->base == 0;
        case GS_ENCODING_CODES:
            return is_string && chunk->text_size >= sizeof(GsCodedHeader) &&
                   chunk->text_size <= text_size && chunk->width == 0;
        default:
            return false;
    }
}

const GsChunk *
gs_column_chunk(const GsHandle *frozen, int column)
{
    const GsChunk *chunk = find_chunk(frozen, GS_CHUNK_VALUES, column);
    uint64 entries = frozen->segment.header.entries;

    if (!suits_column(frozen, chunk) || chunk->width > sizeof(int64) ||
        (chunk->width & (chunk->width - 1)) != 0 ||
        chunk->size != chunk->text_size + entries * (chunk->width + (chunk->has_flags != 0)))
        bad_chunk(frozen);
    return chunk;
}

bool
gs_chunk_read(const GsHandle *frozen, const GsChunk *chunk, uint32 offset, uint32 size, void *into)
{
    uint64 first = (uint64) chunk->offset + offset;

    Assert((uint64) offset + size <= chunk->size);
    for (uint32 done = 0; done < size;)
    {
        uint32 start = (first + done) % GS_PAGE_ROOM;
        uint32 length = Min(size - done, GS_PAGE_ROOM - start);
        Buffer buffer = gs_data_page_lock(frozen, (first + done) / GS_PAGE_ROOM, true);

        if (!BufferIsValid(buffer))
            return false;
        if (start + length > gs_page_body_size(BufferGetPage(buffer)))
            gs_index_damaged(frozen->index, BufferGetBlockNumber(buffer), "ends within a chunk");
        memcpy((char *) into + done, (char *) gs_page_body(BufferGetPage(buffer)) + start, length);
        UnlockReleaseBuffer(buffer);
        done += length;
    }
    return true;
}

/* The loops have a fixed length, so that the compiler makes them work on vectors. */
#define STRETCH 64
#define FIND_GREATEST(type, packed, count, greatest)                                               \
    do                                                                                             \
    {                                                                                              \
        const type *numbers = (packed);                                                            \
        type lanes[STRETCH] = {0};                                                                 \
        uint32 done = 0;                                                                           \
                                                                                                   \
        for (; (count) -done >= STRETCH; done += STRETCH, numbers += STRETCH)                      \
            for (int i = 0; i < STRETCH; i++)                                                      \
                lanes[i] = Max(lanes[i], numbers[i]);                                              \
        for (int i = 0; i < STRETCH; i++)                                                          \
            (greatest) = Max(greatest, Max(lanes[i], done + i < (count) ? numbers[i] : 0));        \
    } while (0)

static uint64
greatest_of(const void *packed, uint32 width, uint32 count)
{
    uint64 greatest = 0;

    if (width == sizeof(uint8))
        FIND_GREATEST(uint8, packed, count, greatest);
    else if (width == sizeof(uint16))
        FIND_GREATEST(uint16, packed, count, greatest);
    else
        for (uint32 i = 0; i < count; i++)
            greatest = Max(greatest, gs_unpack(packed, width, i));
    return greatest;
}

bool
gs_chunk_read_flags(const GsHandle *frozen, const GsChunk *chunk, uint8 *flags)
{
    uint32 entries = frozen->segment.header.entries;

    Assert(chunk->has_flags);
    if (!gs_chunk_read(frozen, chunk, chunk->size - entries, entries, flags))
        return false;
    if (greatest_of(flags, sizeof(uint8), entries) > GS_VALUE_UNDECIDED)
        bad_chunk(frozen);
    return true;
}

GsImage
gs_chunk_image(const GsHandle *frozen, const GsChunk *chunk)
{
    Assert(chunk->encoding == GS_ENCODING_NUMBERS || chunk->encoding == GS_ENCODING_LABELS);
    return (GsImage){.capacity = chunk->text_size,
                     .text_size = chunk->text_size,
                     .rows = frozen->segment.header.entries,
                     .pages = gs_chunk_pages(chunk),
                     .kind =
                         chunk->encoding == GS_ENCODING_LABELS ? GS_IMAGE_LABELS : GS_IMAGE_NUMBERS,
                     .labels = chunk->labels,
                     .width = chunk->width,
                     .has_flags = chunk->has_flags != 0,
                     .base = chunk->base};
}

/* Works out the marks and starts of labels whose text is in place.  False if they are not valid. */
static bool
survey_labels(GsImage *image, char *block)
{
    GsColumn column = gs_image_column(image, block);
    uint32 *starts = gs_image_starts(image, block);
    uint32 start = 0;

    gs_column_survey(&column);
    if (column.rows != image->labels || block[image->text_size - 1] != 0)
        return false;
    image->longest_row = column.longest_row;
    for (uint32 label = 0; label < image->labels; label++)
    {
        starts[label] = start;
        start += strlen(block + start) + 1;
    }
    return greatest_of(block + gs_image_packed_offset(image), image->width, image->rows) <
           image->labels;
}

bool
gs_chunk_read_image(const GsHandle *frozen, const GsChunk *chunk, GsImage *image, void *block)
{
    char *bytes = block;

    *image = gs_chunk_image(frozen, chunk);
    if (!gs_chunk_read(frozen, chunk, 0, chunk->text_size, bytes) ||
        !gs_chunk_read(frozen, chunk, chunk->text_size, image->rows * image->width,
                       bytes + gs_image_packed_offset(image)) ||
        (image->has_flags &&
         !gs_chunk_read_flags(frozen, chunk, (uint8 *) bytes + gs_image_flags_offset(image))))
        return false;
    if (image->kind == GS_IMAGE_LABELS && !survey_labels(image, bytes))
        bad_chunk(frozen);
    return true;
}

bool
gs_chunk_read_coded_header(const GsHandle *frozen, const GsChunk *chunk, GsCodedHeader *header)
{
    if (chunk->encoding != GS_ENCODING_CODES)
        bad_chunk(frozen);
    if (!gs_chunk_read(frozen, chunk, 0, sizeof(GsCodedHeader), header))
        return false;
    if (!gs_coded_header_is_valid(header, chunk->text_size) ||
        header->rows != frozen->segment.header.entries ||
        header->text_size != frozen->segment.columns[chunk->column].text_size)
        bad_chunk(frozen);
    return true;
}

bool
gs_read_tid_runs(const GsHandle *frozen, GsTidRuns *tids)
{
    const GsSegment *segment = &frozen->segment;
    const GsChunk *chunk = find_chunk(frozen, GS_CHUNK_TIDS, 0);
    uint64 entries = 0;

    tids->count = chunk->size / sizeof(GsTidRun);
    if (chunk->encoding != GS_ENCODING_TID_RUNS || chunk->size % sizeof(GsTidRun) != 0 ||
        tids->count > segment->header.entries)
        bad_chunk(frozen);
    tids->runs = palloc(chunk->size);
    if (!gs_chunk_read(frozen, chunk, 0, chunk->size, tids->runs))
        return false;
    for (const GsTidRun *run = tids->runs; run < tids->runs + tids->count; run++)
    {
        if (run->block < segment->first_block || run->block > segment->last_block ||
            run->count == 0 || run->offset + run->count > GS_ENTRY_OVERSIZE)
            bad_chunk(frozen);
        entries += run->count;
    }
    if (entries != segment->header.entries)
        bad_chunk(frozen);
    return true;
}
