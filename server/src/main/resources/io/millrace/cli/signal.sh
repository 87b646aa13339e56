# shellcheck shell=sh
# Signals a running server: signal.sh name[=pid or pid file] [folder of processes]
#
# This is a script so that bin/millrace can run it without a JVM. SignalCommand runs it too.
set -eu

request=$1
processes=${2:-/proc}

refuse() {
  printf '%s\n' "$1" | tr '\001-\011\013-\037\177' '?' >&2
  exit 1
}

# Prints the id and the command line of each process that may be a server.
list_processes() {
  if [ -d "$processes/self" ]; then
    grep -l 'millrace\.jar' "$processes"/[0-9]*/cmdline | while IFS= read -r file; do
      folder=${file%/cmdline}
      printf '%s %s\n' "${folder##*/}" "$(tr '\000\n' '[ *]' <"$file")"
    done
  else
    ps -A -ww -o pid= -o args=
  fi
}

# The parent is left out, since it may be the JVM that was asked to send the signal.
list_servers() {
  list_processes 2>/dev/null | while read -r id command; do
    case ${command%% -*} in java | */java) ;; *) continue ;; esac
    case "$command " in *' -jar '*'millrace.jar '*) [ "$id" = "$PPID" ] || echo "$id" ;; esac
  done
}

find_only_server() {
  # shellcheck disable=SC2046 # a list of numbers
  set -- $(list_servers)
  [ $# -gt 0 ] || refuse 'no Millrace server is running'
  [ $# -eq 1 ] || refuse "several servers are running, so name one with =<pid>: $*"
  pid=$1
}

read_pid() {
  pid=$1
  case ${1#-} in
    *[!0-9]*)
      [ -r "$1" ] || refuse "cannot read the pid file \"$1\""
      pid=$(head -c 64 <"$1" 2>/dev/null | tr -s '[:space:]' ' ')
      pid=${pid# } && pid=${pid% }
      ;;
  esac
  # Zero and negative numbers would signal whole groups of processes.
  case $pid in
    '' | 0* | *[!0-9]* | ??????????*) refuse "\"$1\" is neither a process id nor a file that holds one" ;;
  esac
}

case ${request%%=*} in
  stop) signal=KILL ;;
  quit) signal=INT ;;
  term) signal=TERM ;;
  reopen) signal=USR1 ;;
  ldm) signal=USR2 ;;
  reload) signal=HUP ;;
  *) refuse "unknown signal \"${request%%=*}\"; use stop, quit, term, ldm, reopen or reload" ;;
esac
case $request in *=*) read_pid "${request#*=}" ;; *) find_only_server ;; esac
complaint=$(kill -s "$signal" "$pid" 2>&1) || refuse "cannot signal process $pid: ${complaint##*: }"
