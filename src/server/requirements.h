/*
 * The requirements (engine/codes/requirement.h) of the programs that the server has seen lately.
 * Deriving one can take as long as a search, and each query comes on a connection of its own.
 */
#ifndef GS_REQUIREMENTS_H
#define GS_REQUIREMENTS_H

#include "engine/codes/requirement.h"

/* The program is valid.  Any thread may call this.  Without memory, any summary will do. */
extern void gs_find_requirement(const GsProgram *program, GsRequirement *requirement);

#endif
