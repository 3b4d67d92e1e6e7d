-- What a panel may read and hold: segments, heap pages, memory and connections.
SELECT no_plan();
CREATE SCHEMA bounds_test;
SET search_path = bounds_test, public;

-- The plan node of that name after a run, or NULL.
CREATE FUNCTION node_of(query text, name text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_path_query_first(plan::jsonb, 'strict $.** ? (@."Custom Plan Provider" == $name)',
                                  jsonb_build_object('name', name));
END $$;

CREATE TABLE logs WITH (autovacuum_enabled = off) AS
SELECT id, timestamptz '2024-01-01 UTC' + id * interval '10 s' AS ts, 'host' || id AS host,
       CASE WHEN id % 10 = 0 THEN 'timeout' ELSE 'done' END AS message
FROM generate_series(1, 200000) id;
CREATE INDEX logs_panels ON logs USING gpustr (message, ts, host, id) WITH (segment_pages = 16);
VACUUM ANALYZE logs;

\set hourly 'SELECT date_trunc(''hour'', ts), count(*), max(id) FROM logs WHERE message LIKE ''%time%'' GROUP BY 1'
SELECT agrees(:'hourly', 'a histogram');
SELECT is(node ->> 'Index Name', 'logs_panels', 'it is made from the index') || E'\n' ||
       is(node ->> 'Heap Fetches', '0', 'without the heap')
FROM node_of(:'hourly', 'GpuStrGroupScan') node;

-- The index has hundreds of segments, and each of these needs the rows of a few.
CREATE FUNCTION reads_little(query text, name text, description text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    rows_before bigint := engine_rows();
BEGIN
    RETURN NEXT cmp_ok((node_of(query, name) ->> 'Segments Skipped')::integer, '>', 0, description || ' skips segments');
    RETURN NEXT cmp_ok(engine_rows() - rows_before, '<', 100000::bigint, description || ' reads under half of the rows');
    RETURN NEXT agrees(query, description || ' has the stock rows');
END $$;
SELECT reads_little($$SELECT * FROM logs WHERE message LIKE '%time%' ORDER BY ts DESC LIMIT 100$$,
                    'GpuStrTopScan', 'the newest N');
SELECT reads_little($$SELECT sum(id) FROM logs WHERE message LIKE '%time%' AND ts BETWEEN '2024-01-10' AND '2024-01-11'$$,
                    'GpuStrGroupScan', 'a time range');

SET work_mem = '256kB';
CREATE TABLE many_groups (name text, query text);
INSERT INTO many_groups VALUES
    ('groups of text', $$SELECT host, count(*), min(ts) FROM logs WHERE message LIKE '%e%' GROUP BY 1$$),
    ('groups of integers', $$SELECT id, count(*) FROM logs WHERE message LIKE '%e%' GROUP BY 1$$),
    ('distinct values', $$SELECT count(DISTINCT host) FROM logs WHERE message LIKE '%e%'$$);

-- A sum of hashes stands for the rows, which would be slow to sort in so little memory.
SELECT agrees(summary, format('200,000 %s, index %s', name, use_index)) || E'\n' ||
       ok(plan_of(summary) LIKE '%GpuStrGroupScan%', 'are grouped by the engine')
FROM (SELECT name, set_config('enable_indexscan', setting, true) AS use_index,
             format('SELECT count(*), sum(hashtext(g::text)) FROM (%s) g', query) AS summary
      FROM many_groups, unnest('{on,off}'::text[]) setting) q;
RESET work_mem;

-- Each partition is made and dropped in a transaction of its own, to keep within the lock table.
CREATE TABLE parted (id integer, message varchar(20)) PARTITION BY RANGE (id);
SELECT format('CREATE UNLOGGED TABLE part_%s PARTITION OF parted FOR VALUES FROM (%s) TO (%s)
               WITH (autovacuum_enabled = off)', n, 10 * n, 10 * n + 10)
FROM generate_series(0, 999) n \gexec
INSERT INTO parted SELECT id, 'line ' || id FROM generate_series(0, 9999) id;
SELECT format('CREATE INDEX ON part_%s USING gpustr (message, id)', n) FROM generate_series(0, 999, 2) n \gexec

-- Sockets are the descriptors that have no size.  A connection also maps buffers that it shares.
CREATE FUNCTION held(OUT bytes numeric, OUT sockets bigint, OUT buffers bigint) LANGUAGE sql AS $$
    SELECT (SELECT sum(total_bytes) FROM pg_backend_memory_contexts),
           (SELECT count(*) FROM pg_ls_dir('/proc/self/fd') fd WHERE (pg_stat_file('/proc/self/fd/' || fd, true)).size = 0),
           (SELECT count(*) FROM regexp_matches(pg_read_file('/proc/self/maps'), 'memfd:gpustr', 'g'))
$$;

-- At the first row of an aggregate every partition has been read, and the plan is still open.
CREATE FUNCTION held_by(query text, enabled boolean, OUT bytes numeric, OUT sockets bigint, OUT buffers bigint)
LANGUAGE plpgsql AS $$
DECLARE
    rows refcursor;
    first_row record;
    bytes_before numeric := (held()).bytes;
BEGIN
    PERFORM set_config('gpustr.enabled', enabled::text, true);
    OPEN rows NO SCROLL FOR EXECUTE query;
    FETCH rows INTO first_row;
    SELECT h.bytes - bytes_before, h.sockets, h.buffers INTO bytes, sockets, buffers FROM held() h;
    CLOSE rows;
END $$;

\set ten 'SELECT count(*), max(id) FROM parted WHERE message LIKE ''%1%'' AND id < 100'
\set thousand 'SELECT count(*), max(id) FROM parted WHERE message LIKE ''%1%'' AND id < 10000'

-- This also fills the catalog caches, which would otherwise count as the query's memory.
SELECT agrees(:'thousand', 'a panel over 1,000 partitions');
SELECT alike(plan_of(:'thousand'), '%GpuStrGroupScan%', 'is grouped by the engine');

SELECT * FROM held_by(:'ten', false) \gset stock_ten_
SELECT * FROM held_by(:'thousand', false) \gset stock_thousand_
SELECT * FROM held_by(:'ten', true) \gset ten_
SELECT * FROM held_by(:'thousand', true) \gset thousand_
SELECT cmp_ok(:thousand_sockets, '<=', :ten_sockets, 'it has no more sockets than one over ten');
SELECT cmp_ok(:thousand_buffers, '<=', :ten_buffers, 'and no more shared buffers');

-- PostgreSQL itself keeps a plan for each partition, and memory comes in blocks that double in size.
SELECT cmp_ok(:thousand_bytes - :ten_bytes, '<=', 2 * (:stock_thousand_bytes - :stock_ten_bytes),
              'and its memory grows about as the stock plan''s does');

SELECT * FROM finish();
SELECT format('DROP TABLE part_%s', n) FROM generate_series(0, 999) n \gexec
SET client_min_messages = warning;
DROP SCHEMA bounds_test CASCADE;
