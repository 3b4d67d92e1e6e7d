/*
 * Runs a program's passes over a coded column on the CPU.  Literals and automata run on the codes,
 * and a verifier decodes only its candidates.  A program with a trie, or with an automaton that a
 * table does not suit, is given to the plain engine, one decoded piece at a time.
 */
#include "engine/codes/match.h"

#include "engine/codes/table.h"
#include "engine/sets.h"

/* Stays in a core's own cache. */
#define PIECE_BYTES (256 << 10)

/* In memory, the marks and text of a decoded piece follow this. */
typedef struct Workspace
{
    GsCodeTable table;
    GsLiteralAutomaton literal;
} Workspace;

typedef struct Search
{
    const GsProgram *program;
    const GsCodedColumn *column;
    const uint8_t *stretches;
    GsScan scan;
    Workspace *workspace;
    GsColumn piece;
} Search;

/* Consecutive stretches that are to be read. */
typedef struct Run
{
    GsRowRange range;
    uint32_t end_row;
    uint32_t end_stretch;
} Run;

static uint64_t
piece_capacity(const GsCodedHeader *header)
{
    return PIECE_BYTES + gs_decoded_row_room(header);
}

uint64_t
gs_coded_workspace_size(const GsCodedHeader *header)
{
    return sizeof(Workspace) + gs_mark_count(piece_capacity(header)) * sizeof(uint32_t) +
           piece_capacity(header) + GS_COLUMN_PADDING;
}

static bool
is_selected(const Search *search, uint32_t stretch)
{
    return !search->stretches || gs_has_stretch(search->stretches, stretch);
}

/* The row of a stretch's first code. */
static uint32_t
row_at(const GsCodedColumn *column, uint32_t stretch)
{
    if (stretch == gs_coded_stretches(&column->header))
        return column->header.rows;
    return gs_least(column->marks[stretch * (GS_STRETCH_CODES / GS_MARK_CODES)],
                    column->header.rows);
}

/*
 * Moves to the next run; pass a zeroed one to get the first.  A run leaves out the rows at its
 * edges.  Those are covered by the summary of a skipped stretch too, so they cannot match.
 */
static bool
next_run(const Search *search, Run *run)
{
    const GsCodedColumn *column = search->column;
    uint32_t nstretches = gs_coded_stretches(&column->header);

    for (uint32_t first = run->end_stretch, end; first < nstretches; first = end + 1)
    {
        for (end = first; end < nstretches && is_selected(search, end);)
            end++;

        uint32_t first_row = first == 0 ? 0 : row_at(column, first) + 1;
        uint32_t end_row = row_at(column, end);

        if (end > first && first_row < end_row)
        {
            GsRowCursor start = {0};

            gs_seek_row(column, &start, first_row);

            GsRowCursor stop = start;

            gs_seek_row(column, &stop, end_row);
            *run = (Run){{start, stop.position}, end_row, end};
            return true;
        }
    }
    return false;
}

static bool
run_automaton(const Search *search, const GsAutomaton *automaton)
{
    GsCodeTable *table = &search->workspace->table;

    gs_table_start(table, automaton, search->column, &search->scan);
    for (Run run = {0}; next_run(search, &run);)
        if (!gs_table_run(table, run.range))
            return false;
    return true;
}

static void
verify_run(const Search *search, const GsVerifier *verifier, const Run *run)
{
    const GsScan *scan = &search->scan;
    GsRowCursor cursor = run->range.start;
    uint8_t *text = search->piece.text;

    for (uint32_t row = cursor.row; row < run->end_row; row++)
    {
        uint32_t *result = scan->results + (uint64_t) row * (scan->row_bits / 32);
        bool is_candidate = gs_has_candidates(verifier, result);

        if (is_candidate)
        {
            gs_seek_row(search->column, &cursor, row);

            uint32_t length = gs_decode_row(search->column, &cursor, text, scan->poll);

            gs_verify_row(verifier, (GsCursor){text, text + length + 1}, result, scan->poll);
        }
        if (is_candidate || row % GS_STRETCH_CODES == 0)
            gs_scan_poll(scan);
    }
}

/* Returns false if a pass gave up. */
static bool
run_on_codes(const Search *search)
{
    const GsPass *pass = gs_first_pass(search->program);
    GsLiteralAutomaton *literal = &search->workspace->literal;

    for (uint32_t i = 0; i < search->program->npasses; i++, pass = gs_next_pass(pass))
    {
        if (pass->kind == GS_PASS_LITERAL)
            gs_literal_automaton((const GsLiteral *) pass, literal);
        if (pass->kind == GS_PASS_VERIFIER)
            for (Run run = {0}; next_run(search, &run);)
                verify_run(search, (const GsVerifier *) pass, &run);
        else if (!run_automaton(search, pass->kind == GS_PASS_LITERAL ? &literal->header
                                                                      : (const GsAutomaton *) pass))
            return false;
    }
    return true;
}

/*
 * The plain engine writes whole words of results.  So empty rows stand in for those that share the
 * first word with the piece, and their bits are put back afterwards.
 */
static void
run_piece(Search *search, GsRowCursor *cursor, uint32_t end_row)
{
    const GsScan *scan = &search->scan;
    uint64_t first_bit = (uint64_t) cursor->row * scan->row_bits;
    uint32_t *results = scan->results + first_bit / 32;
    uint32_t earlier_bits = (1U << (first_bit % 32)) - 1;
    uint32_t earlier = *results & earlier_bits;

    gs_column_reset(&search->piece);
    while (search->piece.rows * scan->row_bits < first_bit % 32)
        gs_column_append(&search->piece, "", 0);
    gs_decode_rows(search->column, cursor, end_row, &search->piece, PIECE_BYTES, scan->poll);
    gs_cpu_match(search->program, &search->piece, results, scan->poll);
    *results = (*results & ~earlier_bits) | earlier;
}

void
gs_coded_match(const GsProgram *program, const GsCodedColumn *column, const uint8_t *stretches,
               uint32_t *results, void *workspace, GsPoll poll)
{
    const GsCodedHeader *header = &column->header;
    uint32_t *marks = (uint32_t *) ((Workspace *) workspace + 1);
    Search search = {
        program,
        column,
        stretches,
        {.rows = header->rows, .row_bits = program->row_bits, .results = results, .poll = poll},
        workspace,
        {(uint8_t *) (marks + gs_mark_count(piece_capacity(header))), marks}};

    memset(results, 0, gs_results_size(program->row_bits, header->rows));
    if (gs_runs_on_codes(program) && run_on_codes(&search))
        return;
    for (Run run = {0}; next_run(&search, &run);)
        while (run.range.start.row < run.end_row)
            run_piece(&search, &run.range.start, run.end_row);
}
