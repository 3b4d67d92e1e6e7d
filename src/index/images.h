/*
 * Reads a segment's columns as images (engine/image.h).  Strings come as GS_IMAGE_LABELS or
 * GS_IMAGE_CODES if they are stored so, and otherwise as GS_IMAGE_ENTRIES.
 */
#ifndef GS_IMAGES_H
#define GS_IMAGES_H

#include "engine/panel_cpu.h"
#include "index/segment.h"
#include "protocol/protocol.h"

#define GS_WANT(image) (UINT64CONST(1) << (image))

typedef struct GsWanted
{
    uint64 images;  /* a bit for each column, and bit GS_TIDS_IMAGE for the TIDs */
    uint32 decoded; /* the columns that are to come as GS_IMAGE_ENTRIES even where they are coded */

    /*
     * Optional.  If a coded column has a requirement here, only the stretches that meet it are
     * read.  See gs_coded_select.
     */
    const GsRequirement *const *requirements;
} GsWanted;

/*
 * The number under which the GPU keeps a column's image, or the TIDs'.  "expanded_columns" has a
 * bit for each column of labels or codes whose plain text is meant, which has a number of its own.
 */
static inline uint32
gs_image_name(uint32 number, uint32 expanded_columns)
{
    return expanded_columns & GS_WANT(number) ? GS_FIRST_EXPANDED_IMAGE + number : number;
}

static inline uint64
gs_all_images(const GsIndex *index)
{
    return (GS_WANT(index->ncolumns) - 1) | GS_WANT(GS_TIDS_IMAGE);
}

/* Moves on to the next image that is wanted, from -1 at first.  False if there is none. */
static inline bool
gs_next_image(uint64 wanted, int *number)
{
    uint64 later = wanted >> (*number + 1);

    if (later != 0)
        *number += 1 + (int) gs_lowest_bit(later);
    return later != 0;
}

/* The memory that gs_read_images needs for the same arguments. */
extern uint64 gs_images_size_max(const GsIndex *index, const GsSegment *segment, GsWanted wanted,
                                 uint32 first_entry);

/*
 * Reads the entries from first_entry on, of which there must be some, and sets images[n] for each n
 * that is wanted.  first_entry is 0 for a frozen segment.  The blocks follow one another from
 * "memory", at multiples of GS_JOB_ALIGN.  False if the segment has been replaced.
 */
extern bool gs_read_images(const GsIndex *index, const GsSegment *segment, GsWanted wanted,
                           uint32 first_entry, void *memory, GsPlacedImage *images);

/* The same for a whole string column as GS_IMAGE_ENTRIES, however it is stored. */
extern uint64 gs_entries_image_size(const GsSegment *segment, int column);
extern bool gs_read_entries_image(const GsIndex *index, const GsSegment *segment, int column,
                                  void *memory, GsImage *image);

static inline int64
gs_image_number(const GsPlacedImage *placed, uint32 row)
{
    const GsImage *image = &placed->image;
    const char *packed = (char *) placed->block + gs_image_packed_offset(image);

    return (int64) (gs_unpack(packed, image->width, row) + (uint64) image->base);
}

static inline GsTid
gs_image_tid(const GsPlacedImage *tids, uint32 row)
{
    uint64 number = gs_image_number(tids, row);

    return (GsTid){number >> 32 & 0xFFFF, number >> 16 & 0xFFFF, number & 0xFFFF};
}

#endif
