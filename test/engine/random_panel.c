/* Draws a valid panel, as random expressions of each type over a scenario's columns. */
#include "scenario.h"

#define STEPS_MAX 2000
#define TABLES_BYTES (256 << 10)
#define DEPTH_MAX 3

typedef enum Type
{
    BOOLEAN,
    INTEGER,
    FLOAT,
    TYPES
} Type;

typedef struct Builder
{
    Scenario *scenario;
    GsPanel *panel;
    uint32_t noutputs;
    uint32_t nregisters; /* each has an integer */
} Builder;

static uint32_t
add_bytes(Builder *builder, const void *bytes, size_t size, size_t alignment)
{
    uint32_t offset = gs_align_up(builder->panel->size, alignment);

    memcpy((char *) builder->panel + offset, bytes, size);
    builder->panel->size = offset + size;
    return offset;
}

static void
add_step(Builder *builder, GsStep step)
{
    GsPanel *panel = builder->panel;

    require_success(panel->nsteps < STEPS_MAX ? NULL : "too many steps");
    ((GsStep *) gs_panel_steps(panel))[panel->nsteps++] = step;
}

static uint32_t
below(Builder *builder, uint32_t limit)
{
    return draw(builder->scenario, limit);
}

static uint32_t
add_literal(Builder *builder, uint32_t word)
{
    const char *text = builder->scenario->words[word];

    return add_bytes(builder, text, strlen(text) + 1, 1);
}

static GsStep
string_in(Builder *builder)
{
    uint32_t nwords = builder->scenario->nwords;
    uint32_t offsets[8] = {0};
    uint32_t count = 0;

    for (uint32_t word = below(builder, nwords); word < nwords && count < 8;
         word += 1 + below(builder, nwords) / 4)
        offsets[count++] = add_literal(builder, word);
    return (GsStep){GS_STEP_STRING_IN, below(builder, 2),
                    add_bytes(builder, offsets, sizeof(offsets), sizeof(int64_t)), count};
}

static uint32_t
maybe_bit(Builder *builder, uint32_t column)
{
    uint32_t row_bits = gs_panel_program(builder->panel, column)->row_bits;

    return below(builder, 8) == 0 ? below(builder, row_bits) : GS_NO_BIT;
}

static GsStep
of_result(Builder *builder, uint32_t kind)
{
    uint32_t column = below(builder, 2);
    uint32_t row_bits = gs_panel_program(builder->panel, column)->row_bits;
    uint32_t first = below(builder, 2) * below(builder, row_bits);

    return (GsStep){kind, column, kind == GS_STEP_RANK ? first / 32 : first,
                    gs_least(1 + below(builder, 4) / 3, row_bits - first),
                    maybe_bit(builder, column)};
}

static GsStep
with_pairs(Builder *builder, uint32_t kind)
{
    GsPair pairs[6] = {{below(builder, 4) == 0 ? INT64_MIN : -15, draw_integer(builder->scenario)}};
    uint32_t count = below(builder, 7);

    for (uint32_t i = 1; i < count; i++)
        pairs[i] =
            (GsPair){-15 + 5 * (int) i - (int) below(builder, 4), draw_integer(builder->scenario)};
    if (count > 1 && below(builder, 2) == 0)
        pairs[count - 1].key = INT64_MAX;
    return (GsStep){kind, 0, add_bytes(builder, pairs, sizeof(pairs), sizeof(int64_t)), count,
                    below(builder, 8) == 0 ? INT64_MAX : 1 + below(builder, 100)};
}

static GsStep
rounding_step(Builder *builder, GsNumberType type)
{
    GsRounding rounding = gs_rounding(type, (int32_t) below(builder, 6) - 3, below(builder, 2));

    return (GsStep){GS_STEP_ROUND, 0,
                    add_bytes(builder, &rounding, sizeof(rounding), sizeof(int64_t)),
                    below(builder, 2)};
}

static GsStep
leaf(Builder *builder, Type type)
{
    Scenario *scenario = builder->scenario;
    uint32_t choice = below(builder, 12);

    if (choice < 2)
        return (GsStep){GS_STEP_CONSTANT, 0, below(builder, 8) == 0 ? below(builder, 3) : 0, 0,
                        type == BOOLEAN ? below(builder, 2)
                        : type == FLOAT ? draw_float(scenario)
                                        : draw_integer(scenario)};
    if (type == FLOAT)
        return (GsStep){GS_STEP_NUMBER, REAL};
    if (type == BOOLEAN)
        return choice < 8 ? of_result(builder, GS_STEP_BITS) : string_in(builder);
    if (builder->nregisters > 0 && below(builder, 3) == 0)
        return (GsStep){GS_STEP_RECALL, .a = below(builder, builder->nregisters)};
    if (choice == 2)
        return of_result(builder, GS_STEP_RANK);
    if (choice == 3)
        return (GsStep){GS_STEP_STRING_SIGN, below(builder, 2),
                        add_literal(builder, below(builder, scenario->nwords))};
    if (choice == 4)
        return (GsStep){GS_STEP_STRING_HEAD, below(builder, 2)};
    return (GsStep){GS_STEP_NUMBER, choice == 5 ? HOST : choice < 8 ? SERIAL : SMALL + choice % 2};
}

