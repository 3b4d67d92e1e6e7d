/* Validation of panels that come from another process. */
#include "engine/spans.h"
#include "engine/steps.h"

/* What the steps so far have done.  They have no branches, so it is the same for every row. */
typedef struct Effects
{
    uint32_t depth;
    uint32_t nregisters;
    uint32_t noutputs;
    uint32_t string_keys;
} Effects;

static bool
table_fits(const GsPanel *panel, uint32_t offset, uint64_t count, size_t width, size_t alignment)
{
    return offset % alignment == 0 && offset + count * width <= panel->size;
}

static bool
is_result_bit(const GsProgram *program, int64_t bit)
{
    return bit == GS_NO_BIT || (bit >= 0 && bit < program->row_bits);
}

static bool
column_is_valid(const GsPanel *panel, const GsPanelColumn *column)
{
    uint32_t offset = column->program_offset;

    if (offset == 0)
        return true;
    if (!column->is_text || !table_fits(panel, offset, 1, sizeof(GsProgram), GS_JOB_ALIGN))
        return false;

    const GsProgram *program = gs_panel_at(panel, offset);

    return program->size <= panel->size - offset && gs_program_is_valid(program, program->size) &&
           is_result_bit(program, column->undecided_bits[0]) &&
           is_result_bit(program, column->undecided_bits[1]);
}

/* The panel's last byte ends any literal that starts inside it. */
static bool
literals_are_valid(const GsPanel *panel, const GsStep *step)
{
    if (!table_fits(panel, step->a, step->b, sizeof(uint32_t), sizeof(uint32_t)))
        return false;

    const uint32_t *offsets = gs_panel_at(panel, step->a);

    for (uint32_t i = 0; i < step->b; i++)
        if (offsets[i] >= panel->size)
            return false;
    return true;
}

static bool
rounding_is_valid(const GsPanel *panel, uint32_t offset)
{
    if (!table_fits(panel, offset, 1, sizeof(GsRounding), sizeof(int64_t)))
        return false;

    const GsRounding *rounding = gs_panel_at(panel, offset);

    if (rounding->type >= GS_NUMBER_TYPES)
        return false;

    GsRounding proper = gs_rounding(rounding->type, rounding->scale, rounding->half_even != 0);

    return rounding->unit == proper.unit && rounding->power == proper.power;
}

static bool
reading_is_valid(const GsPanel *panel, const GsStep *step)
{
    if (step->column >= panel->ncolumns)
        return false;

    const GsProgram *program = gs_panel_program(panel, step->column);

    if (step->kind == GS_STEP_NUMBER)
        return true;
    if (step->kind == GS_STEP_BITS)
        return program && is_result_bit(program, step->value) &&
               (uint64_t) step->a + step->b <= program->row_bits;
    if (step->kind == GS_STEP_RANK)
        return program && is_result_bit(program, step->value) &&
               step->a < gs_divide_up(program->row_bits, 32);
    if (!panel->columns[step->column].is_text)
        return false;
    if (step->kind == GS_STEP_STRING_IN)
        return literals_are_valid(panel, step);
    return step->kind != GS_STEP_STRING_SIGN || step->a < panel->size;
}

static bool
span_program_is_valid(const GsPanel *panel, uint32_t offset)
{
    if (!table_fits(panel, offset, 1, sizeof(GsSpanProgram), sizeof(int64_t)))
        return false;

    const GsSpanProgram *program = gs_panel_at(panel, offset);

    return program->size <= panel->size - offset &&
           gs_span_program_is_valid(program, program->size);
}

static bool
substitution_is_valid(const GsPanel *panel, int64_t offset)
{
    if (offset == 0)
        return true;
    if (offset != (uint32_t) offset ||
        !table_fits(panel, offset, 1, sizeof(GsSubstitution), sizeof(int64_t)))
        return false;

    const GsSubstitution *table = gs_panel_at(panel, offset);

    return span_program_is_valid(panel, table->program_offset) &&
           table_fits(panel, table->template_offset, table->template_length, 1, 1);
}

static bool
span_step_is_valid(const GsPanel *panel, const GsStep *step)
{
    if (step->column >= panel->ncolumns || !panel->columns[step->column].is_text ||
        (step->kind >= GS_STEP_TEXT_IN && !substitution_is_valid(panel, step->value)))
        return false;
    switch (step->kind)
    {
        case GS_STEP_GROUP:
            return span_program_is_valid(panel, step->a);
        case GS_STEP_FIELD:
            return step->b >= 1 && step->b <= GS_LITERAL_MAX &&
                   table_fits(panel, step->a, step->b, 1, 1);
        case GS_STEP_TEXT_IN:
            return literals_are_valid(panel, step);
        case GS_STEP_TEXT_SIGN:
            return step->a < panel->size;
        case GS_STEP_PARSE_INTEGER:
            return step->a >= 1 && step->a <= 64;
        case GS_STEP_PARSE_FLOAT:
            return step->a == 32 || step->a == 64;
        default:
            return true;
    }
}

