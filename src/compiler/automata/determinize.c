/*
 * Turns an NFA into a DFA by the subset construction: a DFA state is the set of NFA states that are
 * active after some text.  Two kinds of NFA state are treated specially, so that equivalent
 * patterns such as foo and ^.*foo.* cost the same.
 *
 * A "certain" state leads to a match whatever follows.  A set that gains one reports the match at
 * once, and the state is dropped from it.  That loses nothing, since a row needs to be reported
 * only once, and it saves the DFA from remembering the match in a second copy of all its states.
 *
 * A "permanent" state is active after every character of every row.  The set of them is the DFA's
 * neutral state, from which an engine starts in the middle of a row (see GsAutomaton).  It is a
 * subset of the states that are truly active there, so a run from it reports no false match.
 *
 * For example, LIKE '%a_b%' has this NFA, in which states 1 and 4 also loop on any character:
 *
 *   1 --a--> 2 --any--> 3 --b--> 4 --end--> match
 *
 * State 4 is certain and state 1 is permanent.  On "axb" the DFA goes from {1} through {1,2} and
 * {1,3} to {1,4}, which is stored as {1,match}.  That state reports, and then behaves as {1} does.
 *
 * The number of sets can be exponential, so both it and the work are limited.  There are two ways
 * to need fewer than GS_ALL_SUBSETS:
 *
 *   GS_UNTIL_MATCH     A set that reports falls back to the neutral state, since the row's answer
 *                      is known.  That is exact, and spares a pattern that matches early, such as
 *                      a host name, all the sets of its longer matches.  But two runs over the
 *                      same text may then take longer to agree, so it is not the first choice.
 *   GS_LIKELY_SUBSETS  As that, but the sets that typical text reaches most often come first, and
 *                      any that are left out at the limit report a match.  The DFA is then a
 *                      filter, which passes only text that gets unusually far into a match.
 */
#include "postgres.h"

#include "lib/pairingheap.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "compiler/automata/intern.h"
#include "compiler/automata/nfa.h"
#include "compiler/automata/state_set.h"
#include "compiler/automata/typical.h"

#define NFA_STATES_MAX 32768
#define DFA_STATES_MAX 8192

/* Work is counted in arcs followed and words of sets handled.  WORK_MAX takes about 50 ms. */
#define WORK_MAX (24 << 20)
#define QUICK_WORK_MAX (1 << 19)
#define QUICK_WORK_PER_ARC 32

/* Below GS_THOROUGH, a DFA may have _EACH states for every state of its NFA, plus _EXTRA. */
#define MODERATE_STATES_EACH 12
#define MODERATE_STATES_EXTRA 512
#define QUICK_STATES_EACH 2
#define QUICK_STATES_EXTRA 64

/* With GS_LIKELY_SUBSETS, the states are chosen from up to this many times as many sets. */
#define SETS_PER_STATE 4
#define SETS_BYTES_MAX (32 << 20)

StaticAssertDecl(DFA_STATES_MAX *SETS_PER_STATE <= GS_STATES_MAX, "a transition can name any set");

#define NO_STATE (-1)

/*
 * The likelihood given to the few sets that have to become states, such as the start.  One step
 * adds at most 1 to a set's likelihood, so these leave the queue before any other.
 */
#define REQUIRED 100

typedef struct Builder
{
    const GsNfa *nfa;
    const int *first_arc;
    int nclasses;
    int nwords;
    size_t set_size;
    size_t work;
    size_t work_max;
    int states_max;
    GsSubsets subsets;
    bool is_whole;
    const GsStateWord *start;
    const GsStateWord *neutral;
    GsStateWord *certain;
    GsStateWord *successors; /* a set for each class, and one for GS_ANY_CLASS */
} Builder;

static inline GsStateWord *
successor(const Builder *builder, int class)
{
    return builder->successors + (size_t) class * builder->nwords;
}

static bool
within_budget(const Builder *builder)
{
    CHECK_FOR_INTERRUPTS();
    return builder->work <= builder->work_max;
}

