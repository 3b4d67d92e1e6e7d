/* Recognises a plain query by its form alone, with no look at the catalogs. */
#include "postgres.h"

#include "planner/plain.h"
#include "planner/scan/index_path.h"

static bool
is_value(const Node *node)
{
    return IsA(node, Var) || IsA(node, Const) || IsA(node, Param);
}

/* An operator on text always has a collation. */
static bool
is_plain_test(const Expr *clause)
{
    const OpExpr *test = (const OpExpr *) clause;

    return IsA(clause, OpExpr) && !OidIsValid(test->inputcollid) &&
           is_value(linitial(test->args)) && is_value(llast(test->args));
}

bool
gs_is_plain_query(const PlannerInfo *root, const RelOptInfo *rel)
{
    const Query *query = root->parse;
    ListCell *cell;

    if (root->parent_root || root->glob->subplans || query->commandType != CMD_SELECT ||
        list_length(query->rtable) != 1 || rel->rtekind != RTE_RELATION || query->havingQual)
        return false;
    foreach(cell, root->processed_tlist)
        if (!is_value((Node *) lfirst_node(TargetEntry, cell)->expr))
            return false;
    foreach(cell, rel->baserestrictinfo)
        if (!is_plain_test(lfirst_node(RestrictInfo, cell)->clause))
            return false;
    return !gs_has_own_index(rel);
}
