-- Queries that batching or an index could easily make slower, or that are easy to overlook.
-- name: heading_decides
SELECT count(*) FROM memo WHERE heading LIKE '%Memo%' OR body LIKE '%Memo%';
-- name: id_decides
SELECT count(id) FROM post WHERE id > 10 OR body ~ 'cd+e.f';
-- name: common_max
SELECT max(id) FROM shop WHERE upper(name) LIKE '%BOOKBINDER%';
-- name: absent_max
SELECT max(id) FROM shop WHERE upper(name) LIKE '%CHANDLER%';
-- name: common_exists
SELECT EXISTS (SELECT FROM shop WHERE upper(name) LIKE '%BOOKBINDER%');
-- name: common_limit
SELECT count(*) FROM (SELECT FROM shop WHERE upper(name) LIKE 'GARAGE%' LIMIT 50) found;
-- name: unused_rules
SELECT n FROM short_rule WHERE NOT EXISTS (SELECT FROM request WHERE line LIKE pattern);
-- name: rechecked_rules
SELECT count(*) FROM echo_rule JOIN reply ON line ~ pattern;
-- name: top_with_case
SELECT format('SELECT id, CASE %s END FROM request ORDER BY rank, id LIMIT 10000', string_agg(format('WHEN line ~ ''%s.%s'' THEN %s', n % 10, (n + 2) % 9, n), ' ')) AS query FROM generate_series(1, 11) n \gset
:query;
-- name: changing_separator
SELECT count(regexp_split_to_array(line, separator)) FROM (SELECT * FROM request LIMIT 50000) first;
-- name: trigram_join
SELECT id FROM visit JOIN indicator ON line LIKE concat('%', word, '%') LIMIT 1000;
-- name: underestimated_rules
SELECT count(*) FROM (SELECT * FROM request LIMIT 5000) first WHERE EXISTS (SELECT FROM long_rule WHERE one = other AND line LIKE pattern);
-- name: rescanned_partitions
SELECT turn, (SELECT count(*) FROM slice JOIN indicator ON line LIKE '%' || word || '%' WHERE id % 20 = turn) FROM generate_series(1, 2) turn;
-- name: small_partitions
SELECT count(*) FROM slice WHERE line ~ 'cd.f';
-- name: empty_partitions
SELECT count(*) FROM sliver WHERE line LIKE '%cde%';
-- name: sorted_groups
SELECT date_trunc('hour', ts), count(*) FILTER (WHERE detail ~* 'fault|abort') FROM event GROUP BY 1 ORDER BY 1;
-- name: pattern_last
SELECT count(*) FROM event WHERE kind = 'p' OR kind = 'q' OR kind = 'r' OR kind = 's' OR detail ~* 'fault|abort';
-- name: pattern_first
SELECT count(*) FROM event WHERE detail ~* 'fault|abort' OR kind = 'p' OR kind = 'q' OR kind = 'r' OR kind = 's';
-- name: either_upper
SELECT count(*) FROM event WHERE upper(detail) LIKE '%CDEFA%' OR upper(summary) LIKE '%CDEFA%';
-- name: generic_page_absent
PREPARE page(text) AS SELECT id FROM event WHERE detail ILIKE $1 ORDER BY id DESC LIMIT 25; SET plan_cache_mode = force_generic_plan;
EXECUTE page('%not in any row%');
-- name: generic_page_common
PREPARE page(text) AS SELECT id FROM event WHERE detail ILIKE $1 ORDER BY id DESC LIMIT 25; SET plan_cache_mode = force_generic_plan;
EXECUTE page('%cd%');
-- name: page_with_total
SELECT id, count(*) OVER () FROM event WHERE detail ILIKE '%cd%' ORDER BY id DESC LIMIT 25;
-- name: count_of_one
SELECT count(1) FROM event WHERE detail ILIKE '%cde%';
-- name: citext_like
SELECT count(*) FROM event WHERE login LIKE '%cde%';
-- name: exclusions
SELECT id FROM event WHERE kind = 'p' AND NOT coalesce(detail ILIKE '% -p%' OR detail ILIKE '% -q%' OR detail ILIKE '% -r%', false);
-- name: having
SELECT kind FROM event GROUP BY kind, id / 1000 HAVING string_agg(detail, ' ') ILIKE '%cdefab%';
-- name: sigma_or
SELECT format('SELECT count(*) FROM audit WHERE %s', string_agg(format('(field%s ILIKE ''%%%s%%'' AND field%s ILIKE ''%%%s'')', n % 24, left(md5(n::text), 4), n * 7 % 24, n % 10), ' OR ')) AS query FROM generate_series(1, 200) n \gset
:query;
-- name: sigma_filters
SELECT format('SELECT %s FROM audit', string_agg(format('count(*) FILTER (WHERE field%s ILIKE ''%%%s%%'' AND field%s ILIKE ''%%%s'')', n % 24, left(md5(n::text), 4), n * 7 % 24, n % 10), ', ')) AS query FROM generate_series(1, 200) n \gset
:query;
