/* The syntax of PCRE2 10.42, with PCRE2_UTF and no other option, and with \n as the newline. */
#include <string.h>

#include "dialects/pcre.h"

#define NAME_LENGTH_MAX 32

typedef struct Pcre
{
    bool is_quoted; /* between \Q and \E */
    int look_depth;
    bool shares_groups; /* (?| or (?J) has let several groups have one number or name */
} Pcre;

/* Skips what means nothing, even between an atom and its quantifier. */
static void
skip(GsParser *parser)
{
    Pcre *pcre = parser->own;

    while (!pcre->is_quoted || gs_looking_at(parser, "\\E"))
    {
        int start = parser->at;
        int c = gs_peek(parser);
        bool has_comments = parser->flags & GS_COMMENTS;

        if (gs_accept(parser, "\\E"))
            pcre->is_quoted = false;
        else if (gs_accept(parser, "\\Q"))
            pcre->is_quoted = true;
        else if (has_comments && (gs_is_one_of(c, " \t\n\v\f\r") || c == 0x85 || c == 0x200E ||
                                  c == 0x200F || c == 0x2028 || c == 0x2029))
            gs_take(parser);
        else if (has_comments && c == '#')
            while (c != '\n' && c != GS_END_OF_PATTERN)
                c = gs_take(parser);
        else if (gs_accept(parser, "(?#"))
        {
            while ((c = gs_take(parser)) != ')')
                if (c == GS_END_OF_PATTERN)
                    gs_invalid(parser, start, "an unclosed comment");
        }
        else
            return;
    }
}

/* Reads a name, and the character that closes it. */
static GsGroupName
read_name(GsParser *parser, int start, int closing)
{
    GsGroupName name = {.start = parser->at};

    for (int c; (c = gs_take(parser)) != closing; name.length++)
        if (c >= 0x80)
            gs_unsupported(parser, start, "a group name that is not ASCII");
        else if (!gs_is_letter(c) && c != '_' && !(gs_is_digit(c) && name.length > 0))
            gs_invalid(parser, start, "a bad group name");
    if (name.length == 0 || name.length > NAME_LENGTH_MAX)
        gs_invalid(parser, start, "a bad group name");
    return name;
}

static GsTree *
reference(GsParser *parser, int start, int group)
{
    if (((Pcre *) parser->own)->shares_groups)
        gs_unsupported(parser, start, "a backreference after (?| or (?J)");
    return gs_reference(parser, start, group);
}

static GsTree *
read_named_reference(GsParser *parser, int start, int closing)
{
    return reference(parser, start, gs_group_named(parser, read_name(parser, start, closing)));
}

/* Reads what follows \g: a number, a relative one, or a name. */
static GsTree *
read_g_reference(GsParser *parser, int start)
{
    if (gs_is_one_of(gs_peek(parser), "<'"))
        gs_unsupported(parser, start, "a recursive call");

    bool has_braces = gs_accept(parser, "{");

    if (has_braces && !gs_is_one_of(gs_peek(parser), "+-0123456789"))
        return read_named_reference(parser, start, '}');

    int sign = gs_is_digit(gs_peek(parser)) ? 0 : gs_take(parser);
    int number = gs_read_number(parser, 10, INT_MAX);

    if (number <= 0 || (sign && !gs_is_one_of(sign, "+-")) ||
        (has_braces && !gs_accept(parser, "}")))
        gs_invalid(parser, start, "a bad backreference");
    return reference(parser, start, sign == '-' ? parser->ngroups + 1 - number : sign ? 0 : number);
}

/* Returns NULL, having read nothing, if no backreference is next. */
static GsTree *
read_reference(GsParser *parser)
{
    static const char openings[] = "<'{";
    int start = parser->at;
    int c = gs_peek_at(parser, 1);

    if (gs_accept(parser, "\\g"))
        return read_g_reference(parser, start);
    if (gs_is_one_of(gs_peek_at(parser, 2), openings) && gs_accept(parser, "\\k"))
        return read_named_reference(parser, start,
                                    ">'}"[strchr(openings, gs_take(parser)) - openings]);
    if (c >= '1' && c <= '9' && gs_accept(parser, "\\"))
    {
        int number = gs_read_number(parser, 10, INT_MAX);

        /* Any other number is a character in octal. */
        if (number < 10 || c >= '8' || number <= parser->ngroups)
            return reference(parser, start, number);
        parser->at = start;
    }
    return NULL;
}

