/*
 * The compiler's entry for one pattern: picks the front end for its syntax, and caches the result.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "compiler/automata/reduce.h"
#include "compiler/cache.h"
#include "compiler/front/like.h"
#include "compiler/front/regex.h"
#include "compiler/front/simplify.h"

/* Compiling is quadratic in places, so a longer pattern is left to PostgreSQL. */
#define SOURCE_BYTES_MAX (64 << 10)

/* A smaller NFA has too little to gain from being reduced. */
#define UNREDUCED_STATES_MAX 32

StaticAssertDecl(sizeof(GsDialect) == sizeof(GsSyntax) + sizeof(int) + sizeof(Oid),
                 "a cache key must have no padding");

const char *
gs_collation_limitation(Oid collation)
{
    if (GetDatabaseEncoding() != PG_UTF8)
        return "the database's encoding is not UTF8";
    if (!OidIsValid(collation))
        return "the collation is indeterminate";
    if (!get_collation_isdeterministic(collation))
        return "the collation is nondeterministic";
    return NULL;
}

static void
compile_regex(GsPattern *pattern, GsDialect dialect, const text *source)
{
    GsNfa *nfa = gs_regex_nfa(source, dialect.regex_flags, dialect.collation, &pattern->limitation);

    /* One valid regex that is too large must not leave a whole set to PostgreSQL. */
    if (!nfa && pattern->effort == GS_QUICK && strcmp(pattern->limitation, GS_TOO_LARGE) == 0)
    {
        gs_compile_like(pattern, "%");
        return;
    }
    if (!nfa)
        return;
    gs_nfa_drop_extensions(nfa);
    gs_pattern_from_nfa(pattern, nfa->nstates > UNREDUCED_STATES_MAX ? gs_nfa_reduce(nfa) : nfa);

    /* Simplifying discards the NFA, which a rule needs if its DFA is only a filter. */
    if (pattern->machine && !pattern->needs_nfa)
        gs_simplify(pattern);
}

const char *
gs_source_limitation(const text *source, Oid collation)
{
    return VARSIZE_ANY_EXHDR(source) > SOURCE_BYTES_MAX ? "the pattern is longer than 64 kB"
                                                        : gs_collation_limitation(collation);
}

GsPattern *
gs_pattern_compile_anew(GsDialect dialect, const text *source, GsEffort effort)
{
    GsPattern *pattern = palloc(sizeof(GsPattern));

    *pattern = (GsPattern){.limitation = gs_source_limitation(source, dialect.collation),
                           .effort = effort};
    if (pattern->limitation)
        return pattern;

    switch (dialect.syntax)
    {
        case GS_SYNTAX_ILIKE:
            pattern->folding = (GsFolding){GS_FOLD_LOWER, dialect.collation};
            gs_compile_like(pattern, text_to_cstring(gs_fold_text(pattern->folding, source)));
            break;
        case GS_SYNTAX_LIKE:
            gs_compile_like(pattern, text_to_cstring(source));
            break;
        case GS_SYNTAX_REGEX:
            compile_regex(pattern, dialect, source);
            break;
        case GS_SYNTAX_CONTAINS:
            gs_compile_literal(pattern, GS_SHAPE_CONTAINS, text_to_cstring(source));
            break;
        case GS_SYNTAX_PREFIX:
            gs_compile_literal(pattern, GS_SHAPE_PREFIX, text_to_cstring(source));
            break;
        case GS_SYNTAX_EQUALS:
            gs_compile_literal(pattern, GS_SHAPE_EQUALS, text_to_cstring(source));
            break;
    }
    return pattern;
}

const GsPattern *
gs_pattern_compile(GsDialect dialect, const text *source)
{
    StringInfoData key;

    /* Needles are not cached: compiling one is quicker than a look-up, and they may be many. */
    if (dialect.syntax == GS_SYNTAX_CONTAINS)
        return gs_pattern_compile_anew(dialect, source, GS_THOROUGH);

    initStringInfo(&key);
    appendStringInfoChar(&key, GS_CACHE_PATTERN);
    appendBinaryStringInfo(&key, (const char *) &dialect, sizeof(dialect));
    appendBinaryStringInfo(&key, VARDATA_ANY(source), (int) VARSIZE_ANY_EXHDR(source));

    const GsPattern *pattern = gs_cache_find(key.data, key.len);

    if (!pattern)
    {
        MemoryContext caller = gs_cache_begin();

        pattern = gs_pattern_compile_anew(dialect, source, GS_THOROUGH);
        gs_cache_end(caller, key.data, key.len, pattern);
    }
    pfree(key.data);
    return pattern;
}
