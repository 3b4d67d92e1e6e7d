/*
 * A panel: the tests, groups and aggregates of one query, or its top N, as plain bytes that both
 * engines run over images (image.h).  The name is that of the dashboard element that it serves.
 *
 * First each text column's program (program.h) is run over its strings.  Then the panel's steps are
 * run for each row.  They work on a stack of 64-bit values, each with a GsValueState, and either
 * drop the row or give its outputs.  A float is held as the bits of a double, and a boolean as 0 or
 * 1.  No step fails: where PostgreSQL would raise an error, or a pattern needs a recheck, the value
 * is GS_VALUE_UNDECIDED, and if that matters the row is listed for PostgreSQL to evaluate.
 *
 * Text is never on the stack, but a span can be: where some of a column's string lies.  The steps
 * that take one (span_steps.h) name that column.
 *
 * What becomes of the outputs depends on the sink.
 *
 *   GS_SINK_CELLS  The first "nkeys" outputs are keys.  Rows whose keys have the same bits make one
 *                  cell, which has an accumulator for each GsAccumulator.  A row is listed instead
 *                  if it is undecided, or if it passes but its page is not all-visible.
 *   GS_SINK_TOP    All outputs are keys, compared in turn as signed integers, and none is NULL.
 *                  Every row that is not dropped is listed with its keys, unless they are past the
 *                  job's bound.
 */
#ifndef GS_PANEL_H
#define GS_PANEL_H

#include "engine/resident.h"

#define GS_PANEL_MAGIC 0x31515347U /* "GSQ1" */

#define GS_PANEL_COLUMNS_MAX 32
#define GS_PANEL_STEPS_MAX 16384
#define GS_PANEL_STACK_MAX 16
#define GS_PANEL_REGISTERS 8
#define GS_PANEL_KEYS_MAX 16
#define GS_PANEL_OUTPUTS_MAX 64
#define GS_PANEL_ACCUMULATORS_MAX 128

/* A longer string has no span, since one thread of a GPU would take too long over it. */
#define GS_PANEL_SPAN_BYTES_MAX (128U << 10)

/*
 * The most rows in one job.  That is too few to overflow a GS_SUM_LOW or a GS_SUM_HIGH, or a GS_SUM
 * of 32-bit values.
 */
#define GS_PANEL_ROWS_MAX (1U << 31)

#define GS_NO_BIT UINT32_MAX

/* The bits of GS_STEP_COMPARE's "a". */
#define GS_IF_LESS 1
#define GS_IF_EQUAL 2
#define GS_IF_GREATER 4

/*
 * x, y and z are the values that a step takes off the stack, in the order that they were pushed.
 * Unless a step says otherwise, it gives UNDECIDED if any of them is, and failing that NULL if any
 * is.  A step that reads a column gives that row's state.  Offsets count from the panel's start.
 */
