/*
 * Runs a panel's steps, with a thread for each row, once the patterns have their results.
 *
 * Steps do not branch, so the lanes of a warp are always at the same one, and interpreting it costs
 * the warp no more than it would one thread.  Lanes that a filter drops wait for the others, and
 * then the whole warp gives its rows to the output (cells.cuh).  Rows that matched nothing mostly
 * need no steps at all (panel_picks.cuh).
 *
 * Spans need far more registers and code than other steps, so the kernel is compiled both with and
 * without them.
 */
#include <algorithm>

#include "panel_picks.cuh"
#include "panel_spans.cuh"

namespace gpustr
{
namespace
{

constexpr int kBlockSize = 512;
constexpr int kBlocksPerMultiprocessor = 2;

/*
 * Each block ends by merging its cells into the card's, so fewer blocks mean less merging.  More of
 * them let urgent work in sooner.
 */
constexpr int kWaves = 4;
constexpr uint64_t kRowsPerBlockMax = 32768;

/* Where most rows need no steps, a block of that size would do little but begin and end. */
constexpr uint64_t kSurveyedRowsPerBlockMax = 262144;

/* With the views, this fits the 48 kB of shared memory that a block gets without opting in. */
constexpr uint64_t kBlockCellsBytes = uint64_t{40} << 10;

/*
 * An array that is indexed at run time cannot stay in registers.  So the top value is kept apart,
 * and the states of those below it share one word.
 */
class Stack
{
public:
    __device__ explicit Stack(int64_t (&below)[GS_PANEL_STACK_MAX]) : below_(below)
    {
    }

    __device__ GsValue &top()
    {
        return top_;
    }

    __device__ void push(GsValue value)
    {
        below_[depth_++] = top_.bits;
        states_ = states_ << kStateBits | top_.state;
        top_ = value;
    }

    __device__ GsValue pop()
    {
        GsValue value = top_;

        __builtin_assume(depth_ > 0); /* the panel is valid */
        top_ = gs_value(below_[--depth_], states_ % (1 << kStateBits));
        states_ >>= kStateBits;
        return value;
    }

private:
    static constexpr int kStateBits = 2;
    static_assert(GS_PANEL_STACK_MAX * kStateBits <= 32, "the states fit a word");

    int64_t *below_;
    GsValue top_{};
    uint32_t states_ = 0;
    uint32_t depth_ = 0;
};

/* What the steps give for a row.  The outputs follow a spare word, so as to make a cell's head. */
struct Outcome
{
    int64_t *head;
    uint64_t nulls; /* a bit for each output */
    uint32_t flags;

