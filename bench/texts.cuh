/* The columns that the kernel benchmark reads. */
#ifndef TEXTS_CUH
#define TEXTS_CUH

#include <string>
#include <vector>

#include "engine/column.h"

struct Shape
{
    const char *name;
    uint64_t total_bytes;
    uint64_t (*row_bytes)(uint64_t random);
};

const std::vector<Shape> &shapes();

/*
 * Random words, of which one in a hundred is a keyword.  One row in a thousand holds "seldom" and
 * one in two "often", if they fit.  The column lives in static memory until the next call.
 */
GsColumn make_text(const Shape &shape, const std::vector<std::string> &keywords);

/* JSON, with "}}" every hundred bytes or so.  It takes the same static memory. */
GsColumn make_documents(uint32_t rows, uint64_t row_bytes);

#endif
