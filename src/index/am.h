/* The callbacks of the index access method. */
#ifndef GS_AM_H
#define GS_AM_H

#include "access/amapi.h"
#include "nodes/execnodes.h"

/* options.c */
extern void gs_define_index_options(void);
extern bytea *gs_parse_index_options(Datum options, bool validate);
extern uint32 gs_segment_pages_option(Relation index);
extern bool gs_compression_option(Relation index);
extern bool gs_is_own_index(Relation relation);

/* build.c */
#define GS_PHASE_COPYING 2 /* 1 is PostgreSQL's "initializing" */
extern IndexBuildResult *gs_build(Relation table, Relation index, IndexInfo *info);
extern void gs_build_empty(Relation index);

/* insert.c */
extern bool gs_insert(Relation index, Datum *values, bool *nulls, ItemPointer row, Relation table,
                      IndexUniqueCheck unique, bool is_unchanged, IndexInfo *info);

/* vacuum.c */
extern IndexBulkDeleteResult *gs_bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats,
                                             IndexBulkDeleteCallback is_dead, void *context);
extern IndexBulkDeleteResult *gs_vacuum_cleanup(IndexVacuumInfo *info,
                                                IndexBulkDeleteResult *stats);

/* check.c.  Returns the number of live entries. */
extern int64 gs_check_index(Relation table, Relation index, bool against_table);

#endif