static GsTree *
read_look(GsParser *parser, int start, GsSide side, bool is_negated)
{
    Pcre *pcre = parser->own;

    pcre->look_depth++;

    GsTrees branches = gs_read_branches(parser, start, parser->flags);
    GsTree *body = gs_tree_of(parser->work, GS_TREE_CHOICE, branches);

    pcre->look_depth--;
    for (int i = 0; i < branches.count && side == GS_BEHIND; i++)
        if (branches.items[i]->shortest != branches.items[i]->longest)
            gs_unsupported(parser, start, "a lookbehind of no fixed length");
    return is_negated ? gs_unless(parser->work, side, body) : gs_if(parser->work, side, body);
}

static GsTree *
read_named_group(GsParser *parser, int start, int closing)
{
    GsGroupName name = read_name(parser, start, closing);

    if (!(parser->flags & GS_PCRE_DUPLICATE_NAMES) && gs_group_named(parser, name) > 0)
        gs_refuse(parser->work,
                  ((Pcre *) parser->own)->shares_groups ? GS_REFUSED_UNSUPPORTED
                                                        : GS_REFUSED_INVALID,
                  "a group name that is already in use", parser->positions[start]);
    gs_name_next_group(parser, name);
    return gs_read_capture(parser, start);
}

/* Reads the letters of (?i-s) or (?^x:...). */
static void
read_flags(GsParser *parser, int start)
{
    static const char letters[] = "imsxnUJ";
    static const int flags[] = {
        GS_IGNORE_CASE,   GS_MULTILINE,           GS_DOT_ALL, GS_COMMENTS, GS_PCRE_NO_CAPTURE,
        GS_PCRE_UNGREEDY, GS_PCRE_DUPLICATE_NAMES};
    bool resets = gs_accept(parser, "^");
    bool is_clearing = false;
    int named[2] = {0}; /* those to set, and those to clear */

    while (!gs_is_one_of(gs_peek(parser), ":)"))
    {
        int c = gs_take(parser);

        if (c == '-' && !is_clearing && !resets)
            is_clearing = true;
        else if (gs_is_one_of(c, letters))
            named[is_clearing] |= flags[strchr(letters, c) - letters];
        else
            gs_invalid(parser, start, "an unknown flag or kind of group");
        if (c == 'x' && gs_accept(parser, "x"))
            named[is_clearing] |= GS_PCRE_SPACES_IN_CLASSES;
    }
    if (resets)
        parser->flags &= GS_PCRE_UNGREEDY | GS_PCRE_DUPLICATE_NAMES;
    if ((named[false] | named[true]) & GS_COMMENTS)
        parser->flags &= ~GS_PCRE_SPACES_IN_CLASSES;
    if (named[true] & GS_COMMENTS)
        named[true] |= GS_PCRE_SPACES_IN_CLASSES;
    ((Pcre *) parser->own)->shares_groups |= (named[false] & GS_PCRE_DUPLICATE_NAMES) != 0;
    parser->flags = (parser->flags | named[false]) & ~named[true];
}

static void
refuse_other_groups(GsParser *parser, int start)
{
    int c = gs_peek(parser);

    if (c == '(')
        gs_unsupported(parser, start, "a conditional group");
    if (c == 'C')
        gs_unsupported(parser, start, "a callout");
    if (c == '*' || gs_looking_at(parser, "<*"))
        gs_unsupported(parser, start, "non-atomic lookaround");
    if (gs_is_one_of(c, "R&+0123456789") || gs_looking_at(parser, "P>") ||
        (c == '-' && gs_is_digit(gs_peek_at(parser, 1))))
        gs_unsupported(parser, start, "a recursive call");
}

