/*
 * An engine keeps an NFA's active states as bits, 64 to a word.  An arc from a state to the next
 * bit of the same word is a "shift", and (active & shifts[class]) << 1 takes all of a word's shifts
 * at once.  A state's other arcs are its "branch", and are followed one by one.
 *
 * Every arc becomes either a shift or part of a branch, so the tables accept the same rows as the
 * NFA however the states are numbered.  The numbering decides only the speed.  We lay the states
 * out greedily in long paths, so that most arcs are shifts.
 *
 * For example, LIKE '%a_b%' has this NFA, in which states 1 and 4 also loop on any character:
 *
 *   1 --a--> 2 --any--> 3 --b--> 4 --end--> 0, the match
 *
 * Its shifts are {1,2} for "a", {2,3} for "b", and {2} for any other character.  State 1 has a
 * branch for its loop, and state 4 for its loop and its arc to the match.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "compiler/emit/nfa_tables.h"

#define WORD_BITS 64
#define NONE (-1)

/* The distinct states that each state has arcs to, apart from itself. */
static List **
list_targets(const GsNfa *nfa)
{
    List **targets = palloc0(sizeof(List *) * nfa->nstates);
    int *last_source = memset(palloc(sizeof(int) * nfa->nstates), NONE, sizeof(int) * nfa->nstates);

    for (const GsArc *arc = nfa->arcs; arc < nfa->arcs + nfa->narcs; arc++)
    {
        if (arc->to != arc->from && last_source[arc->to] != arc->from)
            targets[arc->from] = lappend_int(targets[arc->from], arc->to);
        last_source[arc->to] = arc->from;
    }
    return targets;
}

typedef struct StateDegrees
{
    int state;
    int out_degree;
    int in_degree;
} StateDegrees;

/*
 * Fewest targets first, since those states have the least choice.  Then most sources first, since
 * those states are likely to be active more often.
 */
static int
compare_degrees(const void *a, const void *b)
{
    const StateDegrees *left = a;
    const StateDegrees *right = b;

    return left->out_degree != right->out_degree ? left->out_degree - right->out_degree
           : left->in_degree != right->in_degree ? right->in_degree - left->in_degree
                                                 : left->state - right->state;
}

/*
 * Picks for each state the target that is to be numbered right after it, or NONE.  Of the targets
 * not yet chosen, a state takes the one that the fewest others could use.
 */
static int *
choose_next(const GsNfa *nfa, bool *is_chosen)
{
    List **targets = list_targets(nfa);
    int *next = palloc(sizeof(int) * nfa->nstates);
    StateDegrees *order = palloc(sizeof(StateDegrees) * nfa->nstates);
    int *in_degree = palloc0(sizeof(int) * nfa->nstates);
    ListCell *cell;

    for (int state = 0; state < nfa->nstates; state++)
        foreach(cell, targets[state])
            in_degree[lfirst_int(cell)]++;
    for (int state = 0; state < nfa->nstates; state++)
        order[state] = (StateDegrees){state, list_length(targets[state]), in_degree[state]};
    qsort(order, nfa->nstates, sizeof(StateDegrees), compare_degrees);
    for (int i = 0; i < nfa->nstates; i++)
    {
        int best = NONE;

        CHECK_FOR_INTERRUPTS();
        foreach(cell, order[i].state != GS_NFA_MATCH ? targets[order[i].state] : NIL)
            if (lfirst_int(cell) > GS_NFA_START && !is_chosen[lfirst_int(cell)] &&
                (best == NONE || in_degree[lfirst_int(cell)] < in_degree[best]))
                best = lfirst_int(cell);
        next[order[i].state] = best;
        if (best != NONE)
            is_chosen[best] = true;
    }
    return next;
}

/*
 * Numbers the states along the paths that choose_next formed: first those that begin at a state
 * that no other chose, and then the cycles that remain.  The match and the start are never chosen,
 * so they keep the numbers 0 and 1, as the engine expects.
 */
