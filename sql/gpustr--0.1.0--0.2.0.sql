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
