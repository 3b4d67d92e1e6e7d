/*
 * The literal kernel: finds the rows that contain one short needle.
 *
 * A warp reads 512 consecutive bytes at a time, whatever rows they belong to, and tests every
 * position against the needle's first four bytes in registers.  Rows are worked out only where a
 * whole needle is found.
 */
#include "needle.cuh"

namespace gpustr
{
namespace
{

constexpr int kBlockSize = 256;
constexpr int kStripBytes = kWarpSize * kGroupBytes;
constexpr int kStripsInFlight = 4;
constexpr int kTileBytes = kStripsInFlight * kStripBytes;

static_assert(kStripBytes % GS_MARK_BYTES == 0, "a strip starts at a mark");
static_assert(kTileBytes + 2 * GS_LITERAL_MAX <= GS_COLUMN_PADDING, "tiles overrun the text");

__device__ uint32_t
sum_of_lower_lanes(uint32_t value)
{
    uint32_t lane = threadIdx.x % kWarpSize;
    uint32_t sum = value;

#pragma unroll
    for (uint32_t distance = 1; distance < kWarpSize; distance *= 2)
    {
        uint32_t lower = __shfl_up_sync(kWholeWarp, sum, distance);

        if (lane >= distance)
            sum += lower;
    }
    return sum - value;
}

/* The whole warp calls this, each lane with its group and the word that follows. */
__device__ void
search_strip(const Needle &needle, const GsOutput &output, const GsColumn &column,
             uint64_t position, uint4 group, uint32_t next, ResultWriter &writer)
{
    uint32_t candidates = needle.candidates(group, next);

    if (!__any_sync(kWholeWarp, candidates != 0))
        return;

    uint64_t strip = position / kStripBytes * kStripBytes;

    if (strip >= column.size)
        return;

    uint32_t row = __ldg(column.marks + strip / GS_MARK_BYTES);
    uint32_t terminators = zero_mask(group);

    row += sum_of_lower_lanes(__popc(terminators));
    for (; candidates != 0; candidates &= candidates - 1)
    {
        int offset = __ffs(static_cast<int>(candidates)) - 1;

        if (needle.rest_matches(column.text, position + offset))
            writer.add(row + bits_below(terminators, offset), output);
    }
}

__global__ void
__launch_bounds__(kBlockSize)
    find_literal(const Needle needle, const GsOutput output, const Batches batches)
{
    const Batch &batch = batches.mine();
    const GsColumn column = batch.column;
    ResultWriter writer(batch);

    for (uint64_t tile = thread_index() / kWarpSize * kTileBytes; tile < column.size;
         tile += thread_count() / kWarpSize * kTileBytes)
    {
        uint64_t first = tile + static_cast<uint64_t>(threadIdx.x % kWarpSize) * kGroupBytes;
        uint4 groups[kStripsInFlight];
        uint32_t next[kStripsInFlight];

#pragma unroll
        for (uint64_t i = 0; i < kStripsInFlight; i++)
        {
            const uint8_t *bytes = column.text + first + i * kStripBytes;

            groups[i] = __ldg(reinterpret_cast<const uint4 *>(bytes));
            next[i] = __ldg(reinterpret_cast<const uint32_t *>(bytes + kGroupBytes));
        }
#pragma unroll
        for (uint64_t i = 0; i < kStripsInFlight; i++)
            search_strip(needle, output, column, first + i * kStripBytes, groups[i], next[i],
                         writer);
    }
    writer.finish();
}

} // namespace

cudaError_t
launch_literal(const GsLiteral &literal, const Batches &batches, cudaStream_t stream)
{
    dim3 grid;
    uint64_t threads = gs_divide_up(batches.largest_size, kTileBytes) * kWarpSize;

    GS_TRY(resident_grid(find_literal, threads, batches.count, kBlockSize, 0, &grid));
    find_literal<<<grid, kBlockSize, 0, stream>>>(Needle(literal.bytes, literal.length),
                                                  literal.output, batches);
    return cudaGetLastError();
}

} // namespace gpustr
