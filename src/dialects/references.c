/*
 * Drops the captures that nothing refers to, and refuses a backreference unless it means the same
 * to PostgreSQL.  The dialects differ on what a group holds if it has not matched, or has matched
 * several times.  So a reference is kept only where its group is sure to have matched just once.
 * PostgreSQL also has no groups in lookaround, which atomic groups turn into, and it matches a
 * reference with a copy of its group, so that may hold no assertion.
 */
#include <string.h>

#include "dialects/passes.h"

typedef struct Groups
{
    GsDialectWork *work;
    bool *is_wanted;
    bool *is_settled; /* at the place that the walk has reached */
    int *settled;     /* those groups, as a stack */
    int nsettled;
} Groups;

static void
check(Groups *groups, const GsTree *tree, bool is_repeated, bool is_in_look)
{
    int nsettled = groups->nsettled;

    gs_spend(groups->work, 1);
    if (tree->kind == GS_TREE_REFERENCE)
    {
        if (is_in_look)
            gs_refuse(groups->work, GS_REFUSED_UNSUPPORTED,
                      "a backreference inside lookaround or an atomic group", tree->position);
        if (!groups->is_settled[tree->group])
            gs_refuse(groups->work, GS_REFUSED_UNSUPPORTED,
                      "a backreference to a group that may not have matched just once",
                      tree->position);
        groups->is_wanted[tree->group] = true;
    }
    for (int i = 0; i < tree->children.count; i++)
    {
        check(groups, tree->children.items[i], is_repeated || tree->kind == GS_TREE_REPEAT,
              is_in_look || tree->kind == GS_TREE_LOOK || tree->kind == GS_TREE_ATOMIC);
        while (tree->kind == GS_TREE_CHOICE && groups->nsettled > nsettled)
            groups->is_settled[groups->settled[--groups->nsettled]] = false;
    }
    if (tree->kind == GS_TREE_CAPTURE && !is_repeated && !is_in_look)
    {
        groups->is_settled[tree->group] = true;
        groups->settled[groups->nsettled++] = tree->group;
    }
}

static bool
has_atomic(GsDialectWork *work, const GsTree *tree)
{
    gs_spend(work, 1);
    for (int i = 0; i < tree->children.count; i++)
        if (has_atomic(work, tree->children.items[i]))
            return true;
    return tree->kind == GS_TREE_ATOMIC;
}

static GsTree *
drop_captures(Groups *groups, GsTree *tree)
{
    GsTree fields = *tree;

    if (!tree->has_group)
        return tree;
    if (tree->kind == GS_TREE_CAPTURE && !groups->is_wanted[tree->group])
        return drop_captures(groups, gs_tree_child(tree));
    if (tree->kind == GS_TREE_CAPTURE && (tree->has_assertion || has_atomic(groups->work, tree)))
        gs_refuse(groups->work, GS_REFUSED_UNSUPPORTED,
                  "a group that is referred to and holds an assertion or an atomic group",
                  tree->position);
    fields.children = (GsTrees){0};
    for (int i = 0; i < tree->children.count; i++)
        gs_trees_add(groups->work, &fields.children,
                     drop_captures(groups, tree->children.items[i]));
    return gs_tree(groups->work, fields);
}

GsTree *
gs_keep_references(GsDialectWork *work, GsTree *tree, int ngroups)
{
    size_t count = ngroups + 1;
    Groups groups = {.work = work,
                     .is_wanted = memset(gs_work_allocate(work, count), false, count),
                     .is_settled = memset(gs_work_allocate(work, count), false, count),
                     .settled = gs_work_allocate(work, count * sizeof(int))};

    check(&groups, tree, false, false);
    return drop_captures(&groups, tree);
}
