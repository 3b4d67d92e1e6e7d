-- Seeded random patterns over awkward Unicode, against the stock operators, in each collation.
BEGIN;
SELECT no_plan();
SELECT setseed(0.25) AS ignored \gset

CREATE TABLE subjects AS
SELECT id, CASE WHEN id % 40 <> 0 THEN letters(0, CASE WHEN id % 25 = 0 THEN 150 ELSE 7 END)
                || CASE id % 30 WHEN 1 THEN '%' WHEN 2 THEN '\' ELSE '' END END AS s
FROM generate_series(1, 250) id;

-- Letters far apart, since the CPU engine skips only through text where few matches could begin.
INSERT INTO subjects
SELECT id, string_agg(letters(0, 5) || repeat(one_of('z', '.'), floor(random() * 120)::integer * (n % 4)), '')
FROM generate_series(251, 300) id, generate_series(1, 4) n GROUP BY id;

-- Each gives our call and the stock expression, as format strings for the subject.
CREATE FUNCTION predicate(OUT ours text, OUT stock text) LANGUAGE plpgsql AS $$
DECLARE
    needles text[] := ARRAY[letters(1, 3), letters(1, 2), nullif(letters(0, 4), 'a')];
    forms text[] := CASE floor(random() * 12)
        WHEN 0 THEN ARRAY['gpu_like(@, %L)', '@ LIKE %L', like_pattern()]
        WHEN 1 THEN ARRAY['gpu_ilike(@, %L)', '@ ILIKE %L', like_pattern()]
        WHEN 2 THEN ARRAY['gpu_ilike(@, %L, ''é'')', '@ ILIKE %L ESCAPE ''é''', like_pattern()]
        WHEN 3 THEN ARRAY['gpu_iregex(@, %L)', '@ ~* %L', regex(2)]
        WHEN 4 THEN ARRAY['gpu_regex(@, %L, %L)', 'regexp_like(@, %L, %L)', regex(2),
                          some_of(2, 'i', 'n', 'p', 'w', 'x', 'q', 'b', 'e', 'c', 's')]
        WHEN 5 THEN ARRAY['gpu_contains(@, %L)', 'strpos(@, %L) > 0', letters(0, 3)]
        WHEN 6 THEN ARRAY['gpu_contains_any(@, %L)',
                          'true = ANY (SELECT strpos(@, n) > 0 FROM unnest(%L::text[]) n)', needles::text]
        WHEN 7 THEN ARRAY['gpu_contains_all(@, %L)',
                          'true = ALL (SELECT strpos(@, n) > 0 FROM unnest(%L::text[]) n)', needles::text]
        WHEN 8 THEN ARRAY['gpu_contains_first(@, %L)',
                          'CASE WHEN s IS NOT NULL THEN coalesce(array_position(ARRAY('
                          'SELECT strpos(@, n) > 0 FROM unnest(%L::text[]) n), true), 0) END', needles::text]
        WHEN 9 THEN ARRAY['gpu_contains_each(@, %L)',
                          'CASE WHEN s IS NOT NULL THEN ARRAY('
                          'SELECT strpos(@, n) > 0 FROM unnest(%L::text[]) n) END', needles::text]
        ELSE ARRAY['gpu_regex(@, %L)', '@ ~ %L', regex(3)] END;
    subject text := one_of('s', 's', 's', 's', 'lower(s)', 'upper(s)');
BEGIN
    ours := format(replace(forms[1], '@', subject), forms[3], forms[4]);
    stock := format(replace(forms[2], '@', subject), forms[3], forms[4]);
END $$;

-- Up to four predicates to a query, so that they are fused.  A backreference can take PostgreSQL
-- minutes on the long rows, and so is spared them.
CREATE TABLE queries AS
SELECT collname, format(query, string_agg(ours, ', '), collname, min(last_id)) AS ours,
       format(query, string_agg(stock, ', '), collname, min(last_id)) AS stock, min(last_id) AS nrows
FROM (SELECT DISTINCT collname FROM pg_collation
      WHERE collname IN ('C', 'default', 'und-x-icu', 'tr-x-icu', 'lt-x-icu', 'el-x-icu', 'pg_c_utf8',
                         'pg_unicode_fast')) collations,
     generate_series(1, scaled(150)) n,
     LATERAL (SELECT (p).* FROM (SELECT predicate() p FROM generate_series(0, n % 4)
                                 WHERE collname <> '' OFFSET 0) made) predicates,
     int4(CASE WHEN strpos(stock, '\1') > 0 THEN 250 ELSE 300 END) last_id,
     text('SELECT id, %s FROM (SELECT id, s COLLATE %I FROM subjects WHERE id <= %s) t') query
GROUP BY collname, n, query;

SET gpustr.enabled = off;
CREATE TABLE results AS SELECT *, outcome(stock) AS expected, outcome(ours) AS plain FROM queries;
RESET gpustr.enabled;
SELECT engine_rows() AS rows_before \gset

SELECT is_empty(format('SELECT ours FROM results WHERE collname = %L AND outcome(ours) <> expected',
                       collname), 'batches in collation ' || collname)
FROM (SELECT DISTINCT collname FROM results ORDER BY 1) collations;
SELECT cmp_ok(engine_rows() - :rows_before, '>=', sum(nrows), 'the engine saw every row')
FROM results WHERE expected NOT LIKE 'ERROR%';
SELECT is_empty('SELECT ours FROM results WHERE plain <> expected', 'plain calls');
SELECT cmp_ok(avg((expected LIKE 'ERROR%')::integer), '<', 0.25, 'most of the patterns were valid')
FROM results;
SELECT finish();
ROLLBACK;
