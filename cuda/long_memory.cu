/*
 * The automaton kernel for patterns with a long memory, such as '%a%b%', in long rows.
 *
 * The text is divided into "spans" of equal size, which have nothing to do with a regex's spans.  A
 * warp takes the rows that start in one, and reads them in order, a "tile" of 32 chunks at a time.
 * So it knows the state in which a tile begins.  Such a pattern seldom changes what it remembers,
 * so a lane guesses its own first state by running from the tile's over the few bytes before its
 * chunk.
 *
 * A lane is "broken" if it did not begin in the state in which the lane before it ended.  It then
 * runs again from that state, and the lanes after it in its row guess again from there.  The first
 * broken lane is always right the next time, so a tile takes 32 rounds at most, and when none is
 * broken every run is the true one.  For '%a%b%' it takes a second round if a row's first "a" is
 * in the tile, and otherwise one.
 *
 * A run from a wrong guess can find false matches, until its first row ends.  So a lane holds that
 * row's matches back until no lane is broken.
 *
 * The interior pieces of huge rows, and what follows them in those rows, are left to long_rows.cu.
 */
#include "chunk.cuh"

namespace gpustr
{
namespace
{

/*
 * On average a span's last tile is half empty, so long spans waste less.  But a small batch needs
 * short ones to occupy the card.
 */
constexpr uint32_t kSpanChunksMin = kWarpSize;
constexpr uint32_t kSpanChunksMax = 8 * kWarpSize;
constexpr uint32_t kSpansPerWarp = 8;

/*
 * A state can also depend on more of the latest bytes than a guess reads, and then guessing again
 * spoils lanes that were right.  So one round in this many only mends the broken ones.
 */
constexpr uint32_t kRoundsPerMending = 3;

/* For the match that a lane holds back, in place of its state: none, or more than one. */
constexpr uint32_t kNoState = GS_STATES_MAX;
constexpr uint32_t kSeveralStates = kNoState + 1;

/* The state at a chunk, if the automaton was in "earlier" a group before. */
__device__ uint32_t
guess_from(const Dfa &dfa, uint32_t earlier, const uint8_t *chunk)
{
    const uint4 group = __ldg(reinterpret_cast<const uint4 *>(chunk) - 1);
    uint32_t state = earlier;

    if (dfa.pages != nullptr && high_bits(group) != 0)
        return dfa.run_silently(state, chunk - kGroupBytes, chunk);
#pragma unroll
    for (int i = 0; i < kGroupBytes; i++)
        state = step_in_group(dfa, state, group, i);
    return state;
}

/*
 * Runs a tile from "state", and returns the state after it.  Every lane must call this, but only
 * the first few may be active, and "chunk" and "first_row" mean nothing for the others.
 */
__device__ uint32_t
run_tile(const Dfa &dfa, const uint8_t *chunk, uint32_t first_row, bool is_active, uint32_t state,
         ResultWriter &writer)
{
    const uint32_t lane = threadIdx.x % kWarpSize;
    const bool is_in_first_row = first_row == __shfl_sync(kWholeWarp, first_row, 0);
    uint32_t entry = state;
    uint32_t exit = state;
    uint32_t held = kNoState;
    bool must_run = is_active;
    bool is_settled = false;
    const auto report = [&](uint32_t found, uint32_t row)
    {
        if (is_settled || row != first_row)
            dfa.report(found, row, writer);
        else
            held = held == kNoState || held == found ? found : kSeveralStates;
    };

    if (is_active && lane > 0)
        entry = guess_from(dfa, is_in_first_row ? state : dfa.neutral, chunk);
    for (uint32_t round = 1; __any_sync(kWholeWarp, must_run); round++)
    {
        if (must_run)
        {
            uint32_t row = first_row;

            exit = entry;
            held = kNoState;
            run_chunk(dfa, chunk, exit, row, report);
        }

        const uint32_t before = __shfl_up_sync(kWholeWarp, exit, 1);
        const uint32_t broken = __ballot_sync(kWholeWarp, is_active && lane > 0 && entry != before);

        /* A lane holds back only one state.  If it met others, it runs once more to report them. */
        if (broken == 0)
        {
            is_settled = true;
            must_run = held == kSeveralStates;
            continue;
        }

        /* The nearest broken lane, counting this one; -1 if there is none. */
        const int leader = 31 - __clz(static_cast<int>(broken & ((2U << lane) - 1)));
        const uint32_t leader_entry = __shfl_sync(kWholeWarp, before, max(leader, 0));
        const uint32_t leader_row = __shfl_sync(kWholeWarp, first_row, max(leader, 0));
        const uint32_t last_entry = entry;

        if (leader == static_cast<int>(lane))
            entry = before;
        else if (is_active && leader >= 0 && leader_row == first_row &&
                 round % kRoundsPerMending != 0)
            entry = guess_from(dfa, leader_entry, chunk);
        must_run = entry != last_entry;
    }
    if (held != kNoState)
        dfa.report(held, first_row, writer);
    return __shfl_sync(kWholeWarp, exit, kWarpSize - 1);
}

/* Whether a row ends in this chunk, which may be past the text. */
__device__ bool
ends_row(const GsColumn &column, uint64_t chunk)
{
    return chunk * kChunkBytes < column.size &&
           __ldg(column.marks + chunk) != __ldg(column.marks + chunk + 1);
}

/* The first of these chunks in which a row ends, or else "end".  Every lane must call this. */
__device__ uint64_t
find_row_end(const GsColumn &column, uint64_t first, uint64_t end)
{
    for (; first < end; first += kWarpSize)
    {
        uint32_t found =
            __ballot_sync(kWholeWarp, ends_row(column, first + threadIdx.x % kWarpSize));

        if (found != 0)
            return first + gs_lowest_bit(found);
    }
    return end;
}

/*
 * Runs from the first chunk of the span in which a row ends, through the first such chunk after the
 * span.  The first chunk is run from the neutral state, so the run is right from that row's end on.
 * The text before it is another span's job.
 */
__device__ void
run_span(const Dfa &dfa, const GsColumn &column, const Pieces &pieces, uint64_t first, uint64_t end,
         ResultWriter &writer)
{
    const uint32_t lane = threadIdx.x % kWarpSize;
    uint32_t state = first == 0 ? dfa.start : dfa.neutral;
    uint64_t chunk = first == 0 ? 0 : find_row_end(column, first, end);
    uint32_t stops = chunk < end ? 0 : 1;

    for (chunk += lane; stops == 0; chunk += kWarpSize)
    {
        const uint64_t position = chunk * kChunkBytes;
        const bool is_outside = position >= column.size || pieces.is_interior(column, position);

        stops = __ballot_sync(kWholeWarp, is_outside || (chunk >= end && ends_row(column, chunk)));

        const bool is_active = !is_outside && bits_below(stops, static_cast<int>(lane)) == 0;

        state = run_tile(dfa, column.text + position, is_active ? __ldg(column.marks + chunk) : 0,
                         is_active, state, writer);
    }
}

/*
 * A block has consecutive spans.  Its warps take the next one as they become free, since some spans
 * have much work and others none.
 */
template <bool kSharedTransitions>
__global__ void
__launch_bounds__(kChunkBlockSize, kChunkBlocksPerMultiprocessor)
    run_spans(Dfa dfa, const Batches batches, const Pieces pieces, uint32_t span_chunks)
{
    __shared__ uint32_t spans_drawn;

    if (batches.state->has_stalled == 0)
        return;

    const Batch &batch = batches.mine();
    const uint64_t nspans = gs_divide_up(batch.column.size, uint64_t{span_chunks} * kChunkBytes);
    const uint64_t first = nspans * blockIdx.x / gridDim.x;
    const auto count = static_cast<uint32_t>(nspans * (blockIdx.x + 1) / gridDim.x - first);
    ResultWriter writer(batch);

    if (threadIdx.x == 0)
        spans_drawn = 0;
    share_tables<kSharedTransitions>(dfa);
    for (;;)
    {
        uint32_t span = threadIdx.x % kWarpSize == 0 ? atomicAdd(&spans_drawn, 1) : 0;

        span = __shfl_sync(kWholeWarp, span, 0);
        if (span >= count)
            break;
        run_span(dfa, batch.column, pieces, (first + span) * span_chunks,
                 (first + span + 1) * span_chunks, writer);
    }
    writer.finish();
}

} // namespace

cudaError_t
launch_long_memory(const Dfa &dfa, const Batches &batches, cudaStream_t stream)
{
    const Pieces pieces = plan_pieces(dfa.nstates);
    const uint64_t chunks = gs_divide_up(batches.largest_size, kChunkBytes);
    auto *kernel = shares_transitions(dfa) ? run_spans<true> : run_spans<false>;
    uint32_t span_chunks = kSpanChunksMax;
    dim3 grid;

    GS_TRY(resident_grid(kernel, chunks, batches.count, kChunkBlockSize, shared_tables_bytes(dfa),
                         &grid));

    const uint64_t warps = uint64_t{grid.x} * kChunkBlockSize / kWarpSize;

    while (span_chunks > kSpanChunksMin && chunks / span_chunks < warps * kSpansPerWarp)
        span_chunks /= 2;
    kernel<<<grid, kChunkBlockSize, shared_tables_bytes(dfa), stream>>>(dfa, batches, pieces,
                                                                        span_chunks);
    GS_TRY(cudaGetLastError());
    return batches.longest_row >= pieces.huge_bytes ? launch_long_rows(dfa, batches, pieces, stream)
                                                    : cudaSuccess;
}

} // namespace gpustr
