/* What the input of an aggregation has to give, for its terms to be computed in batches. */
#ifndef GS_TARGETS_H
#define GS_TARGETS_H

#include "nodes/pathnodes.h"

/* A query's grouping, in the columns of the relation that is grouped. */
typedef struct GsGrouping
{
    List *clauses;    /* SortGroupClauses */
    List *keys;       /* their expressions */
    List *results;    /* all that is computed for each group: its columns, and HAVING */
    List *aggregates; /* the distinct Aggrefs among those */
} GsGrouping;

extern GsGrouping gs_describe_grouping(PlannerInfo *root, const RelOptInfo *output,
                                       const GroupPathExtraData *extra);

/* Those of the aggregates' arguments and filters with terms that the input may compute. */
extern List *gs_movable_arguments(PlannerInfo *root, const GsGrouping *grouping);

/*
 * The keys, those arguments, and the plain columns that are needed besides.  An Agg node reads an
 * expression from its input if it finds it there, so the aggregates themselves stay as they are.
 */
extern PathTarget *gs_input_target(PlannerInfo *root, const GsGrouping *grouping, List *arguments);

/*
 * The keys, and the columns that the results or "others" read outside any aggregate.  Those depend
 * on the keys, as on a primary key.
 */
extern PathTarget *gs_group_target(const GsGrouping *grouping, List *others);

/* What a partial aggregation gives: the keys, and then each aggregate's partial state. */
extern PathTarget *gs_partial_target(PlannerInfo *root, const GsGrouping *grouping);

/*
 * Whether all the aggregates only count rows.  If so, *conditions gets the condition under which
 * each counts one.
 */
extern bool gs_only_counts(const GsGrouping *grouping, List **conditions);

#endif
