/* Java's line ends, word boundaries and lookbehind, each as what it means for code points. */
#include "dialects/java.h"
#include "dialects/unicode.h"

static GsTree *
not_inside_crlf(GsDialectWork *work)
{
    return GS_CHOICE(work, gs_unless(work, GS_BEHIND, gs_one_of(work, L"\r\r")),
                     gs_unless(work, GS_AHEAD, gs_one_of(work, L"\n\n")));
}

/* No line begins at the end of the text, even if that is empty. */
GsTree *
gs_java_line_start(GsParser *parser)
{
    GsDialectWork *work = parser->work;
    bool is_unix = parser->flags & GS_JAVA_UNIX_LINES;
    GsTree *line_end = gs_one_of(work, is_unix ? L"\n\n" : GS_JAVA_LINE_ENDS);

    return GS_SEQUENCE(
        work, GS_CHOICE(work, gs_tree_edge(work, GS_BEHIND), gs_if(work, GS_BEHIND, line_end)),
        is_unix ? gs_tree_empty(work) : not_inside_crlf(work),
        gs_if(work, GS_AHEAD, gs_none_of(work, L"")));
}

GsTree *
gs_java_line_end(GsParser *parser, bool is_multiline)
{
    GsDialectWork *work = parser->work;

    if (parser->flags & GS_JAVA_UNIX_LINES)
        return is_multiline ? gs_end_of_line(work) : gs_end_of_last_line(work);
    if (is_multiline)
        return GS_SEQUENCE(work, not_inside_crlf(work),
                           gs_unless(work, GS_AHEAD, gs_none_of(work, GS_JAVA_LINE_ENDS)));

    GsTree *line_end =
        GS_CHOICE(work, GS_SEQUENCE(work, gs_one_of(work, L"\r\r"), gs_one_of(work, L"\n\n")),
                  gs_one_of(work, GS_JAVA_LINE_ENDS));

    return GS_SEQUENCE(
        work, not_inside_crlf(work),
        gs_if(work, GS_AHEAD,
              GS_SEQUENCE(work, gs_optional(work, line_end), gs_tree_edge(work, GS_AHEAD))));
}

/* Whether a word lies on one side of a place, as two assertions: that it does, and that not. */
typedef struct WordTest
{
    GsTree *holds;
    GsTree *fails;
} WordTest;

static GsTree *
if_char(GsDialectWork *work, GsSide side, GsChars chars)
{
    return gs_if(work, side, gs_tree_chars(work, chars));
}

static GsTree *
unless_char(GsDialectWork *work, GsSide side, GsChars chars)
{
    return gs_unless(work, side, gs_tree_chars(work, chars));
}

static GsTree *
boundary(GsDialectWork *work, WordTest behind, WordTest ahead, bool is_negated)
{
    return GS_CHOICE(work, GS_SEQUENCE(work, behind.holds, is_negated ? ahead.holds : ahead.fails),
                     GS_SEQUENCE(work, behind.fails, is_negated ? ahead.fails : ahead.holds));
}

/*
 * A non-spacing mark is part of a word too, if the marks before it lead back to a letter or digit
 * of any script.  Java looks back by UTF-16 units, so those must be in the Basic Multilingual
 * Plane.  Every lookbehind here that is longer than a character is positive, so that simplify.c can
 * turn it into plain text at the start of a pattern.
 */
static GsTree *
boundary_with_marks(GsDialectWork *work, GsChars word, GsChars letters, bool is_negated)
{
    GsChars any_marks = gs_unicode_union(work, "Mn");
    GsChars marks = gs_chars_minus(work, any_marks, gs_supplementary_chars);
    GsChars bases = gs_chars_minus(work, letters, gs_supplementary_chars);
    GsTree *run = gs_tree_around(work, (GsTree){GS_TREE_REPEAT, .min = 1, .max = GS_UNBOUNDED},
                                 gs_tree_chars(work, marks));
    GsTree *no_base = unless_char(work, GS_BEHIND, gs_chars_or(work, bases, marks));
    GsTree *based_run = gs_if(work, GS_BEHIND, GS_SEQUENCE(work, gs_tree_chars(work, bases), run));
    GsTree *stray_run = gs_if(work, GS_BEHIND, GS_SEQUENCE(work, no_base, run));
    WordTest behind = {
        GS_CHOICE(work, if_char(work, GS_BEHIND, word), based_run),
        GS_CHOICE(work, unless_char(work, GS_BEHIND, gs_chars_or(work, word, marks)), stray_run)};
    WordTest ahead = {
        GS_CHOICE(work, if_char(work, GS_AHEAD, word),
                  GS_SEQUENCE(work, if_char(work, GS_AHEAD, any_marks),
                              GS_CHOICE(work, if_char(work, GS_BEHIND, bases), based_run))),
        GS_SEQUENCE(work, unless_char(work, GS_AHEAD, word),
                    GS_CHOICE(work, unless_char(work, GS_AHEAD, any_marks), no_base, stray_run))};

    return boundary(work, behind, ahead, is_negated);
}

