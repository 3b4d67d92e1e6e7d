/*
 * A regex as the tree of subexpressions by which PostgreSQL finds its groups.
 *
 * Each node has an NFA that matches at a given position.  Its arcs out of GS_NFA_START are for the
 * character before the match, and those into GS_NFA_MATCH for the one after it.  GS_END_CLASS
 * stands for either end of the string.  An arc of class map->nclasses + n reads nothing, and may be
 * taken where lookaround n holds.
 */
#ifndef GS_REGEX_TREE_H
#define GS_REGEX_TREE_H

#include "compiler/automata/nfa.h"

#define GS_UNBOUNDED PG_UINT32_MAX

typedef enum GsRegexKind
{
    GS_REGEX_PLAIN, /* with no child, or with one that matches what it does */
    GS_REGEX_CONCATENATION,
    GS_REGEX_ALTERNATION,
    GS_REGEX_REPETITION /* of no rounds or more */
} GsRegexKind;

typedef struct GsRegexNode
{
    GsRegexKind kind;
    int number; /* less than the tree's nnodes */
    int group;  /* that it captures, or 0 */
    bool prefers_shortest;
    uint32 max_rounds;
    GsNfa *nfa;
    struct GsRegexNode *child;
    struct GsRegexNode *sibling;
} GsRegexNode;

typedef struct GsRegexLookaround
{
    GsNfa *nfa; /* for a lookbehind it is reversed, and reads the text backwards */
    bool is_behind;
    bool is_negated;
} GsRegexLookaround;

typedef struct GsRegexTree
{
    const GsCharMap *map;
    GsRegexNode *root;
    int nnodes;
    int ngroups;
    bool has_backreference; /* then the root has no children, and accepts more than the regex */
    int nlookarounds;
    GsRegexLookaround *lookarounds;
} GsRegexTree;

/*
 * With REG_NOSUB among the flags, the root has no children.  Returns NULL, with the reason in
 * *limitation, if the regex is invalid or too large.
 */
extern GsRegexTree *gs_regex_tree(const text *source, int flags, Oid collation,
                                  const char **limitation);

#endif
