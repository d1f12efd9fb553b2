# Copies the programs and the client library out of the checkout.

# The programs, and every library but the system's own under the name that the engine asks for.
install_programs() {
  local prefix=$1
  build_programs
  install -D --target-directory="$prefix/bin" "$programs"/{berth,berth-scheduler}
  ln -sf berth "$prefix/bin/kubectl-berth"
  ldd "$programs/berth" | awk -v from="$engine_environment/" 'index($3, from) == 1 { print $3 }' |
    xargs --delimiter='\n' install -D --mode=644 --target-directory="$prefix/lib/berth"
}

# The version of one of the environment's libraries, which its users must match.
version_of() { sed -n 's/^Version: //p' "$engine_environment/lib/pkgconfig/$1.pc"; }

install_client_library() {
  local prefix=$1 built=$root/bazel-bin archive archives
  local -r ours='kind(cc_library, deps(//client) intersect (//client:* + //proto/...))'
  local -a libraries
  archives=$(run_bazel query "$ours")
  mapfile -t libraries <<<"$archives"
  run_bazel build "${libraries[@]}" >&2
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
    scratch=$(mktemp -d) && cd "$scratch" && ln -s "$built" bin &&
      "$engine_environment/bin/x86_64-conda-linux-gnu-ar" -M &&
      install --mode=644 libberth.a "$prefix/lib" && rm -r "$scratch"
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
  install -D --mode=644 --target-directory="$prefix/share/doc/berth" "$root/LICENSE"
  cp -r "$root/deploy/berth" --no-target-directory "$prefix/share/doc/berth/chart"
  say "installed $prefix/bin/berth"
}

command_package() {
  (($# == 1)) || die "usage: ./dev package FILE"
  local scratch
  scratch=$(mktemp -d)
  command_install "$scratch/berth"
  tar --create --gzip --owner=0 --group=0 --file="$1" --directory="$scratch" berth
  rm -r "$scratch"
  say "wrote $1"
}
