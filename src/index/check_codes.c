/* For gpustr_check: verifies a coded chunk, and works its summaries out again from its text. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/codes/summary.h"
#include "index/coded.h"
#include "index/images.h"
#include "interrupts.h"

/* Where each stretch of a valid block begins in its text, and then where the last one ends. */
static uint32 *
stretch_starts(const GsCodedColumn *coded)
{
    uint32 nstretches = gs_coded_stretches(&coded->header);
    uint32 *starts = palloc(sizeof(uint32) * (nstretches + 1));
    uint32 size = 0;

    for (uint32 position = 0; position < coded->header.ncodes; position++)
    {
        if (position % GS_STRETCH_CODES == 0)
        {
            starts[position / GS_STRETCH_CODES] = size;
            CHECK_FOR_INTERRUPTS();
        }
        size += gs_symbol(coded, gs_code_at(coded, position)).length;
    }
    starts[nstretches] = size;
    return starts;
}

/* An extra bit in a summary is harmless, but a missing one would make searches skip matches. */
static bool
summaries_cover(const GsCodedColumn *coded, const GsColumn *plain)
{
    size_t size = (size_t) GS_SUMMARY_BITS * gs_slice_size(&coded->header);
    uint8 *needed = palloc0(size);
    uint8 lacking = 0;

    gs_summarize(palloc(sizeof(GsSummarizer)), plain, stretch_starts(coded), &coded->header, needed,
                 gs_check_interrupts);
    for (size_t i = 0; i < size; i++)
        lacking |= needed[i] & ~coded->summaries[i];
    return lacking == 0;
}

static bool
check_codes(const GsIndex *index, const GsSegment *segment, int column)
{
    GsCodedReader reader;
    GsImage image;

    if (!gs_coded_open(&reader, index, segment, column))
        return false;

    void *block = palloc(gs_image_size(&reader.image));

    if (!gs_coded_read_whole(&reader, block))
        return false;
    if (!gs_coded_block_is_valid(block, reader.chunk->text_size, gs_check_interrupts))
        gs_segment_damaged(&reader.handle, "has a chunk whose codes are not valid");

    void *text = palloc0(gs_entries_image_size(segment, column));

    if (!gs_read_entries_image(index, segment, column, text, &image))
        return false;

    GsCodedColumn coded = gs_coded_column(&reader.image.coded, block);
    GsColumn plain = gs_image_column(&image, text);

    if (!summaries_cover(&coded, &plain))
        gs_segment_damaged(&reader.handle,
                           "has a chunk whose summaries leave out some of its text");
    return true;
}

bool
gs_check_codes(const GsIndex *index, const GsSegment *segment, int column)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr codes", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    bool is_current = check_codes(index, segment, column);

    MemoryContextSwitchTo(caller);
    MemoryContextDelete(context);
    return is_current;
}
