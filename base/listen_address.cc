#include "base/listen_address.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/un.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace berth {
namespace {

constexpr std::string_view kSocketScheme = "unix:";
constexpr size_t kMaxSocketPathBytes = sizeof(sockaddr_un::sun_path) - 1;
constexpr int kMaxPort = 65535;

using Reach = ListenAddress::Reach;

// Whether an IP address is loopback. Nothing if `host` is not an IP address.
std::optional<Reach> ReachOf(std::string_view host) {
  if (absl::ConsumePrefix(&host, "[")) {
    in6_addr address{};
    if (!absl::ConsumeSuffix(&host, "]") ||
        inet_pton(AF_INET6, std::string(host).c_str(), &address) != 1)
      return std::nullopt;
    return IN6_IS_ADDR_LOOPBACK(&address) ? Reach::kThisMachine : Reach::kNetwork;
  }
  in_addr address{};
  if (inet_pton(AF_INET, std::string(host).c_str(), &address) != 1) return std::nullopt;
  return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET ? Reach::kThisMachine
                                                                     : Reach::kNetwork;
}

absl::StatusOr<ListenAddress> ParseSocket(std::string_view path) {
  if (path.starts_with("///")) path.remove_prefix(2);
  if (path.empty() || path.starts_with("//")) {
    return absl::InvalidArgumentError("the socket has no path; write unix:PATH");
  }
  if (path.size() > kMaxSocketPathBytes) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the path has ", path.size(), " bytes; choose one of at most ", kMaxSocketPathBytes));
  }
  // gRPC reads the address as a URI, and would use another file than the one checked here.
  if (path.find_first_of("%?#") != std::string_view::npos) {
    return absl::InvalidArgumentError("the path has a '%', '?' or '#'; choose one without");
  }
  return ListenAddress{.socket_path = std::string(path)};
}

absl::StatusOr<ListenAddress> ParseHostAndPort(std::string_view text, Reach reach) {
  const size_t colon = text.rfind(':');
  const std::string_view digits = colon == std::string_view::npos ? "" : text.substr(colon + 1);
  int port = 0;
  if (!std::ranges::all_of(digits, absl::ascii_isdigit) || !absl::SimpleAtoi(digits, &port) ||
      port > kMaxPort) {
    return absl::InvalidArgumentError(
        "the port is not a number from 0 to 65535; write 127.0.0.1:PORT or unix:PATH");
  }
  std::string_view host = text.substr(0, colon);
  // A name could resolve to anything, or to two addresses that two servers then split.
  if (host == "localhost") host = "127.0.0.1";
  if (reach == Reach::kThisMachine && ReachOf(host) != reach) {
    return absl::InvalidArgumentError(
        "the host is not loopback, so it needs mutual TLS; give --tls-cert, --tls-key and "
        "--tls-ca, or write 127.0.0.1:PORT, [::1]:PORT or unix:PATH");
  }
  if (!ReachOf(host)) {
    return absl::InvalidArgumentError(
        "the host is not an IP address; write 0.0.0.0:PORT or [::]:PORT for every interface");
  }
  return ListenAddress{.host = std::string(host), .port = port};
}

}  // namespace

absl::StatusOr<ListenAddress> ListenAddress::Parse(std::string_view text, Reach reach) {
  absl::StatusOr<ListenAddress> address = text.starts_with(kSocketScheme)
                                              ? ParseSocket(text.substr(kSocketScheme.size()))
                                              : ParseHostAndPort(text, reach);
  if (address.ok()) return address;
  return absl::InvalidArgumentError(absl::StrCat("listen address \"", absl::CHexEscape(text),
                                                 "\": ", address.status().message()));
}

std::string ListenAddress::ToString() const {
  return is_socket() ? absl::StrCat(kSocketScheme, socket_path) : absl::StrCat(host, ":", port);
}

}  // namespace berth
