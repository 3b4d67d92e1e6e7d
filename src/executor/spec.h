/*
 * What the planner tells a GpuStr node to do.
 *
 * In "quals" and "outputs" each term has been replaced by an INNER_VAR that reads its answer.  The
 * expressions as the user wrote them are kept for EXPLAIN, in custom_exprs and custom_scan_tlist.
 * The node's own qual is empty and its target list only refers to custom_scan_tlist, so that the
 * core executor initialises neither.
 */
#ifndef GS_SPEC_H
#define GS_SPEC_H

#include "nodes/plannodes.h"

/* The columns of the answers.  The weight is the number of rows that an output row stands for. */
#define GS_WEIGHT_COLUMN 1
#define GS_VALUE_COLUMN(term) (2 + 2 * (term))
#define GS_DOUBT_COLUMN(term) (3 + 2 * (term))
#define GS_TERM_OF_COLUMN(column) ((column) / 2 - 1)

typedef enum GsSpecFlag
{
    GS_DRAINED = 1 << 0,      /* the parent reads every row, so start with full batches */
    GS_POSITIONED = 1 << 1,   /* the scan slot must hold each output row, for CURRENT OF */
    GS_MERGES = 1 << 2,       /* rows with the same answers come out as one, with a weight */
    GS_BINDS_EARLY = 1 << 3,  /* the patterns may be evaluated before there is a row */
    GS_BINDS_ONCE = 1 << 4,   /* no rescan can change them */
    GS_EXPECTS_BULK = 1 << 5, /* there is enough text to repay connecting to the GPU */
} GsSpecFlag;

typedef struct GsSpec
{
    List *leading; /* quals that a row of a table must pass before it joins a batch */
    List *quals;
    List *outputs; /* TargetEntry */
    List *terms;   /* their original expressions */
    List *chains;  /* an integer for each term: GsGroup.chain */
    int flags;

    /* Set if the rows come from an index. */
    Oid index;
    Expr *key;   /* what it holds, which is the subject of every term */
    List *sieve; /* the quals that may be put to an entry before its row is known to be visible */
} GsSpec;

extern void gs_spec_store(CustomScan *scan, const GsSpec *spec);
extern GsSpec gs_spec_load(const CustomScan *scan);

/* Whether an expression is fixed by a row's pattern answers, so that alike rows can share it. */
extern bool gs_follows_from_answers(const GsSpec *spec, Node *expression);

/* Whether an expression reads the row itself, and not only answers. */
extern bool gs_reads_row(Node *expression);

#endif
