-- Fuzzes the LIKE compiler for a bounded time.  Each subject is made from its pattern, so that most
-- get far into it, and escapes, wildcards and lengths around the compiler's limits are all common.
BEGIN;
SELECT plan(2);
SELECT setseed(0.125) AS ignored \gset

CREATE FUNCTION fuzz(OUT tried integer, OUT matched integer, OUT wrong text) LANGUAGE plpgsql AS $$
DECLARE
    deadline timestamptz := clock_timestamp() + scaled(3) * interval '1 s';
    pattern text;
    subject text;
    stock text;
BEGIN
    tried := 0;
    matched := 0;
    WHILE wrong IS NULL AND clock_timestamp() < deadline LOOP
        pattern := some_of(9, '%', '%', '_', '\', 'a', letter(), chr(1 + floor(random() ^ 4 * 55000)::integer),
                           repeat(one_of('a', 'é', '_', 'a%'), one_of('2', '2', '15', '31', '511', '1023')::integer));
        subject := translate(replace(pattern, '%', one_of('', 'a', 'aé')), '_\', one_of('a', '𐐀', '_\'));
        stock := outcome('SELECT $1 LIKE $2, $1 ILIKE $2, $1 LIKE $2 ESCAPE ''a''', false, subject, pattern);
        IF outcome('SELECT gpu_like($1, $2), gpu_ilike($1, $2), gpu_like($1, $2, ''a'')', false, subject, pattern) <> stock THEN
            wrong := format('%L LIKE %L', subject, pattern);
        END IF;
        tried := tried + 1;
        matched := matched + (stock LIKE '(t%')::integer;
    END LOOP;
END $$;

CREATE TABLE result AS SELECT * FROM fuzz();
SELECT is(wrong, NULL, format('%s patterns have the stock outcome', tried)) FROM result;
SELECT ok(matched BETWEEN 1 AND tried - 1, 'some match and some do not') FROM result;
ROLLBACK;
