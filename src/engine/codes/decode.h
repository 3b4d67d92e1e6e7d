/* Turns rows of a coded column back into text. */
#ifndef GS_CODES_DECODE_H
#define GS_CODES_DECODE_H

#include "engine/codes/format.h"

/* The start of a row.  A zeroed cursor is at the first row. */
typedef struct GsRowCursor
{
    uint32_t position; /* among the codes */
    uint32_t row;
} GsRowCursor;

/*
 * Moves a cursor forward to the start of "row".  Reads only the marks, and the GS_MARK_CODES codes
 * among which the previous row ends.
 */
GS_EXTERN void gs_seek_row(const GsCodedColumn *column, GsRowCursor *cursor, uint32_t row);

/* The room that gs_decode_row needs, since it copies whole vectors. */
GS_INLINE uint64_t
gs_decoded_row_room(const GsCodedHeader *header)
{
    return (uint64_t) header->longest_row + 1 + GS_SPELLINGS_PADDING;
}

/*
 * Writes the cursor's row and a terminator, moves to the next row, and returns the length, which is
 * at most the header's longest_row.
 */
GS_EXTERN uint32_t gs_decode_row(const GsCodedColumn *column, GsRowCursor *cursor, uint8_t *text,
                                 GsPoll poll);

/*
 * Appends rows to "plain", from the cursor up to "end_row", until it has "enough" bytes.  It must
 * have room, with marks and padding, for that many and one more row.
 */
GS_EXTERN void gs_decode_rows(const GsCodedColumn *column, GsRowCursor *cursor, uint32_t end_row,
                              GsColumn *plain, uint64_t enough, GsPoll poll);

#endif