/* Whether the row's end leads from this state to a match, and every class to a certain state. */
static bool
always_moves_to_certain(Builder *builder, int state)
{
    int covered = 0;
    int last_class = GS_ANY_CLASS;
    bool on_any = false;
    bool on_end = false;

    builder->work += 1 + builder->first_arc[state + 1] - builder->first_arc[state];
    for (int i = builder->first_arc[state]; i < builder->first_arc[state + 1]; i++)
    {
        GsArc arc = builder->nfa->arcs[i];

        if (!gs_states_has(builder->certain, arc.to))
            continue;
        on_any |= arc.class == GS_ANY_CLASS;
        on_end |= arc.class == GS_END_CLASS && arc.to == GS_NFA_MATCH;
        covered += arc.class > GS_END_CLASS && arc.class != last_class;
        last_class = arc.class;
    }
    return on_end && (on_any || covered == builder->nclasses - 1);
}

/*
 * Supposes that all states are certain, and drops those that are not until none is left to drop.
 * Starting from all is what lets a loop be certain.  Returns false if the work limit is reached.
 */
static bool
find_certain_states(Builder *builder)
{
    for (int state = 0; state < builder->nfa->nstates; state++)
        gs_states_add(builder->certain, state);
    for (bool changed = true; changed;)
    {
        changed = false;
        for (int state = GS_NFA_START; state < builder->nfa->nstates; state++)
            if (gs_states_has(builder->certain, state) && !always_moves_to_certain(builder, state))
            {
                gs_states_drop(builder->certain, state);
                changed = true;
            }
        if (!within_budget(builder))
            return false;
    }
    return true;
}

/* Fills builder->successors with the states that each class leads to from this set. */
static void
step_all(Builder *builder, const GsStateWord *set)
{
    GsStateWord *on_any = successor(builder, builder->nclasses);

    memset(builder->successors, 0, builder->set_size * (builder->nclasses + 1));
    for (int word = 0; word < builder->nwords; word++)
        for (GsStateWord bits = set[word]; bits != 0; bits &= bits - 1)
        {
            int state = word * GS_STATES_PER_WORD + pg_rightmost_one_pos64(bits);

            builder->work += builder->first_arc[state + 1] - builder->first_arc[state];
            for (int i = builder->first_arc[state]; i < builder->first_arc[state + 1]; i++)
            {
                GsArc arc = builder->nfa->arcs[i];

                gs_states_add(arc.class == GS_ANY_CLASS ? on_any : successor(builder, arc.class),
                              arc.to);
            }
        }
    for (int class = GS_END_CLASS + 1; class < builder->nclasses; class ++)
        for (int word = 0; word < builder->nwords; word++)
            successor(builder, class)[word] |= on_any[word];
    builder->work += (size_t) builder->nclasses * (builder->nwords + 8);
}

/* Keeps the members of "set" that every character leads to.  Returns whether it dropped any. */
static bool
keep_common_successors(const Builder *builder, GsStateWord *set)
{
    bool dropped = false;

    for (int class = GS_END_CLASS + 1; class < builder->nclasses; class ++)
        for (int word = 0; word < builder->nwords; word++)
        {
            dropped |= (set[word] & ~successor(builder, class)[word]) != 0;
            set[word] &= successor(builder, class)[word];
        }
    return dropped;
}

/*
 * The largest set, without certain states, that every character activates both from the start and
 * from the set itself.  By induction it is active all along a row.  NULL past the work limit.
 */
static GsStateWord *
find_permanent_states(Builder *builder, const GsStateWord *start)
{
    GsStateWord *permanent = palloc(builder->set_size);

    for (int word = 0; word < builder->nwords; word++)
        permanent[word] = ~builder->certain[word];
    step_all(builder, start);
    keep_common_successors(builder, permanent);
    do
        step_all(builder, permanent);
    while (keep_common_successors(builder, permanent) && within_budget(builder));
    return within_budget(builder) ? permanent : NULL;
}

/*
 * Turns the successors on a class into a DFA state, in which GS_NFA_MATCH means that the state
 * reports.  The end of a row leads back to the start, ready for the next row.
 */
