/* Groups a node's terms by subject, compiles them, and reads their answers from a result. */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "executor/input.h"
#include "expression/cost.h"
#include "expression/hazard.h"
#include "expression/number.h"

static GsInput *
find_input(List *inputs, const GsTerm *term)
{
    ListCell *cell;

    foreach(cell, inputs)
    {
        GsInput *input = lfirst(cell);

        if (gs_term_has_predicate(term) && gs_term_has_predicate(&input->terms[0].term) &&
            equal(input->subject, term->subject))
            return input;
    }
    return NULL;
}

List *
gs_inputs_create(List *terms, PlanState *parent)
{
    List *inputs = NIL;

    for (int i = 0; i < list_length(terms); i++)
    {
        const GsOccurrence *term = list_nth(terms, i);
        GsTermState state = {term->term, .number = i, .chain = term->chain};

        state.operand = ExecInitExpr(state.term.operand, parent);
        state.option = ExecInitExpr(state.term.option, parent);

        GsInput *input = find_input(inputs, &state.term);

        if (!input)
        {
            input = palloc0(sizeof(GsInput));
            input->subject = state.term.subject;
            input->subject_state = ExecInitExpr(input->subject, parent);
            input->terms = palloc(sizeof(GsTermState) * (list_length(terms) - i));
            for (int side = 0; side < GS_SIDES; side++)
                input->runners[side] = gs_runner_create();
            input->is_guarded = gs_term_has_predicate(&state.term);
            inputs = lappend(inputs, input);
        }
        input->is_guarded &= term->reach < 1 && state.operand;
        state.input = input;
        state.expected_count =
            gs_term_has_predicate(&state.term) ? gs_expected_count(&state.term) : 1;
        input->terms[input->nterms++] = state;
    }
    return inputs;
}

/* A Gather evaluates the InitPlans that its workers read before it starts them. */
static bool
is_ready_below_gather(Expr *expression)
{
    return !expression || IsA(expression, Param) ||
           gs_expression_hazard(NULL, expression) == GS_HARMLESS;
}

bool
gs_input_may_bind_early(const GsInput *input)
{
    for (const GsTermState *state = input->terms; state < input->terms + input->nterms; state++)
        if ((state->rules && !state->rules->may_bind_early(state->rules)) ||
            !is_ready_below_gather(state->term.operand) ||
            !is_ready_below_gather(state->term.option))
            return false;
    return true;
}

static bool
has_executor_parameter(Node *node, void *unused)
{
    if (node && IsA(node, Param))
        return ((Param *) node)->paramkind == PARAM_EXEC;
    return expression_tree_walker(node, has_executor_parameter, unused);
}

/* A stable function keeps its value through one scan, but not from one scan to the next. */
static bool
may_change(Node *expression)
{
    return has_executor_parameter(expression, NULL) || contain_mutable_functions(expression);
}

bool
gs_input_may_change(const GsInput *input)
{
    for (const GsTermState *state = input->terms; state < input->terms + input->nterms; state++)
        if (!state->term.operand || may_change((Node *) state->term.operand) ||
            may_change((Node *) state->term.option))
            return true;
    return false;
}

static NullableDatum
evaluate(ExprState *expression, ExprContext *context)
{
    NullableDatum result = {.isnull = true};

    if (expression)
        result.value = ExecEvalExpr(expression, context, &result.isnull);
    return result;
}

/* A parameter's value may be freed while the node still needs it. */
static NullableDatum
evaluate_copy(ExprState *expression, ExprContext *context)
{
    NullableDatum result = evaluate(expression, context);

    if (!result.isnull)
        result.value = PointerGetDatum(PG_DETOAST_DATUM_COPY(result.value));
    return result;
}

static void
bind_rounding(GsInput *input, ExprContext *context)
{
    const GsTermState *state = &input->terms[0];
    NullableDatum scale = evaluate(state->operand, context);
    NullableDatum ansi = evaluate(state->option, context);

    input->is_always_null = scale.isnull || ansi.isnull;
    input->is_ansi = DatumGetBool(ansi.value);
    input->work.kind = GS_JOB_ROUND;
    input->work.rounding =
        gs_rounding(state->term.number_type, DatumGetInt32(scale.value), state->term.half_even);
}

