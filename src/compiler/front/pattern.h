/*
 * Compiles one pattern, of any syntax, to the simplest form that an engine can run: literals where
 * that is possible, and otherwise a DFA.
 */
#ifndef GS_PATTERN_H
#define GS_PATTERN_H

#include "compiler/automata/nfa.h"
#include "compiler/front/fold.h"

#define GS_TOO_LARGE "the pattern's automaton is too large"

typedef enum GsSyntax
{
    GS_SYNTAX_LIKE,
    GS_SYNTAX_ILIKE,
    GS_SYNTAX_REGEX,
    GS_SYNTAX_CONTAINS, /* strpos(s, needle) > 0 */
    GS_SYNTAX_PREFIX,   /* starts_with */
    GS_SYNTAX_EQUALS    /* lower(s) = value */
} GsSyntax;

/* All that decides what a pattern's text means.  Has no padding, so it can be a hash key. */
typedef struct GsDialect
{
    GsSyntax syntax;
    int regex_flags;
    Oid collation;
} GsDialect;

typedef enum GsShape
{
    GS_SHAPE_STOCK, /* left to PostgreSQL, which may raise an error */
    GS_SHAPE_AUTOMATON,
    GS_SHAPE_EQUALS,
    GS_SHAPE_PREFIX,
    GS_SHAPE_SUFFIX,
    GS_SHAPE_CONTAINS,
    GS_SHAPE_LITERAL_SET, /* contains any of several literals */
    GS_SHAPE_RULE         /* in a large set (emit/rule.h) */
} GsShape;

typedef struct GsPattern
{
    GsShape shape;

    /*
     * NULL if the compiled form is exact.  With GS_SHAPE_STOCK, why the pattern was not compiled.
     * With another shape, why it is only a filter, which loses no match but needs a recheck.
     */
    const char *limitation;

    List *literals;           /* C strings, for the literal shapes */
    const GsMachine *machine; /* NULL if the literals are needles for a shared machine */
    GsFolding folding;        /* applied to the text before matching; set for ILIKE */

    GsEffort effort;
    GsNfa *nfa;     /* what the machine was made from */
    bool needs_nfa; /* the machine is missing, or accepts more than the NFA does */
    List *parts;    /* if so, the NFA in pieces that a verifier can run; NIL if it is too large */
    List *rules;    /* GsRuleCode (emit/rule.h); the pattern matches if any of them does */
} GsPattern;

/* Raises no error for a bad pattern.  The result is cached, and valid until gs_cache_trim. */
extern const GsPattern *gs_pattern_compile(GsDialect dialect, const text *source);

/* The same in the current memory context. */
extern GsPattern *gs_pattern_compile_anew(GsDialect dialect, const text *source, GsEffort effort);

/* Why text in this database and collation cannot be compared as UTF-8 bytes; NULL if it can. */
extern const char *gs_collation_limitation(Oid collation);

/* The same, but also refuses a pattern that is too long to compile. */
extern const char *gs_source_limitation(const text *source, Oid collation);

#endif
