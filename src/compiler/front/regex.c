/*
 * Imports the NFAs that pg_regcomp builds.  The exported view of a compiled regex (regexport.h)
 * merges colours and loses large character classes, so this reads regguts.h.
 *
 * PostgreSQL groups the characters that a regex does not tell apart into "colours", which become
 * our classes.  Its search NFA runs from state "pre" to state "post".  A match takes one more arc
 * at each end, for the character beside it, or for a pseudo-colour at the start (bos) or end (eos)
 * of the string.  That is how anchors and word boundaries are tested.  For the regex ab, with a
 * loop on "pre" that skips the text before the match:
 *
 *   pre --any, bos--> s0 --a--> s1 --b--> s2 --any, eos--> post
 *
 * Our NFA is a copy of that, in which "post" is GS_NFA_MATCH and eos is GS_END_CLASS.  An engine
 * feeds no bos, so GS_NFA_START gets the arcs of all the states that bos leads to.
 *
 * Unless the regex has backreferences, pg_regexec decides a match from the search NFA alone, by
 * feeding it bos[1], the characters' colours and eos[1].  A lookaround longer than a character is
 * an arc that runs another such NFA, and automata/lookaround.c builds those in.  So our NFA is
 * exact.  Otherwise it is a filter that loses no match: PostgreSQL's NFA already has a
 * backreference as a copy of its group, so (a|b)\1 is imported as (a|b)(a|b).
 *
 * The second half of the file reads another NFA of the same regex, to recognise a GsSequence.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/bitmapset.h"
#include "utils/memutils.h"

#include "compat.h"
#include "compiler/automata/lookaround.h"
#include "compiler/front/pattern.h"
#include "compiler/front/regex.h"
#include "compiler/front/regex_guts.h"

/*
 * The code points above MAX_SIMPLE_CHR at which membership of a class, such as [[:alpha:]],
 * changes.  PostgreSQL has no table for those characters, and tests each one as it meets it.
 */
typedef struct ClassBoundaries
{
    Oid collation;
    int char_class;
    int count;
    pg_wchar boundaries[FLEXIBLE_ARRAY_MEMBER];
} ClassBoundaries;

typedef struct Importer
{
    const struct cnfa *source;
    const int *class_of_color; /* 0 for a colour that no character has */
    bool is_lookahead;
    bool is_lookbehind;
    GsNfa *nfa;
    int arcs_left; /* for all the NFAs of the regex */
} Importer;

static List *known_boundaries;

int
gs_regex_flags(bool ignore_case)
{
    return REG_ADVANCED | REG_NOSUB | (ignore_case ? REG_ICASE : 0);
}

bool
gs_regex_apply_options(const text *options, int *flags)
{
    /* Option "e" clears what it sets, as it does in PostgreSQL. */
    static const struct
    {
        char letter;
        int set;
        int clear;
    } effects[] = {{'b', 0, REG_ADVANCED | REG_QUOTE},
                   {'c', 0, REG_ICASE},
                   {'e', REG_EXTENDED, REG_ADVANCED | REG_QUOTE},
                   {'i', REG_ICASE, 0},
                   {'m', REG_NEWLINE, 0},
                   {'n', REG_NEWLINE, 0},
                   {'p', REG_NLSTOP, REG_NLANCH},
                   {'q', REG_QUOTE, REG_ADVANCED},
                   {'s', 0, REG_NEWLINE},
                   {'t', 0, REG_EXPANDED},
                   {'w', REG_NLANCH, REG_NLSTOP},
                   {'x', REG_EXPANDED, 0}};

    for (size_t i = 0; i < VARSIZE_ANY_EXHDR(options); i++)
    {
        size_t found = 0;

        while (effects[found].letter != VARDATA_ANY(options)[i])
            if (++found == lengthof(effects))
                return false;
        *flags = (*flags | effects[found].set) & ~effects[found].clear;
    }
    return true;
}

