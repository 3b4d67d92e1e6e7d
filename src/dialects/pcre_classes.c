/* PCRE2's characters, escapes for sets, and classes. */
#include <string.h>

#include "dialects/pcre.h"
#include "dialects/unicode.h"

/* Only characters and ranges are folded: \w, \p{Lu} and the like are not. */
GsChars
gs_pcre_range(GsParser *parser, int first, int last)
{
    GsChars chars = gs_chars_range(parser->work, first, last);

    return parser->flags & GS_IGNORE_CASE ? gs_unicode_fold(parser->work, chars) : chars;
}

static int
read_braced_code(GsParser *parser, int start, int base)
{
    int code = gs_read_number(parser, base, INT_MAX);

    if (code < 0 || code > GS_LAST_CODE || !gs_accept(parser, "}") ||
        (code >= GS_FIRST_SURROGATE && code <= GS_LAST_SURROGATE))
        gs_invalid(parser, start, "a bad character code");
    return code;
}

int
gs_pcre_read_char(GsParser *parser)
{
    static const char letters[] = "abefnrt";
    int start = parser->at;

    if (!gs_accept(parser, "\\"))
        return gs_take(parser);
    if (gs_digit_value(gs_peek(parser), 8) >= 0)
        return gs_read_number(parser, 8, 3);
    if (gs_accept(parser, "x{") || gs_accept(parser, "N{U+"))
        return read_braced_code(parser, start, 16);
    if (gs_accept(parser, "o{"))
        return read_braced_code(parser, start, 8);

    int c = gs_take(parser);

    if (c == 'x')
        return gs_digit_value(gs_peek(parser), 16) < 0 ? 0 : gs_read_number(parser, 16, 2);
    if (c == 'c' && gs_peek(parser) >= ' ' && gs_peek(parser) <= '~')
    {
        c = gs_take(parser);
        return (gs_is_letter(c) ? c & ~0x20 : c) ^ 0x40;
    }

    /* \b and \g get here only in a class. */
    if (gs_is_one_of(c, letters))
        return "\a\b\033\f\n\r\t"[strchr(letters, c) - letters];
    if (c == GS_END_OF_PATTERN || (gs_is_letter(c) && c != 'g'))
        gs_invalid(parser, start, "an unknown escape");
    return c;
}

static bool
find_script(GsDialectWork *work, const char *name, bool with_extensions, GsChars *chars)
{
    GsChars more = {0};

    if (!gs_unicode_property(work, GS_UNICODE_SCRIPT, name, GS_SPELLING_LOOSE, chars))
        return false;
    if (with_extensions)
        gs_unicode_property(work, GS_UNICODE_SCRIPT_EXTENSION, name, GS_SPELLING_LOOSE, &more);
    *chars = gs_chars_or(work, *chars, more);
    return true;
}

static bool
find_property(GsDialectWork *work, char *name, GsChars *chars)
{
    static const struct
    {
        const char *name;
        const char *parts;
        const wchar_t *more;
    } specials[] = {{"Any", "", L"\x01\x10FFFF"},
                    {"L&", "Lu Ll Lt", L""},
                    {"LC", "Lu Ll Lt", L""},
                    {"Xan", "L N", L""},
                    {"Xwd", "L N", L"__"},
                    {"Xsp", "Z", GS_HORIZONTAL_SPACES GS_VERTICAL_SPACES},
                    {"Xps", "Z", GS_HORIZONTAL_SPACES GS_VERTICAL_SPACES}};
    char *value = strpbrk(name, ":=");

    if (value)
    {
        *value++ = '\0';

        bool is_plain = gs_spelled_alike(name, "sc", GS_SPELLING_LOOSE) ||
                        gs_spelled_alike(name, "script", GS_SPELLING_LOOSE);

        return (is_plain || gs_spelled_alike(name, "scx", GS_SPELLING_LOOSE) ||
                gs_spelled_alike(name, "scriptextensions", GS_SPELLING_LOOSE)) &&
               find_script(work, value, !is_plain, chars);
    }
    for (int i = 0; i < GS_COUNT_OF(specials); i++)
        if (gs_spelled_alike(name, specials[i].name, GS_SPELLING_LOOSE))
        {
            *chars = gs_chars_or(work, gs_unicode_union(work, specials[i].parts),
                                 gs_chars_of(work, specials[i].more));
            return true;
        }
    return gs_unicode_property(work, GS_UNICODE_CATEGORY, name, GS_SPELLING_LOOSE, chars) ||
           find_script(work, name, true, chars);
}

bool
gs_pcre_read_class_escape(GsParser *parser, GsChars *chars)
{
    static const char letters[] = "dhsvw";
    static const wchar_t *const ends[] = {GS_DIGITS, GS_HORIZONTAL_SPACES, GS_SPACES,
                                          GS_VERTICAL_SPACES, GS_WORD_CHARS};
    int start = parser->at;
    int c = gs_peek_at(parser, 1);
    bool is_negated = c < 'a';

    if (gs_peek(parser) != '\\' || !gs_is_one_of(c, "dDhHsSvVwWpP"))
        return false;
    parser->at += 2;
    if (c == 'p' || c == 'P')
    {
        char name[GS_PROPERTY_NAME_SIZE];

        gs_read_property_name(parser, start, name);
        is_negated ^= name[0] == '^';
        if (!find_property(parser->work, name + (name[0] == '^'), chars))
            gs_unsupported(parser, start, "a property other than a known category or script");
    }
    else
        *chars = gs_chars_of(parser->work, ends[strchr(letters, c | 0x20) - letters]);
    if (is_negated)
        *chars = gs_chars_not(parser->work, *chars);
    return true;
}

