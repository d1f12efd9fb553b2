# Installs the conda environments on first use, and puts them on the PATH.

environment_of() { echo "$cache/env-$(sha256sum <"$root/$1" | cut -c1-12)"; }

cache=${XDG_CACHE_HOME:-$HOME/.cache}/berth
engine_environment=$(environment_of environment.yml)
cluster_environment=$(environment_of environment-cluster.yml)
checks_environment=$(environment_of environment-checks.yml)
readonly cache engine_environment cluster_environment checks_environment

find_installer() {
  type -P micromamba || type -P mamba || type -P conda
}

# Conda environments cannot be moved, so one is made in place and then marked complete.
ensure_environment() {
  local file=$1 environment installer
  environment=$(environment_of "$file")
  [[ ! -e $environment/.complete ]] || return 0
  [[ $(uname -sm) == 'Linux x86_64' ]] || die "the toolchain needs Linux on x86-64"
  installer=$(find_installer) || die "install micromamba, mamba or conda, then run this again"

  mkdir -p "$cache"
  (
    flock 9
    [[ ! -e $environment/.complete ]] || exit 0
    say "installing the tools of $file in $environment (once; a few minutes)"
    rm -rf "$environment"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$installer" env create --quiet \
      --prefix "$environment" --file "$root/$file" </dev/null >&2 ||
      die "could not install the tools of $file"
    touch "$environment/.complete"
  ) 9>"$environment.lock"
}

use_engine_tools() {
  ensure_environment environment.yml
  export CONDA_PREFIX=$engine_environment JAVA_HOME=$engine_environment/lib/jvm
  export PATH=$engine_environment/bin:$PATH
}

use_cluster_tools() {
  ensure_environment environment-cluster.yml
  export PATH=$programs:$cluster_environment/bin:$PATH
}

# Linked by name, or the environment's hundreds of other programs would hide the machine's.
use_check_tools() {
  ensure_environment environment-checks.yml
  local tool links=$checks_environment/tools
  mkdir -p "$links"
  for tool in biome bwrap crane geckodriver mypy prometheus python ruff; do
    [[ -e $links/$tool ]] || ln -sf "../bin/$tool" "$links/"
  done
  export PATH=$links:$PATH
}

# Usage: with_own_apt FUNCTION. Runs it in an empty folder, with an `own_apt` that needs no root.
with_own_apt() (
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" && mkdir partial && own_apt update && "$1"
) >&2

own_apt() {
  apt-get -qq -o "Dir::State::Lists=$PWD" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)" "$@"
}

unpack_promtool() {
  # Before Debian 13 it had no package of its own.
  { own_apt download promtool 2>/dev/null || own_apt download prometheus; } &&
    dpkg-deb --extract ./*.deb . && mv usr/bin/promtool "$checks_environment/tools/"
}

# conda-forge's Prometheus lacks promtool. This unpacks Debian's.
ensure_promtool() {
  type -P promtool >/dev/null || with_own_apt unpack_promtool ||
    say "could not get promtool through apt; put it on the PATH for the tests of the alerts"
}

unpack_chromium() {
  local package tool home=$checks_environment/chromium
  local -a absent
  mapfile -t absent < <(own_apt --simulate --no-install-recommends install chromium-headless-shell |
    awk '$1 == "Inst" { print $2 }')
  own_apt download chromium-common chromium-driver chromium-headless-shell "${absent[@]}" || return
  for package in ./*.deb; do
    dpkg-deb --extract "$package" "$home" || return
  done
  local libraries=$home/usr/lib/x86_64-linux-gnu
  for tool in chromium-headless-shell chromedriver; do
    printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q FONTCONFIG_PATH=%q exec %q "$@"\n' \
      "$libraries:$libraries/pulseaudio:$home/lib/x86_64-linux-gnu" "$checks_environment/etc/fonts" \
      "$home/usr/lib/chromium/$tool" >"$tool" && install "$tool" "$checks_environment/tools/" || return
  done
}

# conda-forge has no Chromium. This unpacks Debian's, with the libraries that the machine lacks.
ensure_chromium() {
  type -P chromedriver >/dev/null || with_own_apt unpack_chromium ||
    say "could not get Chromium through apt; put chromedriver on the PATH for the tests of the pages"
}
