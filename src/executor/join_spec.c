/* Stores a rule join's spec in a CustomScan, and loads it again. */
#include "postgres.h"

#include "nodes/value.h"

#include "executor/join_spec.h"

void
gs_join_spec_store(CustomScan *scan, const GsJoinSpec *spec)
{
    const GsPredicate *predicate = &spec->predicate;

    scan->custom_exprs = list_make5(spec->pattern, spec->option, spec->quals_before,
                                    spec->quals_after, spec->counted);
    scan->custom_exprs =
        lappend(lappend(scan->custom_exprs, spec->alternatives), spec->other_texts);
    scan->custom_private =
        list_make3(list_make5_int(spec->type, spec->rules_are_outer, spec->may_read_rules_early,
                                  predicate->syntax, predicate->ignore_case),
                   list_make1_oid(predicate->collation), makeInteger(spec->text_rows));
}

GsJoinSpec
gs_join_spec_load(const CustomScan *scan)
{
    List *numbers = linitial(scan->custom_private);
    List *expressions = scan->custom_exprs;

    return (GsJoinSpec){.type = linitial_int(numbers),
                        .rules_are_outer = lsecond_int(numbers),
                        .may_read_rules_early = lthird_int(numbers),
                        .text_rows = intVal(lthird(scan->custom_private)),
                        .predicate = {.syntax = lfourth_int(numbers),
                                      .ignore_case = llast_int(numbers),
                                      .has_option = lsecond(expressions) != NULL,
                                      .collation = linitial_oid(lsecond(scan->custom_private))},
                        .pattern = linitial(expressions),
                        .option = lsecond(expressions),
                        .quals_before = lthird(expressions),
                        .quals_after = lfourth(expressions),
                        .counted = list_nth(expressions, 4),
                        .alternatives = list_nth(expressions, 5),
                        .other_texts = llast(expressions)};
}
