# Builds, tests and benchmarks the Go.

# Named, because ./... would also meet Bazel's output links.
readonly go_packages=(./bench/... ./examples/... ./shim/... ./tests/...)

# Builds, tests and the linter share these flags, so that Kubernetes is compiled once. Stack traces
# and profiles need no DWARF, and it is slow to write.
use_go() {
  use_cluster_tools
  export GOROOT=$cluster_environment/go GOTOOLCHAIN=local CGO_ENABLED=0
  export GOFLAGS='-trimpath -buildvcs=false -gcflags=all=-dwarf=false -ldflags=-w'
}

# Import paths are given here, so that the API's files name no language.
generate_go_api() (
  local package=berth.dev/berth/shim/gen/berthv1 output=shim/gen/berthv1
  local proto inputs options=module=berth.dev/berth
  cd "$root" || exit
  inputs=$({ cat proto/berth/v1/*.proto && grep google.golang.org go.mod; } | sha256sum)
  mkdir -p "$output"
  exec 9<"$output"
  flock 9
  [[ ! -e $output/.inputs || $(<"$output/.inputs") != "$inputs" ]] || exit 0

  use_engine_tools
  for proto in proto/berth/v1/*.proto; do
    options+=,M${proto#proto/}=$package
  done
  rm -f "$output"/*.go
  protoc --proto_path=proto \
    --plugin=protoc-gen-go="$(go tool -n protoc-gen-go)" --go_out="$options:." \
    --plugin=protoc-gen-go-grpc="$(go tool -n protoc-gen-go-grpc)" --go-grpc_out="$options:." \
    proto/berth/v1/*.proto >&2 || die "could not generate the Go API"
  echo "$inputs" >"$output/.inputs"
)

prepare_go() {
  use_go
  generate_go_api
}

# Puts the engine and the shim on the PATH.
build_programs() {
  build_berth
  prepare_go
  [[ -z ${race_reports:-} ]] || use_race_detector "$race_reports/race"
  [[ -e $programs/berth-scheduler ]] ||
    say "building berth-scheduler (the first build takes several minutes)"
  mkdir -p "$programs"
  # A copy, because Bazel removes its own during a rebuild.
  install --compare "$berth_binary" "$programs/berth"
  ln -sf berth "$programs/kubectl-berth"
  go -C "$root" build -o "$programs/" ./shim/cmd/... >&2 || die "could not build the shim"
}

# Adds the test cluster's commands. They are not under test, so they get no race detector.
build_cluster_programs() {
  local version
  prepare_go
  [[ -e $programs/berth-control-plane ]] ||
    say "building a Kubernetes control plane (the first build takes several minutes)"
  # Kubernetes learns its own version from the linker.
  version=$(go -C "$root" list -m -f '{{.Version}}' k8s.io/kubernetes)
  go -C "$root" build -ldflags="-w -X k8s.io/component-base/version.gitVersion=$version" \
    -o "$programs/" ./tests/cluster/cmd/... >&2 || die "could not build the test cluster"
  build_programs
}

names_a_go_package() {
  local argument
  for argument; do
    [[ $argument != ./* ]] || return 0
  done
  return 1
}

# Results are never cached, as tests run programs that Go knows nothing of. Vetting is lint's job.
readonly go_test_flags=(-count=1 -vet=off -timeout=30m)

# The race detector must be in the shim that the tests start, too. Its reports go to $1.
use_race_detector() {
  export CGO_ENABLED=1 CC=$engine_environment/bin/x86_64-conda-linux-gnu-gcc
  export GOFLAGS="$GOFLAGS -race" GORACE=log_path=$1
}

test_with_go() {
  local report race_reports='' status=0
  names_a_go_package "$@" || set -- "${go_packages[@]}" "$@"
  [[ " $* " != *' -race '* ]] || race_reports=$(mktemp -d)
  report=$(mktemp --suffix=.xml)
  (
    build_cluster_programs
    use_check_tools
    ensure_promtool
    ensure_chromium
    cd "$root" || exit
    go tool -modfile=tools/gotestsum.mod gotestsum --junitfile="$report" --hide-summary=skipped \
      -- "${go_test_flags[@]}" "$@"
  ) >&2 || status=$?
  if [[ -n $race_reports ]] && ! rmdir "$race_reports" 2>/dev/null; then
    cat "$race_reports"/* >&2
    status=1
  fi
  tally "$status" "$report"
}

bench_with_go() (
  names_a_go_package "$@" || set -- "${go_packages[@]}" "$@"
  build_cluster_programs
  # One package at a time, or the benchmarks would measure each other.
  go -C "$root" test "${go_test_flags[@]}" -p=1 -timeout=0 -count=3 -run='^$' -bench=. -benchtime=1x "$@"
)
