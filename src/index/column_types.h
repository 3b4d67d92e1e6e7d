/* Which types an index may have. */
#ifndef GS_COLUMN_TYPES_H
#define GS_COLUMN_TYPES_H

#include "utils/relcache.h"

#include "expression/stored.h"

/* Raises an error if the column cannot be stored. */
extern GsStoredType gs_column_type(Relation index, int column);

/* For _PG_init. */
extern void gs_watch_new_indexes(void);

#endif