typedef enum GsStepKind
{
    /* These take nothing. */
    GS_STEP_CONSTANT = 1, /* "value", in state "a" */
    GS_STEP_NUMBER,       /* the number in "column"; for text 0, which serves to test for NULL */
    /*
     * Whether the column's result has all "b" bits from bit "a".  UNDECIDED if it has bit "value",
     * which may be GS_NO_BIT, or one of the column's undecided_bits.
     */
    GS_STEP_BITS,
    GS_STEP_RANK, /* word "a" of the column's result; UNDECIDED as above */
    /*
     * Whether the column's string is one of "b" literals.  Offset "a" has their offsets, as
     * uint32_t, in the order of memcmp.  Each ends in a zero byte, as the panel itself does.
     */
    GS_STEP_STRING_IN,
    GS_STEP_STRING_SIGN, /* -1, 0 or 1, as the string is before, at or after the literal at "a" */
    GS_STEP_STRING_HEAD, /* its first 7 bytes, padded with zeros, as a big-endian number */
    GS_STEP_RECALL,      /* what is in register "a" */

    /* These take x. */
    GS_STEP_NOT,
    GS_STEP_IS_NULL, /* never NULL */
    /*
     * A double as an integer in PostgreSQL's order, with all NaNs equal and above infinity.  -0 is
     * equal to 0, or just below it if "a" is set.  See gs_float_order.
     */
    GS_STEP_ORDER,
    GS_STEP_TO_FLOAT, /* an integer as a double */
    GS_STEP_NARROW,   /* x, or UNDECIDED unless it fits a signed integer of "a" bits */
    GS_STEP_MODERATE, /* x, or UNDECIDED if it is finite and larger in size than double "value" */
    /*
     * Rounds by the GsRounding at offset "a", and wraps the result to its type.  UNDECIDED where
     * the quick functions cannot tell, or if "b" is set and the result would wrap.
     */
    GS_STEP_ROUND,
    /* Offset "a" has "b" GsPairs.  The "value" of the one whose key is x, or else of the step. */
    GS_STEP_LOOKUP,
    /*
     * The start of x's bucket.  Offset "a" has "b" GsPairs, of which each but the last begins a
     * stretch that ends at the next one's key.  Within a stretch, a bucket starts at its key, and
     * wherever x plus its "value" is a multiple of the step's "value".  Outside them all, x itself.
     */
    GS_STEP_BUCKET,
    GS_STEP_KEEP, /* x, whatever its state, which it also puts in the first free register */

    /* The span of the column's whole string; NULL if x is false or NULL, but not if UNDECIDED. */
    GS_STEP_SPAN,
    /* Group "b" of match number "value" in span x, by the GsSpanProgram at "a".  NULL if none. */
    GS_STEP_GROUP,
    /* Field number "value" of span x, as for split_part.  The delimiter is the "b" bytes at "a". */
    GS_STEP_FIELD,

    /*
     * These read the text of span x.  If "value" is not 0, it is the offset of a GsSubstitution,
     * and they read the result of applying that to the text.
     */
    GS_STEP_TEXT_IN, /* these two are like GS_STEP_STRING_IN and GS_STEP_STRING_SIGN */
    GS_STEP_TEXT_SIGN,
    GS_STEP_TEXT_LENGTH,   /* in characters if "a" is set, and otherwise in bytes */
    GS_STEP_PARSE_INTEGER, /* of "a" bits; see numerals.h for what is UNDECIDED */
    GS_STEP_PARSE_FLOAT,

    /* These take x and y. */
    GS_STEP_COMPARE, /* whether "a" has the GS_IF_ bit for how integer x compares with y */
    /* SQL's, from left to right: if x is UNDECIDED or decides the answer, y does not matter. */
    GS_STEP_AND,
    GS_STEP_OR,
    GS_STEP_COALESCE, /* x unless it is NULL, and then y */
    /* By GsArithmetic "b", for integers of "a" bits.  UNDECIDED on overflow or division by zero. */
    GS_STEP_INTEGER,
    /*
     * The same for floats of "a" bits, 32 or 64.  UNDECIDED if y is a zero divisor, if the result
     * is not finite, or if a product or quotient is zero and neither x nor y is.
     */
    GS_STEP_FLOAT,

    /* Takes x, y and z.  z if y is true, x if y is false or NULL, and UNDECIDED if y is. */
    GS_STEP_SELECT,

    /*
     * These push nothing.  The filter drops the row if x is false or NULL.  If x is UNDECIDED the
     * row is listed as GS_ROW_UNDECIDED whatever later filters say.
     */
    GS_STEP_FILTER,
    GS_STEP_OUTPUT,        /* takes x as the next output */
    GS_STEP_OUTPUT_STRING, /* takes nothing; the column's string is the next output, and a key */
    GS_STEP_OUTPUT_TEXT,   /* the same for the text of span x, which it reads as those above do */
    GS_STEP_KINDS
} GsStepKind;

typedef enum GsArithmetic
{
    GS_ADD,
    GS_SUBTRACT,
    GS_MULTIPLY,
    GS_DIVIDE,
    GS_MODULO /* for integers only */
} GsArithmetic;

