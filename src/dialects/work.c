#include <string.h>

#include "dialects/work.h"

#define BUDGET (128 << 20)
#define FIRST_CAPACITY 4

void
gs_refuse(GsDialectWork *work, GsRefusalKind kind, const char *construct, int position)
{
    *work->refusal = (GsRefusal){kind, construct, position};
    longjmp(work->exit, 1);
}

void
gs_refuse_as_complex(GsDialectWork *work)
{
    gs_refuse(work, GS_REFUSED_TOO_LARGE, "a pattern that takes so much rewriting", 0);
}

void
gs_spend(GsDialectWork *work, size_t steps)
{
    work->host->poll();
    work->spent += steps;
    if (work->spent > BUDGET)
        gs_refuse_as_complex(work);
}

void *
gs_work_allocate(GsDialectWork *work, size_t size)
{
    gs_spend(work, size);
    return work->host->allocate(size);
}

/* The capacity is not stored: it is the next power of two. */
void *
gs_work_grow(GsDialectWork *work, void *items, int count, size_t item_size)
{
    if (count == 0)
        return gs_work_allocate(work, FIRST_CAPACITY * item_size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    return memcpy(gs_work_allocate(work, 2 * count * item_size), items, count * item_size);
}
