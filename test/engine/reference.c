/*
 * Follows the comments of panel.h as plainly as it can, and shares no code with the engines' steps.
 * Only matching one value and rounding one number, which have tests of their own, are borrowed.
 */
#include "reference.h"

#include <assert.h>
#include <stdlib.h>

#define RESULT_WORDS_MAX 64

static const Datum null = {0, GS_VALUE_NULL};
static const Datum undecided = {0, GS_VALUE_UNDECIDED};

/* One row's way through the steps. */
typedef struct Walk
{
    const Scenario *scenario;
    const Row *row;
    Datum stack[GS_PANEL_STACK_MAX];
    int depth;
    Datum registers[GS_PANEL_REGISTERS];
    int nregisters;
    char *span; /* a copy of its text; the random panels have one at a time */
    Datum outputs[GS_PANEL_OUTPUTS_MAX];
    int noutputs;
    uint32_t flags;
} Walk;

static Datum
known(int64_t bits)
{
    return (Datum){bits, GS_VALUE_KNOWN};
}

static Datum
fitted(__int128 value, uint32_t width)
{
    __int128 limit = (__int128) 1 << (width - 1);

    return value >= -limit && value < limit ? known((int64_t) value) : undecided;
}

static bool
has_bit(const uint32_t *result, int64_t bit)
{
    return bit != GS_NO_BIT && (result[bit / 32] & 1U << bit % 32) != 0;
}

static Datum
of_result(const GsPanel *panel, const GsStep *step, const char *text)
{
    const uint32_t *undecided_bits = panel->columns[step->column].undecided_bits;
    uint32_t result[RESULT_WORDS_MAX];
    uint32_t found = 0;

    gs_cpu_match_value(gs_panel_program(panel, step->column), (const uint8_t *) text, strlen(text),
                       result, NULL);
    if (has_bit(result, step->value) || has_bit(result, undecided_bits[0]) ||
        has_bit(result, undecided_bits[1]))
        return undecided;
    if (step->kind == GS_STEP_RANK)
        return known(result[step->a]);
    for (uint32_t i = 0; i < step->b; i++)
        found += has_bit(result, step->a + i);
    return known(found == step->b);
}

static Datum
of_text(const GsPanel *panel, const GsStep *step, const char *text)
{
    int64_t number = 0;

    switch (step->kind)
    {
        case GS_STEP_NUMBER:
            return known(0);
        case GS_STEP_STRING_IN:
            for (uint32_t i = 0; i < step->b; i++)
                if (strcmp(text, gs_panel_at(panel, ((const uint32_t *) gs_panel_at(
                                                        panel, step->a))[i])) == 0)
                    return known(1);
            return known(0);
        case GS_STEP_STRING_SIGN:
            number = strcmp(text, gs_panel_at(panel, step->a));
            return known((number > 0) - (number < 0));
        case GS_STEP_STRING_HEAD:
            for (int i = 0; i < 7; i++)
                number = number * 256 + (*text ? (uint8_t) *text++ : 0);
            return known(number);
        default:
            return of_result(panel, step, text);
    }
}

static Datum
rounded(const GsRounding *rounding, bool must_fit, int64_t x)
{
    double value = gs_bits_float(x);

    if (rounding->type < GS_FLOAT32)
    {
        __int128 magnitude = gs_rounded_magnitude(rounding, x);
        int64_t whole = gs_round_integer(rounding, x);
        const int64_t wrapped[] = {(int8_t) whole, (int16_t) whole, (int32_t) whole, whole};

        return must_fit
                   ? fitted(x < 0 ? -magnitude : magnitude, 8 * gs_number_width(rounding->type))
                   : known(wrapped[rounding->type]);
    }
    if (!isfinite(value))
        return known(x);
    value = rounding->type == GS_FLOAT32 ? gs_round_float_quick(rounding, (float) value)
                                         : gs_round_double_quick(rounding, value);
    return isfinite(value) ? known(gs_float_bits(value)) : undecided;
}

