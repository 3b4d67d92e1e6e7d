/*
 * An input: one subject of a node, and all the terms on it.  The subject's values are sent once,
 * and one program answers all of its terms.  A rounding or a split is an input of its own.
 */
#ifndef GS_INPUT_H
#define GS_INPUT_H

#include "nodes/execnodes.h"

#include "client/runner.h"
#include "compat.h"
#include "executor/answers.h"

/* One batch is filled while the GPU has the other. */
#define GS_SIDES 2

/* A GpuStrJoin, as the batch node on its text side sees it. */
typedef struct GsRuleSupplier
{
    /* All the rules as one predicate, with no folding.  Reads them if it has not yet. */
    GsBoundPredicate (*bind)(struct GsRuleSupplier *supplier);

    /* Whether to bind before there is any text, as a parallel leader does. */
    bool (*may_bind_early)(struct GsRuleSupplier *supplier);

    /*
     * Whether the join wants the next row with no batch, to try its rules one by one.  "time" is
     * what the node's other terms then take, in nanoseconds.
     */
    bool (*keeps_looping)(struct GsRuleSupplier *supplier, double time);
} GsRuleSupplier;

typedef struct GsTermState
{
    GsTerm term;
    int number; /* among the node's terms */
    int chain;
    int expected_count; /* of patterns */
    struct GsInput *input;
    GsRuleSupplier *rules; /* set for the term that has no operand */
    ExprState *operand;
    ExprState *option;
    GsBoundPredicate bound;
} GsTermState;

typedef enum GsRowState
{
    GS_ROW_NULL = 1,
    GS_ROW_UNREAD,  /* no engine saw the value, so all its answers need a recheck */
    GS_ROW_BLANK,   /* its result is all zeros */
    GS_ROW_DEFERRED /* the value is matched only if an expression demands it (need.h) */
} GsRowState;

/* What is known of one batch's rows. */
typedef struct GsResults
{
    const uint32 *words;
    uint32 row_bits;
    uint8 *states;          /* a GsRowState, which makes the row's words meaningless, or 0 */
    const GsRunner *runner; /* that has the values, unless they came from an index */
} GsResults;

typedef struct GsInput
{
    Expr *subject;
    ExprState *subject_state;
    int nterms;
    GsTermState *terms;

    /* Set by gs_input_bind. */
    GsMatcher *matcher; /* NULL for a rounding or a split */
    const uint32 *blank_result;
    GsBatchWork work;
    bool is_always_null; /* another argument is NULL */
    bool is_ansi;
    const GsToken *token; /* NULL if the split is left to its function */
    int32 split_number;

    /* See need.h. */
    struct GsBatcher *batcher;
    bool is_guarded;
    bool is_seldom_needed;
    bool is_deferred[GS_SIDES];
    bool is_pending; /* the current row has yet to demand it */
    uint64 demands;
    uint64 sampled_bytes;

    GsRunner *runners[GS_SIDES];
    GsResults results[GS_SIDES];
} GsInput;

/* Groups a list of GsOccurrence into a list of GsInput. */
extern List *gs_inputs_create(List *terms, PlanState *parent);

/* Whether its patterns can be evaluated before there is a row, in a node below a Gather. */
extern bool gs_input_may_bind_early(const GsInput *input);

/* Whether a rescan can change its patterns. */
extern bool gs_input_may_change(const GsInput *input);

/*
 * Binding evaluates the patterns and compiles them, in the current memory context.  Returns whether
 * an answer can need a recheck.
 */
extern bool gs_input_bind(GsInput *input, ExprContext *context);

extern void gs_input_add_unusual(GsInput *input, int side, Datum value, bool is_null);
extern void gs_input_add_number(GsInput *input, int side, Datum value, bool is_null);

/* Sets a side's results from its runner, which has finished. */
extern void gs_input_take_results(GsInput *input, int side);

/*
 * Stores the terms' answers in the arrays of their slot.  Returns whether any needs a recheck.  The
 * answers of a deferred value are marked as if they did, but do not count.
 */
extern bool gs_input_answer(const GsInput *input, const GsResults *results, uint32 row,
                            Datum *values, bool *nulls);

static inline void
gs_input_defer(GsInput *input, int side)
{
    input->results[side].states[input->runners[side]->column.rows] = GS_ROW_DEFERRED;
    gs_runner_append_text(input->runners[side], "", 0);
}

static inline void
gs_input_add(GsInput *input, int side, Datum value, bool is_null)
{
    GsRunner *runner = input->runners[side];
    const struct varlena *string = (const struct varlena *) DatumGetPointer(value);

    input->results[side].states[runner->column.rows] = is_null ? GS_ROW_NULL : 0;
    if (input->work.kind == GS_JOB_ROUND)
        gs_input_add_number(input, side, value, is_null);
    else if (unlikely(is_null || VARATT_IS_EXTERNAL(string) || VARATT_IS_COMPRESSED(string)))
        gs_input_add_unusual(input, side, value, is_null);
    else
        gs_runner_append_text(runner, VARDATA_ANY(string),
                              input->matcher ? gs_matcher_clip(input->matcher, VARDATA_ANY(string),
                                                               VARSIZE_ANY_EXHDR(string))
                                             : VARSIZE_ANY_EXHDR(string));
}

#endif
