/*
 * Finds strings of which every match must contain one.
 *
 * An arc is "literal" if at most ARC_CHARACTERS_MAX characters lead between its two states,
 * counting the two cases of an ASCII letter as one.  The "depth" of a state is the number of
 * literal arcs that every path from it begins with.  The depth of a literal arc is one more than
 * its target's, and that of any other arc is 0.
 *
 * A "cut", as in graph theory, is a set of arcs that every path from the start to the match
 * crosses.  We look for a cut whose arcs are all as deep as possible, since longer strings occur in
 * fewer rows.  From each of its arcs we then list the strings along all paths, as far as a state of
 * depth 0.  A matching row takes some arc of the cut and goes on along one of those paths, so it
 * contains one of the strings.  That remains true if the strings are shortened, which we do when
 * they are too many.
 *
 * For example, in \d+(GET|PUT) /\w+ the arcs for \d and \w are not literal.  Those for G and P have
 * depth 5 and form a cut, which gives "get /" and "put /".  In a|[0-9] no arc is literal, since
 * eleven characters lead between the same two states, so there is no cut and no result.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "compiler/automata/intern.h"
#include "compiler/automata/required.h"

#define ARC_CHARACTERS_MAX 4

/* The most characters in a literal, which is also the greatest depth. */
#define LENGTH_MAX 10

#define LITERALS_MAX 2048

/* The characters of a class, with ASCII letters in lower case. */
typedef struct ClassMembers
{
    int count; /* more than ARC_CHARACTERS_MAX if they are too many to list */
    pg_wchar characters[ARC_CHARACTERS_MAX];
} ClassMembers;

typedef struct Search
{
    const GsNfa *nfa;
    const int *first_arc;
    ClassMembers *class_members;
    int *depths;      /* for each state */
    bool *is_literal; /* for each arc */
    pg_wchar path[LENGTH_MAX];
    GsInterner *literals; /* paths, padded with zeros */
    int budget;           /* how many more paths may be listed */
} Search;

static void
add_character(ClassMembers *members, pg_wchar character)
{
    character = character < 0x80 ? pg_ascii_tolower(character) : character;
    for (int i = 0; i < members->count; i++)
        if (members->characters[i] == character)
            return;
    if (members->count < ARC_CHARACTERS_MAX)
        members->characters[members->count] = character;
    members->count++;
}

static ClassMembers *
list_class_members(const GsCharMap *map)
{
    ClassMembers *class_members = palloc0(sizeof(ClassMembers) * map->nclasses);

    for (int i = 1; i < map->nranges; i++)
    {
        ClassMembers *members = &class_members[map->ranges[i].class];

        for (pg_wchar character = map->ranges[i].first;
             character < gs_charmap_range_end(map, i) && members->count <= ARC_CHARACTERS_MAX;
             character++)
            add_character(members, character);
    }
    return class_members;
}

static void
find_literal_arcs(Search *search)
{
    const GsArc *arcs = search->nfa->arcs;
    int *ncharacters = palloc0(sizeof(int) * search->nfa->nstates);

    for (int state = 0; state < search->nfa->nstates; state++)
    {
        int first = search->first_arc[state];
        int end = search->first_arc[state + 1];

        for (int i = first; i < end; i++)
            ncharacters[arcs[i].to] += arcs[i].class > GS_END_CLASS
                                           ? search->class_members[arcs[i].class].count
                                           : ARC_CHARACTERS_MAX + 1;
        for (int i = first; i < end; i++)
            search->is_literal[i] = ncharacters[arcs[i].to] <= ARC_CHARACTERS_MAX;
        for (int i = first; i < end; i++)
            ncharacters[arcs[i].to] = 0;
    }
}

static int
arc_depth(const Search *search, int arc)
{
    return search->is_literal[arc] ? Min(1 + search->depths[search->nfa->arcs[arc].to], LENGTH_MAX)
                                   : 0;
}

