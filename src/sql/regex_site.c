/*
 * Compiling costs far more than one call of PostgreSQL's own function, and a call site cannot know
 * how many rows will come.  So a regex is compiled only once PostgreSQL has spent as much time on
 * it as compiling is likely to take, and a site compiles nothing more until PostgreSQL has spent as
 * much as the earlier compiles really took.  Those times are measured, since finding groups can
 * take PostgreSQL a hundred times as long for one regex as for another.
 *
 * A site remembers many regexes, because in a join to rules they change from each row to the next.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "common/hashfn.h"
#include "funcapi.h"
#include "portability/instr_time.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "compat.h"
#include "compiler/front/regex.h"
#include "expression/cost.h"
#include "interrupts.h"
#include "planner/rewrite/calls.h"
#include "settings.h"
#include "sql/regex_site.h"

/* A site that has this much leaves further regexes to PostgreSQL. */
#define SITE_REGEXES_MAX 20000
#define SITE_BYTES_MAX (96 << 20)

/*
 * PostgreSQL raises an error if a string's characters, or the positions of its matches, do not fit
 * in one allocation.  A string that might come near that is left to it.
 */
#define POSITIONS_MAX (1 << 26)

typedef struct Key
{
    const text *source;
    const text *options; /* or NULL */
    uint64 groups;
    Oid collation;
} Key;

typedef struct Regex
{
    Key key;
    char status;
    bool is_settled; /* it has its program, or will never have one */
    bool is_global;
    bool has_run;
    int flags;
    double time_to_spend; /* in PostgreSQL, before compiling */
    double reserve;       /* what compiling may take at worst */
    const GsSpanProgram *program;
} Regex;

static inline bool
texts_equal(const text *a, const text *b)
{
    return a == b || (a && b && VARSIZE_ANY_EXHDR(a) == VARSIZE_ANY_EXHDR(b) &&
                      memcmp(VARDATA_ANY(a), VARDATA_ANY(b), VARSIZE_ANY_EXHDR(a)) == 0);
}

static inline bool
keys_equal(Key a, Key b)
{
    return a.groups == b.groups && a.collation == b.collation && texts_equal(a.source, b.source) &&
           texts_equal(a.options, b.options);
}

static inline uint32
hash_text(const text *string)
{
    return string ? hash_bytes((const uint8 *) VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string)) : 0;
}

#define SH_PREFIX regexes
#define SH_ELEMENT_TYPE Regex
#define SH_KEY_TYPE Key
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_combine(hash_text((key).source), hash_text((key).options))
#define SH_EQUAL(table, a, b) keys_equal(a, b)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct Site
{
    regexes_hash *regexes;
    Regex *latest;
    size_t bytes;
    double credit; /* the time spent in PostgreSQL's matcher, less that spent compiling */

    /* A set-returning function keeps its own state in fn_extra, so it is called through this. */
    FmgrInfo set_function;
    PGFunction next_in_set;
} Site;

/* Of this process's calls. */
static int64 decided_calls;
static int64 stock_calls;

static Site *
site_of(FmgrInfo *function)
{
    if (!function->fn_extra)
    {
        Site *site = MemoryContextAllocZero(function->fn_mcxt, sizeof(Site));

        site->regexes = regexes_create(function->fn_mcxt, 1, NULL);
        site->set_function = *function;
        function->fn_extra = site;
    }
    return function->fn_extra;
}

static double
nanoseconds_now(void)
{
    instr_time now;

    INSTR_TIME_SET_CURRENT(now);
    return INSTR_TIME_GET_DOUBLE(now) * 1e9;
}

static void *
keep(Site *site, const void *data, size_t size)
{
    site->bytes += size;
    return memcpy(MemoryContextAlloc(site->regexes->ctx, size), data, size);
}

