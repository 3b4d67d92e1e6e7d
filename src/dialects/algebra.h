/*
 * Makes nodes in their simplest form.  That keeps the places where a match can end, but not which
 * of them is preferred, so these are not for use inside an atomic group.
 */
#ifndef GS_ALGEBRA_H
#define GS_ALGEBRA_H

#include "dialects/tree.h"

extern GsTree *gs_join(GsDialectWork *work, GsTrees items);
extern GsTree *gs_either(GsDialectWork *work, GsTrees items);
extern GsTree *gs_repeat(GsDialectWork *work, GsTree *body, int min, int max);
extern GsTree *gs_look(GsDialectWork *work, GsSide side, bool is_negated, GsTree *body);

/* A node like "model", with other children. */
extern GsTree *gs_rebuild(GsDialectWork *work, GsTree *model, GsTrees children);

#define GS_JOIN(work, ...) gs_join(work, GS_TREES(work, __VA_ARGS__))
#define GS_EITHER(work, ...) gs_either(work, GS_TREES(work, __VA_ARGS__))

#endif
