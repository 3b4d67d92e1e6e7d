/*
 * Trains a dictionary in rounds.  A round encodes a fresh sample of the text, and counts the uses
 * of each symbol and of each pair of neighbours.  The next dictionary is made of the symbols and
 * joined pairs that save the most codes.  Symbols can thus double in length each round, and those
 * that longer ones have made idle drop out.
 *
 * Early rounds only have to find what is common, so their samples are small.  A dictionary left
 * from the previous column needs only the late rounds, and none if it compresses this one as well.
 */
#include "engine/codes/train.h"

#include "engine/sets.h"

#define PIECE_BYTES 512
#define CACHE_LINE_BYTES 64
#define NO_CODE GS_CODES
#define RANKS 1024

/* The sample of each round is GS_SAMPLE_CODES shifted right by this. */
static const uint8_t round_shifts[] = {4, 4, 3, 3, 2, 2, 1, 1, 0, 0, 0};

#define ROUNDS (sizeof(round_shifts) / sizeof(round_shifts[0]))
#define FIRST_WARM_ROUND 8

/*
 * A sample is limited to about one code for this many bytes of text, so that training costs less
 * than encoding.
 */
#define BYTES_PER_SAMPLED_CODE 192
#define SAMPLE_CODES_MIN (GS_SAMPLE_CODES / 8)

/* By this round, text that will compress is within this factor of its goal. */
#define TRIAL_ROUND 4
#define TRIAL_MARGIN 1.5

/* A dictionary is reused while its codes per byte have grown by no more than this factor. */
#define REUSE_MARGIN 1.05

/* Above this factor the text is of another kind, and training starts over. */
#define RESTART_MARGIN 1.5

/* Retrain after this many reuses anyway, since the text may now compress better. */
#define REUSES_MAX 7

/* Steps by the golden ratio, which spreads any number of pieces evenly. */
static const uint8_t *
piece_at(const GsColumn *column, uint32_t number)
{
    uint32_t fraction = number * 0x9E3779B9U;

    return column->text + (fraction * column->size >> 32);
}

/* Encodes pieces of the text, with NO_CODE after each.  Returns how many bytes they had. */
static uint64_t
take_sample(GsTrainer *trainer, const GsColumn *column, uint32_t wanted)
{
    const uint8_t *text_end = column->text + column->size;
    uint64_t bytes = 0;
    uint32_t count = 0;

    wanted = gs_least(wanted, SAMPLE_CODES_MIN + column->size / BYTES_PER_SAMPLED_CODE);
    while (count + PIECE_BYTES + 1 <= wanted && bytes < column->size)
    {
        const uint8_t *start = piece_at(column, trainer->pieces++);

        for (size_t ahead = 0; ahead < PIECE_BYTES * 3 / 2; ahead += CACHE_LINE_BYTES)
            __builtin_prefetch(piece_at(column, trainer->pieces) + ahead);

        const uint8_t *row_end = memchr(start, 0, gs_least(PIECE_BYTES, text_end - 1 - start));

        /* The encoder will begin at the starts of rows, and a parse from elsewhere may differ. */
        start = row_end ? row_end + 1 : start;

        const uint8_t *end = start + gs_least(PIECE_BYTES, text_end - start);
        const uint8_t *text = start;

        while (text < end)
        {
            GsPrefix prefix = gs_longest_symbol(&trainer->index, text);

            trainer->sample[count++] = prefix.code;
            text += prefix.length;
        }
        trainer->sample[count++] = NO_CODE;
        bytes += text - start;
    }
    trainer->nsampled = count;
    memset(trainer->uses, 0, sizeof(trainer->uses));
    for (uint32_t i = 0; i < count; i++)
        trainer->uses[trainer->sample[i]]++;
    return bytes;
}

static double
codes_per_byte(const GsTrainer *trainer, uint64_t sampled_bytes)
{
    return (double) (trainer->nsampled - trainer->uses[NO_CODE]) / (double) sampled_bytes;
}

/* "saved" is in codes of the sample, and "share" is the sample's share of the text. */
static void
propose(GsTrainer *trainer, uint32_t first, uint32_t second, uint32_t length, uint32_t saved,
        double share)
{
    double net = saved - share * length * 8 / GS_CODE_BITS;

    if (net > 0)
        trainer->candidates[trainer->ncandidates++] =
            (GsCandidate){first, second, RANKS - 1 - gs_least((uint64_t) (2 * net), RANKS - 2)};
}

