-- Splitting and extracting: Spark's answers, and seeded random cases against the stock functions.
BEGIN;
SELECT no_plan();
SELECT setseed(0.5) AS ignored \gset

\if :has_vectors
CREATE TABLE spark (function text, input text, arg1 text, arg2 text, result text);
\cd :vectors
\copy spark FROM 'spark_strings.csv' CSV HEADER
CREATE VIEW spark_queries AS
SELECT DISTINCT format('SELECT input FROM spark WHERE (function, arg1, arg2) = (%L, %L, %L) AND %s',
    function, arg1, arg2,
    format(CASE function WHEN 'split' THEN 'to_jsonb(gpu_split(input, %L, %s)) <> result::jsonb'
                         WHEN 'instr' THEN 'gpu_instr(input, %L)::text <> result'
                         ELSE 'gpu_substring_index(input, %L, %s) <> result' END, arg1, arg2)) AS query
FROM spark;
SELECT is_empty($$SELECT query FROM spark_queries WHERE outcome(query) || stock_outcome(query) <> ''$$,
                'the answers of Spark, in batches and as plain calls');
\else
SELECT skip('there is no ../shared/vectors', 1);
\endif

CREATE TABLE texts AS
SELECT id, CASE WHEN id % 20 <> 0
                THEN some_of(CASE WHEN id % 9 = 0 THEN 200 ELSE 6 END, letter(), 'a', 'b', '}', '}}', ' ', 'é', '\') END AS s
FROM generate_series(1, 150) id;
INSERT INTO texts VALUES (0, repeat('ab', 40) || 'x' || repeat('ab', 17));
CREATE TABLE delimiters AS
SELECT CASE WHEN random() < 0.4 THEN regex(1) ELSE one_of(
           'a', 'aa', '}}', '\}\}', 'é', 'aba', '(ab)', '\\', '', repeat('ab', 17), '\s', '\s+', '[ab]+?', '[aé]',
           '\W+', 'a|b', '.', '^a', 'a$', '\ya', 'a|ab\Y', 'a+b', 'a*', '(?i)a', '(?i)ab', 'a{2}', '(', '[^a]+',
           '(a)(b)?', 'a(?=b)', '(?n)^a', '(a+?)+') END AS regex,
       one_of('', '', 'g', 'g', 'i', 'gq', 'n', 'z') AS flags, one_of('X', '', '<\&>', '\\&', '\1', '\a\') AS replacement
FROM generate_series(1, scaled(120));

-- Without its limit, a limited split must end in the same pieces.
CREATE TABLE calls AS
SELECT format('SELECT id, %s FROM texts', format(ours, regex, flags, replacement)) AS ours,
       format('SELECT id, %s FROM texts', format(coalesce(stock, ours), regex, flags, replacement)) AS stock
FROM delimiters, (VALUES
    ('gpu_split(s, %L)', 'regexp_split_to_array(s, %L)'),
    ('gpu_split(s, %L, 1000)', 'regexp_split_to_array(s, %L)'),
    ('(gpu_split(s, %L, 3))[:2]', '(regexp_split_to_array(s, %L))[:2]'),
    ('gpu_extract(s, %L)', '(regexp_match(s, %L))[1]'),
    ('gpu_extract(lower(s), %L, 2)', '(regexp_match(lower(s), %L))[2]'),
    ('gpu_extract(s, %L, 0)', 'regexp_substr(s, %L)'),
    ('gpu_instr(s, %L), gpu_instr(s, %1$L) > 0', 'strpos(s, %L), strpos(s, %1$L) > 0'),
    ('regexp_split_to_array(s, %L, %L)', NULL),
    ('regexp_split_to_table(s, %L)', NULL),
    ('ARRAY(SELECT p FROM regexp_split_to_table(s, %L, %L) p)', NULL),
    ('regexp_replace(s, %1$L, %3$L, %2$L), regexp_replace(s, %1$L, %3$L)', NULL),
    ('regexp_count(s, %L, 1, %L), regexp_count(s, %1$L), regexp_count(s, %1$L, 2)', NULL)
) forms (ours, stock);
SELECT engine_rows() AS rows_before \gset
SELECT is_empty('SELECT ours FROM calls, stock_outcome(stock) expected
                 WHERE outcome(ours) <> expected OR stock_outcome(ours) <> expected',
                'the stock results and errors, in batches and as plain calls');
SELECT cmp_ok(engine_rows(), '>', :rows_before::bigint, 'the engine ran');

CREATE TABLE huge AS SELECT n, repeat('{"a": {"b": ' || n || '}}}, ', 40000 * n) AS s FROM generate_series(1, 9, 4) n;
SELECT agrees($$SELECT n, md5(regexp_split_to_array(s, '}}')::text) FROM huge$$, 'rows larger than a batch');
SELECT agrees($$SELECT n, gpu_substring_index(s, '}}', -3), cardinality(gpu_split(s, '[ ,]+')) FROM huge$$,
              'two ways of splitting one value');
SELECT finish();
ROLLBACK;
