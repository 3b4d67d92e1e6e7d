-- Prints the span fuzzer's cases: a program in hex, a tab, and some text that its regex may match.
BEGIN;
\ir ../random/spans.sql
CREATE FUNCTION pg_temp.program(regex text) RETURNS bytea
    AS 'gpustr', 'gpustr_span_program' LANGUAGE C STRICT;
SELECT setseed(0.75) AS ignored \gset

SELECT encode(program, 'hex') || E'\t' || translate(span_text() || span_text(), E'\n', 'a')
FROM (SELECT pg_temp.program(span_regex()) FROM generate_series(1, 200)) programs (program)
WHERE length(program) < 20000;
ROLLBACK;
