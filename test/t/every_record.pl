# A crash leaves the index as it was after some WAL record.  This stops a standby after each of
# them, through inserts, sealing, tombstones, freezing and compaction in both formats, and promotes a
# copy now and then.
use strict;
use warnings;
use Gpustr;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('primary', 'wal_keep_size = 1GB');
create_wide_logs($node, 150, 2);
$node->backup('base');

# A standby that stops while VACUUM truncates would keep the table locked.
my $start = $node->lsn('insert');
$node->safe_psql('postgres', q{
    INSERT INTO logs (s) SELECT repeat('ab-c', 1000) FROM generate_series(1, 9);
    INSERT INTO logs (s) VALUES ('ab+c');
    DELETE FROM logs WHERE id % 2 = 0;
    VACUUM (TRUNCATE OFF) logs;
    INSERT INTO logs (s) VALUES ('ab*c');
    DELETE FROM logs WHERE id > 150 AND length(s) > 9;
    VACUUM (TRUNCATE OFF) logs;
    INSERT INTO logs (s) VALUES ('ab/c');
    CHECKPOINT});
my ($dump) = run_command(['pg_waldump', '--rmgr=Generic', '--rmgr=XLOG', "--start=$start",
                          '--end=' . $node->lsn('flush'), '--path=' . $node->data_dir . '/pg_wal']);
my @records = $dump =~ /lsn: (\S+),.*desc: (?:Generic|FPI) /g;
cmp_ok(scalar @records, '>', 20, 'the writes took many records');

sub replay_to
{
    my ($standby, $lsn) = @_;

    $standby->append_conf('postgresql.conf', "recovery_target_lsn = '$lsn'");
    $standby->start;
    $standby->poll_query_until('postgres', "SELECT pg_get_wal_replay_pause_state() = 'paused'")
      or die "replay did not reach $lsn";
    return;
}

sub new_standby
{
    my $standby = PostgreSQL::Test::Cluster->new(shift);

    $standby->init_from_backup($node, 'base', has_streaming => 1);
    return $standby;
}

my $sound = "SELECT compare(), least(gpustr_check('logs_s'), gpustr_check('logs_old')) >= count(*) FROM logs";
my $standby = new_standby('standby');
for my $i (0 .. $#records)
{
    replay_to($standby, $records[$i]);
    is(on_engine($standby, 'cpu', $sound), 't|t', "after record $i");
    $standby->stop('immediate');
    next if $i % 7 != 1;

    my $survivor = new_standby("survivor$i");
    replay_to($survivor, $records[$i]);
    $survivor->promote;
    is(on_engine($survivor, 'gpu', "INSERT INTO logs (s) SELECT line(n) FROM generate_series(1, 300) n;
                                    DELETE FROM logs WHERE id % 3 = 0; VACUUM logs; $sound"),
       't|t', 'and writing goes on from there');
    $survivor->teardown_node;
    $survivor->clean_node;
}
done_testing();