static bool
step_is_valid(const GsPanel *panel, const GsStep *step, const Effects *effects)
{
    if (gs_step_has_span(step->kind))
        return span_step_is_valid(panel, step);
    switch (step->kind)
    {
        case GS_STEP_RECALL:
            return step->a < effects->nregisters;
        case GS_STEP_KEEP:
            return effects->nregisters < GS_PANEL_REGISTERS;
        case GS_STEP_CONSTANT:
            return step->a <= GS_VALUE_UNDECIDED;
        case GS_STEP_NARROW:
            return step->a >= 1 && step->a <= 64;
        case GS_STEP_ROUND:
            return rounding_is_valid(panel, step->a);
        case GS_STEP_LOOKUP:
        case GS_STEP_BUCKET:
            return table_fits(panel, step->a, step->b, sizeof(GsPair), sizeof(int64_t)) &&
                   (step->kind == GS_STEP_LOOKUP || step->value > 0);
        case GS_STEP_INTEGER:
            return step->a >= 1 && step->a <= 64 && step->b <= GS_MODULO;
        case GS_STEP_FLOAT:
            return (step->a == 32 || step->a == 64) && step->b <= GS_DIVIDE;
        default:
            return step->kind >= GS_STEP_CONSTANT && step->kind < GS_STEP_KINDS &&
                   (gs_step_operands(step->kind) > 0 || reading_is_valid(panel, step));
    }
}

static bool
add_effects(const GsPanel *panel, uint32_t kind, Effects *effects)
{
    if (effects->depth < gs_step_operands(kind))
        return false;
    effects->depth += (kind < GS_STEP_FILTER) - gs_step_operands(kind);
    effects->nregisters += kind == GS_STEP_KEEP;
    if (kind >= GS_STEP_OUTPUT_STRING)
    {
        if (effects->noutputs >= panel->nkeys)
            return false;
        effects->string_keys |= 1U << effects->noutputs;
    }
    effects->noutputs += kind >= GS_STEP_OUTPUT;
    return effects->depth <= GS_PANEL_STACK_MAX && effects->noutputs <= GS_PANEL_OUTPUTS_MAX;
}

/* A string can only be counted. */
static bool
accumulator_is_valid(const GsAccumulator *accumulator, const Effects *effects)
{
    return accumulator->kind < GS_ACCUMULATOR_KINDS && accumulator->output < effects->noutputs &&
           (accumulator->kind == GS_COUNT_VALUES ||
            ((uint64_t) effects->string_keys >> accumulator->output & 1) == 0);
}

static bool
sink_is_valid(const GsPanel *panel, const Effects *effects)
{
    if (effects->depth != 0 || effects->string_keys != panel->string_keys)
        return false;
    if (panel->sink == GS_SINK_TOP)
        return effects->noutputs == panel->nkeys && panel->string_keys == 0 &&
               panel->naccumulators == 0;
    for (uint32_t i = 0; i < panel->naccumulators; i++)
        if (!accumulator_is_valid(&panel->accumulators[i], effects))
            return false;
    return panel->sink == GS_SINK_CELLS && effects->noutputs >= panel->nkeys;
}

uint64_t
gs_panel_string_columns(const GsPanel *panel)
{
    const GsStep *steps = gs_panel_steps(panel);
    uint64_t columns = 0;

    for (uint32_t i = 0; i < panel->nsteps; i++)
        if (gs_step_reads_string(steps[i].kind) || steps[i].kind == GS_STEP_OUTPUT_STRING)
            columns |= 1ULL << steps[i].column;
    return columns;
}

uint64_t
gs_panel_span_columns(const GsPanel *panel)
{
    const GsStep *steps = gs_panel_steps(panel);
    uint64_t columns = 0;

    for (uint32_t i = 0; i < panel->nsteps; i++)
        if (gs_step_has_span(steps[i].kind))
            columns |= 1ULL << steps[i].column;
    return columns;
}

bool
gs_panel_is_valid(const GsPanel *panel, uint64_t size)
{
    if (size < sizeof(GsPanel) || panel->magic != GS_PANEL_MAGIC || panel->size != size ||
        ((const char *) panel)[size - 1] != 0 || panel->ncolumns > GS_PANEL_COLUMNS_MAX ||
        panel->nsteps > GS_PANEL_STEPS_MAX || panel->nkeys > GS_PANEL_KEYS_MAX ||
        panel->naccumulators > GS_PANEL_ACCUMULATORS_MAX ||
        !table_fits(panel, panel->steps_offset, panel->nsteps, sizeof(GsStep), sizeof(int64_t)))
        return false;
    for (uint32_t i = 0; i < panel->ncolumns; i++)
        if (!column_is_valid(panel, &panel->columns[i]))
            return false;

    const GsStep *steps = gs_panel_steps(panel);
    Effects effects = {0};

    for (uint32_t i = 0; i < panel->nsteps; i++)
        if (!step_is_valid(panel, &steps[i], &effects) ||
            !add_effects(panel, steps[i].kind, &effects))
            return false;
    return sink_is_valid(panel, &effects);
}
