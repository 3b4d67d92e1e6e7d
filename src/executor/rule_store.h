/*
 * The rows of a join's rule side, read no sooner than they are asked for.  As in a Materialize
 * node, each is read once, and those past work_mem are kept on disk.
 */
#ifndef GS_RULE_STORE_H
#define GS_RULE_STORE_H

#include "nodes/execnodes.h"

typedef struct GsRuleStore
{
    PlanState *child;
    Tuplestorestate *rows; /* NULL if it cannot be rewound */
    TupleTableSlot *slot;
    int64 count; /* of the rows that the child has given */
    bool has_ended;
} GsRuleStore;

extern GsRuleStore gs_rule_store_create(PlanState *child, bool can_rewind);

/* NULL at the end.  The row lasts until the next call of any of these functions. */
extern TupleTableSlot *gs_rule_store_next(GsRuleStore *store);
extern void gs_rule_store_rewind(GsRuleStore *store);

/* Whether there are more rules than this.  It reads ahead to find out, so rewind afterwards. */
extern bool gs_rule_store_exceeds(GsRuleStore *store, double count);

/* Forgets the rows, for when the child is rescanned. */
extern void gs_rule_store_reset(GsRuleStore *store);
extern void gs_rule_store_end(GsRuleStore *store);

#endif
