/*
 * Runs the lookarounds' NFAs alongside the pattern's.  A state of the result is a state of the
 * pattern with a set of "members", which are states of the lookarounds:
 *
 *   trackers      lie before the # of lookaround.h.  They are all those that the text so far leads
 *                 to, so they know where a lookbehind has matched.
 *   obligations   lie after it.  They are added when a lookaround's arc is taken, and say what the
 *                 text to come must do.
 *
 * A positive obligation must get to its match.  Of its successors one is chosen, with a state of
 * the result for each choice, and the path ends if it has none.  A negative obligation must not get
 * there, so all its successors are kept, and the path ends if one is the match.  The row matches
 * once the pattern has matched and no obligation is left.
 *
 * For a(?!bc), with the obligations in braces and "other" for any other character or the end:
 *
 *   0 --a--> match{bc} --b--> match{c} --other--> match{}
 *                      --other--> match{}
 *
 * Nothing here depends on a lookaround's length being bounded.  But the sets can be exponentially
 * many, as for (?<=a.{20}), so their number and the work are limited.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "compiler/automata/intern.h"
#include "compiler/automata/lookaround.h"
#include "compiler/automata/reduce.h"
#include "compiler/automata/state_set.h"

#define MEMBERS_MAX 4096
#define STATES_MAX (1 << 15)

/* Work is counted in arcs followed and words of sets handled.  This much takes about 200 ms. */
#define WORK_MAX (32 << 20)
#define INTERNING_WORK 16

#define NONE (-1)

/* A state of the result.  It has no padding, so it can be interned. */
typedef struct State
{
    GsStateWord own; /* the pattern's state */
    GsStateWord members[FLEXIBLE_ARRAY_MEMBER];
} State;

/* The members are numbered in a row, one lookaround's states after another's. */
typedef struct Member
{
    const GsArc *arcs;
    int narcs;
    int lookaround;
    int base; /* the member that is state 0 of the same lookaround */
    bool is_tracker;
    bool is_negative;
} Member;

typedef struct Product
{
    GsNfa *nfa;
    const int *first_arc;
    const GsLookaround *lookarounds; /* NULL to take them all to hold */
    int *bases;                      /* for each of them; NONE if the pattern does not use it */
    Member *members;
    int nmembers;
    int nwords;
    size_t state_size;
    GsStateWord *useful; /* for each of the pattern's states, the members that can still matter */
    GsInterner *states;
    GsNfa *result;
    size_t *work;
    State *now;
    State *next;
    State *interned;
} Product;

/* The first member of product->now after this one; NONE if there is none. */
static int
next_member(const Product *product, int after)
{
    for (int member = after + 1; member < product->nmembers;
         member = (member | (GS_STATES_PER_WORD - 1)) + 1)
    {
        GsStateWord bits =
            product->now->members[member / GS_STATES_PER_WORD] >> (member % GS_STATES_PER_WORD);

        if (bits != 0)
            return member + pg_rightmost_one_pos64(bits);
    }
    return NONE;
}

static bool
within_limits(const Product *product)
{
    CHECK_FOR_INTERRUPTS();
    return *product->work <= WORK_MAX && product->states->count <= STATES_MAX &&
           product->result->narcs <= GS_NFA_ARCS_MAX;
}

static bool
reads(const GsNfa *nfa, const GsArc *arc, int class)
{
    return arc->class == class ||
           (arc->class == GS_ANY_CLASS && class != GS_END_CLASS && class < GS_HERE_CLASS(nfa));
}

/* The number of product->next's members with this state of the pattern. */
static int
intern(Product *product, int own)
{
    const GsStateWord *useful = product->useful + (size_t) own * product->nwords;

    product->interned->own = own;
    for (int word = 0; word < product->nwords; word++)
        product->interned->members[word] = product->next->members[word] & useful[word];
    *product->work += INTERNING_WORK + product->nwords;
    return gs_intern(product->states, product->interned);
}

static void
load(Product *product, int state)
{
    memcpy(product->now, gs_interned_key(product->states, state), product->state_size);
}

