# Compares translated patterns, run by the stock ~, with a real library.  scripts/test runs it on
# its own cluster.  TEST_SCALE=8 takes every real rule, and 100 all of Unicode's ranges.
#
#     compare.pl java|pcre|re2 DATA_DIR ORACLE_COMMAND...
use strict;
use warnings;
use Encode qw(encode_utf8 decode_utf8);
use File::Basename;
use IPC::Run 'run';
use List::Util qw(min uniq);
use Test::More;
use Unicode::UCD qw(prop_invmap prop_values prop_value_aliases);
use lib dirname($0);
use Patterns;
use Samples;

my ($library, $data, @oracle) = @ARGV;
my $scale = $ENV{TEST_SCALE} || 1;

# Left to itself, psql would fall back to the machine's default server.
die "PGHOST must be the folder of a running cluster that scripts/test made\n"
  unless ($ENV{PGHOST} // '') =~ m{^/[^,]*/gpustr\.\w+\z} && -e "$ENV{PGHOST}/data/postmaster.pid";
delete @ENV{qw(PGHOSTADDR PGSERVICE)};

sub hex_of { return unpack 'H*', encode_utf8(shift); }

sub shown { return '"' . (shift =~ s/([^ -~])/sprintf '<%X>', ord $1/ger) . '"'; }

sub lines_from
{
    my ($input, @command) = @_;

    run(\@command, \$input, \my $output) or die "@command failed";
    return $output =~ /^(.*)\n/mg;
}

sub sql { return lines_from(shift, qw(psql -XAtq -v ON_ERROR_STOP=1 -h), $ENV{PGHOST}); }

# What the library reads before each pattern.
our $options = '';

# A trial is [patterns, subjects].  This returns the library's version, and an answer for each pattern.
sub ask_library
{
    my @requests = map {
        ("C\n", (map { 'S' . hex_of($_) . "\n" } @{ $_->[1] }), (map { 'P' . hex_of($options . $_) . "\n" } @{ $_->[0] }))
    } @_;

    return lines_from(join('', @requests), @oracle);
}

# U+1E030 became a letter in Unicode 15.0, and U+1C89 in 16.0.
my ($version, $newer_letters) = ask_library([ ['\pL'], [ "\x{1E030}", "\x{1C89}" ] ]);
my $dialect = $library eq 'java' && $version < 19 ? 'java17' : $library;
my $has_our_syntax = $library ne 'pcre' || $version == 1042;
my $has_our_unicode = $newer_letters eq ($dialect eq 'java' || $dialect eq 're2' ? '10' : '00');
my @collations = sql(q{SELECT quote_ident(collname) FROM pg_collation
                       WHERE collname IN ('default', 'C', 'tr-x-icu', 'pg_unicode_fast') ORDER BY 1});

sub load_trials
{
    my $script = 'CREATE TEMP TABLE patterns (id serial, trial integer, hex text);
                  CREATE TEMP TABLE subjects (LIKE patterns INCLUDING DEFAULTS);';

    for my $part (0, 1)
    {
        $script .= sprintf "COPY %s (trial, hex) FROM STDIN;\n", $part ? 'subjects' : 'patterns';
        for my $trial (0 .. $#_)
        {
            $script .= "$trial\t" . hex_of($_) . "\n" for @{ $_[$trial][$part] };
        }
        $script .= "\\.\n";
    }
    return $script . qq{
        CREATE TEMP TABLE rules AS SELECT id, trial, t.* FROM patterns,
            gpustr_try_translate(convert_from(decode(hex, 'hex'), 'UTF8'), '$dialect') t;
        CREATE TEMP TABLE texts AS SELECT id, trial, convert_from(decode(hex, 'hex'), 'UTF8') AS s FROM subjects;
        CREATE INDEX ON texts (trial, id);
        ANALYZE rules, texts;};
}

# The patterns take turns at the collations.
sub ask_postgres
{
    my $test = join ' ', map { "WHEN $_ THEN s ~ regex COLLATE $collations[$_]" } 0 .. $#collations;

    return sql(load_trials(@_) . qq{
        SET gpustr.enabled = off;
        SELECT coalesce(error_code || ' ' || error,
                        (SELECT string_agg((CASE r.id % ${\ scalar @collations} $test END)::integer::text, '' ORDER BY t.id)
                         FROM texts t WHERE t.trial = r.trial))
        FROM rules r ORDER BY id;});
}

# Tests that no answer differs, and returns counts of what was tried.
sub compare
{
    my ($title, @trials) = @_;
    my (undef, @expected) = ask_library(@trials);
    my @found = ask_postgres(@trials);
    my %count = map { $_ => 0 } qw(patterns invalid translated telling pairs hits);
    my (@wrong, @lenient, %causes);

    for my $trial (@trials)
    {
        for my $pattern (@{ $trial->[0] })
        {
            my ($theirs, $ours) = (shift @expected, shift @found);
            my ($code, $cause) = $ours =~ /^(\w{5}) (.*?)(?: at position \d+)?$/;

            $count{patterns}++;
            if ($theirs eq 'invalid')
            {
                $count{invalid}++;
                push @lenient, shown($pattern) unless $code;
            }
            elsif ($code)
            {
                $causes{$cause}++;
                push @wrong, shown($pattern) . " is valid, but: $ours" if $code eq '2201B';
            }
            else
            {
                my ($differs) = grep { substr($theirs, $_, 1) eq 1 - substr($ours, $_, 1) }
                  $theirs eq $ours ? () : 0 .. length($theirs) - 1;

                $count{translated}++;
                $count{telling}++ if $theirs =~ /0/ && $theirs =~ /1/;
                $count{pairs} += $theirs =~ tr/01//;
                $count{hits} += $theirs =~ tr/1//;
                push @wrong, sprintf '%s on %s should give %s', shown($pattern), shown($trial->[1][$differs]),
                  substr($theirs, $differs, 1) if defined $differs;
            }
        }
    }
    is(scalar @wrong, 0, "$dialect, $title: " . join ', ', map { "$count{$_} $_" } sort keys %count);
    diag(substr $_, 0, 400) for (sort { length $a <=> length $b } @wrong)[ 0 .. min($#wrong, 19) ];
    print "  invalid, but translated: $_\n" for @lenient;
    $count{lenient} = @lenient;
    print "  $causes{$_} refused: $_\n" for sort keys %causes;
    return \%count;
}

sub random_trial
{
    my ($pattern) = @_;
    my @noise = map { join '', map { random_letter() } 1 .. rand 6 } 1 .. 15;

    return [ [$pattern], [ uniq samples_of($pattern, 30), @noise ] ];
}

sub test_random_patterns
{
    # These two optimizations of PCRE2 10.42 change some answers, such as that of .+\R on "a\rb".
    local $options = $library eq 'pcre' ? '(*NO_AUTO_POSSESS)(*NO_START_OPT)' : '';

    my @trials = map { random_trial(random_pattern($library)) } 1 .. 600 * $scale;
    my $count = compare('random patterns', @trials);

    cmp_ok($count->{telling}, '>', $count->{patterns} / 3, 'many matched some strings and not others');
    test_join('a list of them', [ [ map { $_->[0][0] } @trials[ 0 .. 99 ] ], [ map { $_->[1][0] } @trials[ 0 .. 39 ] ] ]);
    $count = compare('scraps of syntax', map { random_trial(random_soup($library)) } 1 .. 500 * $scale);

    # A few have a plain meaning all the same, such as (?<name>...), which later releases of RE2 take.
    cmp_ok($count->{lenient}, '<=', $count->{invalid} / 100, 'what the library rejects is refused');
    return;
}

# Whether to keep one of the things of which TEST_SCALE=100 takes all.
sub is_drawn { return rand() < sqrt($scale / 100); }

sub test_unicode
{
    my @edges = uniq map { ($_ - 1, $_) } map { @{ (prop_invmap($_))[0] } } qw(gc scx blk age Alpha Lower);
    my @chars = map { chr } grep { $_ > 0 && $_ <= 0x10ffff && ($_ < 0xd800 || $_ > 0xdfff) && is_drawn() }
      @edges, 1 .. 0x250, 0x11f00 .. 0x11f5f, 0x1e030 .. 0x1e08f;

    # Unicode 14 or 15 changed the properties of these.
    push @chars, map { chr } 0xc04, 0xf82, 0xf83, 0x10fc, 0x1734, 0xa7f2, 0xab69, 0x11080, 0x11081, 0x11740,
      0x13440, 0x16fe2, 0x16fe3, 0x18d80;

    my @scripts = map { (prop_value_aliases('sc', $_))[1] } sort(prop_values('sc'));
    my @names = (sort(prop_values('gc')), map { $library eq 'java' ? "Is$_" : $_ } @scripts);

    push @names, qw(Any L& Xan Xwd Xsp sc:Greek scx=Han Cyrl lu) if $library eq 'pcre';
    push @names, qw(LD L1 all ASCII Alnum Alpha Blank Cntrl Digit Graph Lower Print Punct Space Upper XDigit
      InGreek InCJKUnifiedIdeographs blk=Latin-1Supplement InCombining_Diacritical_Marks sc=Hani gc=Lt),
      (map { "Is$_" } qw(Alphabetic Assigned Control Hex_Digit Ideographic Join_Control Letter Lowercase L
          Noncharacter_Code_Point Punctuation Titlecase Uppercase White_Space Word Alnum Blank Graph Print)),
      (map { "java$_" } qw(Alphabetic Defined Digit Ideographic ISOControl Letter LetterOrDigit LowerCase
          SpaceChar TitleCase UpperCase Whitespace)) if $library eq 'java';

    my @flags = ('', '(?i)', $library eq 'java' ? '(?U)' : ());
    my @sets = ((map { "\\p{$_}" } @names), qw(\w \s \d \h \v \b));
    my @patterns = grep { is_drawn() } map { my $set = $_; map { "$_$set" } @flags } @sets;

    push @patterns, map { "\\p{$_}" } $library ne 'java' ? qw(Mn Mc Han Common)
      : qw(Mn Mc IsHan IsCommon IsAlphabetic IsLowercase InAhom InTangutSupplement InEgyptianHieroglyphFormatControls);
    compare('properties', [ \@patterns, \@chars ]);

    my @cased = grep { lc ne $_ || uc ne $_ } map { chr } 1 .. 0xd7ff, 0xe000 .. 0x1ffff;
    my $ignore_case = $library eq 'java' ? '(?iu)' : '(?i)';

    @cased = grep { /[\x{130}\x{131}\x{17f}\x{212a}]/ || /[a-z]/i || is_drawn() } @cased;
    compare('cases', [ [ map { one_of("$ignore_case$_", "$ignore_case\[$_-$_]") } @cased ], \@cased ]);
    return;
}

# The last column of a file in COPY's format: up to $count values, from every $step lines.
sub values_in
{
    my ($file, $count, $step) = @_;
    my %escapes = (n => "\n", r => "\r", t => "\t", b => "\b", f => "\f", v => "\x0b");
    my @values;

    open my $in, '-|', 'gzip', '-dcfq', $file or die "gzip: $!";
    while (@values < $count && defined(my $line = <$in>))
    {
        push @values, decode_utf8($line =~ s/^.*\t|\n//gr) =~ s{\\(.)}{$escapes{$1} // $1}ger if $. % $step == 0;
    }
    close $in;
    return @values;
}

# The same pairs must come from gpustr's engine, when the rules are joined to the text.
sub test_join
{
    my ($title, $trial) = @_;
    my ($stock, $ours, $engine_rows) = sql(load_trials($trial) . q{
        SELECT sum(rows) AS before FROM gpustr_stats \gset
        SET gpustr.enabled = off;
        SELECT count(*), sum(r.id * t) FROM rules r, unnest(ARRAY(SELECT id FROM texts WHERE s ~ regex)) t;
        RESET gpustr.enabled;
        SET gpustr.force = on;
        SET gpustr.engine = cpu;
        SELECT count(*), sum(r.id * t.id) FROM texts t JOIN rules r ON s ~ regex;
        SELECT sum(rows) - :before FROM gpustr_stats;});

    ok($ours eq $stock && $engine_rows > 0, "$title joins as it does without gpustr");
    return;
}

sub test_rule_list
{
    my ($name) = @_;
    my @rules = values_in("$data/$name.copy", 1e9, 1);
    my @errors = sql(load_trials([ \@rules, [] ]) . "SELECT id || ': ' || error FROM rules WHERE regex IS NULL");

    cmp_ok(scalar @errors, '<=', 0.05 * @rules, sprintf '%d of the %d in %s translate', @rules - @errors, 0 + @rules, $name);
    print "  rule $_\n" for @errors;
    @rules = grep { rand() < $scale / 8 } @rules;

    my @logs = (glob("$data/logs/*.copy.gz"), glob("$data/{access,app}_log.copy.gz"));
    my @trials = map { [ [$_], [ samples_of($_, 12 * $scale) ] ] } @rules;
    my $count = compare("$name on strings made to match", @trials);

    cmp_ok($count->{telling}, '>', @rules / 2, 'most rules matched some strings and not others');
    compare("$name on the logs", [ \@rules, [ map { values_in($_, 30 * $scale, 20) } @logs ] ]);
    test_join($name, [ \@rules, [ map { @{ $_->[1] }[ 0 .. 3 ] } @trials ] ]);
    return;
}

srand($ENV{TEST_SEED} || 1);
SKIP:
{
    skip 'this is not PCRE2 10.42', 1 unless $has_our_syntax;
    test_random_patterns();
    skip 'the library has another version of Unicode', 1 unless $has_our_unicode;
    test_unicode();
}
SKIP:
{
    skip 'there is no ../shared/data', 1 unless -d $data || $library eq 'java';
    test_rule_list('re2_gitleaks') if $library eq 're2';
    test_rule_list($_) for $library eq 'pcre' ? qw(pcre_crs pcre_grok) : ();
}
done_testing();
