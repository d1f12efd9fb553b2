// What `explain` offers, done as a person would do it, on random clusters with gangs, queues, racks
// and reservations.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/engine.h"
#include "core/inspector.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "re2/re2.h"
#include "tests/properties/generator.h"
#include "tests/support/objects.h"

namespace berth {
namespace {

using test::For;
using test::Ref;

constexpr std::string_view kGpu = "nvidia.com/gpu";
constexpr std::string_view kGang = "berth.dev/gang";
constexpr std::string_view kMaxRuntime = "berth.dev/max-runtime";
constexpr std::string_view kRequired = "kueue.x-k8s.io/podset-required-topology";

auto& Annotations(v1::Pod& pod) { return *pod.mutable_metadata()->mutable_annotations(); }

void SetLimit(std::string_view resource, std::string_view amount, v1::Pod& pod) {
  (*pod.mutable_spec()->mutable_containers(0)->mutable_resources()->mutable_limits())[resource]
      .set_value(amount);
}

std::string JobOf(const v1::Pod& pod) {
  const auto gang = pod.metadata().annotations().find(kGang);
  return gang != pod.metadata().annotations().end() ? gang->second : pod.metadata().name();
}

// A cluster with a scheduler that does at once all that the engine says.
class World {
 public:
  explicit World(uint64_t seed) : random_(seed) {
    v1::Changes objects;
    const int racks = 2 + random_.Below(2);
    for (int i = 0; i < 2 * racks; ++i) *objects.add_nodes() = MakeNode(i, racks);
    for (const std::string name : {"a", "b", "c"}) *objects.add_queues() = MakeQueue(name, racks);
    engine_->Load(objects, now_);
    engine_->SetWatched(true);
    engine_->KeepWaitsForEver();
    for (int i = 0, jobs = 10 + random_.Below(10); i < jobs; ++i) {
      Submit(absl::StrCat("j", i));
      now_ += absl::Minutes(random_.Below(4));
      if (random_.OneIn(4)) EndSomeJob();
      Settle();
    }
    // Reasons get new numbers every half minute, a few at a time.
    for (int i = 0; i < 4; ++i) {
      now_ += absl::Seconds(i == 0 ? 31 : 1);
      Settle();
    }
  }

  // From now on it is like a cluster in files.
  void Unwatch() {
    engine_->SetWatched(false);
    is_watched_ = false;
  }

  std::set<std::string> WaitingJobs() const {
    std::set<std::string> jobs;
    for (const auto& [name, pod] : pods_) {
      if (pod.spec().node_name().empty()) jobs.insert(JobOf(pod));
    }
    return jobs;
  }

  v1::ExplainResponse Explain(const std::string& name) {
    return *Inspector(*engine_).Explain(For<v1::ExplainRequest>(Ref(name)), now_);
  }

  std::string ListedReason(const v1::PodRef& pod) {
    v1::OverviewRequest request;
    request.set_max_pending_pods(1000);
    request.set_run_round(true);
    const v1::OverviewResponse overview = *Inspector(*engine_).Overview(request, now_);
    for (const v1::PendingPod& listed : overview.pending_pods()) {
      if (listed.pod().name() == pod.name()) return listed.reason();
    }
    return "";
  }

  std::string Condition(const v1::PodRef& pod) {
    return engine_->Filter(For<v1::FilterRequest>(pod))->refusal().reason();
  }

  // Goes by the remedy's words alone. Returns whether a pod of the job then starts.
  bool StartsAfter(const v1::Remedy& remedy, const std::string& job) {
    std::vector<v1::Pod*> members;
    for (auto& [name, pod] : pods_) {
      if (JobOf(pod) == job && pod.spec().node_name().empty()) members.push_back(&pod);
    }
    v1::Changes changes;
    const std::string text = remedy.change().substr(0, remedy.change().find("; it starts by"));
    for (const std::string_view step : absl::StrSplit(text, ", and ")) {
      if (absl::StartsWith(step, "wait for pod")) {
        for (const v1::PodRef& pod : remedy.departures()) Delete(pod.name(), changes);
      } else if (!ChangeObject(step, changes)) {
        for (v1::Pod* member : members) ChangePod(step, *member);
      }
    }
    for (const v1::Pod* member : members) *changes.add_pods() = *member;
    engine_->Apply(changes, now_);

    started_.clear();
    if (is_watched_) {
      Settle();
      return started_.contains(job);
    }
    const v1::Plan plan = *engine_->Plan(now_);
    return std::ranges::any_of(plan.pods(), [&](const v1::PlannedPod& pod) {
      return pod.outcome() == v1::PlannedPod::PLACED && JobOf(pods_.at(pod.name())) == job;
    });
  }

