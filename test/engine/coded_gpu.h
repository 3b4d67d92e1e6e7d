/* Lets the suite's C run the kernels for coded columns. */
#ifndef CODED_GPU_H
#define CODED_GPU_H

#include "coded_texts.h"

/*
 * Runs all the blocks in one call, with scratch memory for decoding any one, or else all.  Weak,
 * because a build without CUDA has no such function, and never has a GPU to call it for.
 */
GS_EXTERN __attribute__((weak)) void match_blocks_on_gpu(const GsProgram *program,
                                                         const GsRequirement *requirement,
                                                         const Block *blocks, int count,
                                                         bool has_room_for_all, uint32_t **results);

#endif
