/* Fits a dictionary to a column's text.  train.c has the method. */
#ifndef GS_CODES_TRAIN_H
#define GS_CODES_TRAIN_H

#include "engine/codes/dictionary.h"

/* The most codes that a round of training parses. */
#define GS_SAMPLE_CODES (1 << 17)

/* A pair must occur twice to be a candidate. */
#define GS_CANDIDATES_MAX (GS_CODES + GS_SAMPLE_CODES / 2)

/* A symbol for the next dictionary: one or two symbols of this one. */
typedef struct GsCandidate
{
    uint16_t first;
    uint16_t second;
    uint16_t rank; /* the lowest comes first */
} GsCandidate;

typedef struct GsTrainer
{
    GsDictionary dictionary;
    GsSymbolIndex index;
    double codes_per_byte; /* on the text that it was trained on; 0 if there is no dictionary */
    uint32_t reuses;       /* since then */
    uint32_t pieces;       /* sampled so far, which decides where the next one lies */

    /* The rest does not outlast a round. */
    uint32_t nsampled;
    uint32_t ncandidates;
    uint32_t uses[GS_CODES + 1];
    uint16_t sample[GS_SAMPLE_CODES];
    uint16_t followers[GS_SAMPLE_CODES];
    GsCandidate candidates[GS_CANDIDATES_MAX];
    GsCandidate sorted[GS_CANDIDATES_MAX];
    GsDictionary next;
} GsTrainer;

/*
 * Leaves the trainer's dictionary and index fit for this text, starting from those it has.  Returns
 * false as soon as it is plain that the text needs more than "most_codes".
 */
extern bool gs_train(GsTrainer *trainer, const GsColumn *column, uint64_t most_codes, GsPoll poll);

#endif
