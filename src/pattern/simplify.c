/*
 * Finds literals by walking a pattern's machine, never its text, so that flags, escapes and
 * spelling make no difference.  The walk only proposes.  A proposal is adopted after its own
 * machine is proved to accept the same rows.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pattern/like.h"
#include "pattern/needles.h"
#include "pattern/simplify.h"

#define LITERALS_MAX 256
#define LITERAL_CHARACTERS_MAX (GS_NEEDLE_MAX / MAX_MULTIBYTE_CHAR_LEN)
#define WALK_STEPS_MAX 4096

/* A class stands for its one character, or for this if it has several. */
#define SEVERAL GS_CODE_POINT_LIMIT

typedef struct Walk
{
    const GsMachine *machine;
    pg_wchar *character_of_class;
    pg_wchar path[LITERAL_CHARACTERS_MAX];
    int steps;
    List *literals;
    bool needs_end; /* some literal matches only at the row's end */
} Walk;

static pg_wchar *
sole_characters(const GsCharMap *map)
{
    pg_wchar *characters = palloc0(sizeof(pg_wchar) * map->nclasses);

    for (int i = 1; i < map->nranges; i++)
    {
        GsCharRange range = map->ranges[i];
        bool is_sole =
            characters[range.class] == 0 && gs_charmap_range_end(map, i) == range.first + 1 &&
            !is_utf16_surrogate_first(range.first) && !is_utf16_surrogate_second(range.first);

        characters[range.class] = is_sole ? range.first : SEVERAL;
    }
    return characters;
}

static bool
matches_at_end(const GsMachine *machine, int state)
{
    return machine->outputs[gs_machine_row(machine, state)[GS_END_CLASS]] != NULL;
}

static bool
is_dead(const GsMachine *machine, int state)
{
    for (int class = GS_END_CLASS + 1; class < machine->map->nclasses; class ++)
        if (gs_machine_row(machine, state)[class] != state)
            return false;
    return !machine->outputs[state] && !matches_at_end(machine, state);
}

static bool
propose(Walk *walk, int length)
{
    char *literal = palloc((size_t) length * MAX_MULTIBYTE_CHAR_LEN + 1);

    pg_wchar2mb_with_len(walk->path, literal, length);
    walk->literals = lappend(walk->literals, literal);
    return list_length(walk->literals) <= LITERALS_MAX;
}

/*
 * Extends the path in every way that leads towards a shortest match.  "state" is where the path
 * leads, and "shadow" is where it leads without its first character.  Once the two agree that
 * character is not part of any literal.  Returns false to give up.
 */
static bool
explore(Walk *walk, int length, int state, int shadow)
{
    const GsMachine *machine = walk->machine;

    CHECK_FOR_INTERRUPTS();
    if (length > 0 && machine->outputs[state])
        return propose(walk, length);
    if (matches_at_end(machine, state))
    {
        walk->needs_end = true;
        return propose(walk, length);
    }
    if (length == LITERAL_CHARACTERS_MAX || ++walk->steps > WALK_STEPS_MAX)
        return false;

    for (int class = GS_END_CLASS + 1; class < machine->map->nclasses; class ++)
    {
        int next = gs_machine_row(machine, state)[class];
        int next_shadow = length == 0 ? shadow : gs_machine_row(machine, shadow)[class];

        if (next == next_shadow || machine->outputs[next_shadow] || is_dead(machine, next))
            continue;
        walk->path[length] = walk->character_of_class[class];
        if (walk->path[length] == SEVERAL || !explore(walk, length + 1, next, next_shadow))
            return false;
    }
    return true;
}

static const GsMachine *
needle_machine(List *literals)
{
    const GsOutputSet *match = gs_output_set((GsOutput){.value = 1});
    List *needles = NIL;
    ListCell *cell;

    foreach(cell, literals)
        needles = lappend(needles, gs_needle(lfirst(cell), match));

    List *machines = gs_needle_machines(needles);

    return list_length(machines) == 1 ? linitial(machines) : NULL;
}

void
gs_simplify(GsPattern *pattern)
{
    const GsMachine *machine = pattern->machine;
    bool anchored = is_dead(machine, machine->neutral);
    Walk walk = {.machine = machine, .character_of_class = sole_characters(machine->map)};
    GsPattern simple = {.shape = GS_SHAPE_LITERAL_SET};

    if (!explore(&walk, 0, machine->start, machine->neutral) || !walk.literals)
        return;

    if (list_length(walk.literals) == 1)
    {
        const char *literal = linitial(walk.literals);
        bool matches_all =
            literal[0] == '\0' &&
            machine->outputs[gs_machine_row(machine, machine->start)[GS_END_CLASS + 1]];

        if (walk.needs_end && !matches_all)
            gs_compile_literal(&simple, anchored ? GS_SHAPE_EQUALS : GS_SHAPE_SUFFIX, literal);
        else
            gs_compile_literal(&simple, anchored ? GS_SHAPE_PREFIX : GS_SHAPE_CONTAINS, literal);
    }
    else
        simple.literals = walk.literals;
    if (simple.limitation)
        return;

    const GsMachine *proposed = simple.machine ? simple.machine : needle_machine(simple.literals);

    if (proposed && gs_machines_equivalent(machine, proposed))
    {
        simple.limitation = pattern->limitation;
        *pattern = simple;
    }
}
