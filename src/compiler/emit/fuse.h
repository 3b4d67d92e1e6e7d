/*
 * Fusion: collects compiled patterns, each with its output, and writes them as a program that reads
 * the text as few times as it can.
 */
#ifndef GS_FUSE_H
#define GS_FUSE_H

#include "lib/stringinfo.h"

#include "compiler/emit/rule.h"

/* A larger fusion cannot be encoded. */
#define GS_FUSION_SIZE_MAX (96 << 20)

/* All zeros is an empty fusion. */
typedef struct GsFusion
{
    List *variants;
    size_t size; /* about that of the program, before machines are merged */
    List *rules;
    GsVerifier verifier;
} GsFusion;

/*
 * Must be called before any rule is added.  Divides the rules into buckets, each with a candidate
 * bit in a row's result, from "first_word" on.  Returns how many words those bits take.
 */
extern int gs_fusion_expect_rules(GsFusion *fusion, int count, int first_word);

/* "folding" is applied to the text before the pattern's own. */
extern void gs_fusion_add(GsFusion *fusion, const GsPattern *pattern, GsFolding folding,
                          GsOutput output);

/* Whether any of the foldings has irregular characters (front/fold.h). */
extern bool gs_fusion_has_irregulars(const GsFusion *fusion);

/* Appends the passes to a program.  Rows with an irregular character get the output "irregular". */
extern void gs_fusion_encode(const GsFusion *fusion, GsOutput irregular, StringInfo program);

#endif
