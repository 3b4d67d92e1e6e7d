/*
 * Compiling costs far more than one call of PostgreSQL's own function, and a call site cannot know
 * how many rows will come.  So it uses PostgreSQL's function until, with one pattern, that has cost
 * more than compiling would (gs_time_to_risk), and only then compiles.
 *
 * Where the patterns come from a table of rules, each comes back with every row.  So a site keeps
 * all that it has prepared, up to the memory of a hash table, and then starts afresh.
 *
 * Each partition of a table has a site of its own, but a process compiles a pattern only once.  So
 * a new site starts from the time that the statement's earlier sites have spent on its pattern.
 */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "portability/instr_time.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "compat.h"
#include "expression/cost.h"
#include "expression/stand_in.h"
#include "settings.h"
#include "sql/call_site.h"

/* We take about this many times as long over a regex as PostgreSQL's compiler does. */
#define COMPILING_RATIO 4

#define TALLIES 64

/* Every site keeps a copy of its matcher, so each has to earn one that is larger than this. */
#define SHARED_MATCHER_BYTES_MAX (64 << 10)

/*
 * The time that one statement's sites have given to PostgreSQL's function for one predicate.  It
 * decides only when to compile, so it does no harm if two predicates are taken for one.
 */
typedef struct Tally
{
    TimestampTz statement;
    uint32 hash;
    double time_spent;
} Tally;

static Tally tallies[TALLIES];

typedef struct Key
{
    const struct varlena *arguments[GS_SITE_ARGUMENTS_MAX]; /* NULL for those that a call lacks */
    Oid collation;
} Key;

typedef struct Entry
{
    Key key;
    void *prepared; /* NULL after an error */
} Entry;

typedef struct CallSite
{
    MemoryContext context; /* of the entries, their arguments and what was prepared */
    bool is_fixed;         /* the arguments cannot change */
    HTAB *entries;         /* made only for a second pattern */
    Entry last;
    bool has_recalled;   /* some pattern has come back after another */
    double compile_time; /* of all the regexes that it has compiled, in nanoseconds */
    double compilations;
} CallSite;

typedef struct PreparedPredicate
{
    GsBoundPredicate bound;
    double time_to_spend; /* on the stock function, before compiling */
    double time_spent;    /* for a lone regex */
    double longest_call;  /* which those two leave out */
    uint32 hash;          /* of its tally */
    GsMatcher *matcher;
} PreparedPredicate;

static uint32
hash_key(const void *pointer, Size unused)
{
    const Key *key = pointer;
    uint32 hash = 0;

    for (int i = 0; i < GS_SITE_ARGUMENTS_MAX && key->arguments[i]; i++)
        hash = hash_combine(hash, hash_bytes((const uint8 *) VARDATA_ANY(key->arguments[i]),
                                             (int) VARSIZE_ANY_EXHDR(key->arguments[i])));
    return hash;
}

static int
compare_keys(const void *a, const void *b, Size unused)
{
    const Key *left = a;
    const Key *right = b;

    for (int i = 0; i < GS_SITE_ARGUMENTS_MAX && left->arguments[i]; i++)
        if (VARSIZE_ANY_EXHDR(left->arguments[i]) != VARSIZE_ANY_EXHDR(right->arguments[i]) ||
            memcmp(VARDATA_ANY(left->arguments[i]), VARDATA_ANY(right->arguments[i]),
                   VARSIZE_ANY_EXHDR(left->arguments[i])) != 0)
            return 1;
    return left->collation != right->collation;
}

/*
 * PL/pgSQL keeps a site for as long as its transaction lasts, while its variables change.  Those
 * are parameters to a plain expression, so only a constant counts as fixed.
 */
static CallSite *
create_site(FmgrInfo *function, int count)
{
    const FuncExpr *call = (FuncExpr *) function->fn_expr;
    CallSite *site = MemoryContextAllocZero(function->fn_mcxt, sizeof(CallSite));

    site->context = AllocSetContextCreate(function->fn_mcxt, "gpustr call", ALLOCSET_SMALL_SIZES);
    site->is_fixed = call && IsA(call, FuncExpr);
    for (int i = 1; i <= count && site->is_fixed; i++)
        site->is_fixed = IsA(list_nth(call->args, i), Const);
    return site;
}

/*
 * Makes the entry for this key the last one, or returns false if there is none.  The hash table is
 * made when a second pattern comes, and all is forgotten if the site has outgrown its memory.
 */
