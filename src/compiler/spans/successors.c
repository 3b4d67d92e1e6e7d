/*
 * In [^;]{1,100}, a set has up to a hundred members, and each has an arc for nearly every class.
 * So the arcs between two states are merged into one edge, whose label is their set of classes.
 * Targets are gathered by label, of which there are few, and only then handed to the classes.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "compiler/automata/intern.h"
#include "compiler/spans/successors.h"

/*
 * Targets are gathered in this many "places", by label number modulo PLACES.  On a collision, the
 * earlier label's targets are handed to its classes first.
 */
#define PLACES 64
#define NO_LABEL (-1)

typedef struct Edge
{
    int label;
    int to;
} Edge;

struct GsSuccessors
{
    int nstates;
    int nclasses;
    int nwords;
    int label_words;
    GsInterner *labels;
    int *first_edge;
    Edge *edges;
    int label_at[PLACES];
    uint64 *gathered; /* a set for each place */
};

/* "labels" is scratch space, and "edge_to" holds the latest edge into each state. */
static void
merge_arcs(GsSuccessors *successors, const GsNfa *nfa, const uint64 *ending, int state,
           int *edge_to, uint64 *labels)
{
    int first = successors->first_edge[state];
    int end = first;

    for (int i = nfa->first_arc[state]; i < nfa->first_arc[state + 1]; i++)
    {
        GsArc arc = nfa->arcs[i];
        int to = gs_set_has(ending, arc.to) ? GS_NFA_MATCH : arc.to;

        if (arc.class >= successors->nclasses)
            continue;
        if (edge_to[to] < first)
            successors->edges[edge_to[to] = end++].to = to;

        uint64 *label = labels + (size_t) (edge_to[to] - first) * successors->label_words;

        if (arc.class != GS_ANY_CLASS)
            gs_set_add(label, arc.class);
        for (int class = GS_END_CLASS + 1;
             arc.class == GS_ANY_CLASS && class < successors->nclasses; class ++)
            gs_set_add(label, class);
    }
    for (int i = first; i < end; i++)
        successors->edges[i].label =
            gs_intern(successors->labels, labels + (size_t) (i - first) * successors->label_words);
    memset(labels, 0, successors->labels->key_size * (end - first));
    successors->first_edge[state + 1] = end;
}

GsSuccessors *
gs_successors_create(const GsNfa *nfa, int nwords, const uint64 *ending)
{
    GsSuccessors *successors = palloc(sizeof(GsSuccessors));
    int label_words = nfa->map->nclasses / 64 + 1;
    uint64 *labels = palloc0(sizeof(uint64) * label_words * nfa->nstates);
    int *edge_to = palloc(sizeof(int) * nfa->nstates);

    *successors = (GsSuccessors){.nstates = nfa->nstates,
                                 .nclasses = nfa->map->nclasses,
                                 .nwords = nwords,
                                 .label_words = label_words,
                                 .labels = gs_interner_create(sizeof(uint64) * label_words),
                                 .first_edge = palloc0(sizeof(int) * (nfa->nstates + 1)),
                                 .edges = palloc(sizeof(Edge) * nfa->narcs),
                                 .gathered = palloc0(sizeof(uint64) * nwords * PLACES)};
    for (int place = 0; place < PLACES; place++)
        successors->label_at[place] = NO_LABEL;
    for (int state = 0; state < nfa->nstates; state++)
        edge_to[state] = -1;
    for (int state = 0; state < nfa->nstates; state++)
    {
        CHECK_FOR_INTERRUPTS();
        merge_arcs(successors, nfa, ending, state, edge_to, labels);
    }
    pfree(labels);
    pfree(edge_to);
    return successors;
}

/* Empties a place into the targets of its label's classes.  Returns the work done. */
static int64
hand_over(GsSuccessors *successors, int place, uint64 *targets)
{
    if (successors->label_at[place] == NO_LABEL)
        return 0;

    const uint64 *label = gs_interned_key(successors->labels, successors->label_at[place]);
    int nwords = successors->nwords;
    uint64 *gathered = successors->gathered + (size_t) place * nwords;
    int64 work = nwords;

    for (int class = -1; (class = gs_set_next(label, successors->label_words, class)) >= 0;
         work += nwords)
        for (int i = 0; i < nwords; i++)
            targets[(size_t) class * nwords + i] |= gathered[i];
    memset(gathered, 0, sizeof(uint64) * nwords);
    successors->label_at[place] = NO_LABEL;
    return work;
}

int64
gs_find_successors(GsSuccessors *successors, const uint64 *members, uint64 *targets)
{
    int nwords = successors->nwords;
    int64 work = (int64) successors->nclasses * nwords;

    memset(targets, 0, sizeof(uint64) * work);
    for (int state = -1;
         (state = gs_set_next(members, nwords, state)) >= 0 && state < successors->nstates;)
        for (int i = successors->first_edge[state]; i < successors->first_edge[state + 1]; i++)
        {
            Edge edge = successors->edges[i];
            int place = edge.label % PLACES;

            if (successors->label_at[place] != edge.label)
                work += hand_over(successors, place, targets);
            successors->label_at[place] = edge.label;
            gs_set_add(successors->gathered + (size_t) place * nwords, edge.to);
            work += 2;
        }
    for (int place = 0; place < PLACES; place++)
        work += hand_over(successors, place, targets);
    return work;
}
