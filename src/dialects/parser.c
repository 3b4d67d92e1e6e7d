#include <string.h>

#include "dialects/parser.h"

/* As in PCRE2. */
#define DEPTH_MAX 250

GsParser
gs_parser_create(GsDialectWork *work, const char *pattern, size_t size)
{
    GsParser parser = {.work = work,
                       .text = gs_work_allocate(work, (size + 1) * sizeof(int)),
                       .positions = gs_work_allocate(work, (size + 1) * sizeof(int))};

    for (size_t i = 0; i < size; parser.length++)
    {
        int code = (unsigned char) pattern[i++];
        int more = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : code >= 0xC0 ? 1 : 0;

        if (more > 0)
            code &= 0x3F >> more;
        for (; more > 0 && i < size; more--)
            code = code << 6 | (pattern[i++] & 0x3F);
        parser.text[parser.length] = code;
    }
    for (int i = 0; i <= parser.length; i++)
        parser.positions[i] = i + 1;
    return parser;
}

void
gs_invalid(GsParser *parser, int start, const char *construct)
{
    gs_refuse(parser->work, GS_REFUSED_INVALID, construct, parser->positions[start]);
}

void
gs_unsupported(GsParser *parser, int start, const char *construct)
{
    gs_refuse(parser->work, GS_REFUSED_UNSUPPORTED, construct, parser->positions[start]);
}

int
gs_take(GsParser *parser)
{
    gs_spend(parser->work, 1);
    return parser->at < parser->length ? parser->text[parser->at++] : GS_END_OF_PATTERN;
}

bool
gs_looking_at(const GsParser *parser, const char *ascii)
{
    for (int i = 0; ascii[i]; i++)
        if (gs_peek_at(parser, i) != ascii[i])
            return false;
    return true;
}

bool
gs_accept(GsParser *parser, const char *ascii)
{
    if (!gs_looking_at(parser, ascii))
        return false;
    parser->at += (int) strlen(ascii);
    return true;
}

bool
gs_is_one_of(int c, const char *ascii)
{
    return c > 0 && c < 0x80 && strchr(ascii, c);
}

