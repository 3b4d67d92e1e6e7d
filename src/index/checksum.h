#ifndef GS_CHECKSUM_H
#define GS_CHECKSUM_H

#include "port/pg_crc32c.h"

/* COMP_CRC32C, but up to three times as fast on a page's worth. */
extern pg_crc32c gs_extend_crc(pg_crc32c crc, const void *bytes, size_t size);

#endif
