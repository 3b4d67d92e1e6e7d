-- Coded text against a stock heap scan, and against the same rows in an index that keeps them plain.
SELECT no_plan();
SELECT setseed(0.75) AS ignored \gset
CREATE SCHEMA compression_test;
SET search_path = compression_test, public;

-- Like logs, it repeats itself and has rare words.  Those of one part of the table let summaries
-- rule the other parts out.
CREATE FUNCTION line(id integer) RETURNS text LANGUAGE sql RETURN CASE
    WHEN random() < 0.03 THEN NULL
    WHEN random() < 0.02 THEN ''
    ELSE one_of('connection received from the gateway: ', 'сессия завершена без ошибок: ', '请求已经完成，没有错误：')
         || 'req-' || id || ' ' || letters(0, 6) || repeat(one_of(' status=ok', ' retrying later', ' É😀'), 9)
         || CASE WHEN id % 9000 < 20 THEN one_of(' task', U&' TAS\212A', ' Timeout') ELSE '' END END;

CREATE TABLE logs (id integer, tag text, s text) WITH (autovacuum_enabled = off, vacuum_index_cleanup = on);
INSERT INTO logs SELECT id, one_of('web', 'db', NULL), line(id) FROM generate_series(1, 30000) id;
UPDATE logs SET s = repeat('a megabyte of é ', 62000) || 'at last a task' WHERE id = 12345;
UPDATE logs SET s = repeat('too long to store ', 70000) || 'task' WHERE id = 23456;
CREATE TABLE plain (LIKE logs) WITH (autovacuum_enabled = off);
INSERT INTO plain TABLE logs;
CREATE INDEX logs_s ON logs USING gpustr (id, tag, s) WITH (segment_pages = 500);
CREATE INDEX plain_s ON plain USING gpustr (id, tag, s) WITH (segment_pages = 500, compression = off);
VACUUM ANALYZE logs, plain;
SELECT cmp_ok(pg_relation_size('logs_s'), '<', pg_relation_size('plain_s') / 3, 'the text is coded');

CREATE TABLE rules (rule) AS SELECT 'req-' || n || '\d? .*(ok|later)$' FROM generate_series(100, 140) n;
CREATE TABLE probes (query) AS
SELECT format(shape, condition)
FROM unnest(ARRAY['SELECT count(*) FROM @ WHERE %s',
                  'SELECT id FROM @ WHERE %s AND id %% 7 < 5',
                  'SELECT %s, count(*) FROM @ GROUP BY 1',
                  'SELECT tag, count(*), count(s), max(id) FROM @ WHERE %s GROUP BY tag']) shape,
     unnest(ARRAY[$$s LIKE '%req-17777 %'$$, $$s LIKE '%nowhere at all%'$$, $$s NOT LIKE '%nowhere at all%'$$,
                  $$s ILIKE '%task%'$$, $$s ~* 'timeout|ЗАВЕРШЕНА.*7 '$$, $$s LIKE '%完成%1_0%😀'$$,
                  $$s ~ '^$'$$, $$(s LIKE '%Timeout%') IS NULL$$, $$s ~ 'a.{14}b|9 .{12}u'$$]) condition
UNION ALL VALUES
    ($$SELECT rule, count(*) FROM @ JOIN rules ON s ~ rule WHERE id < 2000 GROUP BY 1$$),
    ($$SELECT count(*) FROM @ WHERE s LIKE ANY (ARRAY(SELECT '%-' || n || '7 %' FROM generate_series(1000, 1030) n))$$),
    ($$SELECT CASE WHEN s LIKE '%task%' THEN 1 WHEN s ~ 'req-2999' THEN 2 END, count(*) FROM @ GROUP BY 1$$),
    ($$SELECT md5(s), n FROM (SELECT s, count(*) AS n FROM @ WHERE s ~* 'task|^$' GROUP BY s) groups$$),
    ($$SELECT tag, count(*) FROM @ WHERE s = '' OR s LIKE '%Timeout' GROUP BY tag$$),
    ($$SELECT id FROM @ WHERE s LIKE '%ask%' ORDER BY id DESC LIMIT 7$$);

CREATE FUNCTION check_all(stage text, share float8 = 1) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT agrees(replace(query, '@', 'logs'), stage || ': ' || query) FROM probes WHERE random() < share
    UNION ALL
    SELECT is(gpustr_check('logs_s') >= (SELECT count(*) FROM logs), true, stage || ': the index is sound')
$$;

SELECT check_all('as built');
SELECT is(md5(outcome(replace(query, '@', 'logs'))), md5(outcome(replace(query, '@', 'plain'))), 'as plain: ' || query)
FROM probes;

SET enable_indexscan = off;
SET enable_seqscan = off;
SELECT agrees($$SELECT id FROM logs WHERE s LIKE '%req-2777_ %'$$, 'in a bitmap scan');
RESET enable_indexscan;
RESET enable_seqscan;

-- Segments small enough that a search has several, of which some are plain.
ALTER INDEX logs_s SET (segment_pages = 60);
REINDEX INDEX logs_s;
DELETE FROM logs WHERE id % 11 = 0;
VACUUM logs;
SELECT check_all('with tombstones', 0.4);

ALTER INDEX logs_s SET (compression = off);
DELETE FROM logs WHERE id < 8000 AND id % 3 = 0;
VACUUM logs;
ALTER INDEX logs_s RESET (compression);
DELETE FROM logs WHERE id > 20000 AND id % 3 = 0;
INSERT INTO logs SELECT id, 'new', line(id) FROM generate_series(30001, 38000) id;
VACUUM logs;
INSERT INTO logs SELECT id, 'new', line(id) FROM generate_series(44990, 45100) id;
SELECT check_all('compacted, partly as plain text, and with a tail', 0.6);

SELECT agrees(format('SELECT count(*), sum(id) FROM logs WHERE s %s %L', operator, pattern), operator || ' ' || pattern)
FROM (SELECT one_of('LIKE', 'ILIKE'), '%' || like_pattern() || '%' FROM generate_series(1, scaled(12))
      UNION ALL
      SELECT one_of('~', '~*'), one_of('\d ', 'ok', '9') || letters(1, 2) || one_of('', '.* status', '+ retrying')
      FROM generate_series(1, scaled(12))) AS patterns (operator, pattern);

CREATE TABLE noise (s) AS
SELECT string_agg(chr(33 + (random() * 93)::integer), '') FROM generate_series(1, 600000) n GROUP BY n / 150;
CREATE INDEX noise_s ON noise USING gpustr (s);
SELECT cmp_ok(pg_relation_size('noise_s'), '<', 660000::bigint, 'random text takes little more than its own size');

SET client_min_messages = warning;
DROP SCHEMA compression_test CASCADE;
SELECT * FROM finish();