static int64_t
by_pairs(const GsPair *pairs, const GsStep *step, int64_t x)
{
    for (uint32_t i = 0; i < step->b; i++)
    {
        if (step->kind == GS_STEP_LOOKUP && pairs[i].key == x)
            return pairs[i].value;
        if (step->kind == GS_STEP_BUCKET && i + 1 < step->b && pairs[i].key <= x &&
            x < pairs[i + 1].key)
        {
            __int128 rest =
                (((__int128) x + pairs[i].value) % step->value + step->value) % step->value;

            return x - rest > pairs[i].key ? (int64_t) (x - rest) : pairs[i].key;
        }
    }
    return step->kind == GS_STEP_LOOKUP ? step->value : x;
}

static Datum
of_one(const GsPanel *panel, const GsStep *step, int64_t x)
{
    double real = gs_bits_float(x);

    switch (step->kind)
    {
        case GS_STEP_NOT:
            return known(!x);
        case GS_STEP_ORDER:
            return known(gs_float_order(x, step->a));
        case GS_STEP_TO_FLOAT:
            return known(gs_float_bits((double) x));
        case GS_STEP_NARROW:
            return fitted(x, step->a);
        case GS_STEP_MODERATE:
            return isfinite(real) && fabs(real) > gs_bits_float(step->value) ? undecided : known(x);
        case GS_STEP_ROUND:
            return rounded(gs_panel_at(panel, step->a), step->b, x);
        default:
            return known(by_pairs(gs_panel_at(panel, step->a), step, x));
    }
}

static Datum
of_floats(const GsStep *step, double x, double y)
{
    const double results[] = {x + y, x - y, x * y, y == 0 ? NAN : x / y};
    double result = step->a == 32 ? (float) results[step->b] : results[step->b];

    if (!isfinite(result) || (step->b >= GS_MULTIPLY && result == 0 && x != 0 && y != 0))
        return undecided;
    return known(gs_float_bits(result));
}

static Datum
of_two(const GsStep *step, __int128 x, __int128 y)
{
    if (step->kind == GS_STEP_COMPARE)
        return known((step->a & (x < y ? GS_IF_LESS : x == y ? GS_IF_EQUAL : GS_IF_GREATER)) != 0);
    if (step->kind == GS_STEP_FLOAT)
        return of_floats(step, gs_bits_float((int64_t) x), gs_bits_float((int64_t) y));
    if (step->b < GS_DIVIDE)
        return fitted(step->b == GS_ADD ? x + y : step->b == GS_SUBTRACT ? x - y : x * y, step->a);
    return y == 0 ? undecided : fitted(step->b == GS_DIVIDE ? x / y : x % y, step->a);
}

static bool
is(Datum datum, bool truth)
{
    return datum.state == GS_VALUE_KNOWN && datum.bits == truth;
}

static Datum
of_logic(bool decisive, Datum x, Datum y)
{
    if (x.state == GS_VALUE_UNDECIDED || is(x, decisive))
        return x;
    if (y.state == GS_VALUE_UNDECIDED || is(y, decisive))
        return y;
    return x.state == GS_VALUE_NULL ? x : y;
}

static Datum
pop(Walk *walk)
{
    if (walk->depth == 0)
        abort();
    return walk->stack[--walk->depth];
}

/* Cuts the text down to the field. */
static void
keep_field(char *text, const char *delimiter, int64_t number)
{
    size_t width = strlen(delimiter);
    const char *start = text;

    if (number < 0)
    {
        number += 2;
        for (const char *next = text; (next = strstr(next, delimiter)); next += width)
            number++;
    }
    for (; number > 1 && strstr(start, delimiter); number--)
        start = strstr(start, delimiter) + width;

    const char *end = strstr(start, delimiter);
    size_t length = number != 1 ? 0 : end ? (size_t) (end - start) : strlen(start);

    memmove(text, start, length);
    text[length] = 0;
}