GsTree *
gs_java_word_boundary(GsParser *parser, bool is_negated)
{
    GsDialectWork *work = parser->work;

    /* These words have all the marks already. */
    if (parser->flags & GS_JAVA_UNICODE_CLASSES)
    {
        GsChars word = gs_unicode_union(work, GS_JAVA_UNICODE_WORD);
        WordTest behind = {if_char(work, GS_BEHIND, word), unless_char(work, GS_BEHIND, word)};
        WordTest ahead = {if_char(work, GS_AHEAD, word), unless_char(work, GS_AHEAD, word)};

        return boundary(work, behind, ahead, is_negated);
    }

    /* Before Java 19, \b knew the letters of every script, though \w did not. */
    GsChars letters = gs_unicode_union(work, "L Nd");
    GsChars word = gs_chars_of(work, GS_WORD_CHARS);

    if (work->dialect == GS_JAVA17)
        word = gs_chars_or(work, word, letters);
    return boundary_with_marks(work, word, letters, is_negated);
}

/*
 * Java takes each character of a lookbehind as one UTF-16 unit, to find where it could begin.  So
 * in a branch that is as long as the longest, a character of two units never fits.  And the first
 * character of any branch is also tried on the low surrogate of a pair.
 */
typedef struct Behind
{
    GsParser *parser;
    int start;
    bool has_room; /* the branch is shorter than the longest */
} Behind;

static bool
takes_wide_chars(GsDialectWork *work, const GsTree *tree)
{
    gs_spend(work, 1);
    for (int i = 0; i < tree->children.count && tree->longest > 0; i++)
        if (takes_wide_chars(work, tree->children.items[i]))
            return true;
    return gs_chars_overlap(work, gs_supplementary_chars, tree->chars) ||
           gs_chars_overlap(work, gs_low_surrogates, tree->chars);
}

static _Noreturn void
refuse_behind(const Behind *behind)
{
    gs_unsupported(behind->parser, behind->start,
                   "a lookbehind whose length in UTF-16 depends on the text");
}

static GsTree *
chars_by_units(const Behind *behind, GsChars chars, bool is_first)
{
    GsDialectWork *work = behind->parser->work;

    if (is_first && gs_chars_within(work, gs_low_surrogates, chars))
        return gs_tree_chars(work, gs_chars_or(work, chars, gs_supplementary_chars));
    if (is_first ? gs_chars_overlap(work, gs_low_surrogates, chars) : behind->has_room)
        refuse_behind(behind);
    return gs_tree_chars(
        work, behind->has_room ? chars : gs_chars_minus(work, chars, gs_supplementary_chars));
}

/* The tree has a fixed length. */
static GsTree *
fixed_by_units(const Behind *behind, GsTree *tree, bool is_first)
{
    GsDialectWork *work = behind->parser->work;
    GsTree fields = *tree;

    if (!takes_wide_chars(work, tree))
        return tree;
    if (tree->kind == GS_TREE_CHARS)
        return chars_by_units(behind, tree->chars, is_first);
    if (tree->kind == GS_TREE_REPEAT && is_first && tree->min > 1)
    {
        fields.min = fields.max = tree->min - 1;
        return GS_SEQUENCE(
            work, fixed_by_units(behind, gs_tree_child(tree), true),
            gs_tree_around(work, fields, fixed_by_units(behind, gs_tree_child(tree), false)));
    }
    fields.children = (GsTrees){0};
    for (int i = 0; i < tree->children.count; i++)
    {
        GsTree *child = tree->children.items[i];

        /* An assertion here could be tested between two surrogates. */
        if (is_first && child->longest == 0 && child->has_assertion)
            refuse_behind(behind);
        gs_trees_add(work, &fields.children, fixed_by_units(behind, child, is_first));
        is_first &= tree->kind != GS_TREE_SEQUENCE || child->longest == 0;
    }
    return gs_tree(work, fields);
}

static GsTree *
branches_by_units(GsParser *parser, int start, GsTree *tree, int longest)
{
    const Behind behind = {parser, start, tree->longest < longest};
    GsTrees branches = {0};

    if (tree->shortest == tree->longest || !takes_wide_chars(parser->work, tree))
        return fixed_by_units(&behind, tree, true);
    if (tree->kind != GS_TREE_CHOICE && tree->kind != GS_TREE_CAPTURE)
        refuse_behind(&behind);
    for (int i = 0; i < tree->children.count; i++)
        gs_trees_add(parser->work, &branches,
                     branches_by_units(parser, start, tree->children.items[i], longest));
    return gs_tree_of(parser->work, GS_TREE_CHOICE, branches);
}

GsTree *
gs_java_behind_by_units(GsParser *parser, int start, GsTree *body)
{
    return branches_by_units(parser, start, body, body->longest);
}
