/*
 * Regular expressions.  PostgreSQL's own compiler parses them and we read its NFA, so that the
 * syntax, the flags and the character classes are exactly PostgreSQL's.
 */
#ifndef GS_REGEX_H
#define GS_REGEX_H

#include "nodes/bitmapset.h"

#include "compiler/automata/nfa.h"

/* The compile flags of ~ or ~*. */
extern int gs_regex_flags(bool ignore_case);

/* Applies regexp_like's option letters.  False if regexp_like would refuse them. */
extern bool gs_regex_apply_options(const text *options, int *flags);

/* The same for functions such as regexp_replace, which also take the letter g. */
extern bool gs_regex_apply_options_with_g(const text *options, int *flags, bool *is_global);

/*
 * Whether importing the regex may have to build the table of a class such as \w, which takes tens
 * of milliseconds.  "source" is NULL if it is not known.
 */
extern bool gs_regex_may_name_class(const char *source);

/* Whether this process has built any such table. */
extern bool gs_regex_has_class_table(void);

extern bool gs_regex_is_valid(const text *source, int flags, Oid collation);

/*
 * Sets *limitation if the NFA accepts more than the regex does.  Returns NULL, with the reason
 * there, if the regex is invalid or too large.
 */
extern GsNfa *gs_regex_nfa(const text *source, int flags, Oid collation, const char **limitation);

/*
 * A regex that matches a fixed number of characters, such as ab[cd], or else a run of one or more
 * from a single set, such as \s+.
 */
typedef struct GsSequence
{
    const GsCharMap *map;
    List *steps; /* for each character, a Bitmapset of the classes that it may be in */
    bool repeats;
} GsSequence;

/* False for any other regex, and for one that has anchors or otherwise looks outside its match. */
extern bool gs_regex_sequence(const text *source, int flags, Oid collation, GsSequence *sequence);

#endif
