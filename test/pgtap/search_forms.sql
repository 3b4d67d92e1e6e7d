-- The forms in which applications search: several columns under upper(), and coalesce.
SELECT no_plan();
CREATE SCHEMA forms_test;
SET search_path = forms_test, public;
SELECT setseed(0.31) AS ignored \gset

CREATE TABLE posts WITH (autovacuum_enabled = off) AS
SELECT id, nullif(letters(0, 6), '')::varchar(20) AS title, CASE WHEN id % 7 > 0 THEN letters(0, 12) END AS body,
       CASE WHEN id % 5 > 0 THEN letters(0, 3) END::char(4) AS code
FROM generate_series(1, 3000) id;
CREATE INDEX ON posts (id);
CREATE INDEX ON posts USING gpustr (title) INCLUDE (code);
CREATE INDEX ON posts USING gpustr (body);
VACUUM ANALYZE posts;
UPDATE posts SET body = title WHERE id % 40 = 0;

-- A test of coalesce(column, constant) is answered by the column's index.
SELECT agrees(query, query) || E'\n' || alike(plan_of(query), '%posts_%_idx%', 'by an index')
FROM unnest(ARRAY[
    $$coalesce(body, '') ILIKE '%AB%'$$, $$upper(coalesce(title, 'straße')::text) LIKE '%STRA%'$$,
    $$coalesce(body, 'none') !~ '^n'$$, $$coalesce(body, '') LIKE ANY ('{"", a%, NULL}')$$,
    $$coalesce(body, 'aa') ~ '(.)\1'$$, $$coalesce(code, 'b') LIKE 'b'$$,
    $$gpu_contains_first(coalesce(body, 'xk'), '{a, k}') = 2$$, $$lower(body) NOT LIKE '%a%' OR body IS NULL$$]) test,
    concat('SELECT count(*) FROM posts WHERE ', test) query;
SELECT same(format(one_of('SELECT count(*) FROM posts WHERE %s', 'SELECT id FROM posts WHERE %s', 'SELECT %s, count(*) FROM posts GROUP BY 1',
                          $$SELECT CASE WHEN body ~ 'k' THEN 1 WHEN %s THEN 2 WHEN body ~ 'b' THEN 3 END, count(*) FROM posts GROUP BY 1$$),
                   format('%s(coalesce(%s, %L)) %s %L', one_of('', 'upper', 'lower'), one_of('title', 'body', 'code'), letters(0, 2),
                          one_of('LIKE', 'NOT LIKE', 'ILIKE'), like_pattern())))
FROM generate_series(1, scaled(60));
SELECT same(format('SELECT count(*) FROM posts WHERE %s', test))
FROM unnest(ARRAY[$$coalesce(body, '') ~ '('$$, $$id < 0 AND coalesce(body, '') ~ '('$$, $$coalesce(body, 'zz') LIKE 'z\'$$,
                  $$coalesce(body, '') LIKE ALL ('{}')$$, $$coalesce(body, '') NOT LIKE ANY ('{"", NULL}')$$]) test;

-- An OR under upper() or lower() combines the indexes of its columns.
SET enable_seqscan = off;
SET enable_indexscan = off;
SET gpustr.force = off;
CREATE FUNCTION arm(subject text) RETURNS text
    RETURN format('%s(%s) %s', one_of('upper', 'lower'), subject,
                  one_of('LIKE ' || quote_literal(like_pattern() || 'a'), 'NOT LIKE ''%A%''', '~ ''(.)\1''', '= ''A''', 'ILIKE ''%SS%'''));
SELECT same(query) || E'\n' || alike(plan_of(query), '%BitmapOr%@#%', 'by a bitmap')
FROM (SELECT format(one_of('SELECT id FROM posts WHERE %s OR %s', 'SELECT id FROM posts WHERE %s OR id < 9 OR %s',
                           'SELECT id FROM posts WHERE (%s AND id %% 2 = 0) OR %s FOR UPDATE'), arm('title'), arm('body'))
      FROM generate_series(1, scaled(40))) v (query);
SELECT same($$SELECT id FROM posts WHERE upper(title) LIKE 'ZZ\' OR upper(body) ~ '('$$);

SET plan_cache_mode = force_generic_plan;
PREPARE either(text) AS SELECT id FROM posts WHERE upper(title) LIKE upper($1) OR upper(body) LIKE upper($1);
SELECT alike(plan_of($$EXECUTE either('a')$$), '%BitmapOr%@#%', 'a generic plan has keys too');
SELECT results_eq(format('EXECUTE either(%L)', pattern),
                  format('SELECT id FROM posts WHERE (upper(title) LIKE upper(%L) OR upper(body) LIKE upper(%1$L)) IS TRUE ORDER BY ctid', pattern))
FROM unnest(ARRAY['%ab%', '%ß%', NULL]) pattern;
RESET plan_cache_mode;
RESET enable_seqscan;
RESET enable_indexscan;

SELECT throws_ok(format($$SELECT 'a'::text @# %L::text[]$$, key), '22023')
FROM unnest(ARRAY['{}', '{like}', '{NULL, a}', '{like any, a}', '{like, a, b}']) key;

-- With a LIMIT, it races the plan that reads in order.
CREATE TABLE tickets (id integer, subject text, body text) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF tickets FOR VALUES FROM (0) TO (30000);
CREATE TABLE late PARTITION OF tickets FOR VALUES FROM (30000) TO (60000);
INSERT INTO tickets SELECT id, md5(id::text), repeat(md5('b' || id), 4) FROM generate_series(0, 59999) id;
CREATE INDEX ON tickets (id);
CREATE INDEX ON tickets USING gpustr (subject);
CREATE INDEX ON tickets USING gpustr (body);
VACUUM ANALYZE tickets;
SELECT same(query) || E'\n' || alike(plan_of(query), '%BitmapOr%GpuStrRace%', 'in a race')
FROM unnest('{tickets, late}'::text[]) source,
     concat('SELECT id FROM ', source, $$ WHERE upper(subject) LIKE '%CDEFA%' OR upper(body) LIKE '%CDEFA%' ORDER BY id DESC LIMIT 5$$) query;

-- PostgreSQL plans these in two ways, and the way that it drops leaves no note.
CREATE FUNCTION explained(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY EXECUTE 'EXPLAIN ' || query; END $$;
SELECT ok(plan LIKE '%Batched: body%' AND plan NOT LIKE '%Not Batched%', query)
FROM unnest(ARRAY[
    $$SELECT max(id) FROM late WHERE upper(body) LIKE '%ABC%'$$,
    $$SELECT EXISTS (SELECT FROM late WHERE late.id = e.id AND body ILIKE '%cdefab%') FROM early e$$]) query,
     LATERAL (SELECT string_agg(line, E'\n') FROM explained(query) line) p (plan);

SELECT * FROM finish();
SET client_min_messages = warning;
DROP SCHEMA forms_test CASCADE;
