/*
 * What each step of a panel computes for one row, as panel.h describes it.  This is the code of
 * both engines, which differ only in how they keep their stacks.  The steps must be valid.
 */
#ifndef GS_STEPS_H
#define GS_STEPS_H

#include "engine/view.h"

#define GS_STRING_HEAD_BYTES 7

/* How many values a step takes off the stack. */
GS_INLINE uint32_t
gs_step_operands(uint32_t kind)
{
    if (kind < GS_STEP_NOT || kind == GS_STEP_OUTPUT_STRING)
        return 0;
    if (kind < GS_STEP_COMPARE || kind > GS_STEP_SELECT)
        return 1;
    return kind == GS_STEP_SELECT ? 3 : 2;
}

GS_INLINE bool
gs_step_reads_string(uint32_t kind)
{
    return kind >= GS_STEP_STRING_IN && kind <= GS_STEP_STRING_HEAD;
}

/* Whether it is one of those in span_steps.h. */
GS_INLINE bool
gs_step_has_span(uint32_t kind)
{
    return (kind >= GS_STEP_SPAN && kind <= GS_STEP_PARSE_FLOAT) || kind == GS_STEP_OUTPUT_TEXT;
}

GS_INLINE GsValue
gs_value(int64_t bits, uint32_t state)
{
    GsValue value = {bits, state};

    return value;
}

GS_INLINE GsValue
gs_known_if(bool is_known, int64_t bits)
{
    return gs_value(bits, is_known ? GS_VALUE_KNOWN : GS_VALUE_UNDECIDED);
}

/*
 * What GS_STEP_OUTPUT_TEXT gives: the complement of the key itself.  That is negative, unlike what
 * GS_STEP_OUTPUT_STRING gives, which has yet to be made into a key.
 */
GS_INLINE GsValue
gs_finished_key(uint32_t key)
{
    return gs_value(~(int64_t) key, GS_VALUE_KNOWN);
}

GS_INLINE bool
gs_is_finite(double value)
{
    return fabs(value) <= DBL_MAX;
}

/* The low "width" bits, as a signed integer. */
GS_INLINE int64_t
gs_wrap(int64_t value, uint32_t width)
{
    return (int64_t) ((uint64_t) value << (64 - width)) >> (64 - width);
}

GS_INLINE int
gs_string_sign(GsString string, const uint8_t *literal)
{
    for (uint32_t i = 0;; i++)
    {
        uint8_t byte = gs_string_byte(string, i);

        if (byte != literal[i])
            return byte < literal[i] ? -1 : 1;
        if (byte == 0)
            return 0;
    }
}

