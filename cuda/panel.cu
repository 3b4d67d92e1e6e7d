/*
 * Runs a slice of a panel's job: each column's patterns over all the targets, and then the rows.
 * As many targets as the workspace has room for share each launch.  Scratch memory holds:
 *
 *     Overhead | the job's two tables | results and labels' keys | descriptions | for long rows |
 *     rows decoded for their spans | for coded images
 *
 * The first two last from slice to slice, and the rest is a group's.  The first three start as
 * zeros, so the usual job has one memset.  The host waits once at the slice's end, once for each
 * coded column, and as often as a verifier needs to.
 */
#include <algorithm>
#include <cassert>
#include <vector>

#include "codes.cuh"
#include "engine/sets.h"
#include "panel.cuh"

namespace gpustr
{
namespace
{

/* With more labels than this, each has few rows, so caching their keys would not pay. */
constexpr uint32_t kLabelKeysMax = 65536;

/* Pieces this close are uploaded together: copying the gap costs no more than another copy. */
constexpr uint64_t kGapBytesMax = uint64_t{128} << 10;

struct alignas(GS_JOB_ALIGN) Overhead
{
    OutputCounts counts;
    LaunchState state;
};

/* The bytes of a group's five areas, each a multiple of GS_JOB_ALIGN. */
struct Needs
{
    uint64_t zeroed;
    uint64_t descriptions;
    uint64_t long_rows;
    uint64_t decoded_rows;
    uint64_t coded; /* the least; all targets share it, and it takes what the others leave */

    uint64_t before_coded() const
    {
        return zeroed + descriptions + long_rows + decoded_rows;
    }

    uint64_t total() const
    {
        return before_coded() + coded;
    }

    Needs operator+(const Needs &other) const
    {
        return Needs{zeroed + other.zeroed, descriptions + other.descriptions,
                     long_rows + other.long_rows, decoded_rows + other.decoded_rows,
                     std::max(coded, other.coded)};
    }
};

/* What a panel asks of each target. */
class Columns
{
public:
    explicit Columns(const GsPanel *panel)
        : panel_(panel), keys_(gs_panel_key_columns(panel)), spans_(gs_panel_span_columns(panel))
    {
        for (uint32_t column = 0; column < panel->ncolumns; column++)
            if (gs_panel_program(panel, column) != nullptr)
                searched_[nsearched_++] = column;
    }

    /* Of the columns that have a program. */
    uint32_t nsearched() const
    {
        return nsearched_;
    }

    uint32_t searched(uint32_t number) const
    {
        return searched_[number];
    }

    uint64_t label_keys_size(uint32_t column, const GsImage &image) const
    {
        bool has_keys = (keys_ >> column & 1) != 0 && image.kind == GS_IMAGE_LABELS &&
                        image.labels <= kLabelKeysMax;

        return has_keys ? gs_align_up(image.labels * sizeof(uint32_t), GS_JOB_ALIGN) : 0;
    }

    /* Of the columns that have spans. */
    uint32_t nspanned() const
    {
        return __builtin_popcountll(spans_);
    }

    /* Room to decode a coded column for its spans.  Every row may be needed. */
    uint64_t decoded_rows_size(uint32_t column, const GsImage &image) const
    {
        bool is_decoded = (spans_ >> column & 1) != 0 && image.kind == GS_IMAGE_CODES;

        return is_decoded ? gs_align_up(image.coded.text_size + 1, GS_JOB_ALIGN) : 0;
    }

    /* Columns are searched one after another, so they share their memory for long rows. */
    Needs needs_of(const GsPlacedImage *images) const
    {
        uint64_t descriptions = sizeof(Part) + (panel_->ncolumns + 1) * sizeof(GsView) +
                                nsearched_ * sizeof(Batch) + nspanned() * sizeof(GsRowDecoder);
        Needs needs{0, gs_align_up(descriptions, GS_JOB_ALIGN), 0, 0, 0};

        for (uint32_t column = 0; column < panel_->ncolumns; column++)
        {
            const GsImage &image = images[column].image;

            needs.zeroed +=
                gs_panel_results_size(panel_, column, &image) + label_keys_size(column, image);
            needs.decoded_rows += decoded_rows_size(column, image);
            if (gs_panel_program(panel_, column) == nullptr)
                continue;
            if (image.kind == GS_IMAGE_CODES)
                needs.coded = std::max(needs.coded, coded_scratch_size(image));
            else
                needs.long_rows =
                    std::max(needs.long_rows, scratch_size(image.text_size, image.longest_row));
        }
        return needs;
    }

private:
    const GsPanel *panel_;
    uint64_t keys_;
    uint64_t spans_;
    uint32_t searched_[GS_PANEL_COLUMNS_MAX] = {};
    uint32_t nsearched_ = 0;
};

/* Consecutive targets that are in the workspace together. */
struct Group
{
    const GsPanelTarget *targets;
    uint32_t count;
    uint64_t rows;
    Needs needs;
};

/* The pieces of the host's buffer that a group reads. */
class Input
{
public:
    void add(uint64_t offset, uint64_t size)
    {
        if (size > 0)
            pieces_.emplace_back(offset, offset + size);
    }

