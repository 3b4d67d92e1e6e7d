# A damaged page gives an error that names the index, and never a crash or a wrong row.
use strict;
use warnings;
use File::Copy;
use Gpustr;
use Test::More;

my $node = new_node('main');
create_logs($node, 300, 4);
$node->safe_psql('postgres', 'DELETE FROM logs WHERE id % 20 = 0; VACUUM logs');
my $file = $node->data_dir . '/' . $node->safe_psql('postgres', "SELECT pg_relation_filepath('logs_s')");
my $count = "SELECT count(*) FROM logs WHERE s LIKE '%a_b%'";
my $expected = $node->safe_psql('postgres', "SELECT stock_answer(\$\$$count\$\$)") =~ s/[()]//gr;
$node->stop;
copy($file, "$file.sound") or die $!;

my %blocks = (metapage => 0, header => 1, tombstones => 2, 'data page' => 4, 'last page' => (-s $file) / 8192 - 1);
my %faults = (
    'a flipped bit' => sub { substr($_[0], 30, 1) ^= "\x04" },
    'a wrong pd_upper' => sub { substr($_[0], 14, 1) ^= "\x06" },
    'a changed stamp' => sub { substr($_[0], 8160, 1) ^= "\x01" },
    'zeros' => sub { $_[0] = "\0" x 8192 },
    'noise' => sub { $_[0] = pack 'C*', map { rand 256 } 1 .. 8192 });

sub damage
{
    my ($block, $fault) = @_;

    copy("$file.sound", $file) or die $!;
    open my $handle, '+<:raw', $file or die $!;
    seek $handle, $block * 8192, 0;
    read $handle, my $page, 8192;
    $fault->($page);
    seek $handle, $block * 8192, 0;
    print $handle $page;
    close $handle or die $!;
    return;
}

srand 1;
for my $where (sort keys %blocks)
{
    for my $what (sort keys %faults)
    {
        damage($blocks{$where}, $faults{$what});
        $node->start;
        my (undef, $rows, $errors) = $node->psql('postgres', "SET gpustr.force = on; $count;
            SELECT gpustr_check('logs_s'); SET enable_indexscan = off; SET enable_seqscan = off; $count",
            on_error_stop => 0);
        is($rows . (() = $errors =~ /REINDEX/g) . (() = $errors =~ /index "logs_s"/g), '33', "$what in the $where")
          or diag $errors;
        $node->stop;
    }
}

damage($blocks{'data page'}, $faults{'a flipped bit'});
$node->start;
like(($node->psql('postgres', "SELECT gpustr_prewarm('logs_s')"))[2], qr/index "logs_s"/,
     'a damaged segment is not loaded');
is(on_engine($node, 'gpu', "REINDEX INDEX logs_s; $count"), $expected, 'REINDEX mends it');

$node->safe_psql('postgres', q{
    UPDATE pg_index SET indisready = false WHERE indexrelid = 'logs_s'::regclass;
    INSERT INTO logs (s) VALUES ('not indexed')});
like(($node->psql('postgres', "SELECT gpustr_check('logs_s')"))[2], qr/has a row that the index lacks/,
     'the check notices a missing entry');
done_testing();
