/*
 * A LIKE pattern with no wildcard but a % at either end is a literal, and the shape says how it is
 * anchored.  Any other becomes an NFA that is a chain, with an arc for each character or _ and a
 * loop for each %.  An anchored literal gets such an NFA too: only "contains" runs as a needle.
 */
#include "postgres.h"

#include "compiler/automata/needles.h"
#include "compiler/automata/split.h"
#include "compiler/front/like.h"
#include "engine/sets.h"

/* A parsed pattern is an array of code points, in which these two values stand for _ and %. */
#define ANY_CHARACTER 0
#define ANY_STRING GS_CODE_POINT_LIMIT

/* A longer pattern is truncated and ends in %, which makes it a filter. */
#define TOKENS_MAX 1024

static const char too_long[] = "the pattern is too long to match whole";

/* An approximate DFA is no limitation if the verifier can run the NFA after it (emit/rule.c). */
void
gs_pattern_from_nfa(GsPattern *pattern, GsNfa *nfa)
{
    bool is_exact;

    pattern->nfa = nfa;
    pattern->machine = gs_nfa_machine(nfa, pattern->effort, &is_exact);
    pattern->needs_nfa = !is_exact;
    pattern->parts = is_exact ? NIL : gs_nfa_split(nfa, GS_NFA_STATES_MAX);
    if (!is_exact && (!pattern->parts || (!pattern->machine && pattern->effort == GS_THOROUGH)))
        pattern->limitation = GS_TOO_LARGE;
    pattern->shape = pattern->machine ? GS_SHAPE_AUTOMATON : GS_SHAPE_STOCK;
}

static void
compile_tokens(GsPattern *pattern, pg_wchar *tokens, int count)
{
    if (count > TOKENS_MAX)
    {
        count = TOKENS_MAX;
        tokens[count - 1] = ANY_STRING;
        pattern->limitation = too_long;
    }

    GsNfa *nfa = gs_nfa_create(gs_charmap_of_characters(tokens, count), GS_NFA_START + 1);

    for (int i = 0; i < count; i++)
    {
        int state = nfa->nstates - 1;

        if (tokens[i] == ANY_STRING)
            gs_nfa_add_arc(nfa, state, GS_ANY_CLASS, state);
        else if (tokens[i] == ANY_CHARACTER)
            gs_nfa_add_arc(nfa, state, GS_ANY_CLASS, nfa->nstates++);
        else
            gs_nfa_add_arc(nfa, state, gs_charmap_class(nfa->map, tokens[i]), nfa->nstates++);
    }
    gs_nfa_add_arc(nfa, nfa->nstates - 1, GS_END_CLASS, GS_NFA_MATCH);
    gs_pattern_from_nfa(pattern, nfa);
}

void
gs_compile_literal(GsPattern *pattern, GsShape shape, const char *literal)
{
    int length = (int) strlen(literal);

    if (shape == GS_SHAPE_CONTAINS && length > GS_NEEDLE_MAX)
    {
        literal = pnstrdup(literal, pg_mbcliplen(literal, length, GS_NEEDLE_MAX));
        pattern->limitation = too_long;
    }
    else if (shape != GS_SHAPE_CONTAINS || length == 0)
    {
        pg_wchar *tokens = palloc(sizeof(pg_wchar) * (length + 3));
        int count = 0;

        if (shape == GS_SHAPE_SUFFIX)
            tokens[count++] = ANY_STRING;
        count += pg_mb2wchar(literal, tokens + count);
        if (shape == GS_SHAPE_PREFIX || shape == GS_SHAPE_CONTAINS)
            tokens[count++] = ANY_STRING;
        compile_tokens(pattern, tokens, count);
        if (pattern->limitation)
            return;
    }
    pattern->shape = shape;
    pattern->literals = list_make1(unconstify(char *, literal));
}

/* Turns characters into tokens in place.  Returns their count, or -1 for a dangling escape. */
static int
tokenize(pg_wchar *tokens)
{
    int count = 0;

    for (const pg_wchar *next = tokens; *next != 0; next++)
    {
        if (*next == '\\')
        {
            if (*++next == 0)
                return -1;
            tokens[count++] = *next;
        }
        else if (*next != '%')
            tokens[count++] = *next == '_' ? ANY_CHARACTER : *next;
        else if (count == 0 || tokens[count - 1] != ANY_STRING)
            tokens[count++] = ANY_STRING;
    }
    return count;
}

void
gs_compile_like(GsPattern *pattern, const char *source)
{
    static const GsShape shapes[2][2] = {{GS_SHAPE_EQUALS, GS_SHAPE_PREFIX},
                                         {GS_SHAPE_SUFFIX, GS_SHAPE_CONTAINS}};
    size_t size = strlen(source) + 1;
    pg_wchar *tokens = palloc(sizeof(pg_wchar) * size);

    pg_mb2wchar(source, tokens);

    int count = tokenize(tokens);

    /* PostgreSQL raises an error only for a row that gets as far as the escape, so it must run. */
    if (count < 0)
    {
        pattern->limitation = "the pattern ends with its escape character";
        return;
    }

    bool open_end = count > 0 && tokens[count - 1] == ANY_STRING;
    bool open_start = count > 1 && tokens[0] == ANY_STRING;

    for (int i = open_start; i < count - open_end; i++)
        if (tokens[i] == ANY_STRING || tokens[i] == ANY_CHARACTER)
        {
            compile_tokens(pattern, tokens, count);
            return;
        }

    char *literal = palloc(size);

    pg_wchar2mb_with_len(tokens + open_start, literal, count - open_start - open_end);
    gs_compile_literal(pattern, shapes[open_start][open_end], literal);
}
