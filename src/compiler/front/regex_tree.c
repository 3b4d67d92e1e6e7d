/* Copies the tree of "struct subre" that pg_regcomp builds, with our classes for its colours. */
#include "postgres.h"

#include "miscadmin.h"

#include "compiler/front/pattern.h"
#include "compiler/front/regex_guts.h"
#include "compiler/front/regex_tree.h"

#define DEPTH_MAX 1000

typedef struct Importer
{
    GsRegexTree *tree;
    int *class_of_color; /* 0 for a colour that no character has */
    int narcs;           /* of all the nodes together */
    bool is_too_large;
} Importer;

static int
our_state(const struct cnfa *nfa, int state, bool is_reversed)
{
    if (state != nfa->pre && state != nfa->post)
        return GS_NFA_START + 1 + state;
    return (state == nfa->pre) != is_reversed ? GS_NFA_START : GS_NFA_MATCH;
}

/* False for an arc that no string can take. */
static bool
class_of_arc(const Importer *importer, const struct cnfa *nfa, color arc, int *class)
{
    if (arc == RAINBOW)
        *class = GS_ANY_CLASS;
    else if (arc == nfa->bos[1] || arc == nfa->eos[1])
        *class = GS_END_CLASS;
    else if (arc >= nfa->ncolors)
        *class = importer->tree->map->nclasses + arc - nfa->ncolors - 1;
    else
        return (*class = importer->class_of_color[arc]) != 0;
    return true;
}

/*
 * A lookbehind's NFA has a loop on "pre" for the text before it.  Reversed, those arcs would leave
 * the match, and so they are left out.
 */
static GsNfa *
import_nfa(Importer *importer, const struct cnfa *source, bool is_reversed)
{
    GsNfa *nfa = gs_nfa_create(importer->tree->map, GS_NFA_START + 1 + source->nstates);

    for (int state = 0; state < source->nstates && !importer->is_too_large; state++)
        for (const struct carc *arc = source->states[state]; arc->co != COLORLESS; arc++)
        {
            int from = our_state(source, is_reversed ? arc->to : state, is_reversed);
            int to = our_state(source, is_reversed ? state : arc->to, is_reversed);
            int class;

            CHECK_FOR_INTERRUPTS();
            if (from != GS_NFA_MATCH && class_of_arc(importer, source, arc->co, &class))
                gs_nfa_add_arc(nfa, from, class, to);
            importer->is_too_large |= ++importer->narcs > GS_NFA_ARCS_MAX;
        }
    return nfa;
}

/*
 * With no backreference, PostgreSQL rewrites x{m,n} as x{m-1,n-1}x if m is not 0, so every
 * repetition that is left may have no rounds.
 */
static GsRegexKind
kind_of(const struct subre *node)
{
    if (node->op == '.')
        return GS_REGEX_CONCATENATION;
    if (node->op == '|')
        return GS_REGEX_ALTERNATION;
    if (node->op == '*' && node->min == 0)
        return GS_REGEX_REPETITION;
    if (node->op != '=' && node->op != '(')
        elog(ERROR, "unexpected node \"%c\" in a compiled regex", node->op);
    return GS_REGEX_PLAIN;
}

static GsRegexNode *
import_node(Importer *importer, const struct subre *source, int depth)
{
    GsRegexNode *node = palloc(sizeof(GsRegexNode));
    GsRegexNode **link = &node->child;

    check_stack_depth();
    *node = (GsRegexNode){.number = importer->tree->nnodes++,
                          .group = source->capno,
                          .prefers_shortest = (source->flags & SHORTER) != 0,
                          .max_rounds = source->max == DUPINF ? GS_UNBOUNDED : source->max,
                          .nfa = import_nfa(importer, &source->cnfa, false)};
    importer->is_too_large |= depth > DEPTH_MAX;
    if (importer->tree->has_backreference || importer->is_too_large || !(source->flags & CAP))
        return node;
    node->kind = kind_of(source);
    for (const struct subre *child = source->child; child; child = child->sibling)
    {
        *link = import_node(importer, child, depth + 1);
        link = &(*link)->sibling;
    }
    return node;
}

static void *
import_tree(const regex_t *regex, Oid collation, void *context)
{
    struct guts *guts = (struct guts *) regex->re_guts;
    GsRegexTree *tree = palloc(sizeof(GsRegexTree));
    Importer importer = {tree, palloc0(sizeof(int) * (guts->cmap.max + 1))};

    /* PostgreSQL numbers the lookarounds from 1. */
    *tree = (GsRegexTree){.map = gs_import_colors(&guts->cmap, collation, importer.class_of_color),
                          .ngroups = (int) regex->re_nsub,
                          .has_backreference = (regex->re_info & REG_UBACKREF) != 0,
                          .nlookarounds = Max(guts->nlacons - 1, 0),
                          .lookarounds = palloc(sizeof(GsRegexLookaround) * guts->nlacons)};
    tree->root = import_node(&importer, guts->tree, 0);
    for (int i = 0; i < tree->nlookarounds; i++)
    {
        const struct subre *source = &guts->lacons[i + 1];
        bool is_behind = !LATYPE_IS_AHEAD(source->latype);

        tree->lookarounds[i] = (GsRegexLookaround){import_nfa(&importer, &source->cnfa, is_behind),
                                                   is_behind, !LATYPE_IS_POS(source->latype)};
    }
    *(const char **) context = importer.is_too_large ? GS_TOO_LARGE : NULL;
    return importer.is_too_large ? NULL : tree;
}

GsRegexTree *
gs_regex_tree(const text *source, int flags, Oid collation, const char **limitation)
{
    *limitation = "the pattern is invalid";
    return gs_with_compiled(source, flags, collation, import_tree, limitation);
}
