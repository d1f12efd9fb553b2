#ifndef BERTH_TESTS_FAULTS_OWNER_H_
#define BERTH_TESTS_FAULTS_OWNER_H_

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/faults/checker.h"
#include "tests/faults/recorded_engine.h"
#include "tests/faults/world.h"

namespace berth::faults {

// How often each thing worth seeing has happened, by name.
using Tally = std::map<std::string, int64_t>;

// Stands between the world and the engine as the shim does, and keeps to the API's contract, but on
// a network that loses and repeats. Each method is one step, and checks what the engine answers.
class Owner {
 public:
  Owner(Dice& dice, World& world, RecordedEngine& engine, Tally& tally);

  // Empty, or the first thing that was wrong.
  const std::string& violation() const { return violation_; }
  bool faulty() const { return faulty_; }
  void set_faulty(bool faulty) { faulty_ = faulty; }

  // These return whether there was anything to do.
  bool DeliverEvent();
  bool TryAPod();
  bool HearAnnouncement();
  bool AnswerAProposal();
  bool AdvanceABind();
  // Clears a claim whose pod has gone, as the controller does, or whose bind was given up.
  bool SweepAClaim();

  // A caller outside Kubernetes takes a pod or a gang, and never comes back.
  void GrantToAStranger();
  // A delayed request arrives, or an event is repeated.
  void RepeatSomethingOld();
  void PassTime(absl::Duration time);

  // Keeps the history of usage, as the leader does in the API server.
  void StoreUsage();
  void RestartEngine();
  // The watch breaks, so events are lost and a new snapshot is sent.
  void Relist();
  // The old leader's binds land or are fenced, and the new one knows nothing of them.
  void ChangeLeader();

  void CheckLedger();
  // For when there is nothing left to do. With `is_empty`, no pod runs either.
  void CheckAtRest(bool is_empty);

 private:
  struct Granted {
    Work pod;
    v1::Grant grant;
  };
  struct AssumedPod : Granted {
    std::optional<absl::Time> bind_began;
    bool has_reserved = false;
    // It is renewed until the pod is seen bound.
    bool landed = false;
  };

  bool Happens(int odds, const char* fault);
  void Report(std::string wrong);
  Allocations InTheLedger() const;
  Allocations InTheWorld(const Work& except) const;
  void NoteGrant(const Work& pod, const v1::Grant& grant);
  void Send(const Event& event);
  void ForgetEnded(const std::string& key);
  bool Reserve(AssumedPod& assumed);
  void Release(const v1::Grant& grant);
  void SendSnapshot();
  void WriteStatuses(const v1::WatchResponse& news);

  Dice& dice_;
  World& world_;
  RecordedEngine& engine_;
  Tally& tally_;
  bool faulty_ = true;
  std::string violation_;

  Objects told_;
  // By day.
  std::map<int64_t, v1::UsageRecord> usage_;
  std::set<std::string> to_try_;
  bool was_told_to_retry_ = false;
  absl::Time last_flush_ = absl::UnixEpoch();
  std::deque<v1::Proposal> proposals_;
  // These are by the pod's key. The engine may have a grant whose reply was lost.
  std::map<std::string, AssumedPod> assumed_;
  std::map<std::string, Granted> in_engine_;
  std::map<std::string, Granted> strangers_;
  // Of this engine.
  std::vector<v1::Grant> released_;
  std::optional<Work> old_version_;
};

}  // namespace berth::faults

#endif  // BERTH_TESTS_FAULTS_OWNER_H_
