/* Recognises terms among expressions, and compares their subjects. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

#include "expression/functions.h"
#include "expression/number.h"
#include "expression/operands.h"
#include "expression/term.h"
#include "settings.h"

static bool
recognize_builtin(Oid function, GsPredicate *predicate)
{
    switch (function)
    {
#define OPERATOR(text_function, bpchar_function, ...)                                              \
    case text_function:                                                                            \
    case bpchar_function:                                                                          \
        *predicate = (GsPredicate){__VA_ARGS__};                                                   \
        return true
        OPERATOR(F_TEXTLIKE, F_BPCHARLIKE, GS_SYNTAX_LIKE);
        OPERATOR(F_TEXTNLIKE, F_BPCHARNLIKE, GS_SYNTAX_LIKE, .negated = true);
        OPERATOR(F_TEXTICLIKE, F_BPCHARICLIKE, GS_SYNTAX_ILIKE);
        OPERATOR(F_TEXTICNLIKE, F_BPCHARICNLIKE, GS_SYNTAX_ILIKE, .negated = true);
        OPERATOR(F_TEXTREGEXEQ, F_BPCHARREGEXEQ, GS_SYNTAX_REGEX);
        OPERATOR(F_TEXTREGEXNE, F_BPCHARREGEXNE, GS_SYNTAX_REGEX, .negated = true);
        OPERATOR(F_TEXTICREGEXEQ, F_BPCHARICREGEXEQ, GS_SYNTAX_REGEX, .ignore_case = true);
        OPERATOR(F_TEXTICREGEXNE, F_BPCHARICREGEXNE, GS_SYNTAX_REGEX, .ignore_case = true,
                 .negated = true);
#undef OPERATOR
        case F_REGEXP_LIKE_TEXT_TEXT:
        case F_REGEXP_LIKE_TEXT_TEXT_TEXT:
            *predicate = (GsPredicate){GS_SYNTAX_REGEX,
                                       .has_option = function == F_REGEXP_LIKE_TEXT_TEXT_TEXT};
            return true;
        case F_STARTS_WITH:
            *predicate = (GsPredicate){GS_SYNTAX_PREFIX};
            return true;
        default:
            return false;
    }
}

static char *
text_column(HeapTuple function, AttrNumber column)
{
    bool is_null;
    Datum value = SysCacheGetAttr(PROCOID, function, column, &is_null);

    return is_null ? "" : TextDatumGetCString(value);
}

/* The C symbol of one of this library's functions; "" for any other function. */
static const char *
own_symbol(HeapTuple function)
{
    if (((Form_pg_proc) GETSTRUCT(function))->prolang != ClanguageId)
        return "";

    const char *library = text_column(function, Anum_pg_proc_probin);
    const char *slash = last_dir_separator(library);

    return strcmp(slash ? slash + 1 : library, "gpustr") == 0
               ? text_column(function, Anum_pg_proc_prosrc)
               : "";
}

Oid
gs_find_function(const char *name, const char *symbol)
{
    CatCList *candidates = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
    Oid found = InvalidOid;

    for (int i = 0; i < candidates->n_members; i++)
    {
        HeapTuple function = &candidates->members[i]->tuple;

        if (strcmp(own_symbol(function), symbol) == 0)
            found = ((Form_pg_proc) GETSTRUCT(function))->oid;
    }
    ReleaseSysCacheList(candidates);
    return found;
}

bool
gs_may_take_builtins(void)
{
    return gs_offload_builtins && OidIsValid(gs_find_function("gpu_contains", "gpustr_contains"));
}

/*
 * Whether the function is one of PostgreSQL's own under another name, as citext's pattern operators
 * are.  Its arguments are then text in all but their type.
 */
static bool
recognize_alias(HeapTuple function, GsPredicate *predicate)
{
    const FormData_pg_proc *form = (Form_pg_proc) GETSTRUCT(function);

    return form->prolang == INTERNALlanguageId && form->pronargs == 2 && form->proisstrict &&
           form->prorettype == BOOLOID && form->provolatile == PROVOLATILE_IMMUTABLE &&
           !form->prosecdef && heap_attisnull(function, Anum_pg_proc_proconfig, NULL) &&
           IsBinaryCoercible(form->proargtypes.values[0], TEXTOID) &&
           IsBinaryCoercible(form->proargtypes.values[1], TEXTOID) &&
           recognize_builtin(fmgr_internal_function(text_column(function, Anum_pg_proc_prosrc)),
                             predicate) &&
           !predicate->has_option;
}