/* How many more codes a symbol's bytes would take without it. */
static uint32_t
codes_saved(const GsTrainer *trainer, GsSymbol symbol)
{
    uint8_t copy[GS_SYMBOL_MAX + 2 * GS_WORD_BYTES] = {0};
    uint32_t saved = 0;

    memcpy(copy, symbol.bytes, symbol.length);
    copy[symbol.length - 1] ^= UINT8_MAX;

    uint32_t done = gs_longest_symbol(&trainer->index, copy).length;

    copy[symbol.length - 1] ^= UINT8_MAX;
    for (; done < symbol.length; saved++)
        done += gs_longest_symbol(&trainer->index, copy + done).length;
    return saved;
}

static void
propose_symbols(GsTrainer *trainer, double share)
{
    for (uint32_t code = 0; code < trainer->dictionary.count; code++)
    {
        GsSymbol symbol = gs_dictionary_symbol(&trainer->dictionary, code);

        if (symbol.length == 1)
            trainer->candidates[trainer->ncandidates++] = (GsCandidate){code, NO_CODE, 0};
        else if (trainer->uses[code] > 0)
            propose(trainer, code, NO_CODE, symbol.length,
                    trainer->uses[code] * codes_saved(trainer, symbol), share);
    }
}

/* An engine's table may have no entry for such a symbol (walk.h), so no pair may end with one. */
static bool
ends_inside_character(GsSymbol symbol)
{
    for (uint32_t back = 1; back <= gs_least(symbol.length, 3); back++)
    {
        uint32_t byte = symbol.bytes[symbol.length - back];

        if (gs_starts_character(byte))
            return byte >= 0x80 && gs_character_length(byte) > back;
    }
    return false;
}

static void
propose_pairs_from(GsTrainer *trainer, uint32_t first, const uint16_t *followers, uint32_t *counts,
                   double share)
{
    uint32_t first_length = gs_dictionary_symbol(&trainer->dictionary, first).length;

    for (uint32_t i = 0; i < trainer->uses[first]; i++)
        counts[followers[i]]++;
    for (uint32_t i = 0; i < trainer->uses[first]; i++)
    {
        uint32_t second = followers[i];
        uint32_t count = counts[second];

        counts[second] = 0;
        if (count < 2 || second == NO_CODE)
            continue;

        GsSymbol symbol = gs_dictionary_symbol(&trainer->dictionary, second);
        uint32_t length = first_length + symbol.length;

        /* Pairs overlap, so only about half of their uses will become a symbol's. */
        if (length <= GS_SYMBOL_MAX && !ends_inside_character(symbol))
            propose(trainer, first, second, length, count / 2, share);
    }
}

/*
 * The greedy parse always splits the same bytes in the same way.  So no two pairs spell the same
 * string, and no pair spells an existing symbol: the candidates need no check for duplicates.
 */
static void
propose_pairs(GsTrainer *trainer, double share)
{
    uint32_t ends[GS_CODES + 1];
    uint32_t counts[GS_CODES + 1] = {0};

    for (uint32_t code = 0, total = 0; code <= GS_CODES; total += trainer->uses[code++])
        ends[code] = total;
    for (uint32_t i = 0; i + 1 < trainer->nsampled; i++)
        trainer->followers[ends[trainer->sample[i]]++] = trainer->sample[i + 1];
    for (uint32_t code = trainer->dictionary.nenders; code < trainer->dictionary.count; code++)
        propose_pairs_from(trainer, code, trainer->followers + ends[code] - trainer->uses[code],
                           counts, share);
}

static void
sort_by_rank(const GsCandidate *candidates, uint32_t count, GsCandidate *sorted)
{
    uint32_t starts[RANKS + 1] = {0};

    for (uint32_t i = 0; i < count; i++)
        starts[candidates[i].rank + 1]++;
    for (uint32_t rank = 1; rank < RANKS; rank++)
        starts[rank] += starts[rank - 1];
    for (uint32_t i = 0; i < count; i++)
        sorted[starts[candidates[i].rank]++] = candidates[i];
}

static GsSymbol
part_of(const GsDictionary *dictionary, uint32_t code)
{
    return code == NO_CODE ? (GsSymbol){dictionary->spellings, 0}
                           : gs_dictionary_symbol(dictionary, code);
}

