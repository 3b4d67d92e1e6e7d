/*
 * The memory of resident images: a pool of CUDA's stream-ordered allocator.  cudaMalloc would round
 * each large image up to whole pages of 2 MB, and each cudaFree would wait for the whole device.
 */
#ifndef GS_ARENA_CUH
#define GS_ARENA_CUH

#include <cstdint>
#include <cuda_runtime.h>

namespace gpustr
{

cudaError_t create_arena();

/* The block is ready on return, so any stream may use it without waiting. */
cudaError_t allocate_in_arena(uint64_t size, void **block);

/* No work that reads the block may still be running. */
cudaError_t free_in_arena(void *block);

/* Gives the card back every part of the arena that has no block in it. */
cudaError_t trim_arena();

/* What the arena has taken from the card, gaps included. */
cudaError_t measure_arena(uint64_t *bytes);

} // namespace gpustr

#endif
