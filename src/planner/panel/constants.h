/*
 * A panel evaluates its constants once, before it has seen a row.  A stock scan might never have
 * got to one, so each has to be unable to fail, or else be one that PostgreSQL evaluates early too.
 */
#ifndef GS_PANEL_CONSTANTS_H
#define GS_PANEL_CONSTANTS_H

#include "nodes/pathnodes.h"

/* For GsPanelShape.constants.  "quals" are in the order of evaluation. */
extern List *gs_find_safe_constants(PlannerInfo *root, List *quals, List *outputs);

#endif