/* Leaves the best candidates that fit in "sorted", in a dictionary's order.  Returns how many. */
static uint32_t
choose_candidates(GsTrainer *trainer)
{
    const GsDictionary *dictionary = &trainer->dictionary;
    uint32_t count = 0;
    uint32_t size = 0;

    sort_by_rank(trainer->candidates, trainer->ncandidates, trainer->sorted);
    for (uint32_t i = 0; i < trainer->ncandidates && count < GS_CODES; i++)
    {
        GsCandidate candidate = trainer->sorted[i];
        uint32_t length = part_of(dictionary, candidate.first).length +
                          part_of(dictionary, candidate.second).length;
        bool is_ender =
            candidate.first < dictionary->nenders || candidate.second < dictionary->nenders;

        if (size + length > GS_SPELLINGS_MAX)
            continue;
        size += length;
        candidate.rank = (is_ender ? 0 : GS_SYMBOL_MAX) + length;
        trainer->candidates[count++] = candidate;
    }
    sort_by_rank(trainer->candidates, count, trainer->sorted);
    return count;
}

static void
append_symbol(GsDictionary *dictionary, GsSymbol first, GsSymbol second)
{
    uint8_t *bytes = dictionary->spellings + dictionary->spellings_size;
    uint32_t length = first.length + second.length;

    memcpy(bytes, first.bytes, first.length);
    memcpy(bytes + first.length, second.bytes, second.length);
    dictionary->symbols[dictionary->count++] = dictionary->spellings_size << 8 | length;
    dictionary->spellings_size += length;
    dictionary->nenders += bytes[length - 1] == 0;
}

static void
start_over(GsTrainer *trainer)
{
    memset(&trainer->dictionary, 0, sizeof(trainer->dictionary));
    for (uint32_t value = 0; value <= UINT8_MAX; value++)
    {
        uint8_t byte = value;

        append_symbol(&trainer->dictionary, (GsSymbol){&byte, 1}, (GsSymbol){&byte, 0});
    }
    gs_index_symbols(&trainer->index, &trainer->dictionary);
}

/* Replaces the dictionary by the best that the sample suggests. */
static void
improve(GsTrainer *trainer, double share)
{
    GsDictionary *next = &trainer->next;

    trainer->ncandidates = 0;
    propose_symbols(trainer, share);
    propose_pairs(trainer, share);

    uint32_t count = choose_candidates(trainer);

    memset(next, 0, offsetof(GsDictionary, spellings));
    for (uint32_t i = 0; i < count; i++)
        append_symbol(next, part_of(&trainer->dictionary, trainer->sorted[i].first),
                      part_of(&trainer->dictionary, trainer->sorted[i].second));
    memcpy(&trainer->dictionary, next, offsetof(GsDictionary, spellings) + next->spellings_size);
    gs_index_symbols(&trainer->index, &trainer->dictionary);
}

static double
try_dictionary(GsTrainer *trainer, const GsColumn *column)
{
    return codes_per_byte(trainer, take_sample(trainer, column, SAMPLE_CODES_MIN));
}

bool
gs_train(GsTrainer *trainer, const GsColumn *column, uint64_t most_codes, GsPoll poll)
{
    double goal = (double) most_codes / (double) column->size;
    double before = trainer->codes_per_byte;
    double now = before > 0 ? try_dictionary(trainer, column) : 1;
    size_t round = now <= before * RESTART_MARGIN ? FIRST_WARM_ROUND : 0;

    if (now <= before * REUSE_MARGIN && trainer->reuses++ < REUSES_MAX)
        return now <= goal * REUSE_MARGIN;

    /* If a poll does not return, the next call starts over. */
    trainer->codes_per_byte = 0;
    trainer->reuses = 0;
    if (round == 0)
        start_over(trainer);
    for (; round < ROUNDS; round++)
    {
        uint64_t bytes = take_sample(trainer, column, GS_SAMPLE_CODES >> round_shifts[round]);

        if (round >= TRIAL_ROUND && codes_per_byte(trainer, bytes) > goal * TRIAL_MARGIN)
            return false;
        improve(trainer, (double) bytes / (double) column->size);
        gs_poll(poll);
    }
    trainer->codes_per_byte = try_dictionary(trainer, column);
    return trainer->codes_per_byte <= goal * REUSE_MARGIN;
}
