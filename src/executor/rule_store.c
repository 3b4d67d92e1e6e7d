/* Keeps a join's rules in a tuplestore. */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "executor/rule_store.h"

GsRuleStore
gs_rule_store_create(PlanState *child, bool can_rewind)
{
    return (GsRuleStore){
        child, can_rewind ? tuplestore_begin_heap(false, false, work_mem) : NULL,
        ExecInitExtraTupleSlot(child->state, ExecGetResultType(child), &TTSOpsMinimalTuple)};
}

static TupleTableSlot *
read_child(GsRuleStore *store)
{
    MemoryContext caller = MemoryContextSwitchTo(store->child->state->es_query_cxt);
    TupleTableSlot *slot = store->has_ended ? NULL : ExecProcNode(store->child);

    store->has_ended = TupIsNull(slot);
    store->count += !store->has_ended;
    if (store->rows && !store->has_ended)
        tuplestore_puttupleslot(store->rows, slot);
    MemoryContextSwitchTo(caller);
    return store->has_ended ? NULL : slot;
}

/* A tuplestore that has been read to its end stays there as rows are added. */
TupleTableSlot *
gs_rule_store_next(GsRuleStore *store)
{
    MemoryContext caller = MemoryContextSwitchTo(store->child->state->es_query_cxt);
    bool is_kept = store->rows && tuplestore_gettupleslot(store->rows, true, false, store->slot);

    MemoryContextSwitchTo(caller);
    CHECK_FOR_INTERRUPTS();
    return is_kept ? store->slot : read_child(store);
}

void
gs_rule_store_rewind(GsRuleStore *store)
{
    if (store->rows)
        tuplestore_rescan(store->rows);
}

bool
gs_rule_store_exceeds(GsRuleStore *store, double count)
{
    Assert(store->rows);
    while ((double) store->count <= count && read_child(store))
        CHECK_FOR_INTERRUPTS();
    return (double) store->count > count;
}

void
gs_rule_store_reset(GsRuleStore *store)
{
    ExecClearTuple(store->slot);
    if (store->rows)
        tuplestore_clear(store->rows);
    store->count = 0;
    store->has_ended = false;
}

void
gs_rule_store_end(GsRuleStore *store)
{
    ExecClearTuple(store->slot);
    if (store->rows)
        tuplestore_end(store->rows);
}