bool
gs_regex_apply_options_with_g(const text *options, int *flags, bool *is_global)
{
    text *others = palloc(VARHDRSZ + VARSIZE_ANY_EXHDR(options));
    size_t count = 0;

    for (size_t i = 0; i < VARSIZE_ANY_EXHDR(options); i++)
        if (VARDATA_ANY(options)[i] != 'g')
            VARDATA(others)[count++] = VARDATA_ANY(options)[i];
    SET_VARSIZE(others, VARHDRSZ + count);
    *is_global = count < VARSIZE_ANY_EXHDR(options);
    return gs_regex_apply_options(others, flags);
}

/*
 * Tests every code point against a colour map that has only this class.  That takes tens of
 * milliseconds, so the process keeps the answer.  The regex collation must be set already.
 */
static const ClassBoundaries *
class_boundaries(Oid collation, int char_class)
{
    ListCell *cell;

    foreach(cell, known_boundaries)
    {
        const ClassBoundaries *known = lfirst(cell);

        if (known->collation == collation && known->char_class == char_class)
            return known;
    }

    color colors[] = {0, 1};
    struct colormap probe = {.hicolormap = colors, .hiarraycols = lengthof(colors)};
    GsCharMap *map = gs_charmap_create();

    probe.classbits[char_class] = 1;
    for (pg_wchar c = MAX_SIMPLE_CHR + 1; c < GS_CODE_POINT_LIMIT; c++)
    {
        CHECK_FOR_INTERRUPTS();
        gs_charmap_extend(map, c, pg_reg_getcolor(&probe, c));
    }

    MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
    ClassBoundaries *found =
        palloc(offsetof(ClassBoundaries, boundaries) + sizeof(pg_wchar) * map->nranges);

    *found = (ClassBoundaries){collation, char_class, map->nranges};
    for (int i = 0; i < map->nranges; i++)
        found->boundaries[i] = map->ranges[i].first;
    known_boundaries = lappend(known_boundaries, found);
    MemoryContextSwitchTo(caller);
    return found;
}

bool
gs_regex_may_name_class(const char *source)
{
    if (!source)
        return true;
    for (const char *escape = source; (escape = strchr(escape, '\\')) && escape[1]; escape += 2)
        if (strchr("dDsSwWmMyY", escape[1]))
            return true;
    return strstr(source, "[:") != NULL;
}

bool
gs_regex_has_class_table(void)
{
    return known_boundaries != NIL;
}

/* Every code point at which the colour may differ from the one before, in ascending order. */
static List *
color_boundaries(const struct colormap *colormap, Oid collation)
{
    List *boundaries = NIL;

    for (int c = 1; c <= MAX_SIMPLE_CHR + 1; c++)
        if (c == 1 || c > MAX_SIMPLE_CHR || colormap->locolormap[c] != colormap->locolormap[c - 1])
            boundaries = lappend_int(boundaries, c);
    for (int i = 0; i < colormap->numcmranges; i++)
    {
        boundaries = lappend_int(boundaries, (int) colormap->cmranges[i].cmin);
        boundaries = lappend_int(boundaries, (int) colormap->cmranges[i].cmax + 1);
    }
    for (int char_class = 0; char_class < NUM_CCLASSES; char_class++)
        if (colormap->classbits[char_class])
        {
            const ClassBoundaries *class = class_boundaries(collation, char_class);

            for (int i = 1; i < class->count; i++)
                boundaries = lappend_int(boundaries, (int) class->boundaries[i]);
        }
    list_sort(boundaries, list_int_cmp);
    return boundaries;
}

GsCharMap *
gs_import_colors(struct colormap *colormap, Oid collation, int *class_of_color)
{
    GsCharMap *map = gs_charmap_create();
    ListCell *cell;

    pg_set_regex_collation(collation);

    List *boundaries = color_boundaries(colormap, collation);

    foreach(cell, boundaries)
    {
        pg_wchar first = lfirst_int(cell);

        if (first >= GS_CODE_POINT_LIMIT)
            break;

        int *class = &class_of_color[GETCOLOR(colormap, first)];

        if (*class == 0)
            *class = map->nclasses;
        gs_charmap_extend(map, first, *class);
    }
    list_free(boundaries);
    return map;
}

