/*
 * Collects a panel's steps, look-up tables and patterns, and lays them out.  In a dry run, as for
 * the planner, the values of constants are not known, and the builder only notes what would be
 * used.
 */
#ifndef GS_BUILDER_H
#define GS_BUILDER_H

#include "lib/stringinfo.h"
#include "nodes/execnodes.h"
#include "nodes/nodeFuncs.h"

#include "expression/stored.h"
#include "expression/term.h"
#include "engine/panel.h"
#include "panel/compile/shape.h"

#define GS_NO_COLUMN (-1)

/*
 * A placeholder for a pattern's test.  Once the matcher is compiled, layout.c replaces it by steps
 * that read the answer.
 */
#define GS_STEP_PATTERN GS_STEP_KINDS

/* The most extractions in a panel.  Each may take a GPU's thread a tenth of a second. */
#define GS_SEARCHES_MAX 32

typedef struct GsRegister
{
    Expr *expression;
    int column; /* of a span */
} GsRegister;

typedef struct GsBuilder
{
    const GsPanelShape *shape;
    ExprContext *context; /* NULL in a dry run */
    int depth;            /* of the stack */
    int deepest;
    int nsteps;
    int nchains;
    int nsearches;
    int nregisters;
    GsRegister registers[GS_PANEL_REGISTERS];
    bool may_raise; /* some step stands for arithmetic or a cast that can raise an error */
    uint64 used_columns;
    uint64 read_columns; /* used by more than patterns */
    uint64 span_columns;
    List *terms; /* the patterns, extractions and roundings that have been translated */

    /* These stay empty in a dry run. */
    StringInfoData steps;
    StringInfoData tables;
    List *predicates[GS_PANEL_COLUMNS_MAX]; /* GsBoundPredicate */
} GsBuilder;

extern GsBuilder gs_builder_create(const GsPanelShape *shape, ExprContext *context);

/* A dry run for the same shape, which leaves this builder alone. */
extern GsBuilder gs_builder_for_trial(const GsBuilder *builder);

/* Whether the steps are sure to stay within a panel's limits, whatever the values are. */
extern bool gs_builder_fits(const GsBuilder *builder);

extern void gs_add_step(GsBuilder *builder, GsStep step);

/*
 * Registers save computing an expression twice.  Steps do not branch, so a value that was kept is
 * there for all later steps.  gs_keep puts the top of the stack in a register, if one is free.
 * gs_recall pushes it again, or returns false if it was not kept.
 */
extern void gs_keep(GsBuilder *builder, Expr *expression, int column);
extern bool gs_recall(GsBuilder *builder, Expr *expression, int *column);

/* Returns the table's offset in the panel. */
extern uint32 gs_add_table(GsBuilder *builder, const void *bytes, size_t size);

/* For qsort, on the keys of GsPairs. */
extern int gs_compare_pairs(const void *a, const void *b);

/* The number of the column that holds this expression, or GS_NO_COLUMN. */
extern int gs_find_column(const GsBuilder *builder, Expr *expression);
extern int gs_find_string_column(const GsBuilder *builder, Expr *expression);

/* Whether the expression may be given to gs_constant_value.  True for a NULL pointer. */
extern bool gs_is_safe_constant(const GsBuilder *builder, Expr *expression);

/* Detoasted and copied.  NULL for a NULL pointer, and in a dry run. */
extern NullableDatum gs_constant_value(const GsBuilder *builder, Expr *expression);

/*
 * layout.c.  "header" has the sink, keys and accumulators.  Sets a matcher, or NULL, for each
 * column.
 */
extern GsPanel *gs_builder_finish(GsBuilder *builder, const GsPanel *header, GsMatcher **matchers);

static inline void
gs_pad_to(StringInfo bytes, int unit)
{
    while (bytes->len % unit != 0)
        appendStringInfoChar(bytes, '\0');
}

static inline GsStoredType
gs_type_of(const Expr *expression)
{
    return gs_stored_type(exprType((const Node *) expression),
                          exprTypmod((const Node *) expression));
}

static inline void
gs_add_plain_step(GsBuilder *builder, GsStepKind kind)
{
    gs_add_step(builder, (GsStep){kind});
}

static inline void
gs_push_number(GsBuilder *builder, int64 number)
{
    gs_add_step(builder, (GsStep){GS_STEP_CONSTANT, .a = GS_VALUE_KNOWN, .value = number});
}

static inline void
gs_push_state(GsBuilder *builder, GsValueState state)
{
    gs_add_step(builder, (GsStep){GS_STEP_CONSTANT, .a = state});
}

/* Compares the top of the stack with a number.  "outcomes" has the GS_IF_ bits. */
static inline void
gs_compare_with(GsBuilder *builder, uint32 outcomes, int64 number)
{
    gs_push_number(builder, number);
    gs_add_step(builder, (GsStep){GS_STEP_COMPARE, .a = outcomes});
}

/* Replaces the top of the stack with NULL, as a strict function with a NULL argument does. */
static inline void
gs_make_null(GsBuilder *builder)
{
    gs_push_state(builder, GS_VALUE_NULL);
    gs_add_plain_step(builder, GS_STEP_COMPARE);
}

#endif
