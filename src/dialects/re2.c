/* RE2's syntax, with its default options: UTF-8, and Perl's extensions. */
#include <string.h>

#include "dialects/parser.h"
#include "dialects/unicode.h"

#define COUNT_MAX 1000

/* RE2 reads a longer count as plain text. */
#define COUNT_DIGITS_MAX 9

typedef struct Re2
{
    int last_posix_end; /* where the pattern's last ":]" begins, or -1 */
} Re2;

/* RE2 folds every set, even \w, and does so before negating it. */
static GsChars
folded(GsParser *parser, GsChars chars, bool is_negated)
{
    if (parser->flags & GS_IGNORE_CASE)
        chars = gs_unicode_fold(parser->work, chars);
    return is_negated ? gs_chars_not(parser->work, chars) : chars;
}

static GsTree *
literal(GsParser *parser, int c)
{
    return gs_tree_chars(parser->work, folded(parser, gs_chars_range(parser->work, c, c), false));
}

static GsChars
read_property(GsParser *parser, int start, bool is_negated)
{
    GsDialectWork *work = parser->work;
    char text[GS_PROPERTY_NAME_SIZE];
    GsChars chars = gs_all_chars;

    gs_read_property_name(parser, start, text);

    const char *name = text + (text[0] == '^');

    /* RE2 has no category for unassigned characters. */
    if (strcmp(name, "C") == 0)
        chars = gs_unicode_union(work, "Cc Cf Co Cs");
    else if (strcmp(name, "Cn") == 0 ||
             (strcmp(name, "Any") != 0 &&
              !gs_unicode_property(work, GS_UNICODE_CATEGORY, name, GS_SPELLING_EXACT, &chars) &&
              !gs_unicode_property(work, GS_UNICODE_SCRIPT, name, GS_SPELLING_EXACT, &chars)))
        gs_invalid(parser, start, "an unknown property");
    return folded(parser, chars, is_negated != (text[0] == '^'));
}

/* Reads an escape such as \d or \pL, if that is next. */
static bool
read_class_escape(GsParser *parser, GsChars *chars)
{
    int start = parser->at;
    int c = gs_peek_at(parser, 1);

    if (gs_peek(parser) != '\\' || !gs_is_one_of(c, "dDsSwWpP"))
        return false;
    parser->at += 2;
    if (c == 'p' || c == 'P')
        *chars = read_property(parser, start, c == 'P');
    else
    {
        const wchar_t *ends = gs_is_one_of(c, "dD")   ? GS_DIGITS
                              : gs_is_one_of(c, "wW") ? GS_WORD_CHARS
                                                      : L"\t\n\f\r  ";

        *chars = folded(parser, gs_chars_of(parser->work, ends), c < 'a');
    }
    return true;
}

static int
read_hexadecimal(GsParser *parser, int start)
{
    bool has_braces = gs_accept(parser, "{");
    int code = gs_read_number(parser, 16, has_braces ? INT_MAX : 2);

    if (code < 0 || code > GS_LAST_CODE ||
        !(has_braces ? gs_accept(parser, "}") : parser->at == start + 4))
        gs_invalid(parser, start, "a bad hexadecimal escape");
    return code;
}

/* Reads one character, which may be escaped. */
static int
read_char(GsParser *parser)
{
    static const char letters[] = "afnrtv";
    int start = parser->at;

    if (!gs_accept(parser, "\\"))
        return gs_take(parser);
    if (gs_peek(parser) == '0' ||
        (gs_digit_value(gs_peek(parser), 8) >= 0 && gs_digit_value(gs_peek_at(parser, 1), 8) >= 0))
        return gs_read_number(parser, 8, 3);

    int c = gs_take(parser);

    if (c == 'x')
        return read_hexadecimal(parser, start);
    if (gs_is_one_of(c, letters))
        return "\a\f\n\r\t\v"[strchr(letters, c) - letters];
    if (c == GS_END_OF_PATTERN || c >= 0x80 || gs_is_letter(c) || gs_is_digit(c))
        gs_invalid(parser, start, "an unknown escape");
    return c;
}

