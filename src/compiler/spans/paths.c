/*
 * Each kind of node gets the steps that make the choice which PostgreSQL's cdissect makes there.
 * Most cuts of real patterns can fall in only one place.  Those need one small DFA, or none.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "compiler/spans/paths.h"
#include "compiler/spans/shape.h"
#include "engine/spans_format.h"

/* The paths that are a single step come first, in this order. */
#define UNDECIDED_PATH 0
#define NONE_PATH 1

typedef struct Compiler
{
    GsMoveTable *table;
    uint64 groups;
    GsSpanDfa *dfas; /* of each node, once it is needed */
    int nslots;
    StringInfoData way; /* the steps that lead to the current node */
    StringInfo steps;
    uint16 *paths;
} Compiler;

static void
append_step(StringInfo steps, GsSpanStep step)
{
    appendBinaryStringInfoNT(steps, (char *) &step, sizeof(step));
}

static bool
is_wanted(const Compiler *compiler, int group)
{
    return group > 0 && group < GS_SPAN_GROUPS && (compiler->groups >> group & 1) != 0;
}

static bool
holds_wanted(const Compiler *compiler, const GsRegexNode *node)
{
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    for (const GsRegexNode *child = node->child; child; child = child->sibling)
        if (holds_wanted(compiler, child))
            return true;
    return is_wanted(compiler, node->group);
}

static GsSpanDfa
dfa_of(Compiler *compiler, const GsRegexNode *node)
{
    GsSpanDfa *dfa = &compiler->dfas[node->number];

    if (dfa->first_row == 0)
        *dfa = gs_span_dfa(compiler->table, node->nfa);
    return *dfa;
}

/*
 * The step that divides a span between two nodes.  If no character that can start the tail can also
 * extend the head, only one cut is possible, and the tail needs no DFA.
 */
static GsSpanStep
cut_by_dfas(Compiler *compiler, const GsRegexNode *head, const GsRegexNode *tail)
{
    GsSpanDfa dfa = dfa_of(compiler, head);
    GsSpanStep step = {GS_CUT_ONLY, .slot = compiler->nslots++, .head = dfa.first_row};
    bool may_be_empty;
    const bool *starts_tail = gs_nfa_first_classes(tail->nfa, &may_be_empty);

    for (int class = 0; class < tail->nfa->map->nclasses; class ++)
        if (starts_tail[class] && dfa.extends_on[class])
        {
            step.kind = head->prefers_shortest ? GS_CUT_SHORTEST : GS_CUT_LONGEST;
            step.tail = dfa_of(compiler, tail).first_row;
            break;
        }
    return step;
}

static GsSpanStep
cut_between(Compiler *compiler, const GsRegexNode *head, const GsRegexNode *tail)
{
    int length = gs_nfa_length(head->nfa);

    if (length >= 0)
        return (GsSpanStep){GS_CUT_HEAD_BYTES, .slot = GS_SPAN_MEMO_SLOTS, .head = length};
    length = gs_nfa_length(tail->nfa);
    if (length >= 0)
        return (GsSpanStep){GS_CUT_TAIL_BYTES, .slot = GS_SPAN_MEMO_SLOTS, .tail = length};
    return cut_by_dfas(compiler, head, tail);
}

static void descend(Compiler *compiler, const GsRegexNode *node);

static void
descend_by(Compiler *compiler, GsSpanStep step, const GsRegexNode *node)
{
    int length = compiler->way.len;

    append_step(&compiler->way, step);
    descend(compiler, node);
    compiler->way.len = length;
}

static void
enter_concatenation(Compiler *compiler, const GsRegexNode *node)
{
    GsSpanStep step = cut_between(compiler, node->child, node->child->sibling);

    descend_by(compiler, step, node->child);
    step.keeps_tail = true;
    descend_by(compiler, step, node->child->sibling);
}

/* The last branch must match if no other does. */
static void
enter_alternation(Compiler *compiler, const GsRegexNode *node)
{
    const GsRegexNode *last_wanted = NULL;

    for (const GsRegexNode *branch = node->child; branch; branch = branch->sibling)
        last_wanted = holds_wanted(compiler, branch) ? branch : last_wanted;
    for (const GsRegexNode *branch = node->child; branch; branch = branch->sibling)
    {
        if (!branch->sibling)
        {
            descend(compiler, branch);
            break;
        }

        uint32 dfa = dfa_of(compiler, branch).first_row;

        descend_by(compiler, (GsSpanStep){GS_NEED_MATCH, .head = dfa}, branch);
        if (branch == last_wanted)
            break;
        append_step(&compiler->way, (GsSpanStep){GS_NEED_MISMATCH, .head = dfa});
    }
}

/*
 * The rounds follow the preference of what is repeated, and not that of the quantifier.  An empty
 * span has one round if that is greedy and can be empty, and otherwise none.
 */
static void
enter_repetition(Compiler *compiler, const GsRegexNode *node)
{
    const GsRegexNode *round = node->child;
    GsSpanStep step = {GS_NEED_MATCH_IF_EMPTY};

    if (!round->prefers_shortest && gs_nfa_depths(round->nfa)[GS_NFA_MATCH] == 0)
        step.head = dfa_of(compiler, round).first_row;
    if (node->max_rounds > 1)
    {
        append_step(&compiler->way, step);
        step = cut_by_dfas(compiler, round, node);
        step.keeps_tail = true;
        step.repeats = node->max_rounds;
    }
    descend_by(compiler, step, round);
}

static void
record_path(Compiler *compiler, int group)
{
    size_t first = compiler->steps->len / sizeof(GsSpanStep);

    compiler->paths[group] = first <= PG_UINT16_MAX ? first : UNDECIDED_PATH;
    if (first <= PG_UINT16_MAX)
    {
        appendBinaryStringInfoNT(compiler->steps, compiler->way.data, compiler->way.len);
        append_step(compiler->steps, (GsSpanStep){GS_PATH_FOUND});
    }
}

static void
descend(Compiler *compiler, const GsRegexNode *node)
{
    int length = compiler->way.len;
    const GsRegexNode *child = node->child;

    if (is_wanted(compiler, node->group))
        record_path(compiler, node->group);
    while (child && !holds_wanted(compiler, child))
        child = child->sibling;
    if (!child)
        return;
    switch (node->kind)
    {
        case GS_REGEX_PLAIN:
            descend(compiler, child);
            break;
        case GS_REGEX_CONCATENATION:
            enter_concatenation(compiler, node);
            break;
        case GS_REGEX_ALTERNATION:
            enter_alternation(compiler, node);
            break;
        case GS_REGEX_REPETITION:
            enter_repetition(compiler, node);
            break;
    }
    compiler->way.len = length;
}

/* A group that is not in the tree, as in (a){0}, takes no part in any match. */
void
gs_span_paths(GsMoveTable *table, uint64 groups, StringInfo steps, uint16 *paths)
{
    Compiler compiler = {table, groups, palloc0(sizeof(GsSpanDfa) * table->tree->nnodes),
                         .steps = steps, .paths = paths};

    append_step(steps, (GsSpanStep){GS_PATH_UNDECIDED});
    append_step(steps, (GsSpanStep){GS_PATH_NONE});
    for (int group = 0; group < GS_SPAN_GROUPS; group++)
        paths[group] = is_wanted(&compiler, group) ? NONE_PATH : UNDECIDED_PATH;
    initStringInfo(&compiler.way);
    descend(&compiler, table->tree->root);
}
