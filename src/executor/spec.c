/* Stores a spec in a CustomScan, and loads it again. */
#include "postgres.h"

#include "executor/spec.h"

/* Expressions go in custom_exprs, where PostgreSQL renumbers them and finds their parameters. */
void
gs_spec_store(CustomScan *scan, const GsSpec *spec)
{
    scan->custom_exprs = list_make4(spec->terms, spec->joined, spec->counted, spec->key);
    scan->custom_private = list_make2(list_make3_int(spec->flags, spec->nleading, spec->column),
                                      list_make1_oid(spec->index));
}

GsSpec
gs_spec_load(const CustomScan *scan)
{
    List *numbers = linitial(scan->custom_private);

    return (GsSpec){.flags = linitial_int(numbers),
                    .nleading = lsecond_int(numbers),
                    .terms = linitial(scan->custom_exprs),
                    .joined = lsecond(scan->custom_exprs),
                    .counted = lthird(scan->custom_exprs),
                    .index = linitial_oid(lsecond(scan->custom_private)),
                    .column = lthird_int(numbers),
                    .key = lfourth(scan->custom_exprs)};
}
