/* heap_getnext checks the visibility of a whole page at once.  This hands over all of its rows. */
#include "postgres.h"

#include "miscadmin.h"
#include "pgstat.h"

#include "search/heap_scan.h"

int
gs_heap_rest_of_page(HeapScanDesc scan)
{
    if (!(scan->rs_base.rs_flags & SO_ALLOW_PAGEMODE))
        elog(ERROR, "a GpuStr scan needs an MVCC snapshot");
    for (; scan->rs_cindex + 1 < scan->rs_ntuples; scan->rs_cindex++)
        pgstat_count_heap_getnext(scan->rs_base.rs_rd);
    return (int) scan->rs_ntuples;
}

int
gs_heap_next_page(HeapScanDesc scan)
{
    CHECK_FOR_INTERRUPTS();
    if (!heap_getnext(&scan->rs_base, ForwardScanDirection))
        return 0;

    int count = gs_heap_rest_of_page(scan);
    const char *page = BufferGetPage(scan->rs_cbuf);

    /* Rows lie from the page's end downwards, an order that hardware prefetching is slow to see. */
    for (int offset = BLCKSZ - 64; offset >= ((PageHeader) page)->pd_upper; offset -= 64)
        __builtin_prefetch(page + offset);
    return count;
}