    void add_bitmaps(const GsRowSpan &span)
    {
        add(span.skips_offset, span.skips_offset != 0 ? gs_span_skips_size(&span) : 0);
        add(span.map_offset, span.is_all_visible == 0 ? span.map_size : 0);
    }

    /* Uploads only the text and marks that are in use: a batch often has room for far more. */
    void add_image(uint64_t offset, const GsImage &image)
    {
        uint64_t tail = 0;

        if (gs_image_has_plain_text(&image))
        {
            add(offset, image.text_size);
            add(offset + gs_image_marks_offset(&image),
                gs_mark_count(image.text_size) * sizeof(uint32_t));
            tail = gs_image_tids_offset(&image);
        }
        add(offset + tail, gs_image_size(&image) - tail);
    }

    cudaError_t upload(const GsMirror &mirror, cudaStream_t stream)
    {
        std::sort(pieces_.begin(), pieces_.end());
        for (auto piece = pieces_.begin(); piece != pieces_.end();)
        {
            auto [start, end] = *piece;

            for (; piece != pieces_.end() && piece->first <= end + kGapBytesMax; ++piece)
                end = std::max(end, piece->second);
            GS_TRY(mirror.upload(start, end - start, stream));
        }
        return cudaSuccess;
    }

private:
    std::vector<std::pair<uint64_t, uint64_t>> pieces_;
};

/* Lays out a group in the workspace, and describes it for the kernels. */
class GroupPlan
{
public:
    GroupPlan(const GsMirror &mirror, const GsPanel *panel, const Columns &columns,
              const Group &group, char *memory, uint32_t rows_per_block)
        : mirror_(mirror), panel_(panel), columns_(columns), count_(group.count),
          coded_(columns.nsearched()), descriptions_(group.needs.descriptions),
          next_zeroed_(memory), on_device_(memory + group.needs.zeroed),
          next_long_rows_(on_device_ + group.needs.descriptions),
          next_decoded_rows_(next_long_rows_ + group.needs.long_rows),
          descriptions_size_(batch_offset(columns.nsearched(), 0)),
          parts_{reinterpret_cast<Part *>(on_device_), group.count, rows_per_block, 0}
    {
        for (uint32_t i = 0; i < count_; i++)
            add_target(i, group.targets[i]);
    }

    /*
     * The descriptions go first.  They are in pageable memory, so copying them could make the host
     * wait for any copies that were queued before.
     */
    cudaError_t upload(cudaStream_t stream)
    {
        GS_TRY(cudaMemcpyAsync(on_device_, descriptions_.data(), descriptions_size_,
                               cudaMemcpyHostToDevice, stream));
        return input_.upload(mirror_, stream);
    }

    const Parts &parts() const
    {
        return parts_;
    }

    const std::vector<CodedBatch> &coded_batches(uint32_t searched) const
    {
        return coded_[searched];
    }

    /* There may be none. */
    Batches plain_batches(uint32_t searched, LaunchState *state) const
    {
        const auto *list = reinterpret_cast<const Batch *>(on_device_ + batch_offset(searched, 0));
        Batches all{{}, list, count_ - coded_count(searched), 0, 0, 0, state};

        for (uint32_t i = 0; i < all.count; i++)
        {
            const GsColumn &column =
                reinterpret_cast<const Batch *>(&descriptions_[batch_offset(searched, i)])->column;

            all.most_rows = std::max(all.most_rows, column.rows);
            all.largest_size = std::max(all.largest_size, column.size);
            all.longest_row = std::max(all.longest_row, column.longest_row);
        }
        return all;
    }

private:
    uint32_t coded_count(uint32_t searched) const
    {
        return static_cast<uint32_t>(coded_[searched].size());
    }

    /*
     * The descriptions are the Parts, then each one's views, then each searched column's Batches.
     * A column has room for one from each target, and those of its plain images come first.
     * Any GsRowDecoders come last.
     */
    uint64_t views_offset(uint64_t target) const
    {
        return count_ * sizeof(Part) + target * (panel_->ncolumns + 1) * sizeof(GsView);
    }

