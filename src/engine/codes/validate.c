/* Validation of coded columns that come from a disk or from another process. */
#include "engine/codes/format.h"

bool
gs_coded_header_is_valid(const GsCodedHeader *header, uint64_t size)
{
    return header->magic == GS_CODED_MAGIC && header->unused == 0 && header->rows > 0 &&
           header->rows <= header->ncodes && header->ncodes <= header->text_size &&
           header->text_size <= GS_CODED_TEXT_MAX && header->longest_row < header->text_size &&
           header->nenders > 0 && header->nenders <= GS_CODES &&
           header->spellings_size <= GS_SPELLINGS_MAX && gs_coded_size(header) == size;
}

static bool
dictionary_is_valid(const GsCodedColumn *column)
{
    for (uint32_t code = 0; code < GS_CODES; code++)
    {
        GsSymbol symbol = gs_symbol(column, code);
        const uint8_t *zero = memchr(symbol.bytes, 0, symbol.length);

        if ((column->symbols[code] >> 8) + symbol.length > column->header.spellings_size ||
            zero != (gs_ends_row(column, code) ? symbol.bytes + symbol.length - 1 : NULL))
            return false;
    }
    return true;
}

static bool
codes_are_valid(const GsCodedColumn *column, GsPoll poll)
{
    const GsCodedHeader *header = &column->header;
    uint64_t size = 0;
    uint64_t row_start = 0;
    uint32_t rows = 0;

    for (uint32_t position = 0; position < header->ncodes; position++)
    {
        uint32_t code = gs_code_at(column, position);
        uint32_t length = gs_symbol(column, code).length;

        if (position % GS_STRETCH_CODES == 0)
            gs_poll(poll);
        if (position % GS_MARK_CODES == 0 && column->marks[position / GS_MARK_CODES] != rows)
            return false;
        size += length;
        if (length == 0 || size - row_start > header->longest_row + 1)
            return false;
        rows += gs_ends_row(column, code);
        row_start = gs_ends_row(column, code) ? size : row_start;
    }
    return rows == header->rows && size == header->text_size && row_start == size;
}

bool
gs_coded_block_is_valid(const void *block, uint64_t size, GsPoll poll)
{
    GsCodedHeader header;

    if (size < sizeof(header))
        return false;
    memcpy(&header, block, sizeof(header));
    if (!gs_coded_header_is_valid(&header, size))
        return false;

    GsCodedColumn column = gs_coded_column(&header, block);

    return dictionary_is_valid(&column) && codes_are_valid(&column, poll);
}
