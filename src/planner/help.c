/* Looks through a tree of paths for gpustr's nodes and indexes. */
#include "postgres.h"

#include "miscadmin.h"

#include "planner/help.h"
#include "planner/panel/scan_path.h"
#include "planner/scan/choice.h"
#include "planner/scan/index_path.h"

static GsHelp
help_in_any(List *paths)
{
    GsHelp most = GS_NO_HELP;
    ListCell *cell;

    foreach(cell, paths)
    {
        GsHelp own = gs_help_in(lfirst(cell));

        if (own > most)
            most = own;
    }
    return most;
}

static List *
subpaths_of(const Path *path)
{
    switch (nodeTag(path))
    {
#define ONE(type, field)                                                                           \
    case T_##type:                                                                                 \
        return list_make1(((const type *) path)->field)
#define MANY(type, field)                                                                          \
    case T_##type:                                                                                 \
        return ((const type *) path)->field
        ONE(ProjectionPath, subpath);
        ONE(SortPath, subpath);
        ONE(GatherPath, subpath);
        ONE(GatherMergePath, subpath);
        ONE(BitmapHeapPath, bitmapqual);
        MANY(BitmapAndPath, bitmapquals);
        MANY(BitmapOrPath, bitmapquals);
        MANY(AppendPath, subpaths);
        MANY(MergeAppendPath, subpaths);
        MANY(CustomPath, custom_paths);
#undef ONE
#undef MANY
        case T_NestPath:
        case T_MergePath:
        case T_HashPath:
            return list_make2(((const JoinPath *) path)->outerjoinpath,
                              ((const JoinPath *) path)->innerjoinpath);
        default:
            return NIL;
    }
}

GsHelp
gs_help_in(const Path *path)
{
    const GsChoice *batch = gs_choice_of_path(path);
    const GsPanelChoice *panel = gs_panel_choice_of_path(path);

    check_stack_depth();
    if ((batch && batch->source.kind == GS_SOURCE_INDEX) || (panel && panel->has_index) ||
        (IsA(path, IndexPath) && gs_is_own_index_info(((const IndexPath *) path)->indexinfo)))
        return GS_SEARCHES_INDEX;

    GsHelp below = help_in_any(subpaths_of(path));

    if (below == GS_NO_HELP && (batch || panel))
        return GS_STREAMS;
    return below;
}

double
gs_streamed_rows(const Path *path)
{
    const GsChoice *batch = gs_choice_of_path(path);
    const GsPanelChoice *panel = gs_panel_choice_of_path(path);
    List *subpaths = subpaths_of(path);
    double rows = batch ? batch->rows : 0;
    ListCell *cell;

    check_stack_depth();
    foreach(cell, panel ? panel->members : NIL)
        rows += ((const GsPanelMember *) lfirst(cell))->rel->tuples;
    foreach(cell, subpaths)
        rows += gs_streamed_rows(lfirst(cell));
    return rows;
}
