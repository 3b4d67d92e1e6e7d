/*
 * GpuStrJoin does the work of a nested loop whose condition matches one side's text against the
 * other side's patterns.
 *
 * It reads the rules once, and hands them as one set to the batch node on its text side.  That node
 * finds which rules each of its rows matches, and the join pairs the row with only those.
 *
 * Where the text is the outer side, the join begins as the stock loop would: it tries the rules one
 * by one, and reads them as it gets to them.  It compiles the set once that promises to pay.
 *
 * A set holds gs_set_limit rules, in GS_RULE_BYTES_MAX.  If there are more, the join stays with the
 * loop.  Where the rules are the outer side, it instead reads the text once for each set of them.
 */
#ifndef GS_JOIN_H
#define GS_JOIN_H

#include "nodes/extensible.h"

#include "executor/join_spec.h"

#define GS_RULE_BYTES_MAX (256 << 20)

/* A set is compiled if the loop is expected to take this many times as long as that. */
#define GS_JOIN_MARGIN 2

extern const CustomScanMethods gs_join_methods;

#endif
