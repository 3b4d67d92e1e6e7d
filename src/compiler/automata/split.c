/*
 * A state's depth is its distance from the start.  For some depth d, every part has the states that
 * are shallower than d.  Those of depth d, the "roots", are shared out, and a part has all that its
 * roots lead to.  A path to the match either stays shallow, or has a first root and then stays in
 * that root's part.  So no match is lost, and since the parts have only the NFA's arcs none is
 * added.
 *
 * That divides a long list of words, whatever comes before it.  It cannot divide one long sequence.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "compiler/automata/reduce.h"
#include "compiler/automata/split.h"

#define PARTS_MAX 32
#define DEPTH_MAX 64

typedef struct Splitter
{
    GsNfa *nfa;
    const int *first_arc;
    List *shallow;
    List *reached; /* from the roots of the part that is being filled */
    bool *is_reached;
} Splitter;

/* Appends the states that those from position "first" to "end" lead to, unless they are listed. */
static List *
add_successors(const Splitter *splitter, List *states, int first, int end, bool *is_listed)
{
    CHECK_FOR_INTERRUPTS();
    for (int i = first; i < end; i++)
        for (int arc = splitter->first_arc[list_nth_int(states, i)];
             arc < splitter->first_arc[list_nth_int(states, i) + 1]; arc++)
            if (!is_listed[splitter->nfa->arcs[arc].to])
            {
                is_listed[splitter->nfa->arcs[arc].to] = true;
                states = lappend_int(states, splitter->nfa->arcs[arc].to);
            }
    return states;
}

/* Forgets all but the first "count" states of the part that is being filled. */
static void
keep_reached(Splitter *splitter, int count)
{
    for (int i = count; i < list_length(splitter->reached); i++)
        splitter->is_reached[list_nth_int(splitter->reached, i)] = false;
    splitter->reached = list_truncate(splitter->reached, count);
}

/* Adds a root to the part, unless that would take more than this many states beside the shallow. */
static bool
add_root(Splitter *splitter, int root, int room)
{
    int before = list_length(splitter->reached);

    if (splitter->is_reached[root])
        return true;
    splitter->is_reached[root] = true;
    splitter->reached = lappend_int(splitter->reached, root);
    for (int i = before;
         i < list_length(splitter->reached) && list_length(splitter->reached) <= room; i++)
        splitter->reached =
            add_successors(splitter, splitter->reached, i, i + 1, splitter->is_reached);
    if (list_length(splitter->reached) <= room)
        return true;
    keep_reached(splitter, before);
    return false;
}

/* The lists of states that are reached in each part; NIL if these roots cannot be shared out. */
static List *
share_out(Splitter *splitter, const List *roots, int room)
{
    List *parts = NIL;
    ListCell *cell;

    keep_reached(splitter, 0);
    foreach(cell, roots)
    {
        if (add_root(splitter, lfirst_int(cell), room))
            continue;
        parts = lappend(parts, list_copy(splitter->reached));
        keep_reached(splitter, 0);
        if (list_length(parts) == PARTS_MAX || !add_root(splitter, lfirst_int(cell), room))
            return NIL;
    }
    return lappend(parts, splitter->reached);
}

static GsNfa *
make_part(const Splitter *splitter, const List *reached)
{
    const GsNfa *nfa = splitter->nfa;
    List *states = list_concat_copy(splitter->shallow, reached);
    bool *is_kept = palloc0(sizeof(bool) * nfa->nstates);
    GsNfa *part = gs_nfa_create(nfa->map, nfa->nstates);
    ListCell *cell;

    foreach(cell, states)
        is_kept[lfirst_int(cell)] = true;
    for (const GsArc *arc = nfa->arcs; arc < nfa->arcs + nfa->narcs; arc++)
        if (is_kept[arc->from] && is_kept[arc->to])
            gs_nfa_add_arc(part, arc->from, arc->class, arc->to);
    return gs_nfa_reduce(part);
}

List *
gs_nfa_split(GsNfa *nfa, int states_max)
{
    if (nfa->nstates <= states_max)
        return list_make1(nfa);

    Splitter splitter = {nfa, gs_nfa_index(nfa),
                         .is_reached = palloc0(sizeof(bool) * nfa->nstates)};
    List *by_depth = list_make2_int(GS_NFA_MATCH, GS_NFA_START);
    bool *has_depth = palloc0(sizeof(bool) * nfa->nstates);
    List *parts = NIL;
    ListCell *cell;

    has_depth[GS_NFA_MATCH] = has_depth[GS_NFA_START] = true;
    for (int depth = 1; !parts && depth <= DEPTH_MAX && list_length(by_depth) < states_max; depth++)
    {
        int first = list_length(splitter.shallow);
        int end = list_length(by_depth);

        splitter.shallow = list_copy(by_depth);
        by_depth = add_successors(&splitter, by_depth, first, end, has_depth);
        parts = share_out(&splitter, list_copy_tail(by_depth, end), states_max - end);
    }
    foreach(cell, parts)
        lfirst(cell) = make_part(&splitter, lfirst(cell));
    return parts;
}
