/* The predicates as plain calls on one value. */
#include "postgres.h"

#include "executor/need.h"
#include "expression/functions.h"
#include "sql/call_site.h"

static Datum
give(FunctionCallInfo fcinfo, NullableDatum answer)
{
    fcinfo->isnull = answer.isnull;
    return answer.value;
}

/* The ANY and ALL forms are not strict. */
static Datum
call(FunctionCallInfo fcinfo, GsPredicate predicate)
{
    predicate.has_option = PG_NARGS() > 2;
    if (PG_ARGISNULL(1) || (predicate.has_option && PG_ARGISNULL(2)))
        PG_RETURN_NULL();
    return give(fcinfo, gs_call_predicate(fcinfo, &predicate));
}

#define DEFINE_PREDICATE(symbol, syntax, form, ignore_case)                                        \
    PG_FUNCTION_INFO_V1(symbol);                                                                   \
    Datum symbol(PG_FUNCTION_ARGS)                                                                 \
    {                                                                                              \
        return call(fcinfo, (GsPredicate){syntax, form, ignore_case});                             \
    }

GS_PREDICATE_FUNCTIONS(DEFINE_PREDICATE)

/* These two stand in for stock operators (expression/recheck.h), which have no limit on a set. */
PG_FUNCTION_INFO_V1(gpustr_recheck_any);
Datum
gpustr_recheck_any(PG_FUNCTION_ARGS)
{
    return call(fcinfo, (GsPredicate){GS_SYNTAX_REGEX, GS_FORM_ANY, .is_unlimited = true});
}

PG_FUNCTION_INFO_V1(gpustr_recheck_all);
Datum
gpustr_recheck_all(PG_FUNCTION_ARGS)
{
    return call(fcinfo, (GsPredicate){GS_SYNTAX_REGEX, GS_FORM_ALL, .is_unlimited = true});
}

PG_FUNCTION_INFO_V1(gpustr_match);
Datum
gpustr_match(PG_FUNCTION_ARGS)
{
    return give(fcinfo, gs_call_stand_in(fcinfo, false));
}

PG_FUNCTION_INFO_V1(gpustr_match_set);
Datum
gpustr_match_set(PG_FUNCTION_ARGS)
{
    if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
        PG_RETURN_NULL();
    return give(fcinfo, gs_call_stand_in(fcinfo, true));
}

PG_FUNCTION_INFO_V1(gpustr_match_key);
Datum
gpustr_match_key(PG_FUNCTION_ARGS)
{
    return give(fcinfo, gs_call_with_key(fcinfo));
}

PG_FUNCTION_INFO_V1(gpustr_demand);
Datum
gpustr_demand(PG_FUNCTION_ARGS)
{
    PG_RETURN_BOOL(gs_demand((GsTermState *) PG_GETARG_POINTER(0)));
}

/* The SQL script of version 0.1.0 declares this, so the library has to have it. */
PG_FUNCTION_INFO_V1(gpustr_matching_rules);
Datum
gpustr_matching_rules(PG_FUNCTION_ARGS)
{
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("gpustr_matching_rules cannot be called"),
            errhint("Use gpu_regex_which, or join to the table of rules."));
}