/* gpustr's functions are known by their C symbols, so that they may be renamed or moved. */
static bool
recognize_added(Oid function_oid, GsTerm *term)
{
    static const struct
    {
        const char *symbol;
        GsTerm term;
    } functions[] = {
#define LIST_PREDICATE(symbol, syntax, form, ignore_case)                                          \
    {#symbol, {.predicate = {syntax, form, ignore_case}}},
        {"gpustr_extract", {GS_TERM_EXTRACTION, .predicate = {GS_SYNTAX_REGEX}}},
        {"gpustr_round", {GS_TERM_ROUNDING}},
        {"gpustr_bround", {GS_TERM_ROUNDING, .half_even = true}},
        {"gpustr_split", {GS_TERM_SPLIT, .split = GS_SPLIT_TO_ARRAY}},
        {"gpustr_substring_index", {GS_TERM_SPLIT, .split = GS_SPLIT_SUBSTRING_INDEX}},
        {"gpustr_instr", {GS_TERM_SPLIT, .split = GS_SPLIT_INSTR}},
        GS_PREDICATE_FUNCTIONS(LIST_PREDICATE)};
    HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(function_oid));

    if (!function)
        elog(ERROR, "cache lookup failed for function %u", function_oid);

    const char *symbol = own_symbol(function);
    Oid result_type = ((Form_pg_proc) GETSTRUCT(function))->prorettype;

    term->is_builtin = recognize_alias(function, &term->predicate);
    ReleaseSysCache(function);
    for (size_t i = 0; i < lengthof(functions); i++)
        if (strcmp(symbol, functions[i].symbol) == 0)
        {
            *term = functions[i].term;
            term->number_type = gs_number_type(result_type);
            return term->kind != GS_TERM_ROUNDING || term->number_type != GS_NUMBER_TYPES;
        }
    return term->is_builtin;
}

Expr *
gs_strip_relabeling(Expr *expression)
{
    while (IsA(expression, RelabelType))
        expression = ((RelabelType *) expression)->arg;
    return expression;
}

static void
set_arguments(GsTerm *term, List *arguments, Oid collation)
{
    term->argument = linitial(arguments);
    term->subject = gs_strip_relabeling(term->argument);
    term->operand = list_length(arguments) > 1 ? lsecond(arguments) : NULL;
    term->option =
        list_length(arguments) > 2 && term->kind != GS_TERM_EXTRACTION ? lthird(arguments) : NULL;
    term->predicate.has_option = term->option != NULL;
    term->predicate.collation = collation;
    if (!IsA(term->subject, FuncExpr) || !gs_term_has_predicate(term))
        return;

    FuncExpr *call = (FuncExpr *) term->subject;

    if ((call->funcid == F_LOWER_TEXT || call->funcid == F_UPPER_TEXT) &&
        !gs_collation_limitation(call->inputcollid))
    {
        term->predicate.folding = (GsFolding){
            call->funcid == F_LOWER_TEXT ? GS_FOLD_LOWER : GS_FOLD_UPPER, call->inputcollid};
        term->subject = gs_strip_relabeling(linitial(call->args));
    }
}

GsTerm
gs_term_for_rules(Expr *argument)
{
    GsTerm term = {GS_TERM_PREDICATE, .predicate.form = GS_FORM_RULES};

    set_arguments(&term, list_make1(argument), InvalidOid);
    return term;
}

bool
gs_term_adopt_subject(GsTerm *term, const Expr *subject)
{
    if (equal(gs_strip_relabeling(term->argument), subject))
    {
        term->subject = gs_strip_relabeling(term->argument);
        term->predicate.folding = (GsFolding){GS_FOLD_NONE};
    }
    return term->kind == GS_TERM_PREDICATE && equal(term->subject, subject);
}

bool
gs_term_recognize_function(Oid function, GsTerm *term)
{
    *term = (GsTerm){.is_builtin = function < FirstNormalObjectId};
    if (function == F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT)
    {
        term->kind = GS_TERM_SPLIT;
        term->split = GS_SPLIT_TO_ARRAY;
        return true;
    }
    return term->is_builtin ? recognize_builtin(function, &term->predicate)
                            : recognize_added(function, term);
}

