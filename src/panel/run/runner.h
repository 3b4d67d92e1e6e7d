/*
 * Runs a panel over some pieces, each a segment or a batch: in the GPU server, or in this process.
 * For each job, call gs_panel_runner_room if its images are to be made in the runner's memory, then
 * gs_panel_runner_submit, and then gs_panel_runner_finish.
 */
#ifndef GS_PANEL_RUNNER_H
#define GS_PANEL_RUNNER_H

#include "utils/relcache.h"

#include "client/connection.h"
#include "client/shared.h"

/* The most indexes that one job's pieces can come from. */
#define GS_JOB_TABLES_MAX 64

typedef struct GsPiece
{
    int table;
    uint32 first; /* the rows to run */
    uint32 end;
    uint64 bytes; /* for the statistics */

    /* The panel's columns and then the TIDs; NULL if they are resident, and so known by name. */
    const GsPlacedImage *images;
    Relation index;
    GsSegmentName name;
    const uint8 *image_numbers;
    uint32 expanded;   /* see gs_image_name */
    uint32 least_rows; /* see GsPanelPart */

    const uint8 *skips; /* may be NULL; see GsRowSpan */
    uint32 first_skip_bit;

    /* Unless all rows are visible, the heap's whole visibility map and the blocks that matter. */
    bool is_all_visible;
    GsVisibility map;
    uint32 first_block;
    uint32 last_block;

    /* Set by finishing. */
    uint64 missing; /* see GsPanelPart */
    uint32 reached; /* the rows from "first" up to here were run */
} GsPiece;

/* It lasts until the runner's next job. */
typedef struct GsPanelOutput
{
    GsPanelTotals totals;
    const int64 *cells;
    const char *strings;
    char *list;
    GsEngine engine;
} GsPanelOutput;

typedef struct GsPanelRunner GsPanelRunner;

/* It lives in the current memory context, and closes its connection when that goes. */
extern GsPanelRunner *gs_panel_runner_create(const GsPanel *panel, bool is_for_batches);

/*
 * One for each of the panel's columns.  A column with no program gets one that no summary meets, so
 * that none of its codes are read.
 */
extern const GsRequirement *gs_panel_runner_requirements(GsPanelRunner *runner);

/* Makes later connections ask for this much room for coded images; see gs_decoding_workspace. */
extern void gs_panel_runner_expect_codes(GsPanelRunner *runner, uint64 workspace);

/*
 * Whether the GPU can be had, for jobs of up to "npieces" resident pieces, of up to "rows" rows
 * each.  Here and below, a failure is reported by gs_connection_give_up, which raises an error
 * under gpustr.engine = gpu.
 */
extern bool gs_panel_runner_connect(GsPanelRunner *runner, uint32 npieces, uint32 rows);

/*
 * Begins a new set of images, of up to so many rows, and gives memory for them.  Changes *engine to
 * GS_CPU if the GPU cannot be had.
 */
extern char *gs_panel_runner_room(GsPanelRunner *runner, GsEngine *engine, uint64 size,
                                  uint32 rows);

/*
 * The CPU takes only one piece, which must not be resident.  Of "bound", which may be NULL, only
 * has_bound and bound are used.  The pieces must last until the job is finished.
 */
extern void gs_panel_runner_submit(GsPanelRunner *runner, GsEngine engine, GsPiece *pieces,
                                   int npieces, const GsPanelJob *bound);

/*
 * False if the GPU failed to run resident pieces.  If it fails on a piece that is not resident, the
 * CPU runs that instead.
 */
extern bool gs_panel_runner_finish(GsPanelRunner *runner, GsPanelOutput *output);

/* Makes more room for output, after an overflow.  Without "insists" it does so only once. */
extern bool gs_panel_runner_grow(GsPanelRunner *runner, bool insists);

#endif
