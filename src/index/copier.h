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

    /* The largest segment that fits its share of maintenance_work_mem. */
    uint32 affordable_pages;

    BlockNumber next_block; /* where its last scan ended */
    int64 entries;
    int64 published_entries;
    double table_rows;
} GsCopier;

/* An estimate, from a sample of the table, for a segment of gs_first_pages. */
typedef struct GsSegmentEstimate
{
    double blocks; /* the heap blocks that fill it; infinite if the sample has no entry */
    double memory; /* that a copier needs for it, in bytes */
} GsSegmentEstimate;

/* The index must have its metapage. */
extern GsCopier *gs_copier_create(Relation table, Relation index, IndexInfo *info);
extern void gs_copier_destroy(GsCopier *copier);

/* Limits its segments to what fits in memory when this many copiers run at once. */
extern void gs_copier_share_memory(GsCopier *copier, int processes);

/* Samples the table, and adds nothing to the index. */
extern GsSegmentEstimate gs_copier_estimate(GsCopier *copier, BlockNumber table_blocks);

/* Copies the whole table, and reports its progress. */
extern void gs_copy_table(GsCopier *copier);

/*
 * A segment covers consecutive heap blocks.  So unless these follow the last ones that were copied,
 * the current segment is ended first.
 */
extern void gs_copy_blocks(GsCopier *copier, GsExtent blocks);

/* Publishes the entries that are left. */
extern void gs_copier_flush(GsCopier *copier);

#endif
