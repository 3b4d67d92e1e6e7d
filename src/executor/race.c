/* Runs GpuStrRace and its meters. */
#include "postgres.h"

#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/tuplestore.h"

#include "compat.h"
#include "executor/columns.h"
#include "executor/race.h"

typedef struct Race
{
    CustomScanState base;
    int64 budget; /* the rows that are left; negative once a meter has been cut short */
    bool is_decided;
    Tuplestorestate *early_rows; /* what the first child gave before it had won */
    TupleTableSlot *early_slot;
    PlanState *winner; /* NULL if it has no more rows than those */
    uint64 wins[2];
} Race;

typedef struct Meter
{
    CustomScanState base;
    int64 *budget;
} Meter;

static int
item_of(const Race *race, GsRaceItem item)
{
    return list_nth_int(((CustomScan *) race->base.ss.ps.plan)->custom_private, item);
}

static void
init_children(CustomScanState *node, EState *estate, int eflags)
{
    ListCell *cell;

    Assert(!(eflags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)));
    foreach(cell, ((CustomScan *) node->ss.ps.plan)->custom_plans)
        node->custom_ps = lappend(node->custom_ps, ExecInitNode(lfirst(cell), estate, eflags));
}

static void
rescan_children(CustomScanState *node)
{
    ListCell *cell;

    foreach(cell, node->custom_ps)
        gs_rescan_child(&node->ss.ps, lfirst(cell));
}

static void
end_children(CustomScanState *node)
{
    ListCell *cell;

    foreach(cell, node->custom_ps)
        ExecEndNode(lfirst(cell));
}

/* A CustomScan's rows are virtual.  A child that sorts may have more columns, which come last. */
static TupleTableSlot *
as_scan_row(ScanState *node, TupleTableSlot *row)
{
    TupleTableSlot *own = ExecClearTuple(node->ss_ScanTupleSlot);
    int count = own->tts_tupleDescriptor->natts;

    if (TupIsNull(row))
        return own;
    slot_getsomeattrs(row, count);
    memcpy(own->tts_values, row->tts_values, sizeof(Datum) * count);
    memcpy(own->tts_isnull, row->tts_isnull, sizeof(bool) * count);
    return ExecStoreVirtualTuple(own);
}

static TupleTableSlot *
next_metered_row(ScanState *node)
{
    Meter *meter = (Meter *) node;

    return as_scan_row(node, --*meter->budget >= 0 ? ExecProcNode(linitial(meter->base.custom_ps))
                                                   : NULL);
}

static TupleTableSlot *
run_meter(CustomScanState *node)
{
    return gs_scan_child(&node->ss, next_metered_row);
}

static Node *
create_meter(CustomScan *scan)
{
    static const CustomExecMethods methods = {.CustomName = "GpuStrMeter",
                                              .BeginCustomScan = init_children,
                                              .ExecCustomScan = run_meter,
                                              .EndCustomScan = end_children,
                                              .ReScanCustomScan = rescan_children};
    Meter *meter = (Meter *) newNode(sizeof(Meter), T_CustomScanState);

    meter->base.methods = &methods;
    return (Node *) meter;
}

/* The meters of a race in a subquery have their own budget already. */
static bool
connect_meters(PlanState *node, void *budget)
{
    if (IsA(node, CustomScanState) && ((CustomScan *) node->plan)->methods == &gs_meter_methods &&
        !((Meter *) node)->budget)
        ((Meter *) node)->budget = budget;
    return planstate_tree_walker(node, connect_meters, budget);
}

static void
begin_race(CustomScanState *node, EState *estate, int eflags)
{
    Race *race = (Race *) node;

    init_children(node, estate, eflags);
    connect_meters(linitial(node->custom_ps), &race->budget);
    race->early_rows = tuplestore_begin_heap(false, false, work_mem);
    race->early_slot = ExecInitExtraTupleSlot(estate, ExecGetResultType(linitial(node->custom_ps)),
                                              &TTSOpsMinimalTuple);
}

static void
decide(Race *race)
{
    PlanState *first = linitial(race->base.custom_ps);

    race->budget = item_of(race, GS_RACE_BUDGET);
    race->winner = NULL;
    while (!race->winner && race->budget >= 0)
    {
        TupleTableSlot *row = ExecProcNode(first);

        if (TupIsNull(row))
            break;
        tuplestore_puttupleslot(race->early_rows, row);
        race->winner = item_of(race, GS_RACE_ENDS_AT_FIRST_ROW) ? first : NULL;
    }
    if (race->budget < 0)
    {
        tuplestore_clear(race->early_rows);
        race->winner = lsecond(race->base.custom_ps);
    }
    race->wins[race->budget < 0]++;
    race->budget = PG_INT64_MAX;
    race->is_decided = true;
}

static TupleTableSlot *
next_winning_row(ScanState *node)
{
    Race *race = (Race *) node;

    if (!race->is_decided)
        decide(race);
    if (tuplestore_gettupleslot(race->early_rows, true, false, race->early_slot))
        return as_scan_row(node, race->early_slot);
    return as_scan_row(node, race->winner ? ExecProcNode(race->winner) : NULL);
}

static TupleTableSlot *
run_race(CustomScanState *node)
{
    return gs_scan_child(&node->ss, next_winning_row);
}

static void
rescan_race(CustomScanState *node)
{
    Race *race = (Race *) node;

    ExecClearTuple(race->early_slot);
    tuplestore_clear(race->early_rows);
    race->is_decided = false;
    rescan_children(node);
}

static void
end_race(CustomScanState *node)
{
    ExecClearTuple(((Race *) node)->early_slot);
    tuplestore_end(((Race *) node)->early_rows);
    end_children(node);
}

static void
explain_race(CustomScanState *node, List *ancestors, ExplainState *es)
{
    const Race *race = (Race *) node;

    if (es->costs)
        ExplainPropertyInteger("Budget", "rows", item_of(race, GS_RACE_BUDGET), es);
    if (!es->analyze)
        return;
    ExplainPropertyUInteger("Won by First", NULL, race->wins[0], es);
    ExplainPropertyUInteger("Won by Second", NULL, race->wins[1], es);
}

static Node *
create_race(CustomScan *scan)
{
    static const CustomExecMethods methods = {.CustomName = "GpuStrRace",
                                              .BeginCustomScan = begin_race,
                                              .ExecCustomScan = run_race,
                                              .EndCustomScan = end_race,
                                              .ReScanCustomScan = rescan_race,
                                              .ExplainCustomScan = explain_race};
    Race *race = (Race *) newNode(sizeof(Race), T_CustomScanState);

    race->base.methods = &methods;
    return (Node *) race;
}

const CustomScanMethods gs_race_methods = {"GpuStrRace", create_race};
const CustomScanMethods gs_meter_methods = {"GpuStrMeter", create_meter};