static bool
recall(CallSite *site, const Key *key)
{
    HASHCTL layout = {.keysize = sizeof(Key),
                      .entrysize = sizeof(Entry),
                      .hash = hash_key,
                      .match = compare_keys,
                      .hcxt = site->context};
    Entry last = site->last;

    site->last.prepared = NULL;
    if (MemoryContextMemAllocated(site->context, true) > get_hash_memory_limit())
    {
        site->entries = NULL;
        MemoryContextReset(site->context);
        return false;
    }
    if (!site->entries && !last.prepared)
        return false;
    if (!site->entries)
    {
        site->entries = hash_create("gpustr patterns of a call", 64, &layout,
                                    HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
        *(Entry *) hash_search(site->entries, &last.key, HASH_ENTER, NULL) = last;
    }

    const Entry *known = hash_search(site->entries, key, HASH_FIND, NULL);

    if (known)
        site->last = *known;
    site->has_recalled |= known != NULL;
    return known != NULL;
}

void *
gs_prepared(FunctionCallInfo fcinfo, int count, GsPrepare prepare, const void *context)
{
    FmgrInfo *function = fcinfo->flinfo;
    CallSite *site = function->fn_extra =
        function->fn_extra ? function->fn_extra : create_site(function, count);
    Entry entry = {.key.collation = PG_GET_COLLATION()};
    Datum arguments[GS_SITE_ARGUMENTS_MAX] = {0};

    Assert(count <= GS_SITE_ARGUMENTS_MAX);
    if (site->is_fixed && site->last.prepared)
        return site->last.prepared;
    for (int i = 0; i < count; i++)
        entry.key.arguments[i] = PG_GETARG_VARLENA_PP(i + 1);
    if ((site->last.prepared && compare_keys(&entry.key, &site->last.key, 0) == 0) ||
        recall(site, &entry.key))
        return site->last.prepared;

    MemoryContext caller = MemoryContextSwitchTo(site->context);

    for (int i = 0; i < count; i++)
    {
        entry.key.arguments[i] = PG_DETOAST_DATUM_COPY(PointerGetDatum(entry.key.arguments[i]));
        arguments[i] = PointerGetDatum(entry.key.arguments[i]);
    }
    entry.prepared = prepare(arguments, entry.key.collation, context);
    MemoryContextSwitchTo(caller);
    if (site->entries && entry.prepared)
        *(Entry *) hash_search(site->entries, &entry.key, HASH_ENTER, NULL) = entry;
    site->last = entry;
    return entry.prepared;
}

static uint32
hash_predicate(const GsBoundPredicate *bound)
{
    uint32 hash = bound->predicate.syntax;

    for (int i = 0; i < bound->count; i++)
        if (bound->patterns[i])
            hash = hash_combine(hash, hash_bytes((const uint8 *) VARDATA_ANY(bound->patterns[i]),
                                                 (int) VARSIZE_ANY_EXHDR(bound->patterns[i])));
    return hash;
}

static Tally *
tally_of(const PreparedPredicate *prepared)
{
    Tally *tally = &tallies[prepared->hash % TALLIES];
    TimestampTz statement = GetCurrentStatementStartTimestamp();

    if (tally->statement != statement || tally->hash != prepared->hash)
        *tally = (Tally){statement, prepared->hash};
    return tally;
}

static void
spend(PreparedPredicate *prepared, double time)
{
    prepared->time_to_spend -= time;
    tally_of(prepared)->time_spent += time;
}

static PreparedPredicate *
prepare_bound(GsBoundPredicate values)
{
    PreparedPredicate *prepared = palloc0(sizeof(PreparedPredicate));
    GsBoundPredicate *bound = &prepared->bound;
    const GsPredicate *predicate = &bound->predicate;

    *bound = values;
    prepared->time_to_spend =
        gs_time_to_risk(gs_table_time(predicate, bound->count == 1 ? bound->patterns[0] : NULL) +
                        gs_compile_time(predicate) * bound->count);
    prepared->hash = hash_predicate(bound);
    prepared->time_to_spend -= Max(tally_of(prepared)->time_spent, 0);
    if (bound->count > gs_set_limit(predicate->syntax) && !predicate->is_unlimited)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a set cannot have more than %d %s", gs_set_limit(predicate->syntax),
                       predicate->syntax == GS_SYNTAX_REGEX ? "regular expressions" : "needles"),
                errdetail("This one has %d.", bound->count));
    return prepared;
}

static void *
prepare_predicate(const Datum *arguments, Oid collation, const void *context)
{
    GsPredicate predicate = *(const GsPredicate *) context;

    predicate.collation = collation;
    return prepare_bound(gs_bind_predicate(&predicate, (NullableDatum){arguments[0]},
                                           (NullableDatum){arguments[1]}));
}

static void *
prepare_stand_in(const Datum *arguments, Oid collation, const void *is_set)
{
    GsPredicate predicate =
        gs_parse_stand_in(TextDatumGetCString(arguments[1]), *(const bool *) is_set, collation);

    return prepare_bound(
        gs_bind_predicate(&predicate, (NullableDatum){arguments[0]}, (NullableDatum){0}));
}

