/* What a scenario's panel should give, worked out a row at a time from its plain values. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include "scenario.h"

/* As a job's output, but sorted, and a string key is the number of its word. */
typedef struct Answer
{
    int64_t *cells;
    uint64_t ncells;
    char *list;
    uint64_t nlisted;
    uint64_t string_bytes;
} Answer;

/* For "count" parts from "first", which are numbered from 0. */
extern Answer reference_answer(const Scenario *scenario, const GsPanelJob *job, uint32_t first,
                               uint32_t count);
extern void answer_destroy(Answer *answer);

/* Whether a job's output is this answer.  It is sorted in place. */
extern bool output_is(const Answer *expected, const Scenario *scenario, const GsPanelJob *job,
                      GsPanelTotals totals, char *buffer);

#endif
