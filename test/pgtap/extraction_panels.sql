-- Seeded random extractions as keys, tests and numbers of panels, which must have the stock outcome.
SELECT no_plan();
\getenv seed TEST_SEED
\if :{?seed} \else \set seed 1 \endif
SELECT setseed(1.0 / (1 + coalesce(nullif(:'seed', ''), '1')::integer)) AS ignored \gset
CREATE SCHEMA extraction_test;
SET search_path = extraction_test, public;

CREATE FUNCTION digits(most integer) RETURNS text LANGUAGE sql
    RETURN one_of('0', '1', '7', '9') || some_of(most - 1, '0', '1', '2', '3', '4', '5', '6', '7', '8', '9');

CREATE FUNCTION line() RETURNS text LANGUAGE sql RETURN some_of(
    9, 'ab', 'a', 'b', 'AB', 'é', ' ', ' ', ',', ',,', E'\n', 'id=' || digits(3), 'took ' || digits(2) || '.' || digits(2),
    'GET /' || one_of('a', 'ab', 'é') || '/', letters(1, 2));

-- "line" is frozen as codes, as plain text, or not at all, and "label" as labels.  A dead row's error must not show.
CREATE TABLE streamed WITH (autovacuum_enabled = off) AS
SELECT id, CASE WHEN id % 41 = 0 THEN NULL WHEN id = 700 THEN repeat('ab ', 50000) || 'id=5'
                WHEN id % 500 = 0 THEN repeat('b,', 2000) || line()
                ELSE line() || CASE WHEN id % 3 > 0 THEN ' user admin logged out of the session' ELSE '' END END AS line,
       one_of('ab,1', 'a b,22,', 'é', '', 'GET /a/ id=7', NULL)::varchar(20) AS label
FROM generate_series(1, 1500) id;
CREATE TABLE coded WITH (autovacuum_enabled = off) AS SELECT s.* FROM streamed s, generate_series(1, 2);
CREATE INDEX ON coded USING gpustr (line, label, id);
CREATE TABLE live WITH (autovacuum_enabled = off) AS SELECT * FROM streamed WHERE id <= 1000;
CREATE INDEX ON live USING gpustr (line, label, id, lower(line)) WITH (compression = off, segment_pages = 8);
VACUUM ANALYZE streamed, coded, live;
INSERT INTO live SELECT * FROM streamed WHERE id > 1000 UNION ALL VALUES (0, 'id=99999999999 took 1.2.3', 'x');
DELETE FROM live WHERE id % 100 = 0;

CREATE FUNCTION with_groups(depth integer) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE CASE WHEN depth = 0 THEN 0 ELSE floor(random() * 7) END
        WHEN 0 THEN one_of('a', 'b', 'ab', 'é', '.', '\w', '\d', '[^,]', ' ', ',', '', '^', '$', '\y', '(?=b)')
        WHEN 1 THEN format('(%s)', with_groups(depth - 1))
        WHEN 2 THEN format('(%s|%s)', with_groups(depth - 1), with_groups(depth - 1))
        WHEN 3 THEN format('(%s)%s', with_groups(depth - 1), one_of('*', '+', '?', '*?', '+?', '{1,3}'))
        WHEN 4 THEN format('(%s%s)', one_of('\w', '\d', '.', '[^,]', '[ab]'), one_of('+', '*', '+?'))
        ELSE with_groups(depth - 1) || with_groups(depth - 1) END;
END $$;

CREATE FUNCTION extraction(subject text) RETURNS text LANGUAGE sql RETURN format(one_of(
        'substring(%s FROM %L)', 'substring(%s FROM %L)', '(regexp_match(%s, %L))[%s]', '(regexp_match(%s, %L, %4$L))[%3$s]',
        'regexp_substr(%s, %L)', 'regexp_substr(%s, %L, 1, %s, %L, %3$s - 1)', 'gpu_extract(%s, %L, %s - 1)',
        'split_part(%s, %5$L, %3$s)', 'split_part(%s, %5$L, -%3$s)', 'nullif(split_part(%s, %5$L, %3$s), '''')',
        'regexp_replace(%s, %L, %6$L)', 'regexp_replace(%s, %L, %6$L, %4$L || ''g'')'),
    subject, one_of(with_groups(3), with_groups(3), with_groups(2), 'GET (/\w+)/', 'id=(\d+)'), one_of('1', '1', '1', '2', '3'),
    one_of('', 'i', 'n'), one_of(',', ' ', 'ab', 'é', ',,'), one_of('', 'N', '<\1>', '\2\&\\', 'é\'));

CREATE FUNCTION extracted() RETURNS text LANGUAGE sql RETURN extraction(CASE WHEN random() < 0.2
    THEN extraction('line') ELSE one_of('line', 'line', 'line', 'label', 'lower(line)') END);

CREATE FUNCTION number() RETURNS text LANGUAGE sql RETURN one_of(
    format('%s(%s)', one_of('length', 'octet_length'), extracted()),
    format('substring(line FROM ''id=(\d{1,4})'')::%s', one_of('smallint', 'integer', 'bigint')),
    'substring(line FROM ''took (\d+\.\d+)'')::float8', 'nullif(split_part(label, '','', 2), '''')::integer',
    'regexp_replace(substring(line FROM ''took \d+\.\d''), ''\D'', '''', ''g'')::integer');

CREATE FUNCTION condition() RETURNS text LANGUAGE sql RETURN one_of(
    extracted() || one_of(' = ''ab''', ' <> ''''', ' < ''b'' COLLATE "C"', ' IN (''a'', ''b'', ''é'', '''')',
                          ' NOT IN (''a'', ''ab'')', ' IS NULL', ' IS NOT NULL'),
    number() || one_of(' > 2', ' = 1', ' BETWEEN 7 AND 90'), 'line LIKE ''%b%''');

