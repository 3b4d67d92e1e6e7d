-- The index against a stock heap scan, as its table goes through every kind of change.
SELECT no_plan();
SELECT setseed(0.25) AS ignored \gset
CREATE SCHEMA index_test;
SET search_path = index_test, public;

CREATE FUNCTION line() RETURNS text LANGUAGE sql RETURN CASE
    WHEN random() < 0.05 THEN NULL
    WHEN random() < 0.002 THEN repeat(some_of(9, 'ab ', 'é', 'x', 'İ'), (random() * 3000)::integer)
    ELSE some_of(30, 'ab', 'AB', 'ba', 'c', ' ', 'é', 'É', 'aa', '1', E'\n', 'xyzzy') END;

CREATE TABLE logs (id integer, k integer, s text, tag text DEFAULT one_of('web', 'db', 'cache-é', NULL),
                   ratio float8 DEFAULT one_of('-0', '0.5', 'NaN', '-Infinity', NULL)::float8)
    WITH (autovacuum_enabled = off, fillfactor = 80);
INSERT INTO logs SELECT id, id % 10, line() FROM generate_series(1, 20000) id;
CREATE INDEX logs_s ON logs USING gpustr (id, tag, s) INCLUDE (ratio) WITH (segment_pages = 8);
CREATE INDEX ON logs (id);

CREATE TABLE probes (query text);
INSERT INTO probes
SELECT format(shape, condition)
FROM unnest(ARRAY['SELECT count(*) FROM logs WHERE %s',
                  'SELECT id, k FROM logs WHERE %s AND k < 2',
                  'SELECT %s, count(*) FROM logs GROUP BY 1']) shape,
     unnest(ARRAY[$$s LIKE '%xyzzyc%'$$, $$s NOT LIKE '%a%'$$, $$s ~ '^(ab|é)+$'$$, $$s ~ '(..)\1\1'$$,
                  $$s ILIKE '%éab%' COLLATE "und-x-icu"$$, $$(s LIKE 'a%') IS NULL$$,
                  $$(strpos(lower(s), 'abab') > 0 OR s LIKE ANY ('{%11,c c%}'))$$,
                  $$gpu_contains_first(s, '{xyzzy1,ccc,É1}') = 2$$]) condition
WHERE condition NOT LIKE '%icu%' OR to_regcollation('"und-x-icu"') IS NOT NULL;
INSERT INTO probes VALUES
    ($$SELECT CASE WHEN s LIKE '%ccc%' THEN 1 WHEN s ~* 'é{3}' THEN 2 WHEN s = '' THEN 3 END, count(*)
       FROM logs WHERE s ~ 'a' GROUP BY 1$$),
    ($$SELECT CASE WHEN s LIKE '%ccc%' THEN 1 WHEN s ~* 'é{3}' THEN 2 END, count(*),
              count(*) FILTER (WHERE s LIKE '1%') FROM logs WHERE s !~ 'zzyx' GROUP BY 1$$),
    ($$SELECT count(*) FROM logs WHERE s ~ '(a'$$);

-- These need not use the index.
CREATE TABLE wide_probes (query) AS VALUES
    ($$SELECT tag ~ 'é$', count(*) FROM logs GROUP BY 1$$),
    ($$SELECT id FROM logs WHERE tag LIKE 'w%' AND s LIKE '%xyzzyc%' AND tag NOT LIKE '%c%'$$),
    ($$SELECT tag, count(*), max(id), min(ratio) = 0 FROM logs WHERE s LIKE '%ba c%' GROUP BY tag$$),
    ($$SELECT count(*) FROM logs WHERE s ~ 'aa1' AND id BETWEEN 19990 AND 24010 AND ratio > 0$$),
    ($$SELECT id, tag FROM logs WHERE s LIKE '%cc%' ORDER BY id DESC LIMIT 9$$),
    ($$SELECT rule, count(*) FROM logs JOIN (VALUES ('^w'), ('b$')) r (rule) ON tag ~ rule GROUP BY 1$$);

