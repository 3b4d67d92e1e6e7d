/* Running programs over coded columns (engine/codes/format.h) that are already on the device. */
#ifndef GS_CODES_CUH
#define GS_CODES_CUH

#include <vector>

#include "engine/codes/requirement.h"
#include "kernels.cuh"

namespace gpustr
{

/* The pointers are device pointers.  The header is valid, and the block may hold anything. */
struct CodedBatch
{
    GsCodedColumn column;
    uint32_t *results;
};

/* The scratch memory that run_coded_passes takes for this many batches, before any decoding. */
uint64_t coded_overhead(unsigned batches);

/* What decoding this batch takes besides: about 1.04 times its text, or 1.16 with long rows. */
uint64_t decoding_size(const GsCodedHeader &header);

/* The scratch memory that a search or a panel sets aside for an image; 0 unless it is coded. */
uint64_t coded_scratch_size(const GsImage &image);

/*
 * Aligned to GS_JOB_ALIGN, with room for the overhead and for decoding any one batch.  If there is
 * room for more, they are decoded together.
 */
struct CodedScratch
{
    void *memory;
    uint64_t size;
};

/*
 * Like run_passes, and gives the results that it would on the plain text.  The results must start
 * as zeros.  "requirement" is the program's, and it and "batches" are on the host.  Waits for the
 * stream once, to learn whether any batch must be decoded.
 */
cudaError_t run_coded_passes(const GsProgram *program, const void *device_program,
                             const GsRequirement &requirement,
                             const std::vector<CodedBatch> &batches, CodedScratch scratch,
                             TurnPart part, cudaStream_t stream);

} // namespace gpustr

#endif
