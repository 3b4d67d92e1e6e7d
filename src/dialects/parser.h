/*
 * What the parsers of java.c, pcre.c and re2.c share.  The dialects agree on little more than
 * alternatives and brackets, so each reads its own sequences.  A parser keeps the order of
 * alternatives, and the lengths that its library would see, so it does not use algebra.h.
 */
#ifndef GS_PARSER_H
#define GS_PARSER_H

#include "dialects/tree.h"

#define GS_END_OF_PATTERN (-1)
#define GS_PROPERTY_NAME_SIZE 64

/* Sets that the dialects agree on, as the first and last character of each range (gs_chars_of). */
#define GS_DIGITS L"09"
#define GS_WORD_CHARS L"09AZ__az"
#define GS_SPACES L"\t\r  "
#define GS_VERTICAL_SPACES L"\n\r\x85\x85\x2028\x2029"
#define GS_HORIZONTAL_SPACES                                                                       \
    L"\t\t  \xA0\xA0\x1680\x1680\x180E\x180E\x2000\x200A\x202F\x202F\x205F\x205F\x3000\x3000"

typedef enum GsParserFlag
{
    GS_IGNORE_CASE = 1 << 0,
    GS_MULTILINE = 1 << 1,
    GS_DOT_ALL = 1 << 2,
    GS_COMMENTS = 1 << 3,
    GS_FIRST_OWN_FLAG = 1 << 4 /* from here on, each dialect has its own */
} GsParserFlag;

typedef struct GsGroupName
{
    int start; /* in the parser's text */
    int length;
    int group;
} GsGroupName;

typedef struct GsParser GsParser;

struct GsParser
{
    GsDialectWork *work;
    int *text;      /* code points */
    int *positions; /* of each, and of the end, in the pattern as it was given */
    int length;
    int at;
    int flags;
    int depth;
    int ngroups;
    GsGroupName *names;
    int nnames;
    bool starts_midchar; /* the library also tries to match from inside a character */

    /* Reads up to a "|", a ")" or the end. */
    GsTree *(*read_sequence)(GsParser *parser);
    void *own; /* the dialect's own state */
};

typedef struct GsBounds
{
    int min;
    int max;
} GsBounds;

extern GsParser gs_parser_create(GsDialectWork *work, const char *pattern, size_t size);
extern GsTree *gs_parse_java(GsParser *parser);
extern GsTree *gs_parse_pcre(GsParser *parser);
extern GsTree *gs_parse_re2(GsParser *parser);

/* "start" is an index into the parser's text, here and below. */
extern _Noreturn void gs_invalid(GsParser *parser, int start, const char *construct);
extern _Noreturn void gs_unsupported(GsParser *parser, int start, const char *construct);

static inline int
gs_peek_at(const GsParser *parser, int offset)
{
    return parser->at + offset < parser->length ? parser->text[parser->at + offset]
                                                : GS_END_OF_PATTERN;
}

static inline int
gs_peek(const GsParser *parser)
{
    return gs_peek_at(parser, 0);
}

extern int gs_take(GsParser *parser);
extern bool gs_looking_at(const GsParser *parser, const char *ascii);
extern bool gs_accept(GsParser *parser, const char *ascii);

extern bool gs_is_one_of(int c, const char *ascii);
extern bool gs_is_letter(int c);
extern bool gs_is_digit(int c);
extern int gs_digit_value(int c, int base); /* -1 if it is not a digit */

/* Reads up to "most" digits.  Returns -1 if there are none, and GS_UNBOUNDED if it is too large. */
extern int gs_read_number(GsParser *parser, int base, int most);

/* Reads *, +, ?, {n}, {n,} or {n,m}, if that is next.  Refuses a count over the limit. */
extern bool gs_read_bounds(GsParser *parser, int limit, GsBounds *bounds);

/* Reads the name of \p{name} or \pN, from after the "p". */
extern void gs_read_property_name(GsParser *parser, int start, char name[GS_PROPERTY_NAME_SIZE]);

extern GsTree *gs_read_pattern(GsParser *parser);

/* Reads the alternatives of a group and its ")", and then sets the flags to outer_flags. */
extern GsTree *gs_read_group(GsParser *parser, int start, int outer_flags);
extern GsTrees gs_read_branches(GsParser *parser, int start, int outer_flags);
extern GsTree *gs_read_capture(GsParser *parser, int start);

extern void gs_name_next_group(GsParser *parser, GsGroupName name);
extern int gs_group_named(GsParser *parser, GsGroupName name); /* 0 if there is none */
extern GsTree *gs_reference(GsParser *parser, int start, int group);

/* By a name such as "alpha".  These have only ASCII characters. */
extern bool gs_posix_class(GsDialectWork *work, const char *name, GsChars *chars);

/* Reads the name of [:name:] from the parser's place up to "end", where the ":]" is. */
extern GsChars gs_read_posix_class(GsParser *parser, int start, int end, bool cases_alike);

extern GsTree *gs_one_of(GsDialectWork *work, const wchar_t *ends);
extern GsTree *gs_none_of(GsDialectWork *work, const wchar_t *ends);
extern GsTree *gs_if(GsDialectWork *work, GsSide side, GsTree *body);
extern GsTree *gs_unless(GsDialectWork *work, GsSide side, GsTree *body);
extern GsTree *gs_optional(GsDialectWork *work, GsTree *body);
extern GsTree *gs_atomic(GsDialectWork *work, GsTree *body);
extern GsTree *gs_quantified(GsParser *parser, int start, GsTree *body, GsBounds bounds,
                             bool is_lazy);

extern GsTree *gs_ascii_word_boundary(GsDialectWork *work, bool is_negated);
extern GsTree *gs_line_break(GsDialectWork *work);       /* \R, free to backtrack */
extern GsTree *gs_end_of_line(GsDialectWork *work);      /* before any \n, or at the end */
extern GsTree *gs_end_of_last_line(GsDialectWork *work); /* before a final \n, or at the end */

#endif
