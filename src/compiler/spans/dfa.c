/*
 * The subset construction.  A state is a set of the NFA's states, without GS_NFA_MATCH: reaching
 * that is a flag of the move.  Where a move comes to a lookaround's arc, it leads to a test, with a
 * further move for each outcome.
 *
 * A search begins a new match at every character, so each of its moves also adds the states that
 * the start leads to.  If that needs too many states, as a.{0,200}b does, the search looks only for
 * the first few characters of a match.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "compiler/automata/intern.h"
#include "compiler/spans/dfa.h"
#include "compiler/spans/shape.h"
#include "compiler/spans/successors.h"
#include "engine/spans_format.h"

/* For a whole program, in arcs followed and words of sets written: some tens of milliseconds. */
#define WORK_MAX (24 << 20)
#define TABLE_MOVES_MAX (1 << 20)

#define DFA_MOVES_MAX (1 << 18)
#define SEARCH_MOVES_MAX (1 << 15)
#define SEARCH_WORK_MAX (1 << 21)

#define STATES_PER_CLOCK_READING 16

/* How many lookarounds one move may depend on. */
#define TESTS_MAX 4

#define UNKNOWN_MOVE (GS_MOVE_LAST | GS_MOVE_UNKNOWN)

typedef enum Purpose
{
    MATCHING,
    SEARCHING,
    LOOKING
} Purpose;

/* The lookarounds that a move has been through. */
typedef struct Outcomes
{
    int count;
    int classes[TESTS_MAX];
    bool holds[TESTS_MAX];
} Outcomes;

/* Until a DFA is laid out, its moves hold the numbers of states and of tests. */
typedef struct Builder
{
    GsMoveTable *table;
    Purpose purpose;
    const GsNfa *nfa;
    int nclasses;
    int nwords; /* of a set */
    int max_states;
    int64 work_left;
    bool is_complete;
    uint64 *looking; /* the states that have a lookaround's arc; NULL if none has */
    uint64 *ending;  /* the states that count as GS_NFA_MATCH */
    GsInterner *sets;
    GsInterner *tests;
    StringInfoData moves;
    bool *extends_on;
} Builder;

/*
 * Follows the arcs of the lookarounds that are known to hold.  Returns the class of one that would
 * add a state but has not been tested, or else 0.
 */
static int
follow_lookarounds(Builder *builder, uint64 *set, const Outcomes *outcomes)
{
    const GsNfa *nfa = builder->nfa;
    int untested = 0;

    for (int state = -1; (state = gs_set_next(builder->looking, builder->nwords, state)) >= 0;)
    {
        bool has_grown = false;

        builder->work_left--;
        for (int i = nfa->first_arc[state]; gs_set_has(set, state) && i < nfa->first_arc[state + 1];
             i++)
        {
            GsArc arc = nfa->arcs[i];
            int known = 0;

            builder->work_left--;
            if (arc.class < builder->nclasses || gs_set_has(set, arc.to))
                continue;
            while (known < outcomes->count && outcomes->classes[known] != arc.class)
                known++;
            if (known == outcomes->count)
                untested = arc.class;
            else if (outcomes->holds[known])
            {
                gs_set_add(set, arc.to);
                has_grown = true;
            }
        }
        if (has_grown)
            state = -1;
    }
    return untested;
}

static uint32 lookaround_dfa(GsMoveTable *table, int number);

/* The move, with these flags, to a set that is not empty. */
static uint32
move_to(Builder *builder, uint64 *set, uint32 flags, Outcomes outcomes)
{
    int untested = builder->looking ? follow_lookarounds(builder, set, &outcomes) : 0;

    builder->work_left -= 4 * builder->nwords;
    if (untested == 0)
        return (uint32) gs_intern(builder->sets, set) << GS_MOVE_SHIFT | flags;
    if (builder->purpose == LOOKING || outcomes.count == TESTS_MAX)
        return flags | UNKNOWN_MOVE;

    int number = untested - builder->nclasses;
    const GsRegexLookaround *lookaround = &builder->table->tree->lookarounds[number];
    uint32 test[GS_LOOK_MOVES] = {lookaround_dfa(builder->table, number) << GS_MOVE_SHIFT |
                                  (lookaround->is_behind ? GS_LOOK_BEHIND : 0)};
    uint64 *copy = palloc(builder->sets->key_size);

    outcomes.classes[outcomes.count++] = untested;
    for (int i = 1; i < GS_LOOK_MOVES; i++)
    {
        outcomes.holds[outcomes.count - 1] = (i == 1) != lookaround->is_negated;
        test[i] = move_to(builder, memcpy(copy, set, builder->sets->key_size), flags, outcomes);
    }
    pfree(copy);
    return (uint32) gs_intern(builder->tests, test) << GS_MOVE_SHIFT | GS_MOVE_LOOKS;
}

