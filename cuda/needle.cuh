/* Testing sixteen positions against a short needle, in registers. */
#ifndef GS_NEEDLE_CUH
#define GS_NEEDLE_CUH

#include "rows.cuh"

namespace gpustr
{

class Needle
{
public:
    Needle(const uint8_t *bytes, uint32_t length) : length_(length)
    {
        /* A short needle repeats its last probe. */
        for (uint32_t i = 0, offset = 0; i < kProbes; i++)
        {
            offset = i < length ? i : offset;
            probe_bytes_[i] = bytes[offset] * 0x01010101U;
            probe_shift_[i] = offset * 8;
        }
        memcpy(words_, bytes, length);
    }

    /* Bit i is set where the needle's first four bytes are at byte i.  "next" follows the group. */
    __device__ uint32_t candidates(uint4 group, uint32_t next) const
    {
        return zero_mask(make_uint4(probe(group.x, group.y), probe(group.y, group.z),
                                    probe(group.z, group.w), probe(group.w, next)));
    }

    __device__ bool rest_matches(const uint8_t *text, uint64_t position) const
    {
        const auto *words = reinterpret_cast<const uint32_t *>(text) + position / 4;
        uint32_t shift = position % 4 * 8;

#pragma unroll
        for (uint32_t i = 1; i < GS_LITERAL_MAX / 4; i++)
        {
            if (4 * i >= length_)
                break;

            uint32_t left = length_ - 4 * i;
            uint32_t differences =
                __funnelshift_r(__ldg(words + i), __ldg(words + i + 1), shift) ^ words_[i];

            if ((left < 4 ? differences << (32 - 8 * left) : differences) != 0)
                return false;
        }
        return true;
    }

private:
    static constexpr int kProbes = 4;

    /* Zero in each byte of "word" at which all the probes match. */
    __device__ uint32_t probe(uint32_t word, uint32_t next) const
    {
        uint32_t differences = word ^ probe_bytes_[0];

#pragma unroll
        for (int i = 1; i < kProbes; i++)
            differences |= __funnelshift_r(word, next, probe_shift_[i]) ^ probe_bytes_[i];
        return differences;
    }

    /* Probe i is a byte of the needle, four times over, and its offset in bits. */
    uint32_t probe_bytes_[kProbes]{};
    uint32_t probe_shift_[kProbes]{};
    uint32_t words_[GS_LITERAL_MAX / 4]{};
    uint32_t length_;
};

} // namespace gpustr

#endif
