/* Puts a compiled pattern into words. */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "compiler/describe.h"

const char *
gs_shape_name(GsShape shape)
{
    static const char *const names[] = {[GS_SHAPE_STOCK] = "stock",
                                        [GS_SHAPE_AUTOMATON] = "automaton",
                                        [GS_SHAPE_EQUALS] = "equals",
                                        [GS_SHAPE_PREFIX] = "prefix",
                                        [GS_SHAPE_SUFFIX] = "suffix",
                                        [GS_SHAPE_CONTAINS] = "contains",
                                        [GS_SHAPE_LITERAL_SET] = "literal set"};

    return names[shape];
}

char *
gs_pattern_describe(const GsPattern *pattern)
{
    StringInfoData words;
    ListCell *cell;

    initStringInfo(&words);
    appendStringInfoString(&words, gs_shape_name(pattern->shape));
    if (pattern->shape == GS_SHAPE_AUTOMATON)
        appendStringInfo(&words, " of %d states", pattern->machine->nstates);
    if (pattern->machine && pattern->parts)
        appendStringInfo(&words, ", verified by an NFA of %d", pattern->nfa->nstates);
    foreach(cell, pattern->literals)
        appendStringInfo(&words, "%s %s", foreach_current_index(cell) > 0 ? "," : "",
                         quote_literal_cstr(lfirst(cell)));
    if (pattern->folding.kind != GS_FOLD_NONE)
        appendStringInfoString(&words, ", ignoring case");
    if (pattern->limitation)
        appendStringInfo(&words, "%s because %s",
                         pattern->shape == GS_SHAPE_STOCK ? "" : ", rechecked",
                         pattern->limitation);
    return words.data;
}
