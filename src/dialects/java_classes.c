/* Java's characters, escapes for sets, and classes. */
#include <string.h>

#include "dialects/java.h"
#include "dialects/unicode.h"

#define CLASS_DEPTH_MAX 250

static bool
ends_comment(const GsParser *parser, int c)
{
    return c == GS_END_OF_PATTERN || c == '\n' ||
           (!(parser->flags & GS_JAVA_UNIX_LINES) &&
            (c == '\r' || c == 0x85 || c == 0x2028 || c == 0x2029));
}

int
gs_java_peek(GsParser *parser)
{
    while (parser->flags & GS_COMMENTS && gs_is_one_of(gs_peek(parser), " \t\n\v\f\r#"))
        if (gs_take(parser) == '#')
            while (!ends_comment(parser, gs_peek(parser)))
                gs_take(parser);
    return gs_peek(parser);
}

bool
gs_java_accept(GsParser *parser, int c)
{
    return gs_java_peek(parser) == c && gs_take(parser) == c;
}

/* Returns -1 if there is no digit, and GS_UNBOUNDED if it is too large. */
int
gs_java_read_number(GsParser *parser, int base, int most)
{
    int number = -1;

    for (int i = 0; i < most && gs_digit_value(gs_java_peek(parser), base) >= 0; i++)
        number = gs_count_sum(i > 0 ? gs_count_product(number, base) : 0,
                              gs_digit_value(gs_take(parser), base));
    return number;
}

static int
read_hex_digits(GsParser *parser, int start, int count)
{
    int code = 0;

    for (int i = 0; i < count; i++)
    {
        int digit = gs_java_read_number(parser, 16, 1);

        if (digit < 0)
            gs_invalid(parser, start, "a bad hexadecimal escape");
        code = code * 16 + digit;
    }
    return code;
}

static int
read_x_escape(GsParser *parser, int start)
{
    if (!gs_java_accept(parser, '{'))
        return read_hex_digits(parser, start, 2);

    int code = gs_java_read_number(parser, 16, INT_MAX);

    if (code < 0 || code > GS_LAST_CODE || !gs_java_accept(parser, '}'))
        gs_invalid(parser, start, "a bad hexadecimal escape");
    return code;
}

/* Two of these that make a surrogate pair are one character. */
static int
read_u_escape(GsParser *parser, int start)
{
    int high = read_hex_digits(parser, start, 4);
    int end = parser->at;

    if (high >= GS_FIRST_SURROGATE && high < GS_FIRST_LOW_SURROGATE &&
        gs_java_accept(parser, '\\') && gs_java_accept(parser, 'u'))
    {
        int low = read_hex_digits(parser, start, 4);

        if (gs_chars_have(gs_low_surrogates, low))
            return GS_FIRST_SUPPLEMENTARY + ((high - GS_FIRST_SURROGATE) << 10) + low -
                   GS_FIRST_LOW_SURROGATE;
    }
    parser->at = end;
    return high;
}

int
gs_java_read_char(GsParser *parser)
{
    static const char letters[] = "aefnrt";
    int start = parser->at;

    if (!gs_accept(parser, "\\"))
        return gs_take(parser);

    int c = gs_take(parser);

    if (c == 'x')
        return read_x_escape(parser, start);
    if (c == 'u')
        return read_u_escape(parser, start);
    if (c == '0' && gs_digit_value(gs_java_peek(parser), 8) >= 0)
        return gs_java_read_number(parser, 8, gs_peek(parser) <= '3' ? 3 : 2);
    if (c == 'c' && gs_java_peek(parser) != GS_END_OF_PATTERN)
        return gs_take(parser) ^ 0x40;
    if (c == 'N')
        gs_unsupported(parser, start, "a character by name");
    if (gs_is_one_of(c, letters))
        return "\a\033\f\n\r\t"[strchr(letters, c) - letters];
    if (c != GS_END_OF_PATTERN && !gs_is_letter(c) && !gs_is_digit(c))
        return c;
    parser->at = start;
    return -1;
}

static bool
folds_unicode(const GsParser *parser)
{
    return parser->flags & GS_IGNORE_CASE && parser->flags & GS_JAVA_UNICODE_CASE;
}

/* Without (?u), only ASCII letters have cases. */
static GsChars
folded(GsParser *parser, GsChars chars)
{
    GsDialectWork *work = parser->work;

    if (!(parser->flags & GS_IGNORE_CASE))
        return chars;
    if (folds_unicode(parser))
        return gs_unicode_fold_by_upper(work, chars);

    GsChars ascii = gs_chars_range(work, 0, 0x7F);
    GsChars cases = gs_unicode_fold_by_upper(work, gs_chars_and(work, chars, ascii));

    return gs_chars_or(work, chars, gs_chars_and(work, cases, ascii));
}

GsChars
gs_java_literal(GsParser *parser, int c, bool is_in_run)
{
    GsDialectWork *work = parser->work;
    int lower = gs_unicode_lower_of_upper(work, c);
    bool has_cases = folds_unicode(parser) && lower != gs_unicode_upper(work, c);

    if (!is_in_run && (has_cases || c >= GS_FIRST_SUPPLEMENTARY ||
                       (c >= GS_FIRST_SURROGATE && c <= GS_LAST_SURROGATE)))
        parser->starts_midchar = false;
    if (!folds_unicode(parser))
        return folded(parser, gs_chars_range(work, c, c));

    /* So "ß" matches its capital in a run, but not alone. */
    return has_cases || is_in_run ? folded(parser, gs_chars_range(work, lower, lower))
                                  : gs_chars_range(work, c, c);
}

