/*
 * The passes for sets that are too large for one automaton.  Offsets count from the pass.
 *
 * A trie finds any number of needles, by walking from every character until it falls off.  A
 * verifier runs patterns one by one, on only the rows where earlier passes found their literals.
 */
#ifndef GS_SETS_H
#define GS_SETS_H

#include "engine/cpu.h"

#define GS_BUCKETS_MAX 512
#define GS_NFA_WORDS_MAX 64
#define GS_NFA_STATES_MAX (GS_NFA_WORDS_MAX * 64)
#define GS_TRIE_SLOTS_MAX (1U << 24)
#define GS_TRIE_DEPTH_MAX 1024

/* In place of a DFA's next state, or an arc's class. */
#define GS_RULE_MATCHES 0xFFFF
#define GS_RULE_FAILS 0xFFFE
#define GS_RULE_ANY_CLASS 0xFFFF

/* The steps that one GPU thread spends on a row, and that the CPU takes between polls. */
#define GS_ROW_STEPS (1 << 19)

typedef struct GsClassRange
{
    uint32_t first;
    uint32_t char_class;
} GsClassRange;

/* The classes of characters.  Class 0 is the end of the row. */
typedef struct GsAlphabet
{
    uint32_t nclasses;
    uint32_t nranges;
    uint32_t ranges_offset; /* GsClassRange[], ascending from U+0080 */
    uint32_t unused;
    uint16_t ascii[128];
} GsAlphabet;

/* An edge is kept in the slot whose number names the node that it leads to.  Slot 0 is the root. */
typedef struct GsTrie
{
    GsPass pass;
    uint32_t nslots;
    uint32_t slots_offset; /* uint64_t[], see gs_trie_key; 0 if empty */
    uint32_t noutputs;
    uint32_t outputs_offset;
    uint32_t unused[2];
    GsAlphabet alphabet;
} GsTrie;

/* A slot has its key in the high bits.  These low ones have 1 + the node's first output, or 0. */
#define GS_TRIE_OUTPUT_BITS 24

/*
 * An NFA is stepped 64 states at a time.  State 0 matches, and state 1 is the start.  An arc from
 * one state to the next in its word is a shift, and all of a word's shifts are taken at once, so
 * a gap like .{0,200} costs four steps.  A state's other arcs are its branch.
 */
typedef struct GsNfaArc
{
    uint64_t to; /* states of one word */
    uint32_t word;
    uint32_t char_class;
} GsNfaArc;

/* The arcs are in order of class. */
typedef struct GsNfaBranch
{
    uint64_t peers; /* the states of its word that have the same branch */
    uint32_t first_arc;
    uint32_t end_arc;
} GsNfaBranch;

typedef struct GsNfaWord
{
    uint64_t branching;
    GsNfaBranch branches[64];
} GsNfaWord;

/* A row matches if it passes the DFA and then the NFA.  Either may be empty. */
typedef struct GsRule
{
    GsOutput output;
    uint32_t dfa_states;
    uint32_t dfa_start;
    uint32_t dfa_offset; /* uint16_t[dfa_states][nclasses] */
    uint32_t nfa_words;
    uint32_t words_offset;  /* GsNfaWord[nfa_words] */
    uint32_t shifts_offset; /* uint64_t[nclasses][nfa_words]: the states that shift on a class */
    uint32_t narcs;
    uint32_t arcs_offset;
    GsAlphabet alphabet;
} GsRule;

/* A row's result has a bit for each bucket of consecutive rules that is worth trying. */
typedef struct GsVerifier
{
    GsPass pass;
    uint32_t nrules;
    uint32_t rules_offset;
    uint32_t rules_per_bucket;
    uint32_t first_bucket_word;
    uint32_t bucket_words;
    uint32_t unfinished_bit;              /* set where an engine ran out of steps */
    uint32_t always[GS_BUCKETS_MAX / 32]; /* buckets with a rule that needs no literal */
} GsVerifier;

/* The program's last pass if that is a verifier, or else NULL. */
static inline const GsVerifier *
gs_program_verifier(const GsProgram *program)
{
    const GsPass *pass = gs_first_pass(program);

    for (uint32_t i = 1; i < program->npasses; i++)
        pass = gs_next_pass(pass);
    return program->npasses > 0 && pass->kind == GS_PASS_VERIFIER ? (const GsVerifier *) pass
                                                                  : NULL;
}

/*
 * Counts down a row's steps.  When they are used up, work stops, unless there is a "poll": that is
 * then called, and the steps are renewed.
 */
typedef struct GsMeter
{
    int32_t steps;
    GsPoll poll;
} GsMeter;

/* "end" is where the text ends, for a row that has no terminator. */
typedef struct GsCursor
{
    const uint8_t *next;
    const uint8_t *end;
} GsCursor;

