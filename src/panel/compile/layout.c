/* Compiles a builder's patterns, makes its steps read their answers, and writes out the panel. */
#include "postgres.h"

#include "panel/compile/builder.h"

static GsMatcher *
compile_matcher(List *predicates)
{
    GsGroup *groups = palloc(sizeof(GsGroup) * list_length(predicates));
    ListCell *cell;

    foreach(cell, predicates)
        groups[foreach_current_index(cell)] = ((GsBoundPredicate *) lfirst(cell))->group;
    return gs_matcher_compile(groups, list_length(predicates));
}

static uint32
bit_or_none(int bit)
{
    return bit == GS_NOWHERE ? GS_NO_BIT : (uint32) bit;
}

/*
 * Pushes whether a pattern of the group matches, or for GS_GROUP_EACH whether all do, or for
 * GS_GROUP_FIRST the position of the first.
 */
static void
read_answer(GsBuilder *builder, uint32 column, const GsGroup *group, const GsPlacement *placement)
{
    GsStep step = {GS_STEP_BITS, column, .value = bit_or_none(placement->recheck_bit)};

    if (placement->is_stock)
        gs_push_state(builder, GS_VALUE_UNDECIDED);
    else if (placement->rank_word == GS_NOWHERE)
    {
        step.a = placement->first_bit;
        step.b = group->kind == GS_GROUP_EACH ? group->count : 1;
        gs_add_step(builder, step);
    }
    else
    {
        step.kind = GS_STEP_RANK;
        step.a = placement->rank_word;
        gs_add_step(builder, step);
        if (group->kind == GS_GROUP_ANY)
        {
            gs_compare_with(builder, GS_IF_EQUAL, placement->rank);
            return;
        }

        GsPair *positions = palloc(sizeof(GsPair) * group->count);

        for (int i = 0; i < group->count; i++)
            positions[i] =
                (GsPair){(int64) placement->rank - group->count + 1 + i, group->count - i};
        gs_add_step(builder,
                    (GsStep){GS_STEP_LOOKUP,
                             .a = gs_add_table(builder, positions, sizeof(GsPair) * group->count),
                             .b = group->count});
    }
}

static bool
is_number(const GsStep *step)
{
    return step->kind == GS_STEP_CONSTANT && step->a == GS_VALUE_KNOWN;
}

static const GsGroup *
group_of(const GsBuilder *builder, const GsStep *pattern)
{
    return &((GsBoundPredicate *) list_nth(builder->predicates[pattern->column], (int) pattern->a))
                ->group;
}

/*
 * A CASE that has patterns for conditions and numbers for results is translated as its ELSE, and
 * then three steps for each arm: the pattern, the number and a SELECT.  If the matcher gives the
 * rank of the first match among those arms in one word, a single look-up of that rank can replace
 * them all.  Returns how many of "steps" it has replaced, which may be 0.
 */
static int
look_up_arms(GsBuilder *builder, GsMatcher *const *matchers, const GsStep *steps, int count)
{
    const GsStep *first = &steps[1];
    StringInfoData results;
    int word = GS_NOWHERE;
    int taken = 1;

    if (count < 2 || !is_number(steps) || first->kind != GS_STEP_PATTERN)
        return 0;
    initStringInfo(&results);
    for (; taken + 3 <= count; taken += 3)
    {
        const GsStep *arm = &steps[taken];

        if (arm->kind != GS_STEP_PATTERN || arm->column != first->column || !is_number(&arm[1]) ||
            arm[2].kind != GS_STEP_SELECT || group_of(builder, arm)->kind != GS_GROUP_ANY)
            break;

        const GsPlacement *placement = &matchers[arm->column]->placements[arm->a];

        word = arm == first ? placement->rank_word : word;
        if (word == GS_NOWHERE || placement->rank_word != word)
            break;
        appendBinaryStringInfo(&results, (const char *) &(GsPair){placement->rank, arm[1].value},
                               sizeof(GsPair));
    }
    if (results.len == 0)
        return 0;

    /* The arms come last first, and so in the order of their ranks.  A NULL takes the ELSE. */
    gs_add_step(builder, (GsStep){GS_STEP_RANK, first->column, word, .value = GS_NO_BIT});
    gs_push_number(builder, 0);
    gs_add_plain_step(builder, GS_STEP_COALESCE);
    gs_add_step(builder,
                (GsStep){GS_STEP_LOOKUP, .a = gs_add_table(builder, results.data, results.len),
                         .b = results.len / sizeof(GsPair), .value = steps->value});
    return taken;
}

static void
replace_pattern_steps(GsBuilder *builder, GsMatcher *const *matchers)
{
    const GsStep *step = (const GsStep *) builder->steps.data;
    const GsStep *end = step + builder->nsteps;

    initStringInfo(&builder->steps);
    builder->nsteps = 0;
    while (step < end)
    {
        int taken = look_up_arms(builder, matchers, step, (int) (end - step));

        if (taken == 0 && step->kind == GS_STEP_PATTERN)
            read_answer(builder, step->column, group_of(builder, step),
                        &matchers[step->column]->placements[step->a]);
        else if (taken == 0)
            gs_add_step(builder, *step);
        step += Max(taken, 1);
    }
}

GsPanel *
gs_builder_finish(GsBuilder *builder, const GsPanel *header, GsMatcher **matchers)
{
    GsPanel panel = *header;
    StringInfoData bytes;

    panel.magic = GS_PANEL_MAGIC;
    panel.ncolumns = list_length(builder->shape->columns);
    for (uint32 i = 0; i < panel.ncolumns; i++)
        matchers[i] = builder->predicates[i] ? compile_matcher(builder->predicates[i]) : NULL;
    replace_pattern_steps(builder, matchers);

    initStringInfo(&bytes);
    appendBinaryStringInfo(&bytes, (const char *) &panel, sizeof(panel));
    appendBinaryStringInfo(&bytes, builder->tables.data, builder->tables.len);
    panel.nsteps = builder->nsteps;
    panel.steps_offset = bytes.len;
    appendBinaryStringInfo(&bytes, builder->steps.data, builder->steps.len);
    for (uint32 i = 0; i < panel.ncolumns; i++)
    {
        GsPanelColumn *column = &panel.columns[i];
        const GsMatcher *matcher = matchers[i];

        column->is_text = gs_is_stored_as_string(gs_type_of(list_nth(builder->shape->columns, i)));
        column->undecided_bits[0] = matcher ? bit_or_none(matcher->irregular_bit) : GS_NO_BIT;
        column->undecided_bits[1] = matcher ? bit_or_none(matcher->unfinished_bit) : GS_NO_BIT;
        if (!matcher)
            continue;
        gs_pad_to(&bytes, GS_JOB_ALIGN);
        column->program_offset = bytes.len;
        appendBinaryStringInfo(&bytes, (const char *) gs_matcher_program(matcher),
                               (int) gs_matcher_program(matcher)->size);
    }
    appendStringInfoChar(&bytes, '\0');
    gs_pad_to(&bytes, sizeof(int64));
    panel.size = bytes.len;
    memcpy(bytes.data, &panel, sizeof(panel));
    Assert(gs_panel_is_valid((GsPanel *) bytes.data, panel.size));
    return (GsPanel *) bytes.data;
}
