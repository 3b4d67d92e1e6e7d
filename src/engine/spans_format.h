/*
 * A span program: what finds a regex's matches and groups in one string.  It is plain bytes with no
 * pointers, so it can be copied between processes and to a GPU.  spans.h runs it.
 *
 * It holds several DFAs over the same classes of characters, in one table of moves.  A state is a
 * row of that table, with a move for each class.  A DFA's first row is indexed by the character
 * before the place where it begins, and a match is reported by the move on the character after its
 * end.  That is how anchors and word boundaries are tested.  Row 0 matches nothing.
 *
 *   GsSpanProgram, uint32_t moves[nmoves], uint32_t ranges[nranges], GsSpanStep steps[nsteps]
 */
#ifndef GS_SPANS_FORMAT_H
#define GS_SPANS_FORMAT_H

#include "engine/portable.h"

#define GS_SPAN_MAGIC 0x31535347U /* "GSS1" */
#define GS_SPAN_ALIGN 16          /* a program's size is a multiple of this */
#define GS_SPAN_GROUPS 64         /* the groups from this number on cannot be compiled */
#define GS_SPAN_PREFIX_MAX 16
#define GS_SPAN_MEMO_SLOTS 128

/* The class of what lies before a string's start and after its end. */
#define GS_SPAN_EDGE 0

/* A move is the index of the next row, shifted left, with these flags. */
#define GS_MOVE_ENDS 1U    /* a match ends before this character */
#define GS_MOVE_LAST 2U    /* no match ends later */
#define GS_MOVE_UNKNOWN 4U /* with LAST: the DFA was not built beyond here */
#define GS_MOVE_IDLE 8U    /* in a search, no match is under way; else any character repeats it */
#define GS_MOVE_LOOKS 16U  /* it leads to a lookaround, in place of a row */
#define GS_MOVE_SHIFT 5

/* A lookaround is three moves: to its own DFA, and those to make if that matches and if not. */
#define GS_LOOK_MOVES 3
#define GS_LOOK_BEHIND 1U /* a flag of the first: the DFA reads backwards */

/* A range of characters outside ASCII is its first character, shifted left, with its class. */
#define GS_RANGE_SHIFT 11
#define GS_SPAN_CLASSES_MAX (1U << GS_RANGE_SHIFT)

/* The ranges are indexed by blocks of characters, of which the last takes all that remain. */
#define GS_SPAN_BLOCK_SIZE 256
#define GS_SPAN_BLOCKS 257

/*
 * A group is found by narrowing the match, with a step for each node on the way from the root of
 * the regex's tree down to the group.  A cut divides the span into a head and a tail, which the
 * DFAs of those names match, and keeps one of the two.
 */
typedef enum GsSpanStepKind
{
    GS_PATH_FOUND, /* these three end a path */
    GS_PATH_NONE,
    GS_PATH_UNDECIDED,
    GS_NEED_MATCH, /* the group has no part in the match unless "head" matches the span */
    GS_NEED_MISMATCH,
    GS_NEED_MATCH_IF_EMPTY,
    GS_CUT_HEAD_BYTES, /* "head" is the head's length */
    GS_CUT_TAIL_BYTES, /* "tail" is the tail's length */
    GS_CUT_ONLY,       /* after the longest head, since no other can leave a tail */
    GS_CUT_LONGEST,    /* after the longest head that leaves a tail */
    GS_CUT_SHORTEST
} GsSpanStepKind;

typedef struct GsSpanStep
{
    uint8_t kind;
    uint8_t keeps_tail;
    uint16_t slot; /* the same cut has the same number in each group's path */
    uint32_t head;
    uint32_t tail;

    /* If not 0, heads that are not empty are cut off, this many at most, and the last is kept. */
    uint32_t repeats;
} GsSpanStep;

typedef struct GsSpanProgram
{
    uint32_t magic;
    uint32_t size;
    uint32_t ngroups; /* of the regex, whether or not they were compiled */
    uint32_t nclasses;
    uint32_t nmoves;
    uint32_t nranges;
    uint32_t nsteps;
    uint32_t whole;  /* the DFA of the regex */
    uint32_t search; /* a DFA that "ends" once a match may have begun; 0 if only at the start */
    uint8_t prefers_shortest;
    uint8_t is_filter; /* "whole" accepts more than the regex does */
    uint16_t prefix_length;
    uint8_t prefix[GS_SPAN_PREFIX_MAX]; /* with which every match starts */
    uint8_t may_start[256];             /* whether a match can start at this byte */
    uint8_t ascii_class[128];
    uint16_t block_range[GS_SPAN_BLOCKS + 1]; /* the range that holds a block's first character */
    uint16_t paths[GS_SPAN_GROUPS];           /* each group's first step */
} GsSpanProgram;

GS_INLINE const uint32_t *
gs_span_moves(const GsSpanProgram *program)
{
    return (const uint32_t *) (program + 1);
}

GS_INLINE const uint32_t *
gs_span_ranges(const GsSpanProgram *program)
{
    return gs_span_moves(program) + program->nmoves;
}

GS_INLINE const GsSpanStep *
gs_span_steps(const GsSpanProgram *program)
{
    return (const GsSpanStep *) (gs_span_ranges(program) + program->nranges);
}

/*
 * Whether "size" untrusted bytes, aligned as a uint32_t, are a program.  On any string at all, such
 * a program reads nothing but itself and the string, gives spans that lie within it, and ends.
 */
GS_EXTERN bool gs_span_program_is_valid(const GsSpanProgram *program, uint64_t size);

#endif
