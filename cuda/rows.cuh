/* Finding terminators in registers, and writing rows' results. */
#ifndef GS_ROWS_CUH
#define GS_ROWS_CUH

#include "kernels.cuh"

namespace gpustr
{

/* The bytes of one vector load. */
constexpr int kGroupBytes = 16;

/* 0x80 in each byte that is zero. */
__device__ inline uint32_t
zero_flags(uint32_t word)
{
    return ~(((word & 0x7F7F7F7FU) + 0x7F7F7F7FU) | word) & 0x80808080U;
}

/* Bit i is set where byte i of the group is zero. */
__device__ inline uint32_t
zero_mask(uint4 group)
{
    constexpr uint32_t low_weights = 0x08040201U;
    constexpr uint32_t high_weights = 0x80402010U;
    uint32_t low =
        __dp4a(zero_flags(group.x), low_weights, __dp4a(zero_flags(group.y), high_weights, 0U));
    uint32_t high =
        __dp4a(zero_flags(group.z), low_weights, __dp4a(zero_flags(group.w), high_weights, 0U));

    return low >> 7 | high << 1;
}

__device__ inline uint32_t
bits_below(uint32_t mask, int position)
{
    return __popc(mask & ((1U << position) - 1));
}

/* Where a row starts.  Stays inside the text, whatever the marks say. */
__device__ inline const uint8_t *
row_start(const GsColumn &column, uint32_t row)
{
    if (row == 0)
        return column.text;

    uint64_t mark = gs_column_mark_before(&column, row);
    uint32_t to_pass = row - __ldg(column.marks + mark);
    uint64_t end = min((mark + 1) * GS_MARK_BYTES, column.size);

    for (uint64_t position = mark * GS_MARK_BYTES; position < end; position += kGroupBytes)
    {
        uint32_t terminators =
            zero_mask(__ldg(reinterpret_cast<const uint4 *>(column.text + position)));

        if (to_pass <= __popc(terminators))
            return column.text + min(position + __fns(terminators, 0, to_pass) + 1, column.size);
        to_pass -= __popc(terminators);
    }
    return column.text + column.size;
}

/*
 * Bit i says whether the warp's row i has a result that is not blank.  Every lane must call this,
 * with the same arguments: "results" is that of the first of "rows", which are 32 at most.
 */
__device__ inline uint32_t
present_rows(const uint32_t *results, uint32_t row_words, uint32_t rows)
{
    uint32_t present = 0;

#pragma unroll 4
    for (uint32_t word = threadIdx.x % kWarpSize; word < rows * row_words; word += kWarpSize)
        if (results[word] != 0)
            present |= 1U << (word / row_words);
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
        present |= __shfl_xor_sync(~0U, present, distance);
    return present;
}

/* Merges a thread's consecutive outputs to one word into a single atomic. */
class ResultWriter
{
public:
    __device__ explicit ResultWriter(const Batch &batch) : batch_(batch)
    {
    }

    __device__ void add(uint32_t row, const GsOutput &output)
    {
        /* Kernels read on into the padding, whose matches have rows past the last. */
        if (row >= batch_.column.rows)
            return;

        uint64_t bit = static_cast<uint64_t>(row) * batch_.row_bits;
        uint32_t *word = batch_.results + bit / 32 + output.word;
        uint32_t value = output.value << (bit % 32);

        if (word != word_)
        {
            flush();
            word_ = word;
            keep_max_ = output.keep_max != 0;
        }
        value_ = merged(value_, value);
    }

    /*
     * Writes the last word.  All the threads in a long row hold the same one, so this reads it
     * first, and skips the contended atomic if that would change nothing.
     */
    __device__ void finish()
    {
        if (word_ != nullptr)
        {
            uint32_t seen = *static_cast<volatile uint32_t *>(word_);

            if (merged(seen, value_) != seen)
                flush();
        }
    }

private:
    __device__ uint32_t merged(uint32_t a, uint32_t b) const
    {
        return keep_max_ ? max(a, b) : a | b;
    }

    __device__ void flush()
    {
        if (value_ == 0)
            return;
        if (keep_max_)
            atomicMax(word_, value_);
        else
            atomicOr(word_, value_);
        value_ = 0;
    }

    const Batch &batch_;
    uint32_t *word_ = nullptr;
    uint32_t value_ = 0;
    bool keep_max_ = false;
};

} // namespace gpustr

#endif