/* Makes members of a lookaround's states.  The trackers are those that are reached without a #. */
static void
add_members(Product *product, int number)
{
    GsNfa *nfa = product->lookarounds[number].nfa;
    const int *first_arc = gs_nfa_index(nfa);
    Member *members = product->members + product->nmembers;
    List *trackers = list_make1_int(GS_NFA_START);

    for (int state = 0; state < nfa->nstates; state++)
        members[state] = (Member){.arcs = nfa->arcs + first_arc[state],
                                  .narcs = first_arc[state + 1] - first_arc[state],
                                  .lookaround = number,
                                  .base = product->nmembers,
                                  .is_tracker = state == GS_NFA_START,
                                  .is_negative = product->lookarounds[number].is_negative};
    for (int i = 0; i < list_length(trackers); i++)
    {
        const Member *tracker = &members[list_nth_int(trackers, i)];

        for (const GsArc *arc = tracker->arcs; arc < tracker->arcs + tracker->narcs; arc++)
            if (arc->class != GS_HERE_CLASS(nfa) && !members[arc->to].is_tracker)
            {
                members[arc->to].is_tracker = true;
                trackers = lappend_int(trackers, arc->to);
            }
    }
    product->bases[number] = product->nmembers;
    product->nmembers += nfa->nstates;
}

/* False if the lookarounds that the pattern uses have too many states. */
static bool
find_members(Product *product, int count)
{
    const GsNfa *nfa = product->nfa;

    product->members = palloc(sizeof(Member) * MEMBERS_MAX);
    product->bases = memset(palloc(sizeof(int) * count), NONE, sizeof(int) * count);
    *product->work += count;
    for (const GsArc *arc = nfa->arcs; arc < nfa->arcs + nfa->narcs; arc++)
    {
        int number = arc->class - GS_LOOKAROUND_CLASS(nfa, 0);

        Assert(number < count);
        if (number < 0 || product->bases[number] != NONE)
            continue;
        if (product->nmembers + product->lookarounds[number].nfa->nstates > MEMBERS_MAX)
            return false;
        add_members(product, number);
    }
    return true;
}

/*
 * An obligation always matters.  A tracker matters only while an arc of its lookaround can still be
 * reached, and keeping it longer would multiply the states for nothing.
 */
static bool
find_useful_members(Product *product)
{
    const GsNfa *nfa = product->nfa;
    const int nwords = product->nwords;
    GsStateWord *obligations = palloc0(sizeof(GsStateWord) * nwords);

    *product->work += (size_t) nfa->nstates * nwords;
    if (!within_limits(product))
        return false;
    product->useful = palloc(sizeof(GsStateWord) * nwords * nfa->nstates);
    for (int member = 0; member < product->nmembers; member++)
        if (!product->members[member].is_tracker)
            gs_states_add(obligations, member);
    for (int state = 0; state < nfa->nstates; state++)
        memcpy(product->useful + (size_t) state * nwords, obligations,
               sizeof(GsStateWord) * nwords);

    const List *order = gs_nfa_postorder(product->nfa, GS_NFA_START);

    for (bool changed = product->nmembers > 0; changed;)
    {
        ListCell *cell;

        changed = false;
        foreach(cell, order)
        {
            GsStateWord *useful = product->useful + (size_t) lfirst_int(cell) * nwords;

            for (int i = product->first_arc[lfirst_int(cell)];
                 i < product->first_arc[lfirst_int(cell) + 1]; i++)
            {
                const GsStateWord *later = product->useful + (size_t) nfa->arcs[i].to * nwords;
                int number = nfa->arcs[i].class - GS_LOOKAROUND_CLASS(nfa, 0);

                for (int word = 0; word < nwords; word++)
                {
                    changed |= (later[word] & ~useful[word]) != 0;
                    useful[word] |= later[word];
                }
                *product->work += nwords;
                if (number < 0 || gs_states_has(useful, product->bases[number] + GS_NFA_START))
                    continue;
                for (int state = 0; state < product->lookarounds[number].nfa->nstates; state++)
                    gs_states_add(useful, product->bases[number] + state);
                *product->work += product->lookarounds[number].nfa->nstates;
                changed = true;
            }
            if (!within_limits(product))
                return false;
        }
    }
    return true;
}

/* Adds to "reached" the states that a lookaround's arc leads to from product->now. */
static List *
take_lookaround(Product *product, const GsArc *taken, List *reached)
{
    int number = taken->class - GS_LOOKAROUND_CLASS(product->nfa, 0);
    bool is_negative = !product->lookarounds || product->lookarounds[number].is_negative;
    int first = product->lookarounds ? next_member(product, product->bases[number]) : NONE;

    memcpy(product->next, product->now, product->state_size);
    for (int i = first; i != NONE && product->members[i].lookaround == number;
         i = next_member(product, i))
    {
        const Member *member = &product->members[i];

        *product->work += member->narcs;
        for (const GsArc *arc = member->arcs; arc < member->arcs + member->narcs; arc++)
        {
            if (arc->class != GS_HERE_CLASS(product->nfa))
                continue;
            gs_states_add(product->next->members, member->base + arc->to);
            if (is_negative)
                continue;
            *product->work += list_length(reached);
            reached = list_append_unique_int(reached, intern(product, taken->to));
            memcpy(product->next, product->now, product->state_size);
        }
    }
    *product->work += list_length(reached);
    return is_negative ? list_append_unique_int(reached, intern(product, taken->to)) : reached;
}