/* Reads from after the "(".  Returns NULL if it only sets flags. */
static GsTree *
read_group(GsParser *parser, int start)
{
    int outer_flags = parser->flags;

    if (gs_peek(parser) == '*')
        gs_unsupported(parser, start, "a verb or an option of the form (*NAME)");
    if (!gs_accept(parser, "?"))
        return parser->flags & GS_PCRE_NO_CAPTURE ? gs_read_group(parser, start, outer_flags)
                                                  : gs_read_capture(parser, start);
    refuse_other_groups(parser, start);
    if (gs_accept(parser, "=") || gs_accept(parser, "!"))
        return read_look(parser, start, GS_AHEAD, parser->text[parser->at - 1] == '!');
    if (gs_accept(parser, "<=") || gs_accept(parser, "<!"))
        return read_look(parser, start, GS_BEHIND, parser->text[parser->at - 1] == '!');
    if (gs_accept(parser, ">"))
        return gs_atomic(parser->work, gs_read_group(parser, start, outer_flags));
    if (gs_accept(parser, "<") || gs_accept(parser, "P<"))
        return read_named_group(parser, start, '>');
    if (gs_accept(parser, "'"))
        return read_named_group(parser, start, '\'');
    if (gs_accept(parser, "P="))
        return read_named_reference(parser, start, ')');
    if (gs_accept(parser, "|"))
        ((Pcre *) parser->own)->shares_groups = true;
    else
    {
        read_flags(parser, start);
        if (gs_take(parser) == ')')
            return NULL;
    }
    return gs_read_group(parser, start, outer_flags);
}

/* Reads an assertion that takes no quantifier.  Returns NULL if none is next. */
static GsTree *
read_anchor(GsParser *parser)
{
    GsDialectWork *work = parser->work;
    int start = parser->at;
    bool is_multiline = parser->flags & GS_MULTILINE;

    /* No line begins after a final newline. */
    if (is_multiline && gs_accept(parser, "^"))
        return GS_CHOICE(work, gs_tree_edge(work, GS_BEHIND),
                         GS_SEQUENCE(work, gs_if(work, GS_BEHIND, gs_one_of(work, L"\n\n")),
                                     gs_if(work, GS_AHEAD, gs_none_of(work, L""))));
    if (is_multiline && gs_accept(parser, "$"))
        return gs_end_of_line(work);
    if (gs_accept(parser, "^") || gs_accept(parser, "\\A") || gs_accept(parser, "\\G"))
        return gs_tree_edge(work, GS_BEHIND);
    if (gs_accept(parser, "$") || gs_accept(parser, "\\Z"))
        return gs_end_of_last_line(work);
    if (gs_accept(parser, "\\z"))
        return gs_tree_edge(work, GS_AHEAD);
    if (gs_accept(parser, "\\b") || gs_accept(parser, "\\B"))
        return gs_ascii_word_boundary(work, parser->text[start + 1] == 'B');
    if (!gs_accept(parser, "\\K"))
        return NULL;
    if (((Pcre *) parser->own)->look_depth > 0)
        gs_invalid(parser, start, "\\K inside lookaround");
    return gs_tree_empty(work);
}

/* Whether {,3} or { 2, 3 } is next, which is text up to 10.42 and a quantifier from 10.43 on. */
static bool
has_disputed_braces(GsParser *parser)
{
    bool has_digit = false;
    int i = 1;

    if (gs_peek(parser) != '{')
        return false;
    for (; gs_is_one_of(gs_peek_at(parser, i), "0123456789, \t"); i++)
        has_digit |= gs_is_digit(gs_peek_at(parser, i));
    return has_digit && gs_peek_at(parser, i) == '}';
}

static GsTree *
read_not_newline(GsParser *parser, int start)
{
    int end = parser->at;

    if (gs_peek(parser) == '{' && !gs_read_bounds(parser, GS_PCRE_COUNT_MAX, &(GsBounds){0}))
        gs_invalid(parser, start, "a character by name");
    parser->at = end;
    return gs_none_of(parser->work, L"\n\n");
}

