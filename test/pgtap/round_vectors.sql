\if :has_vectors
BEGIN;
SELECT plan(3);
CREATE TABLE cases (type text, mode text, value text, scale integer, result text, ansi_result text);
\cd :vectors
\copy cases FROM 'spark_round.csv' CSV HEADER

CREATE TABLE calls AS
SELECT row_number() OVER () AS id, function, sql_type, value, scale, ansi,
       CASE WHEN ansi THEN ansi_result ELSE result END AS expected
FROM cases, unnest('{f,t}'::boolean[]) ansi,
     concat(CASE mode WHEN 'half_up' THEN 'gpu_round' ELSE 'gpu_bround' END,
            CASE type WHEN 'tinyint' THEN '_tinyint' END) function,
     coalesce(CASE WHEN type LIKE 'decimal%' THEN 'numeric' END,
              '{"tinyint": "int", "float": "real", "double": "float8"}'::json ->> type, type) sql_type;
ALTER TABLE calls ADD question integer;
UPDATE calls SET question = numbered.question
FROM (SELECT id, dense_rank() OVER (ORDER BY function, sql_type, scale, ansi,
                                             CASE expected WHEN 'error' THEN id END)
      FROM calls) numbered (id, question)
WHERE calls.id = numbered.id;
CREATE INDEX ON calls (question);
ANALYZE calls;

-- Comparing text tells -0 from 0, and 1.0 from 1.
CREATE VIEW wrong AS
SELECT query, ours
FROM (SELECT format('SELECT value FROM calls WHERE question = %s AND '
                    '(%s(value::%s, %s, %L)::text = nullif(expected, ''error'')::%3$s::text) IS NOT TRUE',
                    question, function, sql_type, scale, ansi),
             bool_or(expected = 'error')
      FROM calls GROUP BY question, function, sql_type, scale, ansi) questions (query, fails),
     outcome(query) ours
WHERE CASE WHEN fails THEN ours NOT LIKE 'ERROR 22003 %' ELSE ours <> '' END;

SELECT engine_rows() AS rows_before \gset
SELECT is_empty('TABLE wrong', 'batches give Spark''s answers and errors');
SELECT cmp_ok(engine_rows() - :rows_before, '>=', count(*), 'the engine saw every case that it can')
FROM calls WHERE sql_type <> 'numeric' AND function NOT LIKE '%tinyint';
SET gpustr.enabled = off;
SELECT is_empty('TABLE wrong', 'so do plain calls');
ROLLBACK;
\else
\echo '1..0 # SKIP there is no ../shared/vectors'
\endif
