/* A site remembers many regexes, because in a join to rules they change from row to row. */
#include "postgres.h"

#include "access/detoast.h"
#include "common/hashfn.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "compat.h"
#include "compiler/front/regex.h"
#include "expression/split.h"
#include "interrupts.h"
#include "sql/regex_pace.h"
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
    bool is_global;
    int flags;
    const GsSpanProgram *program;
    GsPace pace;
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
    int size = string ? (int) VARSIZE_ANY_EXHDR(string) : 0;

    return size > 0 ? hash_bytes((const uint8 *) VARDATA_ANY(string), size) : 0;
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
    bool is_constant; /* in its regex and its flags */
    size_t bytes;
    double credit; /* the time that it may still spend on compiling */

    /* A set-returning function keeps its own state in fn_extra, so it is called through this. */
    FmgrInfo set_function;
    PGFunction next_in_set;
} Site;

/* Of this process's calls. */
static int64 decided_calls;
static int64 all_calls;

/* get_fn_expr_arg_stable would accept a PL/pgSQL variable, which can change under one FmgrInfo. */
static bool
is_constant(const FmgrInfo *function, int argument)
{
    return function->fn_expr && IsA(function->fn_expr, FuncExpr) &&
           IsA(list_nth(((FuncExpr *) function->fn_expr)->args, argument), Const);
}

static pg_noinline void
create_site(FmgrInfo *function, const GsRegexCall *call)
{
    Site *site = MemoryContextAllocZero(function->fn_mcxt, sizeof(Site));

    site->regexes = regexes_create(function->fn_mcxt, 1, NULL);
    site->is_constant = is_constant(function, 1) &&
                        (call->flags_argument == 0 || is_constant(function, call->flags_argument));
    site->set_function = *function;
    function->fn_extra = site;
}

static inline Site *
site_of(FmgrInfo *function, const GsRegexCall *call)
{
    if (!function->fn_extra)
        create_site(function, call);
    return function->fn_extra;
}

static void *
keep(Site *site, const void *data, size_t size)
{
    site->bytes += size;
    return memcpy(MemoryContextAlloc(site->regexes->ctx, size), data, size);
}

static void
keep_program(Site *site, Regex *regex, GsSpanProgram *program)
{
    if (program && site->bytes + program->size <= SITE_BYTES_MAX)
        regex->program = keep(site, program, program->size);
    else if (program)
        site->bytes = SITE_BYTES_MAX; /* so that no more are compiled in vain */
    if (program)
        pfree(program);
}

/* NULL if the site is full. */
static Regex *
add_regex(Site *site, Key key, bool allows_g)
{
    Regex regex = {.key = key, .flags = gs_regex_flags(false)};
    size_t size = VARSIZE_ANY(key.source) + (key.options ? VARSIZE_ANY(key.options) : 0);
    bool found;

    if (site->regexes->members >= SITE_REGEXES_MAX || site->bytes + size > SITE_BYTES_MAX)
        return NULL;
    regex.key.source = keep(site, key.source, VARSIZE_ANY(key.source));
    regex.key.options = key.options ? keep(site, key.options, VARSIZE_ANY(key.options)) : NULL;

    bool has_bad_options = key.options && (!gs_regex_apply_options_with_g(key.options, &regex.flags,
                                                                          &regex.is_global) ||
                                           (regex.is_global && !allows_g));
    GsSpanProgram *cached =
        has_bad_options ? NULL : gs_span_cached(key.source, regex.flags, key.collation, key.groups);

    regex.pace = gs_pace_begin(has_bad_options || cached);
    keep_program(site, &regex, cached);

    Regex *entry = regexes_insert(site->regexes, regex.key, &found);

    regex.status = entry->status;
    *entry = regex;
    return entry;
}

static pg_noinline Regex *
look_up_regex(Site *site, FunctionCallInfo fcinfo, const GsRegexCall *call)
{
    Key key = {PG_GETARG_TEXT_PP(1),
               call->flags_argument != 0 ? PG_GETARG_TEXT_PP(call->flags_argument) : NULL,
               call->groups, PG_GET_COLLATION()};

    if (site->latest && keys_equal(site->latest->key, key))
        return site->latest;
    site->latest = regexes_lookup(site->regexes, key);
    if (site->latest)
        gs_pace_note_return(&site->latest->pace);
    else
        site->latest = add_regex(site, key, call->allows_g);
    return site->latest;
}

static inline Regex *
find_regex(Site *site, FunctionCallInfo fcinfo, const GsRegexCall *call)
{
    return site->is_constant && site->latest && site->latest->key.groups == call->groups
               ? site->latest
               : look_up_regex(site, fcinfo, call);
}

