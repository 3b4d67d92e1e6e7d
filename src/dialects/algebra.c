#include "dialects/algebra.h"

/* Some characters of one set, as in x, x* or x{2,5}. */
typedef struct Run
{
    GsTree *body;
    int min;
    int max;
} Run;

static Run
as_run(GsTree *tree)
{
    return tree->kind == GS_TREE_REPEAT ? (Run){gs_tree_child(tree), tree->min, tree->max}
                                        : (Run){tree, 1, 1};
}

static bool
forbids_one_char(const GsTree *tree)
{
    return tree->kind == GS_TREE_LOOK && tree->is_negated &&
           gs_tree_child(tree)->kind == GS_TREE_CHARS;
}

/* One node for two neighbours, or NULL. */
static GsTree *
merged(GsDialectWork *work, GsTree *left, GsTree *right)
{
    Run a = as_run(left);
    Run b = as_run(right);

    if (left->longest == 0 && gs_tree_equal(work, left, right))
        return left;
    if (forbids_one_char(left) && forbids_one_char(right) && left->side == right->side)
    {
        GsChars both = gs_chars_or(work, gs_tree_child(left)->chars, gs_tree_child(right)->chars);

        return gs_look(work, left->side, true, gs_tree_chars(work, both));
    }
    if (a.body->kind != GS_TREE_CHARS || !gs_tree_equal(work, a.body, b.body))
        return NULL;

    /* A word's double letter reads better as it is. */
    if (a.max == 1 && b.min == 1 && a.min == 1 && b.max == 1 && gs_chars_are_one(a.body->chars))
        return NULL;
    if (gs_count_sum(a.min, b.min) == GS_UNBOUNDED)
        gs_refuse_as_complex(work);
    return gs_repeat(work, a.body, a.min + b.min, gs_count_sum(a.max, b.max));
}

/* The items, with each one of this kind replaced by its children. */
static GsTrees
flattened(GsDialectWork *work, GsTrees items, GsTreeKind kind)
{
    GsTrees flat = {0};

    gs_spend(work, items.count);
    for (int i = 0; i < items.count; i++)
        if (items.items[i]->kind != kind)
            gs_trees_add(work, &flat, items.items[i]);
        else
            for (int j = 0; j < items.items[i]->children.count; j++)
                gs_trees_add(work, &flat, items.items[i]->children.items[j]);
    return flat;
}

GsTree *
gs_join(GsDialectWork *work, GsTrees items)
{
    GsTrees flat = flattened(work, items, GS_TREE_SEQUENCE);
    int count = 0;

    for (int i = 0; i < flat.count; i++)
    {
        GsTree *item = flat.items[i];

        if (gs_tree_is_never(item))
            return item;

        GsTree *both = count > 0 ? merged(work, flat.items[count - 1], item) : NULL;

        if (both)
            flat.items[count - 1] = both;
        else
            flat.items[count++] = item;
    }
    flat.count = count;
    return gs_tree_of(work, GS_TREE_SEQUENCE, flat);
}

GsTree *
gs_either(GsDialectWork *work, GsTrees items)
{
    GsTrees flat = flattened(work, items, GS_TREE_CHOICE);
    GsTrees kept = {0};
    GsCharsBuilder singles = {0};
    bool has_empty = false;

    for (int i = 0; i < flat.count; i++)
        if (flat.items[i]->kind == GS_TREE_CHARS)
            gs_chars_add(work, &singles, flat.items[i]->chars);
        else if (gs_tree_is_empty(flat.items[i]))
            has_empty = true;
        else
            gs_trees_add(work, &kept, flat.items[i]);
    if (singles.count > 0 || kept.count == 0)
        gs_trees_add(work, &kept, gs_tree_chars(work, gs_chars_finish(&singles)));
    return gs_repeat(work, gs_tree_of(work, GS_TREE_CHOICE, kept), has_empty ? 0 : 1, 1);
}

GsTree *
gs_repeat(GsDialectWork *work, GsTree *body, int min, int max)
{
    if (min == 1 && max == 1)
        return body;
    if (max == 0 || body->longest == 0 || gs_tree_is_never(body))
        return min == 0 ? gs_tree_empty(work) : body;
    if (body->is_optional && max == 1)
        return body;
    if (body->is_optional)
        min = 0;

    /* If the inner repeat may stop at one, every count between the two products is possible. */
    if (body->kind == GS_TREE_REPEAT && body->min <= 1)
        return gs_repeat(work, gs_tree_child(body), body->min * min,
                         gs_count_product(body->max, max));
    return gs_tree_around(work, (GsTree){.kind = GS_TREE_REPEAT, .min = min, .max = max}, body);
}

GsTree *
gs_look(GsDialectWork *work, GsSide side, bool is_negated, GsTree *body)
{
    if (body->is_optional || gs_tree_is_never(body))
        return body->is_optional != is_negated ? gs_tree_empty(work) : gs_tree_never(work);
    if (body->longest == 0 && !is_negated)
        return body;
    if (body->kind == GS_TREE_LOOK)
        return gs_look(work, body->side, !body->is_negated, gs_tree_child(body));
    return gs_tree_around(
        work, (GsTree){.kind = GS_TREE_LOOK, .side = side, .is_negated = is_negated}, body);
}

GsTree *
gs_rebuild(GsDialectWork *work, GsTree *model, GsTrees children)
{
    if (model->kind == GS_TREE_SEQUENCE)
        return gs_join(work, children);
    if (model->kind == GS_TREE_CHOICE)
        return gs_either(work, children);
    if (children.count == 0)
        return model;
    if (model->kind == GS_TREE_REPEAT)
        return gs_repeat(work, children.items[0], model->min, model->max);
    if (model->kind == GS_TREE_LOOK)
        return gs_look(work, model->side, model->is_negated, children.items[0]);
    return gs_tree_around(work, *model, children.items[0]);
}
