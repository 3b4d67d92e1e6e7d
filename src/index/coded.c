/* Copies parts of a coded chunk to their places in an image's block. */
#include "postgres.h"

#include "index/coded.h"

/*
 * A requirement may ask for thousands of slices of the summaries, which lie in a few pages.  This
 * sees to it that each of those pages is read only once.
 */
typedef struct SummaryPages
{
    const GsCodedReader *reader;
    bool *is_read; /* for each page of the segment */
    bool is_current;
} SummaryPages;

static bool
read_part(const GsCodedReader *reader, uint64 start, uint64 end)
{
    return gs_chunk_read(&reader->handle, reader->chunk, start, end - start,
                         (char *) reader->block + start);
}

bool
gs_coded_open(GsCodedReader *reader, const GsIndex *index, const GsSegment *segment, int column)
{
    GsCodedHeader header;

    if (!gs_handle_open(&reader->handle, index, segment))
        return false;
    reader->chunk = gs_column_chunk(&reader->handle, column);
    if (!gs_chunk_read_coded_header(&reader->handle, reader->chunk, &header))
        return false;
    reader->image = gs_coded_image(&header);
    reader->image.pages = gs_chunk_pages(reader->chunk);
    return true;
}

/* A GsBlockReader. */
static const uint8 *
read_slice(void *source, uint64 offset, uint32 size)
{
    SummaryPages *pages = source;
    const GsChunk *chunk = pages->reader->chunk;
    uint8 *slice = (uint8 *) pages->reader->block + offset;
    uint64 first = chunk->offset + offset;

    for (uint64 page = first / GS_PAGE_ROOM;
         pages->is_current && page * GS_PAGE_ROOM < first + size; page++)
        if (!pages->is_read[page])
        {
            uint64 start = Max(page * GS_PAGE_ROOM, chunk->offset) - chunk->offset;
            uint64 end = Min((page + 1) * GS_PAGE_ROOM - chunk->offset, chunk->text_size);

            pages->is_read[page] = true;
            pages->is_current = read_part(pages->reader, start, end);
        }
    return pages->is_current ? slice : memset(slice, 0, size);
}

bool
gs_coded_select(GsCodedReader *reader, const GsRequirement *requirement, void *block)
{
    const GsChunk *chunk = reader->chunk;
    uint64 npages = gs_divide_up((uint64) chunk->offset + chunk->size, GS_PAGE_ROOM);
    SummaryPages pages = {reader, palloc0(sizeof(bool) * npages), true};

    reader->block = block;
    reader->nselected = gs_select_stretches(requirement, &reader->image.coded, read_slice, &pages,
                                            reader->stretches);
    pfree(pages.is_read);
    return pages.is_current;
}

/* The dictionary, each run of selected stretches, and the marks. */
static bool
read_stretches(const GsCodedReader *reader)
{
    const GsCodedHeader *header = &reader->image.coded;
    uint32 nstretches = gs_coded_stretches(header);

    if (reader->nselected == 0)
        return true;
    if (!read_part(reader, 0, gs_coded_codes_offset(header)))
        return false;
    for (uint32 first = 0, end; first < nstretches; first = end + 1)
    {
        for (end = first; end < nstretches && gs_has_stretch(reader->stretches, end);)
            end++;
        if (!read_part(reader, gs_coded_stretch_offset(header, first),
                       gs_coded_stretch_offset(header, end)))
            return false;
    }
    return read_part(reader, gs_coded_marks_offset(header), gs_coded_summaries_offset(header));
}

static bool
read_tids(const GsCodedReader *reader, GsTid *tids)
{
    GsTidRuns runs;
    bool is_current = gs_read_tid_runs(&reader->handle, &runs);

    for (uint32 i = 0; is_current && i < runs.count; i++)
    {
        GsTidRun run = runs.runs[i];

        for (uint32 step = 0; step < run.count; step++)
            *tids++ = (GsTid){run.block >> 16, run.block & 0xFFFF, run.offset + step};
    }
    pfree(runs.runs);
    return is_current;
}

static bool
add_flags(const GsCodedReader *reader, GsTid *tids)
{
    uint32 rows = reader->image.rows;
    uint8 *states = palloc(rows);
    bool is_current = gs_chunk_read_flags(&reader->handle, reader->chunk, states);

    for (uint32 row = 0; is_current && row < rows; row++)
        tids[row].offset |= gs_flags_of_state(states[row]);
    pfree(states);
    return is_current;
}

static bool
read_entries(const GsCodedReader *reader, void *block)
{
    GsTid *tids = gs_image_tids(&reader->image, block);

    return read_tids(reader, tids) && (!reader->chunk->has_flags || add_flags(reader, tids));
}

bool
gs_coded_read_whole(const GsCodedReader *reader, void *block)
{
    return gs_chunk_read(&reader->handle, reader->chunk, 0, reader->chunk->text_size, block) &&
           read_entries(reader, block);
}

bool
gs_coded_read_selected(const GsCodedReader *reader)
{
    return read_stretches(reader) && read_entries(reader, reader->block);
}
