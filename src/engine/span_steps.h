/*
 * What the steps that take a span compute for one row, as panel.h describes them.  This is the code
 * of both engines.  No text is copied: even the result of regexp_replace is only walked through, a
 * piece at a time, and again if it is needed again.
 */
#ifndef GS_SPAN_STEPS_H
#define GS_SPAN_STEPS_H

#include "engine/numerals.h"
#include "engine/spans.h"

/* The most steps of a DFA that one walk takes, since a GPU's thread cannot be interrupted. */
#define GS_PANEL_SPAN_BUDGET (1 << 20)

GS_INLINE GsValue
gs_span_value(uint64_t start, uint64_t length)
{
    return gs_known_if(length <= GS_PANEL_SPAN_BYTES_MAX, (int64_t) (start << 32 | length));
}

/* The text of a span.  It is clamped to the view's text, so any bits are safe. */
GS_INLINE GsTextPiece
gs_spanned_text(const GsView *view, int64_t bits)
{
    uint64_t start = gs_least((uint64_t) bits >> 32, view->column.size);
    uint64_t length = gs_least((uint32_t) bits, view->column.size - start);
    GsTextPiece text = {view->column.text + start,
                        (uint32_t) gs_least(length, GS_PANEL_SPAN_BYTES_MAX)};

    return text;
}

/* The span of one of the strings of a view that is not coded. */
GS_INLINE GsValue
gs_span_of_string(const GsView *view, uint32_t number)
{
    GsString string = gs_view_string(view, number);
    uint32_t room = (uint32_t) gs_least(string.room, GS_PANEL_SPAN_BYTES_MAX + 1);
    uint32_t length = 0;

#ifdef __CUDA_ARCH__
    while (length < room && string.bytes[length] != 0)
    {
        bool is_whole_word = (uintptr_t) (string.bytes + length) % sizeof(uint64_t) == 0 &&
                             room - length >= sizeof(uint64_t) &&
                             gs_count_zero_bytes(string.bytes + length) == 0;

        length += is_whole_word ? sizeof(uint64_t) : 1;
    }
#else
    length = (uint32_t) strnlen((const char *) string.bytes, room);
#endif
    return gs_span_value(string.bytes - view->column.text, length);
}

/* The state that GS_STEP_SPAN gives, unless the string is too long. */
GS_INLINE uint32_t
gs_state_of_span(const GsView *view, uint32_t row, GsValue x)
{
    uint32_t state = gs_view_state(view, row);
    bool is_unwanted = x.state == GS_VALUE_NULL || gs_value_is(x, false);

    return state == GS_VALUE_KNOWN && is_unwanted ? (uint32_t) GS_VALUE_NULL : state;
}

GS_INLINE GsSpanRow
gs_panel_span_row(const GsPanel *panel, uint32_t program_offset, GsTextPiece text)
{
    GsSpanRow row = gs_span_row((const GsSpanProgram *) gs_panel_at(panel, program_offset),
                                text.bytes, text.length);

    row.budget = (int64_t) gs_least(row.budget, GS_PANEL_SPAN_BUDGET);
    return row;
}

GS_INLINE GsValue
gs_step_group(const GsPanel *panel, const GsStep *step, GsTextPiece text, uint64_t start)
{
    GsSpanRow row = gs_panel_span_row(panel, step->a, text);
    GsSpanResult result = GS_SPAN_FOUND;
    GsSpan span = {0, 0};
    uint32_t from = 0;

    for (int64_t i = 0; i < step->value && result == GS_SPAN_FOUND; i++)
        result = gs_span_next(&row, &from, &span);
    if (result == GS_SPAN_FOUND)
        result = gs_span_group(&row, span, step->b, &span);
    if (result != GS_SPAN_FOUND)
        return gs_value(0, result == GS_SPAN_NONE ? GS_VALUE_NULL : GS_VALUE_UNDECIDED);
    return gs_span_value(start + span.start, span.end - span.start);
}

