/* Runs one step for a vector of rows. */
#include <assert.h>

#include "engine/vectors.h"

/*
 * Each caller gives a constant "kind", so the loop that it gets has only that step's code.  The
 * step and the view are copied so that the compiler can keep them in registers.
 */
GS_INLINE void
compute(GsVectorRun *run, GsStep step, uint32_t kind)
{
    const GsPanel *panel = run->panel;
    uint32_t count = run->count;
    uint32_t operands = gs_step_operands(kind);
    GsVector *x = &run->stack[run->depth - operands];

    step.kind = kind;
    run->depth += 1 - operands;
    if (kind == GS_STEP_CONSTANT)
    {
        for (uint32_t i = 0; i < count; i++)
            x->bits[i] = step.value;
        memset(x->states, (int) step.a, count);
    }
    else if (operands == 0)
    {
        GsView view = run->views[step.column];

        for (uint32_t i = 0; i < count; i++)
            gs_set_value(x, i, gs_step_read(panel, &step, &view, run->rows[i]));
    }
    else if (operands == 1)
        for (uint32_t i = 0; i < count; i++)
            gs_set_value(x, i, gs_step_unary(panel, &step, gs_value_at(x, i)));
    else if (operands == 2)
        for (uint32_t i = 0; i < count; i++)
            gs_set_value(x, i, gs_step_binary(&step, gs_value_at(x, i), gs_value_at(x + 1, i)));
    else
        for (uint32_t i = 0; i < count; i++)
            gs_set_value(
                x, i,
                gs_step_select(gs_value_at(x, i), gs_value_at(x + 1, i), gs_value_at(x + 2, i)));
}

int64_t *
gs_label_values(GsVectorRun *run, const GsView *view, uint32_t each, bool *is_new)
{
    uint64_t labels = view->column.rows;
    int64_t *values = run->label_values + run->next_label_value;

    if (view->kind != GS_IMAGE_LABELS ||
        labels * each > GS_LABEL_VALUES_MAX - run->next_label_value ||
        labels > run->target->span.end - run->target->span.first)
        return NULL;
    run->next_label_value += labels * each;
    *is_new = run->next_label_value > run->nlabel_values;
    if (*is_new)
        run->nlabel_values = run->next_label_value;
    return values;
}

/* Runs a string-reading step once for each label, not for each row.  False if not worthwhile. */
static bool
compute_by_label(GsVectorRun *run, const GsStep *step)
{
    GsView view = run->views[step->column];
    bool is_new;
    int64_t *values = gs_label_values(run, &view, 1, &is_new);

    if (!values)
        return false;
    for (uint32_t label = 0; is_new && label < view.column.rows; label++)
        values[label] = gs_step_of_string(run->panel, step, gs_view_string(&view, label));

    GsVector *x = &run->stack[run->depth++];

    for (uint32_t i = 0, count = run->count; i < count; i++)
        gs_set_value(x, i,
                     gs_value(values[gs_view_string_number(&view, run->rows[i])],
                              gs_view_state(&view, run->rows[i])));
    return true;
}

GsString
gs_string_at(GsVectorRun *run, uint32_t column, uint32_t number)
{
    const GsPlacedImage *placed = &run->target->images[column];

    if (placed->image.kind != GS_IMAGE_CODES)
        return gs_view_string(&run->views[column], number);

    GsCodedColumn coded = gs_coded_column(&placed->image.coded, placed->block);
    GsRowCursor *cursor = &run->cursors[column];

    if (cursor->row > number)
        *cursor = (GsRowCursor){0};
    gs_seek_row(&coded, cursor, number);
    return (GsString){run->decoded, gs_decode_row(&coded, cursor, run->decoded, NULL) + 1};
}

/* Runs a step that reads a string.  False unless its column is coded. */
static bool
compute_from_codes(GsVectorRun *run, const GsStep *step)
{
    const GsView *view = &run->views[step->column];

    if (view->kind != GS_IMAGE_CODES)
        return false;

    GsVector *x = &run->stack[run->depth++];

    for (uint32_t i = 0; i < run->count; i++)
        gs_set_value(x, i,
                     gs_value(gs_step_of_string(run->panel, step,
                                                gs_string_at(run, step->column, run->rows[i])),
                              gs_view_state(view, run->rows[i])));
    return true;
}