/* A "[:" begins a POSIX class if a ":]" comes anywhere after it. */
static bool
read_posix_class(GsParser *parser, GsChars *chars)
{
    int start = parser->at;

    if (((Re2 *) parser->own)->last_posix_end < start + 2 || !gs_accept(parser, "[:"))
        return false;
    while (!gs_looking_at(parser, ":]"))
        gs_take(parser);

    int end = parser->at;

    parser->at = start + 2;

    bool is_negated = gs_accept(parser, "^");

    *chars = folded(parser, gs_read_posix_class(parser, start, end, false), is_negated);
    return true;
}

static GsChars
read_range(GsParser *parser)
{
    int start = parser->at;
    int first = read_char(parser);
    int last = first;

    if (gs_peek_at(parser, 1) != ']' && gs_peek_at(parser, 1) != GS_END_OF_PATTERN &&
        gs_accept(parser, "-"))
        last = read_char(parser);
    if (last < first)
        gs_invalid(parser, start, "a range in the wrong order");
    return folded(parser, gs_chars_range(parser->work, first, last), false);
}

static GsTree *
read_class(GsParser *parser, int start)
{
    bool is_negated = gs_accept(parser, "^");
    GsCharsBuilder members = {0};
    GsChars chars;

    do
    {
        if (gs_peek(parser) == GS_END_OF_PATTERN)
            gs_invalid(parser, start, "an unclosed class");
        if (!read_posix_class(parser, &chars) && !read_class_escape(parser, &chars))
            chars = read_range(parser);
        gs_chars_add(parser->work, &members, chars);
    } while (!gs_accept(parser, "]"));
    chars = gs_chars_finish(&members);
    return gs_tree_chars(parser->work, is_negated ? gs_chars_not(parser->work, chars) : chars);
}

static void
skip_group_name(GsParser *parser, int start)
{
    int first = parser->at;
    GsChars allowed = gs_chars_of(parser->work, GS_WORD_CHARS);

    do
    {
        int c = gs_take(parser);

        if (c >= 0x80 && !gs_chars_have(allowed, c))
            allowed = gs_unicode_union(parser->work, "L Nl Mn Mc Nd Pc");
        if (!gs_chars_have(allowed, c))
            gs_invalid(parser, start,
                       parser->at == first + 1 && gs_is_one_of(c, "=!")
                           ? "lookaround, which RE2 does not have,"
                           : "a bad group name");
    } while (!gs_accept(parser, ">"));
}

/* Returns NULL if it only sets flags.  RE2 has no backreferences, so no group captures. */
static GsTree *
read_group(GsParser *parser, int start)
{
    int outer_flags = parser->flags;
    bool is_clearing = false;

    /* Later releases of RE2 and Go take a name without the P. */
    if (gs_accept(parser, "?P<") || gs_accept(parser, "?<"))
        skip_group_name(parser, start);
    else if (gs_accept(parser, "?"))
        for (int c; (c = gs_take(parser)) != ':';)
        {
            int flag = c == 'i'   ? GS_IGNORE_CASE
                       : c == 'm' ? GS_MULTILINE
                       : c == 's' ? GS_DOT_ALL
                                  : 0;

            if (c == ')')
                return NULL;
            if (c == '-' && !is_clearing && gs_is_one_of(gs_peek(parser), "imsU"))
                is_clearing = true;
            else if (gs_is_one_of(c, "imsU"))
                parser->flags = is_clearing ? parser->flags & ~flag : parser->flags | flag;
            else
                gs_invalid(parser, start,
                           gs_is_one_of(c, "=!") ? "lookaround, which RE2 does not have,"
                                                 : "an unknown flag or kind of group");
        }
    return gs_read_group(parser, start, outer_flags);
}

