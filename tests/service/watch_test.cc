#include <memory>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "berth/v1/scheduler.grpc.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "tests/support/objects.h"
#include "tests/support/service_fixture.h"

namespace berth::test {
namespace {

using ::testing::ElementsAre;

class WatchStream {
 public:
  explicit WatchStream(v1::Scheduler::Stub& stub) {
    context_.set_deadline(absl::ToChronoTime(absl::Now() + kPatience));
    reader_ = stub.Watch(&context_, {});
    is_open_ = reader_->Read(&response_);
  }

  bool is_open() const { return is_open_; }
  const v1::WatchResponse& last() const { return response_; }

  // The names in the next announcement, or none if the stream ends.
  std::vector<std::string> Next() {
    std::vector<std::string> names;
    if (!reader_->Read(&response_)) return names;
    for (const v1::PodRef& pod : response_.retry()) names.push_back(pod.name());
    return names;
  }

  void Cancel() { context_.TryCancel(); }
  grpc::StatusCode Finish() { return reader_->Finish().error_code(); }

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<v1::WatchResponse>> reader_;
  v1::WatchResponse response_;
  bool is_open_ = false;
};

class WatchTest : public ServiceFixture {
 protected:
  WatchTest() {
    Serve(Objects({GpuNode("n1")}));
    stub =
        v1::Scheduler::NewStub(grpc::CreateChannel(kAddress, grpc::InsecureChannelCredentials()));
  }

  void Wait(const std::string& pod) const {
    grpc::ClientContext context;
    v1::WaitResponse response;
    EXPECT_TRUE(stub->Wait(&context, For<v1::WaitRequest>(GpuPod(pod)), &response).ok());
  }

  void Release(const std::string& pod) const {
    EXPECT_TRUE(client.Release(For<v1::ReleaseRequest>(Ref(pod))).value().released());
  }

  // The server hears of a cancellation a little after its caller.
  std::unique_ptr<WatchStream> OpenWhenFree() const {
    std::unique_ptr<WatchStream> watch;
    EXPECT_TRUE(Eventually([&] {
      watch = std::make_unique<WatchStream>(*stub);
      return watch->is_open();
    }));
    return watch;
  }

  std::unique_ptr<v1::Scheduler::Stub> stub;
};

TEST_F(WatchTest, FreedRoomGoesToOnePodAndThenToTheNext) {
  Grant(GpuPod("holder"));
  WatchStream watch(*stub);
  EXPECT_EQ(watch.last().epoch(), client.Inventory().value().epoch());
  EXPECT_EQ(watch.last().retry_size(), 0);
  Wait("a");
  Wait("b");
  Release("holder");
  EXPECT_THAT(watch.Next(), ElementsAre("a"));
  EXPECT_THAT(watch.Next(), ElementsAre("b"));
}

TEST_F(WatchTest, TheRoomOfAnExpiredGrantIsAnnounced) {
  SetLease(absl::Milliseconds(50), absl::Milliseconds(50));
  Serve(Objects({GpuNode("n1")}));
  const auto watch = OpenWhenFree();
  Grant(GpuPod("holder"));
  Wait("a");
  EXPECT_THAT(watch->Next(), ElementsAre("a"));
}

TEST_F(WatchTest, ASecondWatcherIsRefusedAndHarmsNothing) {
  WatchStream first(*stub);
  WatchStream second(*stub);
  ASSERT_FALSE(second.is_open());
  EXPECT_EQ(second.Finish(), grpc::ALREADY_EXISTS);
  Wait("a");
  EXPECT_THAT(first.Next(), ElementsAre("a"));
}

TEST_F(WatchTest, WaitsLastOnlyWhileAStreamIsOpen) {
  Grant(GpuPod("holder"));
  Wait("before");
  auto watch = OpenWhenFree();
  Wait("during");
  watch->Cancel();
  watch = OpenWhenFree();
  Wait("after");
  Release("holder");
  EXPECT_THAT(watch->Next(), ElementsAre("after"));
}

TEST_F(WatchTest, ACancellationMayCrossAnAnnouncement) {
  for (int round = 0; round < 100; ++round) {
    const auto watch = OpenWhenFree();
    Wait("crossed");
    absl::SleepFor(absl::Microseconds(60 * round));
    watch->Cancel();
  }
  const auto watch = OpenWhenFree();
  Wait("a");
  EXPECT_THAT(watch->Next(), ElementsAre("a"));
}

TEST_F(WatchTest, AStoppingServerEndsTheStreamAsUnavailable) {
  WatchStream watch(*stub);
  server->Shutdown();
  EXPECT_THAT(watch.Next(), ElementsAre());
  EXPECT_EQ(watch.Finish(), grpc::UNAVAILABLE);
}

}  // namespace
}  // namespace berth::test
