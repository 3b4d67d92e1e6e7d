/*
 * Compiled programs, saved by SQL so that the engines can be run with no PostgreSQL.  A line holds,
 * between tabs: a name, 1 or 0 for "ranked", the program in hex, and one or more patterns.
 */
#ifndef CASES_H
#define CASES_H

#include "engine/program.h"

#define CASES_MAX 48
#define PATTERNS_MAX 32

typedef struct Case
{
    const char *name;
    const GsProgram *program;
    bool ranked; /* a row's result counts down from the first pattern; else it is 1 for any */
    int npatterns;
    const char *patterns[PATTERNS_MAX];
} Case;

/* Fills an array of CASES_MAX and returns the count.  Exits if the file is not right. */
GS_EXTERN int read_cases(const char *path, Case *cases);

/* Exits, saying why, unless "problem" is NULL. */
GS_EXTERN void require_success(const char *problem);

/* Zeroed and page-aligned.  Exits if there is no memory. */
GS_EXTERN void *allocate_pages(uint64_t size);
GS_EXTERN void free_pages(void *memory, uint64_t size);

/* A repeatable sequence, whose state must not start at 0. */
GS_INLINE uint64_t
next_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}

#endif
