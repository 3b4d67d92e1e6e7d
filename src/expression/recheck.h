/*
 * A node rechecks a row by evaluating the query's own expressions.  If those have more regexes than
 * PostgreSQL keeps compiled, it would compile each of them again for each row.
 */
#ifndef GS_RECHECK_H
#define GS_RECHECK_H

#include "nodes/pg_list.h"

/*
 * For the executor.  Returns expressions with the same values and errors.  If they have that many
 * regexes, those are matched by gpustr's functions, which keep them compiled.
 */
extern List *gs_keep_regexes_compiled(List *expressions);

#endif
