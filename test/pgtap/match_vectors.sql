\if :has_vectors
BEGIN;
SELECT plan(5);
CREATE TABLE cases (op text, subject text, pattern text, expected text, source text);
\cd :vectors
\copy cases FROM 'match_cases.csv' CSV HEADER
ALTER TABLE cases ADD id serial, ADD question integer;
UPDATE cases SET question = numbered.question
FROM (SELECT id, dense_rank() OVER (ORDER BY op, pattern, CASE expected WHEN 'error' THEN id END)
      FROM cases) numbered (id, question)
WHERE cases.id = numbered.id;
CREATE INDEX ON cases (question);
ANALYZE cases;

CREATE VIEW questions AS
SELECT format('SELECT id, gpu_%s(subject, %L) FROM cases WHERE question = %s', op, pattern,
              question) AS query,
       format('SELECT id, subject %s %L FROM cases WHERE question = %s',
              CASE op WHEN 'regex' THEN '~' WHEN 'iregex' THEN '~*' ELSE op END, pattern,
              question) AS stock_query,
       bool_or(expected = 'error') AS fails,
       string_agg(answer, ' ' ORDER BY answer COLLATE "C") AS expected
FROM cases, format('(%s,%s)', id, expected) answer
GROUP BY question, op, pattern;

SELECT engine_rows() AS rows_before \gset
SELECT is_empty('SELECT query FROM questions WHERE NOT fails AND outcome(query) <> expected',
                'batches give the answers in the vectors');
SELECT cmp_ok(engine_rows() - :rows_before, '>=', count(*), 'the engine saw every case')
FROM cases WHERE expected <> 'error';
SELECT is_empty($$SELECT query FROM questions, outcome(query) ours
                  WHERE fails AND (ours NOT LIKE 'ERROR%' OR ours <> stock_outcome(stock_query))$$,
                'bad patterns raise the stock errors');

CREATE TABLE shapes AS
SELECT (gpustr_explain(pattern, op)).*
FROM (SELECT op, pattern FROM cases GROUP BY 1, 2 HAVING bool_and(expected <> 'error')) valid;
SELECT cmp_ok(avg((NOT recheck)::integer), '>=', 0.9,
              format('%s%% of the %s valid patterns need no recheck',
                     round(100 * avg((NOT recheck)::integer), 1), count(*)))
FROM shapes;

SET gpustr.enabled = off;
SELECT is_empty('SELECT query FROM questions WHERE NOT fails AND outcome(query) <> expected',
                'so do plain calls');
ROLLBACK;
\else
\echo '1..0 # SKIP there is no ../shared/vectors'
\endif
