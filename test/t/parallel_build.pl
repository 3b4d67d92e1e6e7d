# CREATE INDEX with workers: it gives what a serial build gives, and keeps to its limits.
use strict;
use warnings;
use Gpustr;
use Test::More;

my $node = new_node('main', 'max_parallel_maintenance_workers = 3', 'max_parallel_workers = 8',
    'max_parallel_workers_per_gather = 0', 'gpustr.engine = cpu', 'autovacuum_naptime = 1d');
my $small = 'WITH (segment_pages = 8)';

create_logs($node, 20000, 8);
$node->safe_psql('postgres', q{
    DROP INDEX logs_s;

    -- From 18 on, a build records the number of a table's rows only if autovacuum may visit it.
    ALTER TABLE logs SET (parallel_workers = 3, autovacuum_enabled = on);
    DELETE FROM logs WHERE id % 50 = 0 OR id BETWEEN 6000 AND 8000;

    -- Holds up the process that reaches row "at", while another session has the advisory lock.
    CREATE FUNCTION gated(s text, id integer, at integer) RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
    BEGIN
        IF id = at THEN
            PERFORM pg_advisory_xact_lock_shared(1);
        END IF;
        RETURN s;
    END $$;
    CREATE FUNCTION unsafe(s text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN s; END'});

sub query
{
    return $node->safe_psql('postgres', shift);
}

# Runs a statement, and returns the number of workers that its build had.
sub workers
{
    my (undef, undef, $messages) = $node->psql('postgres', "SET client_min_messages = debug1; $_[0]", on_error_die => 1, on_error_stop => 1);

    return $messages =~ /copying values to index .* with (\d+) parallel workers/ ? $1 : 0;
}

# The first and last heap block of each slot, from the headers on disk.
sub heap_ranges
{
    query('CHECKPOINT');

    my $file = PostgreSQL::Test::Utils::slurp_file(index_file($node, shift));
    my ($slots, @groups) = unpack 'x36 L x88 L22', $file;
    my @headers = map { $groups[$_] .. $groups[$_] + 2**$_ - 1 } grep { 2**$_ <= $slots } 0 .. $#groups;

    return map { [ unpack 'L L', substr $file, 8192 * $_ + 56, 8 ] } @headers[ 0 .. $slots - 1 ];
}

sub in_background
{
    my $errors = '';
    my $run = IPC::Run::start([ 'psql', '-XAtq', '-d', $node->connstr('postgres'), map { ('-c', $_) } @_ ],
        '>', \my $output, '2>', \$errors);

    return sub { $run->finish; return $errors };
}

# Starts a statement that gated() holds up.  Returns a function that lets it go on, and gives its errors.
sub held_up
{
    my $gate = in_background('SELECT pg_advisory_lock(1)', 'SELECT pg_sleep(600)');
    my $locks = "FROM pg_locks WHERE locktype = 'advisory' AND";

    $node->poll_query_until('postgres', "SELECT count(*) = 1 $locks granted") or die 'no gate';

    my $statement = in_background(@_);

    $node->poll_query_until('postgres', "SELECT count(*) > 0 $locks NOT granted") or die 'not held up';
    return sub {
        query("SELECT pg_terminate_backend(pid) $locks mode = 'ExclusiveLock'");
        $gate->();
        return $statement->();
    };
}

my $rows = query('SELECT count(*) FROM logs');
my $verdict = "SELECT gpustr_check('logs_s') = (SELECT count(*) FROM logs) AND compare()";
my $counted = "SELECT string_agg(reltuples::text, ' ') FROM pg_class WHERE relname IN ('logs', 'logs_s')";

is(workers("SET max_parallel_maintenance_workers = 0; CREATE INDEX logs_s ON logs USING gpustr (s, id) $small"),
   0, 'a build with no workers allowed');
my $serial = heap_ranges('logs_s');

is(workers('REINDEX INDEX logs_s'), 3, 'REINDEX has workers');
is(query($verdict), 't', 'and its index has every row');
is(query($counted), "$rows $rows", 'the rows of all the processes are counted');

my @ranges = heap_ranges('logs_s');
is(scalar(grep { $ranges[$_][0] < $ranges[ $_ - 1 ][1] } 1 .. $#ranges), 0, 'the slots are in heap order, and do not overlap');
cmp_ok(scalar @ranges, '<=', 1.4 * $serial, 'there are not many more segments');

is(workers('SET max_parallel_workers = 0; REINDEX INDEX logs_s'), 0, 'no worker can start');
is(query($verdict), 't', 'the leader then copies all the shares');
is(workers('SET max_parallel_maintenance_workers = 1; REINDEX INDEX logs_s'), 1, 'the setting is a limit');
is(workers('BEGIN; ALTER TABLE logs SET (parallel_workers = 2); REINDEX INDEX logs_s; ROLLBACK'), 2, "so is the table's option");
is(workers("SET maintenance_work_mem = '1MB'; ALTER INDEX logs_s SET (segment_pages = 22); REINDEX INDEX logs_s"),
   0, 'so is memory');
is(query($verdict), 't', 'a build works with very little');
is(workers('REINDEX INDEX logs_s'), 3, 'and has workers with more');
query('ALTER INDEX logs_s SET (segment_pages = 8)');

for my $case (
    [ 'an expression and a predicate', 3, "logs USING gpustr (upper(s)) $small WHERE id % 3 > 0" ],
    [ 'an unsafe expression', 0, "logs USING gpustr (unsafe(s)) $small" ],
    [ 'an unsafe predicate', 0, "logs USING gpustr (s) $small WHERE unsafe(s) > '3'" ],
    [ 'no entries', 0, "logs USING gpustr (s) $small WHERE id < 0" ],
    [ 'too few segments to share', 0, 'logs USING gpustr (s)' ],
    [ 'an unlogged table', 3, "copied USING gpustr (s) $small", 'UNLOGGED' ],
    [ 'a temporary table', 0, "copied USING gpustr (s) $small", 'TEMP' ])
{
    my ($name, $expected, $definition, $kind) = @$case;
    my $copy = $kind ? "CREATE $kind TABLE copied WITH (parallel_workers = 3) AS TABLE logs;" : '';

    is(workers("BEGIN; $copy CREATE INDEX other ON $definition; SELECT gpustr_check('other'); ROLLBACK"), $expected, $name);
}

my (undef, undef, $error) = $node->psql('postgres', "CREATE INDEX ON logs USING gpustr (s, (1 / (id - 19001))) $small");
like($error, qr/division by zero/, 'an error in any process fails the build');

# The row is in the last share, and its old version is still visible to the building transaction.
is(query(qq{BEGIN; UPDATE logs SET visits = 1 WHERE id = 19901;
            CREATE INDEX other ON logs USING gpustr (s, visits) $small;
            SELECT indcheckxmin FROM pg_index WHERE indexrelid = 'other'::regclass; ROLLBACK}),
   't', 'a broken HOT chain is reported');

my $release = held_up("CREATE INDEX other ON logs USING gpustr (gated(s, id, 19901)) $small");
ok($node->poll_query_until('postgres', q{
       SELECT phase = 'building index: copying values' AND tuples_done > 0 AND blocks_done BETWEEN 1 AND blocks_total - 1
       FROM pg_stat_progress_create_index}), 'progress is shown');
query('SELECT pg_cancel_backend(pid) FROM pg_stat_progress_create_index');
$node->poll_query_until('postgres', 'SELECT count(*) = 0 FROM pg_stat_progress_create_index');
like($release->(), qr/canceling statement/, 'a build can be cancelled');

my $writes = q{UPDATE logs SET s = reverse(s) WHERE id % 70 = 3; UPDATE logs SET visits = visits + 1 WHERE id % 30 = 1;
               DELETE FROM logs WHERE id % 90 = 7 + (SELECT max(id) FROM logs) % 7;
               INSERT INTO logs (s) SELECT line(n) FROM generate_series(1, 500) n};

for my $statement ("CREATE INDEX CONCURRENTLY other ON logs USING gpustr (gated(s, id, 101)) $small", 'REINDEX INDEX CONCURRENTLY other')
{
    $release = held_up('SET client_min_messages = debug1', $statement);

    # Once the index exists, its own expression must not hold up the writer: row 101 is left alone.
    query($writes =~ s/WHERE id %/WHERE id <> 101 AND id %/gr);
    like($release->(), qr/with 3 parallel workers/, "$statement has workers");
    is(query("VACUUM logs; SELECT gpustr_check('other') = count(*) FROM logs"), 't', 'and misses no row that was written meanwhile');
}
query('DROP INDEX other');

# Recovery must make every page from the log alone.
query('CHECKPOINT');
is(workers('REINDEX INDEX logs_s'), 3, 'a logged build');
my $file = index_file($node, 'logs_s');
$node->stop('immediate');
truncate $file, 0 or die $!;
$node->start;
is(query($verdict), 't', 'survives a crash');

$node->append_conf('postgresql.conf', "wal_level = minimal\nmax_wal_senders = 0");
$node->restart;
is(workers('REINDEX INDEX logs_s'), 3, 'a build that skips the log');
$node->stop('immediate');
$node->start;
is(query("$writes; VACUUM logs; $verdict"), 't', 'survives one too, and takes writes');

done_testing();
