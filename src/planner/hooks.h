#ifndef GS_HOOKS_H
#define GS_HOOKS_H

#include "nodes/pathnodes.h"

extern void gs_install_hooks(void);

/*
 * Without preloading, the library is loaded while the first query that calls it is being planned,
 * too late for the planner hook.  This marks that plan, so that it is improved when it first runs.
 */
extern void gs_mark_plan(PlannerGlobal *plan);

#endif
