/* Ranges let a panel skip a segment whose summary shows that none of its rows can pass a qual. */
#ifndef GS_RANGES_H
#define GS_RANGES_H

#include "panel/compile/builder.h"

/* No row passes a qual unless this column is in the range, or is NULL if that is what it asks. */
typedef struct GsRange
{
    int column;
    bool wants_null;
    int64 least; /* as gs_make_sortable gives them */
    int64 most;
    Expr *qual;
} GsRange;

/*
 * The qual must be one that can be translated.  NULL if it sets no such range.  A dry run does not
 * know the bounds, and only finds the column.
 */
extern GsRange *gs_range_of_qual(const GsBuilder *builder, Expr *qual);

#endif
