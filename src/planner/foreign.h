/*
 * Other extensions' paths.  One of them may keep a table's rows outside its heap, as TimescaleDB
 * does with a compressed chunk, and then puts a path of its own in place of PostgreSQL's or beside
 * it.  From then on, neither the heap nor an index can stand for the table.
 */
#ifndef GS_FOREIGN_H
#define GS_FOREIGN_H

#include "nodes/pathnodes.h"

/* Whether any of the relation's paths may give rows that are in no heap. */
extern bool gs_has_foreign_path(const RelOptInfo *rel);

/* TimescaleDB's Append, which leaves out chunks as it runs.  Its path and plan share a name. */
extern bool gs_names_chunk_append(const char *name);
extern bool gs_is_chunk_append(const Path *path);

/* TimescaleDB's scan of the compressed rows of a chunk. */
extern bool gs_is_columnar_scan(const Path *path);

/* The paths that one of PostgreSQL's or TimescaleDB's Appends joins up; NIL for any other path. */
extern List *gs_appended_paths(const Path *path);

#endif
