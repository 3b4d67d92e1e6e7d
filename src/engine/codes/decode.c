/* Finds rows among the codes, and copies out their symbols. */
#include "engine/codes/decode.h"

/* Most symbols are shorter, and so take one copy of a constant size. */
#define COPY_BYTES 32

_Static_assert(GS_SPELLINGS_PADDING % COPY_BYTES == 0 && GS_SPELLINGS_PADDING >= GS_SYMBOL_MAX,
               "a symbol is copied in whole vectors");

/* The last mark, from "mark" on, before which fewer than "row" rows have ended. */
static uint32_t
mark_before(const GsCodedColumn *column, uint32_t mark, uint32_t row)
{
    uint32_t count = gs_coded_marks(&column->header) - mark;

    if (count > 1 && column->marks[mark + 1] >= row)
        return mark;
    for (; count > 1; count -= count / 2)
        if (column->marks[mark + count / 2] < row)
            mark += count / 2;
    return mark;
}

void
gs_seek_row(const GsCodedColumn *column, GsRowCursor *cursor, uint32_t row)
{
    uint32_t position = cursor->position;
    uint32_t ended = cursor->row;

    if (ended < row && position < column->header.ncodes)
    {
        uint32_t mark = mark_before(column, position / GS_MARK_CODES, row);
        uint32_t end = gs_least((mark + 1) * GS_MARK_CODES, column->header.ncodes);

        if (mark * GS_MARK_CODES > position)
        {
            position = mark * GS_MARK_CODES;
            ended = column->marks[mark];
        }
        for (; ended < row && position < end; position++)
            ended += gs_ends_row(column, gs_code_at(column, position));
    }
    *cursor = (GsRowCursor){position, row};
}

uint32_t
gs_decode_row(const GsCodedColumn *coded, GsRowCursor *cursor, uint8_t *text, GsPoll poll)
{
    const GsCodedColumn column = *coded; /* a copy, which the stores below cannot alias */
    uint32_t position = cursor->position;
    uint32_t size = 0;

    while (position < column.header.ncodes && size <= column.header.longest_row)
    {
        uint32_t code = gs_code_at(&column, position++);
        GsSymbol symbol = gs_symbol(&column, code);

        memcpy(text + size, symbol.bytes, COPY_BYTES);
        for (uint32_t done = COPY_BYTES; done < symbol.length; done += COPY_BYTES)
            memcpy(text + size + done, symbol.bytes + done, COPY_BYTES);
        size += symbol.length;
        if (gs_ends_row(&column, code))
            break;
        if (position % GS_STRETCH_CODES == 0)
            gs_poll(poll);
    }

    /* Only a damaged row is empty, too long or unterminated here. */
    uint32_t length = gs_least(size - (size > 0), column.header.longest_row);

    text[length] = 0;
    *cursor = (GsRowCursor){position, cursor->row + 1};
    return length;
}

void
gs_decode_rows(const GsCodedColumn *column, GsRowCursor *cursor, uint32_t end_row, GsColumn *plain,
               uint64_t enough, GsPoll poll)
{
    while (cursor->row < end_row && plain->size < enough)
    {
        gs_column_extend(plain, gs_decode_row(column, cursor, plain->text + plain->size, poll));
        if (cursor->row % GS_STRETCH_CODES == 0)
            gs_poll(poll);
    }
}
