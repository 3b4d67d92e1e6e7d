/*
 * Case folding: lower() and upper() as tables of characters, so that an engine can match ILIKE or
 * lower(s) LIKE against the text as it is stored.
 */
#ifndef GS_FOLD_H
#define GS_FOLD_H

#include "compiler/automata/charmap.h"

typedef enum GsFoldKind
{
    GS_FOLD_NONE,
    GS_FOLD_LOWER,
    GS_FOLD_UPPER
} GsFoldKind;

typedef struct GsFolding
{
    GsFoldKind kind;
    Oid collation;
} GsFolding;

static inline bool
gs_foldings_equal(GsFolding a, GsFolding b)
{
    return a.kind == b.kind && a.collation == b.collation;
}

/* The classes of gs_fold_irregulars' map. */
#define GS_REGULAR_CLASS 1
#define GS_IRREGULAR_CLASS 2

/* Calls PostgreSQL's lower() or upper(). */
extern text *gs_fold_text(GsFolding folding, const text *string);

/* A map that gives each character the class that "map" gives its folded form. */
extern const GsCharMap *gs_fold_charmap(GsFolding folding, const GsCharMap *map);

/* The same for text that goes through several foldings, in this order. */
extern const GsCharMap *gs_fold_charmap_through(const GsFolding *foldings, int count,
                                                const GsCharMap *map);

/*
 * A map of the "irregular" characters: those that fold to several characters, or whose folding
 * depends on their neighbours.  NULL if there are none.  A row that has one needs a recheck.
 */
extern const GsCharMap *gs_fold_irregulars(GsFolding folding);

/* Whether this process has the table already.  Building it takes a millisecond or two. */
extern bool gs_fold_is_ready(GsFolding folding);

#endif