/* If [:name:], [.name.] or [=name=] is next, returns where its name ends, and otherwise 0. */
static int
end_of_posix_name(GsParser *parser)
{
    int mark = gs_peek_at(parser, 1);

    if (gs_peek(parser) != '[' || !gs_is_one_of(mark, ":.="))
        return 0;
    for (int i = 2; gs_peek_at(parser, i + 1) != GS_END_OF_PATTERN; i++)
    {
        int c = gs_peek_at(parser, i);
        int next = gs_peek_at(parser, i + 1);

        gs_spend(parser->work, 1);
        if (c == mark && next == ']')
            return parser->at + i;
        if (c == ']' || (c == '[' && next == mark))
            break;
        i += c == '\\' && gs_is_one_of(next, "]\\");
    }
    return 0;
}

/* Reads a member of a class that is a set itself, if one is next. */
static bool
read_inner_set(GsParser *parser, GsChars *chars)
{
    int start = parser->at;
    int end = end_of_posix_name(parser);

    if (end == 0)
        return gs_pcre_read_class_escape(parser, chars);
    if (!gs_accept(parser, "[:"))
        gs_invalid(parser, start, "a POSIX collating element");

    bool is_negated = gs_accept(parser, "^");

    *chars = gs_read_posix_class(parser, start, end, parser->flags & GS_IGNORE_CASE);
    if (is_negated)
        *chars = gs_chars_not(parser->work, *chars);
    return true;
}

/* Skips what means nothing in a class, and notes whether the next character is quoted. */
static void
skip_in_class(GsParser *parser, bool *is_quoted)
{
    for (;;)
        if (gs_accept(parser, "\\E"))
            *is_quoted = false;
        else if (!*is_quoted && gs_accept(parser, "\\Q"))
            *is_quoted = true;
        else if (!*is_quoted && parser->flags & GS_PCRE_SPACES_IN_CLASSES &&
                 gs_is_one_of(gs_peek(parser), " \t"))
            gs_take(parser);
        else
            return;
}

/* Reads a character, and the rest of a range if that is one. */
static GsChars
read_range(GsParser *parser, bool *is_quoted)
{
    int start = parser->at;
    int first = *is_quoted ? gs_take(parser) : gs_pcre_read_char(parser);
    GsChars chars;

    skip_in_class(parser, is_quoted);
    if (*is_quoted || !gs_accept(parser, "-"))
        return gs_pcre_range(parser, first, first);
    skip_in_class(parser, is_quoted);
    if (gs_peek(parser) == GS_END_OF_PATTERN || (!*is_quoted && gs_peek(parser) == ']'))
        return gs_chars_or(parser->work, gs_pcre_range(parser, first, first),
                           gs_pcre_range(parser, '-', '-'));
    if (!*is_quoted && read_inner_set(parser, &chars))
        gs_invalid(parser, start, "a range that ends in a class");

    int last = *is_quoted ? gs_take(parser) : gs_pcre_read_char(parser);

    if (last < first)
        gs_invalid(parser, start, "a range in the wrong order");
    return gs_pcre_range(parser, first, last);
}

/*
 * PCRE2 keeps one flag for whether a member such as \W has added all the characters above U+00FF.
 * Against its own manual, a later [:alpha:] clears it, and a negated class with a \p ignores it.
 */
typedef struct WideChars
{
    bool are_added;
    bool are_lost;
    bool has_property;
} WideChars;

static void
note_inner_set(WideChars *wide, const int *text)
{
    if (text[0] == '[' ? text[2] == '^' : gs_is_one_of(text[1], "DSW"))
        *wide = (WideChars){.are_added = true, .has_property = wide->has_property};
    else if (text[0] == '[')
        wide->are_lost = wide->are_added;
    else
        wide->has_property |= gs_is_one_of(text[1], "pP");
}

GsChars
gs_pcre_read_class(GsParser *parser)
{
    int start = parser->at;
    bool is_quoted = false;
    GsCharsBuilder members = {0};
    WideChars wide = {0};
    GsChars chars;

    if (end_of_posix_name(parser) > 0)
        gs_invalid(parser, start, "a POSIX class outside brackets");
    gs_take(parser);
    skip_in_class(parser, &is_quoted);

    bool is_negated = !is_quoted && gs_accept(parser, "^");

    skip_in_class(parser, &is_quoted);
    do
    {
        int member = parser->at;

        if (gs_peek(parser) == GS_END_OF_PATTERN)
            gs_invalid(parser, start, "an unclosed class");
        if (is_quoted || !read_inner_set(parser, &chars))
            chars = read_range(parser, &is_quoted);
        else if (gs_peek(parser) == '-' && gs_peek_at(parser, 1) != ']')
            gs_invalid(parser, member, "a range that begins with a class");
        else
            note_inner_set(&wide, &parser->text[member]);
        gs_chars_add(parser->work, &members, chars);
        skip_in_class(parser, &is_quoted);
    } while (is_quoted || !gs_accept(parser, "]"));
    if (wide.are_lost || (wide.are_added && wide.has_property && is_negated))
        gs_unsupported(parser, start, "a mix of sets in a class that PCRE2 gets wrong");
    chars = gs_chars_finish(&members);
    return is_negated ? gs_chars_not(parser->work, chars) : chars;
}
