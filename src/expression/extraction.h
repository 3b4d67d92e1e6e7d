/*
 * An extraction is a call that gives a part of its subject, such as substring(line FROM 'id=(\d+)')
 * or split_part(line, ' ', 2), or the subject with its matches replaced.
 */
#ifndef GS_EXTRACTION_H
#define GS_EXTRACTION_H

#include "nodes/primnodes.h"

#include "engine/spans_format.h"

typedef enum GsExtractionKind
{
    GS_EXTRACT_GROUP,
    GS_EXTRACT_FIELD,
    GS_EXTRACT_REPLACED
} GsExtractionKind;

typedef struct GsExtraction
{
    GsExtractionKind kind;
    Expr *subject;
    Oid collation;
    Const *pattern; /* the regex, or a field's delimiter */
    Const *flags;   /* may be NULL */
    int32 number;   /* of the match, or of the field */
    int32 group;
    const text *replacement;
    bool is_global;
    GsSpanProgram *program; /* NULL for a field */
} GsExtraction;

/*
 * True only if all the other arguments are constants.  A parameter will not do: if its regex were
 * beyond the engines, every row would have to be fetched, which is slower than a stock scan.
 */
extern bool gs_recognize_extraction(Expr *expression, GsExtraction *extraction);

/*
 * Sets is_global and program.  Where the call means the first group or else the whole match, sets
 * group to the one that applies.  False if the call is invalid, or beyond the engines.
 */
extern bool gs_compile_extraction(GsExtraction *extraction);

/* The regexp_like call that is true wherever the regex of a GS_EXTRACT_GROUP matches. */
extern Expr *gs_extraction_test(const GsExtraction *extraction);

extern bool gs_contains_extraction(Node *expression);

/*
 * Returns a GsOccurrence for each extraction by a regex that is not inside another.  Its term is
 * that regex as a test, whose subject is the value that the nested extractions start from.
 */
extern List *gs_find_extractions(Node *expression);

#endif
