/* Sets of code points. */
#ifndef GS_CHARS_H
#define GS_CHARS_H

#include "dialects/work.h"

#define GS_LAST_CODE 0x10FFFF
#define GS_FIRST_SURROGATE 0xD800
#define GS_FIRST_LOW_SURROGATE 0xDC00
#define GS_LAST_SURROGATE 0xDFFF
#define GS_FIRST_SUPPLEMENTARY 0x10000

typedef struct GsCodeRange
{
    int first;
    int last;
} GsCodeRange;

/* The ranges ascend, never touch, and never change.  All zeros is the empty set. */
typedef struct GsChars
{
    const GsCodeRange *ranges;
    int count;
} GsChars;

/* Ranges in any order, from which a set is then made. */
typedef struct GsCharsBuilder
{
    GsCodeRange *ranges;
    int count;
} GsCharsBuilder;

extern const GsChars gs_all_chars;
extern const GsChars gs_text_chars; /* those that text can hold: no zero, and no surrogate */
extern const GsChars gs_supplementary_chars;
extern const GsChars gs_low_surrogates;

extern void gs_chars_add_range(GsDialectWork *work, GsCharsBuilder *builder, int first, int last);
extern void gs_chars_add(GsDialectWork *work, GsCharsBuilder *builder, GsChars chars);
extern GsChars gs_chars_finish(GsCharsBuilder *builder);

extern GsChars gs_chars_range(GsDialectWork *work, int first, int last);

/* From the ends of its ranges: L"09az" is the digits and the small letters. */
extern GsChars gs_chars_of(GsDialectWork *work, const wchar_t *ends);

extern GsChars gs_chars_not(GsDialectWork *work, GsChars chars);
extern GsChars gs_chars_or(GsDialectWork *work, GsChars a, GsChars b);
extern GsChars gs_chars_and(GsDialectWork *work, GsChars a, GsChars b);
extern GsChars gs_chars_minus(GsDialectWork *work, GsChars a, GsChars b);

extern bool gs_chars_have(GsChars chars, int code);
extern bool gs_chars_overlap(GsDialectWork *work, GsChars a, GsChars b);
extern bool gs_chars_within(GsDialectWork *work, GsChars part, GsChars whole);
extern bool gs_chars_equal(GsChars a, GsChars b);
extern bool gs_chars_are_one(GsChars chars);

#endif