    uint64_t batch_offset(uint64_t searched, uint32_t target) const
    {
        return views_offset(count_) + (searched * count_ + target) * sizeof(Batch);
    }

    template <typename Item> Item *description(uint64_t offset)
    {
        return reinterpret_cast<Item *>(&descriptions_[offset]);
    }

    uint32_t *take_zeroed(uint64_t size)
    {
        next_zeroed_ += size;
        return size > 0 ? reinterpret_cast<uint32_t *>(next_zeroed_ - size) : nullptr;
    }

    void add_decoder(GsView &view, const GsPlacedImage &placed, uint64_t room)
    {
        *description<GsRowDecoder>(descriptions_size_) =
            GsRowDecoder{gs_coded_column(&placed.image.coded, placed.block), 0};
        view.decoder = reinterpret_cast<GsRowDecoder *>(on_device_ + descriptions_size_);
        view.column.text = reinterpret_cast<uint8_t *>(next_decoded_rows_);
        view.column.size = room;
        descriptions_size_ += sizeof(GsRowDecoder);
        next_decoded_rows_ += room;
    }

    GsView add_view(uint32_t column, GsPlacedImage placed)
    {
        if (mirror_.is_in_buffer(placed.block))
            input_.add_image(mirror_.offset_of(placed.block), placed.image);
        placed.block = mirror_.on_device(placed.block);

        GsView view = gs_view(panel_, column, &placed);

        view.results = take_zeroed(gs_panel_results_size(panel_, column, &placed.image));
        view.label_keys = take_zeroed(columns_.label_keys_size(column, placed.image));
        if (uint64_t room = columns_.decoded_rows_size(column, placed.image))
            add_decoder(view, placed, room);
        return view;
    }

    void add_target(uint32_t number, const GsPanelTarget &target)
    {
        auto *views = description<GsView>(views_offset(number));

        *description<Part>(number * sizeof(Part)) =
            Part{reinterpret_cast<GsView *>(on_device_ + views_offset(number)), target.span,
                 target.part, parts_.blocks};
        parts_.blocks += gs_divide_up(target.span.end - target.span.first, parts_.rows_per_block);
        input_.add_bitmaps(target.span);
        for (uint32_t column = 0; column <= panel_->ncolumns; column++)
            views[column] = add_view(column, target.images[column]);
        for (uint32_t i = 0; i < columns_.nsearched(); i++)
        {
            const GsView &view = views[columns_.searched(i)];
            const GsPlacedImage &placed = target.images[columns_.searched(i)];

            if (placed.image.kind == GS_IMAGE_CODES)
                coded_[i].push_back(CodedBatch{
                    gs_coded_column(&placed.image.coded, mirror_.on_device(placed.block)),
                    view.results});
            else
                *description<Batch>(batch_offset(i, number - coded_count(i))) =
                    Batch{view.column, view.results, view.row_bits, next_long_rows_, {}};
        }
        next_long_rows_ += columns_.needs_of(target.images).long_rows;
    }