static void
bind_split(GsInput *input, ExprContext *context)
{
    const GsTermState *state = &input->terms[0];
    NullableDatum delimiter = evaluate(state->operand, context);
    NullableDatum number = evaluate(state->option, context);

    input->is_always_null = delimiter.isnull || (state->option && number.isnull);
    input->split_number = DatumGetInt32(number.value);
    input->token = input->is_always_null
                       ? NULL
                       : gs_split_token(state->term.split, DatumGetTextPP(delimiter.value),
                                        state->term.predicate.collation);
    input->work.kind = GS_JOB_DELIMIT;
    input->work.delimiter = input->token ? input->token->delimiter : (GsDelimiter){0};
}

static void
bind_predicates(GsInput *input, ExprContext *context)
{
    GsGroup *groups = palloc(sizeof(GsGroup) * input->nterms);

    for (int i = 0; i < input->nterms; i++)
    {
        GsTermState *state = &input->terms[i];
        NullableDatum patterns = evaluate_copy(state->operand, context);
        NullableDatum option = evaluate_copy(state->option, context);

        state->bound = state->rules ? state->rules->bind(state->rules)
                                    : gs_bind_predicate(&state->term.predicate, patterns, option);
        state->bound.predicate.folding = state->bound.group.folding = state->term.predicate.folding;
        groups[i] = state->bound.group;
        groups[i].chain = state->chain;
    }
    input->matcher = gs_matcher_compile(groups, input->nterms);
    input->blank_result = palloc0(sizeof(uint32) * gs_matcher_words(input->matcher));
    input->work.kind = GS_JOB_MATCH;
    input->work.program = gs_matcher_program(input->matcher);
}

bool
gs_input_bind(GsInput *input, ExprContext *context)
{
    bool extracts = false;

    input->work.version++;
    if (input->terms[0].term.kind == GS_TERM_ROUNDING)
        bind_rounding(input, context);
    else if (input->terms[0].term.kind == GS_TERM_SPLIT)
        bind_split(input, context);
    else
        bind_predicates(input, context);
    for (int i = 0; i < input->nterms; i++)
        extracts |= input->terms[i].term.kind == GS_TERM_EXTRACTION;
    return extracts || input->is_guarded || !input->matcher || input->matcher->may_recheck;
}

/* A NULL takes the place of an empty row, and its result is never read. */
void
gs_input_add_unusual(GsInput *input, int side, Datum value, bool is_null)
{
    if (is_null)
    {
        gs_runner_append_text(input->runners[side], "", 0);
        return;
    }

    if (input->is_guarded)
    {
        gs_input_defer(input, side);
        return;
    }

    struct varlena *plain = PG_DETOAST_DATUM(value);

    gs_input_add(input, side, PointerGetDatum(plain), false);
    pfree(plain);
}

void
gs_input_add_number(GsInput *input, int side, Datum value, bool is_null)
{
    GsRunner *runner = input->runners[side];

    switch (input->work.rounding.type)
    {
#define STORE(type, from_datum)                                                                    \
    *(type *) gs_runner_append_number(runner, sizeof(type)) = is_null ? 0 : from_datum(value);     \
    break
        case GS_INT16:
            STORE(int16, DatumGetInt16);
        case GS_INT32:
            STORE(int32, DatumGetInt32);
        case GS_INT64:
            STORE(int64, DatumGetInt64);
        case GS_FLOAT32:
            STORE(float4, DatumGetFloat4);
        default:
            STORE(float8, DatumGetFloat8);
#undef STORE
    }
}