static void
finish_subset(const Builder *builder, GsStateWord *set, int class)
{
    bool matched = class == GS_END_CLASS && gs_states_has(set, GS_NFA_MATCH);

    if (class == GS_END_CLASS)
        memcpy(set, builder->start, builder->set_size);
    else
        for (int word = 0; word < builder->nwords; word++)
        {
            matched |= (set[word] & builder->certain[word]) != 0;
            set[word] &= ~builder->certain[word];
        }
    if (matched && class != GS_END_CLASS && builder->subsets != GS_ALL_SUBSETS)
        memcpy(set, builder->neutral, builder->set_size);
    if (matched)
        gs_states_add(set, GS_NFA_MATCH);
}

/* A set that has been found.  It waits in a queue until it becomes a state. */
typedef struct Subset
{
    pairingheap_node node;
    int state;         /* NO_STATE while it waits */
    double likelihood; /* that typical text gets to it, through the states so far */
    double priority;   /* the likelihood when it was last queued */
} Subset;

typedef struct Agenda
{
    GsInterner *sets;
    int sets_max;
    Subset *subsets; /* for each set */
    pairingheap *queue;
} Agenda;

/* The likeliest first, and then the earliest. */
static int
compare_subsets(const pairingheap_node *a, const pairingheap_node *b, void *unused)
{
    const Subset *left = pairingheap_const_container(Subset, node, a);
    const Subset *right = pairingheap_const_container(Subset, node, b);

    if (left->priority == right->priority)
        return left < right ? 1 : -1;
    return left->priority > right->priority ? 1 : -1;
}

static Agenda
create_agenda(const Builder *builder)
{
    int sets_max =
        builder->states_max * (builder->subsets == GS_LIKELY_SUBSETS ? SETS_PER_STATE : 1);

    if (sets_max * builder->set_size > SETS_BYTES_MAX)
        sets_max = (int) (SETS_BYTES_MAX / builder->set_size);
    return (Agenda){gs_interner_create(builder->set_size), sets_max,
                    palloc(sizeof(Subset) * sets_max), pairingheap_allocate(compare_subsets, NULL)};
}

/* Adds to a set's likelihood, and returns its number; -1 if it is new and there is no room. */
static int
reach_set(Agenda *agenda, const GsStateWord *set, double likelihood)
{
    int known = agenda->sets->count;
    int number = known < agenda->sets_max ? gs_intern(agenda->sets, set)
                                          : gs_interned_number(agenda->sets, set);

    if (number < 0 || (number < known && agenda->subsets[number].state != NO_STATE))
        return number;

    Subset *subset = &agenda->subsets[number];

    if (number == known)
        *subset = (Subset){.state = NO_STATE};
    subset->likelihood += likelihood;

    /*
     * The order need only be rough, so a waiting set is moved up only when its likelihood doubles.
     */
    if (number < known && subset->likelihood <= 2 * subset->priority)
        return number;
    if (number < known)
        pairingheap_remove(agenda->queue, &subset->node);
    subset->priority = subset->likelihood;
    pairingheap_add(agenda->queue, &subset->node);
    return number;
}

/* The set that reports, and then behaves as this one does. */
static const GsStateWord *
reporting(const Builder *builder, const GsStateWord *set)
{
    GsStateWord *copy = memcpy(successor(builder, 0), set, builder->set_size);

    gs_states_add(copy, GS_NFA_MATCH);
    return copy;
}

