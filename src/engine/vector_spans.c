/* Runs a step that gives or takes a span, for a vector of rows. */
#include "engine/span_steps.h"
#include "engine/vectors.h"

/* The span that a step last took for a label, and its result.  Kept in the run's label_values. */
typedef struct Remembered
{
    int64_t span;
    int64_t bits;
    int64_t state; /* 1 + the GsValueState; 0 if the label has not come yet */
} Remembered;

#define VALUES_PER_LABEL (sizeof(Remembered) / sizeof(int64_t))

/* Decodes the row, unless an earlier step has for this vector. */
static GsValue
span_of_coded_row(GsVectorRun *run, uint32_t column, uint32_t row)
{
    GsDecodedRows *decoded = run->decoded_rows[column];
    GsValue *span = &decoded->spans[row - run->first_row];

    if (span->state != GS_VALUE_NULL)
        return *span;

    const GsColumn *room = &run->views[column].column;
    GsString string = gs_string_at(run, column, row);
    uint32_t length = string.room - 1;

    *span = gs_span_value(decoded->used, length);
    if (length > room->size - decoded->used)
        span->state = GS_VALUE_UNDECIDED;
    if (span->state == GS_VALUE_KNOWN)
    {
        memcpy(room->text + decoded->used, string.bytes, length);
        decoded->used += length;
    }
    return *span;
}

static void
take_strings(GsVectorRun *run, uint32_t column, GsVector *x)
{
    const GsView *view = &run->views[column];

    for (uint32_t i = 0; i < run->count; i++)
    {
        uint32_t row = run->rows[i];
        GsValue span = gs_value(0, gs_state_of_span(view, row, gs_value_at(x, i)));

        if (span.state == GS_VALUE_KNOWN)
            span = view->kind == GS_IMAGE_CODES
                       ? span_of_coded_row(run, column, row)
                       : gs_span_of_string(view, gs_view_string_number(view, row));
        gs_set_value(x, i, span);
    }
}

/*
 * A result of regexp_replace is assembled at the free end of the job's strings.  If it proves to be
 * a new string, it is already in place.
 */
static GsValue
key_of_text(GsCollector *collector, const GsStep *step, GsTextPiece text)
{
    if (step->value == 0)
        return gs_finished_key(gs_collect_string(collector, (GsString){text.bytes, text.length}));

    uint64_t used = collector->totals.string_bytes;
    uint8_t *bytes = collector->buffer + collector->job.strings_offset + used;
    GsTextReader reader;
    uint32_t length = 0;

    gs_text_reader_begin(&reader, collector->panel, step, text);
    for (GsTextPiece piece; gs_read_piece(&reader, &piece); length += piece.length)
    {
        if (piece.length > collector->job.strings_max - used - length)
        {
            collector->totals.overflows |= GS_CELLS_OVERFLOW;
            return gs_finished_key(0);
        }
        memcpy(bytes + length, piece.bytes, piece.length);
    }
    if (reader.state == GS_SPAN_UNDECIDED)
        return gs_value(0, GS_VALUE_UNDECIDED);
    return gs_finished_key(gs_collect_string(collector, (GsString){bytes, length}));
}

static GsValue
compute(const GsVectorRun *run, const GsStep *step, int64_t span)
{
    const GsView *view = &run->views[step->column];

    gs_poll(run->poll);
    if (step->kind == GS_STEP_OUTPUT_TEXT)
        return key_of_text(run->collector, step, gs_spanned_text(view, span));
    return gs_step_of_span(run->panel, step, view, span);
}

void
gs_run_span_step(GsVectorRun *run, const GsStep *step)
{
    const GsView *view = &run->views[step->column];
    GsVector *x = &run->stack[run->depth - 1];
    bool is_new;

    if (step->kind == GS_STEP_SPAN)
    {
        take_strings(run, step->column, x);
        return;
    }

    Remembered *labels = (Remembered *) gs_label_values(run, view, VALUES_PER_LABEL, &is_new);

    if (labels && is_new)
        memset(labels, 0, sizeof(Remembered) * view->column.rows);
    for (uint32_t i = 0; i < run->count; i++)
    {
        if (x->states[i] != GS_VALUE_KNOWN)
            continue;

        Remembered *last =
            labels ? &labels[gs_view_string_number(view, run->rows[i])] : &(Remembered){0};

        if (last->state == 0 || last->span != x->bits[i])
        {
            GsValue value = compute(run, step, x->bits[i]);

            *last = (Remembered){x->bits[i], value.bits, 1 + value.state};
        }
        gs_set_value(x, i, gs_value(last->bits, last->state - 1));
    }
}