/* A step that takes "count" values of a type. */
typedef struct Operator
{
    GsStep step;
    Type operands;
    uint32_t count;
} Operator;

static Operator
boolean_operator(Builder *builder)
{
    switch (below(builder, 6))
    {
        case 0:
            return (Operator){{GS_STEP_NOT}, BOOLEAN, 1};
        case 1:
            return (Operator){{GS_STEP_IS_NULL}, below(builder, TYPES), 1};
        case 2:
        case 3:
            return (Operator){{GS_STEP_COMPARE, 0, 1 + below(builder, 6)}, INTEGER, 2};
        default:
            return (Operator){{GS_STEP_AND + below(builder, 2)}, BOOLEAN, 2};
    }
}

static Operator
integer_operator(Builder *builder)
{
    uint32_t width = 16 << below(builder, 3);

    switch (below(builder, 7))
    {
        case 0:
            return (Operator){{GS_STEP_ORDER, 0, below(builder, 2)}, FLOAT, 1};
        case 1:
            return (Operator){{GS_STEP_NARROW, 0, width}, INTEGER, 1};
        case 2:
            return (Operator){rounding_step(builder, below(builder, GS_FLOAT32)), INTEGER, 1};
        case 3:
        case 4:
            return (Operator){with_pairs(builder, GS_STEP_LOOKUP + below(builder, 2)), INTEGER, 1};
        default:
            return (Operator){
                {GS_STEP_INTEGER, 0, width, below(builder, GS_MODULO + 1)}, INTEGER, 2};
    }
}

static Operator
float_operator(Builder *builder)
{
    switch (below(builder, 5))
    {
        case 0:
            return (Operator){{GS_STEP_TO_FLOAT}, INTEGER, 1};
        case 1:
            return (Operator){{GS_STEP_MODERATE, .value = gs_float_bits(9.5)}, FLOAT, 1};
        case 2:
            return (Operator){rounding_step(builder, GS_FLOAT32 + below(builder, 2)), FLOAT, 1};
        default:
            return (Operator){
                {GS_STEP_FLOAT, 0, 32 << below(builder, 2), below(builder, GS_MODULO)}, FLOAT, 2};
    }
}

static void add_expression(Builder *builder, Type type, uint32_t depth);

/* Regexes and keys are left to the tests in SQL, which have PostgreSQL to compare with. */
static void
add_span_expression(Builder *builder, Type type, uint32_t depth)
{
    uint32_t column = below(builder, 2);
    GsStep reading = {GS_STEP_PARSE_FLOAT, .a = 32 << below(builder, 2)};

    add_expression(builder, BOOLEAN, depth);
    add_step(builder, (GsStep){GS_STEP_SPAN, column});
    for (uint32_t i = below(builder, 3); i > 0; i--)
        add_step(builder, (GsStep){GS_STEP_FIELD, column,
                                   add_bytes(builder, below(builder, 2) ? "  " : "11", 2, 1),
                                   1 + below(builder, 2), (int64_t) below(builder, 6) - 3});
    if (type == BOOLEAN)
    {
        reading = string_in(builder);
        reading.kind = GS_STEP_TEXT_IN;
    }
    else if (type == INTEGER && below(builder, 3) == 0)
        reading = (GsStep){GS_STEP_TEXT_SIGN,
                           .a = add_literal(builder, below(builder, builder->scenario->nwords))};
    else if (type == INTEGER)
        reading = below(builder, 2) ? (GsStep){GS_STEP_TEXT_LENGTH, .a = below(builder, 2)}
                                    : (GsStep){GS_STEP_PARSE_INTEGER, .a = 16 << below(builder, 3)};
    reading.column = column;
    add_step(builder, reading);
    if (type == INTEGER && builder->nregisters < GS_PANEL_REGISTERS)
    {
        add_step(builder, (GsStep){GS_STEP_KEEP});
        builder->nregisters++;
    }
}

static void
add_expression(Builder *builder, Type type, uint32_t depth)
{
    static Operator (*const operators[TYPES])(Builder *) = {boolean_operator, integer_operator,
                                                            float_operator};
    uint32_t choice = below(builder, 10);

    if (depth > 0 && choice == 0 && below(builder, 2) == 0)
    {
        add_span_expression(builder, type, depth - 1);
        return;
    }
    if (depth == 0 || choice < 3)
    {
        add_step(builder, leaf(builder, type));
        return;
    }

    Operator chosen = choice == 3   ? (Operator){{GS_STEP_SELECT}, type, 3}
                      : choice == 4 ? (Operator){{GS_STEP_COALESCE}, type, 2}
                                    : operators[type](builder);

    for (uint32_t i = 0; i < chosen.count; i++)
        add_expression(builder, chosen.count == 3 && i == 1 ? BOOLEAN : chosen.operands, depth - 1);
    add_step(builder, chosen.step);
}

