/*
 * Sends a panel's output to the host.  Only the card knows how much there is, so a kernel writes it
 * straight into the host's buffer, and the host has to wait just once.
 */
#include "panel.cuh"

namespace gpustr
{
namespace
{

/* Enough threads to keep the bus busy. */
constexpr int kBlockSize = 256;
constexpr int kBlocks = 32;

__device__ void
export_area(const PanelOutput &output, char *host_buffer, uint64_t offset, uint64_t size)
{
    const uint8_t *from = output.buffer + offset;
    char *to = host_buffer + offset;
    uint64_t whole = size / sizeof(uint4);
    uint64_t last = whole * sizeof(uint4) + thread_index();

    for (uint64_t i = thread_index(); i < whole; i += thread_count())
        reinterpret_cast<uint4 *>(to)[i] = reinterpret_cast<const uint4 *>(from)[i];
    if (last < size)
        to[last] = static_cast<char>(from[last]);
}

__global__ void
__launch_bounds__(kBlockSize) export_panel(const __grid_constant__ PanelOutput output,
                                           char *host_buffer, GsPanelTotals *host_totals)
{
    const OutputCounts counts = *output.counts;
    const GsPanelJob &job = output.job;

    if (thread_index() == 0)
        *host_totals = GsPanelTotals{min(counts.cells, output.cells.limit),
                                     gs_least(counts.string_bytes, job.strings_max), counts.listed,
                                     counts.overflows};
    if (host_buffer == nullptr || counts.overflows != 0)
        return;
    export_area(output, host_buffer, job.cells_offset, counts.cells * gs_cell_size(output.panel));
    export_area(output, host_buffer, job.strings_offset, counts.string_bytes);
    export_area(output, host_buffer, job.list_offset,
                counts.listed * gs_listed_row_size(output.panel));
}

} // namespace

cudaError_t
launch_panel_export(const PanelOutput &output, char *host_buffer, GsPanelTotals *host_totals,
                    cudaStream_t stream)
{
    export_panel<<<kBlocks, kBlockSize, 0, stream>>>(output, host_buffer, host_totals);
    return cudaGetLastError();
}

} // namespace gpustr