/*
 * Starts product->next with the successors of the trackers and the negative obligations.  Returns
 * false if one of those obligations is broken.
 */
static bool
step_without_choice(Product *product, int class)
{
    memset(product->next, 0, product->state_size);
    for (int i = NONE; (i = next_member(product, i)) != NONE;)
    {
        const Member *member = &product->members[i];

        if (!member->is_tracker && !member->is_negative)
            continue;
        *product->work += 1 + member->narcs;
        for (const GsArc *arc = member->arcs; arc < member->arcs + member->narcs; arc++)
        {
            if (!reads(product->nfa, arc, class))
                continue;
            if (arc->to == GS_NFA_MATCH)
                return false;
            gs_states_add(product->next->members, member->base + arc->to);
        }
    }
    return true;
}

/* The arcs that one class gives a state of the result. */
typedef struct Move
{
    int from;
    int class;
    List *targets; /* states of the pattern */
} Move;

/* Adds the move's arcs, for every choice of successors to the positive obligations after this. */
static void
step_with_choice(Product *product, const Move *move, int after)
{
    int i = next_member(product, after);
    ListCell *cell;

    check_stack_depth();
    while (i != NONE && (product->members[i].is_tracker || product->members[i].is_negative))
        i = next_member(product, i);
    if (i == NONE)
    {
        foreach(cell, move->targets)
            gs_nfa_add_arc(product->result, move->from, move->class,
                           intern(product, lfirst_int(cell)));
        return;
    }

    const Member *member = &product->members[i];
    const GsArc *end = member->arcs + member->narcs;
    GsStateWord *next = product->next->members;

    /* A choice that adds no obligation is as good as any other. */
    *product->work += 1 + member->narcs;
    for (const GsArc *arc = member->arcs; arc < end; arc++)
        if (reads(product->nfa, arc, move->class) &&
            (arc->to == GS_NFA_MATCH || gs_states_has(next, member->base + arc->to)))
        {
            step_with_choice(product, move, i);
            return;
        }
    for (const GsArc *arc = member->arcs; arc < end && within_limits(product); arc++)
        if (reads(product->nfa, arc, move->class))
        {
            gs_states_add(next, member->base + arc->to);
            step_with_choice(product, move, i);
            gs_states_drop(next, member->base + arc->to);
        }
}

/*
 * Gives "from" the arcs of product->now.  Once the pattern has matched, it stays in its match while
 * the obligations run on.
 */
static void
add_arcs(Product *product, int from)
{
    const GsNfa *nfa = product->nfa;
    const GsArc *first = nfa->arcs + product->first_arc[product->now->own];
    const GsArc *end = nfa->arcs + product->first_arc[product->now->own + 1];
    const GsArc *arc = first;

    while (arc < end && arc->class == GS_ANY_CLASS)
        arc++;

    const GsArc *end_of_any = arc;

    for (int class = GS_END_CLASS; class <= GS_HERE_CLASS(nfa) && within_limits(product); class ++)
    {
        Move move = {from, class};

        if (product->now->own == GS_NFA_MATCH && class != GS_HERE_CLASS(nfa))
            move.targets = list_make1_int(GS_NFA_MATCH);
        for (const GsArc *any = first; any < end_of_any && reads(nfa, any, class); any++)
            move.targets = lappend_int(move.targets, any->to);
        for (; arc < end && arc->class == class; arc++)
            move.targets = lappend_int(move.targets, arc->to);
        *product->work += 1;
        if (move.targets && class == GS_HERE_CLASS(nfa))
        {
            memcpy(product->next, product->now, product->state_size);
            step_with_choice(product, &move, product->nmembers);
        }
        else if (move.targets && step_without_choice(product, class))
            step_with_choice(product, &move, NONE);
        list_free(move.targets);
    }
}

