/*
 * For the files that read PostgreSQL's compiled regexes.  The names in regguts.h collide with
 * others, so no other file includes this one.
 */
#ifndef GS_REGEX_GUTS_H
#define GS_REGEX_GUTS_H

#include "regex/regguts.h"

#include "compiler/automata/charmap.h"

/* Makes a class of each colour that some character has, and fills in class_of_color. */
extern GsCharMap *gs_import_colors(struct colormap *colormap, Oid collation, int *class_of_color);

/* Compiles a regex, and returns what "read" makes of it.  NULL if the regex is invalid. */
extern void *gs_with_compiled(const text *source, int flags, Oid collation,
                              void *(*read)(const regex_t *regex, Oid collation, void *context),
                              void *context);

#endif
