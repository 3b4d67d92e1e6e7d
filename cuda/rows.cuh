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

    /* Every thread in a long row holds the same word, so look before queueing at it. */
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
