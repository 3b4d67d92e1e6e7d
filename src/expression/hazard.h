/*
 * A batch evaluates things before the stock plan would have got to them, and a query that stops
 * early might never have.  A hazard is what a user could notice of that.
 *
 * Only what is known to be harmless is said to be.  Running out of memory does not count as
 * failing.
 */
#ifndef GS_HAZARD_H
#define GS_HAZARD_H

#include "nodes/pathnodes.h"

/* In rising order of danger. */
typedef enum GsHazard
{
    GS_HARMLESS,
    GS_MAY_FAIL,   /* it may raise an error, or never end */
    GS_HAS_EFFECTS /* when and how often it runs can be observed, as for nextval or a row lock */
} GsHazard;

/* What may fail can run early only if the stock plan would have run it in any case. */
static inline bool
gs_is_tolerable(GsHazard hazard, bool is_inevitable)
{
    return hazard == GS_HARMLESS || (hazard == GS_MAY_FAIL && is_inevitable);
}

/*
 * The expression may be a list, and may hold RestrictInfos.  The executor has no "root" and passes
 * NULL; subqueries and their results then all count as having effects.
 */
extern GsHazard gs_expression_hazard(PlannerInfo *root, void *expression);

/*
 * The hazard of asking a scan or a join for more rows once it has given one.  It covers any plan
 * for the relation, with its quals and its columns.  "except" lists RestrictInfos that will be
 * evaluated elsewhere.
 */
extern GsHazard gs_read_ahead_hazard(PlannerInfo *root, RelOptInfo *rel, List *except);

/* The same for a relation that has given no row yet, which adds the functions in its FROM. */
extern GsHazard gs_relation_hazard(PlannerInfo *root, RelOptInfo *rel);

#endif
