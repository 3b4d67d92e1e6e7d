/*
 * Picks the rows for which a warp runs a panel's steps.
 *
 * Most rows of a search match nothing, and their results are blank.  Interpreting the steps for
 * those would take as long as the matching did.  So where the steps are known to drop such rows, or
 * to treat them all alike, a warp first reads the results of many rows.  It then runs the other
 * rows 32 at a time, with no lane idle, and one blank row in place of all that it has met.  Where
 * a result is one bit, the rows that have it are all alike as well.
 */
#ifndef GS_PANEL_PICKS_CUH
#define GS_PANEL_PICKS_CUH

#include <algorithm>

#include "cells.cuh"
#include "engine/job.h"
#include "engine/steps.h"

namespace gpustr
{

/* What the results of one column's program say about a row, before any step has run. */
struct Shortcut
{
    uint32_t column;
    bool drops_blanks;
    bool follows_results; /* rows with the same results add the same to the same cell */
    bool has_one_answer;  /* a result is a single bit, which asks for no recheck */
};

inline bool
reads_results(const GsStep &step)
{
    return step.kind == GS_STEP_BITS || step.kind == GS_STEP_RANK;
}

/* Whether the step reads nothing but this column's results, and leaves no blank row undecided. */
inline bool
follows_results(const GsStep &step, uint32_t column)
{
    switch (step.kind)
    {
        case GS_STEP_BITS:
        case GS_STEP_RANK:
            return step.column == column;
        case GS_STEP_CONSTANT:
            return step.a != GS_VALUE_UNDECIDED;
        case GS_STEP_NOT:
        case GS_STEP_IS_NULL:
        case GS_STEP_LOOKUP:
        case GS_STEP_COMPARE:
        case GS_STEP_AND:
        case GS_STEP_OR:
        case GS_STEP_COALESCE:
        case GS_STEP_SELECT:
        case GS_STEP_FILTER:
        case GS_STEP_OUTPUT:
            return true;
        default:
            return false;
    }
}

inline Shortcut
find_shortcut(const GsPanel &panel)
{
    const GsStep *steps = gs_panel_steps(&panel);
    const GsStep *end = steps + panel.nsteps;
    const GsStep *test = std::find_if(steps, end, reads_results);

    if (test == end || gs_panel_program(&panel, test->column)->row_bits > GS_DENSE_BITS_MAX)
        return Shortcut{};

    const uint32_t *undecided = panel.columns[test->column].undecided_bits;
    bool may_recheck = undecided[0] != GS_NO_BIT || undecided[1] != GS_NO_BIT ||
                       std::any_of(test, end,
                                   [](const GsStep &step) {
                                       return reads_results(step) &&
                                              static_cast<uint32_t>(step.value) != GS_NO_BIT;
                                   });

    /* A weighted row multiplies its value, which for floats differs from adding it repeatedly. */
    bool sums_floats =
        std::any_of(panel.accumulators, panel.accumulators + panel.naccumulators,
                    [](const GsAccumulator &one) { return one.kind == GS_SUM_FLOATS; });

    return Shortcut{test->column,
                    test == steps && test + 1 < end && test->kind == GS_STEP_BITS && test->b > 0 &&
                        test[1].kind == GS_STEP_FILTER,
                    panel.sink == GS_SINK_CELLS && !sums_floats &&
                        std::all_of(steps, end,
                                    [&](const GsStep &step)
                                    { return follows_results(step, test->column); }),
                    gs_panel_program(&panel, test->column)->row_bits == 1 && !may_recheck};
}

/* A lane's row in one round of its warp. */
struct Pick
{
    uint32_t row;
    bool has_row;
    uint32_t weight; /* the rows that it stands for; the same in all lanes */
};

/* All lanes of a warp must take part in every call. */
class RowPicker
{
public:
    /* The warp's rows are those from "first" up to "end". */
    __device__ RowPicker(Shortcut shortcut, const GsView &view, const GsRowSpan &span,
                         uint32_t first, uint32_t end)
        : view_(view), next_(first), end_(end)
    {
        /*
         * Labels have their results by label and not by row.  And a tally cannot stand for rows
         * that may be dead or not all-visible, since each of those has to be checked.
         */
        bool has_row_results = view.kind != GS_IMAGE_LABELS;

        tallies_ = has_row_results && shortcut.follows_results && span.is_all_visible != 0 &&
                   span.skips_offset == 0;
        tallies_ones_ = tallies_ && shortcut.has_one_answer;
        surveys_ = tallies_ || (has_row_results && shortcut.drops_blanks);
    }

    /* False once the warp has no rows left. */
    __device__ bool next(Pick &pick)
    {
        if (!surveys_)
        {
            pick = Pick{next_ + lane(), next_ + lane() < end_, 1};
            next_ += kWarpSize;
            return next_ - kWarpSize < end_;
        }
        while (taken_ >= found_ && next_ < end_)
            survey();
        if (taken_ >= found_)
            return blanks_.take(pick) || ones_.take(pick);
        pick = find(taken_ + lane());
        taken_ += kWarpSize;
        return true;
    }

private:
    /* The rows with some result that a lane has met. */
    struct Tally
    {
        uint32_t count = 0;
        uint32_t example = 0;

