#ifndef BERTH_TESTS_FAULTS_WORLD_H_
#define BERTH_TESTS_FAULTS_WORLD_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "absl/time/time.h"
#include "berth/v1/state.pb.h"

namespace berth::faults {

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  bool OneIn(int odds) { return Below(odds) == 0; }
  int OneOf(std::initializer_list<int> values) { return values.begin()[Below(values.size())]; }
  // `items` must not be empty.
  auto Any(auto& items) { return std::next(items.begin(), Below(items.size())); }

 private:
  std::mt19937_64 random_;
};

inline constexpr int kCpusPerNode = 16;
inline constexpr int kSlotsPerCard = 4;
inline constexpr int kMigCardMib = 40960;
// The one namespace with a quota, and its limit.
inline constexpr std::string_view kLimited = "limited";
inline constexpr int kQuotaMib = 40000;

struct Card {
  std::string id;
  int memory_mib = 0;
  bool mig = false;
  bool healthy = true;
  bool disabled = false;
};

inline std::string ZoneOf(std::string_view node) { return node.back() % 2 == 0 ? "a" : "b"; }

std::multiset<std::string> CardsOf(const v1::Grant& grant);

struct Machine {
  v1::Node Object() const;

  std::string name;
  std::vector<Card> cards;
  // Its cards come through DRA.
  bool dra = false;
  // How many pods had been made when it last came back.
  int64_t returned_at = 0;
  bool deleted = false;
};

// A queue. Its amounts are of card memory.
struct Team {
  // Empty under the root.
  std::string parent;
  int deserved_mib = 0;
  std::optional<int> capability_mib;
};

// Every queue, by name.
struct Teams : std::map<std::string, Team> {
  v1::Queue Object(const std::string& name) const;
  // The team and the one above it. Empty for a name that is unknown.
  std::vector<std::string> PathOf(const std::string& name) const;

  int version = 0;
};

struct Group {
  std::string key() const { return namespace_name + "/" + name; }
  v1::PodGroup Object() const;

  std::string namespace_name;
  std::string name;
  std::string team;
  int minimum = 1;
  bool deleted = false;
};

// The one disruption budget, which covers the guarded pods.
struct Budget {
  v1::PodDisruptionBudget Object() const;

  int allowed = 0;
};

// A pod's rule on the pods that have the same one.
enum class Rule : uint8_t { kNone, kHostPort, kOwnNode, kSameZone, kZoneSpread };

// When a pod allows Berth to move it.
enum class Moves : uint8_t { kNever, kAnyTime, kAfterSaves };
inline constexpr int kMinutesBetweenSaves = 10;

// A pod, in the terms that the checker needs.
struct Work {
  std::string key() const { return namespace_name + "/" + name; }
  v1::PodRef Ref() const;
  v1::Pod Object() const;

  std::string namespace_name;
  std::string name;
  std::string uid;
  int cpus = 1;
  // Each container asks for the same. No memory means whole cards.
  int containers = 1;
  int cards = 1;
  int memory_mib = 0;
  int cores = 0;
  // It asks by a claim of its own, and not by limits.
  bool has_claim = false;
  int priority = 0;
  bool is_protected = false;
  Rule rule = Rule::kNone;
  std::string gang;
  int gang_size = 0;
  // A PodGroup states the size, and not the pod.
  bool has_group = false;
  bool needs_one_zone = false;
  std::string team;
  // Of the teams when it was made.
  int teams_version = 0;
  // How many pods had been made before its job.
  int64_t made_at = 0;
  bool is_guarded = false;
  Moves moves = Moves::kNever;

  // The grant under which it was bound.
  std::optional<v1::Grant> bound;
  absl::Time started;
  bool terminating = false;
  absl::Time grace_end;
  bool deleted = false;
};

// The ResourceClaim of one pod: from a template, or made for its limits when it is bound.
struct Claim {
  std::string key() const { return owner.namespace_name + "/" + name; }

  std::string name;
  Work owner;
  // The grant whose devices have been written on it.
  std::optional<v1::Grant> grant;
  bool deleted = false;
};

// One version of one object.
using Event = std::variant<Machine, Work, Claim, Teams, Group, Budget>;

void AddTo(v1::Changes& changes, const Event& event);

struct Objects {
  void Take(const Event& event);
  // Null unless that very pod exists.
  const Work* Find(const v1::PodRef& ref) const;

  std::map<std::string, Machine> machines;
  std::map<std::string, Work> pods;
  // By the uid of the owner.
  std::map<std::string, Claim> claims;
  Teams teams;
  std::map<std::string, Group> groups;
  std::optional<Budget> budget;
};

// The API server: what is true, and the events on their way from it.
class World {
 public:
  explicit World(Dice& dice);

  const Objects& objects() const { return objects_; }

  int machines_ever() const { return static_cast<int>(machines_.size()); }

  // Moves need free cards, which a long backlog would take.
  size_t most_pods() const { return is_sparse_ ? 2 * machines_.size() : 20; }

  // A lone pod or a whole gang, which does not exist yet.
  std::vector<Work> DrawJob();
  void Create(const std::vector<Work>& job);
  // Writes the grant's devices on its pod's claim. Fails if the pod is gone, or the claim has
  // others.
  bool Reserve(const v1::Grant& grant);
  // Takes the claim's devices away. It is deleted unless its pod may still use it.
  void Clear(Claim claim);
  // Fails unless the pod exists and is unbound.
  bool Bind(const v1::Grant& grant, absl::Time now);
  void Evict(const v1::PodRef& ref, absl::Time now);
  // If `comes_back`, a new pod takes its name.
  void Delete(Work pod, bool comes_back);
  // A card fails, recovers, shrinks, grows or is disabled, or its node goes or returns.
  void ChangeAMachine();
  // The queues get other amounts, or the budget allows another number of disruptions.
  void ChangeAPolicy();

  // Each object's events stay in order, and nothing else does.
  std::optional<Event> NextEvent();
  // The events of this pod's claim, which are then no longer on their way.
  std::deque<Event> TakeEventsOfClaim(const std::string& uid);
  void DropEvents() { events_.clear(); }

 private:
  void Publish(const Machine& machine);
  void Publish(const Work& pod);
  void Publish(const Claim& claim);
  void PublishNew(const Work& pod);
  void Publish(const std::string& key, const Event& event);
  void DrawSize(Work& pod);
  void DrawTeams();

  Dice& dice_;
  Objects objects_;
  std::vector<Machine> machines_;
  const bool has_teams_ = dice_.OneIn(2);
  const bool has_dra_ = dice_.OneIn(2);
  const bool is_sparse_ = dice_.OneIn(5);
  const bool has_moves_ = is_sparse_ || dice_.OneIn(2);
  std::map<std::string, std::deque<Event>> events_;
  int64_t pods_made_ = 0;
};

}  // namespace berth::faults

#endif  // BERTH_TESTS_FAULTS_WORLD_H_