void
gs_input_take_results(GsInput *input, int side)
{
    const GsRunner *runner = input->runners[side];
    const uint8 *is_present = gs_runner_presence(runner);
    uint8 *states = input->results[side].states;

    input->results[side] =
        (GsResults){gs_runner_results(runner),
                    input->work.program ? input->work.program->row_bits : 0, states, runner};
    for (uint32 row = 0; is_present && row < runner->column.rows; row++)
        states[row] = states[row] == 0 && !is_present[row] ? GS_ROW_BLANK : states[row];
}

static int64
integer_at(GsNumberType type, const void *numbers, uint32 row)
{
    if (type == GS_INT64)
        return ((const int64 *) numbers)[row];
    return type == GS_INT32 ? ((const int32 *) numbers)[row] : ((const int16 *) numbers)[row];
}

/*
 * Returns whether it needs a recheck: for a float that the quick path could not decide, or an
 * overflow that must raise.
 */
static bool
read_rounded(const GsInput *input, const GsRunner *runner, uint32 row, Datum *value)
{
    const GsRounding *rounding = &input->work.rounding;
    const void *results = gs_runner_results(runner);

    if (rounding->type == GS_FLOAT64)
    {
        *value = Float8GetDatum(((const float8 *) results)[row]);
        return isnan(((const float8 *) results)[row]);
    }
    if (rounding->type == GS_FLOAT32)
    {
        *value = Float4GetDatum(((const float4 *) results)[row]);
        return isnan(((const float4 *) results)[row]);
    }
    *value = gs_wrapped_datum(rounding->type, integer_at(rounding->type, results, row));
    return input->is_ansi &&
           !gs_round_fits(rounding, integer_at(rounding->type, runner->column.text, row));
}

static bool
read_split(const GsInput *input, const GsRunner *runner, uint32 row, Datum *value)
{
    if (!input->token)
        return true;

    uint64 start = gs_column_row_start(&runner->column, row);
    GsHaystack haystack = {(char *) runner->column.text + start,
                           gs_column_row_start(&runner->column, row + 1) - 1 - start,
                           gs_runner_results(runner), start};

    *value = gs_split(input->terms[0].term.split, input->token, &haystack, input->split_number);
    return false;
}

static bool
store_recheck(Datum *values, int term, bool needs_recheck)
{
    values[GS_RECHECK_COLUMN(term)] = BoolGetDatum(needs_recheck);
    return needs_recheck;
}

bool
gs_input_answer(const GsInput *input, const GsResults *results, uint32 row, Datum *values,
                bool *nulls)
{
    bool is_null = results->states[row] == GS_ROW_NULL;
    bool is_deferred = results->states[row] == GS_ROW_DEFERRED;
    bool is_unread = results->states[row] == GS_ROW_UNREAD || is_deferred;
    bool any_recheck = false;

    if (!input->matcher)
    {
        int column = GS_VALUE_COLUMN(input->terms[0].number);

        nulls[column] = is_null || input->is_always_null;
        return store_recheck(values, input->terms[0].number,
                             !nulls[column] &&
                                 (input->work.kind == GS_JOB_ROUND ? read_rounded : read_split)(
                                     input, results->runner, row, &values[column]));
    }

    GsRowResult result = results->states[row] == 0
                             ? (GsRowResult){results->words, (uint64) row * results->row_bits}
                             : (GsRowResult){input->blank_result};

    for (int i = 0; i < input->nterms; i++)
    {
        const GsTermState *state = &input->terms[i];

        if (store_recheck(values, state->number,
                          is_unread ||
                              (!is_null && gs_matcher_needs_recheck(input->matcher, i, result))))
        {
            any_recheck = true;
            continue;
        }

        NullableDatum answer =
            is_null ? gs_answer_for_null(&state->bound)
                    : gs_answer(&state->bound, &input->matcher->placements[i], result);

        if (state->term.kind == GS_TERM_EXTRACTION)
        {
            any_recheck |=
                store_recheck(values, state->number, !answer.isnull && DatumGetBool(answer.value));
            answer.isnull = true;
        }
        values[GS_VALUE_COLUMN(state->number)] = answer.value;
        nulls[GS_VALUE_COLUMN(state->number)] = answer.isnull;
    }
    return any_recheck && !is_deferred;
}
