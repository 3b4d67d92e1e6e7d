/*
 * Shares a huge row among warps, when the automaton has a long memory.  long_memory.cu would give
 * all of it to one.
 *
 * 1. map_pieces finds, for each piece that lies wholly inside the row, the state at its end for
 *    every state at its start.  Most of those runs merge within a few bytes, and only the
 *    survivors cross the piece.
 * 2. join_pieces follows the maps along each row, which gives every piece its true first state.
 * 3. replay_pieces runs each piece from that state and reports the matches.
 *
 * All three return at once unless the automaton kernel stalled.
 */
#include <algorithm>

#include "dfa.cuh"

namespace gpustr
{
namespace
{

constexpr int kBlockSize = 128;
constexpr int kMergeBytes = 64;
constexpr uint64_t kMinPieceBytes = 8192;

/* One warp reads this much in about the time that a thread takes over a piece. */
constexpr uint64_t kMinHugeBytes = uint64_t{1} << 20;

/* Pieces grow with the automaton, so that their two tables take an eighth of the text at most. */
constexpr uint64_t kPieceBytesPerState = 2 * sizeof(uint16_t) * 8;

constexpr uint16_t kUnreached = GS_STATES_MAX;

/* Piece i has entry[i]; if it is interior, also nstates cells of "exits" and of "survivors". */
struct Tables
{
    uint16_t *entry;
    uint16_t *exits;
    uint16_t *survivors;

    __device__ Tables(const Dfa &dfa, const Batch &batch, const Pieces &pieces)
        : entry(static_cast<uint16_t *>(batch.scratch)),
          exits(entry + batch.column.size / pieces.bytes + 1),
          survivors(exits + batch.column.size / pieces.bytes * dfa.nstates)
    {
    }
};

/* One warp for each piece. */
__global__ void
map_pieces(const Dfa dfa, const Batches batches, const Pieces pieces)
{
    if (batches.state->has_stalled == 0)
        return;

    const Batch &batch = batches.mine();
    const GsColumn &column = batch.column;
    const Tables tables(dfa, batch, pieces);
    uint64_t piece = thread_index() / kWarpSize;
    uint32_t lane = threadIdx.x % kWarpSize;

    if (!pieces.is_interior(column, piece * pieces.bytes))
        return;

    const uint8_t *text = column.text + piece * pieces.bytes;
    uint16_t *exits = tables.exits + piece * dfa.nstates;
    uint16_t *survivors = tables.survivors + piece * dfa.nstates;

    for (uint32_t state = lane; state < dfa.nstates; state += kWarpSize)
    {
        exits[state] = dfa.run_silently(state, text, text + kMergeBytes);
        survivors[state] = kUnreached;
    }
    __syncwarp();
    for (uint32_t state = lane; state < dfa.nstates; state += kWarpSize)
        survivors[exits[state]] = 0;
    __syncwarp();
    for (uint32_t state = lane; state < dfa.nstates; state += kWarpSize)
        if (survivors[state] != kUnreached)
            survivors[state] = dfa.run_silently(state, text + kMergeBytes, text + pieces.bytes);
    __syncwarp();
    for (uint32_t state = lane; state < dfa.nstates; state += kWarpSize)
        exits[state] = survivors[exits[state]];
}

/* One thread for each piece; the first of each run of interior pieces walks the run. */
__global__ void
join_pieces(const Dfa dfa, const Batches batches, const Pieces pieces)
{
    if (batches.state->has_stalled == 0)
        return;

    const Batch &batch = batches.mine();
    const GsColumn &column = batch.column;
    const Tables tables(dfa, batch, pieces);
    uint64_t piece = thread_index();
    uint64_t position = piece * pieces.bytes;
    uint32_t state = dfa.start;

    if (!pieces.is_interior(column, position))
        return;
    if (piece > 0)
    {
        if (pieces.is_interior(column, position - pieces.bytes))
            return;

        /* The piece before holds a terminator, so the state it starts in is forgotten. */
        state =
            dfa.run_silently(state, column.text + position - pieces.bytes, column.text + position);
    }

    /* The row is known to be huge, so the rest of is_interior need not slow this long walk. */
    for (; pieces.is_inside_row(column, piece * pieces.bytes); piece++)
    {
        tables.entry[piece] = state;
        state = tables.exits[piece * dfa.nstates + state];
    }
    tables.entry[piece] = state;
}

/* One thread for each piece that is interior or follows an interior one. */
__global__ void
replay_pieces(const Dfa dfa, const Batches batches, const Pieces pieces)
{
    if (batches.state->has_stalled == 0)
        return;

    const Batch &batch = batches.mine();
    const GsColumn &column = batch.column;
    const Tables tables(dfa, batch, pieces);
    uint64_t piece = thread_index();
    uint64_t position = piece * pieces.bytes;

    if (position >= column.size ||
        !(pieces.is_interior(column, position) ||
          (piece > 0 && pieces.is_interior(column, position - pieces.bytes))))
        return;

    uint64_t end = min(position + pieces.bytes, column.size);
    uint32_t long_row = column.marks[position / GS_MARK_BYTES];
    uint32_t state = tables.entry[piece];
    ResultWriter writer(batch);
    const auto report = [&](uint32_t found, uint32_t row) { dfa.report(found, row, writer); };

    for (uint32_t row = long_row; position < end && row == long_row; position++)
        dfa.advance(column.text + position, state, row, report);
    writer.finish();
}

} // namespace

uint64_t
scratch_size(uint64_t text_size, uint64_t longest_row)
{
    uint64_t entries = (text_size / kMinPieceBytes + 1) * sizeof(uint16_t);

    return longest_row < kMinHugeBytes ? 0 : gs_align_up(entries + text_size / 8, GS_JOB_ALIGN);
}

Pieces
plan_pieces(uint32_t nstates)
{
    uint64_t bytes = kMinPieceBytes;

    while (bytes < nstates * kPieceBytesPerState)
        bytes *= 2;
    return Pieces{bytes, std::max(bytes, kMinHugeBytes)};
}

cudaError_t
launch_long_rows(const Dfa &dfa, const Batches &batches, const Pieces &pieces, cudaStream_t stream)
{
    uint64_t most = batches.largest_size / pieces.bytes + 1;
    dim3 warp_each(static_cast<unsigned>(gs_divide_up(most * kWarpSize, kBlockSize)),
                   batches.count);
    dim3 thread_each(static_cast<unsigned>(gs_divide_up(most, kWarpSize)), batches.count);

    map_pieces<<<warp_each, kBlockSize, 0, stream>>>(dfa, batches, pieces);
    join_pieces<<<thread_each, kWarpSize, 0, stream>>>(dfa, batches, pieces);
    replay_pieces<<<thread_each, kWarpSize, 0, stream>>>(dfa, batches, pieces);
    return cudaGetLastError();
}

} // namespace gpustr