static int
our_state(const Importer *importer, int state)
{
    return state == importer->source->post ? GS_NFA_MATCH : GS_NFA_START + 1 + state;
}

/*
 * The place that a lookaround tests is marked by an arc on GS_HERE_CLASS, which PostgreSQL's NFA
 * lacks.  To make room for that arc next to a state, the state gets a "twin" at its other end.
 */
static int
twin_state(const Importer *importer, int state)
{
    return GS_NFA_START + 1 + importer->source->nstates + state;
}

static void
add_arc(Importer *importer, int from, int class, int to)
{
    if (importer->arcs_left-- > 0)
        gs_nfa_add_arc(importer->nfa, from, class, to);
}

/*
 * Gives our state "from" the arcs of the source's "state".  Arcs that no row can take from here on,
 * such as those on bos, are left out.  The place that a lookahead tests comes after its arc out of
 * "pre", and that of a lookbehind before its arc into "post".
 */
static void
import_arcs(Importer *importer, int from, int state)
{
    const struct cnfa *source = importer->source;
    const int here = GS_HERE_CLASS(importer->nfa);

    for (const struct carc *arc = source->states[state];
         arc->co != COLORLESS && importer->arcs_left >= 0; arc++)
    {
        int class;

        CHECK_FOR_INTERRUPTS();
        if (arc->co == RAINBOW)
            class = GS_ANY_CLASS;
        else if (arc->co == source->eos[1])
            class = GS_END_CLASS;
        else if (arc->co >= source->ncolors) /* PostgreSQL numbers lookarounds from 1 */
            class = GS_LOOKAROUND_CLASS(importer->nfa, arc->co - source->ncolors - 1);
        else if (importer->class_of_color[arc->co] != 0)
            class = importer->class_of_color[arc->co];
        else
            continue;

        if (importer->is_lookahead && state == source->pre)
        {
            add_arc(importer, from, class, twin_state(importer, arc->to));
            add_arc(importer, twin_state(importer, arc->to), here, our_state(importer, arc->to));
        }
        else if (importer->is_lookbehind && arc->to == source->post)
        {
            add_arc(importer, from, here, twin_state(importer, state));
            add_arc(importer, twin_state(importer, state), class, GS_NFA_MATCH);
        }
        else
            add_arc(importer, from, class, our_state(importer, arc->to));
    }
}

/*
 * Our start state stands for all the states that the row's beginning leads to.  A lookahead's NFA
 * has no loop on "pre", since PostgreSQL starts it at the place to be tested, so it gets one here.
 */
static GsNfa *
import_nfa(Importer *importer, const GsCharMap *map)
{
    const struct cnfa *source = importer->source;
    bool has_twins = importer->is_lookahead || importer->is_lookbehind;
    int pre = our_state(importer, source->pre);

    importer->nfa = gs_nfa_create(map, GS_NFA_START + 1 + source->nstates * (has_twins ? 2 : 1));
    for (const struct carc *arc = source->states[source->pre]; arc->co != COLORLESS; arc++)
        if (arc->co == source->bos[1] && importer->is_lookahead)
            add_arc(importer, GS_NFA_START, GS_HERE_CLASS(importer->nfa),
                    our_state(importer, arc->to));
        else if (arc->co == source->bos[1])
            import_arcs(importer, GS_NFA_START, arc->to);
    if (importer->is_lookahead)
    {
        add_arc(importer, GS_NFA_START, GS_ANY_CLASS, pre);
        add_arc(importer, pre, GS_ANY_CLASS, pre);
        import_arcs(importer, GS_NFA_START, source->pre);
    }
    for (int state = 0; state < source->nstates; state++)
        if (state != source->post)
            import_arcs(importer, our_state(importer, state), state);
    return importer->nfa;
}