static void
add_filter(Builder *builder)
{
    add_expression(builder, BOOLEAN, DEPTH_MAX);
    if (below(builder, 2) == 0)
        add_step(builder, (GsStep){GS_STEP_NOT});
    add_step(builder, (GsStep){GS_STEP_FILTER});
}

/* Now and then a filter comes between, with a value on the stack and earlier outputs made. */
static uint32_t
add_output(Builder *builder)
{
    if (below(builder, 16) == 0)
        add_filter(builder);
    add_step(builder, (GsStep){GS_STEP_OUTPUT});
    return builder->noutputs++;
}

static void
add_key(Builder *builder)
{
    GsPanel *panel = builder->panel;

    panel->nkeys++;
    if (panel->sink == GS_SINK_CELLS && below(builder, 3) == 0)
    {
        add_step(builder, (GsStep){GS_STEP_OUTPUT_STRING, below(builder, 2)});
        panel->string_keys |= 1U << builder->noutputs++;
        return;
    }
    add_expression(builder, below(builder, TYPES), below(builder, DEPTH_MAX + 1));
    add_output(builder);
}

/* Floats that are summed are small integers, so that the order of adding makes no difference. */
static void
add_accumulator(Builder *builder)
{
    GsPanel *panel = builder->panel;
    uint32_t kind = below(builder, GS_ACCUMULATOR_KINDS);

    if (kind == GS_COUNT_VALUES && builder->noutputs > 0)
    {
        panel->accumulators[panel->naccumulators++] =
            (GsAccumulator){kind, below(builder, builder->noutputs)};
        return;
    }
    add_expression(builder, INTEGER, below(builder, DEPTH_MAX));
    if (kind == GS_SUM_FLOATS)
    {
        add_step(builder, (GsStep){GS_STEP_NARROW, 0, 32});
        add_step(builder, (GsStep){GS_STEP_TO_FLOAT});
    }
    panel->accumulators[panel->naccumulators++] = (GsAccumulator){kind, add_output(builder)};
}

/* The fullest stack, and the most outputs and accumulators. */
static void
fill_to_limits(Builder *builder)
{
    GsPanel *panel = builder->panel;

    for (; builder->noutputs + GS_PANEL_STACK_MAX <= GS_PANEL_OUTPUTS_MAX;
         builder->noutputs += GS_PANEL_STACK_MAX)
        for (uint32_t i = 0; i < 2 * GS_PANEL_STACK_MAX; i++)
            add_step(builder, i < GS_PANEL_STACK_MAX ? (GsStep){GS_STEP_NUMBER, SMALL + i % 2}
                                                     : (GsStep){GS_STEP_OUTPUT});
    for (; builder->noutputs < GS_PANEL_OUTPUTS_MAX; builder->noutputs++)
    {
        add_step(builder, (GsStep){GS_STEP_NUMBER, SMALL});
        add_step(builder, (GsStep){GS_STEP_OUTPUT});
    }
    while (panel->naccumulators < GS_PANEL_ACCUMULATORS_MAX)
        panel->accumulators[panel->naccumulators++] =
            (GsAccumulator){below(builder, GS_SUM_FLOATS),
                            GS_PANEL_OUTPUTS_MAX - 1 - below(builder, 2 * GS_PANEL_STACK_MAX)};
}

GsPanel *
draw_panel(Scenario *scenario, const Case *const *cases)
{
    const uint32_t tables_offset = sizeof(GsPanel) + STEPS_MAX * sizeof(GsStep);
    GsPanel *panel =
        allocate(tables_offset + TABLES_BYTES + cases[0]->program->size + cases[1]->program->size);
    Builder builder = {scenario, panel};

    *panel = (GsPanel){GS_PANEL_MAGIC, tables_offset,
                       draw(scenario, 4) == 0 ? GS_SINK_TOP : GS_SINK_CELLS, TIDS,
                       .steps_offset = sizeof(GsPanel)};
    for (Column column = MESSAGE; column <= HOST; column++)
    {
        const GsProgram *program = cases[column]->program;
        GsPanelColumn *text = &panel->columns[column];

        *text = (GsPanelColumn){true, add_bytes(&builder, program, program->size, GS_JOB_ALIGN)};
        text->undecided_bits[0] = maybe_bit(&builder, column);
        text->undecided_bits[1] = maybe_bit(&builder, column);
    }
    for (uint32_t i = draw(scenario, 3); i > 0; i--)
        add_filter(&builder);
    for (uint32_t i = draw(scenario, 30) == 0 ? GS_PANEL_KEYS_MAX : draw(scenario, 4); i > 0; i--)
        add_key(&builder);
    for (uint32_t i = panel->sink == GS_SINK_CELLS ? draw(scenario, 5) : 0; i > 0; i--)
        add_accumulator(&builder);
    if (panel->sink == GS_SINK_CELLS && draw(scenario, 30) == 0)
        fill_to_limits(&builder);
    add_bytes(&builder, "", 1, 1);
    return panel;
}
