# Checks and formats the sources of every language.

# Sorts the given files, or else all tracked and new ones, into an array for each language.
collect_files() {
  local file
  cc_files=() bazel_files=() go_files=() proto_files=() python_files=() shell_files=() web_files=()
  if (($# == 0)); then
    local -a all_files
    mapfile -d '' all_files < <(git ls-files -z --cached --others --exclude-standard)
    ((${#all_files[@]} > 0)) || die "this command needs a git checkout"
    set -- "${all_files[@]}"
  fi
  for file; do
    [[ -f $file ]] || continue
    case /$file in
      *.cc | *.h) cc_files+=("$file") ;;
      *.bazel | *.bzl | *.BUILD | */BUILD | */WORKSPACE) bazel_files+=("$file") ;;
      *.go) go_files+=("$file") ;;
      *.proto) proto_files+=("$file") ;;
      *.py) python_files+=("$file") ;;
      *.css | *.js) web_files+=("$file") ;;
      /tools/*.sh) ;; # Checked as parts of ./dev, whose variables they share.
      *.sh | /dev | /.ci/run | /tools/on-demand/*) shell_files+=("$file") ;;
    esac
  done
}

# Usage: on_files ARRAY_NAME COMMAND...
on_files() {
  local -n files=$1
  shift
  ((${#files[@]} == 0)) || "$@" "${files[@]}"
}

lint_engine() {
  # These ask for loads of what is still built into Bazel 7.
  local bazel_8_warnings=-native-cc-common,-native-cc-info,-native-sh-binary,-native-sh-test
  names_a_bazel_target "$@" || set -- //... "$@"
  on_files cc_files clang-format --dry-run --Werror || failures+=(clang-format)
  on_files bazel_files buildifier -mode=check -lint=warn -warnings="$bazel_8_warnings" ||
    failures+=(buildifier)
  buf lint || failures+=(buf-lint)
  buf breaking --against proto/released.binpb || failures+=(buf-breaking)
  buf format --diff --exit-code || failures+=(buf-format)
  run_bazel build --aspects=//bazel/precompiled:check.bzl%check_headers \
    --output_groups=checked_headers --keep_going --show_result=0 "$@" || failures+=(headers)
  run_bazel build --config=clang-tidy "$@" || failures+=(clang-tidy)
}

# The formatters of .golangci.yml, gofmt among them, are checked in the same run.
lint_go() {
  names_a_go_package "$@" || set -- "${go_packages[@]}"
  prepare_go
  # Cached findings keep their absolute paths, so another checkout's would escape its exclusions.
  GOLANGCI_LINT_CACHE=$cache/golangci-lint/$(sha256sum <<<"$root" | cut -c1-12)
  export GOLANGCI_LINT_CACHE
  golangci-lint run "$@" || failures+=(golangci-lint)
  helm lint --quiet --strict deploy/berth || failures+=(helm-lint)
}

lint_python() {
  local api=.build/python
  mkdir -p "$api"
  python -m grpc_tools.protoc --proto_path=proto \
    --python_out="$api" --pyi_out="$api" --grpc_python_out="$api" proto/berth/v1/*.proto &&
    ruff check --quiet --no-cache "$@" &&
    ruff format --quiet --no-cache --diff "$@" &&
    MYPYPATH=$api mypy --config-file=examples/python/pyproject.toml --cache-dir=.build/mypy "$@"
}

# These take seconds, so they run whatever the targets are.
lint_scripts() {
  use_check_tools
  on_files shell_files shellcheck --external-sources --check-sourced || failures+=(shellcheck)
  on_files python_files lint_python || failures+=(python)
  on_files web_files biome ci --error-on-warnings || failures+=(biome)
}

command_lint() {
  local failures=()
  use_engine_tools
  cd "$root" || exit
  exec >&2
  collect_files
  lint_scripts
  for_selected_languages lint_engine lint_go "$@"
  ((${#failures[@]} == 0)) || die "lint failed: ${failures[*]}"
  say "lint passed"
}

command_format() {
  local file
  use_engine_tools
  for file; do
    [[ -f $file ]] || die "no such file: $file"
  done
  (($# > 0)) || cd "$root" || exit
  collect_files "$@"
  on_files cc_files clang-format -i
  on_files bazel_files buildifier
  for file in "${proto_files[@]}"; do
    buf format --write "$file"
  done
  ((${#python_files[@]} + ${#web_files[@]} == 0)) || use_check_tools
  on_files python_files ruff format --quiet --no-cache
  on_files web_files biome format --write --config-path="$root"
  if ((${#go_files[@]} > 0)); then
    use_go
    golangci-lint fmt --config "$root/.golangci.yml" "${go_files[@]}"
  fi
}
