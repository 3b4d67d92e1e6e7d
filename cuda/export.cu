/*
 * Sends wide results (engine/job.h) to the host.  With a bit for each of a thousand rules, they can
 * be larger than the text itself.  But few rows have any bit set, so the kernel writes only those
 * rows' results, straight into the host's buffer.
 */
#include "rows.cuh"

namespace gpustr
{
namespace
{

constexpr int kBlockSize = 128;

/* One warp for each 32 rows. */
__global__ void
export_results(const uint32_t *results, uint32_t row_words, uint32_t rows, uint32_t *host_results,
               uint8_t *host_presence)
{
    const uint32_t lane = threadIdx.x % kWarpSize;
    const uint64_t first = thread_index() - lane;

    if (first >= rows)
        return;

    uint32_t count = min(rows - static_cast<uint32_t>(first), kWarpSize);
    uint32_t present = present_rows(results + first * row_words, row_words, count);

    if (lane < count)
        host_presence[first + lane] = present >> lane & 1;
    for (; present != 0; present &= present - 1)
    {
        uint64_t start = (first + gs_lowest_bit(present)) * row_words;

        for (uint32_t word = lane; word < row_words; word += kWarpSize)
            host_results[start + word] = results[start + word];
    }
}

} // namespace

cudaError_t
launch_export(const uint32_t *results, uint32_t row_bits, uint32_t rows, uint32_t *host_results,
              uint8_t *host_presence, cudaStream_t stream)
{
    auto blocks = static_cast<unsigned>(gs_divide_up(rows, kBlockSize));

    export_results<<<blocks, kBlockSize, 0, stream>>>(results, row_bits / 32, rows, host_results,
                                                      host_presence);
    return cudaGetLastError();
}

} // namespace gpustr
