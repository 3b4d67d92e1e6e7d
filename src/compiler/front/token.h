/*
 * A token is a delimiter that is simple enough to find without a regex engine: a literal, one
 * character of a set such as [,;], or a run such as \s+.  Splitting needs the start and end of each
 * match, which the automata do not give.
 */
#ifndef GS_TOKEN_H
#define GS_TOKEN_H

#include "compiler/automata/charmap.h"
#include "engine/delimiter.h"
#include "engine/spans.h"

typedef struct GsToken
{
    const char *literal; /* not empty; NULL for one character of a class */
    size_t length;
    const GsCharMap *map;
    const bool *is_member; /* for each class of the map */
    bool repeats;          /* a match is the longest run of such characters */
    GsDelimiter delimiter; /* what an engine looks for */
} GsToken;

/* Text to find a token in. */
typedef struct GsHaystack
{
    const char *text;
    size_t length;
    const uint64 *places; /* an engine's bitmap of where a match may start, or NULL */
    uint64 first_place;   /* the bit in it for text[0] */
} GsHaystack;

/* NULL if the literal is empty. */
extern GsToken *gs_literal_token(const text *literal);

/* NULL if the regex is not a token.  Raises no error for an invalid one. */
extern GsToken *gs_regex_token(const text *source, int flags, Oid collation);

/* The first match that starts at "from" or later. */
extern bool gs_token_find(const GsToken *token, const GsHaystack *haystack, size_t from,
                          GsSpan *match);

#endif
