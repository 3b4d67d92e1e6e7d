/* GpuStrResult, which only evaluates its quals and target list on its child's rows. */
#include "postgres.h"

#include "executor/executor.h"

#include "executor/columns.h"
#include "executor/panel/node.h"

static void
begin(CustomScanState *node, EState *estate, int eflags)
{
    Plan *child = linitial(((CustomScan *) node->ss.ps.plan)->custom_plans);

    node->custom_ps = list_make1(ExecInitNode(child, estate, eflags));
}

/* The child's rows can serve as scan tuples, which have to be virtual: it is an aggregate. */
static TupleTableSlot *
next_child_row(ScanState *node)
{
    TupleTableSlot *row = ExecProcNode(linitial(((CustomScanState *) node)->custom_ps));

    Assert(TupIsNull(row) || TTS_IS_VIRTUAL(row));
    return row;
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
    return gs_scan_child(&node->ss, next_child_row);
}

static void
rescan(CustomScanState *node)
{
    gs_rescan_child(&node->ss.ps, linitial(node->custom_ps));
}

static void
end(CustomScanState *node)
{
    ExecEndNode(linitial(node->custom_ps));
}

static Node *
create_state(CustomScan *scan)
{
    static const CustomExecMethods methods = {.CustomName = "GpuStrResult",
                                              .BeginCustomScan = begin,
                                              .ExecCustomScan = next_row,
                                              .EndCustomScan = end,
                                              .ReScanCustomScan = rescan};
    CustomScanState *state = makeNode(CustomScanState);

    state->methods = &methods;
    return (Node *) state;
}

const CustomScanMethods gs_result_methods = {"GpuStrResult", create_state};
