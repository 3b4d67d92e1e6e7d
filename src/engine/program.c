/* Validation of programs that come from another process. */
#include "engine/program.h"

static bool
output_is_valid(const GsOutput *output, uint32_t row_bits)
{
    if (row_bits >= 32)
        return output->word < row_bits / 32;
    return output->word == 0 && !output->keep_max && output->value >> row_bits == 0;
}

static bool
part_fits(const GsPass *pass, uint32_t offset, uint64_t size)
{
    return offset % GS_PROGRAM_ALIGN == 0 && offset + size <= pass->size;
}

static bool
all_below(const uint16_t *values, uint64_t count, uint32_t limit)
{
    for (uint64_t i = 0; i < count; i++)
        if (values[i] >= limit)
            return false;
    return true;
}

static bool
classes_are_valid(const GsAutomaton *automaton)
{
    for (int byte = 0; byte < 256; byte++)
    {
        uint32_t class = automaton->byte_class[byte];

        if (class == GS_CLASS_DECODE ? byte < 0xC0 || automaton->npages == 0
                                     : class >= automaton->nclasses)
            return false;
    }
    if (automaton->npages == 0)
        return true;

    uint64_t entries = (uint64_t) automaton->npages * GS_CLASS_PAGE_SIZE;

    if (!part_fits(&automaton->pass, automaton->pages_offset,
                   (GS_CLASS_PAGES + entries) * sizeof(uint16_t)))
        return false;

    const uint16_t *pages = gs_pass_part(&automaton->pass, automaton->pages_offset);

    return all_below(pages, GS_CLASS_PAGES, automaton->npages) &&
           all_below(pages + GS_CLASS_PAGES, entries, automaton->nclasses);
}

static bool
automaton_is_valid(const GsAutomaton *automaton, uint32_t row_bits)
{
    const GsPass *pass = &automaton->pass;
    uint64_t cells = (uint64_t) automaton->nstates * automaton->nclasses;

    if (automaton->nstates > GS_STATES_MAX || automaton->start >= automaton->nstates ||
        automaton->neutral >= automaton->nstates ||
        automaton->first_accepting > automaton->nstates ||
        automaton->noutputs < automaton->nstates - automaton->first_accepting ||
        !part_fits(pass, automaton->transitions_offset, cells * sizeof(uint16_t)) ||
        !part_fits(pass, automaton->outputs_offset, automaton->noutputs * sizeof(GsOutput)))
        return false;

    const GsOutput *outputs = gs_pass_part(pass, automaton->outputs_offset);

    for (uint32_t i = 0; i < automaton->noutputs; i++)
    {
        uint32_t next = outputs[i].next;

        /* Lists that only run forwards cannot loop. */
        if (!output_is_valid(&outputs[i], row_bits) ||
            (next != 0 && (next <= i || next >= automaton->noutputs)))
            return false;
    }
    return classes_are_valid(automaton) &&
           all_below(gs_pass_part(pass, automaton->transitions_offset), cells, automaton->nstates);
}

static bool
pass_is_valid(const GsPass *pass, uint32_t row_bits)
{
    if (pass->kind == GS_PASS_LITERAL && pass->size >= sizeof(GsLiteral))
    {
        const GsLiteral *literal = (const GsLiteral *) pass;

        return literal->length > 0 && literal->length <= GS_LITERAL_MAX &&
               literal->output.next == 0 && output_is_valid(&literal->output, row_bits);
    }
    return pass->kind == GS_PASS_AUTOMATON && pass->size >= sizeof(GsAutomaton) &&
           automaton_is_valid((const GsAutomaton *) pass, row_bits);
}

bool
gs_program_is_valid(const GsProgram *program, uint64_t size)
{
    if (size < sizeof(GsProgram) || program->magic != GS_PROGRAM_MAGIC || program->size != size)
        return false;

    uint32_t row_bits = program->row_bits;

    if (row_bits == 0 || (row_bits < 32 ? 32 % row_bits : row_bits % 32) != 0)
        return false;

    const GsPass *pass = gs_first_pass(program);
    uint64_t left = size - sizeof(GsProgram);

    for (uint32_t i = 0; i < program->npasses; i++)
    {
        if (left < sizeof(GsPass) || pass->size > left || pass->size % GS_PROGRAM_ALIGN != 0 ||
            !pass_is_valid(pass, row_bits))
            return false;
        left -= pass->size;
        pass = gs_next_pass(pass);
    }
    return left == 0;
}