static Datum
parsed(const GsStep *step, const char *text)
{
    bool is_float = step->kind == GS_STEP_PARSE_FLOAT;
    char *end;
    double value = step->a == 32 && is_float ? strtof(text, &end) : strtod(text, &end);

    if (end == text || end[strspn(end, " ")] != 0 || strlen(text) > 47 ||
        text[strspn(text, is_float ? " +-.0123456789" : " +-0123456789")] != 0)
        return undecided;
    return is_float ? known(gs_float_bits(value)) : fitted((__int128) value, step->a);
}

static Datum
of_span(Walk *walk, const GsStep *step)
{
    const GsPanel *panel = walk->scenario->panel;
    GsStep on_string = *step;
    char delimiter[3] = "";
    int64_t length = 0;

    assert(walk->span != NULL);
    switch (step->kind)
    {
        case GS_STEP_FIELD:
            memcpy(delimiter, gs_panel_at(panel, step->a), step->b);
            keep_field(walk->span, delimiter, step->value);
            return known(0);
        case GS_STEP_TEXT_IN:
        case GS_STEP_TEXT_SIGN:
            on_string.kind += GS_STEP_STRING_IN - GS_STEP_TEXT_IN;
            return of_text(panel, &on_string, walk->span);
        case GS_STEP_TEXT_LENGTH:
            for (const char *byte = walk->span; *byte; byte++)
                length += !step->a || (*byte & 0xC0) != 0x80;
            return known(length);
        default:
            return parsed(step, walk->span);
    }
}

static Datum
whole_span(Walk *walk, const GsStep *step, Datum is_wanted)
{
    Datum value = walk->row->values[step->column];

    if (value.state != GS_VALUE_KNOWN)
        return value;
    free(walk->span);
    walk->span = strdup(walk->scenario->words[value.bits]);
    return is_wanted.state == GS_VALUE_NULL || is(is_wanted, false) ? null : known(0);
}

static Datum
compute(Walk *walk, const GsStep *step)
{
    const GsPanel *panel = walk->scenario->panel;

    if (step->kind == GS_STEP_CONSTANT)
        return (Datum){step->value, step->a};
    if (step->kind <= GS_STEP_STRING_HEAD)
    {
        Datum value = walk->row->values[step->column];

        return value.state != GS_VALUE_KNOWN || step->column > HOST
                   ? value
                   : of_text(panel, step, walk->scenario->words[value.bits]);
    }
    if (step->kind == GS_STEP_RECALL)
        return walk->registers[step->a];

    Datum last = pop(walk);

    if (step->kind == GS_STEP_KEEP)
        return walk->registers[walk->nregisters++] = last;
    if (step->kind == GS_STEP_SPAN)
        return whole_span(walk, step, last);
    if (step->kind > GS_STEP_SPAN && step->kind <= GS_STEP_PARSE_FLOAT)
        return last.state == GS_VALUE_KNOWN ? of_span(walk, step) : last;
    if (step->kind == GS_STEP_IS_NULL)
        return last.state == GS_VALUE_UNDECIDED ? last : known(last.state == GS_VALUE_NULL);
    if (step->kind <= GS_STEP_BUCKET)
        return last.state == GS_VALUE_KNOWN ? of_one(panel, step, last.bits) : last;

    Datum before = pop(walk);

    if (step->kind == GS_STEP_SELECT)
    {
        Datum first = pop(walk);

        return before.state == GS_VALUE_UNDECIDED ? undecided : is(before, true) ? last : first;
    }
    if (step->kind == GS_STEP_AND || step->kind == GS_STEP_OR)
        return of_logic(step->kind == GS_STEP_OR, before, last);
    if (step->kind == GS_STEP_COALESCE)
        return before.state == GS_VALUE_NULL ? last : before;
    if (before.state == GS_VALUE_UNDECIDED || last.state == GS_VALUE_UNDECIDED)
        return undecided;
    if (before.state == GS_VALUE_NULL || last.state == GS_VALUE_NULL)
        return null;
    return of_two(step, before.bits, last.bits);
}

