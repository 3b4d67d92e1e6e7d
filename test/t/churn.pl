# Indexes of both formats, and one with coded text, agree with the heap under random concurrent writes,
# and VACUUM with its freezing: on the primary, on a standby during replay, and after crashes in
# the middle of it.
use strict;
use warnings;
use Gpustr;
use PostgreSQL::Test::Utils;
use Test::More;

# An automatic ANALYZE of any table has a snapshot, which would hold dead entries back.
my $node = new_node('primary', 'wal_consistency_checking = generic', 'wal_keep_size = 4GB', 'autovacuum = off');
create_wide_logs($node, 4000, 8);
add_coded_index($node);
$node->safe_psql('postgres', q{
    CREATE UNLOGGED TABLE fleeting AS SELECT s FROM logs;
    CREATE INDEX ON fleeting USING gpustr (s)});

$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->append_conf('postgresql.conf', 'max_standby_streaming_delay = -1');
$standby->start;

sub start_writes
{
    my $time = '--time=' . shift;

    return (start_pgbench($node, ['--client=3', '--rate=300', $time], 'write.sql'),
            start_pgbench($node, [$time], 'vacuum.sql'));
}

my $seconds = scaled(6);
my @reading = map { start_pgbench($_, ['--client=2', "--time=$seconds", '--define=is_standby=' .
                                       ($_ == $standby ? 1 : 0)], 'compare.sql') } $node, $standby;
is($_->(), '', 'the writers and VACUUM ran') for start_writes($seconds);
is($reading[0]->(), '', 'the primary agreed throughout');
is($reading[1]->(), '', 'and so did the standby');
cmp_ok(gpu_rows($_), '>', 0, 'the GPU took part on ' . $_->name) for $node, $standby;

# With no reader left to hold dead entries back, rewriting every row again and again takes little more
# room.  Each round would otherwise add a third or more.
my @sizes = map {
    [ split /\|/, $node->safe_psql('postgres', "UPDATE logs SET s = reverse(s); VACUUM logs;
                                               SELECT pg_relation_size('logs_s'), pg_relation_size('logs_old')") ]
} 1 .. 6;
cmp_ok($sizes[-1][$_], '<=', 1.5 * $sizes[1][$_], 'format ' . (2 - $_) . ' reused the space of dead entries') for 0, 1;
is(unpack('x28 L', slurp_file(index_file($node, 'logs_old'))), 1, 'and the old index still has format 1');
$node->wait_for_catchup($standby);
$standby->promote;
is(on_engine($standby, 'gpu', "INSERT INTO logs (s) VALUES ('ab-c'); SELECT compare()"), 't',
   'the promoted standby goes on');
$standby->stop;

for my $crash (1 .. scaled(2))
{
    my @writing = start_writes(60);

    select undef, undef, undef, 0.7 + rand;
    $node->stop('immediate');
    $_->() for @writing;
    $node->start;
    is(on_engine($node, 'gpu', "VACUUM logs; SELECT compare(), gpustr_check('logs_s') = count(*),
                                                    gpustr_check('logs_old') = count(*),
                                                    gpustr_check('logs_coded') = count(*) FROM logs"),
       't|t|t|t', "crash $crash lost nothing");
}
is(on_engine($node, 'gpu', "INSERT INTO fleeting VALUES ('a'); SELECT count(*) FROM fleeting WHERE s ~ 'a'"),
   1, 'an unlogged index starts afresh');
done_testing();
