/*
 * Walks NFAs.  Their first and last arcs are for the characters beside a match, and a lookaround's
 * arc reads nothing, so none of those count as part of it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "compiler/spans/shape.h"

#define UNSEEN (-1)

static bool
reads_character(const GsNfa *nfa, GsArc arc)
{
    return arc.from != GS_NFA_START && arc.to != GS_NFA_MATCH && arc.class < nfa->map->nclasses;
}

/* Queues the new states that a state's arcs of this length, 0 or 1, lead to.  Returns the count. */
static int
visit(const GsNfa *nfa, int state, int length, int *depths, int *queue, int count)
{
    for (int i = nfa->first_arc[state]; i < nfa->first_arc[state + 1]; i++)
    {
        GsArc arc = nfa->arcs[i];

        if (depths[arc.to] == UNSEEN && (int) reads_character(nfa, arc) == length)
        {
            depths[arc.to] = depths[state] + length;
            queue[count++] = arc.to;
        }
    }
    return count;
}

/* A breadth-first search, which takes the arcs that read nothing before it goes a level deeper. */
int *
gs_nfa_depths(GsNfa *nfa)
{
    int *depths = palloc(sizeof(int) * nfa->nstates);
    int *queue = palloc(sizeof(int) * nfa->nstates);
    int count = 1;

    gs_nfa_index(nfa);
    for (int state = 0; state < nfa->nstates; state++)
        depths[state] = state == GS_NFA_START ? 0 : UNSEEN;
    queue[0] = GS_NFA_START;
    for (int next = 0; next < count;)
    {
        for (int i = next; i < count; i++)
            count = visit(nfa, queue[i], 0, depths, queue, count);
        for (int level_end = count; next < level_end; next++)
            count = visit(nfa, queue[next], 1, depths, queue, count);
    }
    pfree(queue);
    return depths;
}

bool
gs_nfa_is_anchored(const GsNfa *nfa)
{
    for (int i = 0; i < nfa->narcs; i++)
        if (nfa->arcs[i].from == GS_NFA_START && nfa->arcs[i].class != GS_END_CLASS)
            return false;
    return true;
}

bool *
gs_nfa_first_classes(GsNfa *nfa, bool *may_be_empty)
{
    const int *depths = gs_nfa_depths(nfa);
    bool *classes = palloc0(sizeof(bool) * nfa->map->nclasses);
    bool takes_any = false;

    *may_be_empty = depths[GS_NFA_MATCH] == 0;
    for (const GsArc *arc = nfa->arcs; arc < nfa->arcs + nfa->narcs; arc++)
        if (depths[arc->from] == 0 && reads_character(nfa, *arc))
            *(arc->class == GS_ANY_CLASS ? &takes_any : &classes[arc->class]) = true;
    for (int class = GS_END_CLASS + 1; class < nfa->map->nclasses; class ++)
        classes[class] |= takes_any;
    return classes;
}

static int
encode(pg_wchar character, unsigned char *bytes)
{
    return pg_utf_mblen(unicode_to_utf8(character, bytes));
}

/* For each class, the length in bytes of all its characters, or -1 if they differ. */
static int *
class_lengths(const GsCharMap *map)
{
    int *lengths = palloc0(sizeof(int) * map->nclasses);
    unsigned char bytes[MAX_MULTIBYTE_CHAR_LEN];

    for (int i = 0; i < map->nranges; i++)
    {
        int *length = &lengths[map->ranges[i].class];
        int first = encode(map->ranges[i].first, bytes);
        int last = encode(gs_charmap_range_end(map, i) - 1, bytes);

        *length = first == last && (*length == 0 || *length == first) ? first : -1;
    }
    return lengths;
}

int
gs_nfa_length(GsNfa *nfa)
{
    const int *first_arc = gs_nfa_index(nfa);
    const int *lengths = class_lengths(nfa->map);
    int *offsets = palloc(sizeof(int) * nfa->nstates);
    int *queue = palloc(sizeof(int) * nfa->nstates);
    int count = 1;

    for (int state = 0; state < nfa->nstates; state++)
        offsets[state] = state == GS_NFA_START ? 0 : UNSEEN;
    queue[0] = GS_NFA_START;
    for (int next = 0; next < count; next++)
        for (int i = first_arc[queue[next]]; i < first_arc[queue[next] + 1]; i++)
        {
            GsArc arc = nfa->arcs[i];
            int length = 0;

            if (reads_character(nfa, arc))
                length = arc.class == GS_ANY_CLASS ? -1 : lengths[arc.class];
            if (length < 0 ||
                (offsets[arc.to] != UNSEEN && offsets[arc.to] != offsets[arc.from] + length))
                return -1;
            if (offsets[arc.to] == UNSEEN)
                queue[count++] = arc.to;
            offsets[arc.to] = offsets[arc.from] + length;
        }
    return offsets[GS_NFA_MATCH];
}

/*
 * The one class on which matches go on from their states of this depth; GS_ANY_CLASS if there are
 * more, or if one may end there.  It must lead deeper, so that a state's depth is its position.
 */
static int
sole_class_at(const GsNfa *nfa, const int *depths, int depth)
{
    int class = GS_END_CLASS;

    for (const GsArc *arc = nfa->arcs; arc < nfa->arcs + nfa->narcs; arc++)
    {
        bool reads = reads_character(nfa, *arc);

        if (depths[arc->from] != depth)
            continue;
        if (arc->to == GS_NFA_MATCH || depths[arc->to] != depth + reads ||
            (reads && class != GS_END_CLASS && class != arc->class))
            return GS_ANY_CLASS;
        class = reads ? arc->class : class;
    }
    return class;
}

int
gs_nfa_prefix(GsNfa *nfa, uint8 *prefix, int room)
{
    const int *depths = gs_nfa_depths(nfa);
    const pg_wchar *characters = gs_charmap_sole_characters(nfa->map);
    int length = 0;

    for (int depth = 0; length + MAX_MULTIBYTE_CHAR_LEN <= room; depth++)
    {
        int class = sole_class_at(nfa, depths, depth);

        CHECK_FOR_INTERRUPTS();
        if (class == GS_ANY_CLASS || class == GS_END_CLASS || characters[class] == GS_SEVERAL)
            break;
        length += encode(characters[class], prefix + length);
    }
    return length;
}
