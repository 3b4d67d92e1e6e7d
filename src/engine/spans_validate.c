/*
 * Checks a span program that came from another process.  Only indexes need checking: the engine
 * keeps its positions inside the string whatever the flags say, and its budget ends every loop.
 */
#include "engine/spans_format.h"

/* Any index will do, even one in the middle of a row, if a row or a lookaround fits after it. */
static bool
is_row(const GsSpanProgram *program, uint64_t index)
{
    return index + program->nclasses <= program->nmoves && index + GS_LOOK_MOVES <= program->nmoves;
}

static bool
classes_are_valid(const GsSpanProgram *program)
{
    for (size_t i = 0; i < sizeof(program->ascii_class); i++)
        if (program->ascii_class[i] >= program->nclasses)
            return false;
    for (uint32_t i = 0; i <= GS_SPAN_BLOCKS; i++)
        if (program->block_range[i] >= program->nranges)
            return false;
    for (uint32_t i = 0; i < program->nranges; i++)
        if (gs_span_ranges(program)[i] % GS_SPAN_CLASSES_MAX >= program->nclasses)
            return false;
    return true;
}

static bool
steps_are_valid(const GsSpanProgram *program)
{
    const GsSpanStep *steps = gs_span_steps(program);

    for (uint32_t group = 0; group < GS_SPAN_GROUPS; group++)
        if (program->paths[group] >= program->nsteps)
            return false;
    for (const GsSpanStep *step = steps; step < steps + program->nsteps; step++)
    {
        bool has_lengths = step->kind == GS_CUT_HEAD_BYTES || step->kind == GS_CUT_TAIL_BYTES;

        if (step->kind > GS_CUT_SHORTEST ||
            !(has_lengths || (is_row(program, step->head) && is_row(program, step->tail))))
            return false;
    }
    return steps[program->nsteps - 1].kind <= GS_PATH_UNDECIDED;
}

bool
gs_span_program_is_valid(const GsSpanProgram *program, uint64_t size)
{
    if (size < sizeof(GsSpanProgram) || program->magic != GS_SPAN_MAGIC || program->size != size ||
        size != gs_align_up(sizeof(GsSpanProgram) +
                                sizeof(uint32_t) * ((uint64_t) program->nmoves + program->nranges) +
                                sizeof(GsSpanStep) * (uint64_t) program->nsteps,
                            GS_SPAN_ALIGN) ||
        program->prefix_length > GS_SPAN_PREFIX_MAX || !is_row(program, program->whole) ||
        !is_row(program, program->search))
        return false;
    for (uint32_t i = 0; i < program->nmoves; i++)
        if (!is_row(program, gs_span_moves(program)[i] >> GS_MOVE_SHIFT))
            return false;
    return classes_are_valid(program) && steps_are_valid(program);
}
