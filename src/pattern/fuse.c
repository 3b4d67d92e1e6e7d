#include "postgres.h"

#include "pattern/encode.h"
#include "pattern/fuse.h"
#include "pattern/needles.h"

/* A guess at the classes that a needle's states will each need a cell for. */
#define CELLS_PER_NEEDLE_BYTE 16

/* The patterns that see the text through the same foldings. */
typedef struct View
{
    GsFolding first;
    GsFolding second;
    List *needles;
    List *machines;
} View;

static View *
get_view(GsFusion *fusion, GsFolding first, GsFolding second)
{
    ListCell *cell;

    if (first.kind == GS_FOLD_NONE)
    {
        first = second;
        second = (GsFolding){GS_FOLD_NONE};
    }
    foreach(cell, fusion->views)
    {
        View *view = lfirst(cell);

        if (gs_foldings_equal(view->first, first) && gs_foldings_equal(view->second, second))
            return view;
    }

    View *view = palloc(sizeof(View));

    *view = (View){first, second};
    fusion->views = lappend(fusion->views, view);
    return view;
}

void
gs_fusion_add(GsFusion *fusion, const GsPattern *pattern, GsFolding folding, GsOutput output)
{
    View *view = get_view(fusion, folding, pattern->folding);
    const GsOutputSet *outputs = gs_output_set(output);
    ListCell *cell;

    if (pattern->machine)
    {
        view->machines = lappend(view->machines, gs_machine_relabel(pattern->machine, outputs));
        fusion->cells += gs_machine_cells(pattern->machine);
        return;
    }
    foreach(cell, pattern->literals)
    {
        view->needles = lappend(view->needles, gs_needle(lfirst(cell), outputs));
        fusion->cells += strlen(lfirst(cell)) * CELLS_PER_NEEDLE_BYTE;
    }
}

bool
gs_fusion_has_irregulars(const GsFusion *fusion)
{
    ListCell *cell;

    foreach(cell, fusion->views)
    {
        const View *view = lfirst(cell);

        if (gs_fold_irregulars(view->first) || gs_fold_irregulars(view->second))
            return true;
    }
    return false;
}

static GsMachine *
irregular_detector(const GsCharMap *irregulars, GsOutput output)
{
    GsMachine *machine = gs_machine_create(irregulars, 2);

    gs_machine_row(machine, 0)[GS_IRREGULAR_CLASS] = 1;
    gs_machine_row(machine, 1)[GS_IRREGULAR_CLASS] = 1;
    machine->outputs[1] = gs_output_set(output);
    return machine;
}

/* The view's machines, with its foldings built into their character maps. */
static List *
view_machines(const View *view, GsOutput irregular)
{
    List *machines = list_copy(view->machines);
    ListCell *cell;

    if (view->needles)
        machines = list_concat(machines, gs_needle_machines(view->needles));
    machines = gs_machines_merge(machines);
    foreach(cell, machines)
    {
        GsMachine *machine = lfirst(cell);

        machine->map = gs_fold_charmap(view->first, gs_fold_charmap(view->second, machine->map));
    }

    const GsCharMap *first = gs_fold_irregulars(view->first);
    const GsCharMap *second = gs_fold_irregulars(view->second);

    if (first)
        machines = lappend(machines, irregular_detector(first, irregular));
    if (second)
        machines =
            lappend(machines, irregular_detector(gs_fold_charmap(view->first, second), irregular));
    return machines;
}

/* One short needle alone is searched for directly, at several times an automaton's speed. */
static const GsNeedle *
lone_literal(const GsFusion *fusion)
{
    const View *view = list_length(fusion->views) == 1 ? linitial(fusion->views) : NULL;

    if (!view || view->first.kind != GS_FOLD_NONE || view->machines ||
        list_length(view->needles) != 1)
        return NULL;

    const GsNeedle *needle = linitial(view->needles);

    return strlen(needle->string) <= GS_LITERAL_MAX ? needle : NULL;
}

void
gs_fusion_encode(const GsFusion *fusion, GsOutput irregular, StringInfo program)
{
    const GsNeedle *literal = lone_literal(fusion);
    List *machines = NIL;
    ListCell *cell;

    if (literal)
    {
        gs_encode_literal(program, literal->string, literal->outputs->outputs[0]);
        return;
    }
    foreach(cell, fusion->views)
        machines = list_concat(machines, view_machines(lfirst(cell), irregular));
    machines = gs_machines_merge(machines);
    foreach(cell, machines)
        gs_encode_machine(program, lfirst(cell));
}
