/*
 * A predicate is a test of one value, its "subject", against a pattern or an array of patterns.
 * This module adds SQL's semantics to the compiler's yes or no: NULLs, ANY and ALL, negation,
 * escapes and flags.  Plain calls and plan nodes both get their answers here, so they cannot
 * differ.
 */
#ifndef GS_PREDICATE_H
#define GS_PREDICATE_H

#include "compiler/matcher.h"

typedef enum GsForm
{
    GS_FORM_ONE, /* one pattern; the other forms take an array */
    GS_FORM_ANY,
    GS_FORM_ALL,
    GS_FORM_EACH,  /* a boolean for each pattern */
    GS_FORM_FIRST, /* the position of the first that matches, or 0 */
    GS_FORM_WHICH, /* an array of the positions of all that match */

    /* For joins: an array of all the positions, or of the first; NULL if there are none. */
    GS_FORM_RULES,
    GS_FORM_FIRST_RULE
} GsForm;

/* What is known of a predicate at planning time: all but the values of its arguments. */
typedef struct GsPredicate
{
    GsSyntax syntax;
    GsForm form;
    bool ignore_case;  /* for a regex */
    bool negated;      /* applies to each pattern's result, before ANY or ALL */
    bool has_option;   /* an escape for LIKE, or flags for a regex */
    bool is_unlimited; /* a plain call takes more patterns than gs_set_limit */
    Oid collation;
    GsFolding folding; /* lower() or upper() around the subject */
} GsPredicate;

/* A predicate with the values of its patterns and option, which it points to and does not copy. */
typedef struct GsBoundPredicate
{
    GsPredicate predicate;
    bool is_null; /* the pattern, array or option is NULL, so every answer is */
    bool has_null_element;
    int count;
    const text **patterns; /* before any escape is applied; NULL for a NULL element */
    const text *option;
    GsGroup group;    /* what to compile */
    bool keeps_regex; /* a lone one, in the cache of compiler/regex_cache.h */
} GsBoundPredicate;

/* Raises no error for a bad pattern or option. */
extern GsBoundPredicate gs_bind_predicate(const GsPredicate *predicate, NullableDatum patterns,
                                          NullableDatum option);

/* Whether it is true exactly when a pattern matches, as a member of GsGroup.chain has to be. */
extern bool gs_predicate_can_chain(const GsPredicate *predicate);

/* The answer for a NULL subject. */
extern NullableDatum gs_answer_for_null(const GsBoundPredicate *bound);

/* The answer by PostgreSQL's own functions, with their errors. */
extern NullableDatum gs_answer_by_stock(const GsBoundPredicate *bound, const text *subject);

/* The answer from an engine's result for a row, which must not need a recheck. */
extern NullableDatum gs_answer(const GsBoundPredicate *bound, const GsPlacement *placement,
                               GsRowResult row);

/* Runs a matcher that was compiled for this bound predicate alone, and does any recheck. */
extern NullableDatum gs_answer_by_matcher(const GsBoundPredicate *bound, const GsMatcher *matcher,
                                          const text *subject);

/* Tries one of the patterns, numbered from 0, with PostgreSQL's own function. */
extern bool gs_one_matches_by_stock(const GsBoundPredicate *bound, const text *subject, int index);

/* The same for another pattern, which is not bound but has that number in its set. */
extern bool gs_pattern_matches_by_stock(const GsBoundPredicate *bound, const text *subject,
                                        const text *pattern, int index);

#endif
