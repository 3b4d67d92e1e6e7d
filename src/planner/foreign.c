/* Tells other extensions' paths by their names, which is all that they publish. */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/extensible.h"

#include "planner/foreign.h"

static const char *
custom_name(const Path *path)
{
    return IsA(path, CustomPath) ? ((const CustomPath *) path)->methods->CustomName : "";
}

bool
gs_names_chunk_append(const char *name)
{
    return strcmp(name, "ChunkAppend") == 0 || strcmp(name, "ConstraintAwareAppend") == 0;
}

bool
gs_is_chunk_append(const Path *path)
{
    return gs_names_chunk_append(custom_name(path));
}

bool
gs_is_columnar_scan(const Path *path)
{
    return strcmp(custom_name(path), "ColumnarScan") == 0;
}

List *
gs_appended_paths(const Path *path)
{
    if (IsA(path, AppendPath))
        return ((const AppendPath *) path)->subpaths;
    if (IsA(path, MergeAppendPath))
        return ((const MergeAppendPath *) path)->subpaths;
    return gs_is_chunk_append(path) ? ((const CustomPath *) path)->custom_paths : NIL;
}

static bool any_is_foreign(List *paths);

static bool
is_foreign(const Path *path)
{
    check_stack_depth();
    if (IsA(path, ProjectionPath))
        return is_foreign(((const ProjectionPath *) path)->subpath);
    if (IsA(path, GatherPath))
        return is_foreign(((const GatherPath *) path)->subpath);
    if (IsA(path, GatherMergePath))
        return is_foreign(((const GatherMergePath *) path)->subpath);
    if (IsA(path, SortPath) || IsA(path, IncrementalSortPath))
        return is_foreign(((const SortPath *) path)->subpath);
    if (strncmp(custom_name(path), "GpuStr", strlen("GpuStr")) == 0)
        return any_is_foreign(((const CustomPath *) path)->custom_paths);
    return IsA(path, ForeignPath) || (IsA(path, CustomPath) && !gs_is_chunk_append(path)) ||
           any_is_foreign(gs_appended_paths(path));
}

static bool
any_is_foreign(List *paths)
{
    ListCell *cell;

    foreach(cell, paths)
        if (is_foreign(lfirst(cell)))
            return true;
    return false;
}

bool
gs_has_foreign_path(const RelOptInfo *rel)
{
    return any_is_foreign(rel->pathlist);
}
