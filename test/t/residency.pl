# What is in GPU memory and in pinned memory, and when it goes.
use strict;
use warnings;
use Gpustr;
use List::Util 'sum0';
use PostgreSQL::Test::Utils;
use Test::More;

my $switches = PostgreSQL::Test::Utils::tempdir_short();
my $node = new_node('main', 'max_parallel_workers_per_gather = 0');
create_logs($node, 250000, 100);

sub ask { return $node->safe_psql('postgres', shift) }
sub until_true { return $node->poll_query_until('postgres', shift) }
sub set_memory { ask("ALTER SYSTEM SET gpustr.gpu_memory = '$_[0]'"); $node->restart; server_pid($node); return }

my $count = "SELECT count(*) FROM logs WHERE s LIKE '%a_b%'";
my $expected = ask("SET gpustr.enabled = off; $count");
my $whole = 'SELECT resident_segments = segments AND resident_entries = entries FROM gpustr_resident';

server_pid($node);
is(ask('SELECT count(*) FROM gpustr_resident'), 0, 'nothing is resident to begin with');
is(on_engine($node, 'auto', "SELECT count(*) FROM (SELECT FROM logs WHERE s LIKE '%a%' LIMIT 3) l;
                             SELECT resident_segments < segments / 2 FROM gpustr_resident"),
   "3\nt", 'an early LIMIT loads only a few segments');
is(ask("$count; $whole"), "$expected\nt", 'a query loads the rest');

for my $rules (40, 5000)
{
    my $plan = ask("SET max_parallel_workers_per_gather = 2;
                    BEGIN; CREATE TABLE rules AS SELECT 'a' || n AS regex FROM generate_series(1, $rules) n;
                    ANALYZE rules; EXPLAIN SELECT count(*) FROM logs JOIN rules ON s ~ regex; ROLLBACK");

    like($plan, $rules > 40 ? qr/Gather.*GpuStrIndexScan/s : qr/^(?!.*Gather).*GpuStrIndexScan/s,
         "a join to $rules regexes gets workers only if the rows left to the CPU may need them");
}

# The heap is asked about the rows of pages that have changed, and that is all that workers can share.
ask(q{CREATE TABLE events WITH (parallel_workers = 16, autovacuum_enabled = off)
          AS SELECT n, n % 7 AS kind FROM generate_series(1, 600000) n;
      CREATE INDEX ON events USING gpustr (n, kind); VACUUM ANALYZE events});
for my $case ([ 'n < 40000', qr/^(?!.*Gather)/s, 'no workers' ], [ 'true', qr/Workers Planned: [3-9]\n/, 'a few workers' ])
{
    my ($rows, $wanted, $name) = @$case;

    like(ask("UPDATE events SET n = n WHERE n % 100 = 0 AND $rows; SET max_parallel_workers_per_gather = 16;
              EXPLAIN SELECT kind, sum(gpu_round(n::float8, -1)) FROM events GROUP BY 1"),
         qr/$wanted.*GpuStrGroupScan/s, "a resident panel gets $name for the changes where $rows");
}
ask('DROP TABLE events');

is(ask("INSERT INTO logs (s) VALUES ('a-b'); $count; $whole"), ++$expected . "\nt", 'and a new tail');
is(ask("INSERT INTO logs (s) VALUES ('a-b'); $count; SELECT entries - resident_entries FROM gpustr_resident"),
   ++$expected . "\n1", 'an insert shows at once, from the tail');
is(ask("INSERT INTO logs (s) SELECT repeat('x', 900) FROM generate_series(1, 2000); $count;
        SELECT entries - resident_entries < 300 FROM gpustr_resident"),
   "$expected\nt", 'a tail that has grown is loaded');

$node->restart;
server_pid($node);
is(ask("SET max_parallel_workers_per_gather = 2; SET min_parallel_table_scan_size = '1GB';
        INSERT INTO logs (s) SELECT repeat('y', 900) FROM generate_series(1, 50000); $count; $whole"),
   "$expected\nt", 'workers help to load many segments');

ask("CREATE TABLE wide AS SELECT id, s, 'tag ' || id % 9 AS tag FROM logs LIMIT 30000;
     CREATE INDEX wide_all ON wide USING gpustr (id, s, tag) WITH (segment_pages = 100);
     INSERT INTO wide SELECT * FROM wide LIMIT 9000");
my $bytes = "SELECT bytes FROM gpustr_residency('wide_all')";
my $of_tags = on_engine($node, 'gpu', "SELECT count(*) > 0 AS ignored FROM wide WHERE tag LIKE '%1' \\gset\n$bytes");
my $of_all = ask("SELECT gpustr_prewarm('wide_all')");
ok($of_tags > 0 && $of_tags < $of_all / 5, 'a search loads only its own column');
is(on_engine($node, 'gpu', $count =~ s/logs/wide/r . " AND id > 0 \\gset\n$bytes"), $of_all,
   'and prewarming loads all that another needs');
is(ask("SELECT resident_segments = segments, resident_entries FROM gpustr_residency('wide_all'); DROP TABLE wide"),
   't|39000', 'whose entries count once');

ask('CREATE ROLE stranger');
is(ask("SET ROLE stranger; SELECT count(*) FROM gpustr_resident; SELECT gpustr_residency('logs_s') IS NULL"),
   "0\nt", 'a stranger sees nothing of it');
like(($node->psql('postgres', "SET ROLE stranger; SELECT gpustr_prewarm('logs_s')"))[2],
     qr/permission denied for table logs/, 'and cannot load it');
is(ask('GRANT SELECT ON logs TO stranger; SET ROLE stranger; SELECT index_name FROM gpustr_resident'),
   'logs_s', 'a reader of the table does see it');

for my $change ('REINDEX INDEX logs_s', 'DROP INDEX logs_s')
{
    ask("SELECT gpustr_prewarm('logs_s')");
    my $rest = ask('SELECT held_bytes - bytes FROM gpustr_devices, gpustr_resident');
    ask($change);
    ok(until_true("SELECT held_bytes <= $rest FROM gpustr_devices"), "$change gives the memory back");
}

{
    local $ENV{GPUSTR_TEST_FAULTS} = $switches;

    $node->stop;
    $node->start;
    ask('CREATE INDEX logs_s ON logs USING gpustr (s) WITH (segment_pages = 200)');
    append_to_file("$switches/gaps", '');
    is(ask("SELECT gpustr_prewarm('logs_s')"), 0, 'an image is not kept if the arena would outgrow the limit');
    unlink "$switches/gaps";
    cmp_ok(ask("SELECT gpustr_prewarm('logs_s')::float8 / pg_relation_size('logs_s')"), '<', 1.1,
           'an image takes its own size');
    ask('DROP INDEX logs_s');
    $node->stop;
}
$node->start;
ask('DELETE FROM logs WHERE id > 250002; CREATE INDEX logs_s ON logs USING gpustr (s) WITH (segment_pages = 100);
     CREATE TABLE other AS TABLE logs; CREATE INDEX other_s ON other USING gpustr (s) WITH (segment_pages = 100)');
set_memory('64MB');

# An index's short last segment may fill a gap, and is left out.
my $part = "SELECT index_name, resident_entries, resident_segments < segments FROM gpustr_resident WHERE resident_segments > 1";
is(on_engine($node, 'gpu', $count), $expected, 'an index that does not fit still answers');
my $resident = ask($part);
like($resident, qr/^logs_s\|\d+\|t$/, 'with part of it resident');
is(on_engine($node, 'gpu', $count =~ s/logs/other/r . "; $count; $part"), "$expected\n$expected\n$resident",
   'which stays so, whatever else is searched');
is(ask('SELECT held_bytes <= 64 * 2^20 FROM gpustr_devices'), 't', 'within the limit');
ask("SELECT gpustr_prewarm('other_s')");
like(ask($part), qr/^other_s\|\d+\|t$/, 'prewarming does make room');

# Each partition fits, but together they are twice the room.
ask(q{DROP TABLE other;
      CREATE TABLE days (day integer, s text) PARTITION BY RANGE (day);
      CREATE TABLE day1 PARTITION OF days FOR VALUES FROM (1) TO (2) WITH (autovacuum_enabled = off);
      CREATE TABLE day2 PARTITION OF days FOR VALUES FROM (2) TO (3) WITH (autovacuum_enabled = off);
      CREATE TABLE day3 PARTITION OF days FOR VALUES FROM (3) TO (4) WITH (autovacuum_enabled = off);
      CREATE FUNCTION noise(n integer) RETURNS text LANGUAGE sql
          RETURN (SELECT string_agg(encode(sha512((n * 10 + i)::text::bytea), 'base64'), '') FROM generate_series(1, 10) i);
      INSERT INTO days SELECT 1 + n / 13000, noise(n) FROM generate_series(0, 38999) n;
      CREATE INDEX ON days USING gpustr (s, day) WITH (segment_pages = 100);
      VACUUM ANALYZE days});

# A partition's short last segment may fill a gap, and counts as none.
my $days = q{SELECT string_agg(CASE WHEN resident_segments = segments THEN 'all' WHEN resident_entries > 1000 THEN 'some'
                                    ELSE 'none' END, ' ' ORDER BY i)
             FROM generate_series(1, 3) i, gpustr_residency(format('day%s_s_day_idx', i)::regclass)};
my $pages = "SELECT sum(pg_stat_get_xact_blocks_fetched(indexrelid)) FROM pg_index WHERE indrelid IN ('day1'::regclass, 'day2'::regclass)";

for my $query ("SELECT count(*) FROM days WHERE s LIKE '%a_b%'", "SELECT max(day) FROM days WHERE s LIKE '%a_b%'")
{
    my $stock = ask("SET gpustr.enabled = off; $query");

    set_memory('64MB');
    is(on_engine($node, 'auto', "$query; $query; $days"), "$stock\n$stock\nnone some all", "the newest segments stay after $query");

    my ($here, $shared) = map { on_engine($node, $_, "BEGIN; $query \\gset\n$pages") } 'cpu', 'auto';
    my $oldest = $query =~ s/days/day1/r;
    my $all_of_oldest = on_engine($node, 'cpu', "BEGIN; $oldest \\gset\n$pages");

    cmp_ok($shared, '<', $here, 'and are not read again');
    cmp_ok(on_engine($node, 'auto', "BEGIN; $oldest \\gset\n$pages"), '<', $all_of_oldest + 90,
           'no segment is read only to be refused');
    like(ask("SET max_parallel_workers_per_gather = 4; SET parallel_setup_cost = 100; EXPLAIN $query"), qr/Gather/,
         'workers share the rest');
    is(on_engine($node, 'auto', "INSERT INTO days SELECT 3, repeat(md5(n::text), 30) FROM generate_series(1, 1500) n;
                                 $query \\gset\n$days"), 'none some all', 'new rows push out the oldest');
    is(on_engine($node, 'auto', "DELETE FROM days WHERE day = 3 AND length(s) = 960; VACUUM days; $query \\gset
                                 SELECT resident_entries FROM gpustr_residency('day3_s_day_idx')"),
       13000, 'an emptied slot keeps no image');
}
ask('DROP TABLE days');
on_engine($node, 'gpu', $count);

sub pinned_megabytes
{
    return sum0(slurp_file('/proc/' . server_pid($node) . '/smaps') =~ /memfd:gpustr.*\nSize: +(\d+)/g) / 1024;
}

sub set_pinned
{
    ask("ALTER SYSTEM SET gpustr.pinned_memory = '$_[0]'; SELECT pg_reload_conf()");
    return until_true("SELECT current_setting('gpustr.pinned_memory') = '$_[0]'");
}

cmp_ok(pinned_megabytes(), '>', 2, 'idle buffers stay pinned');
set_pinned('2MB');
cmp_ok(pinned_megabytes(), '<=', 2, 'until gpustr.pinned_memory is lowered');
is(ask($count), $expected, 'a query that finds it used up runs on the CPU');
like(($node->psql('postgres', "SET gpustr.engine = gpu; $count"))[2], qr/gpustr.pinned_memory is used up/, 'or says why not');
set_pinned('16MB');
is(on_engine($node, 'gpu', "$count; SET enable_indexscan = off; SET enable_bitmapscan = off; $count"), "$expected\n$expected",
   'buffers of one size make room for those of another');
cmp_ok(pinned_megabytes(), '<=', 16, 'within the limit');

ask("ALTER SYSTEM SET gpustr.gpu_memory = '1MB'; SELECT pg_reload_conf()");
ok(until_true('SELECT held_bytes <= 2^20 FROM gpustr_devices'), 'a lower limit is obeyed');
is(ask($count), $expected, 'and the CPU engine searches instead');
done_testing();
