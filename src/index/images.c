/* Makes images from the chunks of a frozen segment, or from one pass over the pages of a tail. */
#include "postgres.h"

#include "miscadmin.h"

#include "index/coded.h"
#include "index/cursor.h"
#include "index/images.h"
#include "index/tail.h"

StaticAssertDecl(GS_TIDS_IMAGE == GS_COLUMNS_MAX, "the TIDs' image follows the columns'");

/* Where reading starts, and a bound on each wanted image: no real one is larger. */
typedef struct Plan
{
    GsHandle handle;
    GsPosition position;
    GsWanted wanted;
    GsImage bounds[GS_TIDS_IMAGE + 1];
} Plan;

static GsImage
entries_image(const GsSegment *segment, int column)
{
    uint32 text_size = segment->columns[column].text_size;

    /* For a tail, the pages tell a search how far behind its resident image is. */
    return (GsImage){.capacity = text_size,
                     .rows = segment->header.entries,
                     .pages = segment->header.is_frozen ? gs_divide_up(text_size, GS_PAGE_ROOM)
                                                        : segment->header.pages,
                     .kind = GS_IMAGE_ENTRIES};
}

static GsImage
tids_image(const GsSegment *segment)
{
    bool is_near = segment->last_block - segment->first_block <= PG_UINT16_MAX;

    return (GsImage){.rows = segment->header.entries,
                     .pages = segment->header.is_frozen ? 1 : segment->header.pages,
                     .kind = GS_IMAGE_NUMBERS,
                     .width = is_near ? sizeof(uint32) : sizeof(uint64),
                     .base = gs_tid_number(segment->first_block, 0)};
}

static GsImage
frozen_bound(const GsHandle *frozen, int number, uint32 decoded)
{
    if (number == GS_TIDS_IMAGE)
        return tids_image(&frozen->segment);

    const GsChunk *chunk = gs_column_chunk(frozen, number);

    if (chunk->encoding == GS_ENCODING_NUMBERS || chunk->encoding == GS_ENCODING_LABELS)
        return gs_chunk_image(frozen, chunk);
    if (chunk->encoding == GS_ENCODING_PLAIN || (decoded & 1U << number))
        return entries_image(&frozen->segment, number);
    return (GsImage){.capacity = chunk->text_size,
                     .rows = frozen->segment.header.entries,
                     .kind = GS_IMAGE_CODES};
}

static GsImage
tail_bound(const GsHandle *tail, GsPosition position, int number)
{
    const GsHeader *header = &tail->segment.header;
    GsImage image = {.pages = header->pages,
                     .kind = GS_IMAGE_NUMBERS,
                     .width = number == GS_TIDS_IMAGE ? sizeof(int64)
                                                      : tail->index->records.widths[number],
                     .has_flags = number != GS_TIDS_IMAGE};

    if (image.width == 0)
    {
        image = entries_image(&tail->segment, number);
        image.capacity = Min(image.capacity, (header->pages - position.page) * GS_PAGE_ROOM);
    }
    image.rows = header->entries - position.entry;
    return image;
}

static bool
make_plan(Plan *plan, const GsIndex *index, const GsSegment *segment, GsWanted wanted,
          uint32 first_entry)
{
    bool is_frozen = segment->header.is_frozen;

    Assert((wanted.images & ~gs_all_images(index)) == 0);
    Assert(first_entry <= segment->header.entries && (first_entry == 0 || !is_frozen));
    plan->wanted = wanted;
    if (!gs_handle_open(&plan->handle, index, segment) ||
        !gs_tail_seek(&plan->handle, first_entry, &plan->position))
        return false;
    for (int number = -1; gs_next_image(wanted.images, &number);)
        plan->bounds[number] = is_frozen ? frozen_bound(&plan->handle, number, wanted.decoded)
                                         : tail_bound(&plan->handle, plan->position, number);
    return true;
}

static uint64
room_for(const GsImage *image)
{
    return gs_align_up(gs_image_size(image), GS_JOB_ALIGN);
}

/* Gives 0 for a segment that has been replaced.  gs_read_images will then write nothing. */
uint64
gs_images_size_max(const GsIndex *index, const GsSegment *segment, GsWanted wanted,
                   uint32 first_entry)
{
    uint64 size = 0;
    Plan plan;

    if (make_plan(&plan, index, segment, wanted, first_entry))
        for (int number = -1; gs_next_image(wanted.images, &number);)
            size += room_for(&plan.bounds[number]);
    return size;
}

uint64
gs_entries_image_size(const GsSegment *segment, int column)
{
    GsImage image = entries_image(segment, column);

    return room_for(&image);
}

bool
gs_read_entries_image(const GsIndex *index, const GsSegment *segment, int number, void *memory,
                      GsImage *image)
{
    GsCursor *cursor = gs_cursor_open(index, segment, number, 0);

    if (!cursor)
        return false;
    *image = entries_image(segment, number);

    GsColumn column = gs_image_column(image, memory);
    bool is_current = gs_cursor_read(
        cursor, index->meta.tail_pages,
        (GsEntryBuffer){&column, image->capacity, gs_image_tids(image, memory), image->rows});

    if (is_current && column.rows != image->rows)
        gs_index_damaged(index, gs_header_block(index, segment->slot),
                         "has more entries than its segment has strings");
    image->text_size = column.size;
    image->longest_row = column.longest_row;
    gs_cursor_close(cursor);
    return is_current;
}