static GsMachine *
build_subsets(Builder *builder)
{
    const bool may_leave_out = builder->subsets == GS_LIKELY_SUBSETS;
    const double *shares = may_leave_out ? gs_typical_shares(builder->nfa->map) : NULL;
    const GsOutputSet *match = gs_output_set((GsOutput){.value = 1});
    GsMachine *machine = gs_machine_create(builder->nfa->map, 0);
    Agenda agenda = create_agenda(builder);
    int start = reach_set(&agenda, builder->start, REQUIRED);
    int neutral = reach_set(&agenda, builder->neutral, REQUIRED);
    int overflow = 0; /* stands for the sets that are left out */
    int capacity = 0;
    bool is_whole = true;

    /* The end of a row leads to the start, which may report, so that is never left out. */
    if (may_leave_out)
    {
        reach_set(&agenda, reporting(builder, builder->start), REQUIRED);
        overflow = reach_set(&agenda, reporting(builder, builder->neutral), REQUIRED);
    }

    const int nrequired = agenda.sets->count;

    while (!pairingheap_is_empty(agenda.queue) && (is_whole || may_leave_out) &&
           (machine->nstates < nrequired ||
            (within_budget(builder) && machine->nstates < builder->states_max)))
    {
        Subset *subset =
            pairingheap_container(Subset, node, pairingheap_remove_first(agenda.queue));
        const GsStateWord *set = gs_interned_key(agenda.sets, (int) (subset - agenda.subsets));

        subset->state = gs_machine_add_state(machine, &capacity);
        if (gs_states_has(set, GS_NFA_MATCH))
            machine->outputs[subset->state] = match;
        step_all(builder, set);
        for (int class = 0; class < builder->nclasses; class ++)
        {
            finish_subset(builder, successor(builder, class), class);

            int next = reach_set(&agenda, successor(builder, class),
                                 shares ? Min(subset->likelihood, 1) * shares[class] : 0);

            is_whole &= next >= 0;
            gs_machine_row(machine, subset->state)[class] = next >= 0 ? next : overflow;
        }
    }
    builder->is_whole = is_whole && pairingheap_is_empty(agenda.queue);
    if (!builder->is_whole && !may_leave_out)
        return NULL;
    for (size_t cell = 0; cell < gs_machine_cells(machine); cell++)
    {
        int state = agenda.subsets[machine->transitions[cell]].state;

        machine->transitions[cell] = state != NO_STATE ? state : agenda.subsets[overflow].state;
    }
    machine->start = agenda.subsets[start].state;
    machine->neutral = agenda.subsets[neutral].state;
    gs_interner_free(agenda.sets);
    pfree(agenda.subsets);
    return gs_machine_minimize(machine);
}

static int
states_max(const GsNfa *nfa, GsEffort effort)
{
    int limit = Min(DFA_STATES_MAX, GS_CELLS_MAX / nfa->map->nclasses);

    if (effort == GS_QUICK)
        return Min(limit, QUICK_STATES_EACH * nfa->nstates + QUICK_STATES_EXTRA);
    if (effort == GS_MODERATE)
        return Min(limit, MODERATE_STATES_EACH * nfa->nstates + MODERATE_STATES_EXTRA);
    return limit;
}

static GsMachine *
determinize(GsNfa *nfa, GsEffort effort, GsSubsets subsets, bool *is_whole)
{
    int nwords = (int) gs_divide_up(nfa->nstates, GS_STATES_PER_WORD);
    size_t set_size = sizeof(GsStateWord) * nwords;
    size_t quick_work = QUICK_WORK_MAX + (size_t) QUICK_WORK_PER_ARC * nfa->narcs;
    GsStateWord *start = palloc0(set_size);
    Builder builder = {.nfa = nfa,
                       .first_arc = gs_nfa_index(nfa),
                       .nclasses = nfa->map->nclasses,
                       .nwords = nwords,
                       .set_size = set_size,
                       .work_max = effort == GS_QUICK ? Min(quick_work, WORK_MAX) : WORK_MAX,
                       .states_max = states_max(nfa, effort),
                       .subsets = subsets,
                       .start = start,
                       .certain = palloc0(set_size),
                       .successors = palloc(set_size * (nfa->map->nclasses + 1))};

    gs_states_add(start, GS_NFA_START);
    if (!find_certain_states(&builder))
        return NULL;
    builder.neutral = find_permanent_states(&builder, start);

    GsMachine *machine = builder.neutral ? build_subsets(&builder) : NULL;

    *is_whole = builder.is_whole;
    return machine;
}

/* Works in a memory context of its own, so that a failed attempt leaves nothing behind. */
GsMachine *
gs_nfa_determinize(GsNfa *nfa, GsEffort effort, GsSubsets subsets, bool *is_whole)
{
    *is_whole = false;
    if (nfa->nstates > NFA_STATES_MAX)
        return NULL;

    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr DFA", ALLOCSET_START_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    GsMachine *machine = determinize(nfa, effort, subsets, is_whole);

    MemoryContextSwitchTo(caller);
    if (!machine)
        MemoryContextDelete(context);
    return machine;
}
