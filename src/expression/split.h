/*
 * Splitting text at a token (compiler/front/token.h), for gpu_split, gpu_substring_index and
 * gpu_instr.  Plan nodes and plain calls share this code.
 */
#ifndef GS_SPLIT_H
#define GS_SPLIT_H

#include "compiler/front/token.h"
#include "lib/stringinfo.h"

typedef enum GsSplitKind
{
    GS_SPLIT_TO_ARRAY,        /* "number" is the most pieces, if it is positive */
    GS_SPLIT_SUBSTRING_INDEX, /* "number" is which occurrence; from the end if negative */
    GS_SPLIT_INSTR            /* "number" is ignored */
} GsSplitKind;

/* NULL if the delimiter is not one that an engine can find. */
extern GsToken *gs_split_token(GsSplitKind kind, const text *delimiter, Oid collation);

/* Returns a text[], a text or an integer, for the three kinds in their order. */
extern Datum gs_split(GsSplitKind kind, const GsToken *token, const GsHaystack *haystack,
                      int32 number);

#define GS_NULL_PIECE ((GsSpan){GS_NO_POSITION, GS_NO_POSITION})

/* A text[] of these parts of a string.  "pieces" is an array of GsSpan. */
extern Datum gs_array_of_pieces(const char *string, const StringInfoData *pieces);

#endif
