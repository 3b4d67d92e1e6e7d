-- What patterns are simplified to.
SELECT kind, pattern, e.*
FROM (VALUES ('like', 'abc'), ('like', 'a\%c%'), ('like', '%abc'), ('ilike', '%ABC%'),
             ('like', '%1_0%'), ('regex', '(.|\n)*1(.|\n)0(.|\n)*'), ('regex', '^abc$'),
             ('regex', '^(?:a)b[c].*'), ('regex', 'a\.c$'), ('regex', '.*abc.*'),
             ('regex', 'ab(c|de)|f'), ('regex', '(?n)^abc'), ('iregex', 'abc'), ('regex', '(a)\1'),
             ('regex', 'a(?=bc)'), ('regex', 'a.{20}b'), ('like', 'abc\')) AS cases (kind, pattern),
     gpustr_explain(pattern, kind) e;
SELECT shape, reason FROM gpustr_explain(repeat('a', 70000), 'like');
SELECT * FROM gpustr_explain('(', 'regex');
SELECT * FROM gpustr_explain('a', 'glob');

-- Estimates are the stock operators'.
CREATE TABLE hashes AS SELECT md5(n::text) AS s FROM generate_series(1, 5000) n;
ANALYZE hashes;
CREATE FUNCTION estimate(condition text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) SELECT FROM hashes WHERE ' || condition INTO plan;
    RETURN plan -> 0 -> 'Plan' ->> 'Plan Rows';
END $$;
SELECT ours, estimate(ours) = estimate(stock) AS same
FROM (VALUES ($$gpu_like(s, 'a%')$$, $$s LIKE 'a%'$$), ($$s @~~* '%AB%'$$, $$s ILIKE '%AB%'$$),
             ($$gpu_regex(s, 'A.B', 'i')$$, $$s ~* 'A.B'$$), ($$s @~ '^[ab]'$$, $$s ~ '^[ab]'$$),
             ($$s @= 'ab'$$, $$s LIKE '%ab%'$$),
             ($$gpu_contains_any(s, '{ab,cd}')$$, $$s LIKE ANY ('{%ab%,%cd%}')$$),
             ($$s @=& '{ab,c}'$$, $$s LIKE ALL ('{%ab%,%c%}')$$)) AS cases (ours, stock);
DROP TABLE hashes;