GS_INLINE bool
gs_spend(GsMeter *meter, int32_t steps)
{
    meter->steps -= steps;
#ifndef __CUDA_ARCH__
    if (meter->steps < 0 && meter->poll != NULL)
    {
        meter->poll();
        meter->steps = GS_ROW_STEPS;
    }
#endif
    return meter->steps >= 0;
}

/* Takes a character and returns its class; 0 at the end of the row, and only there. */
GS_INLINE uint32_t
gs_take_class(const GsPass *pass, const GsAlphabet *alphabet, GsCursor *cursor)
{
    uint32_t code = cursor->next < cursor->end ? *cursor->next++ : 0;

    if (code < 0x80)
        return alphabet->ascii[code];

    const GsClassRange *ranges = (const GsClassRange *) gs_pass_part(pass, alphabet->ranges_offset);
    uint32_t more = code < 0xE0 ? 1 : code < 0xF0 ? 2 : 3;
    uint32_t low = 0;

    for (code &= 0x3FU >> more; more > 0 && cursor->next < cursor->end; more--)
        code = code << 6 | (*cursor->next++ & 0x3FU);
    for (uint32_t count = alphabet->nranges; count > 1; count -= count / 2)
        if (ranges[low + count / 2].first <= code)
            low += count / 2;
    return ranges[low].char_class;
}

GS_INLINE uint64_t
gs_trie_key(uint32_t node, uint32_t char_class)
{
    return (uint64_t) node << 16 | char_class;
}

/* The slot that has this key, or else the empty one where it belongs. */
GS_INLINE uint32_t
gs_trie_probe(const uint64_t *slots, uint32_t nslots, uint64_t key)
{
    uint32_t slot = 1 + (uint32_t) ((key * 0x9E3779B97F4A7C15ULL >> 32) * (nslots - 1) >> 32);

    while (slots[slot] != 0 && slots[slot] >> GS_TRIE_OUTPUT_BITS != key)
        slot = slot + 1 < nslots ? slot + 1 : 1;
    return slot;
}

typedef struct GsTrieWalk
{
    GsCursor cursor;
    uint32_t node;
    uint32_t depth;
} GsTrieWalk;

/* Walks on to the next needle, and returns the first of its outputs; NULL if there is none. */
GS_INLINE const GsOutput *
gs_trie_next(const GsTrie *trie, GsTrieWalk *walk)
{
    const uint64_t *slots = (const uint64_t *) gs_pass_part(&trie->pass, trie->slots_offset);

    while (walk->depth++ < GS_TRIE_DEPTH_MAX)
    {
        uint32_t char_class = gs_take_class(&trie->pass, &trie->alphabet, &walk->cursor);

        walk->node = gs_trie_probe(slots, trie->nslots, gs_trie_key(walk->node, char_class));
        if (char_class == 0 || slots[walk->node] == 0)
            break;

        uint32_t output = slots[walk->node] & ((1U << GS_TRIE_OUTPUT_BITS) - 1);

        if (output != 0)
            return (const GsOutput *) gs_pass_part(&trie->pass, trie->outputs_offset) + output - 1;
    }
    return NULL;
}

GS_INLINE bool
gs_starts_character(uint8_t byte)
{
    return (byte & 0xC0) != 0x80;
}

/* These two also return false if the steps run out. */
GS_INLINE bool
gs_rule_dfa_passes(const GsPass *pass, const GsRule *rule, GsCursor row, GsMeter *meter)
{
    const uint16_t *table = (const uint16_t *) gs_pass_part(pass, rule->dfa_offset);
    uint32_t state = rule->dfa_start;
    uint32_t char_class = 1;

    while (state < GS_RULE_FAILS && char_class != 0 && gs_spend(meter, 1))
    {
        char_class = gs_take_class(pass, &rule->alphabet, &row);
        state = table[state * rule->alphabet.nclasses + char_class];
    }
    return state == GS_RULE_MATCHES;
}

/* A set of states.  Only the words that are in "used" have been written. */
typedef struct GsNfaSet
{
    uint64_t used;
    uint64_t *words;
} GsNfaSet;

GS_INLINE void
gs_nfa_set_add(GsNfaSet *set, uint32_t word, uint64_t states)
{
    set->words[word] = (set->used >> word & 1) != 0 ? set->words[word] | states : states;
    set->used |= 1ULL << word;
}

/* The first of these arcs that has the class, if any has. */
GS_INLINE const GsNfaArc *
gs_find_arcs(const GsNfaArc *arc, const GsNfaArc *end, uint32_t char_class)
{
    for (uint32_t count = (uint32_t) (end - arc); count > 1; count -= count / 2)
        arc += arc[count / 2 - 1].char_class < char_class ? count / 2 : 0;
    return arc;
}

/* Adds the states that these arcs lead to on a class.  Returns how many arcs that took. */
GS_INLINE int32_t
gs_follow_arcs(const GsNfaArc *arc, const GsNfaArc *end, uint32_t char_class, GsNfaSet *set)
{
    int32_t followed = 0;

    for (; char_class != 0 && arc < end && end[-1].char_class == GS_RULE_ANY_CLASS;
         end--, followed++)
        gs_nfa_set_add(set, end[-1].word, end[-1].to);
    arc = gs_find_arcs(arc, end, char_class);
    for (; arc < end && arc->char_class == char_class; arc++, followed++)
        gs_nfa_set_add(set, arc->word, arc->to);
    return followed;
}

