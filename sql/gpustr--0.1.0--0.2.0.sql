\echo Use "ALTER EXTENSION gpustr UPDATE" to load this file. \quit

-- Plans no longer mention this function.  It stays, so that a grant on it can still be restored.
COMMENT ON FUNCTION gpustr_matching_rules(text) IS 'not used; calling it raises an error';

COMMENT ON ACCESS METHOD gpustr IS 'a copy of some columns that answers any pattern';

CREATE OPERATOR CLASS gpustr_bpchar_ops DEFAULT FOR TYPE bpchar USING gpustr AS
    OPERATOR 1 pg_catalog.~~ (bpchar, text), OPERATOR 2 pg_catalog.!~~ (bpchar, text),
    OPERATOR 3 pg_catalog.~~* (bpchar, text), OPERATOR 4 pg_catalog.!~~* (bpchar, text),
    OPERATOR 5 pg_catalog.~ (bpchar, text), OPERATOR 6 pg_catalog.!~ (bpchar, text),
    OPERATOR 7 pg_catalog.~* (bpchar, text), OPERATOR 8 pg_catalog.!~* (bpchar, text);
COMMENT ON OPERATOR CLASS gpustr_bpchar_ops USING gpustr IS 'patterns on char(n)';
COMMENT ON OPERATOR FAMILY gpustr_bpchar_ops USING gpustr IS 'patterns on char(n)';

-- Any other type comes to this class, so that gpustr itself can say which types it cannot hold.
CREATE OPERATOR CLASS gpustr_value_ops DEFAULT FOR TYPE anyelement USING gpustr AS STORAGE anyelement;
COMMENT ON OPERATOR CLASS gpustr_value_ops USING gpustr IS 'numbers, times, booleans, uuids and enums';
COMMENT ON OPERATOR FAMILY gpustr_value_ops USING gpustr IS 'numbers, times, booleans, uuids and enums';

CREATE FUNCTION gpustr_translate(pattern text, dialect text) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION gpustr_translate(text, text)
    IS 'a regex for ~ that matches the same strings as one of Java, PCRE2 or RE2';

CREATE FUNCTION gpustr_try_translate(pattern text, dialect text,
    OUT regex text, OUT error text, OUT error_code text, OUT error_position integer)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION gpustr_try_translate(text, text)
    IS 'what gpustr_translate returns, or else the error that it raises';

CREATE FUNCTION gpustr_recheck_any(s text, patterns text[], flags text) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_recheck_any(text, text[], text) IS 'how plan nodes recheck ~ ANY';

CREATE FUNCTION gpustr_recheck_all(s text, patterns text[], flags text) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_recheck_all(text, text[], text) IS 'how plan nodes recheck ~ ALL';

CREATE FUNCTION gpustr_recheck_stats(OUT pairs bigint, OUT rejected bigint, OUT compilations bigint)
    RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION gpustr_recheck_stats() IS 'the row of the view gpustr_recheck_stats';
CREATE VIEW gpustr_recheck_stats AS SELECT * FROM gpustr_recheck_stats();
COMMENT ON VIEW gpustr_recheck_stats IS 'the rules that were put to PostgreSQL, in the whole cluster';
GRANT SELECT ON gpustr_recheck_stats TO PUBLIC;

CREATE FUNCTION gpu_extract_all(s text, regex text, "group" integer DEFAULT 1) RETURNS text[]
    AS 'MODULE_PATHNAME', 'gpustr_extract_all'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_extract_all(text, text, integer) IS 'gpu_extract of every match';

-- The planner puts these in place of PostgreSQL's functions.

CREATE FUNCTION gpustr_substring(s text, regex text)
    RETURNS text AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_substring IS 'for plans: substring';

CREATE FUNCTION gpustr_regexp_match(s text, regex text, flags text)
    RETURNS text[] AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_regexp_match IS 'for plans: regexp_match';

CREATE FUNCTION gpustr_regexp_matches(s text, regex text, flags text)
    RETURNS SETOF text[] AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_regexp_matches IS 'for plans: regexp_matches';

CREATE FUNCTION gpustr_regexp_substr(
    s text, regex text, start integer, n integer, flags text, subexpr integer)
    RETURNS text AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_regexp_substr IS 'for plans: regexp_substr';

CREATE FUNCTION gpustr_regexp_instr(
    s text, regex text, start integer, n integer, endoption integer, flags text, subexpr integer)
    RETURNS integer AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_regexp_instr IS 'for plans: regexp_instr';

CREATE FUNCTION gpustr_regexp_count(s text, regex text, start integer, flags text)
    RETURNS integer AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_regexp_count IS 'for plans: regexp_count';

CREATE FUNCTION gpustr_regexp_replace(s text, regex text, replacement text, flags text)
    RETURNS text AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_regexp_replace IS 'for plans: regexp_replace';

CREATE FUNCTION gpustr_regexp_replace_nth(
    s text, regex text, replacement text, start integer, n integer, flags text)
    RETURNS text AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_regexp_replace_nth IS 'for plans: regexp_replace with a start';

CREATE FUNCTION gpustr_regexp_split_to_array(s text, regex text, flags text)
    RETURNS text[] AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_regexp_split_to_array IS 'for plans: regexp_split_to_array';

CREATE FUNCTION gpustr_regexp_split_to_table(s text, regex text, flags text)
    RETURNS SETOF text AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_regexp_split_to_table IS 'for plans: regexp_split_to_table';

CREATE FUNCTION gpustr_split_part(s text, delimiter text, n integer)
    RETURNS text AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_split_part IS 'for plans: split_part';

CREATE FUNCTION gpustr_match(s text, pattern text, test text)
    RETURNS boolean AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_match IS 'for plans: a test against one pattern';

CREATE FUNCTION gpustr_match_set(s text, patterns text[], test text)
    RETURNS boolean AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_match_set IS 'for plans: a test against ANY or ALL of some patterns';

CREATE FUNCTION gpustr_match_key(s text, key text[])
    RETURNS boolean AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_match_key IS 'for plans: gpustr_match, with the test and the pattern in an array';
CREATE OPERATOR @# (LEFTARG = text, RIGHTARG = text[], FUNCTION = gpustr_match_key,
    RESTRICT = pg_catalog.matchingsel, JOIN = pg_catalog.matchingjoinsel);
COMMENT ON OPERATOR @# (text, text[]) IS 'for plans: searches an index for a test under lower or upper';
ALTER OPERATOR FAMILY gpustr_text_ops USING gpustr ADD OPERATOR 15 @# (text, text[]);
CREATE FUNCTION gpustr_demand(internal)
    RETURNS boolean AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_demand IS 'for plan nodes: matches a value that a batch left out';
