#ifndef BERTH_TESTS_SCENARIOS_ACTIONS_H_
#define BERTH_TESTS_SCENARIOS_ACTIONS_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/engine.h"
#include "manifest/yaml_tree.h"
#include "tests/scenarios/claim_controller.h"
#include "tests/scenarios/facts.h"

namespace berth::test {

// Does the steps of one scenario to a real engine, which starts with an empty snapshot.
class Actions {
 public:
  Actions();

  // `step` is a mapping whose first key is the verb.
  Facts Do(const YamlNode& step);

  const Engine& engine() const { return *engine_; }

 private:
  Facts Configure(const YamlNode& step);
  Facts Restart(const YamlNode& step);
  Facts Snapshot(const YamlNode& step);
  Facts Wait(const YamlNode& step);

  Facts SendClasses(const YamlNode& step);
  Facts SendNodes(const YamlNode& step);
  Facts SendPods(const YamlNode& step);
  Facts SendQuotas(const YamlNode& step);
  Facts SendStorage(const YamlNode& step);
  Facts Bind(const YamlNode& step);
  Facts Delete(const YamlNode& step);
  Facts Apply(const YamlNode& step);

  Facts Filter(const YamlNode& step);
  Facts Score(const YamlNode& step);
  Facts Allocate(const YamlNode& step);
  Facts Release(const YamlNode& step);
  Facts Admit(const YamlNode& step);
  Facts Plan(const YamlNode& step);
  Facts Inventory(const YamlNode& step);
  Facts Explain(const YamlNode& step);

  Facts SendBatchObjects(const YamlNode& step);
  Facts Await(const YamlNode& step);
  Facts Announce(const YamlNode& step);
  Facts Review(const YamlNode& step);
  Facts Start(const YamlNode& step);
  Facts AllocateGang(const YamlNode& step);
  Facts Call(const YamlNode& step);

  Facts SendDraObjects(const YamlNode& step);
  Facts WriteClaims(const YamlNode& step);
  Facts SwitchSelectors(const YamlNode& step);

  // Adds what `form` says to `pod`, and the pod's own claim, if it has one, to `changes`.
  void ReadPod(const YamlNode& form, v1::Pod& pod, v1::Changes& changes);
  void AddBound(const std::string& name, v1::Changes& changes);
  Facts Send(const v1::Changes& changes);
  template <typename Request>
  Request RequestFor(const YamlNode& step);

  v1::Config config_;
  std::unique_ptr<Engine> engine_;
  absl::Time now_ = absl::UnixEpoch();
  // The last version of each pod, and its last grant, by name.
  std::map<std::string, v1::Pod> pods_;
  std::map<std::string, v1::Grant> grants_;
  ClaimController claims_;
  bool evaluates_selectors_ = true;
  // Ids are opaque, so scenarios number grants and proposals from 1 in the order in which they
  // first appear.
  std::vector<uint64_t> grant_ids_;
  std::vector<uint64_t> proposals_;
};

}  // namespace berth::test

#endif  // BERTH_TESTS_SCENARIOS_ACTIONS_H_
