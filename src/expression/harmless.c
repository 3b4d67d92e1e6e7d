/* Lists the built-in functions that cannot fail. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "compiler/front/regex.h"
#include "expression/harmless.h"

/* Checking a regex means compiling it, which is not worth doing for a large set. */
#define CHECKED_PATTERNS_MAX 64

static bool
function_may_fail(Oid function, void *unused)
{
    switch (function)
    {
        case F_TEXTCAT:
        case F_LOWER_TEXT:
        case F_UPPER_TEXT:
        case F_TEXT_BPCHAR:
        case F_TEXT_NAME:
        case F_BTRIM_TEXT:
        case F_LTRIM_TEXT:
        case F_RTRIM_TEXT:
        case F_LEFT:
        case F_RIGHT:
        case F_SUBSTR_TEXT_INT4:
        case F_SUBSTRING_TEXT_INT4:
        case F_LENGTH_TEXT:
        case F_OCTET_LENGTH_TEXT:
        case F_JSONB_OBJECT_FIELD:
        case F_JSONB_OBJECT_FIELD_TEXT:
        case F_JSONB_EXTRACT_PATH_TEXT:
        case F_TEXTIN:
        case F_TEXTOUT:
        case F_VARCHAROUT:
        case F_BPCHAROUT:
        case F_INT2OUT:
        case F_INT4OUT:
        case F_INT8OUT:
        case F_FLOAT8OUT:
        case F_NUMERIC_OUT:
        case F_UUID_OUT:
        case F_JSON_OUT:
        case F_JSONB_OUT:
        case F_INT4_BOOL:
        case F_NOW:
        case F_UNNEST_ANYARRAY:
            return false;
        default:
            /* A leakproof function raises no error that depends on its arguments. */
            return !get_func_leakproof(function);
    }
}

/* These call the output function of each argument's type, or of its elements' type. */
static bool
prints_arguments(const Node *call)
{
    Oid function = IsA(call, FuncExpr) ? ((const FuncExpr *) call)->funcid : InvalidOid;

    return function == F_CONCAT || function == F_CONCAT_WS ||
           function == F_ARRAY_TO_STRING_ANYARRAY_TEXT ||
           (IsA(call, CoerceViaIO) && ((const CoerceViaIO *) call)->resulttype == TEXTOID);
}

/* A walker over a call's arguments, which come either one by one or as a list. */
static bool
printing_may_fail(Node *argument, void *unused)
{
    if (IsA(argument, List))
        return expression_tree_walker(argument, printing_may_fail, unused);

    Oid element = get_element_type(exprType(argument));
    Oid type = OidIsValid(element) ? element : exprType(argument);
    Oid output;
    bool is_varlena;

    getTypeOutputInfo(type, &output, &is_varlena);
    return type != UNKNOWNOID && function_may_fail(output, NULL);
}

static bool
is_collatable(Node *argument, void *unused)
{
    if (argument && IsA(argument, List))
        return expression_tree_walker(argument, is_collatable, unused);
    return argument && exprType(argument) != NAMEOID && type_is_collatable(exprType(argument));
}

/* These can refuse a nondeterministic collation.  starts_with does so although it is leakproof. */
static bool
fails_only_by_collation(Oid function, void *unused)
{
    return function == F_REPLACE || function == F_STARTS_WITH;
}

bool
gs_call_is_harmless(Node *call)
{
    if (prints_arguments(call))
        return !expression_tree_walker(call, printing_may_fail, NULL);
    if (check_functions_in_node(call, fails_only_by_collation, NULL))
        return !gs_collation_limitation(exprInputCollation(call));

    /* Comparing or folding text needs a collation, and finds that it has none only as it runs. */
    bool lacks_collation = !OidIsValid(exprInputCollation(call)) && !IsA(call, CoerceViaIO) &&
                           expression_tree_walker(call, is_collatable, NULL);

    return !lacks_collation && !check_functions_in_node(call, function_may_fail, NULL);
}

/* Besides a regex, only a LIKE pattern that ends in its escape character can be invalid. */
static bool
is_valid_pattern(GsDialect dialect, const text *source)
{
    size_t size = VARSIZE_ANY_EXHDR(source);

    if (dialect.syntax == GS_SYNTAX_REGEX)
        return !gs_source_limitation(source, dialect.collation) &&
               gs_regex_is_valid(source, dialect.regex_flags, dialect.collation);
    return (dialect.syntax != GS_SYNTAX_LIKE && dialect.syntax != GS_SYNTAX_ILIKE) || size == 0 ||
           VARDATA_ANY(source)[size - 1] != '\\';
}

bool
gs_term_is_harmless(const GsTerm *term)
{
    const Const *operand = (const Const *) term->operand;

    if (term->kind != GS_TERM_PREDICATE || term->option || !IsA(operand, Const) ||
        gs_collation_limitation(term->predicate.collation))
        return false;

    GsGroup group = gs_bind_predicate(&term->predicate,
                                      (NullableDatum){operand->constvalue, operand->constisnull},
                                      (NullableDatum){0})
                        .group;

    if (group.count > CHECKED_PATTERNS_MAX)
        return false;
    for (int i = 0; i < group.count; i++)
        if (group.sources[i] && !is_valid_pattern(group.dialect, group.sources[i]))
            return false;
    return true;
}
