/*
 * Gives the translator patterns that are made by damaging and splicing others.  Nothing may stray,
 * memory must stay bounded, and a refusal must point into the pattern.  It is meant for a build
 * with sanitizers; test/dialects checks what the translations match.
 *
 *     dialects-fuzzer SECONDS [SEED]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "dialects/translate.h"
#include "engine/cases.h"

#define POOL_SIZE 512
#define POOLED_BYTES_MAX 200
#define MEMORY_MAX (129 << 20)

/* clang-format off */
static const char *const scraps[] = {
    "a", "b", "K", "1", "9", " ", "\n", "é", "ß", "ſ", "😀", ".", "^", "$", "|", "(", ")", "[", "]",
    "[^", "-", "&&", "#", "\\", "*", "+", "?", "{", "}", ",", "<", ">", "'", ":", "{2}", "{0}",
    "{1,3}", "{300,}", "{0,1000}", "{65535}", "{2147483646}", "{99999999999}", "*+", "+?", "(?:",
    "(?=", "(?!", "(?<=", "(?<!", "(?>", "(?|", "(?#", "(?<n>", "(?P<n>", "(?P=n)", "(?i)", "(?x)",
    "(?xx)", "(?ms)", "(?iu)", "(?U)", "(?J)", "(?d)", "(?-", "(*", "(a|ab)", "(a*)", "(?>a+b?|c)",
    "(?<=a.)", "[a-z]", "[[:alpha:]]", "[:", ":]", "\\b", "\\B", "\\A", "\\z", "\\Z", "\\R", "\\K",
    "\\N", "\\w", "\\W", "\\S", "\\v", "\\1", "\\2", "\\0", "\\g{-1}", "\\g", "\\k<n>", "\\Q",
    "\\E", "\\c", "\\x", "\\x00", "\\x{", "\\x{10FFFF}", "\\o{", "\\uD83D", "\\uDE00", "\\p",
    "\\p{", "\\pL", "\\P{Lu}", "\\p{Greek}", "\\p{IsGreek}", "\\p{sc=Han}", "\\p{InGreek}"};
/* clang-format on */

static uint64_t seed = 1;
static char pool[POOL_SIZE][POOLED_BYTES_MAX + 1];

/* Each allocation is a block of its own, so that the sanitizer sees where it ends. */
typedef struct Block
{
    struct Block *older;
    max_align_t contents[];
} Block;

static Block *newest;
static size_t allocated;

static void *
allocate(size_t size)
{
    Block *block = malloc(sizeof(Block) + size);

    if (!block)
        abort();
    block->older = newest;
    newest = block;
    allocated += size;
    return block->contents;
}

static void
free_all(void)
{
    while (newest)
    {
        Block *block = newest;

        newest = block->older;
        free(block);
    }
    allocated = 0;
}

static void
never_cancel(void)
{
}

static size_t
below(size_t limit)
{
    return next_random(&seed) % limit;
}

static size_t
character_start(const char *text, size_t at)
{
    while ((text[at] & 0xC0) == 0x80)
        at--;
    return at;
}

/* Replaces a stretch of the pattern, which may be empty, by copies of a scrap or of a pattern. */
static void
mutate(char *pattern)
{
    static char rest[GS_FOREIGN_BYTES_MAX + 1];
    const char *piece =
        below(5) == 0 ? pool[below(POOL_SIZE)] : scraps[below(sizeof(scraps) / sizeof(*scraps))];
    size_t size = strlen(pattern);
    size_t at = character_start(pattern, below(size + 1));
    size_t end = below(3) == 0 ? character_start(pattern, at + below(size - at + 1)) : at;
    size_t copies = below(300) == 0 ? below(1 << below(16)) : 1;
    size_t piece_size = strlen(piece);

    memcpy(rest, pattern + end, size - end + 1);
    for (; copies > 0 && at + piece_size + size - end <= GS_FOREIGN_BYTES_MAX; copies--)
    {
        memcpy(pattern + at, piece, piece_size + 1);
        at += piece_size;
    }
    memcpy(pattern + at, rest, size - end + 1);
}

static bool
translates(const char *pattern, GsForeignDialect dialect)
{
    static const GsTranslationHost host = {allocate, never_cancel};
    size_t size = strlen(pattern);
    GsRefusal refusal = {0};

    /* The copy has no terminator, as a value of PostgreSQL's has none. */
    // NOLINTNEXTLINE(bugprone-not-null-terminated-result)
    char *copy = memcpy(allocate(size), pattern, size);
    const char *regex = gs_translate_regex(copy, size, dialect, &host, &refusal);
    bool is_sound = regex ? strlen(regex) <= GS_TRANSLATION_BYTES_MAX
                          : refusal.construct && refusal.position <= (int) size &&
                                (refusal.position > 0 || refusal.kind == GS_REFUSED_TOO_LARGE);

    require_success(is_sound && allocated <= MEMORY_MAX ? NULL : pattern);
    free_all();
    return regex != NULL;
}

int
main(int argc, char **argv)
{
    static char pattern[GS_FOREIGN_BYTES_MAX + 1];
    unsigned long long counts[2] = {0};

    require_success(argc == 2 || argc == 3 ? NULL : "usage: dialects-fuzzer SECONDS [SEED]");
    if (argc == 3)
        seed = strtoull(argv[2], NULL, 10);

    time_t end = time(NULL) + strtol(argv[1], NULL, 10);

    do
    {
        memcpy(pattern, pool[below(POOL_SIZE)], sizeof(*pool));
        for (size_t i = below(3); i < 3; i++)
            mutate(pattern);

        bool is_translated = translates(pattern, (GsForeignDialect) below(GS_RE2 + 1));

        /* Building on what translates takes the search past the parsers. */
        if (is_translated && strlen(pattern) <= POOLED_BYTES_MAX)
            memcpy(pool[below(POOL_SIZE)], pattern, sizeof(*pool));
        counts[is_translated]++;
    } while (time(NULL) < end);
    printf("1..1\n%sok 1 - %llu patterns were translated, and %llu refused\n",
           counts[true] > 0 && counts[false] > 0 ? "" : "not ", counts[true], counts[false]);
    return EXIT_SUCCESS;
}
