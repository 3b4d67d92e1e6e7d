/* Recognises extractions, and gives their arguments the meaning that PostgreSQL's functions do. */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"

#include "compat.h"
#include "compiler/front/pattern.h"
#include "compiler/front/regex.h"
#include "compiler/spans/compile.h"
#include "expression/extraction.h"
#include "expression/occurrences.h"

/* In place of a group's number: the first group, or the whole match if the regex has none. */
#define FIRST_OR_WHOLE (-1)

/*
 * What a function's arguments after the pattern are, with a letter for each: the Start, the Number
 * of the match or field, the Flags, the Group, or the Replacement.
 */
typedef struct Signature
{
    Oid function;
    GsExtractionKind kind;
    const char *arguments;
    int32 group; /* unless it is an argument */
    bool gives_array;
} Signature;

static const Signature signatures[] = {
    {F_SUBSTRING_TEXT_TEXT, GS_EXTRACT_GROUP, "", FIRST_OR_WHOLE},
    {F_REGEXP_MATCH_TEXT_TEXT, GS_EXTRACT_GROUP, "", .gives_array = true},
    {F_REGEXP_MATCH_TEXT_TEXT_TEXT, GS_EXTRACT_GROUP, "F", .gives_array = true},
    {F_REGEXP_SUBSTR_TEXT_TEXT, GS_EXTRACT_GROUP, ""},
    {F_REGEXP_SUBSTR_TEXT_TEXT_INT4, GS_EXTRACT_GROUP, "S"},
    {F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4, GS_EXTRACT_GROUP, "SN"},
    {F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4_TEXT, GS_EXTRACT_GROUP, "SNF"},
    {F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4_TEXT_INT4, GS_EXTRACT_GROUP, "SNFG"},
    {F_REGEXP_REPLACE_TEXT_TEXT_TEXT, GS_EXTRACT_REPLACED, "R"},
    {F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT, GS_EXTRACT_REPLACED, "RF"},
    {F_SPLIT_PART, GS_EXTRACT_FIELD, "N"}};

static const Signature *
find_signature(const Node *node)
{
    static const Signature gpu_extract = {InvalidOid, GS_EXTRACT_GROUP, "G"};
    GsTerm term;

    if (!IsA(node, FuncExpr))
        return NULL;

    Oid function = ((const FuncExpr *) node)->funcid;

    for (size_t i = 0; i < lengthof(signatures); i++)
        if (signatures[i].function == function)
            return &signatures[i];
    return function >= FirstNormalObjectId && gs_term_recognize_function(function, &term) &&
                   term.kind == GS_TERM_EXTRACTION
               ? &gpu_extract
               : NULL;
}

static bool
is_value(const Node *node)
{
    return IsA(node, Const) && !((const Const *) node)->constisnull;
}

/* The subscript of an expression such as a[2], or 0. */
static int32
subscript_of(const Expr *expression)
{
    const SubscriptingRef *element = (const SubscriptingRef *) expression;

    if (!IsA(expression, SubscriptingRef) || element->reflowerindexpr || element->refassgnexpr ||
        list_length(element->refupperindexpr) != 1 ||
        !is_value(linitial(element->refupperindexpr)) ||
        exprType(linitial(element->refupperindexpr)) != INT4OID)
        return 0;
    return DatumGetInt32(linitial_node(Const, element->refupperindexpr)->constvalue);
}

static bool
read_argument(GsExtraction *extraction, char role, Const *argument)
{
    switch (role)
    {
        case 'S':
            return DatumGetInt32(argument->constvalue) == 1;
        case 'N':
            extraction->number = DatumGetInt32(argument->constvalue);
            return extraction->number > 0 ||
                   (extraction->number < 0 && extraction->kind == GS_EXTRACT_FIELD);
        case 'F':
            extraction->flags = argument;
            return true;
        case 'G':
            extraction->group = DatumGetInt32(argument->constvalue);
            return extraction->group >= 0;
        default:
            extraction->replacement = DatumGetTextPP(argument->constvalue);
            return true;
    }
}

