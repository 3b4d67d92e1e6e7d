/*
 * The indexes of one partitioned table or hypertable are a family.  A query searches them together,
 * so they are weighed together wherever GPU memory is shared out.
 */
#ifndef GS_FAMILY_H
#define GS_FAMILY_H

#include "utils/relcache.h"

/* The partitioned index or the hypertable at the top; InvalidOid for an index that stands alone. */
extern Oid gs_family_of(Relation index);

/* How many indexes like this one a query may search, itself included. */
extern int gs_family_size(Relation index);

#endif
