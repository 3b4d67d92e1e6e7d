/*
 * An image is one column of a segment or of a batch, as one block of memory that both engines read.
 * GsImage describes the block, and is kept apart from it.  The block's parts follow one another:
 *
 *     GS_IMAGE_ENTRIES   text | marks | a GsTid for each row, which has the row's flags
 *     GS_IMAGE_STRINGS   text | marks | where each row starts | flags
 *     GS_IMAGE_LABELS    text | marks | where each string starts | a code for each row | flags
 *     GS_IMAGE_NUMBERS   a number for each row | flags
 *     GS_IMAGE_CODES     a coded block (codes/format.h) | a GsTid for each row, as in the first
 *
 * Text and marks are a GsColumn.  For GS_IMAGE_LABELS it has each distinct value once, so a pattern
 * is tried once for each.  Codes and numbers are packed: each is stored minus "base", unsigned, in
 * "width" bytes.  Flags are a GsValueState byte for each row.  A flagged row has an empty string,
 * or any valid code or number.  On a GPU, the strings of GS_IMAGE_CODES can be read only by
 * programs and through spans.
 */
#ifndef GS_IMAGE_H
#define GS_IMAGE_H

#include "engine/codes/format.h"
#include "engine/hits.h"
#include "engine/job.h"

/* The alignment of a block that a GPU reads, since it loads this many bytes of text at once. */
#define GS_IMAGE_ALIGN 16

typedef enum GsImageKind
{
    GS_IMAGE_ENTRIES,
    GS_IMAGE_STRINGS,
    GS_IMAGE_LABELS,
    GS_IMAGE_NUMBERS,
    GS_IMAGE_CODES,
    GS_IMAGE_KINDS
} GsImageKind;

typedef enum GsValueState
{
    GS_VALUE_KNOWN,
    GS_VALUE_NULL,
    GS_VALUE_UNDECIDED /* only PostgreSQL can tell, from the heap's row */
} GsValueState;

typedef struct GsImage
{
    uint64_t capacity;  /* for text; or the size of a coded block */
    uint64_t text_size; /* as plain text */
    uint64_t longest_row;
    uint32_t rows;
    uint32_t pages; /* of the index that it was read from */
    uint32_t kind;
    uint32_t labels; /* the strings of GS_IMAGE_LABELS */
    uint32_t width;  /* 0, 1, 2, 4 or 8 */
    uint32_t has_flags;
    int64_t base;
    GsCodedHeader coded; /* for GS_IMAGE_CODES; the copy in the block is not trusted */
} GsImage;

/* An image and where its block is. */
typedef struct GsPlacedImage
{
    GsImage image;
    void *block;
} GsPlacedImage;

/* A heap row's TID as a number, as an image of TIDs holds it. */
GS_INLINE int64_t
gs_tid_number(uint32_t block, uint16_t offset)
{
    return (int64_t) block << 16 | offset;
}

GS_INLINE GsImage
gs_coded_image(const GsCodedHeader *header)
{
    GsImage image;

    memset(&image, 0, sizeof(image));
    image.capacity = gs_coded_size(header);
    image.text_size = header->text_size;
    image.longest_row = header->longest_row;
    image.rows = header->rows;
    image.kind = GS_IMAGE_CODES;
    image.coded = *header;
    return image;
}

GS_INLINE bool
gs_image_has_tids(const GsImage *image)
{
    return image->kind == GS_IMAGE_ENTRIES || image->kind == GS_IMAGE_CODES;
}

/* Whether it has a GsColumn. */
GS_INLINE bool
gs_image_has_plain_text(const GsImage *image)
{
    return image->kind != GS_IMAGE_NUMBERS && image->kind != GS_IMAGE_CODES;
}

GS_INLINE uint32_t
gs_image_strings(const GsImage *image)
{
    if (image->kind == GS_IMAGE_NUMBERS)
        return 0;
    return image->kind == GS_IMAGE_LABELS ? image->labels : image->rows;
}

GS_INLINE uint64_t
gs_image_marks_offset(const GsImage *image)
{
    return gs_align_up(image->capacity + GS_COLUMN_PADDING, GS_JOB_ALIGN);
}

/* The offset of the TIDs, or else of the strings' starts, which are uint32_t. */
GS_INLINE uint64_t
gs_image_tids_offset(const GsImage *image)
{
    if (image->kind == GS_IMAGE_CODES)
        return gs_align_up(image->capacity, GS_IMAGE_ALIGN);
    return gs_image_marks_offset(image) + gs_mark_count(image->capacity) * sizeof(uint32_t);
}

GS_INLINE uint64_t
gs_image_packed_offset(const GsImage *image)
{
    if (image->kind == GS_IMAGE_NUMBERS)
        return 0;
    return gs_align_up(gs_image_tids_offset(image) + gs_image_strings(image) * sizeof(uint32_t),
                       sizeof(uint64_t));
}

GS_INLINE uint64_t
gs_image_flags_offset(const GsImage *image)
{
    return gs_image_packed_offset(image) + (uint64_t) image->rows * image->width;
}

/* Never 0, so that every image has an address of its own. */
GS_INLINE uint64_t
gs_image_size(const GsImage *image)
{
    if (gs_image_has_tids(image))
        return gs_image_tids_offset(image) + (uint64_t) image->rows * sizeof(GsTid);
    return gs_image_flags_offset(image) + (image->has_flags != 0 ? image->rows : 1);
}

/*
 * The workspace in which a device runs programs over coded images, none of them with more text than
 * this.  It has room to describe them all, and to decode any one.
 */
GS_INLINE uint64_t
gs_decoding_room(uint64_t text_size)
{
    const uint64_t descriptions = 512 << 10;

    return gs_align_up(descriptions + text_size + text_size / 3, GS_JOB_ALIGN);
}

GS_INLINE GsColumn
gs_image_column(const GsImage *image, void *block)
{
    GsColumn column = {(uint8_t *) block,
                       (uint32_t *) ((char *) block + gs_image_marks_offset(image)),
                       image->text_size, image->longest_row, gs_image_strings(image)};

    return column;
}

GS_INLINE GsTid *
gs_image_tids(const GsImage *image, void *block)
{
    return (GsTid *) ((char *) block + gs_image_tids_offset(image));
}

GS_INLINE uint32_t *
gs_image_starts(const GsImage *image, void *block)
{
    return (uint32_t *) ((char *) block + gs_image_tids_offset(image));
}

GS_INLINE uint64_t
gs_unpack(const void *packed, uint32_t width, uint32_t row)
{
    switch (width)
    {
        case sizeof(uint8_t):
            return ((const uint8_t *) packed)[row];
        case sizeof(uint16_t):
            return ((const uint16_t *) packed)[row];
        case sizeof(uint32_t):
            return ((const uint32_t *) packed)[row];
        case sizeof(uint64_t):
            return ((const uint64_t *) packed)[row];
        default:
            return 0;
    }
}

/*
 * Makes a GS_IMAGE_NUMBERS of the least width.  "states" may be NULL.  The block has room for
 * gs_numbers_size_max bytes.
 */
GS_EXTERN GsImage gs_pack_numbers(const int64_t *numbers, const uint8_t *states, uint32_t rows,
                                  void *block);

GS_INLINE uint64_t
gs_numbers_size_max(uint32_t rows)
{
    return (uint64_t) rows * (sizeof(int64_t) + 1) + 1;
}

/* Whether an untrusted image has rows, and stays inside a block of this size. */
GS_EXTERN bool gs_image_is_valid(const GsImage *image, uint64_t size);

#endif
