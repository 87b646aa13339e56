# shellcheck shell=sh disable=SC2154,SC2034
# The part of bin/millrace that is for an installed copy: finds its native libraries and its class archive.

jar=$root/lib/millrace.jar

# Otherwise each is unpacked from the jar into the temporary folder, which may be read-only or forbid execution.
choose_native_libraries() {
  netty_option=-Djava.library.path=$root/lib/native/META-INF/native
  case $(uname -sm) in
    'Linux x86_64') platform=linux/amd64 ;;
    'Linux aarch64') platform=linux/aarch64 ;;
    *) return 0 ;;
  esac
  for library in "$root/lib/native/$platform"/libzstd-jni-*.so; do
    if [ -f "$library" ]; then zstd_option=-DZstdNativePath=$library; fi
  done
}

# An archive fits one JVM and one jar in one place. Inode numbers are left out, since those of an image do not last.
name_archive() {
  sum=$({
    echo "$root"
    stat -L -c '%s %Y' "$java" "$jar" || stat -L -f '%z %m' "$java" "$jar"
  } 2>/dev/null | cksum)
}

use_folder() {
  builds=$1
  build=$builds/${sum%% *}
  archive=$build/classes
}

# The JVM runs what is in an archive, so no other user may be able to write to the folder, or to swap one above it.
use_cache_folder() {
  cache=${XDG_CACHE_HOME:-${HOME:+$HOME/.cache}}
  case $cache in /*) ;; *) return 1 ;; esac
  # shellcheck disable=SC3067 # every shell in use has -O
  [ -O "$cache" ] || [ -O "${cache%/*}" ] || return 1
  [ -d "$cache/millrace" ] || (umask 077 && mkdir -p "$cache/millrace") || return 1
  cache=$(cd -P "$cache/millrace" && pwd) && user=$(id -u) || return 1
  [ -n "$(find "$cache" -prune -user "$user" ! -perm -020 ! -perm -002)" ] || return 1
  above=$cache
  while [ -n "$above" ]; do
    above=${above%/*}
    set -- "$@" "${above:-/}"
  done
  unsafe=$(find "$@" -prune \( ! -user "$user" ! -user 0 -o \( -perm -020 -o -perm -002 \) ! -perm -1000 \)) || return 1
  [ -z "$unsafe" ] && use_folder "$cache"
}

# Fails if there is neither an archive nor a place for one.
choose_folder() {
  name_archive
  use_folder "$root/lib/classes"
  if has_archive; then return 0; fi
  # What root records, every user can use.
  [ -d "$builds" ] || (umask 022 && mkdir "$builds") 2>/dev/null || :
  { [ -d "$builds" ] && [ -w "$builds" ]; } || use_cache_folder 2>/dev/null
}

has_archive() {
  [ -s "$archive.jsa" ] || [ -s "$archive.aot" ]
}

load_recorder() {
  # shellcheck source=bin/build.sh
  . "$root/bin/build.sh"
  keep_minutes=$((30 * 24 * 60))
  umask 022
}

record_now() {
  choose_folder || fail "neither $root/lib nor a private cache folder is writable"
  if has_archive; then return 0; fi
  rm -f "$archive.jsa"
  load_recorder
  prepare
  has_archive || fail "could not record the classes; see $build/training.log"
}

# The start does not wait. The pause leaves it the cores, and spares a short command the work.
choose_or_record_later() {
  if ! choose_folder; then
    archive=
  elif [ ! -e "$archive.jsa" ] && [ ! -e "$archive.aot" ]; then
    # Two forks, or the JVM would inherit a child that it never waits for.
    (record_beside_server &) </dev/null >/dev/null 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
  fi
}

record_beside_server() {
  load_recorder
  server_pid=$$ priority='nice -n 19' polls=0
  while [ $((polls += 1)) -le 20 ]; do
    sleep 0.1
    end_with_server
  done
  if has_memory_to_spare; then prepare; fi
}

# A second JVM must not get the server killed, so a limit below 1 GB, which has ten digits, rules it out.
has_memory_to_spare() {
  group=$(sed -n 's/^0:://p' /proc/self/cgroup) || :
  for file in memory.max "$group/memory.max" memory/memory.limit_in_bytes; do
    read -r limit <"/sys/fs/cgroup/$file" || continue
    case $limit in max | ??????????*) ;; *) return 1 ;; esac
  done
  return 0
}
