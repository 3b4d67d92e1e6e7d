/* Writes programs in the layout of engine/program.h. */
#ifndef GS_ENCODE_H
#define GS_ENCODE_H

#include "lib/stringinfo.h"

#include "pattern/machine.h"

extern void gs_encode_begin(StringInfo program, uint32 row_bits);
extern void gs_encode_literal(StringInfo program, const char *needle, GsOutput output);
extern void gs_encode_machine(StringInfo program, const GsMachine *machine);

#endif
