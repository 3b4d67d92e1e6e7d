/*
 * A matcher: all the patterns that a query applies to one value, compiled into one program
 * (engine/program.h), with a map of where each predicate's answer lies in a row's result.
 *
 * The program cannot decide every row.  Some patterns compile only to a filter, which accepts every
 * matching row and perhaps others, and some do not compile at all.  A row that is not decided needs
 * a recheck: the caller evaluates it with PostgreSQL's own, "stock", function.  An invalid pattern
 * is one that does not compile, so it raises its error at the same row as it would without gpustr.
 *
 * matcher.c describes the layout of a result.
 */
#ifndef GS_MATCHER_H
#define GS_MATCHER_H

#include "compiler/front/pattern.h"

#define GS_NO_CHAIN 0
#define GS_NOWHERE (-1)
#define GS_WHOLE_VALUE PG_UINT32_MAX

typedef enum GsGroupKind
{
    GS_GROUP_ANY,  /* does any pattern match? */
    GS_GROUP_EACH, /* which do? */
    GS_GROUP_FIRST /* which is the first that does? */
} GsGroupKind;

/* The patterns of one predicate. */
typedef struct GsGroup
{
    GsGroupKind kind;
    GsDialect dialect;
    GsFolding folding; /* lower() or upper() around the value */

    /*
     * GS_GROUP_ANY groups with the same chain are the WHEN conditions of one CASE, in order.  The
     * first that matches reads as true and later ones may not, since the CASE never evaluates them.
     */
    int chain;

    int is_stock; /* left to PostgreSQL; an int, so that the cache key has no padding */
    int count;
    const text **sources; /* the patterns' text; a NULL never matches */
} GsGroup;

/* Where a group answers in a row's result: in bits or by a rank.  Unused parts are GS_NOWHERE. */
typedef struct GsPlacement
{
    bool is_stock;   /* the group is not in the program, so every row needs a recheck */
    int recheck_bit; /* set when one of its filters accepts the row */
    int first_bit;   /* one bit, or one for each pattern of a GS_GROUP_EACH */
    int rank_word;   /* holds the highest rank that matched; earlier patterns rank higher */
    uint32 rank;     /* of the group's first pattern */
} GsPlacement;

/* A pattern that is only a filter, and the output to apply if PostgreSQL finds that it matches. */
typedef struct GsRecheck
{
    int group;
    int pattern;
    GsOutput output;
} GsRecheck;

/*
 * One block with no pointers, so that a parallel leader can copy it to its workers: this header,
 * the program, perhaps one for the filters, an array of GsRecheck, and the key that the matcher is
 * cached under.
 */
typedef struct GsMatcher
{
    uint32 size;
    uint32 program_offset;
    uint32 filters_offset;
    uint32 rechecks_offset;
    uint32 key_offset;
    uint32 reach;          /* no answer depends on a value's bytes past this many */
    int first_recheck_bit; /* every bit from here to nbits asks for a recheck */
    int nbits;
    bool has_stock; /* some group is left to PostgreSQL */
    bool may_recheck;
    bool has_automaton; /* the program is more than a search for one literal */
    int irregular_bit;  /* recheck every group: the row has an irregular character (fold.h) */
    int unfinished_bit; /* recheck every group: the GPU gave up verifying a resident row */
    GsPlacement placements[FLEXIBLE_ARRAY_MEMBER];
} GsMatcher;

/* The most patterns in one group. */
static inline int
gs_set_limit(GsSyntax syntax)
{
    return syntax == GS_SYNTAX_REGEX ? 20000 : 200000;
}

/* Returns a copy in the current memory context. */
extern GsMatcher *gs_matcher_compile(const GsGroup *groups, int ngroups);

/* Equal for matchers that were compiled from equal groups. */
extern uint32 gs_matcher_hash(const GsMatcher *matcher);

/* Caches a copy of another process's matcher, so that the same groups need no compiling here. */
extern void gs_matcher_adopt(const GsMatcher *matcher);

static inline const GsProgram *
gs_matcher_program(const GsMatcher *matcher)
{
    return (const GsProgram *) ((const char *) matcher + matcher->program_offset);
}

/*
 * A program that sets bit i if the filter of the i-th GsRecheck passes.  NULL unless the matcher
 * has one group, and that has several filters.
 */
static inline const GsProgram *
gs_matcher_filters(const GsMatcher *matcher)
{
    return matcher->filters_offset < matcher->rechecks_offset
               ? (const GsProgram *) ((const char *) matcher + matcher->filters_offset)
               : NULL;
}

/* How many words of a row's result hold answers and recheck bits.  The rest are the verifier's. */
static inline uint32
gs_matcher_words(const GsMatcher *matcher)
{
    return gs_divide_up(Max(matcher->nbits, 1), 32);
}

/* How many bytes of a value the program needs to see, ending at a character boundary. */
static inline size_t
gs_matcher_clip(const GsMatcher *matcher, const char *value, size_t length)
{
    if (likely(length <= matcher->reach))
        return length;
    for (length = matcher->reach; length > 0 && (value[length] & 0xC0) == 0x80;)
        length--;
    return length;
}

/* One row of a program's results. */
typedef struct GsRowResult
{
    const uint32 *words;
    uint64 first_bit;
} GsRowResult;

/* False for GS_NOWHERE. */
static inline bool
gs_row_has(GsRowResult row, int bit)
{
    uint64 position = row.first_bit + bit;

    return bit != GS_NOWHERE && (row.words[position / 32] >> (position % 32)) & 1;
}

static inline uint32
gs_row_rank(GsRowResult row, const GsPlacement *placement)
{
    return row.words[row.first_bit / 32 + placement->rank_word];
}

static inline bool
gs_matcher_needs_recheck(const GsMatcher *matcher, int group, GsRowResult row)
{
    return matcher->placements[group].is_stock ||
           gs_row_has(row, matcher->placements[group].recheck_bit) ||
           gs_row_has(row, matcher->irregular_bit) || gs_row_has(row, matcher->unfinished_bit);
}

#endif
