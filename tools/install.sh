# Copies the programs and the client library out of the checkout.

# Sets `scratch` to a folder that goes when the script ends.
make_scratch() {
  scratch=$(mktemp -d)
  # shellcheck disable=SC2064 # The caller's variable is gone by then.
  trap "rm -rf ${scratch@Q}" EXIT
}

# Usage: ldd PROGRAM | copy_libraries FROM TO. Each keeps the name by which the program asks for it.
copy_libraries() {
  awk -v from="$1/" 'index($3, from) == 1 { print $3 }' |
    xargs --delimiter='\n' install -D --mode=644 --target-directory="$2"
}

# The programs, and every library but the system's own.
install_programs() {
  local prefix=$1
  build_berth
  prepare_go
  install -D --target-directory="$prefix/bin" "$berth_binary"
  ln -sf berth "$prefix/bin/kubectl-berth"
  say "building berth-scheduler and berth-cel (the first build takes several minutes)"
  go -C "$root" build -o "$(realpath "$prefix/bin")/" ./shim/cmd/...
  ldd "$berth_binary" | copy_libraries "$engine_environment" "$prefix/lib/berth"
}

install_licence() { install -D --mode=644 --target-directory="$1/share/doc/berth" "$root/LICENSE"; }

# The version of one of the environment's libraries, which its users must match.
version_of() { sed -n 's/^Version: //p' "$engine_environment/lib/pkgconfig/$1.pc"; }

install_client_library() {
  local prefix=$1 built=$root/bazel-bin archive archives
  local -r ours='kind(cc_library, deps(//client) intersect (//client:* + //proto/...))'
  local -a libraries
  archives=$(run_bazel query "$ours")
  mapfile -t libraries <<<"$archives"
  # By default Bazel leaves in its disk cache whatever the targets only depend on, such as headers.
  run_bazel build --remote_download_outputs=all "${libraries[@]}" >&2
  install -D --mode=644 --target-directory="$prefix/include/berth/client" \
    "$root"/client/{client,owner,sync_stream}.h
  install -D --mode=644 --target-directory="$prefix/include/berth/berth/v1" \
    "$built"/proto/berth/v1/*.pb.h

  mkdir -p "$prefix/lib/pkgconfig"
  {
    echo "create libberth.a"
    for archive in "${libraries[@]#//}"; do echo "addlib bin/${archive/://lib}.a"; done
    echo save
  } | (
    # ar's scripts cannot quote a path, so this runs where none needs it.
    folder=$(mktemp -d) && cd "$folder" && ln -s "$built" bin &&
      "$engine_environment/bin/x86_64-conda-linux-gnu-ar" -M &&
      install --mode=644 libberth.a "$prefix/lib" && rm -r "$folder"
  )
  cat >"$prefix/lib/pkgconfig/berth.pc" <<END
prefix=\${pcfiledir}/../..

Name: berth
Description: The client library of the Berth scheduler
Version: $("$prefix/bin/berth" --version)
Requires: grpc++ = $(version_of grpc++), protobuf = $(version_of protobuf)
Cflags: -I\${prefix}/include/berth
Libs: -L\${prefix}/lib -lberth
END
}

command_bundle() {
  (($# == 1)) || die "usage: ./dev bundle FOLDER"
  install_programs "$1"
}

command_install() {
  (($# == 1)) || die "usage: ./dev install PREFIX"
  local prefix
  prefix=$(realpath --canonicalize-missing "$1")
  install_programs "$prefix"
  install_client_library "$prefix"
  install_licence "$prefix"
  cp -r "$root/deploy/berth" --no-target-directory "$prefix/share/doc/berth/chart"
  say "installed $prefix/bin/berth"
}

command_package() {
  (($# == 1)) || die "usage: ./dev package FILE"
  local scratch
  make_scratch
  command_install "$scratch/berth"
  tar --create --gzip --owner=0 --group=0 --file="$1" --directory="$scratch" berth
  say "wrote $1"
}
