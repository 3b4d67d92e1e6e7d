/* Checks requirements, and tests summaries against them.  derive.c makes them. */
#include "engine/codes/requirement.h"

bool
gs_requirement_is_valid(const GsRequirement *requirement)
{
    if (requirement->count > GS_ALTERNATIVES_MAX)
        return false;
    for (uint32_t i = 0; i < requirement->count; i++)
    {
        const GsAlternative *alternative = &requirement->alternatives[i];

        if (alternative->count > GS_ALTERNATIVE_BITS_MAX)
            return false;
        for (uint32_t j = 0; j < alternative->count; j++)
            if (alternative->bits[j] >= GS_SUMMARY_BITS)
                return false;
    }
    return true;
}

const uint8_t *
gs_read_memory(void *source, uint64_t offset, uint32_t size)
{
    return (const uint8_t *) source + offset;
}

static uint32_t
count_stretches(const uint8_t *stretches, uint32_t size)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < size; i++)
        count += __builtin_popcount(stretches[i]);
    return count;
}

uint32_t
gs_select_stretches(const GsRequirement *requirement, const GsCodedHeader *header,
                    GsBlockReader read, void *source, uint8_t *stretches)
{
    uint32_t nstretches = gs_coded_stretches(header);
    uint32_t size = gs_slice_size(header);
    uint8_t open[GS_STRETCHES_MAX / 8]; /* not yet selected, nor ruled out by this alternative */

    memset(stretches, 0, size);
    for (uint32_t i = 0; i < requirement->count; i++)
    {
        const GsAlternative *alternative = &requirement->alternatives[i];

        for (uint32_t byte = 0; byte < size; byte++)
            open[byte] = ~stretches[byte] & ((1U << gs_least(nstretches - 8 * byte, 8)) - 1);
        for (uint32_t j = 0; j < alternative->count && count_stretches(open, size) > 0; j++)
        {
            const uint8_t *slice =
                read(source, gs_coded_summaries_offset(header) + alternative->bits[j] * size, size);

            for (uint32_t byte = 0; byte < size; byte++)
                open[byte] &= slice[byte];
        }
        for (uint32_t byte = 0; byte < size; byte++)
            stretches[byte] |= open[byte];
    }
    return count_stretches(stretches, size);
}
