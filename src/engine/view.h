/*
 * Reads a row of an image of any kind.  This is the code of both engines.
 *
 * What an image holds is not trusted.  Whatever its codes, starts, marks and flags say, nothing
 * here reads outside a block that gs_image_is_valid has accepted.  A string of GS_IMAGE_CODES
 * cannot be read here until an engine has decoded it.
 */
#ifndef GS_VIEW_H
#define GS_VIEW_H

#include "engine/panel.h"

typedef struct GsValue
{
    int64_t bits; /* meaningless unless the value is known */
    uint32_t state;
} GsValue;

/* How a GPU decodes the rows of a coded image, to wherever the view's text has room. */
typedef struct GsRowDecoder
{
    GsCodedColumn coded;
    uint32_t used; /* bytes of that room */
} GsRowDecoder;

/* An image with its parts found, as one column of a panel. */
typedef struct GsView
{
    GsColumn column;        /* only if gs_image_has_plain_text; or else room for spans' rows */
    const GsTid *tids;      /* only if gs_image_has_tids */
    const uint32_t *starts; /* only for other text */
    const void *packed;
    const uint8_t *flags; /* or NULL */
    int64_t base;
    uint32_t kind;
    uint32_t width;

    /* The engine sets these three. */
    GsRowDecoder *decoder;
    uint32_t *results;    /* of the column's program, for each string */
    uint32_t *label_keys; /* for each label, 1 + its key once that is known; or NULL */

    uint32_t row_bits;
    uint32_t undecided_bits[2];
} GsView;

/* A string ends at a zero byte, or at the end of a text that lacks one. */
typedef struct GsString
{
    const uint8_t *bytes;
    uint32_t room;
} GsString;

/* "number" is that of a column, or panel->ncolumns for the TIDs. */
GS_INLINE GsView
gs_view(const GsPanel *panel, uint32_t number, const GsPlacedImage *placed)
{
    const GsImage *image = &placed->image;
    const GsProgram *program = gs_panel_program(panel, number);
    uint8_t *block = (uint8_t *) placed->block;
    GsView view;

    memset(&view, 0, sizeof(view));
    view.kind = image->kind;
    view.width = image->width;
    view.base = image->base;
    if (gs_image_has_plain_text(image))
        view.column = gs_image_column(image, block);
    if (gs_image_has_tids(image))
        view.tids = gs_image_tids(image, block);
    else
    {
        view.starts = image->kind != GS_IMAGE_NUMBERS ? gs_image_starts(image, block) : NULL;
        view.packed = block + gs_image_packed_offset(image);
        view.flags = image->has_flags != 0 ? block + gs_image_flags_offset(image) : NULL;
    }
    if (program != NULL)
    {
        view.row_bits = program->row_bits;
        view.undecided_bits[0] = panel->columns[number].undecided_bits[0];
        view.undecided_bits[1] = panel->columns[number].undecided_bits[1];
    }
    return view;
}

GS_INLINE uint32_t
gs_view_state(const GsView *view, uint32_t row)
{
    if (view->tids != NULL)
    {
        uint32_t flags = view->tids[row].offset & GS_ENTRY_FLAGS;

        if (flags == 0)
            return GS_VALUE_KNOWN;
        return flags == GS_ENTRY_NULL ? GS_VALUE_NULL : GS_VALUE_UNDECIDED;
    }

    uint32_t flag = view->flags != NULL ? view->flags[row] : 0;

    return flag < GS_VALUE_UNDECIDED ? flag : (uint32_t) GS_VALUE_UNDECIDED;
}

/* A row's number, or its label's code. */
GS_INLINE int64_t
gs_view_number(const GsView *view, uint32_t row)
{
    return (int64_t) (gs_unpack(view->packed, view->width, row) + (uint64_t) view->base);
}

/* See gs_tid_number. */
GS_INLINE int64_t
gs_view_tid(const GsView *view, uint32_t row)
{
    if (view->tids == NULL)
        return gs_view_number(view, row);
    return gs_tid_number(gs_tid_block(view->tids[row]), view->tids[row].offset & ~GS_ENTRY_FLAGS);
}

/* Which of the image's strings a row has. */
GS_INLINE uint32_t
gs_view_string_number(const GsView *view, uint32_t row)
{
    if (view->kind != GS_IMAGE_LABELS)
        return row;

    uint64_t code = (uint64_t) gs_view_number(view, row);

    return code < view->column.rows ? (uint32_t) code : 0;
}

/* Counts the zeros among eight bytes.  On a GPU they must be aligned. */
GS_INLINE uint32_t
gs_count_zero_bytes(const uint8_t *bytes)
{
    const uint64_t ones = 0x0101010101010101ULL;
    const uint64_t low_bits = 0x7F * ones;
    uint64_t word;

#ifdef __CUDA_ARCH__
    word = *(const uint64_t *) bytes;
#else
    memcpy(&word, bytes, sizeof(word));
#endif
    return (uint32_t) ((~(((word & low_bits) + low_bits) | word) >> 7 & ones) * ones >> 56);
}

/* Where a row starts.  Reads at most GS_MARK_BYTES, which may reach into the column's padding. */
GS_INLINE uint64_t
gs_start_by_marks(const GsColumn *column, uint32_t row)
{
    uint64_t mark = gs_column_mark_before(column, row);
    uint64_t position = mark * GS_MARK_BYTES;
    uint64_t end = position + GS_MARK_BYTES;
    uint32_t ended = column->marks[mark];

    for (; position < end; position += sizeof(uint64_t))
    {
        uint32_t zeros = gs_count_zero_bytes(column->text + position);

        if (ended + zeros >= row)
            break;
        ended += zeros;
    }
    for (; position < end && ended < row; position++)
        ended += column->text[position] == 0;
    return position;
}

GS_INLINE GsString
gs_view_string(const GsView *view, uint32_t number)
{
    const GsColumn *column = &view->column;
    uint64_t claimed =
        view->starts != NULL ? view->starts[number] : gs_start_by_marks(column, number);
    uint64_t start = claimed < column->size ? claimed : column->size;
    GsString string = {column->text + start, (uint32_t) (column->size - start)};

    return string;
}

GS_INLINE uint8_t
gs_string_byte(GsString string, uint32_t position)
{
    return position < string.room ? string.bytes[position] : 0;
}

/* False for GS_NO_BIT. */
GS_INLINE bool
gs_view_has_bit(const GsView *view, uint32_t number, uint32_t bit)
{
    uint64_t position = (uint64_t) number * view->row_bits + bit;

    return bit != GS_NO_BIT && (view->results[position / 32] >> (position % 32) & 1) != 0;
}

#endif
