\echo Use "CREATE EXTENSION gpustr" to load this file. \quit

-- Planner support

CREATE FUNCTION gpustr_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_support(internal) IS 'planner support for gpustr''s functions';

CREATE FUNCTION gpustr_containssel(internal, oid, internal, integer) RETURNS double precision
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_containssel(internal, oid, internal, integer)
    IS 'restriction selectivity of @=, @=| and @=&';

-- LIKE

CREATE FUNCTION gpu_like(s text, pattern text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_like'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_like(text, text) IS 's LIKE pattern';

CREATE FUNCTION gpu_like(s text, pattern text, escape text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_like'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_like(text, text, text) IS 's LIKE pattern ESCAPE escape';

CREATE OPERATOR @~~ (LEFTARG = text, RIGHTARG = text, FUNCTION = gpu_like,
    RESTRICT = likesel, JOIN = likejoinsel);
COMMENT ON OPERATOR @~~ (text, text) IS 'gpu_like';

CREATE FUNCTION gpu_like(s bpchar, pattern text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_like'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_like(bpchar, text) IS 's LIKE pattern';

CREATE FUNCTION gpu_like(s bpchar, pattern text, escape text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_like'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_like(bpchar, text, text) IS 's LIKE pattern ESCAPE escape';

CREATE OPERATOR @~~ (LEFTARG = bpchar, RIGHTARG = text, FUNCTION = gpu_like,
    RESTRICT = likesel, JOIN = likejoinsel);
COMMENT ON OPERATOR @~~ (bpchar, text) IS 'gpu_like';

-- ILIKE

CREATE FUNCTION gpu_ilike(s text, pattern text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_ilike'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_ilike(text, text) IS 's ILIKE pattern';

CREATE FUNCTION gpu_ilike(s text, pattern text, escape text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_ilike'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_ilike(text, text, text) IS 's ILIKE pattern ESCAPE escape';

CREATE OPERATOR @~~* (LEFTARG = text, RIGHTARG = text, FUNCTION = gpu_ilike,
    RESTRICT = iclikesel, JOIN = iclikejoinsel);
COMMENT ON OPERATOR @~~* (text, text) IS 'gpu_ilike';

CREATE FUNCTION gpu_ilike(s bpchar, pattern text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_ilike'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_ilike(bpchar, text) IS 's ILIKE pattern';

CREATE FUNCTION gpu_ilike(s bpchar, pattern text, escape text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_ilike'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_ilike(bpchar, text, text) IS 's ILIKE pattern ESCAPE escape';

CREATE OPERATOR @~~* (LEFTARG = bpchar, RIGHTARG = text, FUNCTION = gpu_ilike,
    RESTRICT = iclikesel, JOIN = iclikejoinsel);
COMMENT ON OPERATOR @~~* (bpchar, text) IS 'gpu_ilike';

-- Regular expressions

CREATE FUNCTION gpu_regex(s text, pattern text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_regex'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex(text, text) IS 's ~ pattern';

CREATE FUNCTION gpu_regex(s text, pattern text, flags text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_regex'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex(text, text, text) IS 'regexp_like(s, pattern, flags)';

CREATE OPERATOR @~ (LEFTARG = text, RIGHTARG = text, FUNCTION = gpu_regex,
    RESTRICT = regexeqsel, JOIN = regexeqjoinsel);
COMMENT ON OPERATOR @~ (text, text) IS 'gpu_regex';

CREATE FUNCTION gpu_regex(s bpchar, pattern text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_regex'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex(bpchar, text) IS 's ~ pattern';

CREATE FUNCTION gpu_regex(s bpchar, pattern text, flags text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_regex'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex(bpchar, text, text) IS 's ~ pattern, with the flags of regexp_like';

CREATE OPERATOR @~ (LEFTARG = bpchar, RIGHTARG = text, FUNCTION = gpu_regex,
    RESTRICT = regexeqsel, JOIN = regexeqjoinsel);
COMMENT ON OPERATOR @~ (bpchar, text) IS 'gpu_regex';

CREATE FUNCTION gpu_iregex(s text, pattern text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_iregex'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_iregex(text, text) IS 's ~* pattern';

CREATE OPERATOR @~* (LEFTARG = text, RIGHTARG = text, FUNCTION = gpu_iregex,
    RESTRICT = icregexeqsel, JOIN = icregexeqjoinsel);
COMMENT ON OPERATOR @~* (text, text) IS 'gpu_iregex';

CREATE FUNCTION gpu_iregex(s bpchar, pattern text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_iregex'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_iregex(bpchar, text) IS 's ~* pattern';

CREATE OPERATOR @~* (LEFTARG = bpchar, RIGHTARG = text, FUNCTION = gpu_iregex,
    RESTRICT = icregexeqsel, JOIN = icregexeqjoinsel);
COMMENT ON OPERATOR @~* (bpchar, text) IS 'gpu_iregex';

-- Contains

CREATE FUNCTION gpu_contains(s text, needle text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_contains'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_contains(text, text) IS 'strpos(s, needle) > 0';

CREATE OPERATOR @= (LEFTARG = text, RIGHTARG = text, FUNCTION = gpu_contains,
    RESTRICT = gpustr_containssel, JOIN = likejoinsel);
COMMENT ON OPERATOR @= (text, text) IS 'gpu_contains';

CREATE FUNCTION gpu_contains_any(s text, needles text[]) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_contains_any'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_contains_any(text, text[])
    IS 'whether s contains any needle, with the NULL rules of ANY';

CREATE OPERATOR @=| (LEFTARG = text, RIGHTARG = text[], FUNCTION = gpu_contains_any,
    RESTRICT = gpustr_containssel, JOIN = likejoinsel);
COMMENT ON OPERATOR @=| (text, text[]) IS 'gpu_contains_any';

CREATE FUNCTION gpu_contains_all(s text, needles text[]) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_contains_all'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_contains_all(text, text[])
    IS 'whether s contains every needle, with the NULL rules of ALL';

CREATE OPERATOR @=& (LEFTARG = text, RIGHTARG = text[], FUNCTION = gpu_contains_all,
    RESTRICT = gpustr_containssel, JOIN = likejoinsel);
COMMENT ON OPERATOR @=& (text, text[]) IS 'gpu_contains_all';

CREATE FUNCTION gpu_contains_each(s text, needles text[]) RETURNS boolean[]
    AS 'MODULE_PATHNAME', 'gpustr_contains_each'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_contains_each(text, text[]) IS 'for each needle, whether s contains it';

CREATE FUNCTION gpu_contains_first(s text, needles text[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'gpustr_contains_first'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_contains_first(text, text[])
    IS 'the position in the array of the first needle that s contains, else 0';

-- Sets of regular expressions

CREATE FUNCTION gpu_regex_any(s text, patterns text[]) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_regex_any'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex_any(text, text[])
    IS 'whether s matches any pattern, with the NULL rules of ANY';

CREATE FUNCTION gpu_regex_any(s text, patterns text[], flags text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_regex_any'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex_any(text, text[], text)
    IS 'whether s matches any pattern, with the NULL rules of ANY';

CREATE FUNCTION gpu_regex_any(s bpchar, patterns text[]) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_regex_any'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex_any(bpchar, text[])
    IS 'whether s matches any pattern, with the NULL rules of ANY';

CREATE FUNCTION gpu_regex_any(s bpchar, patterns text[], flags text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'gpustr_regex_any'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex_any(bpchar, text[], text)
    IS 'whether s matches any pattern, with the NULL rules of ANY';

CREATE FUNCTION gpu_regex_first(s text, patterns text[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'gpustr_regex_first'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex_first(text, text[])
    IS 'the position in the array of the first pattern that s matches, else 0';

CREATE FUNCTION gpu_regex_first(s text, patterns text[], flags text) RETURNS integer
    AS 'MODULE_PATHNAME', 'gpustr_regex_first'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex_first(text, text[], text)
    IS 'the position in the array of the first pattern that s matches, else 0';

CREATE FUNCTION gpu_regex_first(s bpchar, patterns text[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'gpustr_regex_first'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex_first(bpchar, text[])
    IS 'the position in the array of the first pattern that s matches, else 0';

CREATE FUNCTION gpu_regex_first(s bpchar, patterns text[], flags text) RETURNS integer
    AS 'MODULE_PATHNAME', 'gpustr_regex_first'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex_first(bpchar, text[], text)
    IS 'the position in the array of the first pattern that s matches, else 0';

CREATE FUNCTION gpu_regex_which(s text, patterns text[]) RETURNS integer[]
    AS 'MODULE_PATHNAME', 'gpustr_regex_which'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex_which(text, text[])
    IS 'the positions in the array of all the patterns that s matches';

CREATE FUNCTION gpu_regex_which(s text, patterns text[], flags text) RETURNS integer[]
    AS 'MODULE_PATHNAME', 'gpustr_regex_which'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex_which(text, text[], text)
    IS 'the positions in the array of all the patterns that s matches';

CREATE FUNCTION gpu_regex_which(s bpchar, patterns text[]) RETURNS integer[]
    AS 'MODULE_PATHNAME', 'gpustr_regex_which'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex_which(bpchar, text[])
    IS 'the positions in the array of all the patterns that s matches';

CREATE FUNCTION gpu_regex_which(s bpchar, patterns text[], flags text) RETURNS integer[]
    AS 'MODULE_PATHNAME', 'gpustr_regex_which'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5 SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_regex_which(bpchar, text[], text)
    IS 'the positions in the array of all the patterns that s matches';

-- Splitting and extracting

CREATE FUNCTION gpu_instr(s text, needle text) RETURNS integer
    AS 'MODULE_PATHNAME', 'gpustr_instr'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_instr(text, text)
    IS 'strpos(s, needle)';

CREATE FUNCTION gpu_split(s text, regex text, max_pieces integer DEFAULT -1) RETURNS text[]
    AS 'MODULE_PATHNAME', 'gpustr_split'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_split(text, text, integer)
    IS 'regexp_split_to_array; a positive max_pieces leaves the rest in the last piece';

CREATE FUNCTION gpu_extract(s text, regex text, "group" integer DEFAULT 1) RETURNS text
    AS 'MODULE_PATHNAME', 'gpustr_extract'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_extract(text, text, integer)
    IS '(regexp_match(s, regex))[group]; group 0 is the whole match';

CREATE FUNCTION gpu_substring_index(s text, delimiter text, count integer) RETURNS text
    AS 'MODULE_PATHNAME', 'gpustr_substring_index'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_substring_index(text, text, integer)
    IS 'Spark''s substring_index';

-- What the planner puts into plans

CREATE FUNCTION gpustr_matching_rules(s text) RETURNS integer[]
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_matching_rules(text) IS 'for plans: the rules of a GpuStrJoin that s matches';

CREATE FUNCTION gpustr_count_literal(s text, literal text) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_count_literal(text, text) IS 'for plans: regexp_count of a literal';

CREATE FUNCTION gpustr_replace_literal(s text, literal text, replacement text, every boolean)
    RETURNS text AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_replace_literal(text, text, text, boolean)
    IS 'for plans: regexp_replace of a literal';

-- Spark's rounding

CREATE FUNCTION gpu_round(x smallint, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS smallint
    AS 'MODULE_PATHNAME', 'gpustr_round'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_round(smallint, integer, boolean)
    IS 'Spark''s round: ties go away from zero';

CREATE FUNCTION gpu_round(x integer, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS integer
    AS 'MODULE_PATHNAME', 'gpustr_round'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_round(integer, integer, boolean)
    IS 'Spark''s round: ties go away from zero';

CREATE FUNCTION gpu_round(x bigint, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'gpustr_round'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_round(bigint, integer, boolean)
    IS 'Spark''s round: ties go away from zero';

CREATE FUNCTION gpu_round(x real, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS real
    AS 'MODULE_PATHNAME', 'gpustr_round'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_round(real, integer, boolean) IS 'Spark''s round: ties go away from zero';

CREATE FUNCTION gpu_round(x double precision, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS double precision
    AS 'MODULE_PATHNAME', 'gpustr_round'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_round(double precision, integer, boolean)
    IS 'Spark''s round: ties go away from zero';

CREATE FUNCTION gpu_round(x numeric, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS numeric
    AS 'MODULE_PATHNAME', 'gpustr_round'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_round(numeric, integer, boolean)
    IS 'Spark''s round: ties go away from zero';

CREATE FUNCTION gpu_round_tinyint(x integer, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS smallint
    AS 'MODULE_PATHNAME', 'gpustr_round_tinyint'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_round_tinyint(integer, integer, boolean)
    IS 'Spark''s round for its tinyint type, -128 to 127';

CREATE FUNCTION gpu_bround(x smallint, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS smallint
    AS 'MODULE_PATHNAME', 'gpustr_bround'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_bround(smallint, integer, boolean)
    IS 'Spark''s bround: ties go to the even digit';

CREATE FUNCTION gpu_bround(x integer, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS integer
    AS 'MODULE_PATHNAME', 'gpustr_bround'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_bround(integer, integer, boolean)
    IS 'Spark''s bround: ties go to the even digit';

CREATE FUNCTION gpu_bround(x bigint, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'gpustr_bround'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_bround(bigint, integer, boolean)
    IS 'Spark''s bround: ties go to the even digit';

CREATE FUNCTION gpu_bround(x real, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS real
    AS 'MODULE_PATHNAME', 'gpustr_bround'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_bround(real, integer, boolean)
    IS 'Spark''s bround: ties go to the even digit';

CREATE FUNCTION gpu_bround(x double precision, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS double precision
    AS 'MODULE_PATHNAME', 'gpustr_bround'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_bround(double precision, integer, boolean)
    IS 'Spark''s bround: ties go to the even digit';

CREATE FUNCTION gpu_bround(x numeric, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS numeric
    AS 'MODULE_PATHNAME', 'gpustr_bround'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_bround(numeric, integer, boolean)
    IS 'Spark''s bround: ties go to the even digit';

CREATE FUNCTION gpu_bround_tinyint(x integer, scale integer DEFAULT 0, ansi boolean DEFAULT false)
    RETURNS smallint
    AS 'MODULE_PATHNAME', 'gpustr_bround_tinyint'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT gpustr_support;
COMMENT ON FUNCTION gpu_bround_tinyint(integer, integer, boolean)
    IS 'Spark''s bround for its tinyint type, -128 to 127';

-- The index

CREATE FUNCTION gpustr_handler(internal) RETURNS index_am_handler AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION gpustr_handler(internal) IS 'the handler of the gpustr access method';

CREATE ACCESS METHOD gpustr TYPE INDEX HANDLER gpustr_handler;
COMMENT ON ACCESS METHOD gpustr IS 'a copy of a text column that answers any pattern';

CREATE OPERATOR CLASS gpustr_text_ops DEFAULT FOR TYPE text USING gpustr AS
    OPERATOR 1 pg_catalog.~~, OPERATOR 2 pg_catalog.!~~,
    OPERATOR 3 pg_catalog.~~*, OPERATOR 4 pg_catalog.!~~*,
    OPERATOR 5 pg_catalog.~, OPERATOR 6 pg_catalog.!~,
    OPERATOR 7 pg_catalog.~*, OPERATOR 8 pg_catalog.!~*,
    OPERATOR 9 pg_catalog.^@,
    OPERATOR 10 @~~, OPERATOR 11 @~~*, OPERATOR 12 @~, OPERATOR 13 @~*, OPERATOR 14 @=;
COMMENT ON OPERATOR CLASS gpustr_text_ops USING gpustr IS 'patterns on text and varchar';
COMMENT ON OPERATOR FAMILY gpustr_text_ops USING gpustr IS 'patterns on text and varchar';

CREATE FUNCTION gpustr_prewarm(index regclass) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT;
COMMENT ON FUNCTION gpustr_prewarm(regclass)
    IS 'loads an index into GPU memory, and returns the bytes that it takes there';

CREATE FUNCTION gpustr_check(index regclass, against_table boolean DEFAULT true) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT;
COMMENT ON FUNCTION gpustr_check(regclass, boolean)
    IS 'raises an error if an index is damaged, and otherwise returns its live entries';
REVOKE ALL ON FUNCTION gpustr_check(regclass, boolean) FROM PUBLIC;

CREATE FUNCTION gpustr_residency(index regclass, OUT segments bigint, OUT resident_segments bigint,
    OUT entries bigint, OUT resident_entries bigint, OUT dead_entries bigint, OUT bytes bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT;
COMMENT ON FUNCTION gpustr_residency(regclass) IS 'one index''s size, and how much of it is resident';

CREATE VIEW gpustr_resident AS
SELECT i.indexrelid::regclass AS index_name, i.indrelid::regclass AS table_name, r.*
FROM (SELECT indexrelid, indrelid FROM pg_catalog.pg_index
      JOIN pg_catalog.pg_class c ON c.oid = indexrelid
      JOIN pg_catalog.pg_am a ON a.oid = relam AND amname = 'gpustr' OFFSET 0) i,
     gpustr_residency(i.indexrelid) r
WHERE r.resident_segments > 0;
COMMENT ON VIEW gpustr_resident IS 'the indexes in GPU memory whose tables the user may read';
GRANT SELECT ON gpustr_resident TO PUBLIC;

-- Inspection

CREATE FUNCTION gpustr_explain(pattern text, kind text,
    OUT shape text, OUT literals text[], OUT states integer, OUT recheck boolean, OUT reason text)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_explain(text, text)
    IS 'what a pattern is simplified to, and whether it needs a recheck';

CREATE FUNCTION gpustr_devices(OUT device integer, OUT name text, OUT compute_capability text,
    OUT memory_bytes bigint, OUT state text, OUT reason text, OUT server_pid integer,
    OUT server_starts bigint, OUT held_bytes bigint) RETURNS SETOF record
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION gpustr_devices() IS 'the rows of the view gpustr_devices';
CREATE VIEW gpustr_devices AS SELECT * FROM gpustr_devices();
COMMENT ON VIEW gpustr_devices IS 'the cards and the GPU server, which reading this starts';

CREATE FUNCTION gpustr_stats(OUT engine text, OUT batches bigint, OUT rows bigint,
    OUT bytes bigint, OUT rechecks bigint, OUT failures bigint, OUT stats_reset timestamptz)
    RETURNS SETOF record
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE ROWS 2;
COMMENT ON FUNCTION gpustr_stats() IS 'the rows of the view gpustr_stats';
CREATE VIEW gpustr_stats AS SELECT * FROM gpustr_stats();
COMMENT ON VIEW gpustr_stats IS 'the batches that each engine has run, in the whole cluster';

GRANT SELECT ON gpustr_devices, gpustr_stats TO PUBLIC;

CREATE FUNCTION gpustr_stats_reset() RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION gpustr_stats_reset() IS 'sets the counters of gpustr_stats to zero';
REVOKE ALL ON FUNCTION gpustr_stats_reset() FROM PUBLIC;
