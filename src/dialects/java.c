/* The syntax of java.util.regex.Pattern with no flags given, as Spark's RLIKE compiles it. */
#include <string.h>

#include "dialects/java.h"

/*
 * Java compiles a repeat or a lookbehind differently according to what it contains.  These count
 * the constructs that matter, outside any lookaround.
 */
typedef struct Contents
{
    int choices; /* alternatives, and quantifiers whose count can vary */
    int loops;   /* repeats of a group that has a choice */
    int line_breaks;
} Contents;

typedef struct Java
{
    Contents read; /* in all of the pattern so far */
    int last_wide; /* where the last character of two UTF-16 units is written, or -1 */
    GsTree *word_boundaries[2][2]; /* by (?U) and by negation, since they are large */
} Java;

static void
put(GsParser *parser, int c, int position)
{
    parser->text[parser->length] = c;
    parser->positions[parser->length++] = position;
}

/* Java replaces \Q...\E by escapes before it parses, so quoting works in any part of a pattern. */
static void
expand_quotes(GsParser *parser)
{
    GsParser source = *parser;
    size_t room = (2 * source.length + 1) * sizeof(int);

    parser->text = gs_work_allocate(parser->work, room);
    parser->positions = gs_work_allocate(parser->work, room);
    parser->length = 0;
    while (source.at < source.length)
    {
        int position = source.at + 1;

        if (!gs_accept(&source, "\\Q"))
        {
            put(parser, gs_take(&source), position);
            if (parser->text[parser->length - 1] == '\\' && source.at < source.length)
                put(parser, gs_take(&source), position + 1);
            continue;
        }

        /* A first digit is written in hexadecimal, or it could join an escape before it. */
        if (gs_is_digit(gs_peek(&source)))
            for (const char *prefix = "\\x3"; *prefix; prefix++)
                put(parser, *prefix, position);
        while (source.at < source.length && !gs_accept(&source, "\\E"))
        {
            int c = gs_take(&source);

            if (c < 0x80 && !gs_is_letter(c) && !gs_is_digit(c))
                put(parser, '\\', source.at);
            put(parser, c, source.at);
        }
    }
    parser->positions[parser->length] = source.length + 1;
}

static GsGroupName
read_name(GsParser *parser, int start)
{
    gs_java_peek(parser);

    GsGroupName name = {.start = parser->at};

    for (; gs_is_letter(gs_peek(parser)) || (name.length > 0 && gs_is_digit(gs_peek(parser)));
         name.length++)
        gs_take(parser);
    if (name.length == 0 || !gs_java_accept(parser, '>'))
        gs_invalid(parser, start, "a bad group name");
    return name;
}

static GsTree *
read_look(GsParser *parser, int start, GsSide side)
{
    Java *java = parser->own;
    Contents outside = java->read;
    bool is_negated = gs_take(parser) == '!';
    GsTree *body = gs_read_group(parser, start, parser->flags);

    if (side == GS_BEHIND && (java->read.loops > outside.loops || body->longest == GS_UNBOUNDED))
        gs_unsupported(parser, start, "a lookbehind with no obvious greatest length");

    /* Java steps back by code points only if the rest of the pattern has a wide character. */
    if (side == GS_BEHIND && java->last_wide < start)
        body = gs_java_behind_by_units(parser, start, body);
    java->read = outside;
    return is_negated ? gs_unless(parser->work, side, body) : gs_if(parser->work, side, body);
}

static void
read_flags(GsParser *parser, bool is_clearing)
{
    static const char letters[] = "imsxduUc";
    static const int flags[] = {GS_IGNORE_CASE,
                                GS_MULTILINE,
                                GS_DOT_ALL,
                                GS_COMMENTS,
                                GS_JAVA_UNIX_LINES,
                                GS_JAVA_UNICODE_CASE,
                                GS_JAVA_UNICODE_CLASSES | GS_JAVA_UNICODE_CASE,
                                0};

    while (gs_is_one_of(gs_java_peek(parser), letters))
    {
        if (gs_peek(parser) == 'c' && !is_clearing)
            gs_unsupported(parser, parser->at, "the flag for canonical equivalence");

        int flag = flags[strchr(letters, gs_take(parser)) - letters];

        parser->flags = is_clearing ? parser->flags & ~flag : parser->flags | flag;
    }
}

