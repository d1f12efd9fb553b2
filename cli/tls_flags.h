#ifndef BERTH_CLI_TLS_FLAGS_H_
#define BERTH_CLI_TLS_FLAGS_H_

#include <optional>
#include <string>

#include "cli/flags.h"

namespace berth {

// The files of mutual TLS, which are given all together or not at all.
struct TlsFlags {
  // Returns --tls-cert. `peer` is such as "the server's".
  Flag Declare(Flags& flags, const std::string& peer) {
    const Flag of_certificate = flags.Add("--tls-cert", "FILE", &certificate,
                                          "Use mutual TLS, with this certificate in PEM");
    for (const Flag other : {flags.Add("--tls-key", "FILE", &key, "The key of --tls-cert"),
                             flags.Add("--tls-ca", "FILE", &authority,
                                       "The CA that signed " + peer + " certificate")}) {
      of_certificate.Needs(other.Needs(of_certificate));
    }
    return of_certificate;
  }

  std::optional<std::string> certificate;
  std::string key;
  std::string authority;
};

}  // namespace berth

#endif  // BERTH_CLI_TLS_FLAGS_H_
