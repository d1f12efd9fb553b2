# Writes the container image. It has no base: glibc comes from the toolchain, as the libraries do.

readonly image_prefix=/opt/berth image_user=65532 image_date=1970-01-01T00:00:00Z

# Usage: lay_out_image ROOT
lay_out_image() {
  local glibc=$engine_environment/x86_64-conda-linux-gnu/sysroot/lib64 loader=ld-linux-x86-64.so.2
  install_programs "$1$image_prefix"
  install_licence "$1$image_prefix"
  "$glibc/$loader" --library-path "$glibc" --list "$1$image_prefix/bin/berth" |
    copy_libraries "$glibc" "$1/lib64"
  install "$glibc/$loader" "$1/lib64"
  mkdir "$1/etc"
  echo "berth:x:$image_user:$image_user::/:/sbin/nologin" >"$1/etc/passwd"
  echo "berth:x:$image_user:" >"$1/etc/group"
}

# Nothing of the time, the user or the file system gets in, so equal files give equal bytes.
reproducible_tar() {
  tar --create --format=gnu --sort=name --mtime="$image_date" --owner=0 --group=0 --numeric-owner \
    --mode=u=rwX,go=rX,a-s "$@"
}

umoci() { go -C "$root" tool -modfile=tools/umoci.mod umoci "$@"; }

# The paths of the blobs that an index or a manifest names, in its order.
blobs_of() { grep --only-matching 'sha256:[0-9a-f]*' "$1" | sed 's|sha256:|blobs/sha256/|'; }

# Docker's classic store and crane read this file, and not index.json. `docker save` writes both too.
add_docker_manifest() {
  local layout=$1 name=$2 config layer
  { read -r config && read -r layer; } < <(blobs_of "$layout/$(blobs_of "$layout/index.json")")
  printf '[{"Config":"%s","RepoTags":["%s"],"Layers":["%s"]}]\n' "$config" "$name" "$layer" \
    >"$layout/manifest.json"
}

command_image() {
  (($# == 1)) || die "usage: ./dev image FILE"
  local scratch version name
  make_scratch
  lay_out_image "$scratch/root"
  reproducible_tar --file="$scratch/layer.tar" --directory="$scratch/root" etc lib64 opt
  version=$("$scratch/root$image_prefix/bin/berth" --version)
  # The chart's default in full, as containerd does not complete the names that it imports.
  name=docker.io/library/berth:$version

  local layout=$scratch/layout
  local image=--image=$layout:$name
  umoci init --layout="$layout"
  umoci new "$image"
  umoci raw add-layer "$image" --history.created="$image_date" --history.created_by='./dev image' \
    "$scratch/layer.tar"
  umoci config "$image" --no-history --created="$image_date" \
    --config.user="$image_user:$image_user" --config.env="PATH=$image_prefix/bin" \
    --config.entrypoint=berth-scheduler --config.label="org.opencontainers.image.version=$version"
  umoci gc --layout="$layout"
  add_docker_manifest "$layout" "$name"
  reproducible_tar --file="$1" --directory="$layout" oci-layout index.json manifest.json blobs
  say "wrote $1, which holds berth:$version"
}
