#ifndef BERTH_TESTS_SUPPORT_SERVICE_FIXTURE_H_
#define BERTH_TESTS_SUPPORT_SERVICE_FIXTURE_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/client.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/server.h"

namespace berth::test {

// So long that only a fault, never a slow machine, uses it up.
inline constexpr absl::Duration kPatience = absl::Seconds(30);

// Polls `condition` for up to `kPatience`.
bool Eventually(absl::FunctionRef<bool()> condition);

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename Value>
absl::Status StatusOf(const absl::StatusOr<Value>& result) {
  return result.status();
}

MATCHER(Succeeds, "") {
  *result_listener << StatusOf(arg);
  return StatusOf(arg).ok();
}

MATCHER_P2(FailsWith, code, words, "") {
  *result_listener << StatusOf(arg);
  return StatusOf(arg).code() == code &&
         StatusOf(arg).message().find(words) != std::string_view::npos;
}

// A real server on a Unix socket, and a client of it.
//
// Each test runs in an empty folder of its own, which keeps socket paths within their 107 bytes.
class ServiceFixture : public ::testing::Test {
 protected:
  static constexpr char kSocketPath[] = "berth.sock";
  static constexpr char kAddress[] = "unix:berth.sock";

  ServiceFixture();

  // Starts a server, in place of any earlier one. Without `state` it waits for a snapshot.
  void Serve(const std::optional<v1::Changes>& state = std::nullopt);

  // Starts one more server, with no snapshot.
  absl::StatusOr<std::unique_ptr<Server>> ServeAlso(const std::string& address) const;

  void SetLease(absl::Duration lease, absl::Duration bind_grace);

  // The names of the pods on any card.
  std::vector<std::string> Residents() const;
  bool IsReady() const;

  // Allocates a whole pod, and expects a grant.
  v1::Grant Grant(const v1::Pod& pod) const;

  v1::Config config;
  Server::Options options{.listen_address = kAddress};
  std::unique_ptr<Server> server;
  Client client{kAddress, {.timeout = kPatience, .wait_for_server = true}};
};

}  // namespace berth::test

#endif  // BERTH_TESTS_SUPPORT_SERVICE_FIXTURE_H_
