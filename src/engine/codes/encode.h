/* Turns a GsColumn into a coded block (format.h). */
#ifndef GS_CODES_ENCODE_H
#define GS_CODES_ENCODE_H

#include "engine/codes/format.h"

/*
 * All the memory that encoding takes, about 3 MB, which the caller provides and frees.  It keeps
 * the last dictionary, so give one encoder the successive segments of one column.  Every block has
 * its own copy of the dictionary.
 */
typedef struct GsEncoder GsEncoder;

GS_EXTERN size_t gs_encoder_size(void);
GS_EXTERN GsEncoder *gs_encoder_init(void *memory);

/* The largest block worth having.  Past about this, the kernels are faster on the plain text. */
GS_INLINE uint64_t
gs_worthwhile_size(uint64_t text_size)
{
    return text_size * 3 / 5;
}

/*
 * Writes a block, aligned to 16 bytes, and returns its size.  Returns 0 if it would take more than
 * "capacity", which a sample usually shows, or if the column is empty or over GS_CODED_TEXT_MAX.
 * The column's padding is read, and its marks are not.  "poll" need not return.
 */
GS_EXTERN uint64_t gs_encode_column(GsEncoder *encoder, const GsColumn *column, void *block,
                                    uint64_t capacity, GsPoll poll);

#endif