 private:
  v1::Node MakeNode(int index, int racks) {
    v1::Node& node = nodes_[absl::StrCat("n", index)];
    node.mutable_metadata()->set_name(absl::StrCat("n", index));
    (*node.mutable_metadata()->mutable_labels())["rack"] = absl::StrCat("r", index % racks);
    node.mutable_spec()->set_unschedulable(random_.OneIn(15));
    auto& allocatable = *node.mutable_status()->mutable_allocatable();
    allocatable["cpu"].set_value("32");
    allocatable[kGpu].set_value("4");
    return node;
  }

  v1::Queue MakeQueue(const std::string& name, int racks) {
    v1::Queue& queue = queues_[name];
    queue.mutable_metadata()->set_name(name);
    v1::QueueSpec& spec = *queue.mutable_spec();
    if (!random_.OneIn(4))
      (*spec.mutable_deserved())[kGpu].set_value(absl::StrCat(1 + random_.Below(3 * racks)));
    if (random_.OneIn(5)) (*spec.mutable_capability())[kGpu].set_value("10");
    return queue;
  }

  void Submit(const std::string& job) {
    v1::Pod pod;
    pod.mutable_metadata()->mutable_creation_timestamp()->set_seconds(absl::ToUnixSeconds(now_));
    pod.mutable_spec()->add_containers()->set_name("main");
    pod.mutable_spec()->set_priority(random_.OneOf({0, 0, 0, 5}));
    SetLimit(kGpu, random_.OneOf({"1", "1", "2", "4"}), pod);
    SetLimit("cpu", random_.OneOf({"1", "2", "4", "20"}), pod);
    Annotations(pod)["berth.dev/queue"] = random_.OneOf({"a", "a", "b", "c"});
    if (random_.OneIn(3)) Annotations(pod)[kMaxRuntime] = "4h";
    const int size = random_.OneOf({1, 1, 2, 3});
    if (size > 1) {
      Annotations(pod)[kGang] = job;
      Annotations(pod)["berth.dev/gang-size"] = absl::StrCat(size);
      if (random_.OneIn(2)) Annotations(pod)[kRequired] = "rack";
    }
    v1::Changes changes;
    for (int i = 0; i < size; ++i) {
      pod.mutable_metadata()->set_name(size == 1 ? job : absl::StrCat(job, "-", i));
      *changes.add_pods() = pods_[pod.metadata().name()] = pod;
    }
    engine_->Apply(changes, now_);
    for (const v1::Pod& member : changes.pods()) Attempt(member.metadata().name());
  }

  void Delete(const std::string& name, v1::Changes& changes) {
    *changes.add_deleted_pods() = Ref(name);
    pods_.erase(name);
  }

  void EndSomeJob() {
    const std::string job = JobOf(std::next(pods_.begin(), random_.Below(pods_.size()))->second);
    v1::Changes changes;
    for (const auto& [name, pod] : std::map(pods_)) {
      if (JobOf(pod) == job) Delete(name, changes);
    }
    engine_->Apply(changes, now_);
  }

  void Attempt(const std::string& name) {
    if (!pods_.contains(name) || !pods_[name].spec().node_name().empty()) return;
    const auto response = *engine_->Allocate(For<v1::AllocateRequest>(Ref(name)), now_);
    if (!response.has_grant()) {
      ASSERT_TRUE(engine_->Wait(For<v1::WaitRequest>(Ref(name)), now_).ok());
      return;
    }
    v1::Pod& pod = pods_[name] = test::Bound(pods_[name], response.grant());
    pod.mutable_status()->set_phase("Running");
    pod.mutable_status()->mutable_start_time()->set_seconds(absl::ToUnixSeconds(now_));
    engine_->Apply(test::Objects({}, {pod}), now_);
    started_.insert(JobOf(pod));
  }

  void Settle() {
    for (int quiet = 0, cycles = 0; quiet < 2; ++cycles) {
      ASSERT_LT(cycles, 100);
      const v1::WatchResponse news = engine_->Announce(now_);
      v1::Changes evictions;
      for (const v1::Proposal& proposal : news.proposals()) {
        v1::ReviewRequest review;
        review.set_proposal_id(proposal.id());
        if (!engine_->Review(review, now_)->accepted()) continue;
        for (const v1::Eviction& victim : proposal.evictions()) Delete(victim.name(), evictions);
      }
      engine_->Apply(evictions, now_);
      for (const v1::PodRef& pod : news.retry()) Attempt(pod.name());
      quiet = news.proposals().empty() && news.retry().empty() ? quiet + 1 : 0;
    }
  }