static void
settle(Site *site, Regex *regex, GsSpanProgram *program)
{
    if (program && site->bytes + program->size <= SITE_BYTES_MAX)
        regex->program = keep(site, program, program->size);
    if (program)
        pfree(program);
    regex->is_settled = true;
}

static const GsPredicate any_regex = {GS_SYNTAX_REGEX};

/* NULL if the site is full. */
static Regex *
add_regex(Site *site, Key key, bool allows_g)
{
    Regex regex = {
        .key = key, .flags = gs_regex_flags(false), .time_to_spend = gs_compile_time(&any_regex)};
    size_t size = VARSIZE_ANY(key.source) + (key.options ? VARSIZE_ANY(key.options) : 0);
    bool found;

    if (site->regexes->members >= SITE_REGEXES_MAX || site->bytes + size > SITE_BYTES_MAX)
        return NULL;
    regex.key.source = keep(site, key.source, VARSIZE_ANY(key.source));
    regex.key.options = key.options ? keep(site, key.options, VARSIZE_ANY(key.options)) : NULL;
    regex.is_settled = key.options && (!gs_regex_apply_options_with_g(key.options, &regex.flags,
                                                                      &regex.is_global) ||
                                       (regex.is_global && !allows_g));

    GsSpanProgram *cached =
        regex.is_settled ? NULL
                         : gs_span_cached(key.source, regex.flags, key.collation, key.groups);
    const char *source = text_to_cstring(key.source);

    if (cached)
        settle(site, &regex, cached);

    /* A class needs its table, and a bound can need thousands of states. */
    if (!gs_is_quick_to_compile(source) || strchr(source, '{'))
        regex.reserve = gs_table_time(&any_regex);

    Regex *entry = regexes_insert(site->regexes, regex.key, &found);

    regex.status = entry->status;
    *entry = regex;
    return entry;
}

static Regex *
find_regex(Site *site, FunctionCallInfo fcinfo, const GsRegexCall *call)
{
    Key key = {PG_GETARG_TEXT_PP(1),
               call->flags_argument != 0 ? PG_GETARG_TEXT_PP(call->flags_argument) : NULL,
               call->groups, PG_GET_COLLATION()};

    if (!site->latest || !keys_equal(site->latest->key, key))
        site->latest = regexes_lookup(site->regexes, key);
    if (!site->latest)
        site->latest = add_regex(site, key, call->allows_g);
    return site->latest;
}

/* The string at hand counts too, so that one huge value is enough. */
static void
compile_if_due(Site *site, Regex *regex, double length)
{
    double at_stake = gs_stock_time(&any_regex, 1, length);
    const char *limitation;

    if (!gs_force && (at_stake < regex->time_to_spend || site->credit + at_stake < regex->reserve))
        return;

    double start = nanoseconds_now();

    settle(site, regex,
           gs_span_compile(regex->key.source, regex->flags, regex->key.collation, regex->key.groups,
                           &limitation));
    site->credit -= nanoseconds_now() - start;
}

static bool
try_spans(Site *site, Regex *regex, FunctionCallInfo fcinfo, const GsRegexCall *call, Datum *result)
{
    if (!regex || (regex->is_settled && !regex->program))
        return false;

    uint64 length = toast_raw_datum_size(PG_GETARG_DATUM(0)) - VARHDRSZ;

    if (!regex->is_settled)
        compile_if_due(site, regex, (double) length);
    if (!regex->program ||
        length * (call->groups != GS_NO_GROUPS ? Max(regex->program->ngroups, 1) : 1) >=
            POSITIONS_MAX)
        return false;

    const text *string = PG_GETARG_TEXT_PP(0);
    GsSpanRow row = gs_span_row(regex->program, (const uint8 *) VARDATA_ANY(string), length);

    row.poll = gs_check_interrupts;
    *result = call->by_spans(fcinfo, &row, regex->is_global);
    if (row.budget < 0)
        fcinfo->isnull = false;
    decided_calls += row.budget >= 0;
    return row.budget >= 0;
}

