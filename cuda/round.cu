/* Spark's round over an array, by the functions of engine/round.h. */
#include "kernels.cuh"

namespace gpustr
{
namespace
{

constexpr int kBlockSize = 256;

template <typename Integer>
__device__ Integer
rounded(const GsRounding &rounding, Integer value)
{
    return static_cast<Integer>(gs_round_integer(&rounding, value));
}

__device__ float
rounded(const GsRounding &rounding, float value)
{
    return gs_round_float_quick(&rounding, value);
}

__device__ double
rounded(const GsRounding &rounding, double value)
{
    return gs_round_double_quick(&rounding, value);
}

template <typename Number> struct alignas(16) Vector
{
    static constexpr int kLength = 16 / sizeof(Number);

    Number items[kLength];
};

template <typename Number>
__global__ void
__launch_bounds__(kBlockSize)
    round_numbers(const GsRounding rounding, const Number *__restrict__ values,
                  Number *__restrict__ results, uint64_t count)
{
    constexpr int length = Vector<Number>::kLength;
    uint64_t index = thread_index();

    if ((index + 1) * length <= count)
    {
        Vector<Number> vector = reinterpret_cast<const Vector<Number> *>(values)[index];

#pragma unroll
        for (int i = 0; i < length; i++)
            vector.items[i] = rounded(rounding, vector.items[i]);
        reinterpret_cast<Vector<Number> *>(results)[index] = vector;
    }
    else
        for (uint64_t i = index * length; i < count; i++)
            results[i] = rounded(rounding, values[i]);
}

template <typename Number>
cudaError_t
launch(const GsRounding &rounding, const void *values, void *results, uint64_t count,
       cudaStream_t stream)
{
    auto grid = static_cast<unsigned>(gs_divide_up(count, Vector<Number>::kLength * kBlockSize));

    round_numbers<<<grid, kBlockSize, 0, stream>>>(rounding, static_cast<const Number *>(values),
                                                   static_cast<Number *>(results), count);
    return cudaGetLastError();
}

} // namespace

cudaError_t
launch_round(const GsRounding &rounding, const void *values, void *results, uint64_t count,
             cudaStream_t stream)
{
    static constexpr decltype(&launch<double>) by_type[GS_NUMBER_TYPES] = {
        launch<int8_t>,  launch<int16_t>, launch<int32_t>,
        launch<int64_t>, launch<float>,   launch<double>};

    return by_type[rounding.type](rounding, values, results, count, stream);
}

} // namespace gpustr
