/*
 * Unicode's properties and cases.  The tables are our own, since PostgreSQL's classes vary with the
 * collation.  They are of Unicode 15.0, and a dialect whose library has an older version takes the
 * newer characters as unassigned, and the older ones as they then were.
 */
#ifndef GS_UNICODE_H
#define GS_UNICODE_H

#include "dialects/chars.h"

typedef enum GsUnicodeKind
{
    GS_UNICODE_CATEGORY, /* one letter stands for all the categories that begin with it */
    GS_UNICODE_FLAG,
    GS_UNICODE_SCRIPT,
    GS_UNICODE_SCRIPT_EXTENSION, /* the characters of other scripts that a script also uses */
    GS_UNICODE_BLOCK,
    GS_UNICODE_NEWER_THAN
} GsUnicodeKind;

typedef enum GsSpelling
{
    GS_SPELLING_EXACT,
    GS_SPELLING_ANY_CASE, /* from here on, a script's four-letter code will do too */
    GS_SPELLING_LOOSE     /* any case, and spaces, hyphens and underscores do not count */
} GsSpelling;

extern bool gs_spelled_alike(const char *a, const char *b, GsSpelling spelling);

/* False if there is no such property. */
extern bool gs_unicode_property(GsDialectWork *work, GsUnicodeKind kind, const char *name,
                                GsSpelling spelling, GsChars *chars);

/* The union of some categories and flags, such as "L Nl Other_Alphabetic". */
extern GsChars gs_unicode_union(GsDialectWork *work, const char *names);

/* Adds all that simple case folding makes equal to a member, as PCRE2 and RE2 do. */
extern GsChars gs_unicode_fold(GsDialectWork *work, GsChars chars);

/* Adds each character whose upper case, or the lower case of that, is a member, as Java does. */
extern GsChars gs_unicode_fold_by_upper(GsDialectWork *work, GsChars chars);

extern int gs_unicode_upper(GsDialectWork *work, int code);
extern int gs_unicode_lower_of_upper(GsDialectWork *work, int code);

#endif