CREATE TABLE results AS
SELECT source, query, outcome(query) AS ours, stock_outcome(query) AS stock, plan_of(query) ~ 'GpuStrGroupScan' AS is_panel
FROM (SELECT source, format(one_of('SELECT %2$s, count(*) FROM %1$s GROUP BY 1',
                                   'SELECT %2$s, %3$s, max(id) FROM %1$s WHERE %5$s GROUP BY 1, 2',
                                   'SELECT count(DISTINCT %2$s), count(%2$s), min(%4$s) FROM %1$s WHERE %2$s <> ''a''',
                                   'SELECT label, count(%4$s), max(%4$s) FILTER (WHERE %5$s) FROM %1$s GROUP BY 1',
                                   'SELECT sum(id), max(%4$s) FROM %1$s WHERE %5$s OR id < 9'),
                            source, extracted(), extracted(), number(), condition()) AS query
      FROM generate_series(1, scaled(70)), unnest('{streamed, coded, live}'::text[]) source OFFSET 0) q;

SELECT is_empty(format('SELECT query FROM results WHERE source = %L AND ours <> stock ORDER BY length(query) LIMIT 5', source),
                format('%s panels on "%s" have the stock outcome', count(*), source)) || E'\n' ||
       cmp_ok(avg(is_panel::integer), '>', 0.5, format('%s of them are panels', sum(is_panel::integer)))
FROM results GROUP BY source ORDER BY source;
SELECT cmp_ok(avg((stock ~ '^\(')::integer), '>', 0.7, 'most have rows') FROM results;

-- Agreeing is no use if PostgreSQL did the work.
CREATE FUNCTION decides(query text, most integer, description text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) ' || query INTO plan;
    RETURN agrees(query, description) || E'\n' || ok(
        plan::jsonb @? format('strict $.** ? (@."Rows Rechecked" <= %s && !exists (@."Tested by PostgreSQL")'
                              ' && !exists (@."Cell Keys"[*] ? (@ like_regex "^\\w+\\.(line|numeral)$")))', most)::jsonpath,
        description || ', in the engine');
END $$;

SELECT decides(format(query, source), 2, format('%s, on "%s"', description, source))
FROM unnest('{streamed, coded, live}'::text[]) source, (VALUES
    ('SELECT substring(line FROM ''GET (/\w+)/''), count(*) FROM %s GROUP BY 1', 'a key'),
    ('SELECT regexp_replace(line, ''\d+'', ''N'', ''g''), count(*) FROM %s GROUP BY 1', 'templates'),
    ('SELECT avg(substring(line FROM ''id=(\d{1,3})'')::integer) FROM %s', 'a mean'),
    ('SELECT count(*) FROM %s WHERE split_part((regexp_match(line, ''(a.*)''))[1], '','', 1) = ''ab''', 'a comparison')
) v (query, description);

-- A column too large for a decoded copy has just the rows that are needed decoded.
CREATE TABLE repetitive AS
SELECT id, repeat('the same words again, ', 8 + id % 5) || CASE WHEN id % 3 = 0 THEN 'id=' ELSE 'no=' END || id AS line
FROM generate_series(1, 120000) id;
CREATE INDEX ON repetitive USING gpustr (line, id) WITH (segment_pages = 100);
VACUUM ANALYZE repetitive;
ALTER SYSTEM SET gpustr.gpu_memory = '256MB';
SELECT pg_reload_conf() AS ignored, pg_sleep(0.3) AS slept \gset
SELECT decides('SELECT substring(line FROM ''id=\d*(\d)''), length(split_part(line, '', '', -1)), sum(id) '
               'FROM repetitive GROUP BY 1, 2', 0, 'spans in codes');