  bool ChangeObject(std::string_view step, v1::Changes& changes) {
    static const RE2 kQueue(R"(let queue (\w+) (deserve|use up to) (\d+) nvidia.com/gpu, .* more)");
    static const RE2 kUncordon(R"(uncordon node (\w+))");
    std::string name;
    std::string verb;
    std::string amount;
    if (RE2::FullMatch(step, kQueue, &name, &verb, &amount)) {
      v1::QueueSpec& spec = *queues_.at(name).mutable_spec();
      (verb == "deserve" ? *spec.mutable_deserved() : *spec.mutable_capability())[kGpu].set_value(
          amount);
      *changes.add_queues() = queues_.at(name);
      return true;
    }
    if (!RE2::FullMatch(step, kUncordon, &name)) return false;
    nodes_.at(name).mutable_spec()->set_unschedulable(false);
    *changes.add_nodes() = nodes_.at(name);
    return true;
  }

  static void ChangePod(std::string_view step, v1::Pod& pod) {
    std::string amount;
    if (RE2::FullMatch(step, R"(ask for (\d+) cards?)", &amount)) {
      SetLimit(kGpu, amount, pod);
    } else if (RE2::FullMatch(step, R"(ask for at most (\w+) cpu)", &amount)) {
      SetLimit("cpu", amount, pod);
    } else if (RE2::PartialMatch(step, R"(max-runtime.* (\w+), so that)", &amount)) {
      Annotations(pod)[kMaxRuntime] = amount;
    } else if (RE2::FullMatch(step, R"(give it a priority of (\d+))", &amount)) {
      pod.mutable_spec()->set_priority(std::stoi(amount));
    } else {
      ASSERT_EQ(step, "make its required topology a preferred one");
      Annotations(pod).erase(kRequired);
      Annotations(pod)["kueue.x-k8s.io/podset-preferred-topology"] = "rack";
    }
  }

  Generator random_;
  std::unique_ptr<Engine> engine_ = *Engine::Create({});
  bool is_watched_ = true;
  absl::Time now_ = absl::FromUnixSeconds(1'000'000);
  std::map<std::string, v1::Node> nodes_;
  std::map<std::string, v1::Queue> queues_;
  std::map<std::string, v1::Pod> pods_;
  std::set<std::string> started_;
};

constexpr uint64_t kSeeds = 60;

class Remedies : public testing::TestWithParam<bool> {
 protected:
  static World Make(uint64_t seed) {
    World world(seed);
    if (!GetParam()) world.Unwatch();
    return world;
  }
};

TEST_P(Remedies, TheFirstThatExplainOffersStartsTheJob) {
  constexpr std::string_view kKinds[] = {"ask for",     "wait for", "deserve",  "use up to",
                                         "max-runtime", "priority", "topology", "uncordon"};
  std::map<std::string_view, int> offered;
  int waiting = 0;
  int helped = 0;
  for (uint64_t seed = 1; seed <= kSeeds; ++seed) {
    World asked = Make(seed);
    for (const std::string& job : asked.WaitingJobs()) {
      const v1::ExplainResponse answer = asked.Explain(job);
      ++waiting;
      if (answer.remedies().empty()) continue;
      ++helped;
      const v1::Remedy& remedy = answer.remedies(0);
      EXPECT_TRUE(Make(seed).StartsAfter(remedy, job))
          << "seed " << seed << ", job " << job << ": " << answer.reason() << "\n"
          << remedy.change();
      for (const std::string_view kind : kKinds)
        offered[kind] += absl::StrContains(remedy.change(), kind) ? 1 : 0;
    }
  }
  for (const std::string_view kind : kKinds) EXPECT_GT(offered[kind], 0) << kind;
  EXPECT_GT(helped, waiting / 2);
  RecordProperty("waiting", waiting);
  RecordProperty("helped", helped);
}

TEST_P(Remedies, TheConditionAndEveryQuestionGiveOneReason) {
  std::set<v1::Obstacle::Code> causes;
  for (uint64_t seed = 1; seed <= kSeeds; ++seed) {
    World world = Make(seed);
    for (const std::string& job : world.WaitingJobs()) {
      const v1::ExplainResponse answer = world.Explain(job);
      EXPECT_EQ(world.ListedReason(answer.pod()), answer.reason()) << "seed " << seed;
      if (GetParam()) {
        EXPECT_EQ(world.Condition(answer.pod()), answer.reason()) << "seed " << seed;
      }
      if (!answer.obstacles().empty()) causes.insert(answer.obstacles(0).code());
    }
  }
  EXPECT_THAT(causes, testing::IsSupersetOf(
                          {v1::Obstacle::CODE_RESERVED_FOR_OTHER, v1::Obstacle::CODE_SHARE_USED,
                           v1::Obstacle::CODE_GANG_SHORT, v1::Obstacle::CODE_QUEUE_FULL}));
}

INSTANTIATE_TEST_SUITE_P(Watched, Remedies, testing::Bool());

}  // namespace
}  // namespace berth
