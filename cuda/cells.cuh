/*
 * Adds rows to a panel's output: to its cells, or to its list.
 *
 * Atomics on one address run one at a time, and a panel often has few cells.  So a row reaches its
 * cell in three stages.  The lanes of a warp that have the same cell merge their values.  One of
 * them adds that to the block's own cell, in shared memory.  When the block ends, it adds its cells
 * to the card's.  Rows for which the block has no cell left go straight to the card's, in global
 * memory.  By then the cells are many, so there is little contention.
 */
#ifndef GS_CELLS_CUH
#define GS_CELLS_CUH

#include "engine/sink.h"
#include "panel.cuh"

namespace gpustr
{

constexpr unsigned kAllLanes = 0xFFFFFFFFU;

__device__ inline uint32_t
lanes_below()
{
    return (1U << (threadIdx.x % kWarpSize)) - 1;
}

__device__ inline void
note_overflow(const PanelOutput &output, uint32_t overflow)
{
    if ((fresh(&output.counts->overflows) & overflow) == 0)
        atomicOr(&output.counts->overflows, overflow);
}

/* Every lane must call this.  "keys" are as for gs_write_listed_row. */
__device__ inline void
list_rows(const PanelOutput &output, bool is_listed, const GsListedRow &row, const int64_t *keys)
{
    uint32_t writers = __ballot_sync(kAllLanes, is_listed);
    unsigned long long first = 0;

    if (writers == 0)
        return;
    if (threadIdx.x % kWarpSize == 0)
        first = atomicAdd(&output.counts->listed, __popc(writers));

    uint64_t position = __shfl_sync(kAllLanes, first, 0) + __popc(writers & lanes_below());

    if (is_listed && position < output.job.list_max)
        gs_write_listed_row(output.panel, output.buffer + output.job.list_offset, position, row,
                            keys);
    else if (is_listed)
        note_overflow(output, GS_LIST_OVERFLOWS);
}

/* The length and hash of a string, gathered a byte at a time. */
struct Digest
{
    uint32_t length = 0;
    uint32_t hash = 0;

    __device__ bool add(uint8_t byte)
    {
        constexpr uint32_t fnv_prime = 0x01000193;

        length++;
        hash = (hash ^ byte) * fnv_prime;
        return true;
    }
};

/*
 * Reads a string that is already in the output.  It loads a word at a time, since each load has to
 * bypass L1 and go to the L2 cache.
 */
class KeptString
{
public:
    __device__ KeptString(const uint8_t *strings, uint32_t place)
        : words_(reinterpret_cast<const uint64_t *>(strings)), place_(place),
          word_(fresh(words_ + place / sizeof(word_)))
    {
    }

    /* If the string's next byte is "byte", moves past it and returns true.  "byte" is not 0. */
    __device__ bool take(uint8_t byte)
    {
        if (next() != byte)
            return false;
        if (++place_ % sizeof(word_) == 0)
            word_ = fresh(words_ + place_ / sizeof(word_));
        return true;
    }

