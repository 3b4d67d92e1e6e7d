/*
 * PostgreSQL's NFAs have many redundant states: it copies a state for each character that a word
 * boundary may see, and a group for each repeat.  Two states with the same arcs out accept the same
 * text from there on, and two with the same arcs in are always active together.  Either pair can
 * be one state.  So in cat|car|bat the two states after "c" merge, and so do those before "t".
 *
 * An arc adds nothing either if a state that is always active has the same one.  Dropping those
 * removes what a match may begin with but need not, as in \w{0,50}key, whose DFA would have to
 * count.
 *
 * A sweep visits a state after its successors, so a whole run of equal states merges in one.  Arcs
 * in are handled by the same sweep over the reversed NFA.  Equal cycles of several states are not
 * noticed; finding those would take a sweep for each state of the longest run.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "lib/qunique.h"
#include "miscadmin.h"

#include "compiler/automata/intern.h"
#include "compiler/automata/reduce.h"

/* A further round is tried only if the last one removed at least one state in this many. */
#define WORTHWHILE_SHARE 16

/* The target of a loop, so that it is the same in equal states. */
#define SELF (-1)

static int
compare_arcs(const void *a, const void *b)
{
    const GsArc *left = a;
    const GsArc *right = b;

    return left->to != right->to ? left->to - right->to : left->class - right->class;
}

/*
 * Sorts one state's arcs and drops those that add nothing.  Arcs to one state on every character
 * become one on GS_ANY_CLASS.  Returns how many are left.
 */
static int
normalize(GsArc *arcs, int count, int nclasses)
{
    int kept = 0;

    qsort(arcs, count, sizeof(GsArc), compare_arcs);
    count = (int) qunique(arcs, count, sizeof(GsArc), compare_arcs);
    for (int first = 0, end = 0; first < count; first = end)
    {
        int characters = 0;

        for (; end < count && arcs[end].to == arcs[first].to; end++)
            characters += arcs[end].class > GS_END_CLASS && arcs[end].class < nclasses;

        bool on_any = arcs[first].class == GS_ANY_CLASS || characters == nclasses - 1;
        int start = kept;

        for (int i = first; i < end; i++)
        {
            GsArc arc = arcs[i];

            if (on_any && arc.class != GS_END_CLASS && arc.class < nclasses)
                arc.class = GS_ANY_CLASS;
            if (kept == start || arcs[kept - 1].class != arc.class)
                arcs[kept++] = arc;
        }
        if (on_any)
        {
            qsort(arcs + start, kept - start, sizeof(GsArc), compare_arcs);
            kept = start + (int) qunique(arcs + start, kept - start, sizeof(GsArc), compare_arcs);
        }
    }
    return kept;
}

/*
 * Keeps the states that are reached from "root", merges those with the same arcs out, and returns
 * the result with its arcs reversed.  The match and the start keep their numbers, and never merge.
 */
static GsNfa *
sweep(GsNfa *nfa, int root)
{
    const int *first_arc = gs_nfa_index(nfa);
    List *order = gs_nfa_postorder(nfa, root);
    GsInterner *hashes = gs_interner_create(sizeof(uint64));
    int *with_hash = palloc(sizeof(int) * nfa->nstates); /* the first state to have each */
    int *merged_into = palloc(sizeof(int) * nfa->nstates);
    int *numbers = palloc(sizeof(int) * nfa->nstates);
    int *narcs = palloc(sizeof(int) * nfa->nstates);
    GsArc *arcs = palloc(sizeof(GsArc) * nfa->narcs);
    GsNfa *reversed = gs_nfa_create(nfa->map, GS_NFA_START + 1);
    ListCell *cell;

    for (int state = 0; state < nfa->nstates; state++)
        merged_into[state] = numbers[state] = state;
    foreach(cell, order)
    {
        int state = lfirst_int(cell);
        GsArc *own = arcs + first_arc[state];

        CHECK_FOR_INTERRUPTS();
        for (int i = first_arc[state]; i < first_arc[state + 1]; i++)
            arcs[i] = (GsArc){0, nfa->arcs[i].class,
                              nfa->arcs[i].to == state ? SELF : merged_into[nfa->arcs[i].to]};
        narcs[state] = normalize(own, first_arc[state + 1] - first_arc[state], nfa->map->nclasses);
        if (state <= GS_NFA_START)
            continue;

        int size = (int) sizeof(GsArc) * narcs[state];
        uint64 hash = hash_bytes_extended((unsigned char *) own, size, 0);
        int known = hashes->count;
        int number = gs_intern(hashes, &hash);
        int other = number == known ? (with_hash[number] = state) : with_hash[number];

        if (other != state && narcs[other] == narcs[state] &&
            memcmp(arcs + first_arc[other], own, size) == 0)
            merged_into[state] = other;
        else
            numbers[state] = reversed->nstates++;
    }
    foreach(cell, order)
    {
        int state = lfirst_int(cell);
        const GsArc *own = arcs + first_arc[state];

        for (int i = 0; merged_into[state] == state && i < narcs[state]; i++)
            gs_nfa_add_arc(reversed, numbers[own[i].to == SELF ? state : merged_into[own[i].to]],
                           own[i].class, numbers[state]);
    }
    pfree(arcs);
    return reversed;
}

