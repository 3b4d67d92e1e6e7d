# Which form of a coded column the GPU keeps or is sent, and how much of it the CPU reads.
use strict;
use warnings;
use Gpustr;
use Test::More;

my $node = new_node('main', 'max_parallel_workers_per_gather = 0');

sub ask { return $node->safe_psql('postgres', shift) }
sub set_memory { ask("ALTER SYSTEM SET gpustr.gpu_memory = '$_[0]'"); $node->restart; server_pid($node); return }
sub resident { return ask("SELECT bytes FROM gpustr_residency('logs_s')") }

sub agrees
{
    my ($engine, $query, $name) = @_;

    return is(on_engine($node, $engine, $query), ask("SET gpustr.enabled = off; $query"), $name);
}

sub create_table
{
    my ($name, $rows, $padding) = @_;

    ask(qq{
        CREATE TABLE $name AS
        SELECT id, 'request ' || left(md5(id::text), 12) || repeat(' was served from the cache', $padding + id % 3) AS s
        FROM generate_series(1, $rows) id;
        CREATE INDEX ${name}_s ON $name USING gpustr (id, s) WITH (segment_pages = 250);
        VACUUM ANALYZE $name});
    return;
}

create_table('logs', 80000, 7);
my $text = ask('SELECT sum(length(s) + 1) FROM logs');
my $count = "SELECT count(*) FROM logs WHERE s LIKE '%a_b%'";
my $panel = "SELECT id % 3, count(s) FROM logs WHERE s LIKE '%a_b%' GROUP BY 1 ORDER BY 1";
my $strings = "SELECT s, max(id) FROM logs WHERE s LIKE '%abc1%' GROUP BY s ORDER BY s";
my $verified = "s LIKE ANY ('{" . join(',', map { "%request $_%a_c%" } 10 .. 50) . "}')";
my $rare = "s LIKE '%" . ask('SELECT left(md5(54321::text), 12)') . "%'";

set_memory('2GB');
agrees('gpu', "$count; $panel", 'a search and a panel run on codes');
cmp_ok(resident(), '<', $text / 4, 'which are all that the GPU keeps');
agrees('gpu', $strings, 'a panel can group by the strings');
cmp_ok(resident(), '>', $text, 'from a decoded copy');

my $slow = "SELECT count(*) FROM logs WHERE $verified; SELECT max(id) FROM logs WHERE $verified";
set_memory('2GB');
agrees('gpu', $slow, 'a program that is slow on codes');
cmp_ok(resident(), '>', $text, 'gets a decoded copy if there is ample room');
set_memory('128MB');
agrees('gpu', $slow, 'and otherwise');
ok(resident() > 0 && resident() < $text / 4, 'runs on the codes');

# So little memory leaves none for segments.
set_memory('48MB');
ask('ALTER INDEX logs_s SET (segment_pages = 100); REINDEX INDEX logs_s');
for my $case ([ gpu => $count ], [ gpu => $panel ], [ gpu => $strings ], [ auto => $count ])
{
    my $rows = gpu_rows($node);

    agrees(@$case, "segments that are not resident, under $case->[0]");
    is(gpu_rows($node) - $rows, 80000, 'are sent to the GPU');
}
is(resident(), 0, 'and do not stay');

ask('ALTER INDEX logs_s RESET (segment_pages); REINDEX INDEX logs_s');
sub pages_read
{
    my $fetched = "SELECT pg_stat_get_xact_blocks_fetched('logs_s'::regclass)";

    return on_engine($node, 'cpu', "BEGIN; $_[0] \\g /dev/null\n$fetched; COMMIT");
}
for my $query ('SELECT id FROM logs WHERE %s', 'SELECT max(id) FROM logs WHERE %s')
{
    agrees('cpu', sprintf($query, $rare), 'a rare word is found');
    cmp_ok(pages_read(sprintf $query, $rare), '<', 0.7 * pages_read(sprintf $query, "s LIKE '%a_b%'"),
           'and the pages that lack it are not read');
}
done_testing();
