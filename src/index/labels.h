/* Finds the distinct strings of a column that has few. */
#ifndef GS_LABELS_H
#define GS_LABELS_H

#include "lib/stringinfo.h"

/*
 * "text" has a string for each row, and "numbers" their lengths.  Appends each distinct string to
 * "labels", replaces each length by its label's number, and returns how many labels there are.
 * Returns 0 as soon as there are too many to be worth it, and may by then have overwritten some of
 * the lengths.
 */
extern uint32 gs_find_labels(const char *text, int64 *numbers, uint32 rows, StringInfo labels);

#endif
