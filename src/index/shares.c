/* Hands out blocks from the shares of a parallel build, and moves blocks between the shares. */
#include "postgres.h"

#include "storage/spin.h"

#include "index/shares.h"

/* Enough that starting a scan costs next to nothing, and few enough for progress to show. */
#define TAKEN_BLOCKS_MAX 1024

typedef struct Share
{
    GsExtent rest;
    bool is_started;
} Share;

struct GsShares
{
    slock_t lock;
    int count;
    BlockNumber split_min;
    Share shares[FLEXIBLE_ARRAY_MEMBER];
};

Size
gs_shares_size(int count)
{
    return offsetof(GsShares, shares) + sizeof(Share) * count;
}

void
gs_shares_init(GsShares *shares, int count, BlockNumber blocks, BlockNumber split_min)
{
    SpinLockInit(&shares->lock);
    shares->count = count;
    shares->split_min = Max(split_min, 2);
    for (int i = 0; i < count; i++)
    {
        BlockNumber first = (uint64) blocks * i / count;
        BlockNumber end = (uint64) blocks * (i + 1) / count;

        shares->shares[i] = (Share){{first, end - first}};
    }
}

/* The number of blocks at its end that another process may take. */
static uint32
spare_blocks(const GsShares *shares, const Share *share)
{
    if (!share->is_started)
        return share->rest.count;
    return share->rest.count >= shares->split_min ? share->rest.count / 2 : 0;
}

static GsExtent
take_over(GsShares *shares)
{
    Share *giver = shares->shares;

    for (Share *share = giver + 1; share < shares->shares + shares->count; share++)
        if (spare_blocks(shares, share) > spare_blocks(shares, giver))
            giver = share;

    uint32 count = spare_blocks(shares, giver);

    giver->rest.count -= count;
    return (GsExtent){giver->rest.first + giver->rest.count, count};
}

bool
gs_shares_take(GsShares *shares, int process, GsExtent *blocks)
{
    Share *own = &shares->shares[process];

    Assert(process >= 0 && process < shares->count);
    SpinLockAcquire(&shares->lock);
    own->is_started = true;
    if (own->rest.count == 0)
        own->rest = take_over(shares);
    *blocks =
        (GsExtent){own->rest.first, Min(own->rest.count, Min(shares->split_min, TAKEN_BLOCKS_MAX))};
    own->rest.first += blocks->count;
    own->rest.count -= blocks->count;
    SpinLockRelease(&shares->lock);
    return blocks->count > 0;
}
