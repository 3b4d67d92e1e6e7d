#include "dialects/tree.h"

/* These bound the recursion, and the time, of any walk over a tree. */
#define HEIGHT_MAX 1100
#define SIZE_MAX_NODES (1 << 20)

void
gs_trees_add(GsDialectWork *work, GsTrees *trees, GsTree *tree)
{
    trees->items = gs_work_grow(work, trees->items, trees->count, sizeof(GsTree *));
    trees->items[trees->count++] = tree;
}

GsTrees
gs_trees_of(GsDialectWork *work, GsTree *const *items, int count)
{
    GsTrees trees = {0};

    for (int i = 0; i < count; i++)
        gs_trees_add(work, &trees, items[i]);
    return trees;
}

/* Derives what a node would have if it were only the sequence, or the choice, of its children. */
static void
combine_children(GsTree *tree)
{
    bool is_choice = tree->kind == GS_TREE_CHOICE;

    tree->is_optional = !is_choice;
    tree->has_assertion = tree->has_group = false;
    tree->shortest = is_choice ? GS_UNBOUNDED : 0;
    tree->longest = 0;
    tree->height = tree->size = 1;
    for (int i = 0; i < tree->children.count; i++)
    {
        const GsTree *child = tree->children.items[i];

        if (is_choice)
        {
            tree->is_optional |= child->is_optional;
            tree->shortest = child->shortest < tree->shortest ? child->shortest : tree->shortest;
            tree->longest = child->longest > tree->longest ? child->longest : tree->longest;
        }
        else
        {
            tree->is_optional &= child->is_optional;
            tree->shortest = gs_count_sum(tree->shortest, child->shortest);
            tree->longest = gs_count_sum(tree->longest, child->longest);
        }
        tree->has_assertion |= child->has_assertion;
        tree->has_group |= child->has_group;
        tree->height = child->height >= tree->height ? child->height + 1 : tree->height;
        tree->size = gs_count_sum(tree->size, child->size);
    }
}

GsTree *
gs_tree(GsDialectWork *work, GsTree fields)
{
    GsTree *tree = gs_work_allocate(work, sizeof(GsTree));

    *tree = fields;
    tree->outermost[GS_BEHIND] = tree->outermost[GS_AHEAD] = NULL;
    tree->without_atomics = NULL;
    combine_children(tree);
    if (tree->height > HEIGHT_MAX || tree->size > SIZE_MAX_NODES)
        gs_refuse_as_complex(work);
    switch (tree->kind)
    {
        case GS_TREE_CHARS:
            tree->is_optional = false;
            tree->shortest = tree->longest = 1;
            break;
        case GS_TREE_REPEAT:
            tree->is_optional |= tree->min == 0;
            tree->shortest = gs_count_product(tree->shortest, tree->min);
            tree->longest = gs_count_product(tree->longest, tree->max);
            break;
        case GS_TREE_EDGE:
        case GS_TREE_LOOK:
            tree->is_optional = false;
            tree->has_assertion = true;
            tree->shortest = tree->longest = 0;
            break;
        case GS_TREE_ATOMIC:
            tree->is_optional &= tree->longest == 0;
            break;
        case GS_TREE_CAPTURE:
            tree->has_group = true;
            break;
        case GS_TREE_REFERENCE:
            tree->is_optional = false;
            tree->has_group = true;
            tree->longest = GS_UNBOUNDED;
            break;
        case GS_TREE_SEQUENCE:
        case GS_TREE_CHOICE:
            break;
    }
    return tree;
}

GsTree *
gs_tree_around(GsDialectWork *work, GsTree fields, GsTree *child)
{
    fields.children = GS_TREES(work, child);
    return gs_tree(work, fields);
}

GsTree *
gs_tree_of(GsDialectWork *work, GsTreeKind kind, GsTrees children)
{
    if (children.count == 1)
        return children.items[0];
    return gs_tree(work, (GsTree){.kind = kind, .children = children});
}

GsTree *
gs_tree_chars(GsDialectWork *work, GsChars chars)
{
    return gs_tree(work, (GsTree){.kind = GS_TREE_CHARS, .chars = chars});
}

GsTree *
gs_tree_edge(GsDialectWork *work, GsSide side)
{
    return gs_tree(work, (GsTree){.kind = GS_TREE_EDGE, .side = side});
}

GsTree *
gs_tree_empty(GsDialectWork *work)
{
    return gs_tree(work, (GsTree){.kind = GS_TREE_SEQUENCE});
}

GsTree *
gs_tree_never(GsDialectWork *work)
{
    return gs_tree_chars(work, (GsChars){0});
}

GsChars
gs_tree_outermost(GsDialectWork *work, GsTree *tree, GsSide end)
{
    if (tree->kind == GS_TREE_CHARS || tree->longest == 0)
        return tree->chars;
    if (tree->kind == GS_TREE_REFERENCE)
        return gs_text_chars;
    if (!tree->outermost[end])
    {
        GsCharsBuilder builder = {0};

        for (int i = 0; i < tree->children.count; i++)
        {
            GsTree *child =
                tree->children.items[end == GS_AHEAD ? tree->children.count - 1 - i : i];

            gs_chars_add(work, &builder, gs_tree_outermost(work, child, end));
            if (tree->kind == GS_TREE_SEQUENCE && child->shortest > 0)
                break;
        }
        tree->outermost[end] = gs_work_allocate(work, sizeof(GsChars));
        *tree->outermost[end] = gs_chars_finish(&builder);
    }
    return *tree->outermost[end];
}

bool
gs_tree_equal(GsDialectWork *work, const GsTree *a, const GsTree *b)
{
    gs_spend(work, 1);
    if (a == b)
        return true;
    if (a->kind != b->kind || a->side != b->side || a->min != b->min || a->max != b->max ||
        a->group != b->group || a->is_lazy != b->is_lazy || a->is_negated != b->is_negated ||
        a->children.count != b->children.count || !gs_chars_equal(a->chars, b->chars))
        return false;
    for (int i = 0; i < a->children.count; i++)
        if (!gs_tree_equal(work, a->children.items[i], b->children.items[i]))
            return false;
    return true;
}