static int *
number_states(const GsNfa *nfa)
{
    int *numbers = memset(palloc(sizeof(int) * nfa->nstates), NONE, sizeof(int) * nfa->nstates);
    bool *is_chosen = palloc0(sizeof(bool) * nfa->nstates);
    const int *next = choose_next(nfa, is_chosen);
    int count = 0;

    for (int in_cycle = 0; in_cycle <= 1; in_cycle++)
        for (int head = 0; head < nfa->nstates; head++)
            for (int state = is_chosen[head] == in_cycle ? head : NONE;
                 state != NONE && numbers[state] == NONE; state = next[state])
                numbers[state] = count++;
    Assert(count == nfa->nstates);
    Assert(numbers[GS_NFA_MATCH] == GS_NFA_MATCH && numbers[GS_NFA_START] == GS_NFA_START);
    return numbers;
}

static uint64
bit_of(int number)
{
    return UINT64CONST(1) << (number % WORD_BITS);
}

static void
add_shift(GsNfaTables *tables, int number, uint32 char_class, int nclasses)
{
    uint32 first = char_class == GS_RULE_ANY_CLASS ? GS_END_CLASS + 1 : char_class;
    uint32 end = char_class == GS_RULE_ANY_CLASS ? nclasses : char_class + 1;

    for (uint32 class = first; class < end; class ++)
        tables->shifts[class * tables->nwords + number / WORD_BITS] |= bit_of(number);
}

static int
compare_arcs(const void *a, const void *b)
{
    const GsNfaArc *left = a;
    const GsNfaArc *right = b;

    return left->char_class != right->char_class ? (int) left->char_class - (int) right->char_class
                                                 : (int) left->word - (int) right->word;
}

/* Sorts the arcs, merges those of one class into one word, and returns how many are left. */
static int
merge_arcs(GsNfaArc *arcs, int count)
{
    int kept = 0;

    qsort(arcs, count, sizeof(GsNfaArc), compare_arcs);
    for (int i = 0; i < count; i++)
        if (kept > 0 && compare_arcs(&arcs[kept - 1], &arcs[i]) == 0)
            arcs[kept - 1].to |= arcs[i].to;
        else
            arcs[kept++] = arcs[i];
    return kept;
}

/*
 * Gives a state the branch whose "count" arcs the caller has put at tables->arcs + tables->narcs.
 * If other states of its word have the same arcs, it becomes their "peer" and shares their copy.
 * The engine then follows those arcs once, however many of the peers are active.
 */
static void
add_branch(GsNfaTables *tables, int number, int count)
{
    GsNfaWord *word = &tables->words[number / WORD_BITS];
    GsNfaBranch branch = {bit_of(number), tables->narcs, tables->narcs + count};

    for (GsNfaBranch *other = word->branches; other < word->branches + WORD_BITS; other++)
        if (other->end_arc - other->first_arc == count &&
            memcmp(tables->arcs + other->first_arc, tables->arcs + tables->narcs,
                   sizeof(GsNfaArc) * count) == 0)
        {
            other->peers |= bit_of(number);
            branch = *other;
        }
    word->branches[number % WORD_BITS] = branch;
    word->branching |= bit_of(number);
    tables->narcs = Max(tables->narcs, (int) branch.end_arc);
}

GsNfaTables
gs_nfa_tables(GsNfa *nfa, const int *class_numbers)
{
    const int *first_arc = gs_nfa_index(nfa);
    const int *numbers = number_states(nfa);
    int nwords = (int) gs_divide_up(nfa->nstates, WORD_BITS);
    GsNfaTables tables = {nwords, palloc0(sizeof(GsNfaWord) * nwords),
                          palloc0(sizeof(uint64) * nfa->map->nclasses * nwords), 0,
                          palloc(sizeof(GsNfaArc) * nfa->narcs)};

    for (int state = 0; state < nfa->nstates; state++)
    {
        GsNfaArc *branch = tables.arcs + tables.narcs;
        int count = 0;

        CHECK_FOR_INTERRUPTS();
        for (int i = first_arc[state]; i < first_arc[state + 1]; i++)
        {
            int to = numbers[nfa->arcs[i].to];
            uint32 char_class = nfa->arcs[i].class == GS_ANY_CLASS
                                    ? GS_RULE_ANY_CLASS
                                    : class_numbers[nfa->arcs[i].class];

            if (to == numbers[state] + 1 && to % WORD_BITS != 0)
                add_shift(&tables, numbers[state], char_class, nfa->map->nclasses);
            else
                branch[count++] = (GsNfaArc){bit_of(to), to / WORD_BITS, char_class};
        }
        if (count > 0)
            add_branch(&tables, numbers[state], merge_arcs(branch, count));
    }
    return tables;
}
