/*
 * Takes in the output of a job.
 *
 * For groups, the engines put a row into a cell only if its page is all-visible, and list any other
 * row that passes.  We ask the heap which of those are visible, visiting each page once and reading
 * no values, and then run the panel again on just the rows that are.
 */
#include "postgres.h"

#include "panel/run/top.h"
#include "panel/run/visible.h"

/* When a piece's output overflows, it is tried with this many times fewer rows. */
#define SHRINKING 4

void
gs_panel_count_job(GsPanelScan *scan, const GsPiece *pieces, int npieces, GsEngine engine)
{
    uint64 rows = 0;
    uint64 bytes = 0;

    for (const GsPiece *piece = pieces; piece < pieces + npieces; piece++)
    {
        rows += piece->reached - piece->first;
        bytes += piece->reached > piece->first ? piece->bytes : 0;
    }
    scan->counters[GS_PANEL_JOBS + engine] += rows > 0;
    gs_count(engine, GS_BATCHES, rows > 0);
    gs_count(engine, GS_ROWS, rows);
    gs_count(engine, GS_BYTES, bytes);
}

static void
queue_listed(GsPanelScan *scan, const GsPiece *pieces, const GsListedRow *row)
{
    gs_panel_queue_row(
        scan, (GsRowRef){row->tid, pieces[row->part].table, (row->flags & GS_ROW_UNDECIDED) != 0});
}

/* Queues the undecided rows, and returns how many of the others, now in "rows", are visible. */
static uint64
find_visible(GsPanelScan *scan, const GsPiece *pieces, const GsPanelOutput *output,
             GsListedRow *rows)
{
    const GsListedRow *listed = (const GsListedRow *) output->list;
    uint64 count = 0;

    for (uint64 i = 0; i < output->totals.listed; i++)
        if (listed[i].flags == GS_ROW_UNSEEN)
            rows[count++] = listed[i];
        else
            queue_listed(scan, pieces, &listed[i]);
    scan->counters[GS_PANEL_HEAP_FETCHES] += count;

    /* The output's list has been read, so its memory can serve as scratch space. */
    return gs_keep_visible(scan, pieces, rows, count, (GsListedRow *) output->list);
}

/*
 * For each piece that has some of these rows, makes a copy that skips all its other rows, and takes
 * these as visible.  Changes each row's "part" to the number of that copy, and returns how many
 * copies there are.
 */
static int
select_rows(const GsPiece *pieces, GsListedRow *rows, uint64 nrows, GsPiece *selected)
{
    int count = 0;
    int source = -1;
    uint8 *skips = NULL;

    for (GsListedRow *row = rows; row < rows + nrows; row++)
    {
        if (row->part != source)
        {
            GsPiece *piece = &selected[count++];

            source = row->part;
            *piece = pieces[source];
            piece->end = piece->least_rows = piece->reached;
            piece->is_all_visible = true;
            piece->first_skip_bit = 0;
            skips = palloc(gs_divide_up(piece->end, 8));
            piece->skips = memset(skips, 0xFF, gs_divide_up(piece->end, 8));
        }
        skips[row->row / 8] &= ~(1 << row->row % 8);
        row->part = count - 1;
    }
    return count;
}

/*
 * Runs the panel again on rows that were found visible.  If a segment has left the GPU meanwhile,
 * or the output overflows, the rows are fetched from the heap instead.
 */
static void
run_visible(GsPanelScan *scan, GsPanelRunner *runner, GsEngine engine, const GsPiece *pieces,
            int npieces, GsListedRow *rows, uint64 nrows)
{
    GsPiece *selected = palloc(sizeof(GsPiece) * npieces);
    int count = select_rows(pieces, rows, nrows, selected);
    GsPanelOutput output;

    gs_panel_runner_submit(runner, engine, selected, count, NULL);

    bool has_output = gs_panel_runner_finish(runner, &output) && output.totals.overflows == 0;

    if (has_output)
    {
        (void) gs_cell_table_add(scan->cells, &output);
        for (uint64 i = 0; i < output.totals.listed; i++)
            queue_listed(scan, selected, (const GsListedRow *) output.list + i);
    }
    for (const GsListedRow *row = rows; row < rows + nrows; row++)
        if (!has_output || row->row >= selected[row->part].reached)
            queue_listed(scan, selected, row);
    for (int i = 0; i < count; i++)
        pfree((void *) selected[i].skips);
    pfree(selected);
}

uint64
gs_panel_take_output(GsPanelScan *scan, GsPanelRunner *runner, GsPiece *pieces, int npieces,
                     GsPanelOutput output)
{
    uint64 passed = output.totals.listed;

    Assert(output.totals.overflows == 0);
    gs_panel_count_job(scan, pieces, npieces, output.engine);
    if (scan->top)
        gs_top_add(scan, pieces, &output);
    else if (!scan->cells)
        for (uint64 i = 0; i < output.totals.listed; i++)
            queue_listed(scan, pieces,
                         (const GsListedRow *) (output.list +
                                                i * gs_listed_row_size(scan->compiled->panel)));
    else
    {
        GsListedRow *rows = palloc(sizeof(GsListedRow) * output.totals.listed);
        uint64 nvisible = find_visible(scan, pieces, &output, rows);

        passed += gs_cell_table_add(scan->cells, &output);
        if (nvisible > 0)
            run_visible(scan, runner, output.engine, pieces, npieces, rows, nvisible);
        pfree(rows);
    }
    return passed;
}

uint64
gs_panel_finish_piece(GsPanelScan *scan, GsPanelRunner *runner, GsPiece *piece)
{
    uint32 end = piece->end;
    uint32 at_once = end - piece->first;
    uint64 passed = 0;

    for (;;)
    {
        GsPanelOutput output;

        (void) gs_panel_runner_finish(runner, &output);
        if (output.totals.overflows == 0)
        {
            passed += gs_panel_take_output(scan, runner, piece, 1, output);
            piece->first = piece->end;
            piece->bytes = 0;
        }
        else if (at_once > 1)
            at_once = gs_divide_up(at_once, SHRINKING);
        else
            (void) gs_panel_runner_grow(runner, true);
        if (piece->first == end)
            return passed;
        piece->end = Min(piece->first + at_once, end);
        gs_panel_runner_submit(runner, output.engine, piece, 1, gs_top_bound(scan));
    }
}