/* Returns the search NFA with its lookarounds built in; NULL if that would be too large. */
static GsNfa *
import_lookarounds(Importer *importer, const struct guts *guts, GsNfa *search)
{
    int count = guts->nlacons - 1;
    GsLookaround *lookarounds = palloc(sizeof(GsLookaround) * count);

    for (int i = 0; i < count; i++)
    {
        const struct subre *constraint = &guts->lacons[i + 1];

        importer->source = &constraint->cnfa;
        importer->is_lookahead = LATYPE_IS_AHEAD(constraint->latype);
        importer->is_lookbehind = !importer->is_lookahead;
        lookarounds[i] =
            (GsLookaround){import_nfa(importer, search->map), !LATYPE_IS_POS(constraint->latype)};
    }
    return importer->arcs_left >= 0 ? gs_resolve_lookarounds(search, lookarounds, count) : NULL;
}

static void *
import(const regex_t *regex, Oid collation, void *context)
{
    const char **limitation = context;
    struct guts *guts = (struct guts *) regex->re_guts;
    int *class_of_color = palloc0(sizeof(int) * (guts->cmap.max + 1));
    Importer importer = {&guts->search, class_of_color, .arcs_left = GS_NFA_ARCS_MAX};
    GsNfa *nfa = import_nfa(&importer, gs_import_colors(&guts->cmap, collation, class_of_color));

    if (importer.arcs_left < 0)
        nfa = NULL;
    else if (guts->search.flags & HASLACONS)
    {
        GsNfa *exact = import_lookarounds(&importer, guts, nfa);

        nfa = exact ? exact : gs_ignore_lookarounds(nfa);
        if (!exact)
            *limitation = "the pattern's lookaround needs too many states";
    }
    if (!nfa)
        *limitation = GS_TOO_LARGE;
    else if (regex->re_info & REG_UBACKREF)
        *limitation = "the pattern has a backreference";
    return nfa;
}

/* What a state accepts next: a character of these classes, or the end of the match. */
typedef struct Step
{
    Bitmapset *classes;
    bool may_end;
} Step;

/*
 * Reads the arcs of a state, and adds their targets to *next.  This NFA is the one that matches at
 * a given position, with no loop on "pre".  Its arcs out of "pre" and into "post" test the context,
 * the characters on either side of the match.  Returns false if they impose any condition.
 */
static bool
read_step(const struct cnfa *nfa, const int *class_of_color, int nclasses, int state, Step *step,
          Bitmapset **next)
{
    int context_arcs = 0;

    *step = (Step){0};
    for (const struct carc *arc = nfa->states[state]; arc->co != COLORLESS; arc++)
    {
        bool is_anchor = arc->co == nfa->bos[0] || arc->co == nfa->bos[1] ||
                         arc->co == nfa->eos[0] || arc->co == nfa->eos[1];
        bool is_context = state == nfa->pre || arc->to == nfa->post;

        if (is_context ? !is_anchor && arc->co != RAINBOW : is_anchor)
            return false;
        context_arcs += is_context;
        step->may_end |= arc->to == nfa->post;
        if (arc->to != nfa->post)
            *next = bms_add_member(*next, arc->to);
        if (!is_context && arc->co == RAINBOW)
            step->classes = bms_add_range(step->classes, GS_END_CLASS + 1, nclasses - 1);
        else if (!is_context && class_of_color[arc->co] != 0)
            step->classes = bms_add_member(step->classes, class_of_color[arc->co]);
    }

    /* An unconstrained context is three arcs: on any character, and on both bos or eos colours. */
    return context_arcs == (state == nfa->pre ? 3 * bms_num_members(*next) : 3 * step->may_end);
}

/*
 * Advances a set of states by one character.  Returns false unless they all have the same step: if
 * they differ, what may come next depends on what came before, as in ab|cd.
 */
static bool
read_level(const struct cnfa *nfa, const int *class_of_color, int nclasses, Bitmapset **states,
           Step *step)
{
    Bitmapset *next = NULL;
    int first = bms_next_member(*states, -1);

    CHECK_FOR_INTERRUPTS();
    for (int state = first; state >= 0; state = bms_next_member(*states, state))
    {
        Step own;

        if (!read_step(nfa, class_of_color, nclasses, state, &own, &next) ||
            (state != first &&
             (own.may_end != step->may_end || !bms_equal(own.classes, step->classes))))
            return false;
        *step = own;
    }
    bms_free(*states);
    *states = next;
    return first >= 0;
}

