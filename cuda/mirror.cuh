/* A connection's buffer as the card has it. */
#ifndef GS_MIRROR_CUH
#define GS_MIRROR_CUH

#include "kernels.cuh"

struct GsMirror
{
    char *host;
    char *mapped_host; /* the same, as kernels see it */
    char *device;      /* "size" bytes at the host buffer's offsets, then scratch memory */
    uint64_t size;
    uint64_t workspace;
    bool has_program;
    GsPanelTotals *totals; /* host memory that kernels can write; null with no workspace */

    char *scratch() const
    {
        return device + gs_align_up(size, GS_JOB_ALIGN);
    }

    cudaError_t upload(uint64_t offset, uint64_t bytes, cudaStream_t stream) const
    {
        return cudaMemcpyAsync(device + offset, host + offset, bytes, cudaMemcpyHostToDevice,
                               stream);
    }
};

#endif