typedef struct GsStep
{
    uint32_t kind;
    uint32_t column;
    uint32_t a;
    uint32_t b;
    int64_t value;
} GsStep;

/* A table of these is sorted by key. */
typedef struct GsPair
{
    int64_t key;
    int64_t value;
} GsPair;

/* The arguments of regexp_replace. */
typedef struct GsSubstitution
{
    uint32_t program_offset;
    uint32_t template_offset;
    uint32_t template_length;
    uint32_t is_global;
} GsSubstitution;

/* Each takes in the values of one output that are not NULL. */
typedef enum GsAccumulatorKind
{
    GS_COUNT_VALUES,
    GS_SUM,      /* wraps around */
    GS_SUM_LOW,  /* of each value's low 32 bits, unsigned */
    GS_SUM_HIGH, /* of its high 32 bits, signed */
    GS_SUM_FLOATS,
    GS_MINIMUM, /* of integers */
    GS_MAXIMUM,
    GS_ACCUMULATOR_KINDS
} GsAccumulatorKind;

typedef struct GsAccumulator
{
    uint32_t kind;
    uint32_t output;
} GsAccumulator;

typedef struct GsPanelColumn
{
    uint32_t is_text;           /* its images are of any kind but GS_IMAGE_NUMBERS */
    uint32_t program_offset;    /* aligned to GS_JOB_ALIGN; 0 if no pattern tests it */
    uint32_t undecided_bits[2]; /* of the program's results, or GS_NO_BIT */
} GsPanelColumn;

typedef enum GsSink
{
    GS_SINK_CELLS = 1,
    GS_SINK_TOP
} GsSink;

/* The header.  Tables are aligned to 8 bytes, and the panel's last byte is zero. */
typedef struct GsPanel
{
    uint32_t magic;
    uint32_t size;
    uint32_t sink;
    uint32_t ncolumns; /* may be 0 */
    uint32_t nsteps;
    uint32_t steps_offset;
    uint32_t nkeys;
    uint32_t string_keys; /* a bit for each key that is text */
    uint32_t naccumulators;
    uint32_t unused;
    GsPanelColumn columns[GS_PANEL_COLUMNS_MAX];
    GsAccumulator accumulators[GS_PANEL_ACCUMULATORS_MAX];
} GsPanel;

GS_INLINE const void *
gs_panel_at(const GsPanel *panel, uint32_t offset)
{
    return (const char *) panel + offset;
}

GS_INLINE const GsStep *
gs_panel_steps(const GsPanel *panel)
{
    return (const GsStep *) gs_panel_at(panel, panel->steps_offset);
}

/* NULL if no pattern tests the column, or it is panel->ncolumns, which stands for the TIDs. */
GS_INLINE const GsProgram *
gs_panel_program(const GsPanel *panel, uint32_t column)
{
    uint32_t offset = column < panel->ncolumns ? panel->columns[column].program_offset : 0;

    return offset != 0 ? (const GsProgram *) gs_panel_at(panel, offset) : NULL;
}

/* The room for the results of a column's program over this image. */
GS_INLINE uint64_t
gs_panel_results_size(const GsPanel *panel, uint32_t column, const GsImage *image)
{
    const GsProgram *program = gs_panel_program(panel, column);

    if (program == NULL)
        return 0;
    return gs_align_up(gs_results_size(program->row_bits, gs_image_strings(image)), GS_JOB_ALIGN);
}

/* A bit for each column whose strings are keys. */
GS_INLINE uint64_t
gs_panel_key_columns(const GsPanel *panel)
{
    const GsStep *steps = gs_panel_steps(panel);
    uint64_t columns = 0;

    for (uint32_t i = 0; panel->string_keys != 0 && i < panel->nsteps; i++)
        if (steps[i].kind == GS_STEP_OUTPUT_STRING)
            columns |= 1ULL << steps[i].column;
    return columns;
}