CREATE FUNCTION index_agrees(stage text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    rows_before bigint := engine_rows();
BEGIN
    RETURN NEXT is_empty('SELECT query FROM (TABLE probes UNION ALL TABLE wide_probes) p
                          WHERE outcome(query) <> stock_outcome(query)', stage);
    RETURN NEXT ok(engine_rows() > rows_before AND gpustr_check('logs_s') >= count(*),
                   stage || ': the engine ran, and the index is sound') FROM logs;
END $$;

CREATE FUNCTION heap_fetches(query text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_path_query_first(plan, '$.**."Heap Fetches"');
END $$;

SELECT is_empty($$SELECT query FROM probes WHERE plan_of(query) !~ '"Index Name": "logs_s".*GpuStr'
                  AND query NOT LIKE '%(a''%'$$, 'every probe uses the index');
SELECT index_agrees('built');
VACUUM logs;
SELECT index_agrees('all visible');
SELECT is(heap_fetches($$SELECT s ~ 'a.c', count(*) FROM logs GROUP BY 1$$),
          (SELECT count(*)::integer FROM logs WHERE octet_length(s) > 16256),
          'a count fetches only the values that are too long to store');

INSERT INTO logs SELECT id, id % 10, line() FROM generate_series(20001, 20010) id;
SELECT index_agrees('a short tail');
INSERT INTO logs SELECT id, id % 10, line() FROM generate_series(20011, 24000) id;
UPDATE logs SET k = k + 1 WHERE id % 7 = 0;
UPDATE logs SET s = line() WHERE id % 50 = 0;
DELETE FROM logs WHERE id % 31 = 0;
BEGIN;
INSERT INTO logs SELECT id, 0, 'xyzzyc' FROM generate_series(1, 500) id;
DELETE FROM logs WHERE id % 13 = 0;
ROLLBACK;
SELECT index_agrees('changed and rolled back');
VACUUM (INDEX_CLEANUP ON) logs;
SELECT index_agrees('with tombstones');
SELECT is(gpustr_check('logs_s'), count(*), 'one live entry for each row') FROM logs;

DELETE FROM logs WHERE id % 3 = 0 OR id < 5000;
VACUUM logs;
SELECT index_agrees('compacted');
SELECT pg_relation_size('logs_s') AS size \gset
INSERT INTO logs SELECT id, id % 10, line() FROM generate_series(24001, 32000) id;
SELECT index_agrees('with TIDs and space reused');
SELECT cmp_ok(pg_relation_size('logs_s') - :size, '<=', 16 * 8192::bigint,
              'which grew the index by no more than its last segment');

VACUUM logs;
SELECT index_agrees('frozen');

SET enable_indexscan = off;
SET enable_seqscan = off;
SELECT matches(plan_of($$SELECT id FROM logs WHERE gpu_regex(s, 'c{3}') AND s NOT LIKE '%a%'$$),
               'Bitmap Index Scan.*logs_s', 'a bitmap scan is possible');
SELECT index_agrees('through bitmaps');
RESET enable_indexscan;
RESET enable_seqscan;

SET max_parallel_workers_per_gather = 2;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SELECT index_agrees('in parallel');
RESET max_parallel_workers_per_gather;

SELECT agrees($$SELECT n, (SELECT count(*) FROM logs WHERE s LIKE '%c' || n || '%')
                FROM generate_series(1, 3) n$$, 'a rescan with a new pattern');
SELECT is(outcome($$SELECT count(*) FROM (SELECT FROM logs WHERE s LIKE '%c%' LIMIT 7) l$$), '(7)', 'LIMIT');

TRUNCATE logs;
INSERT INTO logs VALUES (1, 1, ''), (2, 1, NULL), (3, 1, repeat('a', 8121)), (4, 1, repeat('b', 16256));
SELECT index_agrees('truncated, with values that fill pages exactly');

-- More hits than the GPU server returns at once, and than a segment holds entries.
CREATE TABLE tiny AS SELECT (n % 7)::text AS s FROM generate_series(1, 700000) n;
CREATE INDEX ON tiny USING gpustr (s);
SELECT agrees($$SELECT sum(length(s)) FROM tiny WHERE s NOT LIKE '%3%'$$, 'very many hits');

SET client_min_messages = warning;
DROP SCHEMA index_test CASCADE;
SELECT finish();
