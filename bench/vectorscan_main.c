/*
 * Times Vectorscan on a set of patterns, and prints how many it accepted and the milliseconds.
 *
 *     vectorscan-bench PATTERNS ROWS COPIES any|first|each
 *
 * The two files hold strings that each end in a zero byte.
 */
#include <stdio.h>
#include <stdlib.h>

#include "vectorscan.h"

#define FILE_BYTES_MAX (64 << 20)

static GsColumn
read_strings(const char *path, uint64_t copies)
{
    FILE *file = fopen(path, "rb");
    uint8_t *contents = allocate_pages(FILE_BYTES_MAX);
    uint64_t size = file ? fread(contents, 1, FILE_BYTES_MAX, file) : 0;

    if (file)
        (void) fclose(file);
    require_success(size > 0 && size < FILE_BYTES_MAX ? NULL : "could not read a file");

    GsColumn column = {allocate_pages(size * copies),
                       allocate_pages(gs_mark_count(size * copies) * sizeof(uint32_t))};

    for (; column.size < size * copies; column.size += size)
        memcpy(column.text + column.size, contents, size);
    gs_column_survey(&column);
    return column;
}

int
main(int argc, char **argv)
{
    require_success(argc == 5 ? NULL
                              : "usage: vectorscan-bench PATTERNS ROWS COPIES any|first|each");

    GsColumn given = read_strings(argv[1], 1);
    GsColumn rows = read_strings(argv[2], strtoul(argv[3], NULL, 10));
    const char **accepted = allocate_pages(given.rows * sizeof(char *));
    VectorscanMode mode = strcmp(argv[4], "each") == 0    ? VECTORSCAN_EACH
                          : strcmp(argv[4], "first") == 0 ? VECTORSCAN_FIRST
                                                          : VECTORSCAN_ANY;
    int count = 0;
    uint64_t hits;

    for (uint32_t i = 0; i < given.rows; i++)
    {
        accepted[count] = (char *) given.text + gs_column_row_start(&given, i);
        count += vectorscan_accepts(accepted[count]);
    }
    printf("%d %f\n", count,
           count > 0 ? 1000 * time_vectorscan(accepted, count, mode, &rows, &hits) : 0);
    return EXIT_SUCCESS;
}