    const GsMirror &mirror_;
    const GsPanel *panel_;
    const Columns &columns_;
    uint32_t count_;
    std::vector<std::vector<CodedBatch>> coded_; /* for each searched column */
    std::vector<char> descriptions_;
    char *next_zeroed_;
    char *on_device_; /* where the descriptions go */
    char *next_long_rows_;
    char *next_decoded_rows_;
    uint64_t descriptions_size_;
    Parts parts_;
    Input input_;
};

/* Coded images are left half the room, so that many can be decoded at once. */
Group
next_group(const Columns &columns, const GsPanelTarget *targets, uint32_t ntargets, uint64_t room)
{
    Group group{targets, 0, 0, {}};

    for (; group.count < ntargets; group.count++)
    {
        const GsPanelTarget &target = targets[group.count];
        Needs needs = group.needs + columns.needs_of(target.images);

        if (needs.total() > room ||
            (group.count > 0 && needs.coded > 0 && needs.before_coded() > room / 2))
            break;
        group.needs = needs;
        group.rows += target.span.end - target.span.first;
    }
    assert(group.count > 0);
    return group;
}

PanelOutput
output_of(const GsMirror &mirror, const GsPanel *panel, const GsPanelJob &job)
{
    auto *overhead = reinterpret_cast<Overhead *>(mirror.scratch());
    auto *slots = reinterpret_cast<unsigned long long *>(overhead + 1);
    auto table = [](unsigned long long *first, uint64_t limit, uint32_t *count)
    {
        return PlaceTable<Scope::kCard>{first, static_cast<uint32_t>(gs_panel_slots(limit)),
                                        static_cast<uint32_t>(limit), count};
    };
    auto cells = table(slots, gs_panel_cells_max(panel, &job), &overhead->counts.cells);

    return PanelOutput{
        reinterpret_cast<GsPanel *>(mirror.device),
        job,
        reinterpret_cast<uint8_t *>(mirror.device),
        &overhead->counts,
        cells,
        table(slots + cells.nslots, gs_panel_strings_max(panel, &job), &overhead->counts.strings)};
}

/* Renews the turn before a verifier, since an earlier one may have used it up as it finished. */
cudaError_t
begin_part(const GsProgram *program, TurnPart part, cudaStream_t stream)
{
    if (part.start <= 0 || gs_program_verifier(program) == nullptr)
        return cudaSuccess;
    GS_TRY(cudaStreamSynchronize(stream));
    return part.renew(0);
}

cudaError_t
run_patterns(const GsMirror &mirror, const GsPanel *panel, const GsRequirement *requirements,
             const Columns &columns, const GroupPlan &plan, CodedScratch scratch, TurnPart whole,
             cudaStream_t stream)
{
    LaunchState *state = &reinterpret_cast<Overhead *>(mirror.scratch())->state;

    for (uint32_t i = 0; i < columns.nsearched(); i++)
    {
        uint32_t column = columns.searched(i);
        const GsProgram *program = gs_panel_program(panel, column);
        const char *on_device = mirror.device + panel->columns[column].program_offset;
        const Batches plain = plan.plain_batches(i, state);
        double length = whole.length / columns.nsearched();
        const TurnPart first{whole.turn, whole.start + i * length,
                             length * plain.count / plan.parts().count};
        const TurnPart second{whole.turn, first.start + first.length, length - first.length};

        if (plain.count > 0)
        {
            GS_TRY(begin_part(program, first, stream));
            GS_TRY(run_passes(program, on_device, plain, first, stream));
        }
        if (!plan.coded_batches(i).empty())
        {
            GS_TRY(begin_part(program, second, stream));
            GS_TRY(run_coded_passes(program, on_device, requirements[column], plan.coded_batches(i),
                                    scratch, second, stream));
        }
    }
    return cudaSuccess;
}

} // namespace

uint64_t
panel_overhead()
{
    return sizeof(Overhead);
}

uint64_t
panel_workspace_for(const GsPanel *panel, const GsPlacedImage *images)
{
    return Columns(panel).needs_of(images).total();
}

cudaError_t
run_panel_slice(const GsMirror &mirror, const GsPanel *panel, const GsPanelJob &job,
                const GsPanelSlice &slice, GsTurn *turn, cudaStream_t stream, GsPanelTotals *totals)
{
    const Columns columns(panel);
    const PanelOutput output = output_of(mirror, panel, job);
    const double share = 1.0 / slice.ntargets;
    char *memory = mirror.scratch() + sizeof(Overhead) + gs_panel_tables_size(panel, &job);

    for (uint32_t done = 0; done < slice.ntargets;)
    {
        const Group group =
            next_group(columns, slice.targets + done, slice.ntargets - done, slice.room);
        char *zeroed = slice.is_first && done == 0 ? mirror.scratch() : memory;
        uint32_t rows_per_block = 0;

        GS_TRY(plan_rows_per_block(*panel, group.rows, &rows_per_block));

        GroupPlan plan(mirror, panel, columns, group, memory, rows_per_block);
        const CodedScratch rest{memory + group.needs.before_coded(),
                                slice.room - group.needs.before_coded()};

        /* An upload, too, can hold up other streams if it is queued behind a long kernel. */
        if (done > 0)
            GS_TRY(wait_before_download(*turn, stream));
        GS_TRY(plan.upload(stream));
        GS_TRY(cudaMemsetAsync(zeroed, 0, memory + group.needs.zeroed - zeroed, stream));
        GS_TRY(run_patterns(mirror, panel, slice.requirements, columns, plan, rest,
                            TurnPart{turn, done * share, group.count * share}, stream));
        GS_TRY(launch_panel_rows(*panel, output, plan.parts(), stream));
        done += group.count;
    }
    GS_TRY(launch_panel_export(output, slice.is_last ? mirror.mapped_host : nullptr, mirror.totals,
                               stream));
    GS_TRY(cudaStreamSynchronize(stream));
    *totals = *mirror.totals;
    return cudaSuccess;
}

} // namespace gpustr