/* False if the row is dropped. */
static bool
walk_steps(Walk *walk)
{
    const GsPanel *panel = walk->scenario->panel;

    for (const GsStep *step = gs_panel_steps(panel); step < gs_panel_steps(panel) + panel->nsteps;
         step++)
    {
        if (step->kind < GS_STEP_FILTER)
        {
            Datum value = compute(walk, step);

            walk->stack[walk->depth++] = value;
            continue;
        }

        Datum x = step->kind == GS_STEP_OUTPUT_STRING ? walk->row->values[step->column] : pop(walk);

        if (x.state == GS_VALUE_UNDECIDED)
            walk->flags |= GS_ROW_UNDECIDED;
        if (step->kind == GS_STEP_FILTER)
        {
            if (!is(x, true) && !(walk->flags & GS_ROW_UNDECIDED))
                return false;
            continue;
        }
        if (x.state == GS_VALUE_UNDECIDED && panel->sink == GS_SINK_TOP)
            walk->flags |= GS_ROW_UNRANKED;
        walk->outputs[walk->noutputs++] = (Datum){x.state == GS_VALUE_KNOWN ? x.bits : 0, x.state};
    }
    return true;
}

static bool
is_past_bound(const Walk *walk, const GsPanelJob *job)
{
    int key = 0;

    if (!job->has_bound || (walk->flags & GS_ROW_UNRANKED))
        return false;
    while (key < walk->noutputs && walk->outputs[key].bits == job->bound[key])
        key++;
    return key == walk->noutputs ? job->has_bound == 2 : walk->outputs[key].bits > job->bound[key];
}

static void
write_cell(const Walk *walk, int64_t *cell)
{
    const GsPanel *panel = walk->scenario->panel;

    for (uint32_t key = 0; key < panel->nkeys; key++)
    {
        cell[0] |= (walk->outputs[key].state == GS_VALUE_NULL) << key;
        cell[1 + key] = walk->outputs[key].bits;
    }
    for (uint32_t i = 0; i < panel->naccumulators; i++)
    {
        GsAccumulator accumulator = panel->accumulators[i];
        Datum x = walk->outputs[accumulator.output];
        const int64_t by_kind[GS_ACCUMULATOR_KINDS] = {
            1, x.bits, (uint32_t) x.bits, x.bits >> 32, x.bits, x.bits, x.bits};

        cell[1 + panel->nkeys + i] = x.state == GS_VALUE_NULL
                                         ? gs_accumulator_start(accumulator.kind)
                                         : by_kind[accumulator.kind];
    }
}

/* Every row that is not listed gets a cell of its own at first. */
static void
add_row(Answer *answer, Walk *walk, const GsPanelJob *job, GsListedRow listed)
{
    const GsPanel *panel = walk->scenario->panel;
    bool is_top = panel->sink == GS_SINK_TOP;
    bool is_kept = !walk->row->is_skipped && walk_steps(walk);

    free(walk->span);
    if (!is_kept || (is_top && is_past_bound(walk, job)))
        return;
    listed.flags = walk->flags | (walk->row->is_visible ? 0 : GS_ROW_UNSEEN);
    if (!is_top && listed.flags == 0)
    {
        write_cell(walk, answer->cells + answer->ncells++ * gs_cell_words(panel));
        return;
    }

    GsListedRow *place =
        (GsListedRow *) (answer->list + answer->nlisted++ * gs_listed_row_size(panel));

    *place = listed;
    for (int key = 0; is_top && key < walk->noutputs; key++)
        ((int64_t *) (place + 1))[key] = walk->outputs[key].bits;
}

static int
compare_bytes(const void *a, const void *b, void *size)
{
    return memcmp(a, b, *(size_t *) size);
}

static void
sort(void *items, size_t count, size_t size)
{
    qsort_r(items, count, size, compare_bytes, &size);
}

