#include "engine/column.h"

/* Counts in bytes, which compilers turn into vector code.  "size" is below 256. */
static inline uint32_t
count_zeros(const uint8_t *text, size_t size)
{
    uint8_t zeros = 0;

    for (size_t i = 0; i < size; i++)
        zeros += text[i] == 0;
    return zeros;
}

void
gs_column_survey(GsColumn *column)
{
    const size_t half = GS_MARK_BYTES / 2;
    uint64_t whole = column->size / GS_MARK_BYTES;
    uint64_t last_with_zero = 0;
    uint64_t longest_gap = 0;
    uint32_t rows = 0;

    for (uint64_t mark = 0; mark < whole; mark++)
    {
        const uint8_t *stretch = column->text + mark * GS_MARK_BYTES;
        uint32_t zeros = count_zeros(stretch, half) + count_zeros(stretch + half, half);

        column->marks[mark] = rows;
        rows += zeros;
        if (mark - last_with_zero > longest_gap)
            longest_gap = mark - last_with_zero;
        if (zeros > 0)
            last_with_zero = mark;
    }
    column->marks[whole] = rows;
    rows += count_zeros(column->text + whole * GS_MARK_BYTES, column->size % GS_MARK_BYTES);
    column->marks[gs_mark_count(column->size) - 1] = rows;
    column->rows = rows;
    column->longest_row = (longest_gap + 2) * GS_MARK_BYTES;
}
