/* Lists a vector's rows, or adds them to their cells. */
#include "engine/vectors.h"

static uint32_t
visibility(const GsVectorRun *run, uint32_t i)
{
    return gs_span_visibility(&run->target->span, run->collector->buffer,
                              &run->views[run->panel->ncolumns], run->rows[i]);
}

static void
list_row(GsVectorRun *run, uint32_t i, uint32_t flags, const int64_t *keys)
{
    GsListedRow row = {gs_view_tid(&run->views[run->panel->ncolumns], run->rows[i]), run->rows[i],
                       run->target->part, flags};

    gs_collect_row(run->collector, row, keys);
}

static void
list_top(GsVectorRun *run)
{
    uint32_t nkeys = run->panel->nkeys;
    int64_t keys[GS_PANEL_KEYS_MAX];

    for (uint32_t i = 0; i < run->count; i++)
    {
        for (uint32_t key = 0; key < nkeys; key++)
            keys[key] = run->outputs[key].bits[i];
        if (gs_is_within_bound(&run->collector->job, keys, nkeys, run->flags[i]))
            list_row(run, i, run->flags[i] | visibility(run, i), keys);
    }
}

/* Lists the rows that cannot go into a cell, and keeps the others. */
static void
list_unsettled(GsVectorRun *run)
{
    uint16_t kept[GS_VECTOR_ROWS] = {0};
    uint32_t nkept = 0;

    if (run->target->span.is_all_visible && !memchr(run->flags, GS_ROW_UNDECIDED, run->count))
        return;
    for (uint32_t i = 0; i < run->count; i++)
    {
        uint32_t flags = run->flags[i] | visibility(run, i);

        if (flags != 0)
            list_row(run, i, flags, NULL);
        else
            kept[nkept++] = i;
    }
    gs_keep_rows(run, kept, nkept);
}

/* Turns the outputs of a GS_STEP_OUTPUT_STRING or GS_STEP_OUTPUT_TEXT into keys. */
static void
resolve_strings(GsVectorRun *run, GsVector *vector)
{
    for (uint32_t i = 0; i < run->count; i++)
    {
        if (vector->states[i] != GS_VALUE_KNOWN)
            continue;
        if (vector->bits[i] < 0)
        {
            vector->bits[i] = ~vector->bits[i];
            continue;
        }

        uint32_t column = vector->bits[i] >> 32;
        const GsView *view = &run->views[column];
        uint32_t number = (uint32_t) vector->bits[i];
        uint32_t unkept = 0;
        uint32_t *known = view->label_keys ? &view->label_keys[number] : &unkept;

        if (*known == 0)
            *known = 1 + gs_collect_string(run->collector, gs_string_at(run, column, number));
        vector->bits[i] = *known - 1;
    }
}

/*
 * Rows in time order often have the cell of the row before, which then needs no search.  With no
 * keys, only the first row is given its cell.
 */
static void
find_cells(GsVectorRun *run)
{
    uint32_t nkeys = run->panel->nkeys;
    uint32_t count = nkeys == 0 ? gs_least(run->count, 1) : run->count;
    int64_t head[1 + GS_PANEL_KEYS_MAX] = {0};
    int64_t *cell = NULL;

    for (uint32_t i = 0; i < count; i++)
    {
        int64_t nulls = 0;
        int64_t differences = 0;

        for (uint32_t key = 0; key < nkeys; key++)
        {
            nulls |= (int64_t) (run->outputs[key].states[i] == GS_VALUE_NULL) << key;
            differences |= head[1 + key] ^ run->outputs[key].bits[i];
            head[1 + key] = run->outputs[key].bits[i];
        }
        differences |= head[0] ^ nulls;
        head[0] = nulls;
        if (differences != 0 || !cell)
            cell = gs_collect_cell(run->collector, head);
        run->cells[i] = cell;
    }
}

/* Each caller gives a constant "kind".  A single cell is summed in a register. */
GS_INLINE void
accumulate(GsVectorRun *run, uint32_t number, uint32_t kind)
{
    const GsVector *x = &run->outputs[run->panel->accumulators[number].output];
    uint32_t word = 1 + run->panel->nkeys + number;
    uint32_t count = run->count;

    if (run->panel->nkeys == 0)
    {
        int64_t total = run->cells[0][word];

        for (uint32_t i = 0; i < count; i++)
            total = gs_accumulator_merge(
                kind, total, gs_accumulator_of(kind, x->bits[i], x->states[i] == GS_VALUE_NULL));
        run->cells[0][word] = total;
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        run->cells[i][word] = gs_accumulator_merge(
            kind, run->cells[i][word],
            gs_accumulator_of(kind, x->bits[i], x->states[i] == GS_VALUE_NULL));
}

#define ACCUMULATE(kind)                                                                           \
    case kind:                                                                                     \
        accumulate(run, number, kind);                                                             \
        break

static void
add_to_cells(GsVectorRun *run)
{
    const GsPanel *panel = run->panel;

    list_unsettled(run);
    for (uint32_t keys = panel->string_keys; keys != 0; keys &= keys - 1)
        resolve_strings(run, &run->outputs[gs_lowest_bit(keys)]);
    find_cells(run);
    if (run->count == 0 || run->collector->totals.overflows != 0)
        return;
    for (uint32_t number = 0; number < panel->naccumulators; number++)
        switch (panel->accumulators[number].kind)
        {
            ACCUMULATE(GS_COUNT_VALUES);
            ACCUMULATE(GS_SUM);
            ACCUMULATE(GS_SUM_LOW);
            ACCUMULATE(GS_SUM_HIGH);
            ACCUMULATE(GS_SUM_FLOATS);
            ACCUMULATE(GS_MINIMUM);
            ACCUMULATE(GS_MAXIMUM);
            default:
                break;
        }
}

void
gs_sink_rows(GsVectorRun *run)
{
    if (run->panel->sink == GS_SINK_TOP)
        list_top(run);
    else
        add_to_cells(run);
}
