/*
 * Translates a regex of Java, PCRE2 or RE2 into one of PostgreSQL's that matches exactly the same
 * strings, or refuses it.  Where the match lies, and what its groups hold, is not kept.
 *
 *   parser.h      Reads the pattern into a tree.  Flags, classes and case become sets of code
 *                 points, and word boundaries and line ends become lookaround
 *   references.c  Keeps the groups that a backreference needs, if PostgreSQL reads those alike
 *   atomic.c      Rewrites atomic groups with lookahead.  After that, the order of alternatives
 *                 and the greed of repeats mean nothing
 *   midchar.c     Adds the matches that Java and RE2 find inside a character
 *   simplify.c    Decides lookaround from what stands beside it, and trims both ends
 *   emit.c        Writes the tree, using nothing that depends on a collation
 *
 * Thus RE2's .*\bk\d{2,} becomes (?<![0-9A-Z_a-z])k[0-9]{2}.
 *
 * Nothing in this folder knows PostgreSQL's headers.
 */
#ifndef GS_TRANSLATE_H
#define GS_TRANSLATE_H

#include <stddef.h>

#define GS_FOREIGN_BYTES_MAX (64 << 10)
#define GS_TRANSLATION_BYTES_MAX (1 << 20)

typedef enum GsForeignDialect
{
    GS_JAVA,
    GS_JAVA17,
    GS_PCRE,
    GS_RE2
} GsForeignDialect;

typedef enum GsRefusalKind
{
    GS_REFUSED_INVALID,     /* the dialect's own library rejects it too */
    GS_REFUSED_UNSUPPORTED, /* it cannot be kept exactly */
    GS_REFUSED_TOO_LARGE
} GsRefusalKind;

typedef struct GsRefusal
{
    GsRefusalKind kind;
    const char *construct; /* a noun phrase, such as "a recursive call" */
    int position;          /* in characters, from 1; 0 if the whole pattern is at fault */
} GsRefusal;

/* Either function may leave by a long jump.  The caller frees all that was allocated, at once. */
typedef struct GsTranslationHost
{
    void *(*allocate)(size_t size);
    void (*poll)(void);
} GsTranslationHost;

/* The pattern is valid UTF-8 with no zero byte.  Returns NULL if it sets *refusal. */
extern const char *gs_translate_regex(const char *pattern, size_t size, GsForeignDialect dialect,
                                      const GsTranslationHost *host, GsRefusal *refusal);

#endif
