/* What is done to a parsed tree, in this order.  Each pass has a file, which explains it. */
#ifndef GS_PASSES_H
#define GS_PASSES_H

#include "dialects/tree.h"

extern GsTree *gs_keep_references(GsDialectWork *work, GsTree *tree, int ngroups);
extern GsTree *gs_remove_atomics(GsDialectWork *work, GsTree *tree);
extern GsTree *gs_add_midchar_matches(GsDialectWork *work, GsTree *tree);
extern GsTree *gs_simplify_tree(GsDialectWork *work, GsTree *tree);
extern const char *gs_emit_regex(GsDialectWork *work, const GsTree *tree, int ngroups);

#endif
