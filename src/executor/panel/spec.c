/* Expressions go into custom_exprs, where PostgreSQL adjusts them and sees their parameters. */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "executor/columns.h"
#include "executor/panel/spec.h"

/*
 * A scan can return an Aggref only if its custom_scan_tlist has it.  Once there is such a list, it
 * must also have every column that the node's expressions read.
 */
static void
list_measures(CustomScan *scan)
{
    List *measures = NIL;
    List *arguments = NIL;
    ListCell *cell;

    foreach(cell, scan->scan.plan.targetlist)
    {
        Aggref *call = (Aggref *) lfirst_node(TargetEntry, cell)->expr;

        if (!IsA(call, Aggref))
            continue;
        measures = lappend(measures, copyObject(call));
        arguments =
            lappend(list_concat(arguments, get_tlist_exprs(call->args, true)), call->aggfilter);
    }
    if (!measures)
        return;

    /* The planner finds parameters in custom_exprs, but not in a custom_scan_tlist. */
    scan->custom_exprs = lappend(scan->custom_exprs, arguments);

    Node *all =
        (Node *) list_make3(scan->scan.plan.targetlist, scan->scan.plan.qual, scan->custom_exprs);

    scan->custom_scan_tlist = add_to_flat_tlist(
        NIL, list_concat(pull_var_clause(all, PVC_RECURSE_AGGREGATES | PVC_RECURSE_PLACEHOLDERS),
                         measures));
}

void
gs_panel_spec_store(CustomScan *scan, const GsPanelSpec *spec)
{
    const GsPanelShape *shape = &spec->shape;
    List *tables = NIL;
    ListCell *cell;

    foreach(cell, spec->tables)
    {
        const GsTableSpec *table = lfirst(cell);

        tables = lappend(tables, list_concat(list_make2_int(table->distance, (int) table->index),
                                             table->columns));
    }
    scan->scan.plan.qual = list_concat_copy(spec->leading, shape->quals);
    scan->custom_exprs =
        list_make5(shape->columns, shape->constants,
                   shape->mode == GS_PANEL_TOP ? shape->outputs : NIL, spec->limit, spec->offset);
    scan->custom_private = list_make3(list_make4_int(shape->mode, shape->repeats_cells,
                                                     shape->keeps_ties, list_length(spec->leading)),
                                      shape->directions, tables);
    list_measures(scan);
}

GsPanelSpec
gs_panel_spec_load(const CustomScan *scan)
{
    List *columns = get_tlist_exprs(scan->custom_scan_tlist, true);
    List *expressions = gs_resolve_columns(scan->custom_exprs, columns);
    List *quals = gs_resolve_columns(scan->scan.plan.qual, columns);
    List *numbers = linitial(scan->custom_private);
    GsPanelSpec spec = {.shape = {.mode = linitial_int(numbers),
                                  .columns = linitial(expressions),
                                  .constants = lsecond(expressions),
                                  .quals = list_copy_tail(quals, lfourth_int(numbers)),
                                  .outputs = lthird(expressions),
                                  .repeats_cells = lsecond_int(numbers),
                                  .directions = lsecond(scan->custom_private),
                                  .keeps_ties = lthird_int(numbers)},
                        .leading = list_truncate(list_copy(quals), lfourth_int(numbers)),
                        .limit = lfourth(expressions),
                        .offset = list_nth(expressions, 4)};
    ListCell *cell;

    if (spec.shape.mode == GS_PANEL_GROUPS)
        spec.shape.outputs =
            gs_resolve_columns(get_tlist_exprs(scan->scan.plan.targetlist, true), columns);
    foreach(cell, lthird(scan->custom_private))
    {
        GsTableSpec *table = palloc(sizeof(GsTableSpec));

        *table = (GsTableSpec){linitial_int(lfirst(cell)), (Oid) lsecond_int(lfirst(cell)),
                               list_copy_tail(lfirst(cell), 2)};
        spec.tables = lappend(spec.tables, table);
    }
    return spec;
}
