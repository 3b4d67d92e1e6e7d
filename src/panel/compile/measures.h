/*
 * Measures: the counts, sums and extremes of a cell, from which a stock aggregate above the node
 * makes the query's own.  In a plan a measure is an Aggref of count, sum, min or max.  A sum of
 * floats is always a double.
 */
#ifndef GS_MEASURES_H
#define GS_MEASURES_H

#include "panel/compile/builder.h"

typedef enum GsMeasureKind
{
    GS_MEASURE_COUNT,
    GS_MEASURE_SUM,
    GS_MEASURE_LEAST,
    GS_MEASURE_GREATEST
} GsMeasureKind;

/* One that the engines accumulate. */
typedef struct GsMeasure
{
    GsMeasureKind kind;
    Expr *value;
    Expr *filter; /* may be NULL */
    GsStoredType type;
    int first; /* its first accumulator, which counts the values; any others follow */
} GsMeasure;

/* NULL if the engines cannot compute the measure's values. */
extern GsMeasure *gs_describe_measure(const GsBuilder *builder, const Aggref *call);

/* Adds its steps, as this output, and its accumulators.  False if there is no room for those. */
extern bool gs_add_measure(GsBuilder *builder, GsPanel *header, GsMeasure *measure, uint32 output);

extern NullableDatum gs_read_measure(const GsMeasure *measure, const int64 *accumulators);

/*
 * The measure of "weight" rows that are all alike, as an expression on one of them.  The weight is
 * a bigint, or a NULL pointer for a single row.
 */
extern Expr *gs_measure_of_alike(const Aggref *call, Expr *weight);

/* CASE WHEN condition THEN value END; just the value if there is no condition. */
extern Expr *gs_only_where(Expr *condition, Expr *value);

#endif
