/* What pcre.c, which reads the structure of a pattern, needs of pcre_classes.c. */
#ifndef GS_PCRE_H
#define GS_PCRE_H

#include "dialects/parser.h"

#define GS_PCRE_COUNT_MAX 65535

typedef enum GsPcreFlag
{
    GS_PCRE_SPACES_IN_CLASSES = GS_FIRST_OWN_FLAG, /* (?xx) */
    GS_PCRE_NO_CAPTURE = GS_FIRST_OWN_FLAG << 1,
    GS_PCRE_UNGREEDY = GS_FIRST_OWN_FLAG << 2,
    GS_PCRE_DUPLICATE_NAMES = GS_FIRST_OWN_FLAG << 3
} GsPcreFlag;

/* The characters that a range matches under the present flags. */
extern GsChars gs_pcre_range(GsParser *parser, int first, int last);

/* Reads one character, which may be escaped. */
extern int gs_pcre_read_char(GsParser *parser);

/* Reads an escape such as \d or \pL, if that is next. */
extern bool gs_pcre_read_class_escape(GsParser *parser, GsChars *chars);

/* Reads a class, from its "[". */
extern GsChars gs_pcre_read_class(GsParser *parser);

#endif