/*
 * A copy without the arcs that an always active state has too.  Those states are the ones that any
 * character leads to, both from the start and from the leading loop.
 */
static GsNfa *
drop_implied_arcs(GsNfa *nfa)
{
    const int *first_arc = gs_nfa_index(nfa);
    const int loop = gs_nfa_leading_loop(nfa);
    uint8 *entries = palloc0(nfa->nstates); /* bit 0: from the start; bit 1: from the loop */
    const uint8 always = 3;                 /* both bits */
    GsInterner *implied = gs_interner_create(sizeof(GsArc));
    bool *is_target = palloc0(sizeof(bool) * nfa->nstates);
    GsNfa *kept = gs_nfa_create(nfa->map, nfa->nstates);

    for (int side = 0; side < 2 && loop != GS_NFA_MATCH; side++)
    {
        int from = side == 0 ? GS_NFA_START : loop;

        for (int i = first_arc[from]; i < first_arc[from + 1]; i++)
            entries[nfa->arcs[i].to] |= (nfa->arcs[i].class == GS_ANY_CLASS) << side;
    }
    for (const GsArc *arc = nfa->arcs; arc < nfa->arcs + nfa->narcs; arc++)
        if (entries[arc->from] == always)
        {
            CHECK_FOR_INTERRUPTS();
            gs_intern(implied, &(GsArc){0, arc->class, arc->to});
            is_target[arc->to] = true;
        }
    for (const GsArc *arc = nfa->arcs; arc < nfa->arcs + nfa->narcs; arc++)
        if (!is_target[arc->to] || arc->from == GS_NFA_START || entries[arc->from] == always ||
            gs_interned_number(implied, &(GsArc){0, arc->class, arc->to}) < 0)
            gs_nfa_add_arc(kept, arc->from, arc->class, arc->to);
    gs_interner_free(implied);
    return kept;
}

/* Whether the row matches once this state is reached, whatever follows. */
static bool
is_sure(const GsNfa *nfa, int state)
{
    const GsArc *end = nfa->arcs + nfa->first_arc[state + 1];
    int last_class = GS_END_CLASS;
    int characters = 0;
    bool on_any = false;
    bool on_end = false;

    for (const GsArc *arc = nfa->arcs + nfa->first_arc[state]; arc < end; arc++)
        if (arc->to == GS_NFA_MATCH)
        {
            on_any |= arc->class == GS_ANY_CLASS;
            on_end |= arc->class == GS_END_CLASS;
            characters += arc->class > last_class && arc->class < nfa->map->nclasses;
            last_class = Max(last_class, arc->class);
        }
    return on_end && (on_any || characters == nfa->map->nclasses - 1);
}

/*
 * PostgreSQL puts the loop of x* on the state that ends a match, and that of x+ before it.  So a
 * sure state keeps only its arcs to the match.  And where a character leads from a state to a sure
 * one, that state's other arcs on the character are dropped.
 */
void
gs_nfa_drop_extensions(GsNfa *nfa)
{
    bool *sure = palloc(sizeof(bool) * nfa->nstates);
    int kept = 0;

    (void) gs_nfa_index(nfa);
    for (int state = 0; state < nfa->nstates; state++)
        sure[state] = is_sure(nfa, state);
    for (int first = 0, end = 0; first < nfa->narcs; first = end)
    {
        const GsArc group = nfa->arcs[first]; /* stands for the arcs with its state and class */
        bool is_character = group.class != GS_END_CLASS && group.class < nfa->map->nclasses;
        bool decides = false;

        for (; end < nfa->narcs && nfa->arcs[end].from == group.from &&
               nfa->arcs[end].class == group.class;
             end++)
            decides |= is_character && sure[nfa->arcs[end].to];
        for (int i = first; i < end; i++)
        {
            int to = nfa->arcs[i].to;

            if (to == GS_NFA_MATCH || (!sure[group.from] && (!decides || sure[to])))
                nfa->arcs[kept++] = nfa->arcs[i];
        }
    }
    nfa->narcs = kept;
    pfree(sure);
    pfree(nfa->first_arc);
    nfa->first_arc = NULL;
}

GsNfa *
gs_nfa_reduce(GsNfa *nfa)
{
    nfa = drop_implied_arcs(nfa);
    for (;;)
    {
        int before = nfa->nstates;
        GsNfa *reversed = sweep(nfa, GS_NFA_START);

        gs_nfa_free(nfa);
        nfa = sweep(reversed, GS_NFA_MATCH);
        gs_nfa_free(reversed);
        if (before - nfa->nstates <= before / WORTHWHILE_SHARE)
            return nfa;
    }
}
