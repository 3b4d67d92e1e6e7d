/*
 * The CPU engine for panels.  Each step is run for a vector of rows before the next step, so the
 * cost of interpreting it is shared among them.  A filter closes up the vectors, and later steps
 * see only the rows that are left.
 */
#include "engine/panel_cpu.h"

#include <assert.h>

#include "engine/cells.h"
#include "engine/codes/decode.h"
#include "engine/image_match.h"
#include "engine/steps.h"

/* A few vectors of this length fit the first-level cache. */
#define VECTOR_ROWS 512

#define LABEL_VALUES_MAX 65536

typedef struct Vector
{
    int64_t bits[VECTOR_ROWS];
    uint8_t states[VECTOR_ROWS];
} Vector;

typedef struct Run
{
    const GsPanel *panel;
    GsCollector *collector;
    const GsPanelTarget *target;
    GsView views[GS_PANEL_COLUMNS_MAX + 1];

    /* A coded string is decoded only when a step needs it, and lasts until the next one is. */
    GsRowCursor cursors[GS_PANEL_COLUMNS_MAX];
    uint8_t *decoded;

    /* The rows that are left, their GS_ROW_ flags, and in the end their cells. */
    uint32_t count;
    uint32_t rows[VECTOR_ROWS];
    uint8_t flags[VECTOR_ROWS];
    int64_t *cells[VECTOR_ROWS];

    uint32_t depth;
    uint32_t noutputs;
    Vector stack[GS_PANEL_STACK_MAX + 1]; /* the last is for a string on its way to the outputs */
    Vector outputs[GS_PANEL_OUTPUTS_MAX];

    /*
     * The value of a step for each label, for as many steps that read strings as there is room.
     * Every vector meets the steps in the same order, so "next_label_value" finds a step's values.
     */
    uint32_t next_label_value;
    uint32_t nlabel_values;
    int64_t label_values[LABEL_VALUES_MAX];
} Run;

static inline GsValue
value_at(const Vector *vector, uint32_t i)
{
    return gs_value(vector->bits[i], vector->states[i]);
}

static inline void
set_value(Vector *vector, uint32_t i, GsValue value)
{
    vector->bits[i] = value.bits;
    vector->states[i] = value.state;
}

/*
 * Each caller gives a constant "kind", so the loop that it gets has only that step's code.  The
 * step and the view are copied so that the compiler can keep them in registers.
 */
GS_INLINE void
compute(Run *run, GsStep step, uint32_t kind)
{
    const GsPanel *panel = run->panel;
    uint32_t count = run->count;
    uint32_t operands = gs_step_operands(kind);
    Vector *x = &run->stack[run->depth - operands];

    step.kind = kind;
    run->depth += 1 - operands;
    if (kind == GS_STEP_CONSTANT)
        for (uint32_t i = 0; i < count; i++)
            set_value(x, i, gs_value(step.value, step.a));
    else if (operands == 0)
    {
        GsView view = run->views[step.column];

        for (uint32_t i = 0; i < count; i++)
            set_value(x, i, gs_step_read(panel, &step, &view, run->rows[i]));
    }
    else if (operands == 1)
        for (uint32_t i = 0; i < count; i++)
            set_value(x, i, gs_step_unary(panel, &step, value_at(x, i)));
    else if (operands == 2)
        for (uint32_t i = 0; i < count; i++)
            set_value(x, i, gs_step_binary(&step, value_at(x, i), value_at(x + 1, i)));
    else
        for (uint32_t i = 0; i < count; i++)
            set_value(x, i, gs_step_select(value_at(x, i), value_at(x + 1, i), value_at(x + 2, i)));
}

