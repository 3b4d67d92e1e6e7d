/*
 * Compiling costs far more than one call of PostgreSQL's own function, and a call site cannot know
 * how many rows will come.  So it uses PostgreSQL's function until, with one pattern, that has cost
 * as much as compiling would, and only then compiles.  By the estimates of expression/cost.h, it
 * never takes more than twice as long as the better choice would have.
 */
#include "postgres.h"

#include "nodes/primnodes.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "compat.h"
#include "expression/cost.h"
#include "settings.h"
#include "sql/call_site.h"

typedef struct CallSite
{
    MemoryContext context; /* of the arguments and what was prepared */
    bool is_prepared;
    Oid collation;
    Datum arguments[GS_SITE_ARGUMENTS_MAX];
    void *prepared;
} CallSite;

typedef struct PreparedPredicate
{
    GsBoundPredicate bound;
    double time_to_spend; /* on the stock function, before compiling */
    GsMatcher *matcher;
} PreparedPredicate;

/* Whether the site was prepared for these arguments.  A Const cannot change, so is not compared. */
static bool
is_current(const CallSite *site, FunctionCallInfo fcinfo, int count)
{
    const FuncExpr *call = (FuncExpr *) fcinfo->flinfo->fn_expr;

    if (!site->is_prepared || site->collation != PG_GET_COLLATION())
        return false;
    for (int i = 0; i < count; i++)
        if (!(call && IsA(call, FuncExpr) && IsA(list_nth(call->args, i + 1), Const)) &&
            !datum_image_eq(site->arguments[i], PG_GETARG_DATUM(i + 1), false, -1))
            return false;
    return true;
}

void *
gs_prepared(FunctionCallInfo fcinfo, int count, GsPrepare prepare, const void *context)
{
    CallSite *site = fcinfo->flinfo->fn_extra;

    Assert(count <= GS_SITE_ARGUMENTS_MAX);
    if (!site)
    {
        site = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(CallSite));
        site->context =
            AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "gpustr call", ALLOCSET_SMALL_SIZES);
        fcinfo->flinfo->fn_extra = site;
    }
    if (is_current(site, fcinfo, count))
        return site->prepared;
    MemoryContextReset(site->context);
    *site = (CallSite){site->context, .collation = PG_GET_COLLATION()};

    MemoryContext caller = MemoryContextSwitchTo(site->context);

    for (int i = 0; i < count; i++)
        site->arguments[i] = PointerGetDatum(PG_DETOAST_DATUM_COPY(PG_GETARG_DATUM(i + 1)));
    site->prepared = prepare(site->arguments, site->collation, context);
    site->is_prepared = true;
    MemoryContextSwitchTo(caller);
    return site->prepared;
}

static void *
prepare_predicate(const Datum *arguments, Oid collation, const void *context)
{
    PreparedPredicate *prepared = palloc0(sizeof(PreparedPredicate));
    GsPredicate predicate = *(const GsPredicate *) context;

    predicate.collation = collation;
    prepared->bound =
        gs_bind_predicate(&predicate, (NullableDatum){arguments[0]}, (NullableDatum){arguments[1]});
    prepared->time_to_spend =
        gs_table_time(&predicate) + gs_compile_time(&predicate) * prepared->bound.count;
    if (prepared->bound.count > gs_set_limit(predicate.syntax) && !predicate.is_unlimited)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a set cannot have more than %d %s", gs_set_limit(predicate.syntax),
                       predicate.syntax == GS_SYNTAX_REGEX ? "regular expressions" : "needles"),
                errdetail("This one has %d.", prepared->bound.count));
    return prepared;
}

static void
compile_if_due(PreparedPredicate *prepared, double subject_bytes)
{
    const GsBoundPredicate *bound = &prepared->bound;

    prepared->time_to_spend -= gs_stock_time(&bound->predicate, bound->count, subject_bytes);
    if (prepared->time_to_spend > 0 && !gs_force)
        return;

    MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(prepared));

    prepared->matcher = gs_matcher_compile(&bound->group, 1);
    MemoryContextSwitchTo(caller);
}

NullableDatum
gs_call_predicate(FunctionCallInfo fcinfo, const GsPredicate *predicate)
{
    PreparedPredicate *prepared =
        gs_prepared(fcinfo, 1 + predicate->has_option, prepare_predicate, predicate);

    if (PG_ARGISNULL(0))
        return gs_answer_for_null(&prepared->bound);

    const text *subject = PG_GETARG_TEXT_PP(0);

    if (!prepared->matcher)
        compile_if_due(prepared, VARSIZE_ANY_EXHDR(subject));
    return prepared->matcher ? gs_answer_by_matcher(&prepared->bound, prepared->matcher, subject)
                             : gs_answer_by_stock(&prepared->bound, subject);
}
