/* Stepping a GsAutomaton on the device, and the contract between its kernels. */
#ifndef GS_DFA_CUH
#define GS_DFA_CUH

#include "rows.cuh"

namespace gpustr
{

/* An automaton's header and tables, passed to kernels by value. */
struct Dfa
{
    const uint8_t *byte_class;
    const uint16_t *transitions;
    const uint16_t *pages; /* null when no character needs decoding */
    const GsOutput *outputs;
    uint32_t nstates;
    uint32_t nclasses;
    uint32_t start;
    uint32_t neutral;
    uint32_t first_accepting;

    __device__ uint32_t class_at(const uint8_t *byte) const
    {
        uint32_t found = byte_class[__ldg(byte)];

        return found == GS_CLASS_DECODE ? gs_decode_class(pages, byte) : found;
    }

    __device__ uint32_t step(uint32_t state, uint32_t char_class) const
    {
        return transitions[state * nclasses + char_class];
    }

    __device__ uint32_t run_silently(uint32_t state, const uint8_t *from, const uint8_t *to) const
    {
        for (const uint8_t *byte = from; byte < to; byte++)
            state = step(state, class_at(byte));
        return state;
    }

    __device__ void report(uint32_t state, uint32_t row, ResultWriter &writer) const
    {
        uint32_t index = state - first_accepting;

        do
        {
            uint4 fields = __ldg(reinterpret_cast<const uint4 *>(outputs + index));

            writer.add(row, GsOutput{fields.x, fields.y, fields.z, 0});
            index = fields.w;
        } while (index != 0);
    }

    /* Takes one byte, reports a match there, and counts the row if the byte ends it. */
    template <typename Report>
    __device__ void advance(const uint8_t *byte, uint32_t &state, uint32_t &row,
                            Report report_match) const
    {
        state = step(state, class_at(byte));
        if (state >= first_accepting)
            report_match(state, row);
        row += __ldg(byte) == 0;
    }
};

/*
 * The text divided into equal pieces, for rows too long to leave to one warp.  A row is "huge" if
 * it covers an aligned stretch of huge_bytes.  Both sizes are powers of two.
 */
struct Pieces
{
    uint64_t bytes;
    uint64_t huge_bytes; /* at least "bytes" */

    /* Whether no row ends in the piece that starts at "first". */
    __device__ bool is_inside_row(const GsColumn &column, uint64_t first) const
    {
        return first + bytes <= column.size &&
               __ldg(column.marks + first / GS_MARK_BYTES) ==
                   __ldg(column.marks + (first + bytes) / GS_MARK_BYTES);
    }

    /* Whether the piece at "position" lies wholly inside one huge row. */
    __device__ bool is_interior(const GsColumn &column, uint64_t position) const
    {
        if (column.longest_row < huge_bytes || position >= column.size)
            return false;

        const uint32_t row = __ldg(column.marks + position / GS_MARK_BYTES);
        const auto is_covered = [&](uint64_t inside, uint64_t size)
        {
            uint64_t first = inside & ~(size - 1);

            return first + size <= column.size &&
                   __ldg(column.marks + first / GS_MARK_BYTES) == row &&
                   __ldg(column.marks + (first + size) / GS_MARK_BYTES) == row;
        };

        /* A huge row covers the aligned stretch that holds this position, or a neighbour of it. */
        return is_inside_row(column, position & ~(bytes - 1)) &&
               (is_covered(position, huge_bytes) || is_covered(position + huge_bytes, huge_bytes) ||
                (position >= huge_bytes && is_covered(position - huge_bytes, huge_bytes)));
    }
};

Pieces plan_pieces(uint32_t nstates);

/* Does nothing unless the automaton kernel has stalled.  Then it reruns all the text. */
cudaError_t launch_long_memory(const Dfa &dfa, const Batches &batches, cudaStream_t stream);

/* The part of that rerun which covers huge rows, from their first interior piece to their end. */
cudaError_t launch_long_rows(const Dfa &dfa, const Batches &batches, const Pieces &pieces,
                             cudaStream_t stream);

} // namespace gpustr

#endif