/*
 * Reads one step for each character until a match may end.  A non-greedy regex is refused, since a
 * caller takes the longest run.
 */
static void *
import_sequence(const regex_t *regex, Oid collation, void *context)
{
    GsSequence *sequence = context;
    struct guts *guts = (struct guts *) regex->re_guts;
    const struct cnfa *nfa = &guts->tree->cnfa;
    int *class_of_color = palloc0(sizeof(int) * (guts->cmap.max + 1));
    Bitmapset *states = bms_make_singleton(nfa->pre);
    Bitmapset *seen = NULL;
    Step step;

    *sequence = (GsSequence){gs_import_colors(&guts->cmap, collation, class_of_color)};
    if ((regex->re_info & (REG_UBACKREF | REG_ULOOKAROUND | REG_USHORTEST)) ||
        (guts->tree->flags & (SHORTER | MIXED)) || (nfa->flags & HASLACONS) ||
        !read_level(nfa, class_of_color, sequence->map->nclasses, &states, &step))
        return NULL;
    do
    {
        if (list_length(sequence->steps) > nfa->nstates ||
            !read_level(nfa, class_of_color, sequence->map->nclasses, &states, &step))
            return NULL;
        if (!step.may_end)
            sequence->steps = lappend(sequence->steps, step.classes);
    } while (!step.may_end);

    /* If a match can go on, the regex must be one step, repeated any number of times. */
    for (sequence->repeats = states != NULL; sequence->repeats;)
    {
        bool is_known = bms_is_subset(states, seen);

        if (list_length(sequence->steps) != 1 || !step.may_end ||
            !bms_equal(step.classes, linitial(sequence->steps)))
            return NULL;
        if (is_known)
            break;
        seen = bms_add_members(seen, states);
        if (!read_level(nfa, class_of_color, sequence->map->nclasses, &states, &step))
            return NULL;
    }
    return sequence->steps ? sequence : NULL;
}

void *
gs_with_compiled(const text *source, int flags, Oid collation,
                 void *(*read)(const regex_t *regex, Oid collation, void *context), void *context)
{
    int size = (int) VARSIZE_ANY_EXHDR(source);
    pg_wchar *characters = palloc(sizeof(pg_wchar) * (size + 1));
    int count = pg_mb2wchar_with_len(VARDATA_ANY(source), characters, size);
    void *volatile result = NULL;
    regex_t regex;

    if (pg_regcomp(&regex, characters, count, flags, collation) != REG_OKAY)
    {
        /* In version 15 a cancelled compile looks like a failed one. */
        CHECK_FOR_INTERRUPTS();
        return NULL;
    }
    PG_TRY();
    {
        const struct guts *guts = (struct guts *) regex.re_guts;

        if (guts->magic != GUTSMAGIC || guts->cmap.magic != CMMAGIC)
            elog(ERROR, "gpustr was built for another layout of PostgreSQL's compiled regexes");
        result = read(&regex, collation, context);
    }
    PG_FINALLY();
    {
        pg_regfree(&regex);
    }
    PG_END_TRY();
    return result;
}

GsNfa *
gs_regex_nfa(const text *source, int flags, Oid collation, const char **limitation)
{
    GsNfa *nfa = gs_with_compiled(source, flags, collation, import, limitation);

    if (!nfa && !*limitation)
        *limitation = "the pattern is invalid";
    return nfa;
}

static void *
accept_any(const regex_t *regex, Oid collation, void *context)
{
    return context;
}

bool
gs_regex_is_valid(const text *source, int flags, Oid collation)
{
    return gs_with_compiled(source, flags, collation, accept_any, &flags) != NULL;
}

bool
gs_regex_sequence(const text *source, int flags, Oid collation, GsSequence *sequence)
{
    return gs_with_compiled(source, flags, collation, import_sequence, sequence) != NULL;
}