bool
gs_term_recognize_call(Oid function, List *arguments, Oid collation, GsTerm *term)
{
    if (!arguments || !gs_term_recognize_function(function, term) ||
        (term->kind == GS_TERM_EXTRACTION && !IsA(llast(arguments), Const)))
        return false;
    set_arguments(term, arguments, collation);
    return true;
}

static bool
is_position(Node *expression)
{
    Oid function = IsA(expression, FuncExpr) ? ((FuncExpr *) expression)->funcid : InvalidOid;
    GsTerm term;

    return function == F_STRPOS || function == F_POSITION_TEXT_TEXT ||
           (gs_term_recognize_function(function, &term) && term.kind == GS_TERM_SPLIT &&
            term.split == GS_SPLIT_INSTR);
}

static bool
is_integer_comparison(Oid function)
{
    return function == F_INT4EQ || function == F_INT4NE || function == F_INT4LT ||
           function == F_INT4LE || function == F_INT4GT || function == F_INT4GE;
}

/*
 * strpos() compared with 0 or 1, either way round.  All positions from 2 up then act alike, so
 * trying the comparison on 0, 1 and 2 tells whether it means "contains" or "starts with".
 */
static bool
recognize_position(OpExpr *comparison, GsTerm *term)
{
    int side = is_position(linitial(comparison->args)) ? 0 : 1;
    FuncExpr *position = list_nth(comparison->args, side);
    Const *bound = list_nth(comparison->args, 1 - side);
    bool holds_at[3];

    if (!is_position((Node *) position) || !IsA(bound, Const) || bound->constisnull ||
        (uint32) DatumGetInt32(bound->constvalue) > 1)
        return false;
    for (int i = 0; i < 3; i++)
    {
        Datum operands[2] = {bound->constvalue, bound->constvalue};

        operands[side] = Int32GetDatum(i);
        holds_at[i] =
            DatumGetBool(OidFunctionCall2(comparison->opfuncid, operands[0], operands[1]));
    }
    if (holds_at[0] == holds_at[1])
        return false;
    *term = (GsTerm){.is_builtin = position->funcid < FirstNormalObjectId};
    term->predicate.syntax = holds_at[1] == holds_at[2] ? GS_SYNTAX_CONTAINS : GS_SYNTAX_PREFIX;
    term->predicate.negated = holds_at[0];
    set_arguments(term, position->args, position->inputcollid);
    return true;
}

/* Only folding makes an equality slow enough to be worth taking over. */
static bool
recognize_equality(OpExpr *comparison, GsTerm *term)
{
    if (!IsA(linitial(comparison->args), FuncExpr) ||
        !gs_is_fixed_operand(gs_strip_relabeling(lsecond(comparison->args))))
        return false;
    *term = (GsTerm){.is_builtin = true, .predicate.syntax = GS_SYNTAX_EQUALS};
    set_arguments(term, comparison->args, comparison->inputcollid);
    return term->predicate.folding.kind != GS_FOLD_NONE;
}

bool
gs_term_recognize(Node *expression, GsTerm *term)
{
    if (IsA(expression, FuncExpr))
    {
        FuncExpr *call = (FuncExpr *) expression;

        return gs_term_recognize_call(call->funcid, call->args, call->inputcollid, term);
    }
    if (IsA(expression, OpExpr))
    {
        OpExpr *call = (OpExpr *) expression;

        set_opfuncid(call);
        if (is_integer_comparison(call->opfuncid))
            return recognize_position(call, term);
        if (call->opfuncid == F_TEXTEQ)
            return recognize_equality(call, term);
        return gs_term_recognize_call(call->opfuncid, call->args, call->inputcollid, term);
    }
    if (!IsA(expression, ScalarArrayOpExpr))
        return false;

    ScalarArrayOpExpr *call = (ScalarArrayOpExpr *) expression;

    set_sa_opfuncid(call);
    if (!gs_term_recognize_call(call->opfuncid, call->args, call->inputcollid, term) ||
        term->predicate.form != GS_FORM_ONE)
        return false;
    term->predicate.form = call->useOr ? GS_FORM_ANY : GS_FORM_ALL;
    return true;
}
