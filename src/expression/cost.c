/*
 * The times of PostgreSQL's own functions are from the benchmark's generated table, rounded down.
 */
#include "postgres.h"

#include "compiler/regex_cache.h"
#include "expression/cost.h"

#define CALL_NS 15
#define LOWER_NS_PER_BYTE 12
#define TABLE_NS 30e6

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
             [GS_SYNTAX_PREFIX] = {CALL_NS, 0, 20e3}};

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

/*
 * A regex needs a table for each class, such as \w, that it names.  Only compiling would tell
 * which, so every regex is charged for one.
 */
double
gs_table_time(const GsPredicate *predicate)
{
    GsFolding own = {predicate->syntax == GS_SYNTAX_ILIKE ? GS_FOLD_LOWER : GS_FOLD_NONE,
                     predicate->collation};
    bool is_ready = gs_fold_is_ready(own) && gs_fold_is_ready(predicate->folding) &&
                    predicate->syntax != GS_SYNTAX_REGEX;

    return is_ready ? 0 : TABLE_NS;
}
