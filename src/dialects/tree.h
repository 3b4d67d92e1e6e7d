/* A regex as a tree, which means the same in every dialect.  Subtrees may be shared. */
#ifndef GS_TREE_H
#define GS_TREE_H

#include <limits.h>

#include "dialects/chars.h"

#define GS_UNBOUNDED INT_MAX

typedef enum GsTreeKind
{
    GS_TREE_CHARS,    /* one character of a set; with an empty set, it never matches */
    GS_TREE_SEQUENCE, /* with no children, the empty string */
    GS_TREE_CHOICE,
    GS_TREE_REPEAT,
    GS_TREE_EDGE, /* the start of the text, or its end */
    GS_TREE_LOOK,
    GS_TREE_ATOMIC,
    GS_TREE_CAPTURE,
    GS_TREE_REFERENCE
} GsTreeKind;

/* A side of a place in the text, or an end of a match. */
typedef enum GsSide
{
    GS_BEHIND,
    GS_AHEAD
} GsSide;

typedef struct GsTree GsTree;

typedef struct GsTrees
{
    GsTree **items;
    int count;
} GsTrees;

struct GsTree
{
    GsTreeKind kind;
    GsSide side; /* of an edge or a lookaround */
    GsTrees children;
    GsChars chars;
    int min; /* of a repeat */
    int max;
    int group;    /* of a capture or a reference */
    int position; /* in the pattern, of what may be refused after parsing */
    bool is_lazy;
    bool is_negated;

    /* These follow from the above. */
    bool is_optional;   /* it matches the empty string, and does so everywhere */
    bool has_assertion; /* an edge or a lookaround */
    bool has_group;     /* a capture or a reference */
    int shortest;       /* bounds on the characters that it takes */
    int longest;
    int height;
    int size; /* its nodes, counting a shared one each time */

    /* These are kept once they have been computed. */
    GsChars *outermost[2];
    GsTree *without_atomics;
};

extern void gs_trees_add(GsDialectWork *work, GsTrees *trees, GsTree *tree);
extern GsTrees gs_trees_of(GsDialectWork *work, GsTree *const *items, int count);

#define GS_TREES(work, ...)                                                                        \
    gs_trees_of(work, (GsTree *[]){__VA_ARGS__},                                                   \
                sizeof((GsTree *[]){__VA_ARGS__}) / sizeof(GsTree *))

/* These make the node that is asked for.  For ones that simplify, see algebra.h. */
extern GsTree *gs_tree(GsDialectWork *work, GsTree fields);
extern GsTree *gs_tree_around(GsDialectWork *work, GsTree fields, GsTree *child);
extern GsTree *gs_tree_of(GsDialectWork *work, GsTreeKind kind,
                          GsTrees children); /* or the only child */
extern GsTree *gs_tree_chars(GsDialectWork *work, GsChars chars);
extern GsTree *gs_tree_edge(GsDialectWork *work, GsSide side);
extern GsTree *gs_tree_empty(GsDialectWork *work);
extern GsTree *gs_tree_never(GsDialectWork *work);

#define GS_SEQUENCE(work, ...) gs_tree_of(work, GS_TREE_SEQUENCE, GS_TREES(work, __VA_ARGS__))
#define GS_CHOICE(work, ...) gs_tree_of(work, GS_TREE_CHOICE, GS_TREES(work, __VA_ARGS__))

static inline GsTree *
gs_tree_child(const GsTree *tree)
{
    return tree->children.items[0];
}

static inline bool
gs_tree_is_empty(const GsTree *tree)
{
    return tree->kind == GS_TREE_SEQUENCE && tree->children.count == 0;
}

static inline bool
gs_tree_is_never(const GsTree *tree)
{
    return tree->kind == GS_TREE_CHARS && tree->chars.count == 0;
}

/* Counts that stop at GS_UNBOUNDED. */
static inline int
gs_count_sum(int a, int b)
{
    return a > GS_UNBOUNDED - b ? GS_UNBOUNDED : a + b;
}

static inline int
gs_count_product(int a, int b)
{
    return (int64_t) a * b > GS_UNBOUNDED ? GS_UNBOUNDED : a * b;
}

/* A superset of the characters that a match can take first (GS_BEHIND), or last (GS_AHEAD). */
extern GsChars gs_tree_outermost(GsDialectWork *work, GsTree *tree, GsSide end);

extern bool gs_tree_equal(GsDialectWork *work, const GsTree *a, const GsTree *b);

#endif
