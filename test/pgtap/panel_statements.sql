-- The three panel nodes where they are not a whole SELECT: rescanned, stopped early, and feeding a write.
SELECT no_plan();
CREATE SCHEMA statements_test;
SET search_path = statements_test, public;

CREATE TABLE logs WITH (autovacuum_enabled = off) AS
SELECT id, id % 7 AS k, CASE WHEN id % 3 = 0 THEN 'timeout ' ELSE 'done ' END || id % 11 AS message
FROM generate_series(1, 6000) id;
CREATE INDEX ON logs USING gpustr (message, k, id) WITH (segment_pages = 8);
VACUUM ANALYZE logs;
UPDATE logs SET k = k + 1 WHERE id % 500 = 0;

-- Each gives rows that fit the table.  "%s" is a value for k.
CREATE TABLE nodes (name, query) AS VALUES
    ('GpuStrGroupScan', 'SELECT count(*)::integer, max(k), message FROM logs WHERE message ~ ''time'' AND k >= %s GROUP BY 3'),
    ('GpuStrTopScan', 'SELECT * FROM logs WHERE message ~ ''time'' AND k >= %s ORDER BY id DESC LIMIT 40'),
    ('GpuStrFilterScan', 'SELECT * FROM logs WHERE message ~ ''time'' AND k >= %s');

SELECT agrees(statement, format('%s, %s', name, place)) || E'\n' || alike(plan_of(statement), '%' || name || '%', 'by that node')
FROM nodes, (VALUES
    ('SELECT n, ARRAY(SELECT q::text FROM (%s) q ORDER BY 1) FROM generate_series(0, 8) n', 'n', 'rescanned with a parameter'),
    ('SELECT n, (SELECT count(*) FROM (SELECT FROM (%s OFFSET 0) q LIMIT 2) q) FROM generate_series(0, 8) n', 'n',
     'stopped early and rescanned'),
    ('WITH kept AS MATERIALIZED (%s) SELECT * FROM kept a JOIN kept b USING (message) WHERE a::text = b::text', '2', 'read twice')
) v (frame, k, place), format(frame, format(query, k)) statement;

-- The table as the statement leaves it, which is then undone.
CREATE FUNCTION table_after(statement text, enabled boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    contents text;
BEGIN
    PERFORM set_config('gpustr.enabled', enabled::text, true);
    EXECUTE statement;
    contents := (SELECT md5(string_agg(logs::text, ' ' ORDER BY logs::text)) FROM logs);
    RAISE SQLSTATE 'GS001';
EXCEPTION WHEN SQLSTATE 'GS001' THEN
    RETURN contents;
END $$;

SELECT is(table_after(statement, true), table_after(statement, false), format('%s, %s', name, place)) || E'\n' ||
       alike(plan_of(statement), '%' || name || '%', 'by that node')
FROM nodes, (VALUES
    ('INSERT INTO logs %s', 'inserting into the table that it reads'),
    ('WITH gone AS (DELETE FROM logs WHERE id %% 2 = 0) INSERT INTO logs %s', 'beside a DELETE of its rows'),
    ('UPDATE logs SET k = k + (SELECT count(*) FROM (%s OFFSET 0) q) WHERE id < 100', 'under an UPDATE')
) v (frame, place), format(frame, format(query, 2)) statement;

-- The GPU runs one row for all that have the same results, but not where some are NULL, dead or unseen.
CREATE TABLE weeks (id integer, message text) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE week_%s PARTITION OF weeks FOR VALUES FROM (%s) TO (%s) WITH (autovacuum_enabled = off)',
              week, week * 20001, (week + 1) * 20001)
FROM generate_series(0, 4) week \gexec
INSERT INTO weeks SELECT id, CASE WHEN id % 97 > 0 OR id / 20001 <> 1 THEN
    CASE WHEN id % 1009 < 40 THEN 'timeout ' WHEN id % 5 = 0 THEN 'refused ' ELSE 'done ' END || id END
FROM generate_series(0, 100004) id;
CREATE INDEX ON weeks USING gpustr (message);
DELETE FROM week_2 WHERE id % 31 = 0;
VACUUM ANALYZE weeks;
DELETE FROM week_3 WHERE id % 3001 = 0;
SELECT agrees(query, query) || E'\n' || alike(plan_of(query), '%GpuStrGroupScan%', 'as a panel')
FROM (VALUES
    ($$count(*) FROM weeks WHERE message LIKE '%timeout%'$$),
    ($$count(*) FROM weeks WHERE message LIKE '%absent%'$$),
    ($$count(*) FROM weeks WHERE message !~ 'e.*7'$$),
    ($$count(*) FROM weeks WHERE message ~ '(\d)\1'$$),
    ($$sum(substring(message FROM '\d+')::integer) FROM weeks WHERE message LIKE '%refused 1%'$$),
    ($$message ~ 'ref', count(*), count(*) FILTER (WHERE message ~ '55') FROM weeks GROUP BY 1$$),
    ($$CASE WHEN message ~ 'time' THEN 1 WHEN message ~ '77' THEN 2 ELSE 0 END, count(*) FROM weeks GROUP BY 1$$),
    ($$sum(n), min(n), max(n) FROM (SELECT CASE WHEN message ~ 'ref' THEN 5000000000 ELSE -3 END FROM weeks) v (n)$$)
) v (rest), concat('SELECT ', rest) query;

-- A panel reads all of a table's partitions itself, so it must leave a table with a foreign one alone.
CREATE EXTENSION file_fdw;
CREATE SERVER programs FOREIGN DATA WRAPPER file_fdw;
CREATE TABLE parted (LIKE logs) PARTITION BY RANGE (id);
ALTER TABLE parted ATTACH PARTITION logs FOR VALUES FROM (0) TO (10000);
CREATE FOREIGN TABLE far PARTITION OF parted DEFAULT SERVER programs OPTIONS (program 'echo 20000,5,timeout', format 'csv');
SELECT agrees(replace(format(query, 2), 'logs', 'parted'), format('the query of %s, with a foreign partition', name)) FROM nodes;

SELECT * FROM finish();
SET client_min_messages = warning;
DROP SCHEMA statements_test CASCADE;
