/*
 * An atomic group keeps only the first match that a backtracking matcher finds for it.  PostgreSQL
 * has no such order, so we write it out: a later way to match gets a guard, which is a negative
 * lookahead for each earlier way followed by the rest of the group.
 *
 *   (?>a|ab)  is  a|(?!a)ab            a*+  is  a*(?!a)
 *
 * No guard is needed where the two ways cannot both match.  This pass also puts the whole tree
 * into the simple form of algebra.h.
 */
#include "dialects/algebra.h"
#include "dialects/passes.h"

/* What is left of an atomic group after some part of it, as a list.  NULL is nothing. */
typedef struct Rest
{
    GsTree *tree;
    const struct Rest *next;
} Rest;

static GsTree *first_match(GsDialectWork *work, GsTree *tree, const Rest *rest);

static GsTree *
followed_by(GsDialectWork *work, GsTree *tree, const Rest *rest)
{
    GsTrees items = GS_TREES(work, tree);

    for (; rest; rest = rest->next)
        gs_trees_add(work, &items, rest->tree);
    return gs_join(work, items);
}

static GsTrees
as_sequence(GsDialectWork *work, GsTree *tree)
{
    return tree->kind == GS_TREE_SEQUENCE ? tree->children : GS_TREES(work, tree);
}

/* Whether two sequences surely never match at the same place. */
static bool
exclude_each_other(GsDialectWork *work, GsTrees a, GsTrees b)
{
    for (int i = 0; i < a.count && i < b.count; i++)
    {
        if (a.items[i]->kind != GS_TREE_CHARS || b.items[i]->kind != GS_TREE_CHARS)
        {
            GsTree *x = gs_tree_of(work, GS_TREE_SEQUENCE, (GsTrees){a.items + i, a.count - i});
            GsTree *y = gs_tree_of(work, GS_TREE_SEQUENCE, (GsTrees){b.items + i, b.count - i});

            gs_spend(work, a.count + b.count);
            return x->shortest > 0 && y->shortest > 0 &&
                   !gs_chars_overlap(work, gs_tree_outermost(work, x, GS_BEHIND),
                                     gs_tree_outermost(work, y, GS_BEHIND));
        }
        if (!gs_chars_overlap(work, a.items[i]->chars, b.items[i]->chars))
            return true;
    }
    return false;
}

/* What must stand before "later", so that it is taken only if "earlier" does not match. */
static GsTree *
guard(GsDialectWork *work, GsTree *earlier, GsTree *later)
{
    if (exclude_each_other(work, as_sequence(work, earlier), as_sequence(work, later)))
        return gs_tree_empty(work);
    return gs_look(work, GS_AHEAD, true, earlier);
}

/* Whether all its matches from one place end at one place. */
static bool
has_one_end(const GsTree *tree)
{
    return tree->kind == GS_TREE_ATOMIC ||
           (tree->shortest == tree->longest && tree->longest != GS_UNBOUNDED);
}

static GsTree *
first_of_sequence(GsDialectWork *work, GsTrees items, const Rest *rest)
{
    GsTrees firsts = gs_trees_of(work, items.items, items.count);
    Rest *rests = gs_work_allocate(work, items.count * sizeof(Rest));

    for (int i = items.count - 1; i >= 0; i--)
    {
        firsts.items[i] = first_match(work, items.items[i], rest);
        rests[i] = (Rest){gs_remove_atomics(work, items.items[i]), rest};
        rest = &rests[i];
    }
    return gs_join(work, firsts);
}

static GsTree *
first_of_choice(GsDialectWork *work, GsTrees branches, const Rest *rest)
{
    GsTrees firsts = {0};
    GsTrees *ways = gs_work_allocate(work, branches.count * sizeof(GsTrees));

    for (int i = 0; i < branches.count; i++)
    {
        GsTree *branch = gs_remove_atomics(work, branches.items[i]);
        GsTrees guarded = {0};

        ways[i] = as_sequence(work, followed_by(work, branch, rest));
        for (int j = 0; j < i; j++)
            if (!exclude_each_other(work, ways[j], ways[i]))
                gs_trees_add(work, &guarded, gs_look(work, GS_AHEAD, true, gs_join(work, ways[j])));
        gs_trees_add(work, &guarded, first_match(work, branches.items[i], rest));
        gs_trees_add(work, &firsts, gs_join(work, guarded));
    }
    return gs_either(work, firsts);
}

/* The two ways on from a place in a repeat, each with the guard that it needs. */
typedef struct Fork
{
    GsTree *once_more;
    GsTree *stop;
} Fork;

