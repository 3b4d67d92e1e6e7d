-- Kinds of index, and when the planner chooses one.
SET max_parallel_workers_per_gather = 0;
CREATE TABLE events AS
SELECT id, id % 100 AS host, (repeat(md5(id::text), 4))::varchar AS line FROM generate_series(1, 100000) id;
CREATE INDEX CONCURRENTLY events_line ON events USING gpustr (line);
CREATE INDEX ON events (host);
VACUUM ANALYZE events;
SELECT amvalidate(oid) FROM pg_opclass WHERE opcname = 'gpustr_text_ops';
SELECT pg_relation_size('events_line') < 1.25 * sum(length(line)) AS is_compact FROM events;

-- Planning loads the library, so even a session's first query uses the index.
\c
SET max_parallel_workers_per_gather = 0;
EXPLAIN (COSTS OFF) SELECT count(*) FROM events WHERE line NOT LIKE '%a%';
EXPLAIN (COSTS OFF)
SELECT CASE WHEN strpos(lower(line), 'ab') > 0 THEN 1 WHEN line ~ '\d{9}' THEN 2 END, count(*)
FROM events GROUP BY 1 ORDER BY 1;
EXPLAIN (COSTS OFF) SELECT * FROM events WHERE line ~ 'abcde' AND id > 5;
EXPLAIN (COSTS OFF) SELECT * FROM events WHERE line LIKE '%a%' LIMIT 3;
EXPLAIN (COSTS OFF) DELETE FROM events WHERE gpu_like(line, '%abcde%');
SET gpustr.enabled = off;
EXPLAIN (COSTS OFF) SELECT count(*) FROM events WHERE line LIKE '%abcde%';
RESET gpustr.enabled;

-- With another index.
SET seq_page_cost = 0.01;
SET random_page_cost = 40;
SET enable_seqscan = off;
EXPLAIN (COSTS OFF) UPDATE events SET id = id WHERE host = 7 AND line ~ 'abc';
RESET ALL;
SET gpustr.force = on;

-- Expressions, partial indexes and partitions.
CREATE TABLE parts (level text, doc jsonb, line text) PARTITION BY LIST (level);
CREATE TABLE errors PARTITION OF parts FOR VALUES IN ('error', 'fatal');
CREATE UNLOGGED TABLE others PARTITION OF parts DEFAULT;
CREATE INDEX parts_message ON parts USING gpustr ((doc ->> 'message'));
CREATE INDEX ON errors USING gpustr (lower(line)) WHERE level = 'fatal';
INSERT INTO parts VALUES ('error', '{"message": "disk full"}', 'A'), ('fatal', '{}', 'Ab'),
                         ('info', '{"message": "disk ok"}', 'ab');
EXPLAIN (COSTS OFF) SELECT count(*) FROM parts WHERE doc ->> 'message' LIKE 'disk%';
SELECT count(*) FROM parts WHERE doc ->> 'message' LIKE 'disk%';
EXPLAIN (COSTS OFF) SELECT count(*) FROM errors WHERE level = 'fatal' AND lower(line) ~ 'a';
SELECT count(*) FROM errors WHERE level = 'fatal' AND lower(line) ~ 'a';
SELECT count(*) FROM errors WHERE lower(line) ~ 'a';

-- A value of any size.
INSERT INTO events VALUES (0, 0, repeat('long ', 1000000) || 'end'), (0, 0, repeat('long ', 100000) || 'end');
SELECT length(line) FROM events WHERE line LIKE 'long%end' ORDER BY 1;
REINDEX INDEX events_line;
SELECT gpustr_check('events_line');

\set VERBOSITY terse
CREATE INDEX ON events USING gpustr (id);
CREATE INDEX ON events USING gpustr (line, line);
CREATE UNIQUE INDEX ON events USING gpustr (line);
CREATE INDEX ON events USING gpustr (line) WITH (segment_pages = 1);
SELECT gpustr_check('events_host_idx');
SELECT gpustr_check('events');
SELECT gpustr_check('parts_message');
SELECT gpustr_prewarm(0);
DROP TABLE events, parts;
