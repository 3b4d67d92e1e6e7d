/*
 * The times of PostgreSQL's own functions were measured on the benchmark's generated table, and are
 * rounded down so as not to overstate what gpustr saves.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "compiler/front/regex.h"
#include "compiler/regex_cache.h"
#include "expression/cost.h"
#include "expression/operands.h"

#define UNKNOWN_PATTERN_COUNT 10

#define CALL_NS 15
#define LOWER_NS_PER_BYTE 12
#define FOLD_TABLE_NS 1.5e6

/*
 * Time spent on a quicker way is lost if the query then ends.  A loss of up to SMALL_LOSS_NS is not
 * noticed, and is risked once the query has run for as long.  For each nanosecond beyond that, the
 * query must first have run for LOSS_RATIO.
 */
#define SMALL_LOSS_NS 1.5e6
#define LOSS_RATIO 4

/* With more regexes than it caches, PostgreSQL recompiles each for every row. */
#define RECOMPILE_NS 20e3

static const struct
{
    double call;
    double per_byte;
    double compile;
} times[] = {[GS_SYNTAX_LIKE] = {CALL_NS, 2.5, 20e3},
             [GS_SYNTAX_ILIKE] = {200, 2.5 + LOWER_NS_PER_BYTE, 200e3},
             [GS_SYNTAX_REGEX] = {300, 12, 500e3},
             [GS_SYNTAX_CONTAINS] = {40, 0.8, 5e3},
             [GS_SYNTAX_PREFIX] = {CALL_NS, 0, 20e3},
             [GS_SYNTAX_EQUALS] = {CALL_NS, 0, 20e3}};

double
gs_stock_time(const GsPredicate *predicate, int count, double bytes)
{
    double folding = predicate->folding.kind == GS_FOLD_NONE ? 0 : LOWER_NS_PER_BYTE;
    double recompiling =
        predicate->syntax == GS_SYNTAX_REGEX && count > GS_STOCK_CACHED_REGEXES ? RECOMPILE_NS : 0;

    return count * (times[predicate->syntax].call + recompiling +
                    (times[predicate->syntax].per_byte + folding) * bytes);
}

double
gs_compile_time(const GsPredicate *predicate)
{
    return times[predicate->syntax].compile;
}

double
gs_table_time(const GsPredicate *predicate, const text *pattern)
{
    GsFolding own = {predicate->syntax == GS_SYNTAX_ILIKE ? GS_FOLD_LOWER : GS_FOLD_NONE,
                     predicate->collation};
    bool has_folds = gs_fold_is_ready(own) && gs_fold_is_ready(predicate->folding);
    bool has_classes = predicate->syntax != GS_SYNTAX_REGEX || gs_regex_has_class_table() ||
                       !gs_regex_may_name_class(pattern ? text_to_cstring(pattern) : NULL);

    return (has_folds ? 0 : FOLD_TABLE_NS) + (has_classes ? 0 : GS_CLASS_TABLE_NS);
}

double
gs_time_to_risk(double time)
{
    return time + (LOSS_RATIO - 1) * Max(time - SMALL_LOSS_NS, 0);
}

double
gs_time_since(instr_time started)
{
    instr_time now;

    INSTR_TIME_SET_CURRENT(now);
    INSTR_TIME_SUBTRACT(now, started);
    return INSTR_TIME_GET_DOUBLE(now) * 1e9;
}

int
gs_expected_count(const GsTerm *term)
{
    if (term->predicate.form == GS_FORM_ONE)
        return 1;
    if (term->operand && IsA(term->operand, ArrayExpr))
        return list_length(((ArrayExpr *) term->operand)->elements);
    return gs_constant_array_length(term->operand, UNKNOWN_PATTERN_COUNT);
}

double
gs_table_time_of_term(const GsTerm *term)
{
    const Const *pattern = (const Const *) term->operand;
    bool is_known = term->predicate.form == GS_FORM_ONE && gs_term_has_predicate(term) &&
                    IsA(pattern, Const) && !pattern->constisnull;

    return gs_table_time(&term->predicate, is_known ? DatumGetTextPP(pattern->constvalue) : NULL);
}