/* Runs a step that reads a string once for each label.  False if that is not worth it. */
static bool
compute_by_label(Run *run, const GsStep *step)
{
    GsView view = run->views[step->column];
    uint32_t labels = view.column.rows;
    int64_t *values = run->label_values + run->next_label_value;

    if (view.kind != GS_IMAGE_LABELS || labels > LABEL_VALUES_MAX - run->next_label_value ||
        labels > run->target->span.end - run->target->span.first)
        return false;
    run->next_label_value += labels;
    if (run->next_label_value > run->nlabel_values)
    {
        for (uint32_t label = 0; label < labels; label++)
            values[label] = gs_step_of_string(run->panel, step, gs_view_string(&view, label));
        run->nlabel_values = run->next_label_value;
    }

    Vector *x = &run->stack[run->depth++];

    for (uint32_t i = 0, count = run->count; i < count; i++)
        set_value(x, i,
                  gs_value(values[gs_view_string_number(&view, run->rows[i])],
                           gs_view_state(&view, run->rows[i])));
    return true;
}

static GsString
string_at(Run *run, uint32_t column, uint32_t number)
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
compute_from_codes(Run *run, const GsStep *step)
{
    const GsView *view = &run->views[step->column];

    if (view->kind != GS_IMAGE_CODES)
        return false;

    Vector *x = &run->stack[run->depth++];

    for (uint32_t i = 0; i < run->count; i++)
        set_value(x, i,
                  gs_value(gs_step_of_string(run->panel, step,
                                             string_at(run, step->column, run->rows[i])),
                           gs_view_state(view, run->rows[i])));
    return true;
}

static const Vector *
pop(Run *run)
{
    assert(run->depth > 0);
    return &run->stack[--run->depth];
}

static void
close_up(Vector *vectors, uint32_t nvectors, const uint16_t *kept, uint32_t count)
{
    for (Vector *vector = vectors; vector < vectors + nvectors; vector++)
        for (uint32_t i = 0; i < count; i++)
            set_value(vector, i, value_at(vector, kept[i]));
}

static void
keep_only(Run *run, const uint16_t *kept, uint32_t count)
{
    if (count == run->count)
        return;
    for (uint32_t i = 0; i < count; i++)
    {
        run->rows[i] = run->rows[kept[i]];
        run->flags[i] = run->flags[kept[i]];
    }
    close_up(run->stack, run->depth, kept, count);
    close_up(run->outputs, run->noutputs, kept, count);
    run->count = count;
}

static void
filter(Run *run)
{
    const Vector *x = pop(run);
    uint16_t kept[VECTOR_ROWS] = {0};
    uint32_t nkept = 0;

    for (uint32_t i = 0, count = run->count; i < count; i++)
    {
        uint32_t flags = run->flags[i];

        kept[nkept] = i;
        nkept += gs_step_filter(value_at(x, i), &flags);
        run->flags[i] = flags;
    }
    keep_only(run, kept, nkept);
}

static void
add_output(Run *run)
{
    const Vector *x = pop(run);
    Vector *output = &run->outputs[run->noutputs++];
    uint32_t sink = run->panel->sink;

    for (uint32_t i = 0, count = run->count; i < count; i++)
    {
        uint32_t flags = run->flags[i];

        output->bits[i] = gs_step_output(sink, value_at(x, i), &flags);
        run->flags[i] = flags;
    }
    memcpy(output->states, x->states, run->count);
}

#define COMPUTE(kind)                                                                              \
    case kind:                                                                                     \
        compute(run, *step, kind);                                                                 \
        break

static void
run_step(Run *run, const GsStep *step)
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
        case GS_STEP_FILTER:
            filter(run);
            break;
        case GS_STEP_OUTPUT_STRING:
            compute(run, *step, GS_STEP_OUTPUT_STRING);
            add_output(run);
            break;
        default:
            add_output(run);
            break;
    }
}

static void
take_rows(Run *run, uint32_t first, uint32_t count)
{
    GsRowSpan span = run->target->span;
    uint32_t taken = 0;

    for (uint32_t row = first; row < first + count; row++)
    {
        run->rows[taken] = row;
        taken += !gs_span_skips(&span, run->collector->buffer, row);
    }
    memset(run->flags, 0, taken);
    run->count = taken;
    run->depth = run->noutputs = run->next_label_value = 0;
}

static uint32_t
visibility(const Run *run, uint32_t i)
{
    return gs_span_visibility(&run->target->span, run->collector->buffer,
                              &run->views[run->panel->ncolumns], run->rows[i]);
}

