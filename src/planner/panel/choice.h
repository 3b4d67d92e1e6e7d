/* The ways in which a panel could be run over a relation: through some index, or streamed. */
#ifndef GS_PANEL_CHOICE_H
#define GS_PANEL_CHOICE_H

#include "nodes/pathnodes.h"

#include "executor/panel/spec.h"
#include "panel/compile/compile.h"

/* One table of a choice. */
typedef struct GsPanelMember
{
    RelOptInfo *rel;
    IndexOptInfo *index; /* NULL if it is streamed */
    List *columns;       /* see GsTableSpec */
} GsPanelMember;

typedef struct GsPanelChoice
{
    RelOptInfo *rel;
    GsPanelSpec spec;                /* without its tables */
    const GsCompiledPanel *compiled; /* by a dry run */
    List *members;
    List *quals; /* RestrictInfos for the spec's leading quals, and then the shape's */
    bool has_index;
    bool has_streamed;
    Cost search_cost; /* of the CPU's work on the indexes; set by gs_cost_panel */
} GsPanelChoice;

/* Whether any choice is likely, at a small part of the cost of finding them. */
extern bool gs_may_have_panel_choices(PlannerInfo *root, RelOptInfo *rel);

/* "wanted" has the mode, and what goes with that, but no columns, constants or quals. */
extern List *gs_panel_choices(PlannerInfo *root, RelOptInfo *rel, const GsPanelSpec *wanted);

/* The RestrictInfos for some of the choice's quals. */
extern List *gs_choice_restrictions(const GsPanelChoice *choice, List *quals);

#endif
