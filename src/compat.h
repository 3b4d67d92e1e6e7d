/* All that differs between PostgreSQL 15, 16, 17 and 18. */
#ifndef GS_COMPAT_H
#define GS_COMPAT_H

#if PG_VERSION_NUM < 150000
#error "gpustr needs PostgreSQL 15 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define gs_group_clause(root) ((root)->processed_groupClause)
#define gs_function_aclcheck(function, role)                                                       \
    object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE)
#else
#define gs_group_clause(root) ((root)->parse->groupClause)
#define gs_function_aclcheck(function, role) pg_proc_aclcheck(function, role, ACL_EXECUTE)
#endif

#if PG_VERSION_NUM >= 160000
#define gs_translate_to_child(root, node, child, parent)                                           \
    adjust_appendrel_attrs_multilevel(root, node, child, parent)
#define gs_relation_locator(relation) ((relation)->rd_locator)
#define gs_attribute_map(from, to) build_attrmap_by_name(from, to, false)
#define gs_forget_presorting(call) ((call)->aggpresorted = false)
#else
#define gs_translate_to_child(root, node, child, parent)                                           \
    adjust_appendrel_attrs_multilevel(root, node, (child)->relids, (parent)->relids)
#define gs_relation_locator(relation) ((relation)->rd_node)
#define gs_attribute_map(from, to) build_attrmap_by_name(from, to)
#define gs_forget_presorting(call) ((void) 0)
#endif

#if PG_VERSION_NUM >= 180000
#define gs_vacuum_delay_point() vacuum_delay_point(false)
#define gs_sorts_by_bytes(collation) (pg_newlocale_from_collation(collation)->collate_is_c)
#define gs_relation_path(relation)                                                                 \
    relpathbackend(gs_relation_locator(relation), (relation)->rd_backend, MAIN_FORKNUM).str
#else
#define gs_vacuum_delay_point() vacuum_delay_point()
#define gs_sorts_by_bytes(collation) lc_collate_is_c(collation)
#define gs_relation_path(relation)                                                                 \
    relpathbackend(gs_relation_locator(relation), (relation)->rd_backend, MAIN_FORKNUM)
#endif

/* From 18 on, a path counts the nodes that a setting disables, rather than costing them more. */
#if PG_VERSION_NUM >= 180000
#define gs_disabled_nodes(path) ((path)->disabled_nodes)
#define gs_set_disabled_nodes(path, count) ((path)->disabled_nodes = (count))
#else
#define gs_disabled_nodes(path) 0
#define gs_set_disabled_nodes(path, count) ((void) 0)
#endif

/*
 * From 18 on, a key of grouping sets is marked as nullable, though the scan computes it unmarked.
 */
#if PG_VERSION_NUM >= 180000
#define gs_before_grouping(root, node)                                                             \
    ((root)->parse->hasGroupRTE && (root)->parse->groupingSets                                     \
         ? remove_nulling_relids(node, bms_make_singleton((root)->group_rtindex), NULL)            \
         : (node))
#else
#define gs_before_grouping(root, node) (node)
#endif

/* old_snapshot_threshold is gone from 17 on. */
#if PG_VERSION_NUM >= 170000
#define gs_old_snapshots_expire() false
#else
#define gs_old_snapshots_expire() OldSnapshotThresholdActive()
#endif

/* From 16 on, a page that is written straight to a file must be aligned for direct I/O. */
#if PG_VERSION_NUM >= 160000
typedef PGIOAlignedBlock GsAlignedPage;
#else
typedef PGAlignedBlock GsAlignedPage;
#endif

/* Before 17, PostgreSQL plans the workers of an index build only for a btree. */
#if PG_VERSION_NUM >= 170000
#define gs_allow_parallel_build(am) ((am)->amcanbuildparallel = true)
#define gs_planned_build_workers(table, index, info) ((info)->ii_ParallelWorkers)
#else
#define gs_allow_parallel_build(am) ((void) 0)
#define gs_planned_build_workers(table, index, info)                                               \
    plan_create_index_workers(RelationGetRelid(table), RelationGetRelid(index))
#endif

/* From 16 on, a compiled regex lies in the memory context that it was compiled in. */
#define GS_REGEX_USES_MALLOC (PG_VERSION_NUM < 160000)

/* Before 17, a hook that wraps EXPLAIN has to plan and time the query itself. */
#define GS_HAS_STANDARD_EXPLAIN (PG_VERSION_NUM >= 170000)

/* For the files that write EXPLAIN output, which include commands/explain.h first. */
#if PG_VERSION_NUM >= 180000 && defined(EXPLAIN_H)
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

#endif
