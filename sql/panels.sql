-- Which part of a query a panel takes, as EXPLAIN shows it.  test/pgtap/random_panels.sql checks the answers.
LOAD 'gpustr';
SET gpustr.engine = cpu;
SET max_parallel_workers_per_gather = 0;
SET timezone = 'America/New_York';

CREATE TABLE requests (ts timestamptz, host text, status integer, duration float8, message text, extra jsonb);
INSERT INTO requests
SELECT timestamptz '2026-03-01' + n * interval '1 minute', 'web-' || n % 7, CASE WHEN n % 50 = 0 THEN 503 ELSE 200 END,
       n % 1000 / 8.0, md5(n::text) || CASE WHEN n % 10 = 0 THEN ' timeout' ELSE ' ok' END, jsonb_build_object('n', n % 3)
FROM generate_series(1, 20000) n;
CREATE INDEX requests_all ON requests USING gpustr (message, ts, host, status, duration) WITH (segment_pages = 8);
VACUUM ANALYZE requests;

CREATE FUNCTION run(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    line text;
BEGIN
    FOR line IN EXECUTE 'EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) ' || query LOOP
        CONTINUE WHEN line ~ 'Memory|Index Searches|Sort Key|Group Key|Resident';
        RETURN NEXT regexp_replace(line, '(rows=\d+)\.00', '\1');
    END LOOP;
END $$;

-- A range skips segments.  There is a cell for each status and day, and two for the day that has 23 hours.
SELECT run($$SELECT ts::date, count(*), count(DISTINCT status), avg(duration) FROM requests
             WHERE message LIKE '%timeout%' AND ts >= '2026-03-07' AND ts < '2026-03-10' GROUP BY 1$$);

-- A test that the engines lack is made once for each cell.
SELECT run($$SELECT count(*) FROM requests WHERE message LIKE '%timeout%' AND reverse(host) = '3-bew'$$);

-- A percentile gets every value, and from the index.
SELECT run($$SELECT percentile_cont(0.9) WITHIN GROUP (ORDER BY duration) FROM requests WHERE status >= 500$$);

-- The newest rows are in the last segment, and only they are fetched.
SELECT run($$SELECT * FROM requests WHERE message LIKE '%timeout%' ORDER BY ts DESC LIMIT 5 OFFSET 2$$);

-- A column that the index lacks is tested on the rows that remain.
SELECT run($$SELECT extra FROM requests
             WHERE message LIKE '%timeout%' AND duration = 6.25 AND status = 503 AND extra ->> 'n' = '1'$$);

-- With no index, the same operators run on streamed batches.
SET enable_indexscan = off;
SET enable_bitmapscan = off;
SET gpustr.force = on;
SELECT run($$SELECT max(duration), count(DISTINCT host) FROM requests WHERE status = 503 AND message ~ 'time ?out'$$);

RESET enable_indexscan;

-- A constant that may fail waits for its guard, in a generic plan too.
SET plan_cache_mode = force_generic_plan;
PREPARE optional (text) AS
SELECT count(*), max(duration) FROM requests WHERE message LIKE '%timeout%' AND ($1 = '' OR status = $1::integer);
EXECUTE optional ('');
EXECUTE optional ('503');
RESET plan_cache_mode;

-- An index can hold a column whose own type the engines do not know.  It cannot come to hold one that it
-- could not be built for.
CREATE TABLE prices AS SELECT n, (n / 4.0)::numeric(10, 2) AS price, n::oid AS owner FROM generate_series(1, 100) n;
CREATE INDEX ON prices USING gpustr (n, price);
CREATE INDEX ON prices USING gpustr (n, (owner::integer));
ALTER TABLE prices ALTER price TYPE numeric;
VACUUM prices;
SELECT sum(price) FROM prices WHERE n > 50;
SELECT max(owner::integer) FROM prices WHERE n > 50;

-- An open cursor keeps every partition in use.
CREATE TABLE days (n integer) PARTITION BY RANGE (n);
CREATE TABLE early PARTITION OF days FOR VALUES FROM (0) TO (50);
CREATE TABLE late PARTITION OF days DEFAULT;
CREATE INDEX ON days USING gpustr (n);
BEGIN;
DECLARE unread CURSOR FOR SELECT count(*) FROM days WHERE n >= 0;
TRUNCATE early;
ROLLBACK;

DROP TABLE requests, prices, days;
DROP FUNCTION run;
