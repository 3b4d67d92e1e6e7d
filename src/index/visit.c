/* Reads a whole segment as images, and takes them apart into entries again. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "index/images.h"
#include "index/visit.h"

/* Returns the memory that holds the images, or NULL if the segment has been replaced. */
static void *
read_segment(const GsIndex *index, const GsSegment *segment, uint64 numbers, uint8 *tombstones,
             GsPlacedImage *images)
{
    GsWanted wanted = {numbers, .decoded = PG_UINT32_MAX};
    void *memory =
        MemoryContextAllocHuge(CurrentMemoryContext, gs_images_size_max(index, segment, wanted, 0));
    bool any_dead;

    memset(tombstones, 0, gs_tombstones_size(segment));
    if (gs_read_tombstones(index, segment, tombstones, &any_dead) &&
        gs_read_images(index, segment, wanted, 0, memory, images))
        return memory;
    pfree(memory);
    return NULL;
}

/* "*offset" is where the row's string starts in plain text, and is moved on to the next. */
static GsEntryValue
value_in(const GsPlacedImage *placed, uint32 row, uint64 *offset)
{
    const GsImage *image = &placed->image;
    const char *block = placed->block;
    GsEntryValue value = {GS_VALUE_KNOWN, 0, ""};

    if (image->kind == GS_IMAGE_ENTRIES)
    {
        value.state = gs_state_of_flags(gs_image_tids(image, placed->block)[row].offset);
        value.text = block + *offset;
        value.length = strlen(value.text);
        *offset += value.length + 1;
    }
    else if (image->has_flags && block[gs_image_flags_offset(image) + row] != GS_VALUE_KNOWN)
        value.state = (uint8) block[gs_image_flags_offset(image) + row];
    else if (image->kind == GS_IMAGE_NUMBERS)
        value.number = gs_image_number(placed, row);
    else
    {
        value.text = block + gs_image_starts(image, placed->block)[gs_image_number(placed, row)];
        value.length = strlen(value.text);
    }
    return value;
}

bool
gs_visit_entries(const GsIndex *index, const GsSegment *segment, GsEntryVisitor visit,
                 void *context)
{
    if (segment->header.entries == 0)
        return true;

    GsPlacedImage images[GS_TIDS_IMAGE + 1];
    uint64 offsets[GS_COLUMNS_MAX] = {0};
    uint8 *tombstones = palloc(gs_tombstones_size(segment));
    void *memory = read_segment(index, segment, gs_all_images(index), tombstones, images);
    GsEntry entry;

    for (uint32 row = 0; memory && row < segment->header.entries; row++)
    {
        CHECK_FOR_INTERRUPTS();
        entry.tid = gs_image_tid(&images[GS_TIDS_IMAGE], row);
        for (int column = 0; column < index->ncolumns; column++)
            entry.values[column] = value_in(&images[column], row, &offsets[column]);
        if (!gs_has_tombstone(tombstones, row))
            visit(&entry, context);
    }
    pfree(tombstones);
    if (!memory)
        return false;
    pfree(memory);
    return true;
}

bool
gs_visit_tids(const GsIndex *index, const GsSegment *segment, uint8 *tombstones, GsTidVisitor visit,
              void *context)
{
    if (segment->header.entries == 0)
        return true;

    GsPlacedImage images[GS_TIDS_IMAGE + 1];
    void *memory = read_segment(index, segment, GS_WANT(GS_TIDS_IMAGE), tombstones, images);

    if (!memory)
        return false;
    for (uint32 row = 0; row < segment->header.entries; row++)
    {
        CHECK_FOR_INTERRUPTS();
        if (!gs_has_tombstone(tombstones, row))
            visit(gs_image_tid(&images[GS_TIDS_IMAGE], row), row, context);
    }
    pfree(memory);
    return true;
}

void
gs_segment_was_replaced(const GsIndex *index)
{
    elog(ERROR, "a segment of index \"%s\" was replaced during VACUUM",
         RelationGetRelationName(index->relation));
}

void
gs_visit_own_entries(const GsIndex *index, const GsSegment *segment, GsEntryVisitor visit,
                     void *context)
{
    if (!gs_visit_entries(index, segment, visit, context))
        gs_segment_was_replaced(index);
}
