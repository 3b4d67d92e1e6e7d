# A damaged page gives an error that names the index, and never a crash or a wrong row.
use strict;
use warnings;
use File::Copy;
use Gpustr;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('main');
create_wide_logs($node, 300, 4);
$node->safe_psql('postgres', 'DELETE FROM logs WHERE id % 20 = 0; VACUUM logs;
                              INSERT INTO logs (s) SELECT line(n) FROM generate_series(1, 100) n');
my %subjects = (logs_s => 's', logs_old => 'backwards');
my %files = map { $_ => index_file($node, $_) } keys %subjects;
my %counts = map { $_ => "SELECT count(*) FROM logs WHERE $subjects{$_} LIKE '%a_b%'" } keys %subjects;
my $expected = $node->safe_psql('postgres', "SET gpustr.enabled = off; $counts{logs_s}");
$node->stop;
copy($_, "$_.sound") or die $! for values %files;

# The blocks of a file, by the kind in their stamps.
sub blocks_by_kind
{
    my $bytes = slurp_file(shift);
    my @names = (undef, 'metapage', 'header', 'tombstones', 'rows', 'chunks');
    my %blocks;

    for my $block (0 .. length($bytes) / 8192 - 1)
    {
        my $name = $names[ unpack 'L', substr $bytes, $block * 8192 + 8168, 4 ];

        push @{ $blocks{$name} }, $block if $name;
    }
    return \%blocks;
}

my %blocks = map { $_ => blocks_by_kind($files{$_}) } keys %files;
my %faults = (
    'a flipped bit' => sub { substr($_[0], 32, 1) ^= "\x04" },
    'a wrong pd_upper' => sub { substr($_[0], 14, 1) ^= "\x06" },
    'a changed stamp' => sub { substr($_[0], 8160, 1) ^= "\x01" },
    'zeros' => sub { $_[0] = "\0" x 8192 },
    'noise' => sub { $_[0] = pack 'C*', map { rand 256 } 1 .. 8192 });

# Damages the first or last page of a kind in each index that has one, and returns their names.
sub damage
{
    my ($kind, $which, $fault) = @_;
    my @indexes = grep { $blocks{$_}{$kind} } sort keys %files;

    copy("$_.sound", $_) or die $! for values %files;
    rewrite_page($files{$_}, $blocks{$_}{$kind}[$which], $fault) for @indexes;
    return @indexes;
}

srand 1;
is(join(' ', sort keys %{ $blocks{logs_s} }), 'chunks header metapage rows tombstones', 'there is every kind of page');
for my $place ([ metapage => 0 ], [ header => 0 ], [ tombstones => 0 ], [ chunks => 1 ], [ rows => 0 ], [ rows => -1 ])
{
    for my $what (sort keys %faults)
    {
        my @indexes = damage(@$place, $faults{$what});

        $node->start;
        for my $index (@indexes)
        {
            my (undef, $rows, $errors) = $node->psql('postgres', "SET gpustr.force = on; $counts{$index};
                SELECT gpustr_check('$index'); SET enable_indexscan = off; SET enable_seqscan = off; $counts{$index}",
                on_error_stop => 0);
            is($rows . (() = $errors =~ /REINDEX/g) . (() = $errors =~ /index "$index"/g), '33', "$what in @$place of $index")
              or diag $errors;
        }
        $node->stop;
    }
}

damage(chunks => 1, $faults{'a flipped bit'});
$node->start;
like(($node->psql('postgres', "SELECT gpustr_prewarm('logs_s')"))[2], qr/index "logs_s"/,
     'a damaged segment is not loaded');
is(on_engine($node, 'gpu', "REINDEX INDEX logs_s; $counts{logs_s}"), $expected, 'REINDEX mends it');

$node->safe_psql('postgres', q{
    UPDATE pg_index SET indisready = false WHERE indexrelid = 'logs_s'::regclass;
    INSERT INTO logs (s) VALUES ('not indexed')});
like(($node->psql('postgres', "SELECT gpustr_check('logs_s')"))[2], qr/has a row that the index lacks/,
     'the check notices a missing entry');

# Damage that comes with right checksums, as from a bug, can change an answer.  It must not crash.
my @tables = map { "t$_" } 1 .. scaled(150);
$node->safe_psql('postgres', join '', map {
    "CREATE TABLE $_ AS SELECT id, left(s, 9) AS s, tag, weight FROM logs LIMIT 200;
     CREATE INDEX ${_}_all ON $_ USING gpustr (id, s, tag, weight) WITH (segment_pages = 2);
     DELETE FROM $_ WHERE id = 7; VACUUM (INDEX_CLEANUP ON) $_; INSERT INTO $_ TABLE $_;" } @tables);
my @forged = split /\n/, $node->safe_psql('postgres', join '', map { "SELECT pg_relation_filepath('${_}_all');" } @tables);
$node->stop;
for my $file (map { $node->data_dir . "/$_" } @forged)
{
    my $blocks = blocks_by_kind($file);
    my $kind = qw(metapage header header header chunks chunks rows)[ rand 7 ];

    rewrite_page($file, $blocks->{$kind}[ rand @{ $blocks->{$kind} } ], sub {
        my ($lower, $upper) = unpack 'x12 S S', $_[0];
        my @places = (24 .. $lower - 1, $kind eq 'rows' ? ($upper .. 8151, (8176 .. 8183) x 200) : ());

        # A larger count of blocks or limit on them would only make the file grow.
        @places = grep { $_ < 32 || $_ >= 36 && $_ < 48 || $_ >= 56 && $_ < 72 } @places if $kind eq 'metapage';
        substr($_[0], $places[ rand @places ], 1) = chr((0, 1, 255, int rand 256)[ rand 4 ]) for 1 .. 3;
        mend_checksums($_[0]) });
}
$node->start;
my (undef, $output, $errors) = $node->psql('postgres', join('', 'SET gpustr.force = on;', map { my $table = $_; (map {
    "SET gpustr.engine = $_; SELECT count(*) FROM $table WHERE s LIKE '%a%'; SELECT count(*) FROM $table WHERE tag LIKE '%1';
     SELECT tag, max(id), sum(weight) FROM $table WHERE s LIKE '%a%' GROUP BY tag;" } 'cpu', 'gpu'),
    "SELECT gpustr_prewarm('${table}_all'); SELECT gpustr_check('${table}_all');" } @tables) . "SELECT 'alive'",
    on_error_stop => 0);
like($output, qr/alive$/, 'forged pages crash nothing');
like($errors, qr/$_/, "and some are found out: $_") for 'not a valid segment header', 'a chunk that is not valid';
is($node->safe_psql('postgres', "SELECT failures FROM gpustr_stats WHERE engine = 'gpu'"), 0, 'nor upset the GPU server');

# The place in a file of a byte of each part of its first coded block.
sub places_in_codes
{
    my $bytes = slurp_file(shift);
    my ($first) = grep { index(substr($bytes, $_ * 8192, 8192), 'GSC1') >= 0 } 0 .. length($bytes) / 8192 - 1;
    my $start = index($bytes, 'GSC1', $first * 8192) % 8192 - 24;
    my ($ncodes, $spellings) = unpack 'x16 L x4 L', substr $bytes, $first * 8192 + 24 + $start, 32;
    my $codes = (32 + 16384 + $spellings + 256 + 127) & ~127;
    my $nmarks = int(($ncodes + 127) / 128);
    my %offsets = (header => 4, symbols => 32, spellings => 32 + 16384, codes => $codes + 900,
                   marks => $codes + 192 * $nmarks + 8, summaries => $codes + 196 * $nmarks + 9000);

    return map { my $at = $start + $offsets{$_}; $_ => [ $first + int($at / 8128), 24 + $at % 8128 ] } keys %offsets;
}

$node->safe_psql('postgres', q{
    CREATE TABLE coded AS SELECT id, id || repeat(' was served from the cache', 9) AS s FROM generate_series(1, 2000) id;
    CREATE INDEX coded_s ON coded USING gpustr (s, id); VACUUM ANALYZE coded});
my $coded = index_file($node, 'coded_s');
my @queries = ("SELECT count(*) FROM coded WHERE s LIKE '%7 was served from the cache%'",
               "SELECT max(id) FROM coded WHERE s LIKE '%7 was served from the cache%'");
my $searches = join '', map { my $engine = $_; map { "SET gpustr.engine = $engine; $_;" } @queries } 'cpu', 'gpu';
$node->stop;
copy($coded, "$coded.sound") or die $!;
my %places = places_in_codes($coded);
for my $part (sort keys %places)
{
    my ($block, $offset) = @{ $places{$part} };

    for my $is_forged (0, 1)
    {
        copy("$coded.sound", $coded) or die $!;
        rewrite_page($coded, $block, sub {
            my $length = $part eq 'summaries' ? 8152 - $offset : 1;

            substr($_[0], $offset, $length) ^= "\x01" x $length;
            mend_checksums($_[0]) if $is_forged });
        $node->start;
        (undef, $output, $errors) = $node->psql('postgres', "SET gpustr.force = on; $searches SELECT 'alive'",
                                                on_error_stop => 0);
        if ($is_forged)
        {
            like($output, qr/alive$/, "forged $part crash nothing");
        }
        else
        {
            is($output . (() = $errors =~ /index "coded_s"/g), 'alive4', "damaged $part give no rows") or diag $errors;
        }
        like(($node->psql('postgres', "SELECT gpustr_check('coded_s')"))[2], qr/index "coded_s"/, 'and the check finds them');
        $node->stop;
    }
}
done_testing();
