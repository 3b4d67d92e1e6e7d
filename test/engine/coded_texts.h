/* Texts for the tests of coded columns, and those columns' blocks. */
#ifndef CODED_TEXTS_H
#define CODED_TEXTS_H

#include "cases.h"
#include "engine/codes/requirement.h"

/* A column in memory of its own. */
typedef struct Text
{
    GsColumn column;
    uint64_t capacity;
    uint64_t random;
} Text;

/* The block is from malloc and has its exact size, so that a sanitizer sees any read past it. */
typedef struct Block
{
    GsCodedHeader header;
    uint8_t *bytes;
    uint64_t size;
} Block;

GS_EXTERN void *allocate_exactly(uint64_t size);

GS_EXTERN Text text_create(uint64_t capacity, uint64_t seed);
GS_EXTERN void text_destroy(Text *text);

/* A row that matches the LIKE pattern unless it is spoiled, with "gap" bytes for each %. */
GS_EXTERN void add_instance(Text *text, const char *pattern, size_t gap, bool spoil);

/* Rows of scraps of the case's patterns, until the text has this size. */
GS_EXTERN void add_scraps(Text *text, const Case *test, uint64_t size);

/* Rows of digits, in which no case finds anything, until the text has this size. */
GS_EXTERN void add_digits(Text *text, uint64_t size);

/* Rows of any bytes below "limit", until the text has this size. */
GS_EXTERN void add_noise(Text *text, uint32_t limit, uint64_t size);

/* However badly it compresses.  All calls share one encoder. */
GS_EXTERN Block encode_text(const GsColumn *column);

/*
 * A block with a code for each byte, which the encoder would not write.  It splits every character,
 * and puts byte n in stretch n / GS_STRETCH_CODES.
 */
GS_EXTERN Block spell_text(const GsColumn *column);

/* Changes a few words of a block, and perhaps its header, which stays valid. */
GS_EXTERN void damage_block(Block *block, uint64_t *random);

GS_EXTERN GsRequirement requirement_of(const GsProgram *program);

/*
 * The CPU engine's results, from malloc.  The codes of skipped stretches are overwritten in a copy
 * first, and *skipped counts those stretches.
 */
GS_EXTERN uint32_t *match_block(const GsProgram *program, const GsRequirement *requirement,
                                const Block *block, uint32_t *skipped);

/* The poll of a caller that is never interrupted. */
GS_EXTERN void never_stop(void);

#endif
