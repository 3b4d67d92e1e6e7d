/* Chooses between the plain and the coded CPU engine by an image's kind. */
#include "engine/image_match.h"

#include "engine/codes/match.h"

/* An automaton with more states than this seldom stays in the few that a table of codes has. */
#define CODED_STATES_MAX 2048

bool
gs_program_suits_codes(const GsProgram *program)
{
    const GsPass *pass = gs_first_pass(program);

    for (uint32_t i = 0; i < program->npasses; i++, pass = gs_next_pass(pass))
        if (pass->kind != GS_PASS_LITERAL &&
            (pass->kind != GS_PASS_AUTOMATON ||
             ((const GsAutomaton *) pass)->nstates > CODED_STATES_MAX))
            return false;
    return true;
}

uint64_t
gs_image_match_workspace(const GsImage *image)
{
    return image->kind == GS_IMAGE_CODES ? gs_coded_workspace_size(&image->coded) : 0;
}

void
gs_image_match(const GsProgram *program, const GsRequirement *requirement,
               const GsPlacedImage *placed, uint32_t *results, void *workspace, GsPoll poll)
{
    const GsImage *image = &placed->image;

    if (image->kind != GS_IMAGE_CODES)
    {
        GsColumn plain = gs_image_column(image, placed->block);

        gs_cpu_match(program, &plain, results, poll);
        return;
    }

    GsCodedColumn coded = gs_coded_column(&image->coded, placed->block);
    uint8_t stretches[GS_STRETCHES_MAX / 8];

    if (gs_select_stretches(requirement, &coded.header, gs_read_memory, placed->block, stretches) >
        0)
        gs_coded_match(program, &coded, stretches, results, workspace, poll);
    else
        memset(results, 0, gs_results_size(program->row_bits, image->rows));
}