    __device__ uint8_t next() const
    {
        return static_cast<uint8_t>(word_ >> (place_ % sizeof(word_) * 8));
    }

private:
    const uint64_t *words_;
    uint32_t place_;
    uint64_t word_;
};

/*
 * The key of a string, which is copied to the output when it is first met; or kNoPlace.
 * read(visit) must call visit on each byte of the string, until that returns false.  It is called
 * several times, and must give the same bytes each time.
 */
template <typename Read>
__device__ uint32_t
intern(const PanelOutput &output, Digest digest, Read read)
{
    uint8_t *strings = output.buffer + output.job.strings_offset;
    auto is_equal = [&](uint32_t place)
    {
        KeptString kept(strings, place);
        bool is_same = true;

        read([&](uint8_t byte) { return is_same = kept.take(byte); });
        return is_same && kept.next() == 0;
    };
    auto create = [&](uint32_t) -> uint32_t
    {
        const uint64_t place = atomicAdd(&output.counts->string_bytes, digest.length + 1ULL);
        uint8_t *next = strings + place;

        if (place + digest.length >= output.job.strings_max)
            return kNoPlace;
        read(
            [&](uint8_t byte)
            {
                *next++ = byte;
                return true;
            });
        *next = 0;
        return static_cast<uint32_t>(place);
    };

    return output.strings.find_or_add(gs_hash_word(digest.length, digest.hash) >> 32, is_equal,
                                      create);
}

__device__ inline uint32_t
intern(const PanelOutput &output, GsString string)
{
    auto read = [&](auto visit)
    {
        for (uint32_t i = 0; gs_string_byte(string, i) != 0 && visit(string.bytes[i]);)
            i++;
    };
    Digest digest;

    read([&](uint8_t byte) { return digest.add(byte); });
    return intern(output, digest, read);
}

/*
 * The key for the bits that GS_STEP_OUTPUT_STRING or GS_STEP_OUTPUT_TEXT gave; or kNoPlace.
 * Threads may race to cache a label's key, which is harmless since they write the same one.
 */
__device__ inline uint32_t
string_key(const PanelOutput &output, const GsView *views, int64_t bits)
{
    if (bits < 0)
        return static_cast<uint32_t>(~bits); /* see gs_finished_key */

    const GsView &view = views[bits >> 32];
    auto number = static_cast<uint32_t>(bits);
    uint32_t known = view.label_keys != nullptr ? view.label_keys[number] : 0;

    if (known == 0)
    {
        known = intern(output, gs_view_string(&view, number)) + 1;
        if (view.label_keys != nullptr)
            view.label_keys[number] = known;
    }
    return known - 1;
}

/* Finds or adds the cell with this head (see gs_new_cell_word).  Null if the table is full. */
template <Scope kScope>
__device__ int64_t *
find_cell(const GsPanel *panel, const PlaceTable<kScope> &table, int64_t *cells,
          const int64_t *head, uint32_t hash)
{
    const uint64_t words = gs_cell_words(panel);
    auto is_equal = [&](uint32_t place)
    {
        int64_t differences = 0;

        for (uint32_t word = 0; word <= panel->nkeys; word++)
            differences |= fresh(cells + place * words + word) ^ head[word];
        return differences == 0;
    };

    /* No barrier comes between these writes and other warps' atomics, so they are atomic too. */
    auto create = [&](uint32_t number)
    {
        for (uint32_t word = 0; word < words; word++)
            atomicExch(reinterpret_cast<unsigned long long *>(cells + number * words + word),
                       gs_new_cell_word(panel, head, word));
        return number;
    };
    uint32_t place = table.find_or_add(hash, is_equal, create);

    return place != kNoPlace ? cells + place * words : nullptr;
}

/* Null after an overflow. */
__device__ inline int64_t *
find_card_cell(const PanelOutput &output, const int64_t *head, uint32_t hash)
{
    auto *cells = reinterpret_cast<int64_t *>(output.buffer + output.job.cells_offset);
    int64_t *cell = find_cell(output.panel, output.cells, cells, head, hash);

    if (cell == nullptr)
        note_overflow(output, GS_CELLS_OVERFLOW);
    return cell;
}

/* gs_accumulator_merge, as an atomic. */
__device__ inline void
merge_into(uint32_t kind, int64_t *accumulator, int64_t value)
{
    if (value == gs_accumulator_start(kind))
        return;
    if (kind == GS_MINIMUM)
        atomicMin(reinterpret_cast<long long *>(accumulator), value);
    else if (kind == GS_MAXIMUM)
        atomicMax(reinterpret_cast<long long *>(accumulator), value);
    else if (kind == GS_SUM_FLOATS)
        atomicAdd(reinterpret_cast<double *>(accumulator), gs_bits_float(value));
    else
        atomicAdd(reinterpret_cast<unsigned long long *>(accumulator), value);
}

/*
 * The lanes of a warp that have the same cell.  They merge in a tree, which is planned once for all
 * the accumulators: in each round a lane takes the value of the next peer that is still in, and
 * every second peer drops out.  All lanes must take part in every call.
 */
class Peers
{
public:
    __device__ explicit Peers(const int64_t *cell)
    {
        uint32_t alike = __match_any_sync(kAllLanes, reinterpret_cast<unsigned long long>(cell));

        lanes_ = cell != nullptr ? alike : 0;

        uint32_t rank = __popc(lanes_ & lanes_below());
        uint32_t later = lanes_ & ~lanes_below() << 1;

        is_leader_ = cell != nullptr && rank == 0;
        for (; __any_sync(kAllLanes, later != 0); rounds_++, rank /= 2)
        {
            partners_ |= __ffs(static_cast<int>(later)) << (rounds_ * kPartnerBits);
            later &= ~__ballot_sync(kAllLanes, rank % 2 != 0);
        }
    }