/* "set" is where the matches under way go on this class, and "fresh" where one begins after it. */
static uint32
move_on(Builder *builder, int state, int class, uint64 *set, const uint64 *fresh)
{
    uint32 flags = gs_set_has(set, GS_NFA_MATCH) ? GS_MOVE_ENDS : 0;

    if (flags != 0 && builder->purpose != MATCHING)
        return flags | GS_MOVE_LAST;
    if (class == GS_END_CLASS && state != 0)
        return flags | GS_MOVE_LAST;
    if (builder->purpose == SEARCHING)
    {
        flags = state == 0 || gs_set_next(set, builder->nwords, -1) >= 0 ? 0 : GS_MOVE_IDLE;
        for (int i = 0; i < builder->nwords; i++)
            set[i] |= fresh[i];

        /* This bit is otherwise unused, and tells every later state from the first. */
        gs_set_add(set, builder->nfa->nstates);
        return move_to(builder, set, flags, (Outcomes){0});
    }
    set[GS_NFA_MATCH / 64] &= ~(UINT64CONST(1) << GS_NFA_MATCH % 64);
    if (gs_set_next(set, builder->nwords, -1) < 0)
        return flags | GS_MOVE_LAST;
    builder->extends_on[class] |= flags != 0;
    return move_to(builder, set, flags, (Outcomes){0});
}

/* Marks the moves of a state that makes the same one, back to itself, on every character. */
static void
mark_if_idle(const Builder *builder, int state, uint32 *row)
{
    for (int class = GS_END_CLASS + 1; class < builder->nclasses; class ++)
        if (row[class] != row[GS_END_CLASS + 1] ||
            (row[class] & ~GS_MOVE_ENDS) != (uint32) state << GS_MOVE_SHIFT)
            return;
    for (int class = GS_END_CLASS + 1; class < builder->nclasses; class ++)
        row[class] |= GS_MOVE_IDLE;
}

static bool
may_add_state(Builder *builder, int state)
{
    GsMoveTable *table = builder->table;

    if (state % STATES_PER_CLOCK_READING == 0 && GetCurrentTimestamp() > table->deadline)
        table->is_late = true;
    return state < builder->max_states && builder->work_left > 0 && !table->is_late;
}

static void
build_states(Builder *builder)
{
    GsSuccessors *successors = gs_successors_create(builder->nfa, builder->nwords, builder->ending);
    size_t targets_size = builder->sets->key_size * builder->nclasses;
    uint64 *targets = palloc(targets_size);
    uint64 *fresh = palloc(targets_size);
    uint64 *set = palloc0(builder->sets->key_size);
    uint32 *row = palloc(sizeof(uint32) * builder->nclasses);
    int state = 0;

    gs_set_add(set, GS_NFA_START);
    gs_intern(builder->sets, set);
    builder->work_left -= builder->nfa->narcs + gs_find_successors(successors, set, fresh);
    for (; state < builder->sets->count && (state == 0 || may_add_state(builder, state)); state++)
    {
        CHECK_FOR_INTERRUPTS();
        builder->work_left -=
            gs_find_successors(successors, gs_interned_key(builder->sets, state), targets);
        for (int class = 0; class < builder->nclasses; class ++)
            row[class] = move_on(builder, state, class, targets + (size_t) class * builder->nwords,
                                 fresh + (size_t) class * builder->nwords);
        if (builder->purpose == MATCHING)
            mark_if_idle(builder, state, row);
        appendBinaryStringInfoNT(&builder->moves, (char *) row,
                                 (int) sizeof(uint32) * builder->nclasses);
    }
    builder->is_complete = state == builder->sets->count;
    pfree(targets);
    pfree(fresh);
}

static uint32
count_moves(const StringInfoData *moves)
{
    return moves->len / sizeof(uint32);
}