/* Empties "now" into "next", and returns the steps that it took. */
GS_INLINE int32_t
gs_nfa_step(const GsPass *pass, const GsRule *rule, uint32_t char_class, GsNfaSet *now,
            GsNfaSet *next)
{
    const GsNfaWord *words = (const GsNfaWord *) gs_pass_part(pass, rule->words_offset);
    const GsNfaArc *arcs = (const GsNfaArc *) gs_pass_part(pass, rule->arcs_offset);
    const uint64_t *shifts = (const uint64_t *) gs_pass_part(pass, rule->shifts_offset) +
                             (uint64_t) char_class * rule->nfa_words;
    int32_t steps = 0;

    for (; now->used != 0; now->used &= now->used - 1, steps++)
    {
        uint32_t word = gs_lowest_bit(now->used);
        uint64_t shifted = (now->words[word] & shifts[word]) << 1;

        if (shifted != 0)
            gs_nfa_set_add(next, word, shifted);
        for (uint64_t states = now->words[word] & words[word].branching; states != 0;)
        {
            GsNfaBranch branch = words[word].branches[gs_lowest_bit(states)];

            steps += 1 + gs_follow_arcs(arcs + branch.first_arc, arcs + branch.end_arc, char_class,
                                        next);
            states &= (states - 1) & ~branch.peers;
        }
    }
    return steps;
}

GS_INLINE bool
gs_rule_nfa_passes(const GsPass *pass, const GsRule *rule, GsCursor row, GsMeter *meter)
{
    uint64_t storage[2][GS_NFA_WORDS_MAX];
    GsNfaSet now = {0, storage[0]};

    gs_nfa_set_add(&now, 0, 2);
    for (uint32_t side = 1;; side ^= 1)
    {
        uint32_t char_class = gs_take_class(pass, &rule->alphabet, &row);
        GsNfaSet next = {0, storage[side]};
        int32_t steps = gs_nfa_step(pass, rule, char_class, &now, &next);

        if ((next.used & 1) != 0 && (next.words[0] & 1) != 0)
            return true;
        if (char_class == 0 || next.used == 0 || !gs_spend(meter, 4 * steps))
            return false;
        now = next;
    }
}

GS_INLINE uint32_t
gs_with_output(uint32_t word, const GsOutput *output)
{
    return output->keep_max == 0  ? word | output->value
           : word > output->value ? word
                                  : output->value;
}

/*
 * A rule that could not change the result is skipped.  So a query that asks only for the first rule
 * that matches, or for any, runs no more rules after a match.
 */
GS_INLINE void
gs_try_rule(const GsPass *pass, const GsRule *rule, GsCursor row, uint32_t *result, GsMeter *meter)
{
    uint32_t *word = &result[rule->output.word];
    uint32_t if_matched = gs_with_output(*word, &rule->output);

    if (if_matched != *word &&
        (rule->dfa_states == 0 || gs_rule_dfa_passes(pass, rule, row, meter)) &&
        (rule->nfa_words == 0 || gs_rule_nfa_passes(pass, rule, row, meter)))
        *word = if_matched;
}

GS_INLINE bool
gs_has_candidates(const GsVerifier *verifier, const uint32_t *result)
{
    uint32_t candidates = 0;

    for (uint32_t word = 0; word < verifier->bucket_words; word++)
        candidates |= result[verifier->first_bucket_word + word] | verifier->always[word];
    return candidates != 0;
}

/* Clears the buckets' bits as it goes, so it can be called again for a row left unfinished. */
GS_INLINE void
gs_verify_row(const GsVerifier *verifier, GsCursor row, uint32_t *result, GsPoll poll)
{
    const GsRule *rules = (const GsRule *) gs_pass_part(&verifier->pass, verifier->rules_offset);
    GsMeter meter = {GS_ROW_STEPS, poll};

    for (uint32_t word = 0; word < verifier->bucket_words; word++)
    {
        uint32_t *candidates = &result[verifier->first_bucket_word + word];

        for (uint32_t bits = *candidates | verifier->always[word]; bits != 0; bits &= bits - 1)
        {
            uint32_t first = (word * 32 + gs_lowest_bit(bits)) * verifier->rules_per_bucket;

            for (uint32_t i = first; i < first + verifier->rules_per_bucket && i < verifier->nrules;
                 i++)
                gs_try_rule(&verifier->pass, &rules[i], row, result, &meter);
            if (meter.steps < 0)
            {
                result[verifier->unfinished_bit / 32] |= 1U << (verifier->unfinished_bit % 32);
                return;
            }
        }
        if (*candidates != 0)
            *candidates = 0;
    }
}

#endif
