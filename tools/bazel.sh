# Builds, tests and benchmarks the C++.

readonly berth_binary=$root/bazel-bin/cli/berth

# A subshell, so that the caller keeps its directory and its variables.
run_bazel() (
  use_engine_tools
  cd "$root" || exit
  local bazelrc=$engine_environment/bazelrc
  [[ -e $bazelrc ]] || printf 'build "--disk_cache=%s"\n' "$cache/disk" >"$bazelrc"
  # Conda's `bazel` wrapper splits arguments at spaces, so this calls the program behind it, with
  # the output root from which Bazel's helpers find the environment's libraries.
  exec bazel-real --output_user_root="$engine_environment/share/bazel" --bazelrc="$bazelrc" "$@"
)

build_berth() {
  local log
  ensure_environment environment.yml
  [[ -e $berth_binary ]] || say "building berth (the first build takes several minutes)"
  if ! log=$(run_bazel build //cli:berth </dev/null 2>&1); then
    echo "$log" >&2
    die "could not build berth"
  fi
}

names_a_bazel_target() {
  local argument
  for argument; do
    case $argument in
      -*) ;;
      */* | *:* | ...) return 0 ;;
      *) [[ ! -d $root/$argument ]] || return 0 ;;
    esac
  done
  return 1
}

test_with_bazel() {
  local events status=0
  names_a_bazel_target "$@" || set -- //... "$@"
  events=$(mktemp)
  run_bazel test --build_tests_only --build_event_json_file="$events" "$@" >&2 || status=$?
  tally "$status" "$events"
}

bench_with_bazel() {
  local labels label
  local -a benchmarks
  local target=//bench/...
  [[ ${1:-} != //* ]] || { target=$1 && shift; }
  labels=$(run_bazel query "kind(cc_binary, $target)")
  [[ -n $labels ]] || die "there are no benchmarks in $target"
  mapfile -t benchmarks <<<"$labels"
  run_bazel build "${benchmarks[@]}"
  for label in "${benchmarks[@]}"; do
    say "running $label"
    run_bazel run --ui_event_filters=-info --noshow_progress --show_result=0 "$label" -- \
      --benchmark_repetitions=3 --benchmark_display_aggregates_only "$@"
  done
}