/* Gives a state its own arcs, and those of the states that its lookarounds' arcs lead to. */
static void
expand(Product *product, int state)
{
    const GsNfa *nfa = product->nfa;
    List *reached = list_make1_int(state);

    for (int i = 0; i < list_length(reached) && within_limits(product); i++)
    {
        load(product, list_nth_int(reached, i));
        add_arcs(product, state);
        for (int j = product->first_arc[product->now->own];
             j < product->first_arc[product->now->own + 1] && within_limits(product); j++)
            if (nfa->arcs[j].class > GS_HERE_CLASS(nfa))
                reached = take_lookaround(product, &nfa->arcs[j], reached);
    }
    list_free(reached);
}

/*
 * Trackers split the pattern's leading loop into several states, but an engine that starts in the
 * middle of a row needs one that is always active (see determinize.c).  So we add one that supposes
 * the worst of the text before it: every negative tracker, and of the positive ones only their own
 * loops.  It finds no match that the others do not.
 */
static void
add_forgetful_loop(Product *product)
{
    int loop = gs_nfa_leading_loop(product->nfa);

    if (loop == GS_NFA_MATCH || product->nmembers == 0)
        return;
    memset(product->next, 0, product->state_size);
    for (int i = 0; i < product->nmembers; i++)
    {
        const Member *member = &product->members[i];
        int state = i - member->base;

        if (member->is_negative && member->is_tracker && state != GS_NFA_START)
            gs_states_add(product->next->members, i);
        else if (state == GS_NFA_START)
        {
            int own_loop =
                member->base + gs_nfa_leading_loop(product->lookarounds[member->lookaround].nfa);

            if (product->members[own_loop].is_tracker)
                gs_states_add(product->next->members, own_loop);
        }
    }
    loop = intern(product, loop);
    gs_nfa_add_arc(product->result, GS_NFA_START, GS_ANY_CLASS, loop);
    gs_nfa_add_arc(product->result, loop, GS_ANY_CLASS, loop);
}

static GsNfa *
build_product(GsNfa *nfa, const GsLookaround *lookarounds, int count, size_t *work)
{
    Product product = {.nfa = nfa,
                       .first_arc = gs_nfa_index(nfa),
                       .lookarounds = lookarounds,
                       .result = gs_nfa_create(nfa->map, 0),
                       .work = work};

    if (lookarounds && !find_members(&product, count))
        return NULL;
    product.nwords = (int) gs_divide_up(product.nmembers, GS_STATES_PER_WORD);
    product.state_size = offsetof(State, members) + sizeof(GsStateWord) * product.nwords;
    product.states = gs_interner_create(product.state_size);
    product.now = palloc(product.state_size);
    product.next = palloc0(product.state_size);
    product.interned = palloc(product.state_size);
    if (!find_useful_members(&product))
        return NULL;

    /* The first two states to be interned are the result's match and its start. */
    intern(&product, GS_NFA_MATCH);
    for (int i = 0; i < product.nmembers; i++)
        if (i == product.members[i].base + GS_NFA_START)
            gs_states_add(product.next->members, i);
    intern(&product, GS_NFA_START);
    add_forgetful_loop(&product);
    for (int state = GS_NFA_START; state < product.states->count && within_limits(&product);
         state++)
        expand(&product, state);
    product.result->nstates = product.states->count;
    return within_limits(&product) ? gs_nfa_reduce(product.result) : NULL;
}

/* Works in a memory context of its own, and keeps only the result. */
static GsNfa *
remove_lookarounds(GsNfa *nfa, const GsLookaround *lookarounds, int count, size_t *work)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr lookaround", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    GsNfa *result = build_product(nfa, lookarounds, count, work);

    MemoryContextSwitchTo(caller);
    result = result ? gs_nfa_copy(result) : NULL;
    MemoryContextDelete(context);
    return result;
}

GsNfa *
gs_resolve_lookarounds(GsNfa *nfa, const GsLookaround *lookarounds, int count)
{
    GsLookaround *resolved = palloc(sizeof(GsLookaround) * count);
    size_t work = 0;

    for (int i = 0; i < count; i++)
    {
        resolved[i] = lookarounds[i];
        resolved[i].nfa = remove_lookarounds(lookarounds[i].nfa, resolved, i, &work);
        if (!resolved[i].nfa)
            return NULL;
    }
    return remove_lookarounds(nfa, resolved, count, &work);
}

GsNfa *
gs_ignore_lookarounds(GsNfa *nfa)
{
    return remove_lookarounds(nfa, NULL, 0, &(size_t){0});
}
