/* One process's part of an index build: copies the rows that it scans into frozen segments. */
#ifndef GS_COPIER_H
#define GS_COPIER_H

#include "nodes/execnodes.h"

#include "index/freezer.h"

typedef struct GsCopier
{
    Relation table;
    IndexInfo *info;
    GsIndex index;
    GsFreezer *freezer;
    MemoryContext row_context;
    uint32 affordable_pages; /* in a segment, with its share of maintenance_work_mem */
    BlockNumber next_block;  /* where its last scan ended */
    int64 entries;
    int64 published_entries;
    double table_rows;
} GsCopier;

/* What a sample of the table's blocks says about one of an index's first segments. */
typedef struct GsSegmentEstimate
{
    double blocks; /* of the table that fill it; infinite if the sample has no entry */
    double memory; /* that a copier needs for it, in bytes */
} GsSegmentEstimate;

/* The index must have its metapage. */
extern GsCopier *gs_copier_create(Relation table, Relation index, IndexInfo *info);
extern void gs_copier_destroy(GsCopier *copier);

/* Has it count on its share of the memory, where this many copiers run at once. */
extern void gs_copier_share_memory(GsCopier *copier, int processes);

/* Adds no entry. */
extern GsSegmentEstimate gs_copier_estimate(GsCopier *copier, BlockNumber table_blocks);

/* Copies the whole table, and reports its progress. */
extern void gs_copy_table(GsCopier *copier);

/* A segment spans only consecutive blocks, so skipping any ends the current one. */
extern void gs_copy_blocks(GsCopier *copier, GsExtent blocks);

/* Publishes the entries that are left. */
extern void gs_copier_flush(GsCopier *copier);

#endif
