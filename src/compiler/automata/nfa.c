/*
 * Building NFAs, and approximating those whose DFA is too large.  An approximation only ever adds
 * ways to match, so its DFA is a filter that loses no matching row.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "compiler/automata/nfa.h"
#include "compiler/automata/typical.h"

#define INITIAL_ARCS 32

GsNfa *
gs_nfa_create(const GsCharMap *map, int nstates)
{
    GsNfa *nfa = palloc(sizeof(GsNfa));

    *nfa = (GsNfa){map, nstates, 0, INITIAL_ARCS, palloc(sizeof(GsArc) * INITIAL_ARCS)};
    return nfa;
}

void
gs_nfa_add_arc(GsNfa *nfa, int from, int class, int to)
{
    Assert(!nfa->first_arc);
    if (nfa->narcs == nfa->capacity)
    {
        nfa->capacity *= 2;
        nfa->arcs = repalloc(nfa->arcs, sizeof(GsArc) * nfa->capacity);
    }
    nfa->arcs[nfa->narcs++] = (GsArc){from, class, to};
}

GsNfa *
gs_nfa_copy(const GsNfa *nfa)
{
    GsNfa *copy = gs_nfa_create(nfa->map, nfa->nstates);

    for (const GsArc *arc = nfa->arcs; arc < nfa->arcs + nfa->narcs; arc++)
        gs_nfa_add_arc(copy, arc->from, arc->class, arc->to);
    return copy;
}

void
gs_nfa_free(GsNfa *nfa)
{
    if (nfa->first_arc)
        pfree(nfa->first_arc);
    pfree(nfa->arcs);
    pfree(nfa);
}

static inline int
sort_key(const GsArc *arc, bool by_state)
{
    return by_state ? arc->from : arc->class - GS_ANY_CLASS;
}

/*
 * A counting sort, which is stable.  "starts" has nkeys + 1 zeros, and gets where each key starts.
 */
static inline void
sort_arcs(const GsArc *arcs, int count, bool by_state, int *starts, int nkeys, GsArc *sorted)
{
    for (int i = 0; i < count; i++)
        starts[sort_key(&arcs[i], by_state)]++;
    for (int key = 0; key < nkeys; key++)
        starts[key + 1] += starts[key];
    for (int i = count - 1; i >= 0; i--)
        sorted[--starts[sort_key(&arcs[i], by_state)]] = arcs[i];
}

int *
gs_nfa_index(GsNfa *nfa)
{
    if (nfa->first_arc)
        return nfa->first_arc;

    int nclasses = 0;

    for (int i = 0; i < nfa->narcs; i++)
        nclasses = Max(nclasses, sort_key(&nfa->arcs[i], false) + 1);

    int *class_starts = palloc0(sizeof(int) * (nclasses + 1));
    GsArc *by_class = palloc(sizeof(GsArc) * nfa->narcs);

    nfa->first_arc =
        MemoryContextAllocZero(GetMemoryChunkContext(nfa), sizeof(int) * (nfa->nstates + 1));
    sort_arcs(nfa->arcs, nfa->narcs, false, class_starts, nclasses, by_class);
    sort_arcs(by_class, nfa->narcs, true, nfa->first_arc, nfa->nstates, nfa->arcs);
    pfree(by_class);
    pfree(class_starts);
    return nfa->first_arc;
}

List *
gs_nfa_postorder(GsNfa *nfa, int root)
{
    const int *first_arc = gs_nfa_index(nfa);
    int *followed = palloc0(sizeof(int) * nfa->nstates); /* how many of each state's arcs */
    bool *is_reached = palloc0(sizeof(bool) * nfa->nstates);
    List *path = list_make1_int(root);
    List *order = NIL;

    for (is_reached[root] = true; path;)
    {
        int state = llast_int(path);
        int arc = first_arc[state] + followed[state]++;

        if (arc == first_arc[state + 1])
        {
            order = lappend_int(order, state);
            path = list_delete_last(path);
        }
        else if (!is_reached[nfa->arcs[arc].to])
        {
            is_reached[nfa->arcs[arc].to] = true;
            path = lappend_int(path, nfa->arcs[arc].to);
        }
    }
    pfree(followed);
    pfree(is_reached);
    return order;
}

int
gs_nfa_leading_loop(GsNfa *nfa)
{
    const int *first_arc = gs_nfa_index(nfa);

    for (int i = first_arc[GS_NFA_START];
         i < first_arc[GS_NFA_START + 1] && nfa->arcs[i].class == GS_ANY_CLASS; i++)
    {
        int state = nfa->arcs[i].to;

        for (int j = first_arc[state];
             j < first_arc[state + 1] && nfa->arcs[j].class == GS_ANY_CLASS; j++)
            if (nfa->arcs[j].to == state)
                return state;
    }
    return GS_NFA_MATCH;
}

/*
 * A DFA explodes when it must remember where each of many possible matches began, as for a.{20}b.
 * This adds a loop to each state that a wildcard or a wide class leads to, which gives a.{20,}b.
 * Such a state stays active once reached, so the DFA need only remember the earliest "a".
 */
static GsNfa *
stretch_gaps(const GsNfa *nfa)
{
    GsNfa *stretched = gs_nfa_create(nfa->map, nfa->nstates);
    int *class_width = palloc0(sizeof(int) * nfa->map->nclasses);
    bool *in_gap = palloc0(sizeof(bool) * nfa->nstates);

    /* The size of a wide class: more than the cases of one letter, and fewer than the digits. */
    const int wide = 8;

    for (int i = 0; i < nfa->map->nranges; i++)
        class_width[nfa->map->ranges[i].class] +=
            (int) (gs_charmap_range_end(nfa->map, i) - nfa->map->ranges[i].first);
    for (int i = 0; i < nfa->narcs; i++)
    {
        GsArc arc = nfa->arcs[i];

        gs_nfa_add_arc(stretched, arc.from, arc.class, arc.to);
        if (arc.class == GS_ANY_CLASS || class_width[arc.class] >= wide)
            in_gap[arc.to] = true;
    }
    for (int state = GS_NFA_START; state < nfa->nstates; state++)
        if (in_gap[state])
            gs_nfa_add_arc(stretched, state, GS_ANY_CLASS, state);
    return stretched;
}

GsMachine *
gs_nfa_machine(GsNfa *nfa, GsEffort effort, bool *is_exact)
{
    GsMachine *machine =
        effort == GS_THOROUGH ? gs_nfa_determinize(nfa, effort, GS_ALL_SUBSETS, is_exact) : NULL;

    if (!machine)
        machine = gs_nfa_determinize(nfa, effort, GS_LIKELY_SUBSETS, is_exact);
    if (*is_exact)
        return machine;

    return gs_stricter_filter(
        gs_nfa_determinize(stretch_gaps(nfa), effort, GS_UNTIL_MATCH, &(bool){0}), machine);
}
