-- Log lines of about 145 bytes: a time, a level, a host, a request id and ten words.  One word in
-- a hundred is one of :'keywords', sometimes in capitals.  A line depends only on its number.
SELECT setseed(0.5) AS ignored \gset

-- An array of name, whose elements have one size, is subscripted in constant time.
CREATE TABLE vocabulary AS
SELECT array_agg(word::name) AS words
FROM (SELECT string_agg(chr(97 + floor(26 * random() ^ 2)::integer), '')
      FROM generate_series(1, 9900) n, generate_series(1, 4 + n % 8)
      GROUP BY n
      UNION ALL
      SELECT unnest(ARRAY[word, word, word, upper(word)])
      FROM string_to_table(:'keywords', E'\n') word) words (word);

CREATE FUNCTION pick(choices name[], line bigint, salt integer) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS 'SELECT choices[1 + (hashint8extended(line, salt) >> 32 & 2147483647)
                           % cardinality(choices)]::text';

CREATE FUNCTION generated_lines(first bigint, last bigint) RETURNS TABLE (id bigint, line text)
    LANGUAGE sql STABLE AS $$
    SELECT n, concat_ws(' ', timestamp '2026-01-01' + n * interval '1 s',
                        pick('{INFO,INFO,INFO,DEBUG,WARN,ERROR}', n, 0), 'web-' || n % 97,
                        'request=' || to_hex(hashint8extended(n, 99)),
                        pick(w, n, 1), pick(w, n, 2), pick(w, n, 3), pick(w, n, 4), pick(w, n, 5),
                        pick(w, n, 6), pick(w, n, 7), pick(w, n, 8), pick(w, n, 9), pick(w, n, 10))
    FROM (SELECT words || '{}' FROM vocabulary OFFSET 0) detoasted (w),
         LATERAL (SELECT generate_series(first, last)) numbers (n)
$$;