static const GsVector *
pop(GsVectorRun *run)
{
    assert(run->depth > 0);
    return &run->stack[--run->depth];
}

static void
close_up(GsVector *vectors, uint32_t nvectors, const uint16_t *kept, uint32_t count)
{
    for (GsVector *vector = vectors; vector < vectors + nvectors; vector++)
        for (uint32_t i = 0; i < count; i++)
            gs_set_value(vector, i, gs_value_at(vector, kept[i]));
}

void
gs_keep_rows(GsVectorRun *run, const uint16_t *kept, uint32_t count)
{
    if (count == run->count)
        return;
    for (uint32_t i = 0; i < count; i++)
    {
        run->rows[i] = run->rows[kept[i]];
        run->flags[i] = run->flags[kept[i]];
    }
    close_up(run->stack, run->depth, kept, count);
    close_up(run->registers, run->nregisters, kept, count);
    close_up(run->outputs, run->noutputs, kept, count);
    run->count = count;
}

static void
filter(GsVectorRun *run)
{
    const GsVector *x = pop(run);
    uint16_t kept[GS_VECTOR_ROWS] = {0};
    uint32_t nkept = 0;

    for (uint32_t i = 0, count = run->count; i < count; i++)
    {
        uint32_t flags = run->flags[i];

        kept[nkept] = i;
        nkept += gs_step_filter(gs_value_at(x, i), &flags);
        run->flags[i] = flags;
    }
    gs_keep_rows(run, kept, nkept);
}

static void
add_output(GsVectorRun *run)
{
    const GsVector *x = pop(run);
    GsVector *output = &run->outputs[run->noutputs++];
    uint32_t sink = run->panel->sink;

    for (uint32_t i = 0, count = run->count; i < count; i++)
    {
        uint32_t flags = run->flags[i];

        output->bits[i] = gs_step_output(sink, gs_value_at(x, i), &flags);
        run->flags[i] = flags;
    }
    memcpy(output->states, x->states, run->count);
}

#define COMPUTE(kind)                                                                              \
    case kind:                                                                                     \
        compute(run, *step, kind);                                                                 \
        break

void
gs_run_step(GsVectorRun *run, const GsStep *step)
{
    if (gs_step_reads_string(step->kind) &&
        (compute_by_label(run, step) || compute_from_codes(run, step)))
        return;
    switch (step->kind)
    {
        COMPUTE(GS_STEP_CONSTANT);
        COMPUTE(GS_STEP_NUMBER);
        COMPUTE(GS_STEP_BITS);
        COMPUTE(GS_STEP_RANK);
        COMPUTE(GS_STEP_STRING_IN);
        COMPUTE(GS_STEP_STRING_SIGN);
        COMPUTE(GS_STEP_STRING_HEAD);
        COMPUTE(GS_STEP_NOT);
        COMPUTE(GS_STEP_IS_NULL);
        COMPUTE(GS_STEP_ORDER);
        COMPUTE(GS_STEP_TO_FLOAT);
        COMPUTE(GS_STEP_NARROW);
        COMPUTE(GS_STEP_MODERATE);
        COMPUTE(GS_STEP_ROUND);
        COMPUTE(GS_STEP_LOOKUP);
        COMPUTE(GS_STEP_BUCKET);
        COMPUTE(GS_STEP_COMPARE);
        COMPUTE(GS_STEP_AND);
        COMPUTE(GS_STEP_OR);
        COMPUTE(GS_STEP_COALESCE);
        COMPUTE(GS_STEP_INTEGER);
        COMPUTE(GS_STEP_FLOAT);
        COMPUTE(GS_STEP_SELECT);
        case GS_STEP_KEEP:
            run->registers[run->nregisters++] = run->stack[run->depth - 1];
            break;
        case GS_STEP_RECALL:
            run->stack[run->depth++] = run->registers[step->a];
            break;
        case GS_STEP_FILTER:
            filter(run);
            break;
        case GS_STEP_OUTPUT_STRING:
            compute(run, *step, GS_STEP_OUTPUT_STRING);
            add_output(run);
            break;
        default:
            if (gs_step_has_span(step->kind))
                gs_run_span_step(run, step);
            if (step->kind >= GS_STEP_OUTPUT)
                add_output(run);
            break;
    }
}
