# An index takes the room that its rows need, and reuses all that VACUUM frees.
use strict;
use warnings;
use Gpustr;
use Test::More;

my $node = new_node('main', 'autovacuum = off', 'gpustr.force = on');

sub ask { return $node->safe_psql('postgres', shift) }
sub pages { return ask("SELECT pg_relation_size('$_[0]') / 8192") }

# This also fails if a block has two owners, or none.
sub is_sound
{
    my ($table, $what) = @_;

    return is(ask("SELECT gpustr_check('${table}_all') = count(*) FROM $table"), 't', $what);
}

ask('CREATE TABLE ring (n integer, s text, tag text); CREATE INDEX ring_all ON ring USING gpustr (s, tag, n)');
is(pages('ring_all'), 1, 'an empty index is one page');
ask("INSERT INTO ring VALUES (0, 'a', 'b')");
is(pages('ring_all'), 3, 'and one with a row is three');

# A log table that keeps its last five days.
ask('ALTER INDEX ring_all SET (segment_pages = 10); TRUNCATE ring');
my @sizes = map {
    ask("INSERT INTO ring SELECT $_, md5(i::text), 'tag ' || i % 5 FROM generate_series(1, 10000) i;
         DELETE FROM ring WHERE n <= $_ - 5; VACUUM ring");
    pages('ring_all')
} 1 .. 30;
cmp_ok($sizes[-1], '<=', 1.15 * $sizes[9], 'the room and the slots of old rows are reused');
is_sound('ring', 'and none is lost');

# Rows of 4 kB in the index, and of a few bytes in the table.
sub create_padded
{
    my ($table, $rows, $segment_pages) = @_;
    my $padding = 'x' x 4000;

    return ask("CREATE UNLOGGED TABLE $table AS SELECT n, '' AS s FROM generate_series(0, $rows - 1) n;
                CREATE INDEX ${table}_all ON $table USING gpustr ((s || '$padding')) WITH (segment_pages = $segment_pages)");
}

# With 16 entries in each segment but the first few, this leaves more free extents than the metapage can list.
create_padded('gaps', 19200, 2);
ask('DELETE FROM gaps WHERE n / 16 % 2 = 0; VACUUM gaps');
my $before = pages('gaps_all');
is_sound('gaps', 'the free list overflows');
ask('INSERT INTO gaps SELECT n, s FROM gaps LIMIT 780; VACUUM gaps') for 1 .. 3;
cmp_ok(pages('gaps_all'), '<=', $before + 4, 'and VACUUM finds what it forgot');
is_sound('gaps', 'all of it');

# As labels, a segment's 608 entries take one page.  So a full tail needs more of the free extents
# than its header can list.
create_padded('crumbs', 608 * 600, 300);
ask("DELETE FROM crumbs WHERE n / 608 % 2 = 0; VACUUM crumbs;
     INSERT INTO crumbs SELECT n, n FROM generate_series(1, 700) n");
is(ask("SELECT gpustr_check('crumbs_all', false)"), 608 * 300 + 700, 'a tail is made of single pages');
ask('VACUUM crumbs');
is(ask("SELECT gpustr_check('crumbs_all', false)"), 608 * 300 + 700, 'and so is a frozen segment');

# VACUUM is slowed down and cancelled, until that happens while it has pages that no header names.
sub has_unlisted_blocks
{
    ask('CHECKPOINT');
    return ask("SELECT get_byte(pg_read_binary_file(pg_relation_filepath('stopped_all'), 0, 8192), 224) > 0") eq 't';
}

ask("CREATE TABLE stopped (s text); CREATE INDEX stopped_all ON stopped USING gpustr ((repeat(s, 100))) WITH (segment_pages = 200);
     INSERT INTO stopped SELECT md5(n::text) FROM generate_series(1, 600) n");
for (my $timeout = 100; $timeout < 9000 && !has_unlisted_blocks(); $timeout *= 1.3)
{
    $node->psql('postgres', 'SET vacuum_cost_delay = 2; SET vacuum_cost_limit = 1; SET vacuum_cost_page_dirty = 1;
                             SET statement_timeout = ' . int($timeout) . '; VACUUM stopped');
}
ok(has_unlisted_blocks(), 'freezing is interrupted');
is_sound('stopped', 'which harms nothing');
ask('VACUUM stopped');
ok(!has_unlisted_blocks(), 'and the next VACUUM takes its pages back');
is_sound('stopped', 'all of them');
done_testing();
