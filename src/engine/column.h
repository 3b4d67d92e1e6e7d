/*
 * A column of text: rows back to back, each ended by a zero byte.
 *
 * PostgreSQL text holds no zero, so no match can cross a terminator and an engine may start
 * reading anywhere.  There is no offset for each row.  A mark every GS_MARK_BYTES says how many
 * rows ended before it, and the row of any byte is its mark plus the zeros in between.
 */
#ifndef GS_COLUMN_H
#define GS_COLUMN_H

#include <string.h>

#include "engine/portable.h"

#define GS_MARK_BYTES 256

/* Engines may read this far past the last terminator.  What lies there does not matter. */
#define GS_COLUMN_PADDING 4096

typedef struct GsColumn
{
    uint8_t *text;
    uint32_t *marks;
    uint64_t size; /* bytes of text, with the terminators */
    uint64_t longest_row;
    uint32_t rows;
} GsColumn;

/* One mark for each started stretch, and a last one that holds the row count. */
GS_INLINE uint64_t
gs_mark_count(uint64_t text_size)
{
    return gs_divide_up(text_size, GS_MARK_BYTES) + 1;
}

static inline void
gs_column_reset(GsColumn *column)
{
    column->size = 0;
    column->longest_row = 0;
    column->rows = 0;
    column->marks[0] = 0;
}

/*
 * Updates the marks and counts for one more row.  The caller writes its text and terminator, and
 * has made room for those and for the marks.
 */
static inline void
gs_column_extend(GsColumn *column, uint64_t length)
{
    uint64_t start = column->size;
    uint64_t end = start + length + 1;
    uint64_t last_mark = gs_divide_up(end, GS_MARK_BYTES);

    for (uint64_t mark = gs_divide_up(start, GS_MARK_BYTES) + 1; mark < last_mark; mark++)
        column->marks[mark] = column->rows;
    column->marks[last_mark] = ++column->rows;
    column->size = end;
    if (length > column->longest_row)
        column->longest_row = length;
}

static inline void
gs_column_append(GsColumn *column, const void *value, uint64_t length)
{
    memcpy(column->text + column->size, value, length);
    column->text[column->size + length] = 0;
    gs_column_extend(column, length);
}

/*
 * The last mark before which fewer than "row" rows have ended.  The previous row's terminator is
 * within GS_MARK_BYTES of it.
 */
GS_INLINE uint64_t
gs_column_mark_before(const GsColumn *column, uint32_t row)
{
    uint64_t mark = 0;

    for (uint64_t count = gs_mark_count(column->size); count > 1; count -= count / 2)
        if (column->marks[mark + count / 2] < row)
            mark += count / 2;
    return mark;
}

/* Where a row starts. */
GS_EXTERN uint64_t gs_column_row_start(const GsColumn *column, uint32_t row);

/* Works out the marks and rows of text that is in place, and a bound on its longest row. */
GS_EXTERN void gs_column_survey(GsColumn *column);

#endif