/* A bit for each column whose strings a step reads whole.  A GPU cannot take those coded. */
GS_EXTERN uint64_t gs_panel_string_columns(const GsPanel *panel);

/* The same for spans.  Those can be coded, and the rows that need it are then decoded. */
GS_EXTERN uint64_t gs_panel_span_columns(const GsPanel *panel);

/* Which rows of a segment or batch to run, and which of them every snapshot sees. */
typedef struct GsRowSpan
{
    uint32_t first;
    uint32_t end;

    /* A bitmap in the job's buffer, or 0.  Row r is left out if it has bit first_skip_bit + r. */
    uint64_t skips_offset;
    uint32_t first_skip_bit;

    /*
     * Unless all rows are visible, a slice of the visibility map (GsVisibility) in the buffer, for
     * the heap's blocks from first_block, which is a multiple of GS_BLOCKS_PER_MAP_BYTE.
     */
    uint32_t is_all_visible;
    uint64_t map_offset;
    uint32_t map_size;
    uint32_t first_block;
} GsRowSpan;

GS_INLINE uint64_t
gs_span_skips_size(const GsRowSpan *span)
{
    return gs_divide_up((uint64_t) span->first_skip_bit + span->end, 8);
}

/* A segment or a batch that is ready to run. */
typedef struct GsPanelTarget
{
    /* The columns, and then the TIDs: GS_IMAGE_NUMBERS, or any image that has these rows' TIDs. */
    const GsPlacedImage *images;
    GsRowSpan span; /* within every image */
    uint32_t part;  /* for GsListedRow */
} GsPanelTarget;

/* The output of a job goes to three areas of its buffer, each aligned to GS_JOB_ALIGN. */
typedef struct GsPanelJob
{
    uint64_t cells_offset;
    uint64_t cells_max;
    uint64_t strings_offset;
    uint64_t strings_max; /* bytes */
    uint64_t list_offset;
    uint64_t list_max;

    /*
     * For GS_SINK_TOP: rows whose keys come after the bound are dropped.  "has_bound" is 0 for no
     * bound, 1 to keep the rows that tie with it, and 2 to drop those too.
     */
    uint64_t has_bound;
    int64_t bound[GS_PANEL_KEYS_MAX];
} GsPanelJob;

/* The most cells that a job can make. */
GS_INLINE uint64_t
gs_panel_cells_max(const GsPanel *panel, const GsPanelJob *job)
{
    if (panel->sink != GS_SINK_CELLS)
        return 0;
    return gs_least(job->cells_max, panel->nkeys == 0 ? 1 : GS_PANEL_ROWS_MAX);
}

/* The most distinct strings that those can have.  Each takes a byte at least. */
GS_INLINE uint64_t
gs_panel_strings_max(const GsPanel *panel, const GsPanelJob *job)
{
    uint64_t strings = 0;

    for (uint32_t keys = panel->string_keys; keys != 0; keys &= keys - 1)
        strings += gs_panel_cells_max(panel, job);
    return gs_least(strings, job->strings_max);
}

/* The slots of a hash table that so many entries leave at least half empty. */
GS_INLINE uint64_t
gs_panel_slots(uint64_t entries)
{
    uint64_t slots = GS_JOB_ALIGN / sizeof(uint64_t);

    while (slots < 2 * entries)
        slots *= 2;
    return slots;
}

/* The bytes of a device's two hash tables, which find cells and strings. */
GS_INLINE uint64_t
gs_panel_tables_size(const GsPanel *panel, const GsPanelJob *job)
{
    return sizeof(uint64_t) * (gs_panel_slots(gs_panel_cells_max(panel, job)) +
                               gs_panel_slots(gs_panel_strings_max(panel, job)));
}

/*
 * The workspace to ask a device for, besides what the patterns need: its tables, and room to
 * describe the parts and to keep their labels' keys.  With less it holds fewer cells.
 */
