# What the TAP tests share.  GPUSTR_DEVICE is "gpu" where there is a card, and otherwise the GPU
# server runs its emulator.
package Gpustr;

use strict;
use warnings;
use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes 'sleep';

our @EXPORT = qw(new_node create_logs add_coded_index create_wide_logs on_engine start_pgbench gpu_rows server_pid scaled
  has_card has_extension relocate eventually index_file rewrite_page mend_checksums);

sub has_card
{
    return ($ENV{GPUSTR_DEVICE} // '') eq 'gpu';
}

sub has_extension
{
    my ($shared) = run_command([ 'pg_config', '--sharedir' ]);

    return -e "$shared/extension/$_[0].control";
}

sub new_node
{
    my ($name, @settings) = @_;
    my $node = PostgreSQL::Test::Cluster->new($name);
    my $emulate = has_card() ? 'off' : 'on';

    $node->init(allows_streaming => 1, extra => ['--encoding=UTF8', '--locale=C.UTF-8']);
    $node->append_conf('postgresql.conf', join "\n", "gpustr.emulate_gpu = $emulate",
        'session_preload_libraries = gpustr', 'log_statement = none', 'shared_buffers = 64MB',
        'max_connections = 100', 'jit = off', 'restart_after_crash = off', 'max_worker_processes = 24', @settings);
    $node->start;
    $node->safe_psql('postgres', 'CREATE EXTENSION gpustr');
    return $node;
}

# A table with a gpustr index, and compare(), which raises an error unless the index agrees with
# a stock heap scan.  Being STABLE, it asks both with one snapshot.
sub create_logs
{
    my ($node, $rows, $segment_pages) = @_;

    $node->safe_psql('postgres', qq{
        CREATE FUNCTION line(n bigint) RETURNS text LANGUAGE sql RETURN CASE WHEN n % 41 <> 0
            THEN repeat(md5(n::text), CASE WHEN n % 211 = 0 THEN 400 ELSE 1 + n % 5 END::integer) END;
        CREATE TABLE logs (id serial, k integer DEFAULT 0, s text, visits integer DEFAULT 0)
            WITH (fillfactor = 90, autovacuum_enabled = off, vacuum_index_cleanup = on);
        INSERT INTO logs (s) SELECT line(n) FROM generate_series(1, $rows) n;
        CREATE INDEX ON logs (id);
        CREATE INDEX logs_s ON logs USING gpustr (s) WITH (segment_pages = $segment_pages);
    } . q{
        CREATE FUNCTION answer(query text) RETURNS text LANGUAGE plpgsql STABLE AS $$
        DECLARE
            result text;
        BEGIN
            EXECUTE format('SELECT string_agg(q::text, '' '' ORDER BY q) FROM (%s) q', query) INTO result;
            RETURN coalesce(result, '');
        END $$;
        CREATE FUNCTION stock_answer(query text) RETURNS text LANGUAGE sql STABLE
            SET gpustr.enabled = off AS 'SELECT answer(query)';
        CREATE TABLE probes (query) AS VALUES
            ($$SELECT CASE WHEN s LIKE 'a%' THEN 1 WHEN s LIKE '%b_c%' THEN 2 END, count(*) FROM logs GROUP BY 1$$),
            ($$SELECT id, visits FROM logs WHERE s LIKE '%ab_c%'$$);
        CREATE FUNCTION compare() RETURNS boolean LANGUAGE plpgsql STABLE SET gpustr.force = on AS $$
        DECLARE
            query text;
        BEGIN
            FOR query IN TABLE probes LOOP
                IF answer(query) <> stock_answer(query) THEN
                    RAISE 'the index disagrees on %', query;
                END IF;
            END LOOP;
            RETURN true;
        END $$;
        VACUUM ANALYZE logs});
    return;
}

# The same, but logs_s has several columns, and beside it logs_old has format 1.  compare() asks both.
sub create_wide_logs
{
    my ($node, $rows, $segment_pages) = @_;

    create_logs($node, 0, $segment_pages);
    $node->safe_psql('postgres', q{
        DROP INDEX logs_s;
        ALTER TABLE logs ADD tag text GENERATED ALWAYS AS ('tag ' || nullif(id % 4, 0)) STORED,
                         ADD weight numeric(6, 1) GENERATED ALWAYS AS (CASE id % 97 WHEN 0 THEN 'NaN' ELSE id % 50 / 2.0 END) STORED,
                         ADD backwards text GENERATED ALWAYS AS (reverse(s)) STORED,
                         ADD message text GENERATED ALWAYS AS (left(s, 6) || repeat(' was served from the cache', 20)) STORED;
        CREATE INDEX logs_old ON logs USING gpustr (backwards);
        INSERT INTO probes VALUES
            ($$SELECT k, count(*), max(id) FROM logs WHERE s LIKE '%a_b%' GROUP BY k$$),
            ($$SELECT tag, sum(weight) FROM logs WHERE s ~ '^[0-7]' AND id BETWEEN 100 AND 4100 GROUP BY tag$$),
            ($$SELECT id, k FROM logs WHERE s LIKE '%c_d%' ORDER BY id DESC LIMIT 20$$),
            ($$SELECT count(*) FROM logs WHERE tag LIKE '%1'$$),
            ($$SELECT count(*) FROM logs WHERE backwards LIKE '%a_b%'$$),
            ($$SELECT md5(backwards), count(*) FROM logs WHERE backwards LIKE 'ab%' GROUP BY backwards$$)});

    # An empty index of format 1 is a metapage that ends with the spare area.
    my $file = index_file($node, 'logs_old');
    $node->stop;
    run_log([ 'pg_checksums', '--disable', $node->data_dir ]);
    rewrite_page($file, 0, sub {
        substr($_[0], 12, 2) = pack 'S', 48;
        substr($_[0], 28, 8124) = pack 'L5 x8104', 1, $segment_pages, 0, 0, 0xFFFFFFFF;
        mend_checksums($_[0]) });
    $node->start;
    $node->safe_psql('postgres', qq{
        INSERT INTO logs (k, s) SELECT n % 3, line(n) FROM generate_series(1, $rows) n;
        CREATE INDEX logs_s ON logs USING gpustr (id, s, k, tag, weight) WITH (segment_pages = $segment_pages);
        VACUUM ANALYZE logs});
    return;
}

sub index_file
{
    my ($node, $index) = @_;

    return $node->data_dir . '/' . $node->safe_psql('postgres', "SELECT pg_relation_filepath('$index')");
}

# Lets a function change a page of a file, whose server is stopped.
sub rewrite_page
{
    my ($file, $block, $change) = @_;

    open my $handle, '+<:raw', $file or die $!;
    seek $handle, $block * 8192, 0;
    read $handle, my $page, 8192;
    $change->($page);
    seek $handle, $block * 8192, 0;
    print $handle $page;
    close $handle or die $!;
    return;
}

# Adds logs_coded to the wide table, on a column that compresses well, with segments that are large
# enough to be coded.  Adding that column only now would rewrite the table, and logs_old in format 2.
sub add_coded_index
{
    my ($node) = @_;

    $node->safe_psql('postgres', q{
        CREATE INDEX logs_coded ON logs USING gpustr (message, k) WITH (segment_pages = 32);
        INSERT INTO probes VALUES
            ($$SELECT id FROM logs WHERE message LIKE '%ab was%'$$),
            ($$SELECT k, count(*) FROM logs WHERE message ~ '^[0-3].*cache$' GROUP BY k$$);
        VACUUM ANALYZE logs});
    die 'the index is not coded'
      if $node->safe_psql('postgres', "SELECT pg_relation_size('logs_coded') > sum(length(message)) * 0.7 FROM logs") ne 'f';
    return;
}

my @crc_table = map { my $crc = $_; $crc = $crc >> 1 ^ ($crc & 1) * 0x82F63B78 for 1 .. 8; $crc } 0 .. 255;

sub extend_crc
{
    my ($crc, $bytes) = @_;

    $crc = $crc_table[ ($crc ^ $_) & 255 ] ^ $crc >> 8 for unpack 'C*', $bytes;
    return $crc;
}

# Makes the checksums in a page's stamp agree with its contents.
sub mend_checksums
{
    my ($lower, $upper) = unpack 'x12 S S', $_[0];
    my $body = extend_crc(0xFFFFFFFF, substr $_[0], 24, $lower - 24);

    substr($_[0], 8184) = pack 'L L', $body, extend_crc($body ^ $lower, substr $_[0], $upper, 8184 - $upper);
    return;
}

sub on_engine
{
    my ($node, $engine, $sql) = @_;

    return $node->safe_psql('postgres', "SET gpustr.engine = $engine; SET gpustr.force = on; $sql");
}

sub gpu_rows
{
    return $_[0]->safe_psql('postgres', "SELECT rows FROM gpustr_stats WHERE engine = 'gpu'");
}

# Waits for a running server other than this one.
sub server_pid
{
    my ($node, $other_than) = (@_, 0);
    my $running = "FROM gpustr_devices WHERE state = 'running' AND server_pid <> $other_than";

    $node->poll_query_until('postgres', "SELECT count(*) = 1 $running") or die 'no GPU server';
    return $node->safe_psql('postgres', "SELECT server_pid $running");
}

# Runs scripts from test/pgbench in the background.  The function that this returns waits for
# them, and gives their error output.
sub start_pgbench
{
    my ($node, $options, @scripts) = @_;
    my $folder = __FILE__ =~ s{t/Gpustr\.pm$}{pgbench}r;
    my ($output, $errors) = ('', '');
    my $run = IPC::Run::start(
        ['pgbench', '--no-vacuum', '--random-seed=1', @$options,
         (map { "--file=$folder/$_" } @scripts), $node->connstr('postgres')],
        '>', \$output, '2>', \$errors);

    return sub {
        $run->finish;
        $errors =~ s/^pgbench: setting random seed.*\n//;
        return $output =~ /actually processed: [1-9]/ ? $errors : "nothing ran: $errors";
    };
}

# Copies the library and the server to a folder of their own, and returns that.
sub relocate
{
    my $folder = PostgreSQL::Test::Utils::tempdir_short();
    my ($libraries) = run_command([ 'pg_config', '--pkglibdir' ]);

    system_or_bail('cp', "$libraries/gpustr.so", "$libraries/gpustr-server", $folder);
    return $folder;
}

# Whether a function returns true within 20 seconds.
sub eventually
{
    my $condition = shift;

    $condition->() ? return 1 : sleep 0.05 for 1 .. 400;
    return 0;
}

sub scaled
{
    return $_[0] * ($ENV{TEST_SCALE} || 1);
}

1;