static void
list_row(Run *run, uint32_t i, uint32_t flags, const int64_t *keys)
{
    GsListedRow row = {gs_view_tid(&run->views[run->panel->ncolumns], run->rows[i]), run->rows[i],
                       run->target->part, flags};

    gs_collect_row(run->collector, row, keys);
}

static void
list_top(Run *run)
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
list_unsettled(Run *run)
{
    uint16_t kept[VECTOR_ROWS] = {0};
    uint32_t nkept = 0;

    for (uint32_t i = 0; i < run->count; i++)
    {
        uint32_t flags = run->flags[i] | visibility(run, i);

        if (flags != 0)
            list_row(run, i, flags, NULL);
        else
            kept[nkept++] = i;
    }
    keep_only(run, kept, nkept);
}

/* Turns the outputs of a GS_STEP_OUTPUT_STRING into keys. */
static void
resolve_strings(Run *run, Vector *vector)
{
    for (uint32_t i = 0; i < run->count; i++)
    {
        if (vector->states[i] != GS_VALUE_KNOWN)
            continue;

        uint32_t column = vector->bits[i] >> 32;
        const GsView *view = &run->views[column];
        uint32_t number = (uint32_t) vector->bits[i];
        uint32_t unkept = 0;
        uint32_t *known = view->label_keys ? &view->label_keys[number] : &unkept;

        if (*known == 0)
            *known = 1 + gs_collect_string(run->collector, string_at(run, column, number));
        vector->bits[i] = *known - 1;
    }
}

