#include "tests/faults/simulation.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"

namespace berth::faults {
namespace {

constexpr int kStepsPerStore = 100;

class Simulation {
 public:
  Simulation(uint64_t seed, Tally& tally, std::string* scenario)
      : dice_(seed),
        world_(dice_),
        engine_(scenario),
        owner_(dice_, world_, engine_, tally),
        tally_(tally) {}

  std::string Run(int steps) && {
    for (int step = 0; step < steps && IsSound(); ++step) {
      TakeAnyStep();
      if (step % kStepsPerStore == 0) owner_.StoreUsage();
      owner_.CheckLedger();
      ++tally_["steps"];
    }
    owner_.set_faulty(false);
    Settle();
    owner_.CheckAtRest(false);
    while (IsSound() && EndPods([](const Work& pod) { return pod.bound.has_value(); })) Settle();
    owner_.CheckAtRest(true);
    return restless_ ? "the engine never comes to rest" : owner_.violation();
  }

 private:
  bool IsSound() const { return owner_.violation().empty() && !restless_; }

  void Arrive() {
    if (world_.objects().pods.size() >= world_.most_pods()) return;
    world_.Create(world_.DrawJob());
  }

  void EndAPod() {
    if (world_.objects().pods.empty()) return;
    const Work& pod = dice_.Any(world_.objects().pods)->second;
    if (pod.bound || dice_.OneIn(3)) world_.Delete(pod, dice_.OneIn(pod.gang.empty() ? 6 : 2));
  }

  bool EndPods(auto ends) {
    std::vector<Work> ending;
    for (const auto& [key, pod] : world_.objects().pods) {
      if (ends(pod)) ending.push_back(pod);
    }
    for (const Work& pod : ending)
      world_.Delete(pod, owner_.faulty() ? dice_.OneIn(2) : pod.terminating);
    return !ending.empty();
  }

  bool EndVictims() {
    return EndPods([](const Work& pod) { return pod.terminating; });
  }

  void TakeAnyStep() {
    int roll = dice_.Below(1030);
    const auto is = [&](int weight) { return (roll -= weight) < 0; };
    if (is(250)) {
      owner_.DeliverEvent();
    } else if (is(230)) {
      owner_.TryAPod();
    } else if (is(120)) {
      owner_.HearAnnouncement();
    } else if (is(60)) {
      owner_.AnswerAProposal();
    } else if (is(130)) {
      owner_.AdvanceABind();
    } else if (is(30)) {
      owner_.SweepAClaim();
    } else if (is(35)) {
      Arrive();
    } else if (is(70)) {
      EndAPod();
    } else if (is(15)) {
      EndVictims();
    } else if (is(55)) {
      owner_.PassTime(absl::Seconds(1 + dice_.Below(10)));
    } else {
      CauseAFault();
    }
  }

  void CauseAFault() {
    const int roll = dice_.Below(35);
    if (roll < 4) {
      world_.ChangeAPolicy();
    } else if (roll < 12) {
      ++tally_["changes of device"];
      world_.ChangeAMachine();
    } else if (roll < 24) {
      owner_.RepeatSomethingOld();
    } else if (roll < 27) {
      owner_.GrantToAStranger();
    } else if (roll < 32) {
      ++tally_["clock jumps"];
      owner_.PassTime(absl::Minutes(dice_.OneOf({1, 3, 6, 90})));
    } else if (roll == 32) {
      owner_.RestartEngine();
    } else if (roll == 33) {
      owner_.Relist();
    } else {
      owner_.ChangeLeader();
    }
  }

  // A borrower's turn may be up at any time.
  int64_t CountOtherEvictions() { return tally_["evictions"] - tally_["turns among borrowers"]; }

  // Lets every lease, veto and timeout run out. Evicted pods are made again, as by their
  // controllers.
  void Settle() {
    constexpr int kMostStepsInAMinute = 5000;
    constexpr int kMinutesToSettle = 15;
    for (int minute = 0; minute < kMinutesToSettle + 3 && IsSound(); ++minute) {
      owner_.PassTime(absl::Minutes(1));
      int steps = 0;
      const int64_t evictions = CountOtherEvictions();
      while (!restless_ && (owner_.DeliverEvent() || owner_.AdvanceABind() || owner_.TryAPod() ||
                            owner_.AnswerAProposal() || EndVictims() || owner_.SweepAClaim() ||
                            owner_.HearAnnouncement())) {
        restless_ = ++steps > kMostStepsInAMinute;
      }
      owner_.CheckLedger();
      restless_ |= minute >= kMinutesToSettle && CountOtherEvictions() > evictions;
    }
  }

  Dice dice_;
  World world_;
  RecordedEngine engine_;
  Owner owner_;
  Tally& tally_;
  bool restless_ = false;
};

}  // namespace

std::string Simulate(uint64_t seed, int steps, Tally& tally, std::string* scenario) {
  if (scenario != nullptr) *scenario = absl::StrCat("Seed ", seed, ":\n");
  return Simulation(seed, tally, scenario).Run(steps);
}

}  // namespace berth::faults