/* Where the next delimiter starts, or else the text's length. */
GS_INLINE uint32_t
gs_next_delimiter(GsTextPiece text, uint32_t from, GsTextPiece delimiter)
{
#ifdef __CUDA_ARCH__
    for (; from + delimiter.length <= text.length; from++)
    {
        uint32_t same = 0;

        while (same < delimiter.length && text.bytes[from + same] == delimiter.bytes[same])
            same++;
        if (same == delimiter.length)
            return from;
    }
    return text.length;
#else
    const uint8_t *found =
        gs_find(text.bytes + from, text.length - from, delimiter.bytes, delimiter.length);

    return found != NULL ? (uint32_t) (found - text.bytes) : text.length;
#endif
}

/* Goes on to the field that has this number, or else to the last, and returns that one's number. */
GS_INLINE int64_t
gs_seek_field(GsTextPiece text, GsTextPiece delimiter, int64_t wanted, GsSpan *field)
{
    int64_t number = 1;

    for (field->start = 0;; field->start = field->end + delimiter.length, number++)
    {
        field->end = gs_next_delimiter(text, field->start, delimiter);
        if (number == wanted || field->end == text.length)
            return number;
    }
}

/* Delimiters are found only forwards, so a negative field number needs the fields counted first. */
GS_INLINE GsValue
gs_step_field(const GsPanel *panel, const GsStep *step, GsTextPiece text, uint64_t start)
{
    GsTextPiece delimiter = {(const uint8_t *) gs_panel_at(panel, step->a), step->b};
    int64_t wanted = step->value;
    GsSpan field;

    if (wanted < 0)
        wanted += gs_seek_field(text, delimiter, 0, &field) + 1;
    if (gs_seek_field(text, delimiter, wanted, &field) != wanted)
        field.end = field.start;
    return gs_span_value(start + field.start, field.end - field.start);
}

/* Walks through what a step reads of a span: its text, or that after a GsSubstitution. */
typedef struct GsTextReader
{
    GsSpanRow row;
    GsReplacement replacement;
    bool substitutes;
    GsSpanResult state; /* GS_SPAN_FOUND while there may be more */
} GsTextReader;

GS_INLINE void
gs_text_reader_begin(GsTextReader *reader, const GsPanel *panel, const GsStep *step,
                     GsTextPiece text)
{
    reader->row.bytes = text.bytes;
    reader->row.length = text.length;
    reader->substitutes = step->value != 0;
    reader->state = GS_SPAN_FOUND;
    if (!reader->substitutes)
        return;

    const GsSubstitution *table = (const GsSubstitution *) gs_panel_at(panel, step->value);

    reader->row = gs_panel_span_row(panel, table->program_offset, text);
    reader->replacement =
        gs_replacement((const uint8_t *) gs_panel_at(panel, table->template_offset),
                       table->template_length, table->is_global != 0);
}

/* The result's own bytes are charged too, since a long template can make it huge. */
GS_OUTLINE bool
gs_read_replaced_piece(GsTextReader *reader, GsTextPiece *piece)
{
    GsSpanRow row = reader->row;

    reader->state = gs_replacement_next(&reader->replacement, &row, piece);
    reader->row.budget = row.budget - (reader->state == GS_SPAN_FOUND ? piece->length : 0);
    return reader->state == GS_SPAN_FOUND;
}

/* False at the end, and as soon as the rest is undecided. */
GS_INLINE bool
gs_read_piece(GsTextReader *reader, GsTextPiece *piece)
{
    if (reader->state != GS_SPAN_FOUND)
        return false;
    if (reader->substitutes)
        return gs_read_replaced_piece(reader, piece);
    piece->bytes = reader->row.bytes;
    piece->length = reader->row.length;
    reader->state = GS_SPAN_NONE;
    return true;
}

/* A value that was worked out from the pieces read so far. */
GS_INLINE GsValue
gs_value_of_text(const GsTextReader *reader, int64_t bits)
{
    return gs_known_if(reader->state != GS_SPAN_UNDECIDED, bits);
}

