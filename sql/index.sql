-- Kinds of index, and when the planner chooses one.
SET max_parallel_workers_per_gather = 0;
CREATE TABLE events AS
SELECT id, id % 100 AS host, (repeat(md5(id::text), 4))::varchar AS line FROM generate_series(1, 100000) id;
CREATE INDEX CONCURRENTLY events_line ON events USING gpustr (line);
CREATE INDEX ON events (host);
-- ANALYZE then reads every row, so the plans do not depend on a random sample.
SET default_statistics_target = 400;
VACUUM ANALYZE events;
RESET default_statistics_target;
SELECT amvalidate(oid) FROM pg_opclass WHERE opcname LIKE 'gpustr%';
SELECT pg_relation_size('events_line') < 1.25 * sum(length(line)) AS is_compact FROM events;

-- Planning loads the library, so even a session's first query uses the index.
\c
SET max_parallel_workers_per_gather = 0;
EXPLAIN (COSTS OFF) SELECT count(*) FROM events WHERE line NOT LIKE '%a%';
EXPLAIN (COSTS OFF)
SELECT CASE WHEN strpos(lower(line), 'ab') > 0 THEN 1 WHEN line ~ '\d{9}' THEN 2 END, count(*)
FROM events GROUP BY 1 ORDER BY 1;
EXPLAIN (COSTS OFF) SELECT * FROM events WHERE line ~ 'abcde' AND id > 5;
EXPLAIN (COSTS OFF) SELECT * FROM events WHERE line LIKE '%abcde%' LIMIT 3;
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

-- Every type, in any order.  A search takes any column of text.
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN price AS numeric(18, 2);
CREATE TABLE typed (b boolean, i2 smallint, i4 integer, i8 bigint, f4 real, f8 float8, n price, d date,
                    ts timestamp, tz timestamptz, u uuid, e mood, c char(5), v varchar(9), t text);
INSERT INTO typed VALUES
    (true, -32768, -2147483648, -9223372036854775808, 'NaN', '-0', 'NaN', '-infinity', '-infinity',
     '-infinity', '00000000-0000-0000-0000-000000000000', 'sad', 'ab', 'ab', ''),
    (false, 32767, 2147483647, 9223372036854775807, '-Infinity', 1e308, -9999999999999999.99, 'infinity',
     'infinity', 'infinity', 'ffffffff-ffff-ffff-ffff-ffffffffffff', 'glad', 'abcde', 'b', 'ba');
INSERT INTO typed DEFAULT VALUES;
CREATE INDEX typed_all ON typed USING gpustr (b, i2, i4, i8, f4, f8, n, d, ts, tz, u, e, c, v, (n::numeric(18, 0)))
    INCLUDE (t);
CREATE INDEX typed_numbers ON typed USING gpustr (i4) WHERE b;
INSERT INTO typed TABLE typed;
SELECT gpustr_check('typed_all'), gpustr_check('typed_numbers');
EXPLAIN (COSTS OFF) SELECT i4 FROM typed WHERE t LIKE '%a';
SELECT (SELECT count(*) FROM typed WHERE t LIKE '%a'), (SELECT count(*) FROM typed WHERE c LIKE 'ab   '),
       (SELECT count(*) FROM typed WHERE v ~ 'b');

-- Bitmap scans, with keys on several columns and with none.
SET enable_indexscan = off;
SET enable_seqscan = off;
EXPLAIN (COSTS OFF) SELECT i4 FROM typed WHERE c ~ 'ab' AND v LIKE '_' AND c NOT LIKE '% ';
SELECT i4 FROM typed WHERE c ~ 'ab' AND v LIKE '_' AND c NOT LIKE '% ';
EXPLAIN (COSTS OFF) SELECT i4 FROM typed WHERE b;
SELECT i4 FROM typed WHERE b;
RESET enable_indexscan;
RESET enable_seqscan;

-- Widening a numeric keeps the index's file, and is refused where CREATE INDEX would be.
ALTER TABLE typed ADD m numeric(4, 1) DEFAULT 1.5;
CREATE INDEX typed_m ON typed USING gpustr (m);
ALTER TABLE typed ALTER m TYPE numeric;
ALTER TABLE typed ALTER m TYPE numeric(18, 1);
INSERT INTO typed (m) VALUES (1.55), (1e16);
SELECT gpustr_check('typed_m');

-- A row fits, however many long values it has.
SELECT string_agg(format('repeat(''é'', 2000) || %s AS c%1$s', n), ', ') AS long_values,
       string_agg('c' || n, ', ') AS columns
FROM generate_series(1, 32) n \gset
CREATE TABLE wide AS SELECT :long_values;
CREATE INDEX wide_all ON wide USING gpustr (:columns) WITH (segment_pages = 2);
INSERT INTO wide SELECT wide.* FROM wide, generate_series(1, 5);
SELECT (SELECT count(*) FROM wide WHERE c1 LIKE '%é1'), (SELECT count(*) FROM wide WHERE c32 LIKE '%é32');
VACUUM wide;
SELECT gpustr_check('wide_all'), count(*) FROM wide WHERE c32 LIKE '%é32';

-- A small index is small.
SELECT pg_relation_size('typed_all') / 8192 AS pages;

CREATE INDEX ON typed USING gpustr (t, (m::numeric));
CREATE INDEX ON typed USING gpustr ((i4::numeric(19, 0)));
CREATE INDEX ON parts USING gpustr (line) INCLUDE (doc);
CREATE INDEX ON parts USING gpustr (doc);
\set VERBOSITY terse
CREATE UNIQUE INDEX ON events USING gpustr (line);
CREATE INDEX ON events USING gpustr (line) WITH (segment_pages = 1);
SELECT gpustr_check('events_host_idx');
SELECT gpustr_check('events');
SELECT gpustr_check('parts_message');
SELECT gpustr_prewarm(0);
DROP TABLE events, parts, typed, wide;
DROP TYPE mood, price;
