-- Which queries are taken over, by cost.
CREATE TABLE logs AS
SELECT id, id % 1000 AS host, repeat(md5(id::text), 4) AS line FROM generate_series(1, 100000) id;
CREATE INDEX ON logs (host);
CREATE TABLE small AS SELECT * FROM logs LIMIT 100;
CREATE TABLE medium AS SELECT * FROM logs LIMIT 2000;
VACUUM ANALYZE logs, small, medium;
SET max_parallel_workers_per_gather = 0;

-- The first query of a session loads the library while it is being planned.
\c
SET max_parallel_workers_per_gather = 0;
EXPLAIN (COSTS OFF) SELECT count(*) FROM logs WHERE gpu_like(line, '%abc%');

EXPLAIN (COSTS OFF) SELECT id FROM logs WHERE line LIKE '%abc%';
EXPLAIN (COSTS OFF, VERBOSE)
SELECT CASE WHEN line ~ '.*abc' THEN 1 WHEN strpos(lower(line), 'de') > 0 THEN 2
            WHEN line SIMILAR TO '%(fa|fb)%' THEN 3 END AS kind, count(*)
FROM logs GROUP BY 1;
EXPLAIN (COSTS OFF) SELECT sum(id) FILTER (WHERE line ILIKE '%ABC%') FROM logs;
EXPLAIN (COSTS OFF) DECLARE c CURSOR FOR SELECT id FROM logs WHERE line LIKE '%abc%';

-- Left alone.
EXPLAIN (COSTS OFF) SELECT id FROM small WHERE line LIKE '%abc%';
EXPLAIN (COSTS OFF) SELECT id FROM logs WHERE id < 10 AND line LIKE 'abc%';
SET enable_bitmapscan = off;
EXPLAIN (COSTS OFF) SELECT id FROM logs WHERE host = 5 AND line LIKE '%abc%';
RESET enable_bitmapscan;
EXPLAIN (COSTS OFF) SELECT id FROM logs WHERE line LIKE '%' || host;
EXPLAIN (COSTS OFF) SELECT id FROM logs WHERE line || random() LIKE '%abc%';

-- Too small for a batch node, but worth simplifying.
EXPLAIN (COSTS OFF, VERBOSE)
SELECT line ~ '^abc$' AS equals, line !~ '^a_c' AS prefix, line ~ 'a%$' AS suffix,
       regexp_like(line, 'a.c', 'q') AS quoted, line ~ 'ab|cd' AS set, line ~* 'abc' AS folded,
       line ~ '\d' AS class
FROM medium WHERE line ~ '.*abc.*';
EXPLAIN (COSTS OFF) SELECT id FROM medium WHERE strpos(line, 'abc') > 0;

-- Indexes still see the clauses as they were written.
SET gpustr.force = on;
CREATE INDEX partial ON logs (id) WHERE line ~ 'abcd';
CREATE INDEX prefix ON logs (line);
EXPLAIN (COSTS OFF) SELECT id FROM logs WHERE line ~ 'abcd';
EXPLAIN (COSTS OFF) SELECT line FROM logs WHERE line ~ '^abcd';

SET gpustr.offload_builtins = off;
EXPLAIN (COSTS OFF) SELECT id FROM small WHERE line ~ 'abc';
SET gpustr.enabled = off;
EXPLAIN (COSTS OFF) SELECT id FROM small WHERE line @~ 'abc';
RESET ALL;

-- Stock operators are taken over only where the extension is installed.
BEGIN;
SET LOCAL client_min_messages = warning;
DROP EXTENSION gpustr CASCADE;
SET LOCAL gpustr.force = on;
EXPLAIN (COSTS OFF) SELECT id FROM small WHERE line ~ 'abc';
ROLLBACK;
DROP TABLE logs, small, medium;
