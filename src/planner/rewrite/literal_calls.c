/* Finds calls that split, replace or count by a literal regex, and builds quicker ones. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "compat.h"
#include "compiler/front/regex.h"
#include "compiler/front/token.h"
#include "expression/occurrences.h"
#include "expression/operands.h"
#include "planner/rewrite/calls.h"
#include "planner/rewrite/literal_calls.h"

typedef enum Operation
{
    SPLIT,
    SPLIT_TO_ROWS,
    REPLACE,
    COUNT
} Operation;

/*
 * "flags" and "start" are the positions of those arguments, from 0.  Argument 0 is always the
 * subject, so 0 means that the function has no such argument.
 */
typedef struct Signature
{
    Oid function;
    Operation operation;
    int flags;
    int start;
} Signature;

static const Signature signatures[] = {{F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT, SPLIT},
                                       {F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT_TEXT, SPLIT, 2},
                                       {F_REGEXP_SPLIT_TO_TABLE_TEXT_TEXT, SPLIT_TO_ROWS},
                                       {F_REGEXP_SPLIT_TO_TABLE_TEXT_TEXT_TEXT, SPLIT_TO_ROWS, 2},
                                       {F_REGEXP_REPLACE_TEXT_TEXT_TEXT, REPLACE},
                                       {F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT, REPLACE, 3},
                                       {F_REGEXP_COUNT_TEXT_TEXT, COUNT},
                                       {F_REGEXP_COUNT_TEXT_TEXT_INT4, COUNT, 0, 2},
                                       {F_REGEXP_COUNT_TEXT_TEXT_INT4_TEXT, COUNT, 3, 2}};

static const Signature *
signature_of(const FuncExpr *call)
{
    for (size_t i = 0; i < lengthof(signatures); i++)
        if (call->funcid == signatures[i].function)
            return &signatures[i];
    return NULL;
}

static const Const *
constant_argument(const FuncExpr *call, int number)
{
    const Const *argument = list_nth(call->args, number);

    return IsA(argument, Const) && !argument->constisnull ? argument : NULL;
}

static char *
string_argument(const FuncExpr *call, int number)
{
    const Const *argument = constant_argument(call, number);

    return argument ? TextDatumGetCString(argument->constvalue) : NULL;
}

/*
 * The literal that the call's regex stands for.  NULL if it is no literal, or PostgreSQL would
 * refuse the other arguments.
 */
static const char *
literal_of(const FuncExpr *call, const Signature *signature, bool *is_global)
{
    const char *regex = string_argument(call, 1);
    const char *options = signature->flags ? string_argument(call, signature->flags) : "";
    const Const *start = signature->start ? constant_argument(call, signature->start) : NULL;
    int flags = gs_regex_flags(false);

    if (!regex || !options || !gs_is_quick_to_compile(regex) ||
        (signature->start && (!start || DatumGetInt32(start->constvalue) != 1)))
        return NULL;
    if (!gs_regex_apply_options_with_g(cstring_to_text(options), &flags, is_global) ||
        (*is_global && signature->operation != REPLACE))
        return NULL;

    const GsToken *token = gs_regex_token(cstring_to_text(regex), flags, call->inputcollid);

    return token ? token->literal : NULL;
}

/* What each match becomes.  NULL if that depends on a capture group. */
static char *
expand_replacement(const char *replacement, const char *literal)
{
    StringInfoData expanded;

    initStringInfo(&expanded);
    for (const char *next = replacement; *next; next++)
    {
        bool is_escape = *next == '\\';

        if (is_escape && next[1] >= '1' && next[1] <= '9')
            return NULL;
        if (is_escape && next[1] == '&')
            appendStringInfoString(&expanded, literal);
        else
            appendStringInfoChar(&expanded, *next);
        next += is_escape && (next[1] == '&' || next[1] == '\\');
    }
    return expanded.data;
}

static Expr *
split_call(PlannedStmt *statement, const FuncExpr *call, const char *literal, bool to_rows)
{
    Const *no_limit =
        makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(-1), false, true);
    List *arguments =
        list_make3(linitial(call->args), gs_text_constant(psprintf("***=%s", literal)), no_limit);
    Expr *split = gs_own_call(statement, "gpu_split", "gpustr_split", arguments, call->inputcollid);

    if (!split || !to_rows)
        return split;

    FuncExpr *rows = makeFuncExpr(F_UNNEST_ANYARRAY, TEXTOID, list_make1(split), call->funccollid,
                                  call->inputcollid, COERCE_EXPLICIT_CALL);

    rows->funcretset = true;
    return (Expr *) rows;
}

Expr *
gs_literal_call(PlannedStmt *statement, const FuncExpr *call)
{
    const Signature *signature = signature_of(call);
    bool is_global;
    const char *literal = signature ? literal_of(call, signature, &is_global) : NULL;

    if (!literal)
        return NULL;

    /*
     * gpu_split is a term, and a batch node does not look for terms inside a term.  So it would
     * lose any that it was planned to compute in the subject.
     */
    if (signature->operation == SPLIT || signature->operation == SPLIT_TO_ROWS)
        return gs_contains_term(linitial(call->args))
                   ? NULL
                   : split_call(statement, call, literal, signature->operation == SPLIT_TO_ROWS);

    List *arguments = list_make2(linitial(call->args), gs_text_constant(literal));

    if (signature->operation == COUNT)
        return gs_own_call(statement, "gpustr_count_literal", "gpustr_count_literal", arguments,
                           call->inputcollid);

    const char *replacement = string_argument(call, 2);

    replacement = replacement ? expand_replacement(replacement, literal) : NULL;
    if (!replacement)
        return NULL;
    arguments = list_concat(
        arguments, list_make2(gs_text_constant(replacement), makeBoolConst(is_global, false)));
    return gs_own_call(statement, "gpustr_replace_literal", "gpustr_replace_literal", arguments,
                       call->inputcollid);
}
