/* heap_getnext checks the visibility of a whole page at once.  This hands over all of its rows. */
#include "postgres.h"

#include "miscadmin.h"
#include "pgstat.h"

#include "search/heap_scan.h"

int
gs_heap_next_page(HeapScanDesc scan)
{
    CHECK_FOR_INTERRUPTS();
    if (!heap_getnext(&scan->rs_base, ForwardScanDirection))
        return 0;
    if (!(scan->rs_base.rs_flags & SO_ALLOW_PAGEMODE))
        elog(ERROR, "a GpuStr scan needs an MVCC snapshot");

    int count = (int) scan->rs_ntuples;
    const char *page = BufferGetPage(scan->rs_cbuf);

    scan->rs_cindex = scan->rs_ntuples - 1;
    for (int i = 1; i < count; i++)
        pgstat_count_heap_getnext(scan->rs_base.rs_rd);

    /* Rows lie from the page's end downwards, which the processor is slow to notice. */
    for (int offset = BLCKSZ - 64; offset >= ((PageHeader) page)->pd_upper; offset -= 64)
        __builtin_prefetch(page + offset);
    return count;
}
