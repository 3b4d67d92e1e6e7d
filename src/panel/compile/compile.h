/*
 * Compiles a shape into a panel, and into what PostgreSQL has to evaluate around it.
 *
 * For groups, the engines need not compute the query's own keys.  They group by whatever parts of
 * those they can compute, which makes cells that are at least as fine, and PostgreSQL evaluates the
 * rest once for each cell.  The same serves a qual or an aggregate's argument that is beyond them.
 * So collations, time zones and functions of any kind keep PostgreSQL's meaning.  For example,
 *
 *     SELECT upper(host), count(*) FROM logs WHERE line ~ 'x' AND service > 'm' GROUP BY 1
 *
 * has the filter line ~ 'x', and the keys service and host.  The aggregate above the node then
 * brings together the cells that have the same upper(host).
 */
#ifndef GS_COMPILE_H
#define GS_COMPILE_H

#include "panel/compile/measures.h"
#include "panel/compile/ranges.h"
#include "panel/compile/translate.h"

/* One column of a cell's row: a key, or else a measure. */
typedef struct GsField
{
    Expr *expression;
    GsMeasure *measure;
    Var *column;

    GsStoredType type;
    int key;        /* its number among the keys */
    bool is_bucket; /* it holds the expression's time, rounded down, and not its value */
    int choices;    /* the most values that it can have, or 0 if that is not known */
} GsField;

typedef struct GsCompiledPanel
{
    GsPanel *panel; /* NULL in a dry run, as are the matchers */
    GsMatcher *matchers[GS_PANEL_COLUMNS_MAX];
    uint64 used_columns;
    uint64 read_columns;   /* used by more than patterns */
    uint64 span_columns;   /* that text is extracted from */
    uint64 filter_columns; /* used by the filters */
    List *terms;           /* the patterns, extractions and roundings that the engines compute */
    int filter_terms;      /* how many of those are in the filters */
    List *filters;         /* the quals that they test */
    List *residuals;       /* the others */
    bool may_raise;        /* see GsBuilder */
    List *ranges;          /* GsRange */

    /*
     * For groups.  The expressions read a row of the fields, as INDEX_VAR.  The first field is the
     * measure count(*).
     */
    List *fields;
    List *cell_quals;
    List *cell_outputs;

    /*
     * For the top N.  Each sort key is two keys of the panel: 0 or 1 for where NULLs go, and then
     * the value.  "sort_column" is the first sort key, if a segment's summary bounds that.
     */
    int sort_keys; /* how many of the shape's the engines compute */
    bool keeps_ties;
    int sort_column;
} GsCompiledPanel;

/* "context" is NULL for a dry run.  Returns NULL if the engines cannot take the shape. */
extern GsCompiledPanel *gs_compile_panel(const GsPanelShape *shape, ExprContext *context);

#endif