static inline uint64
subject_length(FunctionCallInfo fcinfo)
{
    const struct varlena *value = (const struct varlena *) PG_GETARG_POINTER(0);

    return VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value)
               ? toast_raw_datum_size(PG_GETARG_DATUM(0)) - VARHDRSZ
               : VARSIZE_ANY_EXHDR(value);
}

/* Whether a call goes to PostgreSQL with no more ado. */
static inline bool
passes_on(Regex *regex, FunctionCallInfo fcinfo)
{
    return !regex || (regex->pace.is_settled && !regex->program) ||
           gs_pace_passes_on(&regex->pace, subject_length(fcinfo));
}

static bool
try_spans(Site *site, Regex *regex, FunctionCallInfo fcinfo, const GsRegexCall *call, Datum *result)
{
    uint64 length = subject_length(fcinfo);

    if (!regex->pace.is_settled && site->bytes < SITE_BYTES_MAX)
        keep_program(site, regex,
                     gs_pace_compile(&regex->pace, &site->credit, length, regex->key.source,
                                     regex->flags, regex->key.collation, regex->key.groups));
    if (!regex->program || regex->pace.wait > 0 ||
        length * (call->groups != GS_NO_GROUPS ? Max(regex->program->ngroups, 1) : 1) >=
            POSITIONS_MAX)
        return false;

    const text *string = PG_GETARG_TEXT_PP(0);
    GsSpanRow row = gs_span_row(regex->program, (const uint8 *) VARDATA_ANY(string), length);

    row.poll = gs_check_interrupts;
    *result = call->by_spans(fcinfo, &row, regex->is_global);
    gs_pace_record_run(&regex->pace, &row);
    if (row.budget < 0)
        fcinfo->isnull = false;
    decided_calls += row.budget >= 0;
    return row.budget >= 0;
}

static Datum
time_stock(Site *site, Regex *regex, FunctionCallInfo fcinfo, PGFunction function)
{
    return gs_pace_call_stock(&regex->pace, &site->credit, subject_length(fcinfo), function,
                              fcinfo);
}

Datum
gs_call_regex(FunctionCallInfo fcinfo, const GsRegexCall *call)
{
    Site *site = site_of(fcinfo->flinfo, call);
    Regex *regex = find_regex(site, fcinfo, call);
    Datum result;

    all_calls++;
    if (passes_on(regex, fcinfo))
        return call->by_stock(fcinfo);
    return try_spans(site, regex, fcinfo, call, &result)
               ? result
               : time_stock(site, regex, fcinfo, call->by_stock);
}

static Datum
next_of_spans(PG_FUNCTION_ARGS)
{
    FuncCallContext *set = SRF_PERCALL_SETUP();
    const GsSpanSet *rows = set->user_fctx;
    int size = Max(rows->array_length, 1) * (int) sizeof(GsSpan);

    if (set->call_cntr * size == (uint64) rows->spans.len)
        SRF_RETURN_DONE(set);

    StringInfoData spans = {rows->spans.data + set->call_cntr * size, size};
    const GsSpan *first = (const GsSpan *) spans.data;
    Datum row = rows->array_length > 0
                    ? gs_array_of_pieces(rows->string, &spans)
                    : PointerGetDatum(cstring_to_text_with_len(rows->string + first->start,
                                                               (int) (first->end - first->start)));

    SRF_RETURN_NEXT(set, row);
}

/* Returns the first row, and sets the function that returns the others. */
static Datum
begin_set(Site *site, FunctionCallInfo fcinfo, const GsRegexCall *call)
{
    Regex *regex = find_regex(site, fcinfo, call);

    all_calls++;
    site->next_in_set = call->by_stock;
    if (passes_on(regex, fcinfo))
        return call->by_stock(fcinfo);

    FuncCallContext *set = SRF_FIRSTCALL_INIT();
    MemoryContext caller = MemoryContextSwitchTo(set->multi_call_memory_ctx);
    Datum rows;
    bool is_decided = try_spans(site, regex, fcinfo, call, &rows);

    MemoryContextSwitchTo(caller);
    if (!is_decided)
    {
        end_MultiFuncCall(fcinfo, set);
        return time_stock(site, regex, fcinfo, call->by_stock);
    }
    set->user_fctx = DatumGetPointer(rows);
    site->next_in_set = next_of_spans;
    return next_of_spans(fcinfo);
}

Datum
gs_call_regex_for_set(FunctionCallInfo fcinfo, const GsRegexCall *call)
{
    Site *site = site_of(fcinfo->flinfo, call);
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
    PG_RETURN_INT64(PG_GETARG_BOOL(0) ? decided_calls : all_calls - decided_calls);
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
