#ifndef BERTH_TESTS_SUPPORT_RELAY_H_
#define BERTH_TESTS_SUPPORT_RELAY_H_

#include <atomic>
#include <string>
#include <thread>

namespace berth::test {

// Carries one connection at a time between two Unix sockets, and loses bytes on demand. All methods
// are thread-safe.
class Relay {
 public:
  Relay(const std::string& listen_path, std::string target_path);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  // From now on requests arrive, and nothing comes back.
  void LoseReplies() { losing_replies_ = true; }

  // Cuts the connection that lost bytes. Later ones are sound.
  void Mend() { mending_ = true; }

 private:
  void Run();
  void Carry(int caller, int target);

  const std::string target_path_;
  const int listener_;
  std::atomic<bool> losing_replies_ = false;
  std::atomic<bool> mending_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

// Descriptors that the caller closes. `ConnectTo` gives -1 if nobody listens.
int ListenOn(const std::string& path);
int ConnectTo(const std::string& path);

}  // namespace berth::test

#endif  // BERTH_TESTS_SUPPORT_RELAY_H_
