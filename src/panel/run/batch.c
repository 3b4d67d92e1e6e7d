/* Text goes straight to its place in an image.  Numbers are packed once the batch is complete. */
#include "postgres.h"

#include "compat.h"
#include "panel/run/batch.h"

/* A CPU batch stays in the core's cache.  A GPU batch is large enough to hide the round trip. */
#define CPU_ROWS 4096
#define CPU_TEXT_BYTES (256 << 10)
#define GPU_ROWS 32768
#define GPU_TEXT_BYTES (4 << 20)

/* The room for all of a batch's strings, which keeps its buffer to the usual size. */
#define ALL_TEXT_BYTES (9 << 20)
#define COLUMN_BYTES_MAX (6 << 20)

/*
 * One part in this many of a column's room is kept for the value that fills the batch.  A value
 * that does not fit even so is left undecided.
 */
#define SLACK_SHARE 4

GsPanelBatch *
gs_panel_batch_create(const GsPanelScan *scan)
{
    const GsCompiledPanel *compiled = scan->compiled;
    GsPanelBatch *batch = palloc0(sizeof(GsPanelBatch));

    batch->runner = gs_panel_runner_create(compiled->panel, true);
    batch->ncolumns = list_length(scan->shape->columns);
    batch->columns = palloc0(sizeof(GsBatchColumn) * (batch->ncolumns + 1));
    for (int i = 0; i <= batch->ncolumns; i++)
    {
        GsBatchColumn *column = &batch->columns[i];

        column->type = i < batch->ncolumns ? gs_type_of(list_nth(scan->shape->columns, i))
                                           : (GsStoredType){GS_STORED_INT64};
        column->states = palloc(GPU_ROWS);
        if (!gs_is_stored_as_string(column->type))
            column->numbers = palloc(sizeof(int64) * GPU_ROWS);
        else
        {
            column->starts = palloc(sizeof(uint32) * GPU_ROWS);
            column->clips = compiled->read_columns >> i & 1 ? NULL : compiled->matchers[i];
        }
    }
    return batch;
}

static bool
is_gathered(const GsPanelBatch *batch, int column)
{
    return batch->gathered >> column & 1;
}

/* The largest that a column's image can be.  One that is not gathered has one empty label. */
static GsImage
empty_image(const GsPanelBatch *batch, int column)
{
    GsImage image = {.rows = batch->max_rows, .kind = GS_IMAGE_NUMBERS, .has_flags = true};

    if (!batch->columns[column].starts)
        image.width = is_gathered(batch, column) ? sizeof(int64) : 0;
    else if (is_gathered(batch, column))
    {
        image.kind = GS_IMAGE_STRINGS;
        image.capacity = batch->capacity;
    }
    else
    {
        image.kind = GS_IMAGE_LABELS;
        image.capacity = image.labels = 1;
    }
    return image;
}

static uint64
room_for(const GsImage *image)
{
    return gs_align_up(gs_image_size(image) + 1, GS_JOB_ALIGN);
}

/* Sizes the batch and its images for its engine, and returns the room that they all take. */
static uint64
lay_out(GsPanelBatch *batch)
{
    uint64 size = 0;
    int nstrings = 0;

    for (int i = 0; i < batch->ncolumns; i++)
        nstrings += batch->columns[i].starts && is_gathered(batch, i);
    batch->max_rows = batch->engine == GS_GPU ? GPU_ROWS : CPU_ROWS;
    batch->capacity = Min(ALL_TEXT_BYTES / Max(nstrings, 1), COLUMN_BYTES_MAX);
    batch->full_size = Min(batch->capacity - batch->capacity / SLACK_SHARE,
                           batch->engine == GS_GPU ? GPU_TEXT_BYTES : CPU_TEXT_BYTES);
    for (int i = 0; i <= batch->ncolumns; i++)
    {
        batch->images[i].image = empty_image(batch, i);
        size += room_for(&batch->images[i].image);
    }
    return size;
}

void
gs_panel_batch_begin(GsPanelBatch *batch, int table, GsEngine engine, uint64 gathered)
{
    batch->engine = engine;
    batch->gathered = gathered | UINT64CONST(1) << batch->ncolumns;
    batch->rows = 0;
    batch->is_full = false;
    batch->piece = (GsPiece){table, .images = batch->images, .is_all_visible = true};

    uint64 size = lay_out(batch);
    char *memory = gs_panel_runner_room(batch->runner, &batch->engine, size, batch->max_rows);

    /* If the GPU cannot be had, a CPU batch needs less. */
    (void) lay_out(batch);
    for (int i = 0; i <= batch->ncolumns; i++)
    {
        GsBatchColumn *column = &batch->columns[i];

        batch->images[i].block = memory;
        memory += room_for(&batch->images[i].image);
        if (!column->starts)
            continue;
        column->text = gs_image_column(&batch->images[i].image, batch->images[i].block);
        column->writes.used = 0;
        gs_column_reset(&column->text);
    }
}

