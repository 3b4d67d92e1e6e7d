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

    /* The host and the card have one address space, so a block's address says where it is. */
    uint64_t offset_of(const void *block) const
    {
        return reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(host);
    }

    bool is_in_buffer(const void *block) const
    {
        return offset_of(block) < size;
    }

    /* Where kernels find a block that is resident, or that is in the buffer and gets uploaded. */
    void *on_device(void *block) const
    {
        return is_in_buffer(block) ? device + offset_of(block) : block;
    }

    cudaError_t upload(uint64_t offset, uint64_t bytes, cudaStream_t stream) const
    {
        return cudaMemcpyAsync(device + offset, host + offset, bytes, cudaMemcpyHostToDevice,
                               stream);
    }
};

#endif
