/*
 * The new call has the same arguments, and constants for those that were left out.  No pattern is
 * looked at here: the function decides row by row whether the engine or PostgreSQL answers.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"

#include "compiler/front/pattern.h"
#include "expression/occurrences.h"
#include "expression/operands.h"
#include "planner/rewrite/calls.h"
#include "planner/rewrite/literal_calls.h"
#include "planner/rewrite/span_calls.h"

#define FORMS_MAX 6

typedef struct Replacement
{
    const char *name;
    const char *symbol;

    /* For each argument: '-' if it is required, 'f' for no flags, or its default as a digit. */
    const char *defaults;
    Oid forms[FORMS_MAX];
} Replacement;

#define OWN(name) #name, #name

static const Replacement replacements[] = {
    {OWN(gpustr_substring), "--", {F_SUBSTRING_TEXT_TEXT}},
    {OWN(gpustr_regexp_match), "--f", {F_REGEXP_MATCH_TEXT_TEXT, F_REGEXP_MATCH_TEXT_TEXT_TEXT}},
    {OWN(gpustr_regexp_matches),
     "--f",
     {F_REGEXP_MATCHES_TEXT_TEXT, F_REGEXP_MATCHES_TEXT_TEXT_TEXT}},
    {OWN(gpustr_regexp_substr),
     "--11f0",
     {F_REGEXP_SUBSTR_TEXT_TEXT, F_REGEXP_SUBSTR_TEXT_TEXT_INT4,
      F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4, F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4_TEXT,
      F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4_TEXT_INT4}},
    {OWN(gpustr_regexp_instr),
     "--110f0",
     {F_REGEXP_INSTR_TEXT_TEXT, F_REGEXP_INSTR_TEXT_TEXT_INT4, F_REGEXP_INSTR_TEXT_TEXT_INT4_INT4,
      F_REGEXP_INSTR_TEXT_TEXT_INT4_INT4_INT4, F_REGEXP_INSTR_TEXT_TEXT_INT4_INT4_INT4_TEXT,
      F_REGEXP_INSTR_TEXT_TEXT_INT4_INT4_INT4_TEXT_INT4}},
    {OWN(gpustr_regexp_count),
     "--1f",
     {F_REGEXP_COUNT_TEXT_TEXT, F_REGEXP_COUNT_TEXT_TEXT_INT4, F_REGEXP_COUNT_TEXT_TEXT_INT4_TEXT}},
    {OWN(gpustr_regexp_replace),
     "---f",
     {F_REGEXP_REPLACE_TEXT_TEXT_TEXT, F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT}},
    {OWN(gpustr_regexp_replace_nth),
     "----1f",
     {F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4, F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4_INT4,
      F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4_INT4_TEXT}},

    /* This form is a term, which a batch node may have taken, so it must become a term again. */
    {"gpu_split", "gpustr_split", "--0", {F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT}},
    {OWN(gpustr_regexp_split_to_array), "---", {F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT_TEXT}},
    {OWN(gpustr_regexp_split_to_table),
     "--f",
     {F_REGEXP_SPLIT_TO_TABLE_TEXT_TEXT, F_REGEXP_SPLIT_TO_TABLE_TEXT_TEXT_TEXT}},
    {OWN(gpustr_split_part), "---", {F_SPLIT_PART}}};

static const Replacement *
replacement_for(const Node *node)
{
    for (size_t i = 0; IsA(node, FuncExpr) && i < lengthof(replacements); i++)
        for (int form = 0; form < FORMS_MAX; form++)
            if (((const FuncExpr *) node)->funcid == replacements[i].forms[form])
                return &replacements[i];
    return NULL;
}

bool
gs_is_span_call(const Node *node)
{
    return replacement_for(node) != NULL;
}

static Const *
default_argument(char kind)
{
    Assert(kind != '-');
    return kind == 'f' ? gs_text_constant("")
                       : makeConst(INT4OID, -1, InvalidOid, sizeof(int32),
                                   Int32GetDatum(kind - '0'), false, true);
}

static Expr *
span_call(PlannedStmt *statement, const FuncExpr *call, const Replacement *replacement)
{
    /* gpu_split is a term, so a batch node would no longer find any terms in its arguments. */
    if (gs_collation_limitation(call->inputcollid) ||
        (call->funcid == F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT &&
         gs_contains_term((Node *) call->args)))
        return NULL;

    List *arguments = list_copy(call->args);

    for (const char *next = replacement->defaults + list_length(arguments); *next; next++)
        arguments = lappend(arguments, default_argument(*next));

    FuncExpr *own = (FuncExpr *) gs_own_call(statement, replacement->name, replacement->symbol,
                                             arguments, call->inputcollid);

    if (own)
        own->funcretset = call->funcretset;
    return (Expr *) own;
}

Node *
gs_rewrite_span_calls(Node *node, void *statement)
{
    node = expression_tree_mutator(node, gs_rewrite_span_calls, statement);

    const Replacement *replacement = node ? replacement_for(node) : NULL;

    if (!replacement)
        return node;

    FuncExpr *call = (FuncExpr *) node;
    Expr *own = gs_literal_call(statement, call);

    own = own ? own : span_call(statement, call, replacement);
    return own && gs_may_replace(node, own, linitial(call->args)) ? (Node *) own : node;
}