bool
gs_is_letter(int c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool
gs_is_digit(int c)
{
    return c >= '0' && c <= '9';
}

int
gs_digit_value(int c, int base)
{
    int value = gs_is_digit(c) ? c - '0' : gs_is_letter(c) ? (c | 0x20) - 'a' + 10 : base;

    return value < base ? value : -1;
}

int
gs_read_number(GsParser *parser, int base, int most)
{
    int start = parser->at;
    int number = 0;

    while (parser->at - start < most && gs_digit_value(gs_peek(parser), base) >= 0)
        number =
            gs_count_sum(gs_count_product(number, base), gs_digit_value(gs_take(parser), base));
    return parser->at > start ? number : -1;
}

bool
gs_read_bounds(GsParser *parser, int limit, GsBounds *bounds)
{
    int start = parser->at;
    int c = gs_take(parser);

    *bounds = (GsBounds){c == '+', c == '?' ? 1 : GS_UNBOUNDED};
    if (gs_is_one_of(c, "*+?"))
        return true;
    if (c == '{')
    {
        int min = gs_read_number(parser, 10, INT_MAX);
        int max = gs_accept(parser, ",") ? gs_read_number(parser, 10, INT_MAX) : min;

        if (min >= 0 && gs_accept(parser, "}"))
        {
            if (min > limit || max > limit)
                gs_invalid(parser, start, "a repeat count that is too large");
            *bounds = (GsBounds){min, max < 0 ? GS_UNBOUNDED : max};
            return true;
        }
    }
    parser->at = start;
    return false;
}

/* A name that is too long or is not ASCII gets a "?" in it, so that it matches no known name. */
static void
read_name_up_to(GsParser *parser, int end, char name[GS_PROPERTY_NAME_SIZE])
{
    int length = 0;

    while (parser->at < end)
    {
        int c = gs_take(parser);

        if (length < GS_PROPERTY_NAME_SIZE - 1)
            name[length++] = c < 0x80 ? (char) c : '?';
        else
            name[0] = '?';
    }
    name[length] = '\0';
}

void
gs_read_property_name(GsParser *parser, int start, char name[GS_PROPERTY_NAME_SIZE])
{
    bool has_braces = gs_accept(parser, "{");
    int end = parser->at + !has_braces;

    while (has_braces && end < parser->length && parser->text[end] != '}')
        end++;
    if (end + has_braces > parser->length)
        gs_invalid(parser, start, "an unfinished property");
    read_name_up_to(parser, end, name);
    parser->at += has_braces;
}

static GsTrees
read_alternatives(GsParser *parser)
{
    GsTrees branches = {0};

    do
        gs_trees_add(parser->work, &branches, parser->read_sequence(parser));
    while (gs_accept(parser, "|"));
    return branches;
}

GsTree *
gs_read_pattern(GsParser *parser)
{
    GsTrees branches = read_alternatives(parser);

    if (parser->at < parser->length)
        gs_invalid(parser, parser->at, "an unmatched closing parenthesis");
    return gs_tree_of(parser->work, GS_TREE_CHOICE, branches);
}

GsTrees
gs_read_branches(GsParser *parser, int start, int outer_flags)
{
    if (++parser->depth > DEPTH_MAX)
        gs_refuse(parser->work, GS_REFUSED_TOO_LARGE, "a group nested more than 250 deep",
                  parser->positions[start]);

    GsTrees branches = read_alternatives(parser);

    if (!gs_accept(parser, ")"))
        gs_invalid(parser, start, "an unclosed group");
    parser->depth--;
    parser->flags = outer_flags;
    return branches;
}

GsTree *
gs_read_group(GsParser *parser, int start, int outer_flags)
{
    return gs_tree_of(parser->work, GS_TREE_CHOICE, gs_read_branches(parser, start, outer_flags));
}

GsTree *
gs_read_capture(GsParser *parser, int start)
{
    GsTree capture = {
        .kind = GS_TREE_CAPTURE, .group = ++parser->ngroups, .position = parser->positions[start]};

    return gs_tree_around(parser->work, capture, gs_read_group(parser, start, parser->flags));
}

void
gs_name_next_group(GsParser *parser, GsGroupName name)
{
    name.group = parser->ngroups + 1;
    parser->names = gs_work_grow(parser->work, parser->names, parser->nnames, sizeof(name));
    parser->names[parser->nnames++] = name;
}

int
gs_group_named(GsParser *parser, GsGroupName name)
{
    gs_spend(parser->work, parser->nnames);
    for (int i = 0; i < parser->nnames; i++)
        if (parser->names[i].length == name.length &&
            memcmp(&parser->text[parser->names[i].start], &parser->text[name.start],
                   name.length * sizeof(int)) == 0)
            return parser->names[i].group;
    return 0;
}

GsTree *
gs_reference(GsParser *parser, int start, int group)
{
    if (group < 1 || group > parser->ngroups)
        gs_unsupported(parser, start, "a backreference to no earlier group");
    if (parser->flags & GS_IGNORE_CASE)
        gs_unsupported(parser, start, "a backreference that ignores case");
    return gs_tree(
        parser->work,
        (GsTree){.kind = GS_TREE_REFERENCE, .group = group, .position = parser->positions[start]});
}

bool
gs_posix_class(GsDialectWork *work, const char *name, GsChars *chars)
{
    /* "ascii" and "cntrl" lack U+0000, which does not matter since text cannot hold it. */
    static const struct
    {
        const char *name;
        const wchar_t *ends;
    } classes[] = {{"alnum", L"09AZaz"},
                   {"alpha", L"AZaz"},
                   {"ascii", L"\x01\x7F"},
                   {"blank", L"\t\t  "},
                   {"cntrl", L"\x01\x1F\x7F\x7F"},
                   {"digit", GS_DIGITS},
                   {"graph", L"!~"},
                   {"lower", L"az"},
                   {"print", L" ~"},
                   {"punct", L"!/:@[`{~"},
                   {"space", GS_SPACES},
                   {"upper", L"AZ"},
                   {"word", GS_WORD_CHARS},
                   {"xdigit", L"09AFaf"}};

    for (int i = 0; i < GS_COUNT_OF(classes); i++)
        if (strcmp(name, classes[i].name) == 0)
        {
            *chars = gs_chars_of(work, classes[i].ends);
            return true;
        }
    return false;
}

GsChars
gs_read_posix_class(GsParser *parser, int start, int end, bool cases_alike)
{
    char name[GS_PROPERTY_NAME_SIZE];
    GsChars chars;

    read_name_up_to(parser, end, name);
    parser->at += 2;

    bool is_a_case = strcmp(name, "lower") == 0 || strcmp(name, "upper") == 0;

    if (!gs_posix_class(parser->work, is_a_case && cases_alike ? "alpha" : name, &chars))
        gs_invalid(parser, start, "an unknown POSIX class");
    return chars;
}

GsTree *
gs_one_of(GsDialectWork *work, const wchar_t *ends)
{
    return gs_tree_chars(work, gs_chars_of(work, ends));
}

GsTree *
gs_none_of(GsDialectWork *work, const wchar_t *ends)
{
    return gs_tree_chars(work, gs_chars_not(work, gs_chars_of(work, ends)));
}

GsTree *
gs_if(GsDialectWork *work, GsSide side, GsTree *body)
{
    return gs_tree_around(work, (GsTree){.kind = GS_TREE_LOOK, .side = side}, body);
}

GsTree *
gs_unless(GsDialectWork *work, GsSide side, GsTree *body)
{
    return gs_tree_around(work, (GsTree){.kind = GS_TREE_LOOK, .side = side, .is_negated = true},
                          body);
}

GsTree *
gs_optional(GsDialectWork *work, GsTree *body)
{
    return gs_tree_around(work, (GsTree){.kind = GS_TREE_REPEAT, .max = 1}, body);
}

GsTree *
gs_atomic(GsDialectWork *work, GsTree *body)
{
    return gs_tree_around(work, (GsTree){.kind = GS_TREE_ATOMIC}, body);
}

GsTree *
gs_quantified(GsParser *parser, int start, GsTree *body, GsBounds bounds, bool is_lazy)
{
    GsTree repeat = {.kind = GS_TREE_REPEAT,
                     .min = bounds.min,
                     .max = bounds.max,
                     .is_lazy = is_lazy,
                     .position = parser->positions[start]};

    if (bounds.max < bounds.min)
        gs_invalid(parser, start, "repeat counts in the wrong order");
    return gs_tree_around(parser->work, repeat, body);
}

GsTree *
gs_ascii_word_boundary(GsDialectWork *work, bool is_negated)
{
    GsTree *word = gs_one_of(work, GS_WORD_CHARS);
    GsTree *ahead[] = {gs_unless(work, GS_AHEAD, word), gs_if(work, GS_AHEAD, word)};

    return GS_CHOICE(work, GS_SEQUENCE(work, gs_if(work, GS_BEHIND, word), ahead[is_negated]),
                     GS_SEQUENCE(work, gs_unless(work, GS_BEHIND, word), ahead[!is_negated]));
}

GsTree *
gs_line_break(GsDialectWork *work)
{
    return GS_CHOICE(work, GS_SEQUENCE(work, gs_one_of(work, L"\r\r"), gs_one_of(work, L"\n\n")),
                     gs_one_of(work, GS_VERTICAL_SPACES));
}

GsTree *
gs_end_of_line(GsDialectWork *work)
{
    return gs_unless(work, GS_AHEAD, gs_none_of(work, L"\n\n"));
}

GsTree *
gs_end_of_last_line(GsDialectWork *work)
{
    return gs_if(work, GS_AHEAD,
                 GS_SEQUENCE(work, gs_optional(work, gs_one_of(work, L"\n\n")),
                             gs_tree_edge(work, GS_AHEAD)));
}