static bool
read_frozen_tids(const GsHandle *frozen, const GsPlacedImage *placed)
{
    uint32 *narrow = placed->block;
    uint64 *wide = placed->block;
    GsTidRuns tids;
    bool is_current = gs_read_tid_runs(frozen, &tids);

    for (uint32 i = 0; is_current && i < tids.count; i++)
    {
        GsTidRun run = tids.runs[i];
        uint64 first = gs_tid_number(run.block, run.offset) - placed->image.base;

        if (placed->image.width == sizeof(uint32))
            for (uint32 step = 0; step < run.count; step++)
                *narrow++ = first + step;
        else
            for (uint32 step = 0; step < run.count; step++)
                *wide++ = first + step;
    }
    pfree(tids.runs);
    return is_current;
}

static bool
read_coded_image(const Plan *plan, int number, GsPlacedImage *placed)
{
    const GsRequirement *requirement =
        plan->wanted.requirements ? plan->wanted.requirements[number] : NULL;
    GsCodedReader reader;

    if (!gs_coded_open(&reader, plan->handle.index, &plan->handle.segment, number))
        return false;
    placed->image = reader.image;
    if (!requirement)
        return gs_coded_read_whole(&reader, placed->block);
    return gs_coded_select(&reader, requirement, placed->block) && gs_coded_read_selected(&reader);
}

static bool
read_frozen_image(const Plan *plan, int number, GsPlacedImage *placed)
{
    const GsHandle *frozen = &plan->handle;

    if (number == GS_TIDS_IMAGE)
        return read_frozen_tids(frozen, placed);
    if (placed->image.kind == GS_IMAGE_CODES)
        return read_coded_image(plan, number, placed);
    if (placed->image.kind == GS_IMAGE_ENTRIES)
        return gs_read_entries_image(frozen->index, &frozen->segment, number, placed->block,
                                     &placed->image);
    return gs_chunk_read_image(frozen, gs_column_chunk(frozen, number), &placed->image,
                               placed->block);
}

static void
pack_records(const GsRecordLayout *layout, const char *record, int number, GsPlacedImage *placed)
{
    GsImage bound = placed->image;
    int64 *numbers = palloc((sizeof(int64) + sizeof(uint8)) * bound.rows);
    uint8 *states = number == GS_TIDS_IMAGE ? NULL : (uint8 *) (numbers + bound.rows);

    CHECK_FOR_INTERRUPTS();
    for (uint32 row = 0; row < bound.rows; row++, record += layout->size)
        if (states)
        {
            numbers[row] = gs_record_number(layout, record, number);
            states[row] = gs_record_state(record, number);
        }
        else
        {
            GsTid tid = gs_record_tid(record);

            numbers[row] = gs_tid_number(gs_tid_block(tid), tid.offset);
        }
    placed->image = gs_pack_numbers(numbers, states, bound.rows, placed->block);
    placed->image.pages = bound.pages;
    Assert(gs_image_size(&placed->image) <= room_for(&bound));
    pfree(numbers);
}

static bool
read_tail_images(Plan *plan, GsPlacedImage *images)
{
    const GsIndex *index = plan->handle.index;
    GsColumn columns[GS_COLUMNS_MAX];
    GsRowBuffer into = {.max_rows = plan->handle.segment.header.entries - plan->position.entry};

    into.records = palloc((size_t) into.max_rows * index->records.size);
    for (int number = -1; gs_next_image(plan->wanted.images, &number);)
        if (images[number].image.kind == GS_IMAGE_ENTRIES)
        {
            columns[number] = gs_image_column(&images[number].image, images[number].block);
            into.texts[number] = &columns[number];
            into.capacities[number] = images[number].image.capacity;
        }

    bool is_current = gs_tail_read(&plan->handle, &plan->position, index->meta.tail_pages, &into);

    for (int number = -1; is_current && gs_next_image(plan->wanted.images, &number);)
    {
        GsImage *image = &images[number].image;

        if (image->kind == GS_IMAGE_NUMBERS)
            pack_records(&index->records, into.records, number, &images[number]);
        else
        {
            image->text_size = into.texts[number]->size;
            image->longest_row = into.texts[number]->longest_row;
            gs_tids_of_records(index, into.records, image->rows, number,
                               gs_image_tids(image, images[number].block));
        }
    }
    pfree(into.records);
    return is_current;
}

bool
gs_read_images(const GsIndex *index, const GsSegment *segment, GsWanted wanted, uint32 first_entry,
               void *memory, GsPlacedImage *images)
{
    char *next = memory;
    Plan plan;

    Assert(first_entry < segment->header.entries);
    if (!make_plan(&plan, index, segment, wanted, first_entry))
        return false;
    for (int number = -1; gs_next_image(wanted.images, &number);)
    {
        images[number] = (GsPlacedImage){plan.bounds[number], next};
        next += room_for(&plan.bounds[number]);
    }
    if (!segment->header.is_frozen)
        return read_tail_images(&plan, images);
    for (int number = -1; gs_next_image(wanted.images, &number);)
        if (!read_frozen_image(&plan, number, &images[number]))
            return false;
    return true;
}
