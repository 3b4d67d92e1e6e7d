/*
 * What the processes of a parallel panel share: the counters, each table's claims or heap scan, and
 * the matchers.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/tableam.h"

#include "executor/panel/state.h"
#include "executor/shared_matchers.h"
#include "index/segment.h"

typedef struct SharedTable
{
    Size offset;
    uint32 nslots;
} SharedTable;

/* The tables' parts follow, and then the matchers, each MAXALIGNed. */
typedef struct GsSharedPanel
{
    pg_atomic_uint64 counters[GS_PANEL_COUNTERS];
    Size matchers_offset;
    Size size;
    SharedTable tables[FLEXIBLE_ARRAY_MEMBER];
} GsSharedPanel;

static Size
table_size(const GsPanelScan *scan, int table)
{
    if (scan->tables[table].index)
        return sizeof(pg_atomic_uint32) * gs_divide_up(scan->tables[table].nslots, 32);
    return table_parallelscan_estimate(scan->tables[table].heap, scan->node->ps.state->es_snapshot);
}

/* Returns the whole size.  Unless "shared" is NULL, sets its offsets and copies the matchers. */
static Size
lay_out(const GsPanelScan *scan, GsSharedPanel *shared)
{
    Size size = MAXALIGN(offsetof(GsSharedPanel, tables) + sizeof(SharedTable) * scan->ntables);

    for (int i = 0; i < scan->ntables; i++)
    {
        if (shared)
            shared->tables[i] = (SharedTable){size, scan->tables[i].nslots};
        size += MAXALIGN(table_size(scan, i));
    }
    if (shared)
        shared->matchers_offset = size;
    for (int i = 0; scan->compiled && i < list_length(scan->shape->columns); i++)
        size = gs_share_matcher(scan->compiled->matchers[i], shared, size);
    return size;
}

/*
 * The leader compiles the panel here, to share its matchers, unless all the tables are empty.
 * Compiling evaluates the constants, and a stock scan of an empty table would raise none of their
 * errors.
 */
Size
gs_panel_estimate_shared(CustomScanState *node, ParallelContext *parallel)
{
    GsPanelScan *scan = &((GsPanelState *) node)->scan;

    for (int i = 0; i < scan->ntables; i++)
        if (scan->tables[i].index)
            scan->tables[i].nslots = gs_index_open(scan->tables[i].index, NULL).meta.nslots;
    for (int i = 0; i < scan->ntables && !scan->compiled; i++)
        if (RelationGetNumberOfBlocks(scan->tables[i].heap) > 0)
            gs_panel_scan_bind(scan);
    return lay_out(scan, NULL);
}

static void
attach(GsPanelState *state, GsSharedPanel *shared)
{
    state->shared = shared;
    state->scan.is_shared = true;
    for (int i = 0; i < state->scan.ntables; i++)
    {
        GsPanelTable *table = &state->scan.tables[i];
        void *part = (char *) shared + shared->tables[i].offset;

        table->nslots = shared->tables[i].nslots;
        if (table->index)
            table->claims = part;
        else
            table->parallel_scan = part;
    }
}

static void
start_tables(const GsPanelScan *scan, bool is_again)
{
    for (int i = 0; i < scan->ntables; i++)
    {
        const GsPanelTable *table = &scan->tables[i];

        if (table->claims)
            for (uint32 word = 0; word < gs_divide_up(table->nslots, 32); word++)
                pg_atomic_init_u32(&table->claims[word], 0);
        else if (is_again)
            table_parallelscan_reinitialize(scan->tables[i].heap, table->parallel_scan);
        else
            table_parallelscan_initialize(scan->tables[i].heap, table->parallel_scan,
                                          scan->node->ps.state->es_snapshot);
    }
}

void
gs_panel_initialize_shared(CustomScanState *node, ParallelContext *parallel, void *memory)
{
    GsPanelState *state = (GsPanelState *) node;
    GsSharedPanel *shared = memory;

    for (int i = 0; i < GS_PANEL_COUNTERS; i++)
        pg_atomic_init_u64(&shared->counters[i], 0);
    shared->size = lay_out(&state->scan, shared);
    attach(state, shared);
    start_tables(&state->scan, false);
}

void
gs_panel_reinitialize_shared(CustomScanState *node, ParallelContext *parallel, void *memory)
{
    start_tables(&((GsPanelState *) node)->scan, true);
}

void
gs_panel_attach_shared(CustomScanState *node, shm_toc *toc, void *memory)
{
    GsSharedPanel *shared = memory;

    gs_adopt_matchers(shared, shared->matchers_offset, shared->size);
    attach((GsPanelState *) node, shared);
}

/* A worker gets here before the leader sees the end of its rows, unless the leader stops early. */
void
gs_panel_detach_shared(CustomScanState *node)
{
    GsPanelState *state = (GsPanelState *) node;

    for (int i = 0; state->shared && i < GS_PANEL_COUNTERS; i++)
    {
        if (IsParallelWorker())
            pg_atomic_fetch_add_u64(&state->shared->counters[i], (int64) state->counters[i]);
        else
            state->counters[i] += pg_atomic_read_u64(&state->shared->counters[i]);
    }
    state->shared = NULL;
}