/* The first call includes PostgreSQL's own compile, which ours has to repeat. */
static Datum
call_stock(Site *site, Regex *regex, FunctionCallInfo fcinfo, PGFunction function)
{
    stock_calls++;
    if (!regex || regex->is_settled)
        return function(fcinfo);

    double start = nanoseconds_now();
    Datum result = function(fcinfo);
    double elapsed = nanoseconds_now() - start;

    regex->time_to_spend += regex->has_run ? -elapsed : elapsed;
    regex->has_run = true;
    site->credit += elapsed;
    return result;
}

Datum
gs_call_regex(FunctionCallInfo fcinfo, const GsRegexCall *call)
{
    Site *site = site_of(fcinfo->flinfo);
    Regex *regex = find_regex(site, fcinfo, call);
    Datum result;

    return try_spans(site, regex, fcinfo, call, &result)
               ? result
               : call_stock(site, regex, fcinfo, call->by_stock);
}

static Datum
next_in_list(PG_FUNCTION_ARGS)
{
    FuncCallContext *set = SRF_PERCALL_SETUP();
    const List *rows = set->user_fctx;

    if (set->call_cntr == (uint64) list_length(rows))
        SRF_RETURN_DONE(set);

    Datum row = PointerGetDatum(list_nth(rows, (int) set->call_cntr));

    SRF_RETURN_NEXT(set, row);
}

/* Returns the first row, and sets the function that returns the others. */
static Datum
begin_set(Site *site, FunctionCallInfo fcinfo, const GsRegexCall *call)
{
    Regex *regex = find_regex(site, fcinfo, call);

    if (regex && (regex->program || !regex->is_settled))
    {
        FuncCallContext *set = SRF_FIRSTCALL_INIT();
        MemoryContext caller = MemoryContextSwitchTo(set->multi_call_memory_ctx);
        Datum rows;
        bool is_decided = try_spans(site, regex, fcinfo, call, &rows);

        MemoryContextSwitchTo(caller);
        if (is_decided)
        {
            set->user_fctx = DatumGetPointer(rows);
            site->next_in_set = next_in_list;
            return next_in_list(fcinfo);
        }
        end_MultiFuncCall(fcinfo, set);
    }
    site->next_in_set = call->by_stock;
    return call_stock(site, regex, fcinfo, call->by_stock);
}

Datum
gs_call_regex_for_set(FunctionCallInfo fcinfo, const GsRegexCall *call)
{
    Site *site = site_of(fcinfo->flinfo);
    LOCAL_FCINFO(inner, FUNC_MAX_ARGS);

    memcpy(inner, fcinfo, SizeForFunctionCallInfo(PG_NARGS()));
    inner->flinfo = &site->set_function;

    Datum row = inner->flinfo->fn_extra ? site->next_in_set(inner) : begin_set(site, inner, call);

    fcinfo->isnull = inner->isnull;
    return row;
}

/*
 * How many of this process's calls the engine has decided, and how many went to PostgreSQL.  Tests
 * declare this function; the extension does not.
 */
PG_FUNCTION_INFO_V1(gpustr_span_calls);
Datum
gpustr_span_calls(PG_FUNCTION_ARGS)
{
    PG_RETURN_INT64(PG_GETARG_BOOL(0) ? decided_calls : stock_calls);
}

/* The program for a regex and all its groups, or NULL.  This too is only for tests. */
PG_FUNCTION_INFO_V1(gpustr_span_program);
Datum
gpustr_span_program(PG_FUNCTION_ARGS)
{
    const char *limitation;
    const GsSpanProgram *program = gs_span_compile(PG_GETARG_TEXT_PP(0), gs_regex_flags(false),
                                                   PG_GET_COLLATION(), GS_ALL_GROUPS, &limitation);

    if (!program)
        PG_RETURN_NULL();
    PG_RETURN_BYTEA_P(cstring_to_text_with_len((const char *) program, (int) program->size));
}