GS_INLINE GsValue
gs_text_sign(const GsPanel *panel, const GsStep *step, GsTextPiece text, uint32_t literal_offset)
{
    const uint8_t *literal = (const uint8_t *) gs_panel_at(panel, literal_offset);
    GsTextReader reader;

    gs_text_reader_begin(&reader, panel, step, text);
    for (GsTextPiece piece; gs_read_piece(&reader, &piece);)
        for (uint32_t i = 0; i < piece.length; i++, literal++)
            if (piece.bytes[i] != *literal || *literal == 0)
                return gs_value(piece.bytes[i] < *literal ? -1 : 1, GS_VALUE_KNOWN);
    return gs_value_of_text(&reader, *literal != 0 ? -1 : 0);
}

GS_INLINE GsValue
gs_text_is_in(const GsPanel *panel, const GsStep *step, GsTextPiece text)
{
    const uint32_t *offsets = (const uint32_t *) gs_panel_at(panel, step->a);

    for (uint32_t low = 0, high = step->b; low < high;)
    {
        uint32_t middle = low + (high - low) / 2;
        GsValue sign = gs_text_sign(panel, step, text, offsets[middle]);

        if (sign.state != GS_VALUE_KNOWN || sign.bits == 0)
            return gs_value(true, sign.state);
        if (sign.bits < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return gs_value(false, GS_VALUE_KNOWN);
}

GS_INLINE GsValue
gs_text_length(const GsPanel *panel, const GsStep *step, GsTextPiece text)
{
    GsTextReader reader;
    int64_t length = 0;

    gs_text_reader_begin(&reader, panel, step, text);
    for (GsTextPiece piece; gs_read_piece(&reader, &piece);)
    {
        length += piece.length;
        for (uint32_t i = 0; step->a != 0 && i < piece.length; i++)
            length -= (piece.bytes[i] & 0xC0) == 0x80 ? 1 : 0;
    }
    return gs_value_of_text(&reader, length);
}

GS_INLINE GsValue
gs_text_to_number(const GsPanel *panel, const GsStep *step, GsTextPiece text)
{
    uint8_t numeral[GS_NUMERAL_BYTES_MAX + 1];
    GsTextReader reader;
    uint32_t length = 0;

    gs_text_reader_begin(&reader, panel, step, text);
    for (GsTextPiece piece; gs_read_piece(&reader, &piece);)
    {
        if (piece.length > GS_NUMERAL_BYTES_MAX - length)
            return gs_value(0, GS_VALUE_UNDECIDED);
        for (uint32_t i = 0; i < piece.length; i++)
            numeral[length++] = piece.bytes[i];
    }
    numeral[length] = 0;
    if (reader.state == GS_SPAN_UNDECIDED)
        return gs_value(0, GS_VALUE_UNDECIDED);
    return step->kind == GS_STEP_PARSE_INTEGER ? gs_parse_integer(numeral, step->a)
                                               : gs_parse_float(numeral, step->a);
}

/* A step from GS_STEP_GROUP to GS_STEP_PARSE_FLOAT, for a span that is known. */
GS_OUTLINE GsValue
gs_step_of_span(const GsPanel *panel, const GsStep *step, const GsView *view, int64_t span)
{
    GsTextPiece text = gs_spanned_text(view, span);

    switch (step->kind)
    {
        case GS_STEP_GROUP:
            return gs_step_group(panel, step, text, text.bytes - view->column.text);
        case GS_STEP_FIELD:
            return gs_step_field(panel, step, text, text.bytes - view->column.text);
        case GS_STEP_TEXT_IN:
            return gs_text_is_in(panel, step, text);
        case GS_STEP_TEXT_SIGN:
            return gs_text_sign(panel, step, text, step->a);
        case GS_STEP_TEXT_LENGTH:
            return gs_text_length(panel, step, text);
        default:
            return gs_text_to_number(panel, step, text);
    }
}

#endif