static GsTree *
read_atom(GsParser *parser)
{
    GsDialectWork *work = parser->work;
    int start = parser->at;
    bool is_multiline = parser->flags & GS_MULTILINE;
    GsChars chars;

    if (gs_accept(parser, "("))
        return read_group(parser, start);
    if (gs_accept(parser, "["))
        return read_class(parser, start);
    if (gs_accept(parser, "."))
        return gs_none_of(work, parser->flags & GS_DOT_ALL ? L"" : L"\n\n");
    if (is_multiline && gs_accept(parser, "^"))
        return GS_CHOICE(work, gs_tree_edge(work, GS_BEHIND),
                         gs_if(work, GS_BEHIND, gs_one_of(work, L"\n\n")));
    if (is_multiline && gs_accept(parser, "$"))
        return gs_end_of_line(work);
    if (gs_accept(parser, "^") || gs_accept(parser, "\\A"))
        return gs_tree_edge(work, GS_BEHIND);
    if (gs_accept(parser, "$") || gs_accept(parser, "\\z"))
        return gs_tree_edge(work, GS_AHEAD);
    if (gs_accept(parser, "\\b") || gs_accept(parser, "\\B"))
        return gs_ascii_word_boundary(work, parser->text[start + 1] == 'B');
    if (gs_accept(parser, "\\C"))
        gs_unsupported(parser, start, "\\C, which matches one byte,");
    if (read_class_escape(parser, &chars))
        return gs_tree_chars(work, chars);
    return literal(parser, read_char(parser));
}

/* RE2 reads braces as plain text if a count in them has a leading zero, or is very long. */
static bool
has_plain_braces(const GsParser *parser)
{
    int digits = 0;

    if (gs_peek(parser) != '{')
        return false;
    for (int i = 1; gs_is_one_of(gs_peek_at(parser, i), "0123456789,"); i++)
    {
        digits = gs_peek_at(parser, i) == ',' ? 0 : digits + 1;
        if (digits > COUNT_DIGITS_MAX || (digits == 2 && gs_peek_at(parser, i - 1) == '0'))
            return true;
    }
    return false;
}

/* The greatest product of the counts of repeats that lie within one another. */
static int
nested_count(GsDialectWork *work, const GsTree *tree)
{
    int count = tree->max == GS_UNBOUNDED ? tree->min : tree->max;
    int greatest = 1;

    gs_spend(work, 1);
    for (int i = 0; i < tree->children.count; i++)
    {
        int inner = nested_count(work, tree->children.items[i]);

        greatest = inner > greatest ? inner : greatest;
    }
    return gs_count_product(greatest, count > 0 ? count : 1);
}

static GsTree *
read_sequence(GsParser *parser)
{
    GsTrees items = {0};
    int end_of_repeat = -1;

    while (parser->at < parser->length && !gs_is_one_of(gs_peek(parser), "|)"))
    {
        int start = parser->at;
        GsBounds bounds;

        if (!has_plain_braces(parser) && gs_read_bounds(parser, COUNT_MAX, &bounds))
        {
            if (items.count == 0 || start == end_of_repeat)
                gs_invalid(parser, start, "a quantifier with nothing to repeat");

            GsTree **last = &items.items[items.count - 1];

            *last = gs_quantified(parser, start, *last, bounds, gs_accept(parser, "?"));
            if (parser->text[start] == '{' && nested_count(parser->work, *last) > COUNT_MAX)
                gs_invalid(parser, start, "a repeat count that is too large");
            end_of_repeat = parser->at;
        }
        else if (gs_accept(parser, "\\Q"))
            while (parser->at < parser->length && !gs_accept(parser, "\\E"))
                gs_trees_add(parser->work, &items, literal(parser, gs_take(parser)));
        else
        {
            GsTree *atom = read_atom(parser);

            if (atom)
                gs_trees_add(parser->work, &items, atom);
        }
    }
    return gs_tree_of(parser->work, GS_TREE_SEQUENCE, items);
}

GsTree *
gs_parse_re2(GsParser *parser)
{
    Re2 *re2 = gs_work_allocate(parser->work, sizeof(Re2));

    re2->last_posix_end = -1;
    for (int i = 0; i + 1 < parser->length; i++)
        if (parser->text[i] == ':' && parser->text[i + 1] == ']')
            re2->last_posix_end = i;
    parser->own = re2;
    parser->read_sequence = read_sequence;
    parser->starts_midchar = true;
    return gs_read_pattern(parser);
}
