/*
 * The pool's operations are ordered on CUDA's default stream.  That has no other work, and the
 * server's own streams are non-blocking, so waiting for it never waits for a kernel.
 */
#include "arena.cuh"
#include "kernels.cuh"

namespace gpustr
{
namespace
{

/* Null on a device that has no pools, such as some virtual ones.  Each block then stands alone. */
cudaMemPool_t pool;

} // namespace

cudaError_t
create_arena()
{
    int is_supported = 0;
    cudaMemPoolProps properties{};

    /* By default any thread that waits for a stream would also unmap the pool's free memory. */
    uint64_t release_threshold = UINT64_MAX;

    GS_TRY(cudaDeviceGetAttribute(&is_supported, cudaDevAttrMemoryPoolsSupported, 0));
    if (is_supported == 0)
        return cudaSuccess;
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = 0;
    GS_TRY(cudaMemPoolCreate(&pool, &properties));
    return cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &release_threshold);
}

cudaError_t
allocate_in_arena(uint64_t size, void **block)
{
    if (pool == nullptr)
        return cudaMalloc(block, size);
    GS_TRY(cudaMallocFromPoolAsync(block, size, pool, cudaStreamLegacy));
    return cudaStreamSynchronize(cudaStreamLegacy);
}

cudaError_t
free_in_arena(void *block)
{
    return pool != nullptr ? cudaFreeAsync(block, cudaStreamLegacy) : cudaFree(block);
}

cudaError_t
trim_arena()
{
    /* A block counts as in use until the host has seen its freeing complete. */
    GS_TRY(cudaStreamSynchronize(cudaStreamLegacy));
    return pool != nullptr ? cudaMemPoolTrimTo(pool, 0) : cudaSuccess;
}

cudaError_t
measure_arena(uint64_t *bytes)
{
    *bytes = 0;
    return pool != nullptr ? cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, bytes)
                           : cudaSuccess;
}

} // namespace gpustr