/* "left" is how many more times the body may match after this one. */
static Fork
fork_of(GsDialectWork *work, GsTree *repeat, int left, const Rest *rest)
{
    GsTree *body = gs_remove_atomics(work, gs_tree_child(repeat));
    Rest after = {gs_repeat(work, body, 0, left), rest};
    GsTree *once = first_match(work, gs_tree_child(repeat), &after);
    GsTree *going_on = followed_by(work, body, &after);
    GsTree *stopping = followed_by(work, gs_tree_empty(work), rest);

    if (repeat->is_lazy)
        return (Fork){GS_JOIN(work, guard(work, stopping, going_on), once), gs_tree_empty(work)};
    return (Fork){once, guard(work, going_on, stopping)};
}

/* The part of a repeat beyond its minimum. */
static GsTree *
first_of_optional_part(GsDialectWork *work, GsTree *repeat, const Rest *rest)
{
    GsTree *part = gs_tree_empty(work);
    int count = repeat->max - repeat->min;

    if (repeat->max == GS_UNBOUNDED)
    {
        Fork fork = fork_of(work, repeat, GS_UNBOUNDED, rest);

        return GS_JOIN(work, gs_repeat(work, fork.once_more, 0, GS_UNBOUNDED), fork.stop);
    }
    if (count > 0 && has_one_end(gs_tree_child(repeat)))
    {
        GsTree *body = gs_remove_atomics(work, gs_tree_child(repeat));
        GsTree *stopping = followed_by(work, part, rest);

        /* In these cases a fork does not depend on the count, so there is no need to unroll. */
        if (gs_tree_is_empty(guard(work, body, stopping)))
            return gs_repeat(work, body, 0, count);
        if (stopping->is_optional && !repeat->is_lazy)
            return GS_EITHER(work, gs_repeat(work, body, count, count),
                             GS_JOIN(work, gs_repeat(work, body, 0, count - 1),
                                     gs_look(work, GS_AHEAD, true, body)));
    }
    for (int left = 0; left < count; left++)
    {
        Fork fork = fork_of(work, repeat, left, rest);

        part = GS_EITHER(work, GS_JOIN(work, fork.once_more, part), fork.stop);
    }
    return part;
}

static GsTree *
first_of_repeat(GsDialectWork *work, GsTree *repeat, const Rest *rest)
{
    GsTree *child = gs_tree_child(repeat);
    GsTree *body = gs_remove_atomics(work, child);
    GsTrees items = {0};

    /* Each library has its own way to leave a loop that makes no progress. */
    if (child->shortest == 0 && repeat->max > 1)
        gs_refuse(work, GS_REFUSED_UNSUPPORTED,
                  "a possessive or atomic repeat of what can match the empty string",
                  repeat->position);
    if (has_one_end(child))
        gs_trees_add(work, &items, gs_repeat(work, body, repeat->min, repeat->min));
    else
        for (int done = 1; done <= repeat->min; done++)
        {
            int most = repeat->max == GS_UNBOUNDED ? GS_UNBOUNDED : repeat->max - done;
            Rest after = {gs_repeat(work, body, repeat->min - done, most), rest};

            gs_trees_add(work, &items, first_match(work, child, &after));
        }
    gs_trees_add(work, &items, first_of_optional_part(work, repeat, rest));
    return gs_join(work, items);
}

/*
 * Of the tree's matches after which "rest" matches too, the result has only the first.  It may also
 * have some after which "rest" does not, since the caller puts the rest behind it.
 */
static GsTree *
first_match(GsDialectWork *work, GsTree *tree, const Rest *rest)
{
    if (has_one_end(tree))
        return gs_remove_atomics(work, tree);
    if (tree->kind == GS_TREE_SEQUENCE)
        return first_of_sequence(work, tree->children, rest);
    if (tree->kind == GS_TREE_CHOICE)
        return first_of_choice(work, tree->children, rest);

    /* references.c has left no group here. */
    return first_of_repeat(work, tree, rest);
}

GsTree *
gs_remove_atomics(GsDialectWork *work, GsTree *tree)
{
    GsTrees children = {0};

    if (tree->without_atomics)
        return tree->without_atomics;
    if (tree->kind == GS_TREE_ATOMIC)
        return tree->without_atomics = first_match(work, gs_tree_child(tree), NULL);
    for (int i = 0; i < tree->children.count; i++)
        gs_trees_add(work, &children, gs_remove_atomics(work, tree->children.items[i]));
    return tree->without_atomics = gs_rebuild(work, tree, children);
}
