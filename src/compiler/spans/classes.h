/*
 * Tells which character classes a regex needs tables for, so that the cost of compiling it can be
 * estimated without building them.
 */
#ifndef GS_SPAN_CLASSES_H
#define GS_SPAN_CLASSES_H

/*
 * A bit for each class, such as \d, whose table the regex needs.  A process builds each table once
 * for a collation, which takes tens of milliseconds.  0 if the regex cannot be compiled.
 */
extern uint32 gs_regex_classes(const text *source, int flags, Oid collation);

#endif
