// The history of usage: its rules one by one, and then against plain sums through restarts and
// jumps of the clock.

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/cache/cache_lister.h"
#include "core/engine.h"
#include "core/inspector.h"
#include "core/queue/cluster.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/properties/generator.h"
#include "tests/support/objects.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

using Records = std::vector<v1::UsageRecord>;

constexpr int64_t kDaySeconds = int64_t{24} * 3600;
// 2027-01-04.
constexpr absl::Time kMidnight = absl::FromUnixSeconds(20'822 * kDaySeconds);

v1::Node PlainNode(const std::string& name, const std::string& model, int cards) {
  v1::Node node;
  node.mutable_metadata()->set_name(name);
  (*node.mutable_metadata()->mutable_labels())["nvidia.com/gpu.product"] = model;
  auto& allocatable = *node.mutable_status()->mutable_allocatable();
  allocatable["cpu"].set_value("64");
  allocatable["memory"].set_value("64Gi");
  allocatable["nvidia.com/gpu"].set_value(absl::StrCat(cards));
  return node;
}

// One engine, with the objects and the clock that outlive it.
class Site {
 public:
  void AddNode(v1::Node node) { *objects_.add_nodes() = std::move(node); }

  // With no amount, it has a share by weight.
  void AddQueue(const std::string& name, int deserved = -1,
                const std::string& resource = "nvidia.com/gpu") {
    v1::Queue& queue = *objects_.add_queues();
    queue.mutable_metadata()->set_name(name);
    if (deserved >= 0)
      (*queue.mutable_spec()->mutable_deserved())[resource].set_value(absl::StrCat(deserved));
  }

  void Start(bool leads = true) {
    engine = Engine::Create(config).value();
    Sync();
    if (leads) Lead();
  }

  void Sync() {
    v1::Changes changes = objects_;
    for (const auto& [name, pod] : pods_) *changes.add_pods() = pod;
    EXPECT_THAT(engine->Load(changes, now), IsEmpty());
  }

  void Lead() const {
    for (const auto& [day, record] : stored) EXPECT_THAT(Send(record), IsEmpty());
    engine->SetWatched(true);
  }

  std::vector<v1::Problem> Send(const v1::UsageRecord& record) const {
    v1::Changes changes;
    *changes.add_usage_records() = record;
    return engine->Apply(changes, now);
  }

  void Save() {
    for (bool has_more = true; has_more;) {
      v1::UsageRecordsRequest request;
      for (const auto& [day, record] : stored) *request.add_stored_end_times() = record.end_time();
      const v1::UsageRecordsResponse news = Inspector(*engine).UsageRecords(request, now).value();
      for (const v1::UsageRecord& record : news.records())
        stored[record.start_time().seconds() / kDaySeconds] = record;
      has_more = !news.records().empty();
    }
  }

  void Put(const v1::Pod& pod) {
    pods_[pod.metadata().name()] = pod;
    EXPECT_THAT(engine->Apply(test::Objects({}, {pod}), now), IsEmpty());
  }

  void Create(const std::string& name, const std::string& queue, const std::string& namespace_name,
              int cards) {
    v1::Pod pod;
    pod.mutable_metadata()->set_name(name);
    pod.mutable_metadata()->set_namespace_(namespace_name);
    pod.mutable_metadata()->mutable_creation_timestamp()->set_seconds(absl::ToUnixSeconds(now));
    (*pod.mutable_metadata()->mutable_annotations())["berth.dev/queue"] = queue;
    v1::Container& container = *pod.mutable_spec()->add_containers();
    container.set_name("main");
    (*container.mutable_resources()->mutable_limits())["nvidia.com/gpu"].set_value(
        absl::StrCat(cards));
    Put(pod);
  }

  void Bind(const std::string& name, const std::string& node) {
    v1::Pod pod = pods_.at(name);
    pod.mutable_spec()->set_node_name(node);
    pod.mutable_status()->mutable_start_time()->set_seconds(absl::ToUnixSeconds(now));
    Put(pod);
  }

  void Run(const std::string& name, const std::string& queue, const std::string& namespace_name,
           int cards, const std::string& node = "n") {
    Create(name, queue, namespace_name, cards);
    Bind(name, node);
  }

  void Delete(const std::string& name) {
    v1::Changes changes;
    v1::PodRef& ref = *changes.add_deleted_pods() = test::Ref(name);
    ref.set_namespace_(pods_.at(name).metadata().namespace_());
    pods_.erase(name);
    engine->Apply(changes, now);
  }

  void Pass(absl::Duration time) { engine->ExpireGrants(now += time); }

  v1::UsageResponse Usage(const std::vector<std::string>& by = {}) const {
    v1::UsageRequest request;
    request.set_since("90d");
    request.mutable_by()->Assign(by.begin(), by.end());
    return Inspector(*engine).Usage(request, now).value();
  }

  // Each as its names, and the hours held, deserved and borrowed.
  std::vector<std::string> Hours(const std::vector<std::string>& by = {}) const {
    const v1::UsageResponse usage = Usage(by);
    std::vector<std::string> rows;
    for (const v1::UsageRow& row : usage.rows()) {
      rows.push_back(std::format("{}{}/{}/{} {:g} {:g} {:g}", row.day(), row.queue(),
                                 row.namespace_(), row.model(), row.held_card_hours(),
                                 row.deserved_card_hours(), row.borrowed_card_hours()));
    }
    return rows;
  }

  double Held() const { return Usage().total().held_card_hours(); }
  double Recent(const std::string& queue) const {
    return CacheLister(engine->cluster()).RecentCards(queue);
  }

  v1::Config config;
  absl::Time now = kMidnight + absl::Hours(1);
  std::unique_ptr<Engine> engine;
  std::map<int64_t, v1::UsageRecord> stored;

 private:
  v1::Changes objects_;
  std::map<std::string, v1::Pod> pods_;
};

// Two queues that deserve half of eight cards each.
class UsageTest : public testing::Test, protected Site {
 protected:
  using Site::Run;

  UsageTest() {
    AddNode(PlainNode("n", "NVIDIA-A10", 8));
    AddQueue("a", 4);
    AddQueue("b", 4);
    Start();
  }
};

TEST_F(UsageTest, NamespacesBearWhatTheirQueueBorrowed) {
  Run("p", "a", "x", 6);
  Run("q", "a", "y", 2);
  Pass(absl::Hours(2));
  EXPECT_THAT(Hours(), ElementsAre("a// 16 8 8", "b// 0 8 0"));
  EXPECT_THAT(Hours({"namespace"}), ElementsAre("// 0 8 0", "/x/ 12 6 6", "/y/ 4 2 2"));
  EXPECT_THAT(Hours({"model"}), ElementsAre("//A10 16 16 8"));
}

TEST_F(UsageTest, MidnightDividesARun) {
  Run("p", "a", "x", 1);
  Pass(absl::Hours(25));
  EXPECT_THAT(Hours({"day"}), ElementsAre("2027-01-04// 23 184 0", "2027-01-05// 2 16 0"));
}

TEST_F(UsageTest, AWaitAnEvictionAndItsLostWorkCountOnce) {
  Run("borrower", "a", "x", 8);
  Pass(absl::Hours(2));
  Create("owner", "b", "y", 4);
  v1::WaitRequest wait;
  wait.mutable_pod_ref()->set_namespace_("y");
  wait.mutable_pod_ref()->set_name("owner");
  ASSERT_TRUE(engine->Wait(wait, now).ok());
  const v1::WatchResponse news = engine->Announce(now);
  ASSERT_THAT(news.proposals(), SizeIs(1));
  EXPECT_EQ(Usage().total().evicted_pods(), 0);
  v1::ReviewRequest review;
  review.set_proposal_id(news.proposals(0).id());
  for (int i = 0; i < 2; ++i) ASSERT_TRUE(engine->Review(review, now).value().accepted());
  Pass(absl::Seconds(30));
  EXPECT_EQ(Usage().total().evicted_pods(), 0) << "the eviction may yet fail";
  Delete("borrower");
  for (int i = 0; i < 2; ++i) Bind("owner", "n");
  Save();
  Start();

  const v1::UsageResponse usage = Usage();
  ASSERT_THAT(usage.rows(), SizeIs(2));
  EXPECT_EQ(usage.rows(0).evicted_pods(), 1);
  EXPECT_EQ(usage.rows(0).lost_card_hours(), 16);
  EXPECT_EQ(usage.rows(1).started_pods(), 1);
  EXPECT_EQ(usage.rows(1).wait_seconds(), 30);
}

TEST_F(UsageTest, RecentUseFadesByItsHalfLifeAndOutlivesARestart) {
  config.mutable_usage_half_life()->set_seconds(3600);
  Start();
  Run("p", "a", "x", 8);
  Pass(absl::Hours(1));
  EXPECT_NEAR(Recent("a"), 4, 1e-9);
  Delete("p");
  for (int i = 0; i < 60; ++i) Pass(absl::Minutes(1));
  Save();
  Start();
  EXPECT_NEAR(Recent("a"), 2, 1e-9);
  EXPECT_EQ(Recent("b"), 0);
}

TEST_F(UsageTest, TheLeadersRecordReplacesWhatAStandbyCounted) {
  Run("p", "a", "x", 1);
  const absl::Time began = now;
  Pass(absl::Hours(2));
  Save();
  now = began + absl::Hours(1);
  Start(/*leads=*/false);
  Pass(absl::Hours(1) + absl::Seconds(30));
  EXPECT_THAT(Inspector(*engine).UsageTotals(), IsEmpty());
  Lead();
  EXPECT_NEAR(Held(), 2, 1e-9);
  Pass(absl::Hours(1));
  EXPECT_NEAR(Held(), 3, 1e-9);
  EXPECT_EQ(Usage().counted_seconds(), 3 * 3600);
}

TEST_F(UsageTest, ARecordThatComesLateIsAddedOnce) {
  Run("p", "a", "x", 1);
  Pass(absl::Hours(2));
  Save();
  const v1::UsageRecord record = stored.begin()->second;
  stored.clear();
  Start();
  Pass(absl::Hours(1));
  for (int i = 0; i < 2; ++i) EXPECT_THAT(Send(record), IsEmpty());
  EXPECT_NEAR(Held(), 3, 1e-9);
}

TEST_F(UsageTest, ADamagedRecordIsReportedAndChangesNothing) {
  Run("p", "a", "x", 1);
  Pass(absl::Hours(2));
  Save();
  Records damaged(7, stored.begin()->second);
  damaged[0].set_format_version(2);
  damaged[1].clear_start_time();
  damaged[2].mutable_end_time()->set_seconds(std::numeric_limits<int64_t>::max());
  damaged[3].set_counted_seconds(1e9);
  damaged[4].mutable_rows(0)->set_held_card_hours(std::nan(""));
  damaged[5].mutable_recent(0)->set_cards(-1);
  damaged[6].add_rows()->set_queue(std::string(size_t{1} << 20, 'q'));
  stored.clear();
  Start();
  for (const v1::UsageRecord& record : damaged) {
    const std::vector<v1::Problem> problems = Send(record);
    ASSERT_THAT(problems, SizeIs(1));
    EXPECT_THAT(problems[0].message(), HasSubstr("left out of the history"));
  }
  EXPECT_THAT(Hours(), IsEmpty());
}

TEST_F(UsageTest, OnlyNinetyDaysAreKept) {
  Run("p", "a", "x", 1);
  for (int day = 0; day < 200; ++day) Pass(absl::Hours(24));
  Save();
  EXPECT_THAT(stored, SizeIs(91));
  Pass(absl::Hours(24 * 365 * 1000));
  EXPECT_NEAR(Held(), 90 * 24 + 1, 1e-6);
}

TEST_F(UsageTest, ADayFromAClockFarAheadStopsNoCounting) {
  Run("p", "a", "x", 8);
  Pass(absl::Hours(1));
  Save();
  const absl::Time right = now;
  const double recent = Recent("a");
  now += absl::Hours(24 * 30);
  Start();
  Pass(absl::Hours(5));
  Save();
  now = right;
  Start();
  EXPECT_EQ(Recent("a"), recent);
  Pass(absl::Hours(1));
  EXPECT_NEAR(Held(), 16, 1e-9);
}

TEST_F(UsageTest, ASnapshotCarriesTheHistory) {
  Run("p", "a", "x", 6);
  Pass(absl::Hours(50));
  const std::vector<std::string> before = Hours({"day", "queue"});
  const double recent = Recent("a");
  v1::Changes all;
  const auto add = [&](v1::SnapshotResponse& part) {
    all.MergeFrom(part.changes());
    return true;
  };
  ASSERT_TRUE(Inspector(*engine).Snapshot(now, add).ok());
  engine = Engine::Create({}).value();
  EXPECT_THAT(engine->Load(all, now), IsEmpty());
  EXPECT_EQ(Hours({"day", "queue"}), before);
  EXPECT_EQ(Recent("a"), recent);
}

TEST(Usage, AShareByModelIsBorrowedByModel) {
  Site site;
  site.AddNode(PlainNode("n", "NVIDIA-A10", 4));
  site.AddNode(PlainNode("m", "NVIDIA-H100", 4));
  site.AddQueue("a", 4, "model.berth.dev/H100");
  site.Start();
  site.Run("p", "a", "x", 4);
  site.Pass(absl::Hours(1));
  EXPECT_THAT(site.Hours({"model"}), ElementsAre("//A10 4 0 4", "//H100 0 4 0"));
}

TEST(Usage, AShareByWeightIsBorrowedOnlyWhileAnotherQueueWaits) {
  Site site;
  site.AddNode(PlainNode("n", "NVIDIA-A10", 8));
  site.AddQueue("a");
  site.AddQueue("b");
  site.Start();
  site.Run("brief", "b", "y", 8);
  site.Pass(absl::Seconds(9));
  site.Delete("brief");
  site.Pass(absl::Minutes(1));
  site.Run("p", "a", "x", 8);
  site.Pass(absl::Hours(1));
  EXPECT_THAT(site.Hours(), ElementsAre("a// 8 8 0", "b// 0.02 0.02 0"));
  site.Create("q", "b", "y", 1);
  site.Create("r", "b", "y", 1);
  site.Pass(absl::Hours(1));
  EXPECT_THAT(site.Hours(), ElementsAre("a// 16 14 2", "b// 0.02 2.02 0"));
}

TEST(Usage, AShareOfACardCountsAsItsFractionOnceItIsBound) {
  Site site;
  site.AddNode(test::GpuNode("n"));
  site.Start();
  const v1::Pod pod = test::GpuPod("p", test::kCardMemoryMib / 4);
  const v1::Grant grant =
      site.engine->Allocate(test::For<v1::AllocateRequest>(pod), site.now).value().grant();
  site.Pass(absl::Minutes(1));
  site.Put(test::Bound(pod, grant));
  site.Pass(absl::Hours(4));
  EXPECT_THAT(site.Hours({"queue", "model"}), ElementsAre("default//T4 1 0 0"));
}

TEST(Usage, APodFollowsTheModelOfItsNode) {
  Site site;
  site.AddNode(PlainNode("n", "NVIDIA-A10", 4));
  site.Start();
  site.Run("p", "default", "x", 1);
  site.Pass(absl::Hours(1));
  site.engine->Apply(test::Objects({PlainNode("n", "NVIDIA-L4", 4)}), site.now);
  site.Pass(absl::Hours(2));
  EXPECT_THAT(site.Hours({"model"}), ElementsAre("//A10 1 0 0", "//L4 2 0 0"));
}

TEST(Usage, AThousandQueuesWithTheLongestNamesFitInARecord) {
  constexpr int kQueues = 1000;
  constexpr int kNamespaces = 3;
  const auto name = [](int number, size_t length) {
    return absl::StrCat(std::string(length - 4, 'x'), 1000 + number);
  };
  Site site;
  for (int i = 0; i < kQueues; ++i) {
    site.AddQueue(name(i, 253), 2);
    site.AddNode(PlainNode(absl::StrCat(i), "NVIDIA-A10", kNamespaces));
  }
  site.Start();
  for (int i = 0; i < kQueues * kNamespaces; ++i)
    site.Run(absl::StrCat(i), name(i % kQueues, 253), name(i, 63), 1, absl::StrCat(i % kQueues));
  site.Pass(absl::Hours(1));
  site.Save();
  EXPECT_LT(site.stored.begin()->second.ByteSizeLong(), 950 << 10);
  const std::vector<std::string> before = site.Hours({"queue", "namespace"});
  site.Start();

  EXPECT_EQ(site.Hours({"queue", "namespace"}), before);
  EXPECT_THAT(site.Hours(), testing::AllOf(SizeIs(kQueues), testing::Each(HasSubstr(" 3 2 1"))));
  EXPECT_GT(site.Recent(name(kQueues - 1, 253)), 0);
}

// Keeps its own books beside a site's engine, by adding up each stretch of time as it passes.
class Bookkeeper {
 public:
  // Shares are exact only if no two changes are under 15 seconds apart.
  Bookkeeper(uint64_t seed, bool is_coarse) : random_(seed), is_coarse_(is_coarse) {
    site_.now += absl::Seconds(30);
    site_.AddNode(PlainNode("n", "NVIDIA-A10", 64));
    for (const auto& [queue, deserved] : deserved_) site_.AddQueue(queue, deserved);
    site_.Start();
  }

  void Step() {
    Pass(random_.OneIn(20) ? absl::Hours(1 + random_.Below(40)) : Pause());
    const int action = random_.Below(20);
    if (action < 12) {
      ChangePod();
    } else if (action < 17) {
      Save();
    } else if (action == 17) {
      site_.now += absl::Minutes(random_.Below(2000) - 1000);
      site_.Start();
      live_ = stored_;
    } else if (action == 18) {
      // The stream breaks, and the same engine gets the older records again.
      site_.engine->SetWatched(false);
      site_.engine->BeginSnapshot();
      site_.Pass(Pause());
      site_.Sync();
      site_.Lead();
    } else {
      site_.Pass(-absl::Minutes(1 + random_.Below(300)));
    }
  }

  void Check() const {
    std::map<std::pair<std::string, std::string>, Sums> expected;
    for (const auto& [day, book] : live_) {
      if (day > Today()) continue;
      const std::string date =
          absl::FormatTime("%F", absl::FromUnixSeconds(day * kDaySeconds), absl::UTCTimeZone());
      for (const auto& [queue, sums] : book.sums) expected[{date, queue}] = sums;
    }
    const v1::UsageResponse usage = site_.Usage({"day", "queue"});
    ASSERT_THAT(usage.rows(), SizeIs(expected.size()));
    for (const v1::UsageRow& row : usage.rows()) Compare(row, expected[{row.day(), row.queue()}]);
  }

 private:
  struct Sums {
    double held = 0;
    double deserved = 0;
    double borrowed = 0;
    int started = 0;
  };

  struct Book {
    absl::Time end = absl::InfinitePast();
    std::map<std::string, Sums> sums;
  };

  struct Task {
    std::string queue;
    int cards = 0;
    bool runs = false;
  };

  int64_t Today() const { return absl::ToUnixSeconds(site_.now) / kDaySeconds; }

  absl::Duration Pause() {
    return is_coarse_ ? absl::Minutes(1 + random_.Below(30))
                      : absl::Milliseconds(1 + random_.Below(20'000));
  }

  void Compare(const v1::UsageRow& row, const Sums& sums) const {
    SCOPED_TRACE(row.day() + " " + row.queue());
    EXPECT_NEAR(row.held_card_hours(), sums.held, 1e-6);
    EXPECT_NEAR(row.deserved_card_hours(), sums.deserved, 1e-6);
    EXPECT_NEAR(row.borrowed_card_hours(), sums.borrowed, is_coarse_ ? 1e-6 : 0.1);
    EXPECT_EQ(row.started_pods(), sums.started);
  }

  void Pass(absl::Duration time) {
    const absl::Time to = site_.now + time;
    for (int64_t day = Today(); absl::FromUnixSeconds(day * kDaySeconds) < to; ++day) {
      Book& book = live_[day];
      const absl::Time from =
          std::max({site_.now, book.end, absl::FromUnixSeconds(day * kDaySeconds)});
      const absl::Time end = std::min(to, absl::FromUnixSeconds((day + 1) * kDaySeconds));
      if (end <= from) continue;
      book.end = end;
      Count(absl::ToDoubleHours(end - from), book);
    }
    site_.Pass(time);
  }

  void Count(double hours, Book& book) const {
    for (const auto& [queue, deserved] : deserved_) {
      int cards = 0;
      for (const auto& [name, task] : tasks_)
        cards += task.runs && task.queue == queue ? task.cards : 0;
      Sums& sums = book.sums[queue];
      sums.held += hours * cards;
      sums.deserved += hours * deserved;
      sums.borrowed += hours * std::max(cards - deserved, 0);
    }
  }

  void ChangePod() {
    const std::string name = absl::StrCat("p", random_.Below(10));
    const auto [entry, is_new] = tasks_.try_emplace(name);
    Task& task = entry->second;
    if (is_new) {
      task = {random_.OneOf({"a", "b"}), 1 + random_.Below(4)};
      site_.Create(name, task.queue, random_.OneOf({"x", "y"}), task.cards);
    } else if (random_.OneIn(3)) {
      tasks_.erase(entry);
      site_.Delete(name);
    } else {
      site_.Bind(name, "n");
      if (!std::exchange(task.runs, true)) ++live_[Today()].sums[task.queue].started;
    }
  }

  void Save() {
    site_.Save();
    for (const auto& [day, book] : live_) {
      const auto stored = stored_.find(day);
      if (day <= Today() && (stored == stored_.end() || stored->second.end != book.end))
        stored_[day] = book;
    }
  }

  const std::map<std::string, int> deserved_ = {{"a", 3}, {"b", 7}};
  Generator random_;
  const bool is_coarse_;
  Site site_;
  std::map<std::string, Task> tasks_;
  // By day.
  std::map<int64_t, Book> live_;
  std::map<int64_t, Book> stored_;
};

TEST(Usage, EqualsPlainSumsThroughRestartsAndJumpsOfTheClock) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    Bookkeeper books(seed, seed % 2 == 0);
    for (int step = 0; step < 300; ++step) {
      books.Step();
      books.Check();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
    }
  }
}

}  // namespace
}  // namespace berth
