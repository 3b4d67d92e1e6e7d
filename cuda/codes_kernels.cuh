/* The contract between codes.cu and the kernels that it launches. */
#ifndef GS_CODES_KERNELS_CUH
#define GS_CODES_KERNELS_CUH

#include "codes.cuh"
#include "engine/sets.h"

namespace gpustr
{

/* The stretches of all the batches of a launch are numbered in one sequence. */
struct NumberedBatch : CodedBatch
{
    uint32_t first_stretch;
};

/* The pointers are device pointers. */
struct CodedLaunch
{
    const NumberedBatch *batches;
    const GsRequirement *requirement;
    uint32_t *given_up; /* for each batch; set if its results are incomplete */
    uint32_t count;
    uint32_t nstretches;
    uint32_t most_stretches; /* in one batch */
    uint32_t row_bits;
};

cudaError_t launch_coded_automaton(const GsAutomaton &automaton, const GsAutomaton *on_device,
                                   const CodedLaunch &launch, cudaStream_t stream);

/* A batch to decode, and the working space for that. */
struct Decoding
{
    GsCodedColumn column;
    uint32_t *offsets;    /* in the text, for each mark of the codes */
    uint32_t *candidates; /* a bit for each row */
};

/*
 * Fills the text and marks of each of the plain batches, and sets its size.  With a verifier, the
 * rows that it would not try are decoded as empty.  The pointers are device pointers.
 */
cudaError_t launch_decoding(const Decoding *decodings, Batch *plain, unsigned count,
                            uint32_t most_codes, const GsVerifier *verifier, cudaStream_t stream);

} // namespace gpustr

#endif