static inline void
append_string(GsPanelBatch *batch, GsBatchColumn *column, const char *bytes, size_t length)
{
    GsColumn *text = &column->text;

    if (unlikely(text->size + length >= batch->capacity))
    {
        column->states[batch->rows] = GS_VALUE_UNDECIDED;
        length = 0;
    }
    column->starts[batch->rows] = text->size;
    if (batch->engine == GS_GPU)
    {
        gs_write_buffer_append(&column->writes, text->text + text->size, bytes, length);
        gs_column_extend(text, length);
    }
    else
        gs_column_append(text, bytes, length);
    batch->is_full |= text->size >= batch->full_size;
}

static inline void
add_string(GsPanelBatch *batch, GsBatchColumn *column, NullableDatum value)
{
    if (value.isnull)
        append_string(batch, column, "", 0);
    else if (column->type.kind == GS_STORED_UUID)
    {
        char digits[GS_UUID_DIGITS];

        gs_uuid_to_string(value.value, digits);
        append_string(batch, column, digits, sizeof(digits));
    }
    else
    {
        const struct varlena *string = (const struct varlena *) DatumGetPointer(value.value);

        if (unlikely(VARATT_IS_EXTERNAL(string) || VARATT_IS_COMPRESSED(string)))
            string = PG_DETOAST_DATUM(value.value);

        size_t length = VARSIZE_ANY_EXHDR(string);

        append_string(batch, column, VARDATA_ANY(string),
                      column->clips ? gs_matcher_clip(column->clips, VARDATA_ANY(string), length)
                                    : length);
    }
}

void
gs_panel_batch_add(GsPanelBatch *batch, const NullableDatum *values, ItemPointer tid)
{
    uint32 row = batch->rows;

    for (int i = 0; i < batch->ncolumns; i++)
    {
        GsBatchColumn *column = &batch->columns[i];

        if (!is_gathered(batch, i))
            continue;
        column->states[row] = values[i].isnull ? GS_VALUE_NULL : GS_VALUE_KNOWN;
        if (column->starts)
            add_string(batch, column, values[i]);
        else if (values[i].isnull)
            column->numbers[row] = 0;
        else if (!gs_datum_to_number(column->type, values[i].value, &column->numbers[row]))
            column->states[row] = GS_VALUE_UNDECIDED;
    }
    batch->columns[batch->ncolumns].numbers[row] =
        gs_tid_number(ItemPointerGetBlockNumber(tid), ItemPointerGetOffsetNumber(tid));
    batch->is_full |= ++batch->rows == batch->max_rows;
}

static void
complete_image(GsPanelBatch *batch, int number)
{
    GsBatchColumn *column = &batch->columns[number];
    GsImage *image = &batch->images[number].image;
    char *block = batch->images[number].block;

    if (!column->starts && is_gathered(batch, number))
    {
        *image = gs_pack_numbers(column->numbers, number < batch->ncolumns ? column->states : NULL,
                                 batch->rows, block);
        return;
    }
    if (column->starts && !is_gathered(batch, number))
    {
        gs_column_append(&column->text, "", 0);
        column->starts[0] = 0;
    }
    else if (column->starts && batch->engine == GS_GPU)
        gs_write_buffer_flush(&column->writes, column->text.text + column->text.size);
    image->rows = batch->rows;
    image->text_size = column->text.size;
    image->longest_row = column->text.longest_row;
    if (column->starts)
        memcpy(gs_image_starts(image, block), column->starts,
               sizeof(uint32) * gs_image_strings(image));
    if (is_gathered(batch, number))
        memcpy(block + gs_image_flags_offset(image), column->states, batch->rows);
    else
        memset(block + gs_image_flags_offset(image), GS_VALUE_UNDECIDED, batch->rows);
}

void
gs_panel_batch_submit(GsPanelBatch *batch, const GsPanelJob *bound)
{
    Assert(batch->rows > 0);
    for (int i = 0; i <= batch->ncolumns; i++)
    {
        complete_image(batch, i);
        batch->piece.bytes += batch->images[i].image.text_size;
    }
    batch->piece.end = batch->rows;
    batch->is_submitted = true;
    gs_panel_runner_submit(batch->runner, batch->engine, &batch->piece, 1, bound);
}