ALTER SYSTEM RESET gpustr.gpu_memory;
SELECT pg_reload_conf() AS ignored \gset

-- Casts give PostgreSQL's bits, or leave the row to it.
CREATE TABLE numerals AS
SELECT id, 'n=' || one_of('', '', '-', '+', ' ') || one_of(
    digits(19), digits(9) || '.' || digits(10), '.' || digits(8), digits(4) || '.', digits(17) || one_of('e', 'E-', 'e+') || floor(random() * 20),
    '0.000000' || digits(19), (16777217 + 2 * id)::text, (9007199254740993 + 2 * id)::text, id || '.5e-3') || one_of('', ' ') AS numeral
FROM generate_series(1, scaled(4000)) id;
CREATE INDEX ON numerals USING gpustr (numeral, id);
VACUUM ANALYZE numerals;
SELECT decides(format('SELECT id, max(substring(numeral FROM ''n=(.*)'')::%s) FROM numerals GROUP BY 1', type), 0, type)
FROM unnest('{real, double precision}'::text[]) type;

CREATE FUNCTION casts_alike(numeral text, type text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT max(split_part(numeral, ''='', 2)::%s) FROM numerals', type);
BEGIN
    TRUNCATE numerals;
    INSERT INTO numerals VALUES (1, 'n=' || numeral);
    RETURN CASE WHEN outcome(query) <> stock_outcome(query) OR plan_of(query) !~ 'GpuStrGroupScan'
                THEN format('%L::%s', numeral, type) END;
END $$;
SELECT is(string_agg(casts_alike(numeral, type), ', '), NULL, format('awkward numerals as %s', type))
FROM unnest('{smallint, integer, bigint, real, float8}'::text[]) type, unnest(ARRAY[
    '', ' ', '-', '+', '.', '-0', '-0.0', '1e', '1e+', 'e1', '1 1', E'\t1\n', '--1', '0x10', '1_000', '٣', 'NaN', '-inf', '1.5',
    '32767', '32768', '-32768', '-32769', '2147483647', '2147483648', '-2147483648', '9223372036854775807',
    '9223372036854775808', '-9223372036854775808', '18446744073709551617', '340282356779733661e21', '340282356779733662e21',
    '1e39', '1e-27', '1e-46', '1e400', '0e999999999999', repeat('0', 60) || '1']) numeral
GROUP BY type ORDER BY type;

-- A failing cast raises its error only for a row that stock PostgreSQL would cast.
SELECT is(outcome(query), stock_outcome(query), description) || E'\n' ||
       is(outcome(query) LIKE 'ERROR 22P02%', raises, description || CASE WHEN raises THEN ' fails' ELSE ' does not fail' END)
FROM (VALUES
    ('SELECT max(substring(label FROM ''^(.+),'')::integer) FROM coded WHERE label = ''ab,1''', true, 'a cast of a word'),
    ('SELECT count(*) FROM coded WHERE label ~ ''2'' AND split_part(label, '','', 3)::integer > 0', true, 'a cast of nothing'),
    ('SELECT max(split_part(label, '','', 2)::integer) FROM coded WHERE label ~ '',''', false, 'a cast behind a filter'),
    ('SELECT max(CASE WHEN label ~ '','' THEN split_part(label, '','', 2)::integer END) FROM coded', false, 'a cast under CASE'),
    ('SELECT max(substring(line FROM ''took ([0-9.]+)'')::float8) FROM live WHERE id < 1', false, 'a cast in a dead row')
) v (query, raises, description);

-- A range that has ruled out most partitions does not also thin out the rows of the one that is left.
SET gpustr.force = off;
CREATE TABLE daily (day integer, line text) PARTITION BY RANGE (day);
CREATE TABLE daily_old PARTITION OF daily FOR VALUES FROM (0) TO (9);
CREATE TABLE daily_new PARTITION OF daily DEFAULT;
INSERT INTO daily SELECT 9, md5(n::text) FROM generate_series(1, 100) n UNION ALL SELECT 0, '' FROM generate_series(1, 9900);
ANALYZE daily;
INSERT INTO daily SELECT 9, md5(n::text) FROM generate_series(1, 20000) n;
ANALYZE daily_new;
SELECT alike(plan_of($$SELECT substring(line FROM 'a([0-9])'), count(*) FROM daily WHERE day >= 9 GROUP BY 1$$),
             '%GpuStrGroupScan%', 'one partition of many is worth a panel');

SELECT * FROM finish();
SET client_min_messages = warning;
DROP SCHEMA extraction_test CASCADE;
