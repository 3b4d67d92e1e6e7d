/* Prepares a program's passes for running on codes. */
#include "engine/codes/walk.h"

_Static_assert(offsetof(GsLiteralAutomaton, output) % GS_PROGRAM_ALIGN == 0 &&
                   offsetof(GsLiteralAutomaton, transitions) % GS_PROGRAM_ALIGN == 0,
               "the parts of a pass are aligned");

/* The automaton of Knuth, Morris and Pratt: state n has seen the first n bytes. */
void
gs_literal_automaton(const GsLiteral *literal, GsLiteralAutomaton *automaton)
{
    GsAutomaton *header = &automaton->header;

    *automaton = (GsLiteralAutomaton){
        .header = {.pass = {GS_PASS_AUTOMATON, sizeof(*automaton)},
                   .nstates = literal->length + 1,
                   .nclasses = 1,
                   .first_accepting = literal->length,
                   .noutputs = 1,
                   .transitions_offset = offsetof(GsLiteralAutomaton, transitions),
                   .outputs_offset = offsetof(GsLiteralAutomaton, output)},
        .output = literal->output};
    for (uint32_t i = 0; i < literal->length; i++)
        if (header->byte_class[literal->bytes[i]] == 0)
            header->byte_class[literal->bytes[i]] = header->nclasses++;

    const uint16_t *fallback = automaton->transitions;

    for (uint32_t state = 0; state <= literal->length; state++)
    {
        uint16_t *row = automaton->transitions + state * header->nclasses;

        memmove(row, fallback, header->nclasses * sizeof(uint16_t));
        if (state < literal->length)
        {
            uint32_t char_class = header->byte_class[literal->bytes[state]];

            fallback = automaton->transitions + row[char_class] * header->nclasses;
            row[char_class] = state + 1;
        }
    }
}

bool
gs_runs_on_codes(const GsProgram *program)
{
    const GsPass *pass = gs_first_pass(program);

    for (uint32_t i = 0; i < program->npasses; i++, pass = gs_next_pass(pass))
        if (pass->kind == GS_PASS_TRIE)
            return false;
    return true;
}
