# shellcheck shell=bash
# What demo, test and bench share: packages, the build, and a throwaway cluster.

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034
version=$(sed -n "s/^default_version = '\(.*\)'/\1/p" "$root/gpustr.control")

# The cluster speaks UTF-8, and the benchmark's reports are in it, whatever the user's locale.
export PYTHONUTF8=1 PYTHONIOENCODING=utf-8

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

install_packages() {
    local as_root=()

    command -v apt-get >/dev/null || die "please install what Debian calls: $*"
    ((EUID == 0)) || as_root=(sudo)
    say "installing missing packages: $*"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qqy \
        --no-install-recommends "$@" >/dev/null
}

# need COMMAND PACKAGE
need() {
    command -v "$1" >/dev/null || install_packages "$2"
}

# Sets PG_CONFIG, major, bindir, sharedir and pkglibdir.
find_postgres() {
    need cc build-essential
    if [[ -z ${PG_CONFIG:-} ]]; then
        need pg_config postgresql-common
        PG_CONFIG=$(command -v pg_config)
    fi
    if ! "$PG_CONFIG" --version >/dev/null 2>&1; then
        install_packages "postgresql-server-dev-$(/usr/share/postgresql-common/supported-versions | tail -1)"
    fi
    major=$("$PG_CONFIG" --version | grep -oE '[0-9]+' | head -1)
    ((major >= 15)) || die "gpustr needs PostgreSQL 15 or later, and $PG_CONFIG is of $major"
    [[ -e $("$PG_CONFIG" --includedir-server)/postgres.h ]] ||
        install_packages "postgresql-server-dev-$major"
    bindir=$("$PG_CONFIG" --bindir)
    [[ -x $bindir/initdb ]] || install_packages "postgresql-$major"
    sharedir=$("$PG_CONFIG" --sharedir)
    pkglibdir=$("$PG_CONFIG" --pkglibdir)
    export PG_CONFIG PATH=$bindir:$PATH
}

# Runs the Makefile out of tree, with a folder for each kind of server and of build.
build() {
    build_dir=$root/build/pg$major
    [[ $("$PG_CONFIG" --configure) != *--enable-cassert* ]] || build_dir+=-assert
    build_dir+=${SANITIZE:+-sanitized}
    mkdir -p "$build_dir"
    MAKEFLAGS='' make --no-print-directory -s -j"$(nproc)" -C "$build_dir" -f "$root/Makefile" "$@"
}

as_server_user() {
    if ((EUID == 0)); then
        (cd / && runuser -u nobody -- "$@")
    else
        "$@"
    fi
}

# PostgreSQL finds its files from where its programs lie, so a copy of those, with links to the
# rest, is an installation that gpustr can go into without touching the real one.
copy_installation() {
    prefix=$scratch/install
    mkdir -p "$prefix$bindir" "$prefix$sharedir" "$prefix$pkglibdir"
    cp -rs "$sharedir/." "$prefix$sharedir"
    cp -rs "$pkglibdir/." "$prefix$pkglibdir"
    find "$prefix" -name 'gpustr*' -type l -delete
    cp "$bindir"/{postgres,initdb,pg_ctl,pg_config} "$prefix$bindir"
    [[ $("$prefix$bindir/pg_config" --pkglibdir) == "$prefix$pkglibdir" ]] ||
        die "a copy of this PostgreSQL uses the original's files; IN_PLACE=1 installs gpustr there"
}

install_gpustr() {
    prefix=
    [[ -n ${IN_PLACE:-} ]] || copy_installation
    if [[ -n ${package:-} ]]; then
        dpkg-deb --extract "$package" "$prefix"
    else
        say "building gpustr for PostgreSQL $major"
        build install DESTDIR="$prefix"
    fi
}

control_cluster() {
    as_server_user "$prefix$bindir/pg_ctl" -s -w -D "$scratch/data" -l "$scratch/server.log" "$@" ||
        { tail "$scratch/server.log" >&2 && return 1; }
}

remove_cluster() {
    [[ ! -e $scratch/data/postmaster.pid ]] || control_cluster -m immediate stop
    rm -rf "$scratch"
}

# start_cluster [SETTING=VALUE ...], with gpustr built from $root, or else from the .deb $package.
# It listens only on a socket in its own folder, and is removed when the script ends.
start_cluster() {
    unset "${!PG@}"
    export PG_CONFIG=$bindir/pg_config
    scratch=$(mktemp -d "${TMPDIR:-/tmp}/gpustr.XXXXXX")
    trap remove_cluster EXIT
    install_gpustr
    ((EUID != 0)) || chown -hR nobody "$scratch"

    say "starting a throwaway cluster in $scratch"
    as_server_user "$prefix$bindir/initdb" -D "$scratch/data" -U postgres -A trust -E UTF8 \
        --locale=C.UTF-8 --no-sync >/dev/null
    printf '%s\n' "listen_addresses=''" "unix_socket_directories='$scratch'" fsync=off \
        max_worker_processes=32 max_parallel_workers=30 "$@" >>"$scratch/data/postgresql.conf"
    control_cluster start
    export PGHOST=$scratch PGUSER=postgres PGDATABASE=postgres PGCLIENTENCODING=UTF8
    sql -c 'CREATE EXTENSION gpustr'
}

sql() {
    psql -XAtq -v ON_ERROR_STOP=1 "$@"
}

# The engine suite runs with no PostgreSQL, so the cluster compiles its patterns beforehand.
write_engine_cases() {
    sql -f "$root/test/engine/programs.sql" >"$build_dir/engine_cases"
    sql -f "$root/test/engine/coded_programs.sql" | cat "$build_dir/engine_cases" - >"$build_dir/coded_cases"
}

has_gpu() {
    [[ $(sql -c "SELECT bool_or(state = 'running') FROM gpustr_devices") == t ]]
}
