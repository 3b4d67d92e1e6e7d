-- The form of translations, and the errors.  test/dialects compares their matches with the libraries'.
\pset format unaligned
\pset tuples_only on

SELECT dialect, pattern, gpustr_translate(pattern, dialect)
FROM (VALUES ('re2', '.*\bk\d{2,}'),
             ('re2', '(?i)[\w.-]{0,50}?key(?-i:ID)$'),
             ('re2', '(?P<word>\Qa.b\E)\x{e9}[[:^alpha:]]'),
             ('re2', '^a{300,600}$'),
             ('re2', '\B'),
             ('pcre', '^a.b$'),
             ('pcre', '(?sx) a . b \z # comment'),
             ('pcre', '(?>a|ab)c++\d*+'),
             ('pcre', '(x)(["''])\w*\g{-1}1'),
             ('pcre', 'a\Ab'),
             ('pcre', ''),
             ('java', '^a.b$'),
             ('java', '[a-z&&[^c-x]]\p{XDigit}\uD83D\uDE00'),
             ('Java17', '(?iu)k')) v (dialect, pattern);

-- No collation changes a match.
SELECT s, s COLLATE "C" ~ regex, s ~ regex
FROM gpustr_translate('(?i)^\p{Lu}\w\b', 'pcre') regex, unnest('{Éa,éa,Éé,Éaé}'::text[]) s;

-- Java's word boundary changed in release 19.
SELECT s, s ~ gpustr_translate('\bcaf\b', 'java'), s ~ gpustr_translate('\bcaf\b', 'java17')
FROM unnest(ARRAY['caf', 'café', U&'caf\0301']) s;

SELECT gpustr_translate('éé(?R)', 'pcre');
SELECT gpustr_translate('\Q(\E(a|b and some more text than is shown', 'java');
SELECT gpustr_translate('a', 'perl');
SELECT * FROM gpustr_try_translate('a', 'perl');
SELECT gpustr_translate(NULL, 're2') IS NULL, gpustr_try_translate('a', NULL) IS NULL;

SELECT dialect, pattern, t.*
FROM (VALUES ('re2', 'a+'), ('re2', 'a(?=b)'), ('re2', '(a)\1'), ('re2', 'a\C'), ('re2', '(a{40}){40}'),
             ('re2', 'a**'), ('re2', '[b-a]'), ('re2', 'a)'), ('re2', '\p{Nope}'),
             ('pcre', '(a)?\1'), ('pcre', '(?i)(a)\1'), ('pcre', '(a)(?=\1)'), ('pcre', '(\ba)\1'),
             ('pcre', '(a)(?(1)b)'), ('pcre', 'a(*SKIP)'), ('pcre', '\X'), ('pcre', 'a{,3}'),
             ('pcre', '(?<=a+)b'), ('pcre', '(a?)*+'), ('pcre', '[\W[:upper:]]'), ('pcre', '[a'),
             ('java', '(?c)a'), ('java', '\N{DIGIT ONE}'), ('java', 'a\uD83D'), ('java', '(?<=a.{0,3})b'),
             ('java', '(^|a){2}'), ('java', 'a{'), ('java', '\p{IsEmoji}')) v (dialect, pattern),
     gpustr_try_translate(pattern, dialect) t;

-- The limits.
SELECT name, length(regex), error, error_code
FROM (VALUES ('64 kB', repeat('(?:)', 16383) || 'abcd'),
             ('a byte more', repeat('(?:)', 16384) || 'a'),
             ('100 MB', repeat(repeat('é', 5000), 10000)),
             ('250 deep', repeat('(a|b', 250) || repeat(')*c', 250)),
             ('deeper', repeat('(', 30000)),
             ('nested repeats', '^((a{999}){999}){999}'),
             ('large sets', repeat('\pLa', 400)),
             ('atomic groups', repeat('(?>a{1,200}b?a)', 4000))) v (name, pattern),
     gpustr_try_translate(pattern, 'pcre');
SELECT error FROM gpustr_try_translate(repeat('[', 30000), 'java');
SELECT gpustr_translate('[' || repeat('[:', 30000) || 'a]', 're2');
SET max_stack_depth = '500kB';
SELECT error FROM gpustr_try_translate('^a{50000}', 'pcre');
RESET max_stack_depth;

-- (?^) resets the usual flags, but not J.
SELECT gpustr_translate('(?Ji)(?^)(?<n>a)(?<n>b)', 'pcre');

-- gpustr_explain warns of an escape that is a word boundary in the other dialects.
SELECT shape FROM gpustr_explain('é\bfoo\b', 'regex');
SELECT shape FROM gpustr_explain('(?i)[[:alpha:]]\B', 'iregex');
SELECT count(*) FROM unnest(ARRAY['\\b', '[\b]', '[][:digit:]\b]', '***=\b', '(?q)\b', '\yb']) pattern,
                     gpustr_explain(pattern, 'regex');
SELECT shape FROM gpustr_explain('\b', 'like');
