# shellcheck shell=sh disable=SC2154
# The slow path of bin/millrace, which sources this file: builds the jar and the class archive.
#
# Work happens in a private folder and is published by renaming, so two builders can do no harm. The lock only saves
# work. Its holder counts up in it; a count that stands still means that the holder was killed.

lock=$builds/lock
scratch=$builds/scratch-$$
child=
# An installed copy changes these: the server that the work must not outlive or slow, and how long unused folders stay.
server_pid=
priority=
keep_minutes=10

prepare() {
  { mkdir -p "$builds" && [ -w "$builds" ]; } 2>/dev/null || fail "cannot build, because $builds is not writable"
  take_lock || return 0
  trap clean_up EXIT
  trap 'exit 1' HUP INT TERM
  rm -rf "$scratch"
  mkdir "$scratch"
  : >"$scratch/pid.$$"
  [ -s "$jar" ] || build_jar
  is_ready || build_archive
  remove_unused_builds
  clean_up
  trap - EXIT HUP INT TERM
}

# Fails if another process has done the work meanwhile.
take_lock() {
  last_count='' polls_unchanged=0
  until (set -C && echo "$$ 0" >"$lock") 2>/dev/null; do
    sleep 0.2
    end_with_server
    if is_ready; then return 1; fi
    count=$(cat "$lock" 2>/dev/null) || count=
    if [ "$count" != "$last_count" ]; then
      last_count=$count polls_unchanged=0
    elif [ $((polls_unchanged += 1)) -ge 15 ]; then
      [ -e "$lock" ] || fail "cannot create $lock"
      rm -f "$lock"
      polls_unchanged=0
    fi
  done
}

# Waits for the job just put in the background, and keeps the lock alive.
await_child() {
  child=$! beats=0
  while kill -0 "$child" 2>/dev/null; do
    echo "$$ $child $((beats += 1))" 2>/dev/null >"$lock" || :
    sleep 0.1
    end_with_server
  done
  finished=$child child=
  wait "$finished"
}

end_with_server() {
  [ -z "$server_pid" ] || kill -0 "$server_pid" 2>/dev/null || exit 1
}

clean_up() {
  if [ -n "$child" ]; then
    kill "$child" 2>/dev/null || :
    wait "$child" 2>/dev/null || :
  fi
  rm -rf "$scratch" "$lock"
}

# Builds a copy of the sources, so that neither an edit nor a Maven run in the checkout can interfere.
build_jar() {
  echo 'millrace: building; later starts skip this' >&2
  (cd "$root" && tar cf - mvnw .mvn pom.xml ./*/pom.xml ./*/src/main) | (cd "$scratch" && tar xf -)
  choose_build_of "$scratch"
  (cd "$scratch" && exec sh ./mvnw --batch-mode --quiet -Dquick -Djar.only -Dmaven.test.skip -pl dist -am package) </dev/null >"$scratch/log" 2>&1 &
  if ! await_child; then
    cat "$scratch/log" >&2
    fail 'the build failed'
  fi
  mkdir -p "$build"
  [ -s "$jar" ] || mv -f "$scratch/target/millrace.jar" "$jar"
}

# The server runs without an archive too, so a failure leaves an empty one and is not tried again.
# shellcheck disable=SC2086 # these are lists of words
build_archive() {
  mkdir -p "$build"
  : >"$build/training.log"
  if run_java $aot_flags -version; then
    run_java $aot_flags -XX:AOTMode=record "-XX:AOTConfiguration=$scratch/used" io.millrace.cli.TrainingRun "$scratch" &&
      run_java $aot_flags -XX:AOTMode=create "-XX:AOTConfiguration=$scratch/used" "-XX:AOTCache=$scratch/archive" &&
      mv -f "$scratch/archive" "$archive.aot"
  else
    # Unlike the archive that a JVM writes as it exits, this kind takes libraries in old class formats too.
    run_java "-XX:DumpLoadedClassList=$scratch/used" io.millrace.cli.TrainingRun "$scratch" &&
      run_java -Xshare:dump "-XX:SharedClassListFile=$scratch/used" "-XX:SharedArchiveFile=$scratch/archive" &&
      mv -f "$scratch/archive" "$archive.jsa"
  fi || :
  is_ready || : >"$archive.jsa"
}

run_java() {
  # shellcheck disable=SC2086 # these are lists of words
  $priority "$java" $gc_flags $jvm_flags ${netty_option:+"$netty_option"} -cp "$jar" "$@" </dev/null >>"$build/training.log" 2>&1 &
  await_child
}

# Recent folders are spared, since a launcher may be about to mark one.
remove_unused_builds() {
  for folder in "$builds"/[0-9]* "$builds"/scratch-*; do
    if [ "$folder" != "$build" ] && [ -n "$(find "$folder" -prune -mmin "+$keep_minutes" 2>/dev/null)" ] && ! is_in_use "$folder"; then
      rm -rf "$folder" 2>/dev/null || :
    fi
  done
}
