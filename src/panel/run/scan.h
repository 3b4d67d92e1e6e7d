/*
 * A panel while it runs.  Its tables are those of one query level: a table, or all the partitions
 * of one.  Each step runs the panel over some segments (segments.c) or a batch of heap rows
 * (stream.c), and takes in the output (output.c).  That leaves cells, winners for the top N, and
 * heap rows for the node to fetch.
 */
#ifndef GS_PANEL_SCAN_H
#define GS_PANEL_SCAN_H

#include "access/relscan.h"

#include "panel/compile/compile.h"
#include "panel/run/cells.h"

typedef struct GsPanelTable
{
    Relation heap;
    Relation index; /* NULL if the table is streamed */
    uint8 image_numbers[GS_PANEL_COLUMNS_MAX + 1];

    /* What parallel processes share: a bit for each slot that one has claimed, or a heap scan. */
    uint32 nslots;
    pg_atomic_uint32 *claims;
    ParallelTableScanDesc parallel_scan;
} GsPanelTable;

/*
 * A row that passed the filters, or may have.  If it comes from an index, its TID is the root of a
 * HOT chain.
 */
typedef struct GsRowRef
{
    int64 tid; /* see gs_tid_number */
    int32 table;
    bool is_undecided;
} GsRowRef;

typedef enum GsPanelCounter
{
    GS_PANEL_JOBS, /* one for each GsEngine */
    GS_PANEL_RESIDENT_SEGMENTS = GS_ENGINES,
    GS_PANEL_READ_SEGMENTS,
    GS_PANEL_SKIPPED_SEGMENTS,
    GS_PANEL_HEAP_FETCHES,
    GS_PANEL_RECHECKS,
    GS_PANEL_COUNTERS
} GsPanelCounter;

typedef struct GsPanelScan
{
    /* The node sets these.  Expressions read the columns of the table that the query names. */
    ScanState *node;
    const GsPanelShape *shape;
    List *leading; /* quals that a streamed row must pass before it joins a batch */
    Expr *limit;   /* of the top N; this and the offset may be NULL */
    Expr *offset;
    int ntables;
    GsPanelTable *tables;
    bool is_shared; /* by the processes of a parallel query */
    uint64 *counters;

    MemoryContext context;
    GsCompiledPanel *compiled; /* NULL until there are rows to run it on */
    GsCellTable *cells;
    struct GsTop *top;
    struct GsRowReader *reader;
    struct GsSegmentScan *segments;
    struct GsStream *stream;
    bool has_read_indexes;
    bool has_ended;

    /* The rows to fetch before the next step. */
    GsRowRef *rows;
    uint64 nrows;
    uint64 rows_room;
    uint64 next_row;
} GsPanelScan;

/* scan.c */

/* Evaluates the constants and compiles the panel, unless that has been done. */
extern void gs_panel_scan_bind(GsPanelScan *scan);

/* Sets has_ended if there was nothing left to do. */
extern void gs_panel_scan_step(GsPanelScan *scan);

/* Gives back its memory, pins and connections.  The next step starts over. */
extern void gs_panel_scan_reset(GsPanelScan *scan);

/* The expression as it reads a row of one of the tables. */
extern void *gs_panel_map_columns(const GsPanelScan *scan, int table, void *expression);

extern void gs_panel_queue_row(GsPanelScan *scan, GsRowRef row);

/* output.c */

/*
 * Takes in a finished job of these pieces, which has not overflowed.  Rows that were listed only
 * because their pages are not all-visible are checked in the heap, and the visible ones are run
 * again by the same runner.  Returns how many rows passed, or may have.
 */
extern uint64 gs_panel_take_output(GsPanelScan *scan, GsPanelRunner *runner, GsPiece *pieces,
                                   int npieces, GsPanelOutput output);

/*
 * The same for a piece that is not resident, and has been submitted.  If its output overflows, it
 * is run again in parts.
 */
extern uint64 gs_panel_finish_piece(GsPanelScan *scan, GsPanelRunner *runner, GsPiece *piece);

/* Adds a finished job to the statistics. */
extern void gs_panel_count_job(GsPanelScan *scan, const GsPiece *pieces, int npieces,
                               GsEngine engine);

/* segments.c and stream.c.  Each returns false once its kind of table is done. */
extern bool gs_step_through_segments(GsPanelScan *scan);
extern void gs_close_segments(GsPanelScan *scan);
extern bool gs_step_through_heaps(GsPanelScan *scan);
extern void gs_close_heaps(GsPanelScan *scan);

static inline ItemPointerData
gs_tid_of_number(int64 number)
{
    ItemPointerData tid;

    ItemPointerSet(&tid, (BlockNumber) (number >> 16), (OffsetNumber) number);
    return tid;
}

#endif