GS_INLINE uint64_t
gs_panel_table_workspace(const GsPanel *panel, const GsPanelJob *job)
{
    return gs_panel_tables_size(panel, job) + (panel->string_keys != 0 ? 5U << 20 : 1U << 20);
}

/* How much a job wrote.  If "overflows" has a bit, all its output is void. */
typedef struct GsPanelTotals
{
    uint64_t cells;
    uint64_t string_bytes;
    uint64_t listed; /* counts those that did not fit, too, as far as the job got */
    uint64_t overflows;
} GsPanelTotals;

#define GS_CELLS_OVERFLOW 1 /* or their strings do */
#define GS_LIST_OVERFLOWS 2

/*
 * A cell is an array of int64_t: a bit for each key that is NULL, the keys, and the accumulators.
 * A NULL key is 0.  A string key is where its text starts among the job's strings, each of which
 * ends in a zero byte.  Cells come in no order, and no two of a job have the same keys.
 */
GS_INLINE uint32_t
gs_cell_words(const GsPanel *panel)
{
    return 1 + panel->nkeys + panel->naccumulators;
}

GS_INLINE uint64_t
gs_cell_size(const GsPanel *panel)
{
    return gs_cell_words(panel) * sizeof(int64_t);
}

/* The bits of GsListedRow.flags.  An unranked row is also undecided. */
#define GS_ROW_UNDECIDED 1 /* PostgreSQL has to evaluate it */
#define GS_ROW_UNSEEN 2    /* its page is not all-visible */
#define GS_ROW_UNRANKED 4  /* one of its keys for GS_SINK_TOP is undecided, so all are void */

/* For GS_SINK_TOP its keys follow it.  Rows come in no order. */
typedef struct GsListedRow
{
    int64_t tid; /* see gs_tid_number */
    uint32_t row;
    uint16_t part; /* the number of its segment or batch in the request */
    uint16_t flags;
} GsListedRow;

GS_INLINE uint64_t
gs_listed_row_size(const GsPanel *panel)
{
    return sizeof(GsListedRow) + (panel->sink == GS_SINK_TOP ? panel->nkeys * sizeof(int64_t) : 0);
}

GS_INLINE int64_t
gs_float_bits(double value)
{
    int64_t bits;

    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

GS_INLINE double
gs_bits_float(int64_t bits)
{
    double value;

    memcpy(&value, &bits, sizeof(value));
    return value;
}

/* See GS_STEP_ORDER. */
GS_INLINE int64_t
gs_float_order(int64_t bits, bool keeps_zero_sign)
{
    const int64_t infinity = 0x7FF0000000000000;

    if ((bits & INT64_MAX) > infinity)
        return INT64_MAX;
    if (bits == INT64_MIN && !keeps_zero_sign)
        return 0;
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

/* The bits of the double that has this place in that order. */
GS_INLINE int64_t
gs_float_of_order(int64_t order)
{
    return order < 0 ? order ^ INT64_MAX : order;
}

/* An accumulator that has taken in nothing.  A sum of floats starts as -0, which adds nothing. */
GS_INLINE int64_t
gs_accumulator_start(uint32_t kind)
{
    if (kind == GS_MINIMUM)
        return INT64_MAX;
    return kind == GS_MAXIMUM || kind == GS_SUM_FLOATS ? INT64_MIN : 0;
}

GS_INLINE int64_t
gs_accumulator_merge(uint32_t kind, int64_t a, int64_t b)
{
    if (kind == GS_MINIMUM)
        return a < b ? a : b;
    if (kind == GS_MAXIMUM)
        return a > b ? a : b;
    if (kind == GS_SUM_FLOATS)
        return gs_float_bits(gs_bits_float(a) + gs_bits_float(b));
    return (int64_t) ((uint64_t) a + (uint64_t) b);
}

/*
 * Whether "size" untrusted bytes are a panel that an engine can run without leaving them.  Its
 * steps must leave the stack empty, and a string key can be counted but not otherwise accumulated.
 */
GS_EXTERN bool gs_panel_is_valid(const GsPanel *panel, uint64_t size);

#endif