GS_INLINE bool
gs_string_is_in(const GsPanel *panel, const GsStep *step, GsString string)
{
    const uint32_t *offsets = (const uint32_t *) gs_panel_at(panel, step->a);

    for (uint32_t low = 0, high = step->b; low < high;)
    {
        uint32_t middle = low + (high - low) / 2;
        int sign = gs_string_sign(string, (const uint8_t *) gs_panel_at(panel, offsets[middle]));

        if (sign == 0)
            return true;
        if (sign < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

GS_INLINE int64_t
gs_string_head(GsString string)
{
    int64_t head = 0;
    uint8_t byte = 1;

    for (uint32_t i = 0; i < GS_STRING_HEAD_BYTES; i++)
    {
        byte = byte != 0 ? gs_string_byte(string, i) : 0;
        head = head << 8 | byte;
    }
    return head;
}

/* For a step of which gs_step_reads_string is true. */
GS_INLINE int64_t
gs_step_of_string(const GsPanel *panel, const GsStep *step, GsString string)
{
    if (step->kind == GS_STEP_STRING_IN)
        return gs_string_is_in(panel, step, string);
    if (step->kind == GS_STEP_STRING_SIGN)
        return gs_string_sign(string, (const uint8_t *) gs_panel_at(panel, step->a));
    return gs_string_head(string);
}

GS_INLINE GsValue
gs_step_of_result(const GsStep *step, const GsView *view, uint32_t number)
{
    bool has_all = true;

    if (gs_view_has_bit(view, number, (uint32_t) step->value) ||
        gs_view_has_bit(view, number, view->undecided_bits[0]) ||
        gs_view_has_bit(view, number, view->undecided_bits[1]))
        return gs_value(0, GS_VALUE_UNDECIDED);
    if (step->kind == GS_STEP_RANK)
        return gs_value(gs_result_word(view->results, view->row_bits, number, step->a),
                        GS_VALUE_KNOWN);
    for (uint32_t i = 0; i < step->b && has_all; i++)
        has_all = gs_view_has_bit(view, number, step->a + i);
    return gs_value(has_all, GS_VALUE_KNOWN);
}

/*
 * A step that reads a column and takes nothing off the stack.  GS_STEP_OUTPUT_STRING gives the
 * column's number in its high half and the string's in its low, so that only rows that reach a cell
 * need have their strings read.
 */
GS_INLINE GsValue
gs_step_read(const GsPanel *panel, const GsStep *step, const GsView *view, uint32_t row)
{
    uint32_t state = gs_view_state(view, row);

    if (step->kind == GS_STEP_NUMBER)
        return gs_value(view->kind == GS_IMAGE_NUMBERS ? gs_view_number(view, row) : 0, state);
    if (state != GS_VALUE_KNOWN)
        return gs_value(0, state);

    uint32_t number = gs_view_string_number(view, row);

    if (step->kind == GS_STEP_OUTPUT_STRING)
        return gs_value((int64_t) step->column << 32 | number, state);
    if (gs_step_reads_string(step->kind))
        return gs_value(gs_step_of_string(panel, step, gs_view_string(view, number)), state);
    return gs_step_of_result(step, view, number);
}

GS_INLINE GsValue
gs_step_round(const GsRounding *rounding, bool must_fit, int64_t x)
{
    if (rounding->type <= GS_INT64)
        return gs_known_if(!must_fit || gs_round_fits(rounding, x),
                           gs_wrap(gs_round_integer(rounding, x), 8U << rounding->type));

    double value = gs_bits_float(x);

    if (!gs_is_finite(value))
        return gs_value(x, GS_VALUE_KNOWN);
    value = rounding->type == GS_FLOAT32 ? gs_round_float_quick(rounding, (float) value)
                                         : gs_round_double_quick(rounding, value);
    return gs_known_if(gs_is_finite(value), gs_float_bits(value));
}

/* How many of the pairs have a key of at most x. */
GS_INLINE uint32_t
gs_pairs_up_to(const GsPair *pairs, uint32_t count, int64_t x)
{
    uint32_t first = 0;

    if (count == 0)
        return 0;
    for (; count > 1; count -= count / 2)
        first += pairs[first + count / 2].key <= x ? count / 2 : 0;
    return first + (pairs[first].key <= x);
}

GS_INLINE int64_t
gs_step_lookup(const GsPair *pairs, const GsStep *step, int64_t x)
{
    uint32_t end = gs_pairs_up_to(pairs, step->b, x);

    return end > 0 && pairs[end - 1].key == x ? pairs[end - 1].value : step->value;
}

GS_INLINE uint64_t
gs_floor_modulo(int64_t x, int64_t unit)
{
    int64_t rest = x % unit;

    return (uint64_t) (rest < 0 ? rest + unit : rest);
}

GS_INLINE int64_t
gs_step_bucket(const GsPair *pairs, const GsStep *step, int64_t x)
{
    uint32_t end = gs_pairs_up_to(pairs, step->b, x);

    if (end == 0 || end == step->b)
        return x;

    GsPair stretch = pairs[end - 1];
    __int128 shifted = (__int128) x + stretch.value;
    uint64_t rest =
        shifted == (int64_t) shifted
            ? gs_floor_modulo((int64_t) shifted, step->value)
            : (gs_floor_modulo(x, step->value) + gs_floor_modulo(stretch.value, step->value)) %
                  (uint64_t) step->value;

    return rest > (uint64_t) x - (uint64_t) stretch.key ? stretch.key
                                                        : (int64_t) ((uint64_t) x - rest);
}

/* A step that takes x, and pushes a value. */
GS_INLINE GsValue
gs_step_unary(const GsPanel *panel, const GsStep *step, GsValue x)
{
    if (step->kind == GS_STEP_IS_NULL)
        return gs_known_if(x.state != GS_VALUE_UNDECIDED, x.state == GS_VALUE_NULL);
    if (x.state != GS_VALUE_KNOWN)
        return x;
    switch (step->kind)
    {
        case GS_STEP_NOT:
            return gs_value(x.bits == 0, x.state);
        case GS_STEP_ORDER:
            return gs_value(gs_float_order(x.bits, step->a != 0), x.state);
        case GS_STEP_TO_FLOAT:
            return gs_value(gs_float_bits((double) x.bits), x.state);
        case GS_STEP_NARROW:
            return gs_known_if(gs_wrap(x.bits, step->a) == x.bits, x.bits);
        case GS_STEP_MODERATE:
            return gs_known_if(!(gs_is_finite(gs_bits_float(x.bits)) &&
                                 fabs(gs_bits_float(x.bits)) > gs_bits_float(step->value)),
                               x.bits);
        case GS_STEP_ROUND:
            return gs_step_round((const GsRounding *) gs_panel_at(panel, step->a), step->b != 0,
                                 x.bits);
        case GS_STEP_LOOKUP:
            return gs_value(
                gs_step_lookup((const GsPair *) gs_panel_at(panel, step->a), step, x.bits),
                x.state);
        default:
            return gs_value(
                gs_step_bucket((const GsPair *) gs_panel_at(panel, step->a), step, x.bits),
                x.state);
    }
}

GS_INLINE GsValue
gs_step_integer(const GsStep *step, int64_t x, int64_t y)
{
    __int128 result = x;

    if (step->b == GS_ADD)
        result += y;
    else if (step->b == GS_SUBTRACT)
        result -= y;
    else if (step->b == GS_MULTIPLY)
        result *= y;
    else if (y == 0)
        return gs_value(0, GS_VALUE_UNDECIDED);
    else if (y == -1) /* a processor traps on dividing the least integer by this */
        result = step->b == GS_DIVIDE ? -result : 0;
    else
        result = step->b == GS_DIVIDE ? x / y : x % y;
    return gs_known_if(gs_wrap((int64_t) result, step->a) == result, (int64_t) result);
}

/*
 * float4 arithmetic is done in doubles.  A double has over twice a float's digits, so rounding
 * first to a double and then to a float gives the same result as rounding once.
 */
GS_INLINE GsValue
gs_step_float(const GsStep *step, double x, double y)
{
    double result;

    if (step->b == GS_ADD || step->b == GS_SUBTRACT)
        result = step->b == GS_ADD ? x + y : x - y;
    else if (step->b == GS_MULTIPLY)
        result = x * y;
    else
        result = y != 0 ? x / y : INFINITY;
    if (step->a == 32)
        result = (float) result;

    bool underflows = step->b >= GS_MULTIPLY && result == 0 && x != 0 && y != 0;

    return gs_known_if(gs_is_finite(result) && !underflows, gs_float_bits(result));
}

/* This and its callers avoid branches, which a processor could not predict. */
GS_INLINE bool
gs_value_is(GsValue value, bool truth)
{
    return (value.state == GS_VALUE_KNOWN) & ((value.bits != 0) == truth);
}

/* A step that takes x and y. */
GS_INLINE GsValue
gs_step_binary(const GsStep *step, GsValue x, GsValue y)
{
    uint32_t state = x.state > y.state ? x.state : y.state;

    if (step->kind == GS_STEP_COMPARE)
        return gs_value(step->a >> ((x.bits >= y.bits) + (x.bits > y.bits)) & 1, state);
    if (step->kind == GS_STEP_AND || step->kind == GS_STEP_OR)
    {
        bool decisive = step->kind == GS_STEP_OR;
        bool y_decides = (x.state != GS_VALUE_UNDECIDED) & gs_value_is(y, decisive);
        bool is_decided = gs_value_is(x, decisive) | y_decides;

        return gs_value(is_decided == decisive, is_decided ? (uint32_t) GS_VALUE_KNOWN : state);
    }
    if (step->kind == GS_STEP_COALESCE)
        return x.state == GS_VALUE_NULL ? y : x;
    if (state != GS_VALUE_KNOWN)
        return gs_value(0, state);
    if (step->kind == GS_STEP_INTEGER)
        return gs_step_integer(step, x.bits, y.bits);
    return gs_step_float(step, gs_bits_float(x.bits), gs_bits_float(y.bits));
}

GS_INLINE GsValue
gs_step_select(GsValue x, GsValue y, GsValue z)
{
    if (y.state == GS_VALUE_UNDECIDED)
        return y;
    return gs_value_is(y, true) ? z : x;
}

/* Whether the row goes on.  "flags" are its GS_ROW_ bits so far. */
GS_INLINE bool
gs_step_filter(GsValue x, uint32_t *flags)
{
    *flags |= x.state == GS_VALUE_UNDECIDED ? GS_ROW_UNDECIDED : 0;
    return gs_value_is(x, true) | ((*flags & GS_ROW_UNDECIDED) != 0);
}

/* The bits that a sink gets for an output. */
GS_INLINE int64_t
gs_step_output(uint32_t sink, GsValue x, uint32_t *flags)
{
    if (x.state == GS_VALUE_UNDECIDED)
        *flags |= GS_ROW_UNDECIDED | (sink == GS_SINK_TOP ? GS_ROW_UNRANKED : 0);
    return x.state == GS_VALUE_KNOWN ? x.bits : 0;
}

#endif
