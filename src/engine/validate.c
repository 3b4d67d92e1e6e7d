/* Validation of programs that come from another process. */
#include "engine/sets.h"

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
    typedef uint16_t Values __attribute__((vector_size(16)));
    const uint64_t width = sizeof(Values) / sizeof(uint16_t);
    Values too_high = {0};
    uint64_t i = 0;

    if (limit > UINT16_MAX)
        return true;

    /* Vectorised, since a table may take megabytes and is checked for each query that uses it. */
    for (; i + width <= count; i += width)
    {
        Values some;

        memcpy(&some, values + i, sizeof(some));
        too_high |= (Values) (some >= (uint16_t) limit);
    }
    for (uint64_t rest = 0; rest < count % width; rest++)
        too_high[0] |= values[i + rest] >= limit;
    for (uint64_t lane = 1; lane < width; lane++)
        too_high[0] |= too_high[lane];
    return too_high[0] == 0;
}

static bool
outputs_are_valid(const GsPass *pass, uint32_t offset, uint32_t count, uint32_t row_bits)
{
    if (!part_fits(pass, offset, count * sizeof(GsOutput)))
        return false;

    const GsOutput *outputs = gs_pass_part(pass, offset);

    for (uint32_t i = 0; i < count; i++)
    {
        uint32_t next = outputs[i].next;

        /* Lists that only run forwards cannot loop. */
        if (!output_is_valid(&outputs[i], row_bits) || (next != 0 && (next <= i || next >= count)))
            return false;
    }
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
        !part_fits(pass, automaton->transitions_offset, cells * sizeof(uint16_t)))
        return false;

    return outputs_are_valid(pass, automaton->outputs_offset, automaton->noutputs, row_bits) &&
           classes_are_valid(automaton) &&
           all_below(gs_pass_part(pass, automaton->transitions_offset), cells, automaton->nstates);
}

static bool
alphabet_is_valid(const GsPass *pass, const GsAlphabet *alphabet)
{
    if (alphabet->nranges == 0 || alphabet->nclasses >= GS_RULE_ANY_CLASS ||
        alphabet->ascii[0] != 0 || !all_below(alphabet->ascii, 128, alphabet->nclasses) ||
        !part_fits(pass, alphabet->ranges_offset, alphabet->nranges * sizeof(GsClassRange)))
        return false;

    const GsClassRange *ranges = gs_pass_part(pass, alphabet->ranges_offset);

    for (uint32_t i = 0; i < alphabet->nranges; i++)
        if (ranges[i].char_class >= alphabet->nclasses)
            return false;
    return true;
}

static bool
trie_is_valid(const GsTrie *trie, uint32_t row_bits)
{
    bool has_empty_slot = false;

    if (trie->nslots > GS_TRIE_SLOTS_MAX || !alphabet_is_valid(&trie->pass, &trie->alphabet) ||
        !part_fits(&trie->pass, trie->slots_offset, trie->nslots * sizeof(uint64_t)) ||
        !outputs_are_valid(&trie->pass, trie->outputs_offset, trie->noutputs, row_bits))
        return false;

    const uint64_t *slots = gs_pass_part(&trie->pass, trie->slots_offset);

    for (uint32_t slot = 1; slot < trie->nslots; slot++)
    {
        if ((slots[slot] & ((1U << GS_TRIE_OUTPUT_BITS) - 1)) > trie->noutputs)
            return false;
        has_empty_slot |= slots[slot] == 0;
    }
    return has_empty_slot;
}

static bool
rule_dfa_is_valid(const GsPass *pass, const GsRule *rule)
{
    uint64_t cells = (uint64_t) rule->dfa_states * rule->alphabet.nclasses;

    if (rule->dfa_states > GS_RULE_FAILS || rule->dfa_start >= rule->dfa_states ||
        !part_fits(pass, rule->dfa_offset, cells * sizeof(uint16_t)))
        return false;

    const uint16_t *table = gs_pass_part(pass, rule->dfa_offset);

    for (uint64_t i = 0; i < cells; i++)
        if (table[i] >= rule->dfa_states && table[i] < GS_RULE_FAILS)
            return false;
    return true;
}

static bool
rule_nfa_is_valid(const GsPass *pass, const GsRule *rule)
{
    if (rule->nfa_words > GS_NFA_WORDS_MAX ||
        !part_fits(pass, rule->words_offset, rule->nfa_words * sizeof(GsNfaWord)) ||
        !part_fits(pass, rule->shifts_offset,
                   sizeof(uint64_t) * rule->alphabet.nclasses * rule->nfa_words) ||
        !part_fits(pass, rule->arcs_offset, rule->narcs * sizeof(GsNfaArc)))
        return false;

    const GsNfaWord *words = gs_pass_part(pass, rule->words_offset);
    const GsNfaArc *arcs = gs_pass_part(pass, rule->arcs_offset);

    for (uint32_t i = 0; i < 64 * rule->nfa_words; i++)
    {
        GsNfaBranch branch = words[i / 64].branches[i % 64];

        if (branch.first_arc > branch.end_arc || branch.end_arc > rule->narcs)
            return false;
    }
    for (uint32_t i = 0; i < rule->narcs; i++)
        if (arcs[i].word >= rule->nfa_words)
            return false;
    return true;
}

static bool
verifier_is_valid(const GsVerifier *verifier, uint32_t row_bits)
{
    const GsPass *pass = &verifier->pass;

    if (row_bits < 32 || verifier->bucket_words > GS_BUCKETS_MAX / 32 ||
        verifier->unfinished_bit >= row_bits ||
        (uint64_t) verifier->first_bucket_word + verifier->bucket_words > row_bits / 32 ||
        !part_fits(pass, verifier->rules_offset, verifier->nrules * sizeof(GsRule)))
        return false;

    const GsRule *rules = gs_pass_part(pass, verifier->rules_offset);

    for (const GsRule *rule = rules; rule < rules + verifier->nrules; rule++)
        if (!output_is_valid(&rule->output, row_bits) ||
            !alphabet_is_valid(pass, &rule->alphabet) ||
            (rule->dfa_states > 0 && !rule_dfa_is_valid(pass, rule)) ||
            (rule->nfa_words > 0 && !rule_nfa_is_valid(pass, rule)))
            return false;
    return true;
}

static bool
pass_is_valid(const GsPass *pass, uint32_t row_bits)
{
    if (pass->kind == GS_PASS_TRIE && pass->size >= sizeof(GsTrie))
        return trie_is_valid((const GsTrie *) pass, row_bits);
    if (pass->kind == GS_PASS_VERIFIER && pass->size >= sizeof(GsVerifier))
        return verifier_is_valid((const GsVerifier *) pass, row_bits);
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
            (pass->kind == GS_PASS_VERIFIER && i + 1 < program->npasses) ||
            !pass_is_valid(pass, row_bits))
            return false;
        left -= pass->size;
        pass = gs_next_pass(pass);
    }
    return left == 0;
}