static void *
prepare_key(const Datum *arguments, Oid collation, const void *unused)
{
    return prepare_bound(gs_bind_key((NullableDatum){arguments[0]}, collation));
}

static bool
is_lone_regex(const GsPredicate *predicate)
{
    return predicate->syntax == GS_SYNTAX_REGEX && predicate->form == GS_FORM_ONE;
}

/*
 * Answers with PostgreSQL's function, and takes the time of that off time_to_spend.
 *
 * One regex can take a thousand times as long as another, so a lone regex is timed rather than
 * estimated.  A call in which PostgreSQL compiles the regex tells how long our own compiling may
 * take, and so adds to time_to_spend instead.  The longest of the other calls does not count.  The
 * system may have given the processor away during it, for longer than all the rest will take.
 *
 * Keeping a regex in our larger cache (compiler/regex_cache.h) means compiling it once more.  That
 * would be wasted on a regex whose rows all come together, since PostgreSQL's own cache then keeps
 * it.  So it is done only for a constant, or once some pattern has come back after another.
 */
static NullableDatum
answer_by_stock(const CallSite *site, PreparedPredicate *prepared, const text *subject)
{
    GsBoundPredicate *bound = &prepared->bound;
    instr_time started;

    if (!is_lone_regex(&bound->predicate))
    {
        spend(prepared, gs_stock_time(&bound->predicate, bound->count, VARSIZE_ANY_EXHDR(subject)));
        return gs_answer_by_stock(bound, subject);
    }

    bool is_first = prepared->time_spent == 0;
    bool begins_to_keep =
        !is_first && !bound->keeps_regex && (site->is_fixed || site->has_recalled);

    bound->keeps_regex |= begins_to_keep;
    INSTR_TIME_SET_CURRENT(started);

    NullableDatum answer = gs_answer_by_stock(bound, subject);
    double taken = gs_time_since(started);

    if (is_first || begins_to_keep)
    {
        /*
         * Only the statement's first call makes PostgreSQL compile the regex.  A later site's first
         * call says nothing about compiling, and so is left out of the tally.
         */
        if (tally_of(prepared)->time_spent == 0)
            spend(prepared, -taken * COMPILING_RATIO);
        else
            prepared->time_to_spend += taken * COMPILING_RATIO;
        prepared->time_spent += taken;
        return answer;
    }
    spend(prepared, Min(taken, prepared->longest_call));
    prepared->time_spent += Min(taken, prepared->longest_call);
    prepared->longest_call = Max(taken, prepared->longest_call);
    return answer;
}

/* The regexes of one table are alike, so those that were compiled tell what the next will take. */
static bool
should_compile(const CallSite *site, const PreparedPredicate *prepared)
{
    return gs_force || (prepared->time_to_spend <= 0 &&
                        prepared->time_spent >=
                            gs_time_to_risk(site->compile_time / Max(site->compilations, 1)));
}

static void
compile(CallSite *site, PreparedPredicate *prepared)
{
    MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(prepared));
    instr_time started;

    INSTR_TIME_SET_CURRENT(started);
    prepared->matcher = gs_matcher_compile(&prepared->bound.group, 1);
    MemoryContextSwitchTo(caller);
    if (prepared->matcher->size > SHARED_MATCHER_BYTES_MAX)
        tally_of(prepared)->time_spent = -INFINITY;
    if (is_lone_regex(&prepared->bound.predicate))
    {
        site->compile_time += gs_time_since(started);
        site->compilations++;
    }
}

static NullableDatum
answer(FunctionCallInfo fcinfo, PreparedPredicate *prepared)
{
    if (PG_ARGISNULL(0))
        return gs_answer_for_null(&prepared->bound);

    const text *subject = PG_GETARG_TEXT_PP(0);

    if (!prepared->matcher && should_compile(fcinfo->flinfo->fn_extra, prepared))
        compile(fcinfo->flinfo->fn_extra, prepared);
    return prepared->matcher ? gs_answer_by_matcher(&prepared->bound, prepared->matcher, subject)
                             : answer_by_stock(fcinfo->flinfo->fn_extra, prepared, subject);
}

NullableDatum
gs_call_predicate(FunctionCallInfo fcinfo, const GsPredicate *predicate)
{
    return answer(fcinfo,
                  gs_prepared(fcinfo, 1 + predicate->has_option, prepare_predicate, predicate));
}

NullableDatum
gs_call_stand_in(FunctionCallInfo fcinfo, bool is_set)
{
    return answer(fcinfo, gs_prepared(fcinfo, 2, prepare_stand_in, &is_set));
}

NullableDatum
gs_call_with_key(FunctionCallInfo fcinfo)
{
    return answer(fcinfo, gs_prepared(fcinfo, 1, prepare_key, NULL));
}
