/* Marks where delimiters may start.  A thread reads 16 bytes at a time, and writes their bits. */
#include "needle.cuh"

namespace gpustr
{
namespace
{

constexpr int kBlockSize = 256;
constexpr int kGroupsInFlight = 4;

struct LiteralTest
{
    Needle needle;

    __device__ void prepare() const
    {
    }

    __device__ uint32_t places(const uint8_t *text, uint64_t position, uint4 group) const
    {
        uint32_t found = needle.candidates(
            group, __ldg(reinterpret_cast<const uint32_t *>(text + position + kGroupBytes)));

        for (uint32_t left = found; left != 0; left &= left - 1)
            if (!needle.rest_matches(text, position + gs_lowest_bit(left)))
                found ^= left & -left;
        return found;
    }
};

__shared__ uint8_t is_first_byte[256];

struct ClassTest
{
    GsDelimiter delimiter;

    __device__ void prepare() const
    {
        static_assert(kBlockSize == sizeof(is_first_byte), "a thread for each byte");
        is_first_byte[threadIdx.x] =
            delimiter.first_bytes[threadIdx.x / 32] >> (threadIdx.x % 32) & 1;
        __syncthreads();
    }

    __device__ uint32_t places(const uint8_t *, uint64_t, uint4 group) const
    {
        const uint32_t words[] = {group.x, group.y, group.z, group.w};
        uint32_t found = 0;

#pragma unroll
        for (int i = 0; i < kGroupBytes; i++)
            found |= is_first_byte[__byte_perm(words[i / 4], 0, 0x4440 + i % 4)] << i;
        return found;
    }
};

template <typename Test>
__global__ void
__launch_bounds__(kBlockSize) mark_places(const __grid_constant__ Test test, const uint8_t *text,
                                          uint64_t ngroups, uint16_t *places)
{
    uint64_t first = static_cast<uint64_t>(blockIdx.x) * kBlockSize * kGroupsInFlight + threadIdx.x;
    uint4 groups[kGroupsInFlight];

    test.prepare();
#pragma unroll
    for (uint64_t i = 0; i < kGroupsInFlight; i++)
        groups[i] =
            __ldg(reinterpret_cast<const uint4 *>(text) + min(first + i * kBlockSize, ngroups - 1));
#pragma unroll
    for (uint64_t i = 0; i < kGroupsInFlight; i++)
        if (uint64_t group = first + i * kBlockSize; group < ngroups)
            places[group] = test.places(text, group * kGroupBytes, groups[i]);
}

} // namespace

cudaError_t
launch_delimiter(const GsDelimiter &delimiter, const uint8_t *text, uint64_t size, void *places,
                 cudaStream_t stream)
{
    uint64_t ngroups = gs_places_size(size) / sizeof(uint16_t);
    auto grid =
        static_cast<unsigned>(gs_divide_up(ngroups, uint64_t{kBlockSize} * kGroupsInFlight));
    auto *output = static_cast<uint16_t *>(places);

    if (delimiter.length > 0)
        mark_places<<<grid, kBlockSize, 0, stream>>>(
            LiteralTest{Needle(delimiter.bytes, delimiter.length)}, text, ngroups, output);
    else
        mark_places<<<grid, kBlockSize, 0, stream>>>(ClassTest{delimiter}, text, ngroups, output);
    return cudaGetLastError();
}

} // namespace gpustr