bool
gs_java_read_class_escape(GsParser *parser, GsChars *chars)
{
    static const char letters[] = "dhsvw";
    static const struct
    {
        const wchar_t *ends;
        const char *unicode; /* its meaning with (?U) */
    } sets[] = {{GS_DIGITS, "Nd"},
                {GS_HORIZONTAL_SPACES},
                {GS_SPACES, "White_Space"},
                {GS_VERTICAL_SPACES},
                {GS_WORD_CHARS, GS_JAVA_UNICODE_WORD}};
    int start = parser->at;
    int c = gs_peek_at(parser, 1);

    if (gs_peek(parser) != '\\' || !gs_is_one_of(c, "dDhHsSvVwWpP"))
        return false;
    parser->at += 2;
    if (c == 'p' || c == 'P')
        *chars = gs_java_read_property(parser, start);
    else
    {
        ptrdiff_t i = strchr(letters, c | 0x20) - letters;
        bool is_unicode = parser->flags & GS_JAVA_UNICODE_CLASSES && sets[i].unicode;

        *chars = is_unicode ? gs_unicode_union(parser->work, sets[i].unicode)
                            : gs_chars_of(parser->work, sets[i].ends);
        parser->starts_midchar &= !is_unicode;
    }
    if (c < 'a')
    {
        *chars = gs_chars_not(parser->work, *chars);
        parser->starts_midchar = false;
    }
    return true;
}

/* As an end of a range, \v is the vertical tab. */
static int
read_range_end(GsParser *parser, int start)
{
    int c = gs_accept(parser, "\\v") ? '\v' : gs_java_read_char(parser);

    if (c < 0)
        gs_invalid(parser, start, "an escape or a range that a class cannot hold");
    return c;
}

static GsChars
single_member(GsParser *parser, int c)
{
    bool starts_midchar = parser->starts_midchar;
    GsChars chars = gs_java_literal(parser, c, false);

    /* Java keeps a member in a plain table if all its cases are in Latin-1. */
    if (chars.ranges[chars.count - 1].last <= 0xFF)
        parser->starts_midchar = starts_midchar;
    return chars;
}

/* Reads a character, a range or an escape for a set. */
static GsChars
read_member(GsParser *parser)
{
    int start = parser->at;
    GsChars chars;

    if (!gs_looking_at(parser, "\\v-") && gs_java_read_class_escape(parser, &chars))
        return chars;

    int first = read_range_end(parser, start);

    if (gs_java_peek(parser) != '-' || gs_is_one_of(gs_peek_at(parser, 1), "[]"))
        return single_member(parser, first);
    gs_take(parser);
    gs_java_peek(parser);

    int last = read_range_end(parser, start);

    if (last < first)
        gs_invalid(parser, start, "a range in the wrong order");
    if (parser->flags & GS_IGNORE_CASE || last >= GS_FIRST_SUPPLEMENTARY ||
        (first <= GS_LAST_SURROGATE && last >= GS_FIRST_SURROGATE))
        parser->starts_midchar = false;
    return folded(parser, gs_chars_range(parser->work, first, last));
}

static GsChars read_members(GsParser *parser, int start);

static void
enter(GsParser *parser, int start)
{
    if (++parser->depth > CLASS_DEPTH_MAX)
        gs_refuse(parser->work, GS_REFUSED_TOO_LARGE, "a class nested more than 250 deep",
                  parser->positions[start]);
}

/* Reads what follows "&&": some classes, and then either another "&&" or all the other members. */
static GsChars
read_right_operand(GsParser *parser, int start, int operator_start)
{
    GsChars chars = {0};

    if (gs_is_one_of(gs_java_peek(parser), "&]"))
        gs_unsupported(parser, operator_start, "an intersection that lacks a side");
    while (gs_java_peek(parser) == '[')
        chars = gs_chars_or(parser->work, chars, gs_java_read_class(parser));
    if (gs_peek(parser) == '&' && !gs_looking_at(parser, "&&"))
        gs_unsupported(parser, parser->at, "a single & after an intersection");
    if (!gs_is_one_of(gs_peek(parser), "&]"))
        chars = gs_chars_or(parser->work, chars, read_members(parser, start));
    return chars;
}

/* Reads up to the closing bracket of the class that began at "start". */
static GsChars
read_members(GsParser *parser, int start)
{
    GsDialectWork *work = parser->work;
    GsCharsBuilder members = {0};

    enter(parser, start);
    for (bool is_first = true; gs_java_peek(parser) != ']' || is_first; is_first = false)
    {
        int member = parser->at;

        if (gs_peek(parser) == GS_END_OF_PATTERN)
            gs_invalid(parser, start, "an unclosed class");
        if (gs_accept(parser, "&&"))
        {
            if (is_first)
                gs_unsupported(parser, member, "an intersection that lacks a side");

            GsChars left = gs_chars_finish(&members);

            gs_chars_add(work, &members,
                         gs_chars_and(work, left, read_right_operand(parser, start, member)));
        }
        else if (gs_peek(parser) == '&' && parser->flags & GS_COMMENTS &&
                 gs_is_one_of(gs_peek_at(parser, 1), " \t\n\v\f\r#"))
            gs_unsupported(parser, member, "a & before a space or a comment in a class");
        else
            gs_chars_add(work, &members,
                         gs_peek(parser) == '[' ? gs_java_read_class(parser) : read_member(parser));
    }
    parser->depth--;
    return gs_chars_finish(&members);
}

GsChars
gs_java_read_class(GsParser *parser)
{
    int start = parser->at++;
    bool is_negated = gs_accept(parser, "^");
    GsChars chars = read_members(parser, start);

    gs_take(parser);
    parser->starts_midchar &= !is_negated;
    return is_negated ? gs_chars_not(parser->work, chars) : chars;
}