        /* Bit i of the mask is for row "first" + i. */
        __device__ void add(uint32_t mask, uint32_t first)
        {
            count += __popc(mask);
            example = mask != 0 ? first + gs_lowest_bit(mask) : example;
        }

        /* Picks one row for those of the whole warp.  False if there are none. */
        __device__ bool take(Pick &pick)
        {
            uint32_t lanes = __ballot_sync(kAllLanes, count != 0);
            uint32_t total = __shfl_sync(kAllLanes, running_sum(count), kWarpSize - 1);

            pick = Pick{example, count != 0 && (lanes & lanes_below()) == 0, total};
            count = 0;
            return lanes != 0;
        }
    };

    __device__ static uint32_t lane()
    {
        return threadIdx.x % kWarpSize;
    }

    /* Of the values of this lane and those below it. */
    __device__ static uint32_t running_sum(uint32_t value)
    {
        for (uint32_t distance = 1; distance < kWarpSize; distance *= 2)
        {
            uint32_t lower = __shfl_up_sync(kAllLanes, value, distance);

            value += lane() >= distance ? lower : 0;
        }
        return value;
    }

    /* Looks at up to 32 groups of rows.  Lane n keeps a mask of the rows to run in group n. */
    __device__ void survey()
    {
        const bool has_states = view_.tids != nullptr || view_.flags != nullptr;

        mask_ = view_.row_bits == 1 && !has_states && next_ % kWarpSize == 0
                    ? survey_by_words()
                    : survey_by_rows(has_states);
        surveyed_ = next_;
        next_ += kWarpSize * kWarpSize;
        through_ = running_sum(__popc(mask_));
        found_ = __shfl_sync(kAllLanes, through_, kWarpSize - 1);
        taken_ = 0;
    }

    /* With one bit for each row, a word of the results is already a group's mask. */
    __device__ uint32_t survey_by_words()
    {
        const uint32_t first = next_ + lane() * kWarpSize;

        if (first >= end_)
            return 0;

        const uint32_t rows = kAllLanes >> (kWarpSize - min(end_ - first, kWarpSize));
        const uint32_t ones = view_.results[first / kWarpSize] & rows;

        blanks_.add(tallies_ ? rows & ~ones : 0, first);
        ones_.add(tallies_ones_ ? ones : 0, first);
        return tallies_ones_ ? 0 : ones;
    }

    /* A ballot after each load would serialise the loads, so a lane first loads several groups. */
    __device__ uint32_t survey_by_rows(bool has_states)
    {
        constexpr uint32_t kLoads = 8;
        const uint32_t *results = view_.results;
        const uint32_t row_bits = view_.row_bits;
        const uint32_t last_word = row_bits > 32 ? 1 : 0;
        uint32_t mine = 0;

        for (uint32_t group = 0; group < kWarpSize && next_ + group * kWarpSize < end_;
             group += kLoads)
        {
            const uint32_t first = next_ + group * kWarpSize + lane();
            uint32_t words[kLoads];

#pragma unroll
            for (uint32_t i = 0; i < kLoads; i++)
            {
                const uint64_t bit = uint64_t{min(first + i * kWarpSize, end_ - 1)} * row_bits;

                words[i] =
                    (results[bit / 32] >> (bit % 32)) | results[bit / 32 + last_word] * last_word;
            }
#pragma unroll
            for (uint32_t i = 0; i < kLoads; i++)
            {
                const uint32_t row = first + i * kWarpSize;
                const bool has_bits = words[i] << (32 - min(row_bits, 32U)) != 0;
                const bool is_plain =
                    row < end_ && (!has_states || gs_view_state(&view_, row) == GS_VALUE_KNOWN);
                const bool is_blank = is_plain && !has_bits;
                const bool is_one = is_plain && has_bits && tallies_ones_;
                const uint32_t mask = __ballot_sync(kAllLanes, row < end_ && !is_blank && !is_one);

                blanks_.add(is_blank && tallies_ ? 1 : 0, row);
                ones_.add(is_one ? 1 : 0, row);
                mine = lane() == group + i ? mask : mine;
            }
        }
        return mine;
    }

    /* The row that has this number among those of the last survey that are to be run. */
    __device__ Pick find(uint32_t number) const
    {
        uint32_t group = 0;

        for (uint32_t step = kWarpSize / 2; step > 0; step /= 2)
            group += __shfl_sync(kAllLanes, through_, group + step - 1) <= number ? step : 0;

        uint32_t mask = __shfl_sync(kAllLanes, mask_, group);
        uint32_t before = __shfl_sync(kAllLanes, through_, group) - __popc(mask);

        if (number >= found_)
            return Pick{0, false, 1};
        return Pick{surveyed_ + group * kWarpSize + __fns(mask, 0, number - before + 1), true, 1};
    }

    const GsView &view_;
    uint32_t next_;
    uint32_t end_;
    bool surveys_;
    bool tallies_;
    bool tallies_ones_;
    Tally blanks_;
    Tally ones_;

    /* Of the last survey. */
    uint32_t surveyed_ = 0; /* its first row */
    uint32_t mask_ = 0;
    uint32_t through_ = 0; /* the rows to run in the masks of this lane and those below */
    uint32_t found_ = 0;
    uint32_t taken_ = 0;
};

} // namespace gpustr

#endif