/* States that are further than "max_depth" characters into a match count as its end. */
static Builder
build(GsMoveTable *table, GsNfa *nfa, Purpose purpose, int max_depth)
{
    int nclasses = nfa->map->nclasses;
    int nwords = nfa->nstates / 64 + 1;
    int room = TABLE_MOVES_MAX - (int) count_moves(&table->moves);
    int64 work = purpose == SEARCHING ? SEARCH_WORK_MAX : table->work_left / 2;
    Builder builder = {.table = table,
                       .purpose = purpose,
                       .nfa = nfa,
                       .nclasses = nclasses,
                       .nwords = nwords,
                       .max_states =
                           (purpose == SEARCHING ? SEARCH_MOVES_MAX : Min(room, DFA_MOVES_MAX)) /
                           nclasses,
                       .work_left = work,
                       .ending = palloc0(sizeof(uint64) * nwords),
                       .sets = gs_interner_create(sizeof(uint64) * nwords),
                       .tests = gs_interner_create(sizeof(uint32) * GS_LOOK_MOVES),
                       .extends_on = palloc0(sizeof(bool) * nclasses)};
    int *depths = gs_nfa_depths(nfa);

    for (int state = 0; state < nfa->nstates; state++)
        if (depths[state] > max_depth)
            gs_set_add(builder.ending, state);
    for (int i = 0; i < nfa->narcs; i++)
        if (nfa->arcs[i].class >= nclasses)
        {
            builder.looking = builder.looking ? builder.looking : palloc0(sizeof(uint64) * nwords);
            gs_set_add(builder.looking, nfa->arcs[i].from);
        }
    initStringInfo(&builder.moves);
    build_states(&builder);
    table->work_left -= work - builder.work_left;
    gs_interner_free(builder.sets);
    return builder;
}

static void
append_move(const Builder *builder, uint32 first_row, uint32 move)
{
    uint32 flags = move % (1U << GS_MOVE_SHIFT);
    uint32 number = move >> GS_MOVE_SHIFT;
    uint32 nmoves = count_moves(&builder->moves);

    if (flags & GS_MOVE_LOOKS)
        move = (first_row + nmoves + number * GS_LOOK_MOVES) << GS_MOVE_SHIFT | flags;
    else if (number >= nmoves / builder->nclasses)
        move = flags | UNKNOWN_MOVE;
    else if (!(flags & GS_MOVE_LAST))
        move = (first_row + number * builder->nclasses) << GS_MOVE_SHIFT | flags;
    appendBinaryStringInfoNT(&builder->table->moves, (char *) &move, sizeof(move));
}

/* Appends the rows and then the tests to the table, and returns the first row. */
static uint32
lay_out(const Builder *builder)
{
    uint32 first_row = count_moves(&builder->table->moves);

    for (uint32 i = 0; i < count_moves(&builder->moves); i++)
        append_move(builder, first_row, ((const uint32 *) builder->moves.data)[i]);
    for (int i = 0; i < builder->tests->count; i++)
    {
        const uint32 *test = gs_interned_key(builder->tests, i);

        appendBinaryStringInfoNT(&builder->table->moves, (const char *) test, sizeof(uint32));
        append_move(builder, first_row, test[1]);
        append_move(builder, first_row, test[2]);
    }
    pfree(builder->moves.data);
    return first_row;
}

static uint32
lookaround_dfa(GsMoveTable *table, int number)
{
    if (table->lookarounds[number] == 0)
    {
        Builder builder = build(table, table->tree->lookarounds[number].nfa, LOOKING, PG_INT32_MAX);

        table->lookarounds[number] = lay_out(&builder);
    }
    return table->lookarounds[number];
}

GsMoveTable *
gs_move_table_create(const GsRegexTree *tree, TimestampTz deadline)
{
    GsMoveTable *table = palloc(sizeof(GsMoveTable));
    uint32 nothing = GS_MOVE_LAST;

    *table = (GsMoveTable){.tree = tree,
                           .work_left = WORK_MAX,
                           .deadline = deadline,
                           .lookarounds = palloc0(sizeof(uint32) * tree->nlookarounds)};
    initStringInfo(&table->moves);
    for (int i = 0; i < Max(tree->map->nclasses, GS_LOOK_MOVES); i++)
        appendBinaryStringInfoNT(&table->moves, (char *) &nothing, sizeof(nothing));
    return table;
}

GsSpanDfa
gs_span_dfa(GsMoveTable *table, GsNfa *nfa)
{
    Builder builder = build(table, nfa, MATCHING, PG_INT32_MAX);

    return (GsSpanDfa){lay_out(&builder), builder.extends_on};
}

uint32
gs_search_dfa(GsMoveTable *table, GsNfa *nfa)
{
    static const int depths[] = {PG_INT32_MAX, 16, 6, 2, 0};

    for (size_t i = 0;; i++)
    {
        Builder builder = build(table, nfa, SEARCHING, depths[i]);

        if (builder.is_complete || i + 1 == lengthof(depths))
            return lay_out(&builder);
    }
}