static bool
compile_regex(GsExtraction *extraction)
{
    const text *replacement = extraction->replacement;
    int32 group = extraction->group == FIRST_OR_WHOLE ? 1 : extraction->group;
    uint64 groups = replacement ? gs_template_groups((const uint8 *) VARDATA_ANY(replacement),
                                                     VARSIZE_ANY_EXHDR(replacement))
                                : GS_GROUP(group);
    int flags = gs_regex_flags(false);
    const char *limitation = NULL;

    if (group >= GS_SPAN_GROUPS ||
        (extraction->flags &&
         !gs_regex_apply_options_with_g(DatumGetTextPP(extraction->flags->constvalue), &flags,
                                        &extraction->is_global)) ||
        (extraction->is_global && !replacement))
        return false;
    extraction->program = gs_span_compile(DatumGetTextPP(extraction->pattern->constvalue), flags,
                                          extraction->collation, groups, &limitation);
    if (!extraction->program || extraction->program->is_filter)
        return false;
    if (extraction->group == FIRST_OR_WHOLE)
        extraction->group = extraction->program->ngroups > 0;
    return (uint32) extraction->group <= extraction->program->ngroups;
}

bool
gs_recognize_extraction(Expr *expression, GsExtraction *extraction)
{
    int32 subscript = subscript_of(expression);
    FuncExpr *call =
        (FuncExpr *) (subscript > 0 ? ((SubscriptingRef *) expression)->refexpr : expression);
    const Signature *signature = find_signature((Node *) call);
    ListCell *cell;

    if (!signature || signature->gives_array != (subscript > 0) ||
        list_length(call->args) != 2 + (int) strlen(signature->arguments) ||
        !is_value(lsecond(call->args)) || gs_collation_limitation(call->inputcollid))
        return false;
    *extraction =
        (GsExtraction){signature->kind,     linitial(call->args), call->inputcollid,
                       lsecond(call->args), .number = 1,          .group = signature->group};
    if (subscript > 0)
        extraction->group = subscript == 1 ? FIRST_OR_WHOLE : subscript;
    for_each_from(cell, call->args, 2)
        if (!is_value(lfirst(cell)) ||
            !read_argument(extraction, signature->arguments[foreach_current_index(cell) - 2],
                           lfirst(cell)))
            return false;
    return true;
}

bool
gs_compile_extraction(GsExtraction *extraction)
{
    if (extraction->kind != GS_EXTRACT_FIELD)
        return compile_regex(extraction);

    size_t length = VARSIZE_ANY_EXHDR(DatumGetTextPP(extraction->pattern->constvalue));

    return length > 0 && length <= GS_LITERAL_MAX;
}

Expr *
gs_extraction_test(const GsExtraction *extraction)
{
    List *arguments = list_make2(extraction->subject, extraction->pattern);

    if (extraction->flags)
        arguments = lappend(arguments, extraction->flags);
    return (Expr *) makeFuncExpr(
        extraction->flags ? F_REGEXP_LIKE_TEXT_TEXT_TEXT : F_REGEXP_LIKE_TEXT_TEXT, BOOLOID,
        arguments, InvalidOid, extraction->collation, COERCE_EXPLICIT_CALL);
}

static bool
contains_extraction(Node *node, void *unused)
{
    GsExtraction extraction;

    return node && (gs_recognize_extraction((Expr *) node, &extraction) ||
                    expression_tree_walker(node, contains_extraction, unused));
}

bool
gs_contains_extraction(Node *expression)
{
    return contains_extraction(expression, NULL);
}

static bool
find_extractions(Node *node, void *context)
{
    List **found = context;
    GsExtraction extraction;
    GsExtraction inner;

    if (!node || IsA(node, SubPlan) || IsA(node, PlaceHolderVar))
        return false;
    if (!gs_recognize_extraction((Expr *) node, &extraction) || extraction.kind == GS_EXTRACT_FIELD)
        return expression_tree_walker(node, find_extractions, context);

    GsOccurrence *occurrence = palloc(sizeof(GsOccurrence));

    while (gs_recognize_extraction(gs_strip_relabeling(extraction.subject), &inner))
        extraction.subject = inner.subject;
    *occurrence = (GsOccurrence){node, .reach = 1, .chain = GS_NO_CHAIN};
    (void) gs_term_recognize((Node *) gs_extraction_test(&extraction), &occurrence->term);

    /*
     * A span is a part of the very string that was matched, so a lower() or upper() around the
     * subject has to be computed, and cannot be built into the automaton as a folding.
     */
    (void) gs_term_adopt_subject(&occurrence->term, gs_strip_relabeling(extraction.subject));
    *found = lappend(*found, occurrence);
    return false;
}

List *
gs_find_extractions(Node *expression)
{
    List *found = NIL;

    (void) find_extractions(expression, &found);
    return found;
}
