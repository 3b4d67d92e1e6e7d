/* Builds constants, and calls of stock functions and of gpustr's own. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planmain.h"
#include "utils/lsyscache.h"

#include "compiler/front/regex.h"
#include "expression/operands.h"
#include "expression/privileges.h"
#include "expression/term.h"
#include "planner/rewrite/calls.h"

#define SOURCE_BYTES_MAX 1024

Const *
gs_like_pattern(const char *before, const char *literal, const char *after)
{
    StringInfoData pattern;

    initStringInfo(&pattern);
    appendStringInfoString(&pattern, before);
    for (const char *next = literal; *next; next++)
    {
        if (*next == '%' || *next == '_' || *next == '\\')
            appendStringInfoChar(&pattern, '\\');
        appendStringInfoChar(&pattern, *next);
    }
    appendStringInfoString(&pattern, after);
    return gs_text_constant(pattern.data);
}

bool
gs_is_quick_to_compile(const char *regex)
{
    return strlen(regex) <= SOURCE_BYTES_MAX && !gs_regex_may_name_class(regex);
}

Expr *
gs_as_text(Expr *expression)
{
    if (exprType((Node *) expression) == TEXTOID)
        return expression;
    return (Expr *) makeRelabelType(expression, TEXTOID, -1, exprCollation((Node *) expression),
                                    COERCE_IMPLICIT_CAST);
}

/*
 * PostgreSQL's list of the functions that the plan depends on was made before this one was added.
 */
void
gs_depend_on_function(PlannedStmt *statement, Oid function)
{
    PlannerGlobal dependencies = {.invalItems = statement->invalItems};

    record_plan_function_dependency(&(PlannerInfo){.glob = &dependencies}, function);
    statement->invalItems = dependencies.invalItems;
}

Expr *
gs_own_call(PlannedStmt *statement, const char *name, const char *symbol, List *arguments,
            Oid collation)
{
    Oid function = gs_find_function(name, symbol);

    if (!OidIsValid(function))
        return NULL;

    Oid type = get_func_rettype(function);

    gs_depend_on_function(statement, function);
    return (Expr *) makeFuncExpr(function, type, arguments,
                                 type_is_collatable(type) ? collation : InvalidOid, collation,
                                 COERCE_EXPLICIT_CALL);
}

bool
gs_may_replace(Node *call, Expr *replacement, Expr *subject)
{
    return gs_anyone_may_call((Node *) list_make2(call, replacement), list_make1(subject));
}
