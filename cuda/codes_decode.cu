/*
 * Decodes coded columns into plain ones.
 *
 * 1. find_candidates notes the rows that a verifier would try, if only those are wanted.
 * 2. measure_marks adds up the text of each mark's codes.
 * 3. place_marks turns those sizes into offsets.
 * 4. write_marks copies the symbols.  A warp takes 32 codes and then divides their bytes among its
 *    lanes, so no lane waits for another's long symbol, and the stores are consecutive.
 */
#include "codes_kernels.cuh"

namespace gpustr
{
namespace
{

constexpr int kBlockSize = 256;
constexpr int kScanBlockSize = kWarpSize * kWarpSize;

static_assert(GS_SYMBOL_MAX < GS_MARK_BYTES, "a symbol holds at most one mark of the text");

__device__ uint32_t
lane_index()
{
    return threadIdx.x % kWarpSize;
}

__device__ uint32_t
sum_up_to_lane(uint32_t value)
{
#pragma unroll
    for (uint32_t distance = 1; distance < kWarpSize; distance *= 2)
    {
        uint32_t lower = __shfl_up_sync(kWholeWarp, value, distance);

        if (lane_index() >= distance)
            value += lower;
    }
    return value;
}

/* What one code adds to the text. */
struct Part
{
    uint32_t spelling; /* an offset into the spellings */
    uint32_t length;
    uint32_t row;
};

/* The whole warp calls this for consecutive codes.  "row" is the first one's, and is moved on. */
__device__ Part
read_part(const Decoding &decoding, bool only_candidates, uint32_t position, uint32_t &row)
{
    const GsCodedColumn &column = decoding.column;
    uint32_t code = gs_code_at(&column, position);
    GsSymbol symbol = gs_symbol(&column, code);
    uint32_t enders = __ballot_sync(kWholeWarp, gs_ends_row(&column, code));
    Part part{static_cast<uint32_t>(symbol.bytes - column.spellings), symbol.length,
              row + __popc(enders & ((1U << lane_index()) - 1))};

    row += __popc(enders);
    if (position >= column.header.ncodes || part.row >= column.header.rows)
        part.length = 0;
    else if (only_candidates && gs_result_word(decoding.candidates, 1, part.row, 0) == 0)
    {
        uint32_t kept = gs_ends_row(&column, code) ? min(part.length, 1U) : 0;

        part.spelling += part.length - kept;
        part.length = kept;
    }
    return part;
}

__global__ void
__launch_bounds__(kBlockSize)
    find_candidates(const Decoding *decodings, const Batch *plain, const GsVerifier *verifier)
{
    const Batch &batch = plain[blockIdx.y];
    const uint32_t rows = batch.column.rows;

    for (uint64_t row = thread_index(); row - lane_index() < rows; row += thread_count())
    {
        uint32_t candidates = __ballot_sync(
            kWholeWarp,
            row < rows && gs_has_candidates(verifier, batch.results + row * (batch.row_bits / 32)));

        if (lane_index() == 0)
            decodings[blockIdx.y].candidates[row / kWarpSize] = candidates;
    }
}

__global__ void
__launch_bounds__(kBlockSize) measure_marks(const Decoding *decodings, bool only_candidates)
{
    const Decoding decoding = decodings[blockIdx.y];

    for (uint32_t mark = thread_index() / kWarpSize; mark < gs_coded_marks(&decoding.column.header);
         mark += thread_count() / kWarpSize)
    {
        uint32_t row = decoding.column.marks[mark];
        uint32_t size = 0;

#pragma unroll
        for (uint32_t i = 0; i < GS_MARK_CODES; i += kWarpSize)
            size +=
                read_part(decoding, only_candidates, mark * GS_MARK_CODES + i + lane_index(), row)
                    .length;
        size = sum_up_to_lane(size);
        if (lane_index() == kWarpSize - 1)
            decoding.offsets[mark] = size;
    }
}

/*
 * A prefix sum of the marks' sizes, with one block for each batch.  Damaged codes may spell more
 * text than there is room for, and the excess is cut off.
 */
__global__ void
__launch_bounds__(kScanBlockSize) place_marks(const Decoding *decodings, Batch *plain)
{
    __shared__ uint32_t warp_sizes[kWarpSize];
    const Decoding decoding = decodings[blockIdx.x];
    const GsCodedHeader &header = decoding.column.header;
    const uint32_t warp = threadIdx.x / kWarpSize;
    uint32_t total = 0;

    for (uint32_t mark = threadIdx.x; mark - threadIdx.x < gs_coded_marks(&header);
         mark += kScanBlockSize)
    {
        uint32_t size = mark < gs_coded_marks(&header) ? decoding.offsets[mark] : 0;
        uint32_t end_in_warp = sum_up_to_lane(size);

        if (lane_index() == kWarpSize - 1)
            warp_sizes[warp] = end_in_warp;
        __syncthreads();

        uint32_t warp_ends = sum_up_to_lane(warp_sizes[lane_index()]);
        uint32_t warp_start = __shfl_sync(kWholeWarp, warp_ends, warp) - warp_sizes[warp];

        if (mark < gs_coded_marks(&header))
            decoding.offsets[mark] = total + warp_start + end_in_warp - size;
        total = min(total + __shfl_sync(kWholeWarp, warp_ends, kWarpSize - 1), header.text_size);
        __syncthreads();
    }
    if (threadIdx.x == 0)
    {
        plain[blockIdx.x].column.size = total;
        plain[blockIdx.x].column.marks[gs_mark_count(total) - 1] = header.rows;
    }
}

/* The first lane whose "end" is above the offset, or else the last. */
__device__ uint32_t
lane_of_byte(uint32_t end, uint32_t offset)
{
    uint32_t lane = 0;

#pragma unroll
    for (uint32_t half = kWarpSize / 2; half > 0; half /= 2)
        if (__shfl_sync(kWholeWarp, end, lane + half - 1) <= offset)
            lane += half;
    return lane;
}

/* Writes the warp's parts from "offset" on, and returns where they end. */
__device__ uint32_t
write_parts(const uint8_t *spellings, const GsColumn &text, Part part, uint32_t offset)
{
    const auto limit = static_cast<uint32_t>(text.size);
    const uint32_t end = offset + sum_up_to_lane(part.length);
    const uint32_t start = end - part.length;
    const uint32_t last_end = min(__shfl_sync(kWholeWarp, end, kWarpSize - 1), limit);
    const uint32_t mark = (start + GS_MARK_BYTES - 1) / GS_MARK_BYTES;

    if (mark * GS_MARK_BYTES < min(end, limit))
        text.marks[mark] = part.row;
    for (; offset < last_end; offset += kWarpSize)
    {
        uint32_t byte = offset + lane_index();
        uint32_t shift = __shfl_sync(kWholeWarp, part.spelling - start, lane_of_byte(end, byte));

        if (byte < last_end)
            text.text[byte] = __ldg(spellings + (byte + shift));
    }
    return last_end;
}

__global__ void
__launch_bounds__(kBlockSize)
    write_marks(const Decoding *decodings, const Batch *plain, bool only_candidates)
{
    const Decoding decoding = decodings[blockIdx.y];
    const GsColumn text = plain[blockIdx.y].column;

    for (uint32_t mark = thread_index() / kWarpSize; mark < gs_coded_marks(&decoding.column.header);
         mark += thread_count() / kWarpSize)
    {
        uint32_t row = decoding.column.marks[mark];
        uint32_t offset = decoding.offsets[mark];

        for (uint32_t i = 0; i < GS_MARK_CODES; i += kWarpSize)
        {
            Part part =
                read_part(decoding, only_candidates, mark * GS_MARK_CODES + i + lane_index(), row);

            offset = write_parts(decoding.column.spellings, text, part, offset);
        }
    }
}

} // namespace

cudaError_t
launch_decoding(const Decoding *decodings, Batch *plain, unsigned count, uint32_t most_codes,
                const GsVerifier *verifier, cudaStream_t stream)
{
    const bool only_candidates = verifier != nullptr;
    dim3 grid;

    GS_TRY(resident_grid(write_marks, gs_divide_up(most_codes, GS_MARK_CODES) * kWarpSize, count,
                         kBlockSize, 0, &grid));
    if (only_candidates)
        find_candidates<<<grid, kBlockSize, 0, stream>>>(decodings, plain, verifier);
    measure_marks<<<grid, kBlockSize, 0, stream>>>(decodings, only_candidates);
    place_marks<<<count, kScanBlockSize, 0, stream>>>(decodings, plain);
    write_marks<<<grid, kBlockSize, 0, stream>>>(decodings, plain, only_candidates);
    return cudaGetLastError();
}

} // namespace gpustr
