/*
 * The predicates as plain calls on one value.
 *
 * Compiling costs far more than one stock call, so a call site uses the stock function until that
 * has cost as much as compiling would, with the same pattern all along.  It therefore never takes
 * more than twice as long as the better choice.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "client/lane.h"
#include "compat.h"
#include "pattern/cost.h"
#include "pattern/functions.h"
#include "settings.h"

typedef struct CallSite
{
    MemoryContext context; /* of all that follows */
    bool has_question;
    Datum patterns;
    Datum option;
    GsQuestion question;
    double time_to_spend; /* on the stock function, before compiling */
    GsMatcher *matcher;
    uint32 *result;
} CallSite;

static Datum
copy_argument(Datum value)
{
    return PointerGetDatum(PG_DETOAST_DATUM_COPY(value));
}

static void
ask_anew(CallSite *site, FunctionCallInfo fcinfo, GsPredicate predicate)
{
    MemoryContextReset(site->context);
    *site = (CallSite){site->context};

    MemoryContext caller = MemoryContextSwitchTo(site->context);

    predicate.collation = PG_GET_COLLATION();
    predicate.has_option = PG_NARGS() > 2;
    site->patterns = copy_argument(PG_GETARG_DATUM(1));
    if (predicate.has_option)
        site->option = copy_argument(PG_GETARG_DATUM(2));
    site->question =
        gs_question(&predicate, (NullableDatum){site->patterns}, (NullableDatum){site->option});
    site->time_to_spend =
        gs_table_time(&predicate) + gs_compile_time(&predicate) * site->question.count;
    site->has_question = true;
    MemoryContextSwitchTo(caller);
}

static CallSite *
get_call_site(FunctionCallInfo fcinfo, const GsPredicate *predicate)
{
    CallSite *site = fcinfo->flinfo->fn_extra;

    if (!site)
    {
        site = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(CallSite));
        site->context =
            AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "gpustr call", ALLOCSET_SMALL_SIZES);
        fcinfo->flinfo->fn_extra = site;
    }
    if (!site->has_question || site->question.predicate.collation != PG_GET_COLLATION() ||
        !datum_image_eq(site->patterns, PG_GETARG_DATUM(1), false, -1) ||
        (PG_NARGS() > 2 && !datum_image_eq(site->option, PG_GETARG_DATUM(2), false, -1)))
        ask_anew(site, fcinfo, *predicate);
    return site;
}

static void
compile_if_due(CallSite *site, double subject_bytes)
{
    site->time_to_spend -=
        gs_stock_time(&site->question.predicate, subject_bytes) * site->question.count;
    if (site->time_to_spend > 0 && !gs_force)
        return;

    MemoryContext caller = MemoryContextSwitchTo(site->context);
    GsMatcher *matcher = gs_matcher_compile(&site->question.group, 1);

    site->result = palloc(gs_results_size(gs_matcher_program(matcher)->row_bits, 1));
    site->matcher = matcher;
    MemoryContextSwitchTo(caller);
}

static NullableDatum
answer(CallSite *site, const text *subject)
{
    size_t length = VARSIZE_ANY_EXHDR(subject);

    if (!site->matcher)
        compile_if_due(site, (double) length);
    if (site->matcher)
    {
        GsRowResult row = {site->result};

        gs_cpu_match_value(gs_matcher_program(site->matcher), (const uint8 *) VARDATA_ANY(subject),
                           gs_matcher_clip(site->matcher, VARDATA_ANY(subject), length),
                           site->result, gs_check_interrupts);
        if (!gs_matcher_doubts(site->matcher, 0, row))
            return gs_answer(&site->question, &site->matcher->placements[0], row);
    }
    return gs_answer_by_stock(&site->question, subject);
}

static Datum
call_predicate(FunctionCallInfo fcinfo, const GsPredicate *predicate)
{
    if (PG_ARGISNULL(1))
        PG_RETURN_NULL();

    CallSite *site = get_call_site(fcinfo, predicate);
    NullableDatum result =
        PG_ARGISNULL(0) ? gs_answer_for_null(&site->question) : answer(site, PG_GETARG_TEXT_PP(0));

    fcinfo->isnull = result.isnull;
    return result.value;
}

#define DEFINE_PREDICATE(symbol, syntax, form, ignore_case)                                        \
    PG_FUNCTION_INFO_V1(symbol);                                                                   \
    Datum symbol(PG_FUNCTION_ARGS)                                                                 \
    {                                                                                              \
        static const GsPredicate predicate = {syntax, form, ignore_case};                          \
                                                                                                   \
        return call_predicate(fcinfo, &predicate);                                                 \
    }

GS_PREDICATE_FUNCTIONS(DEFINE_PREDICATE)
