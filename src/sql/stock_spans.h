/* gpu_split, gpu_extract and gpu_extract_all by PostgreSQL's matcher, in any encoding. */
#ifndef GS_STOCK_SPANS_H
#define GS_STOCK_SPANS_H

#include "fmgr.h"

extern Datum gs_split_by_stock(PG_FUNCTION_ARGS);
extern Datum gs_extract_by_stock(PG_FUNCTION_ARGS);
extern Datum gs_extract_all_by_stock(PG_FUNCTION_ARGS);

#endif
