/*
 * The GPU's part of the steps that give and take spans (engine/span_steps.h): decoding a row of a
 * coded column, and making a key of some text.  A thread does these alone, for its own row.
 */
#ifndef GS_PANEL_SPANS_CUH
#define GS_PANEL_SPANS_CUH

#include "cells.cuh"
#include "engine/span_steps.h"

namespace gpustr
{

/* The position of a row's first code. */
__device__ inline uint32_t
first_code_of(const GsCodedColumn &coded, uint32_t row)
{
    uint32_t mark = 0;

    if (row == 0)
        return 0;
    for (uint32_t count = gs_coded_marks(&coded.header); count > 1; count -= count / 2)
        if (coded.marks[mark + count / 2] < row)
            mark += count / 2;

    uint32_t position = mark * GS_MARK_CODES;
    uint32_t end = min(position + GS_MARK_CODES, coded.header.ncodes);

    for (uint32_t ended = coded.marks[mark]; ended < row && position < end; position++)
        ended += gs_ends_row(&coded, gs_code_at(&coded, position)) ? 1 : 0;
    return position;
}

/* Decodes a row into the view's room, and gives its span.  Only damaged codes run out of room. */
__device__ __noinline__ inline GsValue
decode_row(const GsView &view, uint32_t row)
{
    const GsCodedColumn coded = view.decoder->coded;
    const uint32_t first = first_code_of(coded, row);
    uint32_t end = first;
    uint32_t size = 0;
    bool has_ended = false;

    while (!has_ended && end < coded.header.ncodes && end - first <= GS_PANEL_SPAN_BYTES_MAX)
    {
        uint32_t code = gs_code_at(&coded, end++);

        size += gs_symbol(&coded, code).length;
        has_ended = gs_ends_row(&coded, code);
    }
    if (!has_ended || size == 0 || size - 1 > GS_PANEL_SPAN_BYTES_MAX)
        return gs_value(0, GS_VALUE_UNDECIDED);

    const uint64_t start = atomicAdd(&view.decoder->used, size);
    uint8_t *next = view.column.text + start;

    if (start + size > view.column.size)
        return gs_value(0, GS_VALUE_UNDECIDED);
    for (uint32_t position = first; position < end; position++)
    {
        const GsSymbol symbol = gs_symbol(&coded, gs_code_at(&coded, position));

        for (uint32_t i = 0; i < symbol.length; i++)
            *next++ = symbol.bytes[i];
    }
    return gs_span_value(start, size - 1);
}

/* Remembers the spans of a row's whole strings, since there is room to decode a row only once. */
class RowStrings
{
public:
    __device__ GsValue span(const GsView *views, uint32_t column, uint32_t row)
    {
        const GsView &view = views[column];

        if ((found_ >> column & 1) != 0)
            return gs_value(spans_[column], GS_VALUE_KNOWN);

        GsValue span = view.kind == GS_IMAGE_CODES
                           ? decode_row(view, row)
                           : gs_span_of_string(&view, gs_view_string_number(&view, row));

        spans_[column] = span.bits;
        found_ |= (span.state == GS_VALUE_KNOWN ? 1U : 0) << column;
        return span;
    }

private:
    static_assert(GS_PANEL_COLUMNS_MAX <= 32, "a bit for each column");

    int64_t spans_[GS_PANEL_COLUMNS_MAX];
    uint32_t found_ = 0;
};

/* GS_STEP_OUTPUT_TEXT, for a span that is known. */
__device__ __noinline__ inline GsValue
key_of_text(const PanelOutput &output, const GsStep *step, const GsView &view, int64_t span)
{
    const GsTextPiece text = gs_spanned_text(&view, span);
    auto read = [&](auto visit)
    {
        GsTextReader reader;

        gs_text_reader_begin(&reader, output.panel, step, text);
        for (GsTextPiece piece; gs_read_piece(&reader, &piece);)
            for (uint32_t i = 0; i < piece.length; i++)
                if (piece.bytes[i] == 0 || !visit(piece.bytes[i]))
                    return true;
        return reader.state != GS_SPAN_UNDECIDED;
    };
    Digest digest;

    if (!read([&](uint8_t byte) { return digest.add(byte); }))
        return gs_value(0, GS_VALUE_UNDECIDED);

    uint32_t key = intern(output, digest, read);

    if (key == kNoPlace)
        note_overflow(output, GS_CELLS_OVERFLOW);
    return gs_finished_key(key);
}

} // namespace gpustr

#endif
