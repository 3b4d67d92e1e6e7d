/*
 * What a symbol does to an automaton, from which both engines fill their tables of (state, code).
 *
 * Outputs are ORs and maxima, so all that a symbol applies to one word of a result can be merged
 * into one "effect".  A symbol has no entry in a table if it writes to several words, or if it ends
 * inside a character whose class depends on the missing bytes.  It is then walked where it occurs.
 */
#ifndef GS_CODES_WALK_H
#define GS_CODES_WALK_H

#include "engine/codes/format.h"

/* In place of an effect's target: the step must be taken a byte at a time. */
#define GS_NO_TARGET UINT32_MAX

/* An automaton's header and tables, wherever they lie. */
typedef struct GsDfa
{
    const uint8_t *byte_class;
    const uint16_t *transitions;
    const uint16_t *pages;
    const GsOutput *outputs;
    uint32_t nclasses;
    uint32_t start;
    uint32_t neutral;
    uint32_t first_accepting;
} GsDfa;

typedef struct GsEffect
{
    uint32_t value;  /* 0 for none */
    uint32_t target; /* an output's word << 1 | keep_max; 0 for none */
} GsEffect;

typedef struct GsSymbolStep
{
    GsEffect effect;
    uint32_t state;  /* meaningless with GS_NO_TARGET */
    uint32_t effort; /* the bytes that were walked */
} GsSymbolStep;

/* A literal as an automaton over bytes, since on codes a table costs the same for both. */
typedef struct GsLiteralAutomaton
{
    GsAutomaton header;
    GsOutput output;
    uint16_t transitions[(GS_LITERAL_MAX + 1) * (GS_LITERAL_MAX + 1)];
} GsLiteralAutomaton;

GS_EXTERN void gs_literal_automaton(const GsLiteral *literal, GsLiteralAutomaton *automaton);

/* Whether all of a program's passes but its verifier can run on codes. */
GS_EXTERN bool gs_runs_on_codes(const GsProgram *program);

/* "copy" is the automaton itself, or its copy on a device, which is not read. */
GS_INLINE GsDfa
gs_dfa(const GsAutomaton *automaton, const GsAutomaton *copy)
{
    const GsPass *pass = &copy->pass;
    uint32_t pages_offset = automaton->npages > 0 ? automaton->pages_offset : 0;
    GsDfa dfa = {copy->byte_class,
                 (const uint16_t *) gs_pass_part(pass, automaton->transitions_offset),
                 (const uint16_t *) gs_pass_part(pass, pages_offset),
                 (const GsOutput *) gs_pass_part(pass, automaton->outputs_offset),
                 automaton->nclasses,
                 automaton->start,
                 automaton->neutral,
                 automaton->first_accepting};

    return dfa;
}

GS_INLINE uint32_t
gs_dfa_next(const GsDfa *dfa, uint32_t state, uint32_t char_class)
{
    return dfa->transitions[state * dfa->nclasses + char_class];
}

GS_INLINE GsOutput
gs_effect_output(GsEffect effect)
{
    GsOutput output = {effect.value, effect.target >> 1, effect.target & 1, 0};

    return output;
}

GS_INLINE void
gs_merge_effect(GsEffect *effect, uint32_t value, uint32_t target)
{
    if (value == 0)
        return;
    if (effect->value != 0 && effect->target != target)
        effect->target = GS_NO_TARGET;
    else
    {
        bool keeps_max = (target & 1) != 0;

        effect->value = !keeps_max              ? effect->value | value
                        : value > effect->value ? value
                                                : effect->value;
        effect->target = target;
    }
}

GS_INLINE void
gs_merge_outputs(GsEffect *effect, const GsDfa *dfa, uint32_t accepting_state)
{
    uint32_t index = accepting_state - dfa->first_accepting;

    do
    {
        GsOutput output = dfa->outputs[index];

        gs_merge_effect(effect, output.value, output.word << 1 | (output.keep_max != 0 ? 1 : 0));
        index = output.next;
    } while (index != 0);
}

/* For gs_step_symbol, when the step from the neutral state is not known. */
GS_INLINE GsSymbolStep
gs_unknown_step(void)
{
    GsSymbolStep step = {{0, GS_NO_TARGET}, 0, 0};

    return step;
}

/*
 * Steps over a symbol from a state.  Most runs join the one from the neutral state within a byte or
 * two.  If that run has reported nothing by then, its known step, "from_neutral", gives the rest of
 * the result, and the remaining bytes need not be walked.
 */
GS_INLINE GsSymbolStep
gs_step_symbol(const GsDfa *dfa, GsSymbol symbol, uint32_t state, GsSymbolStep from_neutral)
{
    GsSymbolStep step = {{0, 0}, state, 0};
    bool may_join = from_neutral.effect.target != GS_NO_TARGET;
    uint32_t other = dfa->neutral;

    while (step.effort < symbol.length && !(may_join && step.state == other))
    {
        const uint8_t *byte = symbol.bytes + step.effort;
        uint32_t value = *byte;
        uint32_t char_class = dfa->byte_class[value];

        if (char_class == GS_CLASS_DECODE)
        {
            if (step.effort + gs_character_length(value) > symbol.length)
                return gs_unknown_step();
            char_class = gs_decode_class(dfa->pages, byte);
        }
        step.effort++;
        step.state = gs_dfa_next(dfa, step.state, char_class);
        if (step.state >= dfa->first_accepting)
            gs_merge_outputs(&step.effect, dfa, step.state);
        if (may_join)
        {
            other = gs_dfa_next(dfa, other, char_class);
            may_join = other < dfa->first_accepting || other == step.state;
        }
    }
    if (may_join && step.state == other)
    {
        gs_merge_effect(&step.effect, from_neutral.effect.value, from_neutral.effect.target);
        step.state = from_neutral.state;
    }
    return step;
}

/* The class of a byte of the symbol at "position", whose character may go on in the next ones. */
GS_INLINE uint32_t
gs_class_in_place(const GsDfa *dfa, const GsCodedColumn *column, uint32_t position, GsSymbol symbol,
                  uint32_t offset)
{
    uint8_t character[4] = {symbol.bytes[offset]};
    uint32_t char_class = dfa->byte_class[character[0]];

    if (char_class != GS_CLASS_DECODE)
        return char_class;
    for (uint32_t i = 1; i < sizeof(character); i++)
    {
        if (++offset >= symbol.length && position + 1 < column->header.ncodes)
        {
            symbol = gs_symbol(column, gs_code_at(column, ++position));
            offset = 0;
        }
        character[i] = offset < symbol.length ? symbol.bytes[offset] : 0;
    }
    return gs_decode_class(dfa->pages, character);
}

#endif