/* Depths start at 0, and each iteration makes them right for paths that are one arc longer. */
static void
find_depths(Search *search)
{
    for (int iteration = 0; iteration < LENGTH_MAX; iteration++)
    {
        CHECK_FOR_INTERRUPTS();
        for (int state = GS_NFA_START; state < search->nfa->nstates; state++)
        {
            int depth = LENGTH_MAX;

            for (int i = search->first_arc[state]; i < search->first_arc[state + 1] && depth > 0;
                 i++)
                depth = Min(depth, arc_depth(search, i));
            search->depths[state] = depth;
        }
    }
}

/*
 * Searches from the start, and stops at each arc that has at least this depth.  Those arcs are a
 * cut, unless the search gets to the match, in which case this returns NULL.  The arcs' "from" is
 * zeroed, so that those which begin the same strings are kept once.
 */
static GsInterner *
find_cut(const Search *search, int depth)
{
    GsInterner *cut = gs_interner_create(sizeof(GsArc));
    bool *is_reached = palloc0(sizeof(bool) * search->nfa->nstates);
    int *queue = palloc(sizeof(int) * search->nfa->nstates);
    int queued = 0;

    CHECK_FOR_INTERRUPTS();
    queue[queued++] = GS_NFA_START;
    is_reached[GS_NFA_START] = true;
    for (int next = 0; next < queued; next++)
        for (int i = search->first_arc[queue[next]]; i < search->first_arc[queue[next] + 1]; i++)
        {
            GsArc arc = {0, search->nfa->arcs[i].class, search->nfa->arcs[i].to};

            if (arc_depth(search, i) >= depth)
                gs_intern(cut, &arc);
            else if (arc.to == GS_NFA_MATCH)
                return NULL;
            else if (!is_reached[arc.to])
            {
                is_reached[arc.to] = true;
                queue[queued++] = arc.to;
            }
        }
    return cut;
}

/*
 * Adds the strings of up to "length" characters that continue through this arc, from the "done"
 * characters in search->path.  Returns false once there are too many.
 */
static bool
add_literals(Search *search, GsArc arc, int done, int length)
{
    const ClassMembers *members = &search->class_members[arc.class];
    bool is_last = done + 1 == length || search->depths[arc.to] == 0;

    Assert(arc.class > GS_END_CLASS && members->count <= ARC_CHARACTERS_MAX);
    for (int i = 0; i < members->count && search->budget > 0; i++)
    {
        search->path[done] = members->characters[i];
        if (is_last)
        {
            gs_intern(search->literals, search->path);
            search->budget--;
        }
        for (int j = search->first_arc[arc.to]; !is_last && j < search->first_arc[arc.to + 1]; j++)
            if (!add_literals(search, search->nfa->arcs[j], done + 1, length))
                break;
    }
    search->path[done] = 0;
    return search->budget > 0;
}

/* NIL if there are too many strings of this length. */
static List *
literals_of_cut(Search *search, const GsInterner *cut, int length)
{
    List *literals = NIL;

    search->literals = gs_interner_create(sizeof(search->path));
    search->budget = Min(LITERALS_MAX, 16 * cut->count + search->nfa->nstates);
    for (int i = 0; i < cut->count; i++)
        if (!add_literals(search, *(const GsArc *) gs_interned_key(cut, i), 0, length))
            return NIL;
    for (int i = 0; i < search->literals->count; i++)
    {
        char *literal = palloc(LENGTH_MAX * MAX_MULTIBYTE_CHAR_LEN + 1);

        pg_wchar2mb_with_len(gs_interned_key(search->literals, i), literal, LENGTH_MAX);
        literals = lappend(literals, literal);
    }
    return literals;
}

List *
gs_required_literals(GsNfa *nfa)
{
    Search search = {nfa, gs_nfa_index(nfa), list_class_members(nfa->map),
                     palloc0(sizeof(int) * nfa->nstates), palloc(sizeof(bool) * nfa->narcs)};
    const GsInterner *cut = NULL;
    List *literals = NIL;

    find_literal_arcs(&search);
    find_depths(&search);

    /* Each try is costly, so the greater depths and lengths are tried in steps of two or three. */
    for (int depth = LENGTH_MAX; depth > 0 && !cut; depth -= 1 + depth / 6)
        cut = find_cut(&search, depth);
    for (int length = LENGTH_MAX; cut && length > 0 && !literals; length -= 1 + length / 5)
        literals = literals_of_cut(&search, cut, length);
    return literals;
}
