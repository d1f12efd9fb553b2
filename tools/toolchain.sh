# Installs the conda environments on first use, and puts them on the PATH.

environment_of() { echo "$cache/env-$(sha256sum <"$root/$1" | cut -c1-12)"; }

cache=${XDG_CACHE_HOME:-$HOME/.cache}/berth
engine_environment=$(environment_of environment.yml)
cluster_environment=$(environment_of environment-cluster.yml)
readonly cache engine_environment cluster_environment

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
