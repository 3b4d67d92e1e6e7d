/* What device.cu, panel.cu and the panels' kernels share. */
#ifndef GS_PANEL_CUH
#define GS_PANEL_CUH

#include "engine/view.h"
#include "mirror.cuh"
#include "places.cuh"

namespace gpustr
{

/* How far a job's output has got.  It starts as zeros. */
struct OutputCounts
{
    uint32_t cells; /* these two are the counts of the PlaceTables */
    uint32_t strings;
    unsigned long long string_bytes;
    unsigned long long listed;
    uint32_t overflows;
};

/* A job's output is made in the mirror, at the offsets that it will have in the host's buffer. */
struct PanelOutput
{
    const GsPanel *panel; /* the device's copy */
    GsPanelJob job;
    uint8_t *buffer;
    OutputCounts *counts;
    PlaceTable<Scope::kCard> cells;   /* a place is a cell's number */
    PlaceTable<Scope::kCard> strings; /* a place is a string's offset, and so its key */
};

/* A GsPanelTarget on the device. */
struct Part
{
    const GsView *views;
    GsRowSpan span;
    uint32_t number;
    uint32_t first_block; /* in the grid; its thread blocks end where the next part's begin */
};

/* The parts of one launch. */
struct Parts
{
    const Part *list; /* on the device */
    uint32_t count;
    uint32_t rows_per_block;
    uint32_t blocks;
};

/* Parts.rows_per_block, for so many rows in all. */
cudaError_t plan_rows_per_block(const GsPanel &panel, uint64_t rows, uint32_t *rows_per_block);

/* "panel" is the host's copy. */
cudaError_t launch_panel_rows(const GsPanel &panel, const PanelOutput &output, const Parts &parts,
                              cudaStream_t stream);

/* Writes the totals to the host, and the output too unless "host_buffer" is null. */
cudaError_t launch_panel_export(const PanelOutput &output, char *host_buffer,
                                GsPanelTotals *host_totals, cudaStream_t stream);

/* The scratch memory of a panel is this much and then its workspace. */
uint64_t panel_overhead();

uint64_t panel_workspace_for(const GsPanel *panel, const GsPlacedImage *images);

/* GsDevice.run_panel.  The mirror has the panel. */
cudaError_t run_panel_slice(const GsMirror &mirror, const GsPanel *panel, const GsPanelJob &job,
                            const GsPanelSlice &slice, GsTurn *turn, cudaStream_t stream,
                            GsPanelTotals *totals);

} // namespace gpustr

#endif
