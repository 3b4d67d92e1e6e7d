/*
 * Two simplifications, which are exact because only whether a string matches counts.
 *
 * Lookaround is often decided by what stands beside it.  A word boundary is parsed as
 * (?<=\w)(?!\w)|(?<!\w)(?=\w), and before a letter only (?<!\w) is left of that.
 *
 * A match may begin and end anywhere, so at either end what is optional can go, a repeat needs only
 * its minimum, and positive lookaround can take its text: .*a{2,9}b(?=c+) is a{2}bc.
 */
#include "dialects/algebra.h"
#include "dialects/passes.h"

/* Text holds no zero, so in a set of neighbours that stands for the edge of the text. */
#define EDGE 0

/* What can be on each side of a tree, in any match of the whole pattern. */
typedef struct Neighbours
{
    GsChars at[2];
} Neighbours;

static GsSide
opposite(GsSide side)
{
    return side == GS_AHEAD ? GS_BEHIND : GS_AHEAD;
}

static GsTree *
trim(GsDialectWork *work, GsTree *tree, GsSide end)
{
    GsTrees items = gs_trees_of(work, tree->children.items, tree->children.count);

    if (tree->is_optional && !tree->has_group)
        return gs_tree_empty(work);
    switch (tree->kind)
    {
        case GS_TREE_SEQUENCE:
            for (int i = 0; i < items.count; i++)
            {
                GsTree **item = &items.items[end == GS_AHEAD ? items.count - 1 - i : i];

                *item = trim(work, *item, end);
                if (!gs_tree_is_empty(*item))
                    break;
            }
            return gs_join(work, items);
        case GS_TREE_CHOICE:
            for (int i = 0; i < items.count; i++)
                items.items[i] = trim(work, items.items[i], end);
            return gs_either(work, items);
        case GS_TREE_REPEAT:
            if (tree->min == 1)
                return trim(work, gs_tree_child(tree), end);
            return gs_repeat(work, gs_tree_child(tree), tree->min, tree->min);
        case GS_TREE_LOOK:
            return tree->side == end && !tree->is_negated ? gs_tree_child(tree) : tree;
        default:
            return tree;
    }
}

static GsTree *decide(GsDialectWork *work, GsTree *tree, Neighbours neighbours);

/*
 * The characters that can be next to a place, when the tree matches on that side of it.  "beyond"
 * is what can come past the tree, which counts if the tree can be empty.
 */
static GsChars
seen_through(GsDialectWork *work, GsTree *tree, GsSide side, GsChars beyond)
{
    GsChars nearest =
        gs_chars_and(work, gs_tree_outermost(work, tree, opposite(side)), gs_text_chars);

    return tree->shortest > 0 ? nearest : gs_chars_or(work, nearest, beyond);
}

static GsTree *
decide_sequence(GsDialectWork *work, GsTrees items, Neighbours neighbours)
{
    GsChars *ahead = gs_work_allocate(work, (items.count + 1) * sizeof(GsChars));
    GsChars behind = neighbours.at[GS_BEHIND];
    GsTrees decided = {0};

    ahead[items.count] = neighbours.at[GS_AHEAD];
    for (int i = items.count - 1; i > 0; i--)
        ahead[i] = seen_through(work, items.items[i], GS_AHEAD, ahead[i + 1]);
    for (int i = 0; i < items.count; i++)
    {
        gs_trees_add(work, &decided,
                     decide(work, items.items[i], (Neighbours){{behind, ahead[i + 1]}}));
        behind = seen_through(work, items.items[i], GS_BEHIND, behind);
    }
    return gs_join(work, decided);
}

static GsTree *
decide_look(GsDialectWork *work, GsTree *look, Neighbours neighbours)
{
    GsSide side = look->side;
    GsChars seen = neighbours.at[side];

    neighbours.at[side] = gs_all_chars;

    GsTree *body = trim(work, decide(work, gs_tree_child(look), neighbours), side);

    if (body->shortest > 0 &&
        !gs_chars_overlap(work, gs_tree_outermost(work, body, opposite(side)), seen))
        body = gs_tree_never(work);
    else if (body->kind == GS_TREE_CHARS && gs_chars_within(work, seen, body->chars))
        body = gs_tree_empty(work);
    else if (body->kind == GS_TREE_CHARS)
    {
        GsChars possible = gs_chars_and(work, body->chars, seen);

        if (possible.count < body->chars.count)
            body = gs_tree_chars(work, possible);
    }
    return gs_look(work, side, look->is_negated, body);
}

/* Also drops from each set what text cannot hold. */
static GsTree *
decide(GsDialectWork *work, GsTree *tree, Neighbours neighbours)
{
    GsTrees children = {0};

    if (tree->kind == GS_TREE_CHARS && !gs_chars_within(work, tree->chars, gs_text_chars))
        return gs_tree_chars(work, gs_chars_and(work, tree->chars, gs_text_chars));
    if (tree->kind == GS_TREE_EDGE && !gs_chars_have(neighbours.at[tree->side], EDGE))
        return gs_tree_never(work);
    if (tree->kind == GS_TREE_LOOK)
        return decide_look(work, tree, neighbours);
    if (tree->kind == GS_TREE_SEQUENCE && tree->has_assertion)
        return decide_sequence(work, tree->children, neighbours);
    if (tree->kind == GS_TREE_REPEAT && tree->has_assertion && tree->max > 1)
        for (GsSide side = GS_BEHIND; side <= GS_AHEAD; side++)
            neighbours.at[side] = gs_chars_or(work, neighbours.at[side],
                                              seen_through(work, tree, side, (GsChars){0}));
    for (int i = 0; i < tree->children.count; i++)
        gs_trees_add(work, &children, decide(work, tree->children.items[i], neighbours));
    return gs_rebuild(work, tree, children);
}

GsTree *
gs_simplify_tree(GsDialectWork *work, GsTree *tree)
{
    const Neighbours any = {{gs_all_chars, gs_all_chars}};

    /* Trimming gives lookaround new neighbours, and deciding that can leave more to trim. */
    for (int round = 0; round < 2; round++)
        tree = trim(work, trim(work, decide(work, tree, any), GS_BEHIND), GS_AHEAD);
    return tree;
}
