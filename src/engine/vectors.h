/*
 * The CPU engine for panels.  Each step is run for a vector of rows before the next step, so the
 * cost of interpreting it is shared among them.  A filter closes up the vectors, and later steps
 * see only the rows that are left.
 */
#ifndef GS_VECTORS_H
#define GS_VECTORS_H

#include "engine/cells.h"
#include "engine/codes/decode.h"
#include "engine/steps.h"

/* A few vectors of this length fit the first-level cache. */
#define GS_VECTOR_ROWS 512

#define GS_LABEL_VALUES_MAX 65536

typedef struct GsVector
{
    int64_t bits[GS_VECTOR_ROWS];
    uint8_t states[GS_VECTOR_ROWS];
} GsVector;

/* The rows of a vector that have been decoded for their spans, into the text of a column's view. */
typedef struct GsDecodedRows
{
    uint32_t used;
    GsValue spans[GS_VECTOR_ROWS]; /* NULL for the others */
} GsDecodedRows;

typedef struct GsVectorRun
{
    GsPoll poll;
    const GsPanel *panel;
    GsCollector *collector;
    const GsPanelTarget *target;
    GsView views[GS_PANEL_COLUMNS_MAX + 1];

    /* A coded string is decoded only when a step needs it, and lasts until the next one is. */
    GsRowCursor cursors[GS_PANEL_COLUMNS_MAX];
    uint8_t *decoded;
    GsDecodedRows *decoded_rows[GS_PANEL_COLUMNS_MAX]; /* only for coded columns with spans */

    /* The rows that are left, their GS_ROW_ flags, and in the end their cells. */
    uint32_t first_row; /* of the vector as it began */
    uint32_t count;
    uint32_t rows[GS_VECTOR_ROWS];
    uint8_t flags[GS_VECTOR_ROWS];
    int64_t *cells[GS_VECTOR_ROWS];

    uint32_t depth;
    uint32_t nregisters;
    uint32_t noutputs;
    GsVector registers[GS_PANEL_REGISTERS];
    GsVector stack[GS_PANEL_STACK_MAX + 1]; /* the last is for a string on its way to the outputs */
    GsVector outputs[GS_PANEL_OUTPUTS_MAX];

    /*
     * The value of a step for each label, for as many steps that read strings as there is room.
     * Every vector meets the steps in the same order, so "next_label_value" finds a step's values.
     */
    uint32_t next_label_value;
    uint32_t nlabel_values;
    int64_t label_values[GS_LABEL_VALUES_MAX];
} GsVectorRun;

static inline GsValue
gs_value_at(const GsVector *vector, uint32_t i)
{
    return gs_value(vector->bits[i], vector->states[i]);
}

static inline void
gs_set_value(GsVector *vector, uint32_t i, GsValue value)
{
    vector->bits[i] = value.bits;
    vector->states[i] = value.state;
}

/* vector_steps.c */
extern void gs_run_step(GsVectorRun *run, const GsStep *step);
extern GsString gs_string_at(GsVectorRun *run, uint32_t column, uint32_t number);

/* "kept" has the positions of the rows that go on, in order. */
extern void gs_keep_rows(GsVectorRun *run, const uint16_t *kept, uint32_t count);

/*
 * Room for "each" values for every label of the view, which a step finds again with the next
 * vector.  NULL if it has no labels, or they are too many to be worth it.
 */
extern int64_t *gs_label_values(GsVectorRun *run, const GsView *view, uint32_t each, bool *is_new);

/* vector_spans.c.  Replaces the top of the stack. */
extern void gs_run_span_step(GsVectorRun *run, const GsStep *step);

/* vector_sink.c.  Gives the rows that are left, of which there are some, to the output. */
extern void gs_sink_rows(GsVectorRun *run);

#endif
