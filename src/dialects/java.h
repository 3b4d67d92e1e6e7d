/*
 * The parts of the parser for java.util.regex.Pattern.
 *
 * Java searches by UTF-16 units, unless it finds that some class of the pattern might match beyond
 * the Basic Multilingual Plane.  It judges that by how the class is written, so the parts clear the
 * parser's starts_midchar wherever Java does.
 */
#ifndef GS_JAVA_H
#define GS_JAVA_H

#include "dialects/parser.h"

#define GS_JAVA_UNICODE_WORD "L Nl Other_Alphabetic M Nd Pc Join_Control"
#define GS_JAVA_LINE_ENDS L"\n\n\r\r\x85\x85\x2028\x2029"

typedef enum GsJavaFlag
{
    GS_JAVA_UNIX_LINES = GS_FIRST_OWN_FLAG,
    GS_JAVA_UNICODE_CASE = GS_FIRST_OWN_FLAG << 1,
    GS_JAVA_UNICODE_CLASSES = GS_FIRST_OWN_FLAG << 2
} GsJavaFlag;

/* java_classes.c.  With (?x), these first skip spaces and comments, even within an escape. */
extern int gs_java_peek(GsParser *parser);
extern bool gs_java_accept(GsParser *parser, int c);
extern int gs_java_read_number(GsParser *parser, int base, int most);

/* Reads one character, which may be escaped.  Returns -1 and stays, at any other escape. */
extern int gs_java_read_char(GsParser *parser);

/* What a character matches under the present flags: alone, or in a run of two or more. */
extern GsChars gs_java_literal(GsParser *parser, int c, bool is_in_run);

/* Reads an escape such as \d or \pL, if that is next. */
extern bool gs_java_read_class_escape(GsParser *parser, GsChars *chars);

/* Reads a class, from its "[". */
extern GsChars gs_java_read_class(GsParser *parser);

/* java_properties.c.  Reads from after the "p" of \p. */
extern GsChars gs_java_read_property(GsParser *parser, int start);

/* java_assertions.c */
extern GsTree *gs_java_line_start(GsParser *parser);
extern GsTree *gs_java_line_end(GsParser *parser, bool is_multiline);
extern GsTree *gs_java_word_boundary(GsParser *parser, bool is_negated);

/* What the body of a lookbehind matches, given that Java steps back over it by UTF-16 units. */
extern GsTree *gs_java_behind_by_units(GsParser *parser, int start, GsTree *body);

#endif
