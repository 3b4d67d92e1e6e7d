/* The constants and parameters that stand in a term as its patterns and options. */
#ifndef GS_OPERANDS_H
#define GS_OPERANDS_H

#include "nodes/primnodes.h"

extern Const *gs_text_constant(const char *string);

/*
 * Whether it is a constant or one of the statement's own parameters.  Only those are sure to keep
 * their value for a whole run: any other parameter may be set anew when a node is rescanned.
 */
extern bool gs_is_fixed_operand(const Expr *operand);

/* How many elements a constant array has.  "otherwise" if it is NULL, or is not a constant. */
extern int gs_constant_array_length(const Expr *array, int otherwise);

#endif