/* Reads from after the "(".  Returns NULL if it only sets flags. */
static GsTree *
read_group(GsParser *parser, int start, bool *can_backtrack)
{
    int outer_flags = parser->flags;

    *can_backtrack = !gs_looking_at(parser, "?>");
    if (!gs_java_accept(parser, '?'))
        return gs_read_capture(parser, start);
    if (gs_is_one_of(gs_peek(parser), "=!"))
        return read_look(parser, start, GS_AHEAD);
    if (gs_accept(parser, ">"))
        return gs_atomic(parser->work, gs_read_group(parser, start, outer_flags));
    if (gs_accept(parser, "<"))
    {
        if (gs_is_one_of(gs_java_peek(parser), "=!"))
            return read_look(parser, start, GS_BEHIND);

        GsGroupName name = read_name(parser, start);

        if (gs_group_named(parser, name) > 0)
            gs_invalid(parser, start, "a group name that is already in use");
        gs_name_next_group(parser, name);
        return gs_read_capture(parser, start);
    }
    read_flags(parser, false);
    if (gs_java_accept(parser, '-'))
        read_flags(parser, true);
    if (gs_java_accept(parser, ')'))
        return NULL;
    if (!gs_java_accept(parser, ':'))
        gs_invalid(parser, start, "an unknown flag or kind of group");
    return gs_read_group(parser, start, outer_flags);
}

/* A further digit belongs to the number only if there is such a group. */
static GsTree *
read_numbered_reference(GsParser *parser, int start, int group)
{
    while (gs_is_digit(gs_java_peek(parser)) &&
           group * 10 + gs_peek(parser) - '0' <= parser->ngroups)
        group = group * 10 + gs_take(parser) - '0';
    return gs_reference(parser, start, group);
}

static GsTree *
word_boundary(GsParser *parser, bool is_negated)
{
    Java *java = parser->own;
    bool is_unicode = parser->flags & GS_JAVA_UNICODE_CLASSES;
    GsTree **known = &java->word_boundaries[is_unicode][is_negated];

    if (!*known)
        *known = gs_java_word_boundary(parser, is_negated);
    return *known;
}

/* Reads an escape that is not one character. */
static GsTree *
read_escape(GsParser *parser)
{
    int start = parser->at;
    GsChars chars;

    if (gs_java_read_class_escape(parser, &chars))
        return gs_tree_chars(parser->work, chars);
    gs_take(parser);

    int c = gs_take(parser);

    if (c >= '1' && c <= '9')
        return read_numbered_reference(parser, start, c - '0');
    if (c == 'k' && gs_java_accept(parser, '<'))
        return gs_reference(parser, start, gs_group_named(parser, read_name(parser, start)));
    if (c == 'X' || (c == 'b' && gs_java_peek(parser) == '{' && gs_peek_at(parser, 1) == 'g'))
        gs_unsupported(parser, start, "a grapheme cluster or its boundary");
    if (c == 'b' || c == 'B')
        return word_boundary(parser, c == 'B');
    if (gs_is_one_of(c, "AGz"))
        return gs_tree_edge(parser->work, c == 'z' ? GS_AHEAD : GS_BEHIND);
    if (c == 'Z')
        return gs_java_line_end(parser, false);
    if (c != 'R')
        gs_invalid(parser, start, "an unknown escape");
    ((Java *) parser->own)->read.line_breaks++;
    return gs_line_break(parser->work);
}

/*
 * Reads plain characters, but for a last one that a quantifier follows.  There may be none: Java
 * lets braces repeat the empty string.
 */
static GsTree *
read_run(GsParser *parser)
{
    int *codes = NULL;
    int count = 0;
    int last = parser->at;
    GsTrees items = {0};

    while (!gs_is_one_of(gs_java_peek(parser), "*+?{$.^([|)"))
    {
        int start = parser->at;
        int c = gs_java_read_char(parser);

        if (c < 0)
            break;
        if (c >= GS_FIRST_SURROGATE && c <= GS_LAST_SURROGATE)
            gs_unsupported(parser, start, "half of a surrogate pair");
        codes = gs_work_grow(parser->work, codes, count, sizeof(int));
        codes[count++] = c;
        last = start;
    }
    if (count > 1 && gs_is_one_of(gs_peek(parser), "*+?{"))
    {
        parser->at = last;
        count--;
    }
    if (count == 0 && gs_peek(parser) == '\\')
        return read_escape(parser);
    for (int i = 0; i < count; i++)
        gs_trees_add(parser->work, &items,
                     gs_tree_chars(parser->work, gs_java_literal(parser, codes[i], count > 1)));
    return gs_tree_of(parser->work, GS_TREE_SEQUENCE, items);
}

