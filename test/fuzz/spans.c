/*
 * Damages span programs, and runs those that the validator accepts on damaged text.  Nothing may
 * stray or hang, and every span must lie in the string.  It is meant for a build with sanitizers.
 *
 *     spans-fuzzer CASES SECONDS
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "engine/cases.h"
#include "engine/spans.h"

#define SPAN_CASES_MAX 200
#define TEXT_BYTES_MAX 600
#define TEXTS_PER_PROGRAM 8

/* A run that goes on for this long after its time is up has hung. */
#define GRACE_SECONDS 60

typedef struct SpanCase
{
    uint8_t *program;
    size_t size;
    char *text;
} SpanCase;

static uint64_t seed = 1;
static uint64_t refused;
static uint64_t results[GS_SPAN_UNDECIDED + 1];

static uint32_t
below(uint64_t limit)
{
    return limit > 0 ? next_random(&seed) % limit : 0;
}

/* With no room to spare, so that the sanitizer sees a read of even one byte more. */
static void *
copy_exactly(const void *bytes, size_t size)
{
    void *copy = malloc(size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI): 0 is meant */

    if (!copy)
        abort();
    return memcpy(copy, bytes, size);
}

static int
read_span_cases(const char *path, SpanCase *cases)
{
    FILE *file = fopen(path, "r");
    char *line = NULL;
    size_t capacity = 0;
    int count = 0;

    require_success(file ? NULL : "no cases");
    for (; file && count < SPAN_CASES_MAX && getline(&line, &capacity, file) > 0; count++)
    {
        size_t size = strcspn(line, "\t") / 2;
        SpanCase *next = &cases[count];

        next->size = size;
        next->text = strdup(line + 2 * size);
        for (size_t i = 0; i < size; i++)
            line[i] = (char) strtoul((char[]){line[2 * i], line[2 * i + 1], '\0'}, NULL, 16);
        next->program = copy_exactly(line, size);
        require_success(gs_span_program_is_valid((GsSpanProgram *) next->program, size)
                            ? NULL
                            : "the compiler made an invalid program");
    }
    free(line);
    require_success(file && fclose(file) == 0 && count > 0 ? NULL : "no cases");
    return count;
}

/* Most changes to an index make it invalid, so flags and small numbers get their own turns. */
/* NOLINTBEGIN(clang-analyzer-security.ArrayBound): the original has passed the validator */
static void
damage(const GsSpanProgram *original, uint8_t *bytes)
{
    uint32_t *moves = (uint32_t *) (bytes + sizeof(GsSpanProgram));
    uint32_t *move = moves + below(original->nmoves);
    GsSpanStep *step =
        (GsSpanStep *) (moves + original->nmoves + original->nranges) + below(original->nsteps);

    switch (below(8))
    {
        case 0:
            bytes[below(original->size)] ^= 1 << below(8);
            break;
        case 1:
            bytes[below(offsetof(GsSpanProgram, may_start))] = below(2) ? below(4) : below(256);
            break;
        case 2:
            bytes[below(sizeof(GsSpanProgram))] = below(4);
            break;
        case 3:
            *move = below(original->nmoves) << GS_MOVE_SHIFT | below(1 << GS_MOVE_SHIFT);
            break;
        case 4:
            step->kind = below(GS_CUT_SHORTEST + 2);
            step->repeats = below(2) ? below(3) : UINT32_MAX;
            break;
        case 5:
            ((uint8_t *) step)[below(sizeof(GsSpanStep))] = below(2) ? below(4) : below(256);
            break;
        default:
            *move ^= 1 << below(GS_MOVE_SHIFT);
    }
}
/* NOLINTEND(clang-analyzer-security.ArrayBound) */

static bool
is_found(GsSpanResult result, const GsSpan *span, GsSpan within)
{
    results[result]++;
    require_success(result != GS_SPAN_FOUND || (within.start <= span->start &&
                                                span->start <= span->end && span->end <= within.end)
                        ? NULL
                        : "a span is out of bounds");
    return result == GS_SPAN_FOUND;
}

static void
find_all(GsSpanRow row)
{
    GsSpan match;
    GsSpan group;

    for (uint32_t from = below(2) ? 0 : below(row.length + 2), start = from;
         is_found(gs_span_next(&row, &from, &match), &match, (GsSpan){start, row.length});
         start = from)
    {
        GsSpanMemo memo = {0};

        require_success(from > start ? NULL : "the search made no progress");
        for (uint32_t number = 0; number < 8; number++)
            is_found(gs_span_group_with_memo(&row, match, below(8) ? number : below(100),
                                             below(4) ? &memo : NULL, &group),
                     &group, match);
    }
}

static void
replace_all(GsSpanRow row)
{
    uint8_t bytes[TEXT_BYTES_MAX];
    uint32_t length = below(10);
    GsTextPiece piece;

    for (uint32_t i = 0; i < length; i++)
        bytes[i] = "\\\\\\12&9a\xC3"[below(10)];

    uint8_t *template = copy_exactly(bytes, length);
    GsReplacement walk = gs_replacement(template, length, below(2));

    while (gs_replacement_next(&walk, &row, &piece) == GS_SPAN_FOUND)
        memcpy(bytes, piece.bytes, piece.length);
    free(template);
}

static void
run_on_some_text(const GsSpanProgram *program, const char *sample)
{
    uint8_t bytes[TEXT_BYTES_MAX];
    uint32_t length = below(below(8) ? 20 : TEXT_BYTES_MAX);
    size_t period = 1 + below(strlen(sample));

    for (uint32_t i = 0; i < length; i++)
        bytes[i] = below(30) ? (uint8_t) sample[i % period] : below(256);

    uint8_t *text = copy_exactly(bytes, length);

    find_all(gs_span_row(program, text, length));
    replace_all(gs_span_row(program, text, length));
    free(text);
}

static void
fuzz_case(const SpanCase *test)
{
    uint8_t *whole = copy_exactly(test->program, test->size);
    size_t size = below(100) ? test->size : below(test->size);

    for (uint32_t count = below(below(4) ? 4 : 40); count > 0; count--)
        damage((const GsSpanProgram *) test->program, whole);

    GsSpanProgram *program = copy_exactly(whole, size);
    bool is_valid = gs_span_program_is_valid(program, size);

    refused += !is_valid;
    for (int i = 0; is_valid && i < TEXTS_PER_PROGRAM; i++)
        run_on_some_text(program, test->text);
    free(program);
    free(whole);
}

int
main(int argc, char **argv)
{
    static SpanCase cases[SPAN_CASES_MAX];

    require_success(argc == 3 ? NULL : "usage: spans-fuzzer CASES SECONDS");

    int ncases = read_span_cases(argv[1], cases);
    long seconds = strtol(argv[2], NULL, 10);
    time_t end = time(NULL) + seconds;

    alarm(seconds + GRACE_SECONDS);
    do
        fuzz_case(&cases[below(ncases)]);
    while (time(NULL) < end);
    printf("1..1\n%sok 1 - %llu damaged programs were refused; the others found %llu spans, and "
           "left %llu undecided\n",
           refused > 0 && results[GS_SPAN_FOUND] > 0 && results[GS_SPAN_UNDECIDED] > 0 ? ""
                                                                                       : "not ",
           (unsigned long long) refused, (unsigned long long) results[GS_SPAN_FOUND],
           (unsigned long long) results[GS_SPAN_UNDECIDED]);
    return EXIT_SUCCESS;
}
