# A full segment loads, frozen or not, whatever its size and however text and TIDs divide its pages.
use strict;
use warnings;
use Gpustr;
use Test::More;

my $node = new_node('main', 'max_parallel_workers_per_gather = 0', 'gpustr.engine = gpu', 'gpustr.force = on');

# The buffer that segments load through is mapped in whole pages of 4 kB, which hides a small overrun.
# These are the sizes at which the text, padding and marks of a segment leave it the least to spare.
sub spare_bytes
{
    my $text = 8128 * shift;

    return -(256 * int(($text + 4096 + 255) / 256) + 4 * (int(($text + 255) / 256) + 1)) % 4096;
}
my @tight = (sort { spare_bytes($a) <=> spare_bytes($b) || $a <=> $b } 2 .. 500)[ 0 .. 5 ];

for my $length (9, 1500, 30000)
{
    my $rows = int(4.2e6 / ($length + 7));
    my @sizes = (2 .. 9, 260, @tight);

    $node->safe_psql('postgres', "DROP TABLE IF EXISTS t; CREATE UNLOGGED TABLE t AS
                                  SELECT rpad(n::text, $length - n % 3, 'a') AS s FROM generate_series(1, $rows) n");
    my $loads = "SELECT gpustr_prewarm('t_s') > 0;
                 SELECT resident_entries FROM gpustr_residency('t_s');
                 SELECT count(*) FROM t WHERE s LIKE '%a%';";
    is($node->safe_psql('postgres', join '', map {
           "CREATE INDEX t_s ON t USING gpustr (s) WITH (segment_pages = $_); $loads
            BEGIN; CREATE TEMP TABLE saved ON COMMIT DROP AS TABLE t; TRUNCATE t; INSERT INTO t TABLE saved; COMMIT; $loads
            DROP INDEX t_s;" } @sizes),
       join("\n", ("t\n$rows\n$rows") x (2 * @sizes)), "values of $length bytes, in segments of @sizes pages");
}
done_testing();