    /* Only the leader gets the whole of a count or a merge. */
    __device__ bool is_leader() const
    {
        return is_leader_;
    }

    __device__ int64_t count(bool is_counted) const
    {
        return __popc(__ballot_sync(kAllLanes, is_counted) & lanes_);
    }

    __device__ int64_t merge(uint32_t kind, int64_t value) const
    {
        for (uint32_t round = 0; round < rounds_; round++)
        {
            int partner = (partners_ >> (round * kPartnerBits)) % (1 << kPartnerBits);
            int64_t other = __shfl_sync(kAllLanes, value, partner - 1);

            if (partner != 0)
                value = gs_accumulator_merge(kind, value, other);
        }
        return value;
    }

private:
    static constexpr uint32_t kPartnerBits = 6;

    uint32_t lanes_;
    uint32_t partners_ = 0; /* for each of up to five rounds, 1 + a lane, or 0 */
    uint32_t rounds_ = 0;
    bool is_leader_;
};

/* A block's own cells, in shared memory. */
class BlockCells
{
public:
    __host__ __device__ static uint64_t size(const GsPanel *panel, uint32_t capacity)
    {
        return capacity * (2 * sizeof(unsigned long long) + gs_cell_size(panel));
    }

    /* "capacity" is a power of two, or 0 if there will be no cells.  A barrier must follow. */
    __device__ BlockCells(const PanelOutput &output, unsigned long long *memory, uint32_t capacity,
                          uint32_t *count)
        : output_(output), table_{memory, 2 * capacity, capacity, count},
          cells_(reinterpret_cast<int64_t *>(memory + 2 * capacity))
    {
        for (uint32_t slot = threadIdx.x; slot < table_.nslots; slot += blockDim.x)
            memory[slot] = 0;
        if (threadIdx.x == 0)
            *count = 0;
    }

    /* The block's cell, or failing that the card's.  Null after an overflow. */
    __device__ int64_t *find(const int64_t *head) const
    {
        uint32_t hash = gs_hash_head(head, output_.panel->nkeys);
        int64_t *cell = find_cell(output_.panel, table_, cells_, head, hash);

        return cell != nullptr ? cell : find_card_cell(output_, head, hash);
    }

    /* Adds them to the card's.  A barrier must come first. */
    __device__ void flush() const
    {
        const GsPanel *panel = output_.panel;
        uint32_t count = min(*table_.count, table_.limit);

        for (uint32_t number = threadIdx.x; number < count; number += blockDim.x)
        {
            const int64_t *own = cells_ + number * gs_cell_words(panel);
            int64_t *cell = find_card_cell(output_, own, gs_hash_head(own, panel->nkeys));

            for (uint32_t i = 0; cell != nullptr && i < panel->naccumulators; i++)
                merge_into(panel->accumulators[i].kind, cell + 1 + panel->nkeys + i,
                           own[1 + panel->nkeys + i]);
        }
    }

private:
    const PanelOutput &output_;
    PlaceTable<Scope::kBlock> table_;
    int64_t *cells_;
};

} // namespace gpustr

#endif