/* Returns NULL if it only sets flags. */
static GsTree *
read_atom(GsParser *parser)
{
    GsDialectWork *work = parser->work;
    int start = parser->at;
    GsTree *tree = read_reference(parser);
    GsChars chars;

    if (tree)
        return tree;
    if (gs_accept(parser, "("))
        return read_group(parser, start);
    if (gs_looking_at(parser, "[[:<:]]") || gs_looking_at(parser, "[[:>:]]"))
        gs_unsupported(parser, start, "a word boundary of the form [[:<:]]");
    if (gs_peek(parser) == '[')
        return gs_tree_chars(work, gs_pcre_read_class(parser));
    if (gs_accept(parser, "."))
        return gs_none_of(work, parser->flags & GS_DOT_ALL ? L"" : L"\n\n");
    if (!gs_looking_at(parser, "\\N{U+") && gs_accept(parser, "\\N"))
        return read_not_newline(parser, start);
    if (gs_accept(parser, "\\R"))
        return gs_atomic(work, gs_line_break(work));
    if (gs_accept(parser, "\\X"))
        gs_unsupported(parser, start, "\\X, which matches a grapheme cluster,");
    if (gs_accept(parser, "\\C"))
        gs_unsupported(parser, start, "\\C, which matches one byte,");
    if (has_disputed_braces(parser))
        gs_unsupported(parser, start, "braces that only some releases read as a quantifier");
    if (gs_pcre_read_class_escape(parser, &chars))
        return gs_tree_chars(work, chars);

    int c = gs_pcre_read_char(parser);

    return gs_tree_chars(work, gs_pcre_range(parser, c, c));
}

static bool
has_alternatives(const GsTree *group)
{
    while (group->children.count == 1)
        group = gs_tree_child(group);
    return group->kind == GS_TREE_CHOICE;
}

static GsTree *
read_quantifier(GsParser *parser, GsTree *atom)
{
    const Pcre *pcre = parser->own;
    GsBounds bounds;

    skip(parser);

    int start = parser->at;
    bool is_lazy = parser->flags & GS_PCRE_UNGREEDY;

    if (pcre->is_quoted || !gs_read_bounds(parser, GS_PCRE_COUNT_MAX, &bounds))
        return atom;

    /* PCRE2 takes (a|^){0} to anchor the pattern, against its own manual. */
    if (bounds.max == 0 && has_alternatives(atom))
        gs_unsupported(parser, start, "alternatives that are repeated zero times");
    skip(parser);
    if (!pcre->is_quoted && gs_accept(parser, "+"))
        return gs_atomic(parser->work, gs_quantified(parser, start, atom, bounds, false));
    is_lazy ^= !pcre->is_quoted && gs_accept(parser, "?");
    return gs_quantified(parser, start, atom, bounds, is_lazy);
}

/* Reads an anchor, or an atom and its quantifier.  Returns NULL if it only sets flags. */
static GsTree *
read_item(GsParser *parser)
{
    int start = parser->at;

    if (((Pcre *) parser->own)->is_quoted)
    {
        int c = gs_take(parser);

        return read_quantifier(parser, gs_tree_chars(parser->work, gs_pcre_range(parser, c, c)));
    }
    if (gs_read_bounds(parser, GS_PCRE_COUNT_MAX, &(GsBounds){0}))
        gs_invalid(parser, start, "a quantifier with nothing to repeat");

    GsTree *item = read_anchor(parser);

    if (item)
        return item;
    item = read_atom(parser);
    return item ? read_quantifier(parser, item) : NULL;
}

static GsTree *
read_sequence(GsParser *parser)
{
    const Pcre *pcre = parser->own;
    GsTrees items = {0};

    for (skip(parser); parser->at < parser->length; skip(parser))
    {
        if (!pcre->is_quoted && gs_is_one_of(gs_peek(parser), "|)"))
            break;

        GsTree *item = read_item(parser);

        if (item)
            gs_trees_add(parser->work, &items, item);
    }
    return gs_tree_of(parser->work, GS_TREE_SEQUENCE, items);
}

GsTree *
gs_parse_pcre(GsParser *parser)
{
    Pcre *pcre = gs_work_allocate(parser->work, sizeof(Pcre));

    *pcre = (Pcre){0};
    parser->own = pcre;
    parser->read_sequence = read_sequence;
    gs_accept(parser, "(*UTF)");
    return gs_read_pattern(parser);
}
