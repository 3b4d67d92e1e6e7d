-- A wrong answer divides by zero.
SELECT 1 / ((SELECT count(*) FROM small WHERE s ~ 'a.b') = in_small)::integer FROM expected;
