-- Random regexes with groups, the text and templates to try them on, and calls that use them.  They
-- follow setseed, and need helpers.sql.  Few letters are used, so that most regexes match somewhere.

CREATE FUNCTION span_letter() RETURNS text LANGUAGE sql RETURN CASE WHEN random() < 0.85
    THEN one_of('a', 'a', 'a', 'b', 'b', 'c', '1', ' ')
    ELSE one_of('A', 'é', 'é', 'É', '中', '😀', E'\n', '-', U&'\07FF', U&'\0800', '٣') END;

-- Some are long, or have a long run, to go beyond what the engine remembers of where matches end.
CREATE FUNCTION span_text() RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(repeat(span_letter(), CASE WHEN random() < 0.01 THEN 70 ELSE 1 END), ''), '')
    FROM generate_series(1, floor(random() * one_of('4', '8', '8', '16', '16', '100')::integer)::integer)
$$;

CREATE FUNCTION span_quantifier() RETURNS text LANGUAGE sql
    RETURN one_of('*', '*', '+', '+', '?', '?', '{2}', '{0,2}', '{1,3}', '{2,}', '{1,1}', '{0,4}', '{0}')
           || one_of('', '', '?');

CREATE FUNCTION span_atom() RETURNS text LANGUAGE sql RETURN CASE WHEN random() < 0.55 THEN span_letter()
    ELSE one_of('.', '.', '.', '[ab]', '[ab]', '[^a]', '[^ ]', '\w', '\w', '\W', '\d', '\s', '[a-é]', '[[:alpha:]]') END;

CREATE FUNCTION span_term(depth integer) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE CASE WHEN depth = 0 THEN floor(random() * 7) ELSE 3 + floor(random() * 23) END
        WHEN 0 THEN span_atom()
        WHEN 1 THEN span_atom()
        WHEN 2 THEN span_letter() || span_atom()
        WHEN 3 THEN span_atom() || span_quantifier()
        WHEN 4 THEN span_atom() || span_quantifier()
        WHEN 5 THEN format('(%s%s)', span_atom(), one_of('', span_quantifier()))
        WHEN 6 THEN one_of('', '', '()', '.*', '.*?', '^', '$', '\y', '\m', '\M', '\Y', '\A', '\Z')
        WHEN 7 THEN format('(%s)', span_term(depth - 1))
        WHEN 8 THEN format('(%s)', span_term(depth - 1))
        WHEN 9 THEN format('(%s|%s)', span_term(depth - 1), span_term(depth - 1))
        WHEN 10 THEN format('(?:%s|%s|%s)', span_term(depth - 1), span_term(0), span_term(depth - 1))
        WHEN 11 THEN format('(%s|%s)%s', span_term(depth - 1), span_term(0), span_quantifier())
        WHEN 12 THEN format('(%s)%s', span_term(depth - 1), span_quantifier())
        WHEN 13 THEN format('(%s)%s', span_term(depth - 1), span_quantifier())
        WHEN 14 THEN format('(?:%s)%s', span_term(depth - 1), span_quantifier())
        WHEN 15 THEN format('(?%s%s)%s', one_of('=', '!', '<=', '<!'), span_term(least(depth - 1, 1)), span_term(0))
        WHEN 16 THEN CASE WHEN random() < 0.3 THEN format('(%s)\1', span_atom()) ELSE span_term(0) END
        ELSE span_term(depth - 1) || span_term(depth - 1) END;
END $$;

-- A few are invalid.  Those with a backreference are kept small, or PostgreSQL takes minutes.
CREATE FUNCTION span_regex() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    regex text;
BEGIN
    LOOP
        regex := CASE WHEN random() < 0.1 THEN one_of('(?i)', '(?n)', '(?w)') ELSE '' END
                 || span_term(1 + floor(random() * 3)::integer) || span_term(floor(random() * 3)::integer)
                 || CASE WHEN random() < 0.1 THEN '|' || span_term(1) ELSE '' END;
        EXIT WHEN strpos(regex, '\1') = 0 OR length(regex) < 16;
    END LOOP;
    RETURN regex;
END $$;

CREATE FUNCTION span_flags() RETURNS text LANGUAGE sql RETURN CASE WHEN random() < 0.7 THEN ''
    ELSE one_of('i', 'i', 'n', 'n', 'p', 'w', 'x', 'ic', 'in', 's', 'q', 'b', 'e', 'g', 'z', '1') END;

CREATE FUNCTION span_template() RETURNS text LANGUAGE sql
    RETURN '<' || some_of(4, '\1', '\1', '\2', '\3', '\9', '\&', '\\', '\a', '\0', 'é', '|') || one_of('>', '>', '', '\');

-- Mostly from "least" to "most", but now and then invalid.
CREATE FUNCTION span_number(least_number integer, most integer) RETURNS integer LANGUAGE sql
    RETURN CASE WHEN random() < 0.02 THEN least_number - 1
                ELSE least_number + floor(random() ^ 2 * (most - least_number + 1)) END;

-- A call that gives one text for each row: of the kinds that a panel can group by.
CREATE FUNCTION span_expression(subject text, regex text = span_regex()) RETURNS text LANGUAGE sql
    RETURN format(one_of('substring(%s FROM %L)', 'substring(%s FROM %L)', '(regexp_match(%s, %L, %L))[%4$s]',
                         'regexp_substr(%s, %L, 1, 1, %L, %s)', 'gpu_extract(%s, %L, %4$s)',
                         'regexp_replace(%s, %L, %5$L, %3$L)', 'regexp_replace(%s, %L, %5$L, ''g'' || %3$L)'),
                  subject, regex, span_flags(), span_number(0, 4), span_template());

-- A call of every stock function that takes a regex, with a random number of its optional arguments.
CREATE FUNCTION span_calls(subject text, regex text = span_regex()) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT format('%s(%s, %L%s)', name, subject, regex,
                  (SELECT string_agg(', ' || argument, '')
                   FROM unnest(arguments[:required + floor(sqrt(random()) * (cardinality(arguments) - required + 1))]) argument))
    FROM (SELECT quote_literal(span_flags()) AS flags, quote_literal(span_template()) AS template,
                 span_number(1, 6)::text AS start, span_number(1, 3)::text AS n,
                 span_number(0, 4)::text AS subexpr) drawn,
    LATERAL (VALUES ('"substring"', 0, '{}'::text[]),
                    ('regexp_match', 0, ARRAY[flags]),
                    ('regexp_matches', 1, ARRAY[flags || ' || ''g''']),
                    ('regexp_matches', 0, ARRAY[flags]),
                    ('regexp_substr', 0, ARRAY[start, n, flags, subexpr]),
                    ('regexp_instr', 0, ARRAY[start, n, span_number(0, 1)::text, flags, subexpr]),
                    ('regexp_count', 0, ARRAY[start, flags]),
                    ('regexp_replace', 1, ARRAY[template, flags]),
                    ('regexp_replace', 2, ARRAY['''[\1|\2|\3|\4|\5|\6|\7|\8|\9]''', '''g''']),
                    ('regexp_replace', 2, ARRAY[template, start, span_number(0, 3)::text, flags]),
                    ('regexp_split_to_array', 0, ARRAY[flags]),
                    ('regexp_split_to_table', 0, ARRAY[flags])) forms (name, required, arguments)
$$;

-- How many of this session's calls the span engine has decided, or else has left to PostgreSQL.
CREATE FUNCTION span_calls_so_far(decided boolean) RETURNS bigint
    AS 'gpustr', 'gpustr_span_calls' LANGUAGE C STRICT;