static void
merge_cells(const GsPanel *panel, Answer *answer)
{
    uint32_t words = gs_cell_words(panel);
    uint32_t head = 1 + panel->nkeys;
    int64_t *end = answer->cells + answer->ncells * words;
    int64_t *merged = NULL;

    sort(answer->cells, answer->ncells, gs_cell_size(panel));
    answer->ncells = 0;
    for (int64_t *cell = answer->cells; cell < end; cell += words)
        if (!merged || memcmp(merged, cell, head * sizeof(int64_t)) != 0)
            merged = memmove(answer->cells + answer->ncells++ * words, cell, gs_cell_size(panel));
        else
            for (uint32_t i = head; i < words; i++)
                merged[i] =
                    gs_accumulator_merge(panel->accumulators[i - head].kind, merged[i], cell[i]);
}

static bool
has_string(const GsPanel *panel, const int64_t *cell, uint32_t key)
{
    return ((panel->string_keys & ~cell[0]) >> key & 1) != 0;
}

static uint64_t
string_bytes(const Scenario *scenario, const Answer *answer)
{
    const GsPanel *panel = scenario->panel;
    bool *is_used = allocate(scenario->nwords);
    uint64_t bytes = 0;

    for (uint64_t i = 0; i < answer->ncells; i++)
        for (uint32_t key = 0; key < panel->nkeys; key++)
            if (has_string(panel, answer->cells + i * gs_cell_words(panel), key))
                is_used[answer->cells[i * gs_cell_words(panel) + 1 + key]] = true;
    for (uint32_t word = 0; word < scenario->nwords; word++)
        bytes += is_used[word] ? strlen(scenario->words[word]) + 1 : 0;
    free(is_used);
    return bytes;
}

Answer
reference_answer(const Scenario *scenario, const GsPanelJob *job, uint32_t first, uint32_t count)
{
    const GsPanel *panel = scenario->panel;
    Answer answer = {.cells = allocate(scenario->rows * gs_cell_size(panel)),
                     .list = allocate(scenario->rows * gs_listed_row_size(panel))};

    for (uint32_t number = 0; number < count; number++)
    {
        const Part *part = &scenario->parts[first + number];

        for (uint32_t i = part->span.first; i < part->span.end; i++)
            add_row(&answer, &(Walk){scenario, &part->rows[i]}, job,
                    (GsListedRow){part->rows[i].values[TIDS].bits, i, number});
    }
    merge_cells(panel, &answer);
    sort(answer.list, answer.nlisted, gs_listed_row_size(panel));
    answer.string_bytes = string_bytes(scenario, &answer);
    return answer;
}

void
answer_destroy(Answer *answer)
{
    free(answer->cells);
    free(answer->list);
}

/* -1 if it is none of the scenario's. */
static int64_t
word_number(const Scenario *scenario, const char *text)
{
    char **found = bsearch(&text, scenario->words, scenario->nwords, sizeof(char *), compare_words);

    return found ? found - scenario->words : -1;
}

bool
output_is(const Answer *expected, const Scenario *scenario, const GsPanelJob *job,
          GsPanelTotals totals, char *buffer)
{
    const GsPanel *panel = scenario->panel;
    int64_t *cells = (int64_t *) (buffer + job->cells_offset);
    char *list = buffer + job->list_offset;

    if (totals.overflows != 0 || totals.cells != expected->ncells ||
        totals.listed != expected->nlisted || totals.string_bytes != expected->string_bytes)
        return false;
    for (int64_t *cell = cells; cell < cells + totals.cells * gs_cell_words(panel);
         cell += gs_cell_words(panel))
        for (uint32_t key = 0; key < panel->nkeys; key++)
            if (has_string(panel, cell, key))
                cell[1 + key] = word_number(scenario, buffer + job->strings_offset + cell[1 + key]);
    sort(cells, totals.cells, gs_cell_size(panel));
    sort(list, totals.listed, gs_listed_row_size(panel));
    return memcmp(cells, expected->cells, totals.cells * gs_cell_size(panel)) == 0 &&
           memcmp(list, expected->list, totals.listed * gs_listed_row_size(panel)) == 0;
}