static GsTree *
read_atom(GsParser *parser)
{
    int flags = parser->flags;

    if (gs_is_one_of(gs_peek(parser), "*+?"))
        gs_invalid(parser, parser->at, "a quantifier with nothing to repeat");
    if (gs_peek(parser) == '[')
        return gs_tree_chars(parser->work, gs_java_read_class(parser));
    if (gs_accept(parser, "^"))
        return flags & GS_MULTILINE ? gs_java_line_start(parser)
                                    : gs_tree_edge(parser->work, GS_BEHIND);
    if (gs_accept(parser, "$"))
        return gs_java_line_end(parser, flags & GS_MULTILINE);
    if (gs_accept(parser, "."))
        return gs_none_of(parser->work, flags & GS_DOT_ALL           ? L""
                                        : flags & GS_JAVA_UNIX_LINES ? L"\n\n"
                                                                     : GS_JAVA_LINE_ENDS);
    return read_run(parser);
}

static bool
read_bounds(GsParser *parser, GsBounds *bounds)
{
    int start = parser->at;

    if (!gs_accept(parser, "{"))
        return gs_read_bounds(parser, 1, bounds);

    int min = gs_is_digit(gs_peek(parser)) ? gs_java_read_number(parser, 10, INT_MAX) : -1;
    int max = gs_java_accept(parser, ',') ? gs_java_read_number(parser, 10, INT_MAX) : min;

    if (min < 0 || !gs_java_accept(parser, '}'))
        gs_invalid(parser, start, "a brace that begins no quantifier");
    if (min == GS_UNBOUNDED || max == GS_UNBOUNDED)
        gs_unsupported(parser, start, "a repeat count that is too large");
    *bounds = (GsBounds){min, max < 0 ? GS_UNBOUNDED : max};
    return true;
}

/*
 * Java backtracks into what it repeats only if that is a group, and is optional or has a choice.
 * Otherwise each pass is atomic, which shows in \R and in possessive repeats.
 */
static GsTree *
read_quantifier(GsParser *parser, GsTree *atom, bool is_group, Contents before)
{
    Contents *read = &((Java *) parser->own)->read;
    GsBounds bounds;

    gs_java_peek(parser);

    int start = parser->at;

    if (!read_bounds(parser, &bounds))
        return atom;

    bool is_lazy = gs_java_accept(parser, '?');
    bool is_possessive = !is_lazy && gs_java_accept(parser, '+');
    bool is_optional = is_group && bounds.min == 0 && bounds.max == 1;
    bool is_loop = is_group && !is_optional && !is_possessive && read->choices > before.choices;

    if (is_possessive || (!is_optional && !is_loop && read->line_breaks > before.line_breaks))
        atom = gs_atomic(parser->work, atom);

    /* One empty pass ends a loop, even short of its minimum. */
    if (bounds.min > 1 && atom->shortest == 0 && atom->longest > 0 && !atom->is_optional &&
        atom->kind != GS_TREE_REFERENCE)
        gs_unsupported(parser, start, "a counted repeat of what is empty only in some places");
    read->loops += is_loop;
    read->choices += bounds.min != bounds.max;
    atom = gs_quantified(parser, start, atom, bounds, is_lazy);
    return is_possessive ? gs_atomic(parser->work, atom) : atom;
}

static GsTree *
read_sequence(GsParser *parser)
{
    Java *java = parser->own;
    GsTrees items = {0};

    while (gs_java_peek(parser) != GS_END_OF_PATTERN && !gs_is_one_of(gs_peek(parser), "|)"))
    {
        int start = parser->at;
        Contents before = java->read;
        bool is_group = gs_accept(parser, "(");
        GsTree *atom = is_group ? read_group(parser, start, &is_group) : read_atom(parser);

        if (atom)
            gs_trees_add(parser->work, &items, read_quantifier(parser, atom, is_group, before));
    }
    java->read.choices += gs_peek(parser) == '|';
    return gs_tree_of(parser->work, GS_TREE_SEQUENCE, items);
}

GsTree *
gs_parse_java(GsParser *parser)
{
    Java *java = gs_work_allocate(parser->work, sizeof(Java));

    *java = (Java){.last_wide = -1};
    expand_quotes(parser);
    for (int i = 0; i < parser->length; i++)
        if (parser->text[i] >= GS_FIRST_SUPPLEMENTARY)
            java->last_wide = i;
    parser->own = java;
    parser->read_sequence = read_sequence;
    parser->starts_midchar = java->last_wide < 0;
    return gs_read_pattern(parser);
}
