/* Writes programs in the layout of engine/program.h. */
#ifndef GS_ENCODE_H
#define GS_ENCODE_H

#include "lib/stringinfo.h"

#include "compiler/automata/machine.h"
#include "engine/sets.h"

extern void gs_encode_begin(StringInfo program, uint32 row_bits);
extern void gs_encode_literal(StringInfo program, const char *needle, GsOutput output);
extern void gs_encode_machine(StringInfo program, const GsMachine *machine);

/* These add aligned space and return its offset.  They may move program->data. */
extern int gs_encode_reserve(StringInfo program, size_t size);
extern int gs_encode_append(StringInfo program, const void *data, size_t size);

/* Ends a pass by storing its header, in the space that was reserved for that at "base". */
extern void gs_encode_finish_pass(StringInfo program, int base, GsPassKind kind, const void *header,
                                  size_t size);

/*
 * Converts a map for a trie or a rule, and sets class_numbers[c] to the alphabet's number for the
 * map's class c.  The caller stores the ranges that this returns, and sets ranges_offset.
 */
extern GsClassRange *gs_encode_alphabet(const GsCharMap *map, GsAlphabet *alphabet,
                                        int *class_numbers);

#endif