    __device__ int64_t *outputs() const
    {
        return head + 1;
    }
};

/* A step of which gs_step_has_span is true. */
__device__ GsValue
run_span_step(const PanelOutput &output, const GsView *views, const GsStep *step, uint32_t row,
              GsValue x, RowStrings &strings)
{
    const GsView &view = views[step->column];

    if (step->kind == GS_STEP_SPAN)
        x.state = gs_state_of_span(&view, row, x);
    if (x.state != GS_VALUE_KNOWN)
        return x;
    if (step->kind == GS_STEP_SPAN)
        return strings.span(views, step->column, row);
    return step->kind == GS_STEP_OUTPUT_TEXT ? key_of_text(output, step, view, x.bits)
                                             : gs_step_of_span(output.panel, step, &view, x.bits);
}

/* False if the row is dropped. */
template <bool kHasSpans>
__device__ bool
run_steps(const PanelOutput &output, const GsView *views, uint32_t row, Outcome &outcome)
{
    const GsPanel *panel = output.panel;
    int64_t below[GS_PANEL_STACK_MAX];
    Stack stack(below);
    GsValue registers[GS_PANEL_REGISTERS];
    RowStrings strings;
    uint32_t nregisters = 0;
    uint32_t noutputs = 0;

    for (const GsStep *next = gs_panel_steps(panel), *end = next + panel->nsteps; next < end;
         next++)
    {
        const GsStep step = *next;

        if (kHasSpans && gs_step_has_span(step.kind))
        {
            stack.top() = run_span_step(output, views, next, row, stack.top(), strings);
            if (step.kind != GS_STEP_OUTPUT_TEXT)
                continue;
        }
        if (step.kind == GS_STEP_CONSTANT)
            stack.push(gs_value(step.value, step.a));
        else if (kHasSpans && step.kind == GS_STEP_RECALL)
            stack.push(registers[step.a]);
        else if (kHasSpans && step.kind == GS_STEP_KEEP)
            registers[nregisters++] = stack.top();
        else if (step.kind < GS_STEP_NOT)
            stack.push(gs_step_read(panel, &step, &views[step.column], row));
        else if (step.kind < GS_STEP_COMPARE)
            stack.top() = gs_step_unary(panel, &step, stack.top());
        else if (step.kind <= GS_STEP_SELECT)
        {
            GsValue last = stack.pop();

            if (step.kind == GS_STEP_SELECT)
            {
                GsValue y = stack.pop();

                stack.top() = gs_step_select(stack.top(), y, last);
            }
            else
                stack.top() = gs_step_binary(&step, stack.top(), last);
        }
        else if (step.kind == GS_STEP_FILTER)
        {
            if (!gs_step_filter(stack.pop(), &outcome.flags))
                return false;
        }
        else
        {
            GsValue x = step.kind != GS_STEP_OUTPUT_STRING
                            ? stack.pop()
                            : gs_step_read(panel, &step, &views[step.column], row);

            outcome.nulls |= static_cast<uint64_t>(x.state == GS_VALUE_NULL) << noutputs;
            outcome.outputs()[noutputs++] = gs_step_output(panel->sink, x, &outcome.flags);
        }
    }
    __builtin_assume(noutputs >= panel->nkeys);
    return true;
}

/* Null after an overflow. */
__device__ int64_t *
cell_of(const PanelOutput &output, const BlockCells &cells, const GsView *views,
        const Outcome &outcome)
{
    const GsPanel *panel = output.panel;

    outcome.head[0] = static_cast<int64_t>(outcome.nulls % (1U << panel->nkeys));
    for (uint32_t keys = panel->string_keys & ~outcome.nulls; keys != 0; keys &= keys - 1)
    {
        int64_t &key = outcome.outputs()[gs_lowest_bit(keys)];

        key = string_key(output, views, key);
        if (key == kNoPlace)
        {
            note_overflow(output, GS_CELLS_OVERFLOW);
            return nullptr;
        }
    }
    return cells.find(outcome.head);
}

/* Every lane must call this.  "cell" is null in those that have nothing to add. */
__device__ void
accumulate(const GsPanel *panel, int64_t *cell, const Outcome &outcome, uint32_t weight)
{
    const Peers peers(cell);

    for (uint32_t i = 0; i < panel->naccumulators; i++)
    {
        const GsAccumulator accumulator = panel->accumulators[i];
        const uint32_t kind = accumulator.kind;
        bool is_null = cell == nullptr || (outcome.nulls >> accumulator.output & 1) != 0;
        int64_t value = 0;

        if (kind == GS_COUNT_VALUES)
            value = peers.count(!is_null);
        else
        {
            int64_t bits = is_null ? 0 : outcome.outputs()[accumulator.output];

            value = peers.merge(kind, gs_accumulator_of(kind, bits, is_null));
        }
        if (weight > 1 && kind != GS_MINIMUM && kind != GS_MAXIMUM)
            value = static_cast<int64_t>(static_cast<uint64_t>(value) * weight);
        if (peers.is_leader())
            merge_into(kind, cell + 1 + panel->nkeys + i, value);
    }
}

/* Every lane must call this. */
template <bool kHasSpans>
__device__ void
run_rows(const PanelOutput &output, const BlockCells &cells, const Part &part, const GsView *views,
         Pick pick)
{
    const uint32_t row = pick.row;
    const GsPanel *panel = output.panel;
    const GsView *tids = &views[panel->ncolumns];
    int64_t head[1 + GS_PANEL_OUTPUTS_MAX];
    Outcome outcome{head, 0, 0};
    bool is_top = panel->sink == GS_SINK_TOP;
    bool is_kept = pick.has_row && !gs_span_skips(&part.span, output.buffer, row) &&
                   run_steps<kHasSpans>(output, views, row, outcome) &&
                   (!is_top || gs_is_within_bound(&output.job, outcome.outputs(), panel->nkeys,
                                                  outcome.flags));

    if (!__any_sync(kAllLanes, is_kept))
        return;
    if (is_kept)
        outcome.flags |= gs_span_visibility(&part.span, output.buffer, tids, row);

    bool is_listed = is_kept && (is_top || outcome.flags != 0);
    const GsListedRow listed{is_listed ? gs_view_tid(tids, row) : 0, row,
                             static_cast<uint16_t>(part.number),
                             static_cast<uint16_t>(outcome.flags)};

    list_rows(output, is_listed, listed, outcome.outputs());
    if (!is_top)
        accumulate(panel, is_kept && !is_listed ? cell_of(output, cells, views, outcome) : nullptr,
                   outcome, pick.weight);
}

__device__ const Part &
part_of_block(const Parts &parts)
{
    const Part *part = parts.list;

    for (uint32_t count = parts.count; count > 1; count -= count / 2)
        if (part[count / 2].first_block <= blockIdx.x)
            part += count / 2;
    return *part;
}

template <bool kHasSpans>
__global__ void
__launch_bounds__(kBlockSize, kBlocksPerMultiprocessor)
    run_panel_rows(const __grid_constant__ PanelOutput output, const Parts parts,
                   const Shortcut shortcut, uint32_t block_cells)
{
    extern __shared__ unsigned long long cells_memory[];
    __shared__ uint32_t cells_count;
    __shared__ GsView views[GS_PANEL_COLUMNS_MAX + 1];
    __shared__ Part part;
    const BlockCells cells(output, cells_memory, block_cells, &cells_count);

    if (threadIdx.x <= output.panel->ncolumns)
    {
        const Part &mine = part_of_block(parts);

        views[threadIdx.x] = mine.views[threadIdx.x];
        if (threadIdx.x == 0)
            part = mine;
    }

    /* After an overflow all the output is void, so blocks that have not begun do nothing. */
    if (__syncthreads_or(threadIdx.x == 0 && fresh(&output.counts->overflows) != 0) != 0)
        return;

    uint32_t share = parts.rows_per_block / (kBlockSize / kWarpSize);
    uint32_t first = part.span.first + (blockIdx.x - part.first_block) * parts.rows_per_block +
                     threadIdx.x / kWarpSize * share;
    RowPicker picker(shortcut, views[shortcut.column], part.span, first,
                     min(first + share, part.span.end));

    for (Pick pick{}; picker.next(pick);)
        run_rows<kHasSpans>(output, cells, part, views, pick);
    __syncthreads();
    cells.flush();
}

/* As many as fit, or as the job can have. */
uint32_t
block_cells_for(const GsPanel &panel, const PanelOutput &output)
{
    uint32_t capacity = 1;

    if (panel.sink != GS_SINK_CELLS)
        return 0;
    while (capacity < output.cells.limit &&
           BlockCells::size(&panel, 2 * capacity) <= kBlockCellsBytes)
        capacity *= 2;
    return capacity;
}

/*
 * Whether the panel needs the larger kernel.  Only that one has GS_STEP_KEEP and GS_STEP_RECALL,
 * which the compiler emits only beside spans.
 */
bool
has_spans(const GsPanel &panel)
{
    const GsStep *steps = gs_panel_steps(&panel);

    return std::any_of(steps, steps + panel.nsteps,
                       [](const GsStep &step)
                       { return gs_step_has_span(step.kind) || step.kind == GS_STEP_KEEP; });
}

} // namespace

cudaError_t
plan_rows_per_block(const GsPanel &panel, uint64_t rows, uint32_t *rows_per_block)
{
    int multiprocessors = 0;

    GS_TRY(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));

    const Shortcut shortcut = find_shortcut(panel);
    bool surveys = (shortcut.drops_blanks || shortcut.follows_results) && !has_spans(panel);
    uint64_t share = gs_divide_up(rows, kWaves * kBlocksPerMultiprocessor * multiprocessors);

    *rows_per_block = std::min(gs_align_up(share, kBlockSize),
                               surveys ? kSurveyedRowsPerBlockMax : kRowsPerBlockMax);
    return cudaSuccess;
}

cudaError_t
launch_panel_rows(const GsPanel &panel, const PanelOutput &output, const Parts &parts,
                  cudaStream_t stream)
{
    uint32_t block_cells = block_cells_for(panel, output);
    auto *kernel = has_spans(panel) ? run_panel_rows<true> : run_panel_rows<false>;

    kernel<<<parts.blocks, kBlockSize, BlockCells::size(&panel, block_cells), stream>>>(
        output, parts, find_shortcut(panel), block_cells);
    return cudaGetLastError();
}

} // namespace gpustr
