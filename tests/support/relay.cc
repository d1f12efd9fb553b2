#include "tests/support/relay.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "absl/log/absl_check.h"

namespace berth::test {
namespace {

constexpr int kPollMs = 5;

int OpenSocket(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  if (attach(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0) {
    return descriptor;
  }
  close(descriptor);
  return -1;
}

// False once either side has hung up.
bool Forward(const pollfd& from, int to, bool lose) {
  if (from.revents == 0) return true;
  std::array<char, 1 << 16> buffer{};
  const ssize_t size = read(from.fd, buffer.data(), buffer.size());
  return size > 0 && (lose || send(to, buffer.data(), size, MSG_NOSIGNAL) == size);
}

}  // namespace

int ListenOn(const std::string& path) {
  const int descriptor = OpenSocket(path, bind);
  ABSL_PCHECK(descriptor >= 0 && listen(descriptor, SOMAXCONN) == 0) << path;
  return descriptor;
}

int ConnectTo(const std::string& path) { return OpenSocket(path, connect); }

Relay::Relay(const std::string& listen_path, std::string target_path)
    : target_path_(std::move(target_path)),
      listener_(ListenOn(listen_path)),
      thread_(&Relay::Run, this) {}

Relay::~Relay() {
  stopping_ = true;
  thread_.join();
  close(listener_);
}

void Relay::Run() {
  while (!stopping_) {
    if (mending_.exchange(false)) losing_replies_ = false;
    pollfd waiting{.fd = listener_, .events = POLLIN};
    if (poll(&waiting, 1, kPollMs) <= 0) continue;
    const int caller = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    if (const int target = ConnectTo(target_path_); target >= 0) {
      Carry(caller, target);
      close(target);
    }
    close(caller);
  }
}

void Relay::Carry(int caller, int target) {
  while (!stopping_ && !mending_) {
    std::array<pollfd, 2> ends{
        {{.fd = caller, .events = POLLIN}, {.fd = target, .events = POLLIN}}};
    poll(ends.data(), ends.size(), kPollMs);
    if (!Forward(ends[0], target, /*lose=*/false) || !Forward(ends[1], caller, losing_replies_)) {
      return;
    }
  }
}

}  // namespace berth::test