/* Rows in time order often have the cell of the row before, which then needs no search. */
static void
find_cells(Run *run)
{
    uint32_t nkeys = run->panel->nkeys;
    int64_t head[1 + GS_PANEL_KEYS_MAX] = {0};
    int64_t *cell = NULL;

    for (uint32_t i = 0; i < run->count; i++)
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
accumulate(Run *run, uint32_t number, uint32_t kind)
{
    const Vector *x = &run->outputs[run->panel->accumulators[number].output];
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
add_to_cells(Run *run)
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

static void
run_vector(Run *run, uint32_t first, uint32_t count)
{
    const GsStep *steps = gs_panel_steps(run->panel);

    take_rows(run, first, count);
    for (uint32_t i = 0; i < run->panel->nsteps && run->count > 0; i++)
        run_step(run, &steps[i]);
    if (run->count == 0)
        return;
    if (run->panel->sink == GS_SINK_TOP)
        list_top(run);
    else
        add_to_cells(run);
}

static uint64_t
label_keys_size(const GsImage *image, bool is_key)
{
    bool has_keys = is_key && image->kind == GS_IMAGE_LABELS;

    return has_keys ? gs_align_up(image->labels * sizeof(uint32_t), sizeof(int64_t)) : 0;
}

static uint64_t
decoded_row_room(const GsPanel *panel, const GsPlacedImage *images)
{
    uint64_t room = 0;

    for (uint32_t i = 0; i < panel->ncolumns; i++)
        if (images[i].image.kind == GS_IMAGE_CODES &&
            gs_decoded_row_room(&images[i].image.coded) > room)
            room = gs_decoded_row_room(&images[i].image.coded);
    return gs_align_up(room, sizeof(int64_t));
}

/* The workspace holds the columns' results, the Run, the labels' keys, and a decoded row. */
uint64_t
gs_cpu_results_offset(const GsPanel *panel, const GsPlacedImage *images, uint32_t column)
{
    uint64_t offset = 0;

    for (uint32_t i = 0; i < column; i++)
        offset += gs_panel_results_size(panel, i, &images[i].image);
    return offset;
}

uint64_t
gs_cpu_target_workspace(const GsPanel *panel, const GsPlacedImage *images)
{
    uint64_t size = gs_cpu_results_offset(panel, images, panel->ncolumns) + sizeof(Run) +
                    decoded_row_room(panel, images);
    uint64_t key_columns = gs_panel_key_columns(panel);

    for (uint32_t i = 0; i < panel->ncolumns; i++)
        size += label_keys_size(&images[i].image, key_columns >> i & 1);
    return size;
}

void
gs_cpu_run_target(GsCollector *collector, const GsPanelTarget *target, void *workspace, GsPoll poll)
{
    const GsPanel *panel = collector->panel;
    const GsPlacedImage *images = target->images;
    uint64_t key_columns = gs_panel_key_columns(panel);
    char *results = workspace;
    Run *run = (Run *) (results + gs_cpu_results_offset(panel, images, panel->ncolumns));
    char *label_keys = (char *) (run + 1);

    run->panel = panel;
    run->collector = collector;
    run->target = target;
    run->nlabel_values = 0;
    for (uint32_t i = 0; i <= panel->ncolumns; i++)
    {
        uint64_t keys_size = label_keys_size(&images[i].image, key_columns >> i & 1);

        run->views[i] = gs_view(panel, i, &images[i]);
        run->views[i].results = (uint32_t *) results;
        run->views[i].label_keys = keys_size > 0 ? memset(label_keys, 0, keys_size) : NULL;
        results += gs_panel_results_size(panel, i, &images[i].image);
        label_keys += keys_size;
    }
    memset(run->cursors, 0, sizeof(run->cursors));
    run->decoded = (uint8_t *) label_keys;
    for (uint64_t first = target->span.first;
         first < target->span.end && collector->totals.overflows == 0; first += VECTOR_ROWS)
    {
        run_vector(run, first, gs_least(VECTOR_ROWS, target->span.end - first));
        if (poll)
            poll();
    }
}

static uint32_t
common_rows(const GsPanel *panel, const GsPlacedImage *images)
{
    uint32_t rows = UINT32_MAX;

    for (uint32_t i = 0; i <= panel->ncolumns; i++)
        rows = gs_least(rows, images[i].image.rows);
    return rows;
}

/* There cannot be more cells than rows, so the tables need not be ready for more. */
static GsPanelJob
fit_job(const GsPanel *panel, GsPanelJob job, const GsPlacedImage *images)
{
    job.cells_max = gs_least(job.cells_max, common_rows(panel, images));
    return job;
}

/* The patterns are run before anything but their results is in the workspace, and use the rest. */
uint64_t
gs_cpu_panel_workspace(const GsPanel *panel, const GsPanelJob *job, const GsPlacedImage *images)
{
    GsPanelJob fitted = fit_job(panel, *job, images);
    uint64_t results = gs_cpu_results_offset(panel, images, panel->ncolumns);
    uint64_t size =
        gs_cpu_target_workspace(panel, images) + gs_collector_tables_size(panel, &fitted);

    for (uint32_t i = 0; i < panel->ncolumns; i++)
    {
        uint64_t matching = results + gs_image_match_workspace(&images[i].image);

        size = matching > size ? matching : size;
    }
    return size;
}

GsPanelTotals
gs_cpu_run_panel(const GsPanel *panel, const GsRequirement *requirements, const GsPanelJob *job,
                 const GsPlacedImage *images, const GsRowSpan *span, void *buffer, void *workspace,
                 bool has_matched, GsPoll poll)
{
    GsPanelJob fitted = fit_job(panel, *job, images);
    GsPanelTarget target = {images, *span, 0};
    char *memory = workspace;

    for (uint32_t i = 0; i < panel->ncolumns && !has_matched; i++)
        if (gs_panel_results_size(panel, i, &images[i].image) > 0)
            gs_image_match(gs_panel_program(panel, i), requirements ? &requirements[i] : NULL,
                           &images[i],
                           (uint32_t *) (memory + gs_cpu_results_offset(panel, images, i)),
                           memory + gs_cpu_results_offset(panel, images, panel->ncolumns), poll);

    GsCollector collector =
        gs_collector_begin(panel, &fitted, buffer, memory + gs_cpu_target_workspace(panel, images));

    target.span.end = gs_least(span->end, common_rows(panel, images));
    gs_cpu_run_target(&collector, &target, workspace, poll);
    return collector.totals;
}
