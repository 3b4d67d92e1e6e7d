/* A batch node while it runs, for the files that make it up. */
#ifndef GS_STATE_H
#define GS_STATE_H

#include "nodes/extensible.h"

#include "executor/counts.h"
#include "executor/duplicates.h"
#include "executor/spec.h"

/* What turns a row and its answers into an output row, or drops it. */
typedef struct GsRoute
{
    ExprState *quals;
    ProjectionInfo *projection;
    bool reads_row;
} GsRoute;

/* What is known of all the rows of a batch that have the same pattern results. */
typedef enum GsVerdict
{
    GS_UNTESTED,
    GS_PASSED,
    GS_REJECTED,
    GS_COUNTED,
    GS_UNSHARED /* each demands a deferred value of its own */
} GsVerdict;

typedef struct GsNodeState
{
    CustomScanState base;
    GsSpec spec; /* with its columns resolved */
    List *terms; /* GsOccurrence; a join's comes first */
    GsBatcher batcher;
    TupleTableSlot *answers;
    const char *why_row_by_row; /* NULL if it uses batches */

    ExprState *pattern_quals;   /* the first quals, as far as they follow from pattern results */
    ExprState *demanding_quals; /* the same, for a row that has a deferred value */
    GsRoute answered;           /* the other quals, for a row that needs no recheck */
    GsRoute rechecked;          /* all the quals, for a row that does */
    ExprState *joined;
    bool may_step;        /* see need.h */
    bool has_no_answers;  /* every term is marked for a recheck, as stepping needs */
    bool steps_for_join;  /* which has yet to compile its rules */
    double time_of_terms; /* that stepping takes a row, besides the join's */

    GsBatch *batch;
    uint32 next_row;
    GsDuplicates duplicates; /* found only if there are pattern quals, or the node counts */
    uint8 *verdicts;         /* a GsVerdict for each row that is the first of its duplicates */
    uint64 rechecks;         /* of this batch, and not yet in the cluster's statistics */
    GsCounts *counts;        /* NULL unless the node counts */

    struct GsSharedNode *shared;
    bool exports_matchers;
} GsNodeState;

/* rows.c */
extern TupleTableSlot *gs_node_next_row(CustomScanState *node);
extern void gs_node_close_batch(GsNodeState *state);

/* parallel.c */
extern Size gs_node_estimate_shared(CustomScanState *node, ParallelContext *parallel);
extern void gs_node_initialize_shared(CustomScanState *node, ParallelContext *parallel,
                                      void *memory);
extern void gs_node_reinitialize_shared(CustomScanState *node, ParallelContext *parallel,
                                        void *memory);
extern void gs_node_attach_shared(CustomScanState *node, shm_toc *toc, void *memory);
extern void gs_node_detach_shared(CustomScanState *node);

/* explain.c */
extern void gs_node_explain(CustomScanState *node, List *ancestors, ExplainState *es);

#endif
