-- Seeded random patterns with lookaround give the stock answers, and need no recheck.
BEGIN;
SELECT no_plan();
SELECT setseed(0.75) AS ignored \gset

-- Few letters, so that lookarounds often hold and often fail.  The long rows span several threads.
CREATE TABLE texts AS
SELECT id, coalesce(string_agg(one_of('a', 'a', 'a', 'b', 'b', 'c', 'é', ' ', E'\n'), '') FILTER (WHERE n > 0), '') AS s
FROM generate_series(1, 200) id,
     generate_series(0, CASE WHEN id % 50 = 0 THEN 700 ELSE id % 11 END) n GROUP BY id;
CREATE TABLE indexed AS TABLE texts;
CREATE INDEX ON indexed USING gpustr (s);

CREATE FUNCTION around(depth integer) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE CASE WHEN depth = 0 THEN floor(random() * 3) ELSE floor(random() * 12) END
        WHEN 0 THEN one_of('a', 'b', 'ab', 'ba', 'aa', 'c', 'é', ' ', '\n')
        WHEN 1 THEN one_of('a', 'b', '.', '[ab]', '[^a]', '\w', '\W', 'abc', '.{0,2}', '')
        WHEN 2 THEN one_of('a', 'b', 'a+', '.*', '^', '$', '\y', '\Y', '\m', '\n?$', 'b?')
        WHEN 3 THEN format('(?:%s|%s)', around(depth - 1), around(depth - 1))
        WHEN 4 THEN format('(?:%s)%s', around(depth - 1), one_of('*', '+', '?', '{2}', '{1,3}'))
        WHEN 5 THEN lookaround(depth - 1)
        WHEN 6 THEN lookaround(depth - 1)
        ELSE around(depth - 1) || around(depth - 1) END;
END $$;
CREATE FUNCTION lookaround(depth integer) RETURNS text LANGUAGE sql
    AS $$SELECT format('(?%s%s%s)', one_of('=', '!', '<=', '<!'), around(depth), around(0))$$;

CREATE TABLE rules AS
SELECT id, (id - 1) / 50 AS list,
       one_of('', '', '', '(?n)', '(?i)') || around(id % 3) || lookaround(id % 4 / 2 + 1) || around(id % 3) AS regex
FROM generate_series(1, scaled(400)) id;
SET gpustr.enabled = off;
CREATE TABLE pairs AS SELECT id AS rule, unnest(ARRAY(SELECT id FROM texts WHERE s ~ regex)) AS id FROM rules;
RESET gpustr.enabled;
CREATE INDEX ON pairs (rule);
ANALYZE texts, indexed, rules, pairs;

SELECT cmp_ok(count(*), '>', scaled(150)::bigint, 'many patterns match some rows and not others')
FROM (SELECT FROM pairs GROUP BY rule HAVING count(*) < 200) selective;
SELECT is_empty($$SELECT regex, reason FROM rules, gpustr_explain(regex, 'regex') WHERE recheck$$,
                'every pattern is compiled exactly');

SELECT engine_rows() AS rows_before, sum(rechecks) AS rechecks_before FROM gpustr_stats \gset
SELECT is_empty(format($$SELECT regex FROM rules r
                         WHERE outcome(format('SELECT id FROM %s WHERE s ~ %%L', regex))
                               <> outcome(format('SELECT id FROM pairs WHERE rule = %%s', r.id))$$, source),
                'single patterns on ' || source)
FROM unnest('{texts,indexed}'::text[]) source;
SELECT is_empty(format($$SELECT list FROM rules GROUP BY list
                         HAVING outcome(format('SELECT r.id, t.id FROM %s t JOIN rules r ON s ~ regex WHERE list = %%s', list))
                                <> outcome(format('SELECT pairs.* FROM pairs JOIN rules r ON r.id = rule WHERE list = %%s', list))$$,
                       source), 'joins to sets on ' || source)
FROM unnest('{texts,indexed}'::text[]) source;
SELECT cmp_ok(engine_rows() - :rows_before, '>=', (200 * 2 * scaled(400))::bigint, 'the engine saw every row');
SELECT is(sum(rechecks), :rechecks_before::numeric, 'and none was rechecked') FROM gpustr_stats;

-- Past the limit on states, a lookaround is taken to hold and PostgreSQL decides.
SELECT is(reason, 'the pattern''s lookaround needs too many states', 'a lookbehind can be too large')
FROM gpustr_explain('(?<!a.{20})b', 'regex');
SELECT agrees($$SELECT id FROM texts WHERE s ~ '(?<!a.{20})b(?<=..{30})'$$, 'and its answer is still right');
SELECT agrees($$SELECT id FROM texts WHERE s ~ '(?<!ab)(.)(?=.a)\1'$$, 'so is one beside a backreference');

-- What can only make a match longer takes no states.
SELECT is((gpustr_explain('(up|down) [a-z]' || repeat, 'regex')).states, (gpustr_explain('(up|down) [a-z]', 'regex')).states,
          format('a final %s is free', repeat))
FROM unnest('{+,+?,[a-z]*}'::text[]) repeat;
SELECT finish();
ROLLBACK;
