-- A wrong answer divides by zero.
SELECT 1 / ((SELECT count(*) FROM big WHERE s ~ 'a.b') = in_big)::integer FROM expected;
