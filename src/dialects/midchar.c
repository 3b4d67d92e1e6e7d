/*
 * RE2 tries a match at every byte, and Java mostly at every UTF-16 unit, so both also try inside a
 * character.  That shows in the answer: \B matches "a😀a" in both, between the parts of the emoji.
 * This adds an alternative for such matches, which takes the whole character and then the rest.
 *
 * In RE2 such a match is always empty.  In Java it may go on, since "." takes the low surrogate.
 */
#include "dialects/algebra.h"
#include "dialects/passes.h"

/* What a tree matches from inside a character.  Both parts are tried where that character ends. */
typedef struct Inside
{
    GsTree *if_empty; /* the condition for an empty match */
    GsTree *after;    /* what is left of a match that takes the rest of the character */
} Inside;

static Inside from_inside(GsDialectWork *work, GsTree *tree, bool may_look);

static Inside
sequence_from_inside(GsDialectWork *work, GsTrees items, bool may_look)
{
    GsTree *if_empty = gs_tree_empty(work);
    GsTrees ways = {0};

    for (int i = 0; i < items.count && !gs_tree_is_never(if_empty); i++)
    {
        Inside item = from_inside(work, items.items[i], may_look);

        if (!gs_tree_is_never(item.after))
        {
            GsTree *rest = gs_join(work, (GsTrees){items.items + i + 1, items.count - i - 1});

            gs_trees_add(work, &ways, GS_JOIN(work, if_empty, item.after, rest));
        }
        if_empty = GS_JOIN(work, if_empty, item.if_empty);
    }
    return (Inside){if_empty, gs_either(work, ways)};
}

static Inside
choice_from_inside(GsDialectWork *work, GsTrees branches, bool may_look)
{
    GsTrees if_empty = {0};
    GsTrees after = {0};

    for (int i = 0; i < branches.count; i++)
    {
        Inside branch = from_inside(work, branches.items[i], may_look);

        gs_trees_add(work, &if_empty, branch.if_empty);
        gs_trees_add(work, &after, branch.after);
    }
    return (Inside){gs_either(work, if_empty), gs_either(work, after)};
}

static Inside
repeat_from_inside(GsDialectWork *work, GsTree *repeat, bool may_look)
{
    GsTree *body = gs_tree_child(repeat);
    Inside once = from_inside(work, body, may_look);
    int most = repeat->max == GS_UNBOUNDED ? GS_UNBOUNDED : repeat->max - 1;

    /* With a minimum over one, java.c has refused a body whose empty matches could count. */
    GsTree *rest = gs_repeat(work, body, repeat->min > 0 ? repeat->min - 1 : 0, most);

    return (Inside){repeat->min == 0 ? gs_tree_empty(work) : once.if_empty,
                    GS_JOIN(work, once.after, rest)};
}

/* Unless may_look, only the matches that pass no lookaround inside the character count. */
static Inside
from_inside(GsDialectWork *work, GsTree *tree, bool may_look)
{
    GsTree *never = gs_tree_never(work);

    if (tree->kind == GS_TREE_CHARS && gs_chars_overlap(work, gs_low_surrogates, tree->chars))
        return (Inside){never, gs_tree_empty(work)};
    if (tree->kind == GS_TREE_SEQUENCE)
        return sequence_from_inside(work, tree->children, may_look);
    if (tree->kind == GS_TREE_CHOICE || tree->kind == GS_TREE_CAPTURE)
        return choice_from_inside(work, tree->children, may_look);
    if (tree->kind == GS_TREE_REPEAT)
        return repeat_from_inside(work, tree, may_look);
    if (tree->kind == GS_TREE_LOOK && may_look)
    {
        Inside body = from_inside(work, gs_tree_child(tree), may_look);

        /* Nothing takes only the first part of a character, so a lookbehind can only be empty. */
        GsTree *holds = GS_EITHER(work, body.if_empty, tree->side == GS_AHEAD ? body.after : never);

        return (Inside){gs_look(work, GS_AHEAD, tree->is_negated, holds), never};
    }

    /* A reference that is reached here is to a group that was empty. */
    return (Inside){tree->kind == GS_TREE_REFERENCE ? gs_tree_empty(work) : never, never};
}

static int
first_reference(const GsTree *tree)
{
    int position = tree->kind == GS_TREE_REFERENCE ? tree->position : 0;

    for (int i = 0; i < tree->children.count && position == 0; i++)
        position = first_reference(tree->children.items[i]);
    return position;
}

GsTree *
gs_add_midchar_matches(GsDialectWork *work, GsTree *tree)
{
    if (!tree->has_assertion || tree->is_optional)
        return tree;

    Inside inside = from_inside(work, tree, true);
    GsChars divisible = gs_supplementary_chars;
    GsTree *rest = inside.if_empty;

    /* A Java match that passes no lookaround there is also found from the character's start. */
    if (work->dialect == GS_RE2)
        divisible = gs_chars_range(work, 0x80, GS_LAST_CODE);
    else if (!gs_tree_equal(work, inside.after, from_inside(work, tree, false).after))
        rest = GS_EITHER(work, rest, inside.after);
    if (gs_tree_is_never(rest))
        return tree;
    if (first_reference(tree) > 0)
        gs_refuse(work, GS_REFUSED_UNSUPPORTED,
                  "a backreference in a match that can begin inside a surrogate pair",
                  first_reference(tree));
    return GS_EITHER(work, tree, GS_JOIN(work, gs_tree_chars(work, divisible), rest));
}
