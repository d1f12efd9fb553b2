#include "tests/fleets/fleets.h"

#include <algorithm>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace berth::test {
namespace {

constexpr char kNvidia[] = "hami.io/node-nvidia-register";

std::string Join(int count, std::string_view separator, absl::FunctionRef<std::string(int)> item) {
  std::string text;
  for (int i = 0; i < count; ++i) absl::StrAppend(&text, i == 0 ? "" : separator, item(i));
  return text;
}

// In `pattern`, # is the device's index, and % the number of its group.
std::string Repeat(int count, std::string_view separator, std::string_view pattern, int group = 4) {
  return Join(count, separator, [&](int i) {
    return absl::StrReplaceAll(pattern,
                               {{"#", absl::StrCat(i)}, {"%", absl::StrCat(1 + i / group)}});
  });
}

std::string Listed(int count, std::string_view fields, int group = 4) {
  const std::string device = absl::StrCat(R"({"id":"d#","index":#,"health":true,)", fields, "}");
  return absl::StrCat("[", Repeat(count, ",", device, group), "]");
}

// Two boards of eight, on which neighbours and opposites are linked the best.
std::string SixteenLinks() {
  const auto score = [](int a, int b) {
    if (a / 8 != b / 8) return (a ^ b) == 8 ? 110 : 10;
    const int apart = a ^ b;
    if (apart == 1 || apart == 4) return 220;
    return apart < 4 ? 120 : 20;
  };
  const auto row = [&](int a) {
    const auto cell = [&](int b) { return absl::StrCat("\"d", b, "\":", score(a, b)); };
    return absl::StrCat(R"({"uuid":"d)", a, R"(","score":{)", Join(16, ",", cell), "}}");
  };
  return absl::StrCat("[", Join(16, ",", row), "]");
}

// Each size is a number of devices, then memory and cores if the vendor has them.
std::vector<Fleet::Ask> Asks(const std::vector<std::string>& resources,
                             const std::vector<std::vector<int>>& sizes) {
  std::vector<Fleet::Ask> asks;
  for (const std::vector<int>& size : sizes) {
    Texts& limits = asks.emplace_back().limits;
    for (size_t i = 0; i < size.size(); ++i) {
      if (size[i] > 0) limits[resources[i]] = absl::StrCat(size[i]);
    }
  }
  return asks;
}

std::vector<Fleet::Ask> MetaxAsks() {
  auto asks = Asks({"metax-tech.com/sgpu", "metax-tech.com/vmemory", "metax-tech.com/vcore"},
                   {{1, 8, 20}, {1, 16, 20}, {1, 16, 30}, {1, 32, 50}, {2}});
  asks[0].annotations["metax-tech.com/sgpu-app-class"] = "online";
  asks[1].annotations["metax-tech.com/sgpu-app-class"] = "offline";
  asks[2].annotations["metax-tech.com/sgpu-qos-policy"] = "fixed-share";
  return asks;
}

std::vector<Fleet> MakeFleets() {
  const std::vector<std::string> nvidia = {"nvidia.com/gpu", "nvidia.com/gpumem"};
  const std::string a100 = R"("count":10,"devmem":40960,"devcore":100,"type":"NVIDIA A100")";
  const std::string comma = Repeat(8, "", "d#,10,32768,100,model,0,true,#,hami-core:");
  const std::vector<std::vector<int>> counts = {{1}, {1}, {1}, {2}, {4}};
  const auto ascend = [](const std::string& chip) {
    return std::vector<std::string>{"huawei.com/" + chip, "huawei.com/" + chip + "-memory"};
  };
  const std::string npu = R"("count":4,"devmem":65536,"devcore":20,"custominfo":{"NetworkID":%})";
  const std::vector<std::string> neuron = {"aws.amazon.com/neuron", "aws.amazon.com/neuroncore"};
  return {
      {"NVIDIA",
       {{kNvidia, Listed(8, a100)}},
       {},
       Asks(nvidia, {{1, 4000}, {1, 9000}, {1, 13000}, {1, 19000}, {1, 30000}})},
      {"MIG",
       {{kNvidia, MigCards(8)}},
       {},
       Asks(nvidia, {{1, 4000}, {1, 4000}, {1, 9000}, {1, 19000}, {1, 40000}})},
      {"NVLink16",
       {{kNvidia, Listed(16, a100)}, {"hami.io/node-nvidia-score", SixteenLinks()}},
       {},
       Asks(nvidia, {{1, 19000}, {1}, {2}, {4}, {8}})},
      {"VolcanoVGPU",
       {{"volcano.sh/node-vgpu-register",
         Repeat(8, "", "d#,10,40960,NVIDIA-A100,true,hami-core:")}},
       {},
       Asks({"volcano.sh/vgpu-number", "volcano.sh/vgpu-memory"},
            {{1, 4000}, {1, 9000}, {1, 19000}, {1}, {2}})},
      {"Ascend910B",
       {{"hami.io/node-register-Ascend910B3", Listed(8, npu)}},
       {},
       Asks(ascend("Ascend910B3"), {{1, 9000}, {1, 20000}, {1}, {2}, {4}})},
      {"Ascend910C",
       {{"hami.io/node-register-Ascend910C", Listed(16, npu, 8)}},
       {},
       Asks(ascend("Ascend910C"), {{1, 9000}, {1}, {2}, {4}, {8}})},
      {"Hygon",
       {{"hami.io/node-dcu-register", comma}},
       {},
       Asks({"hygon.com/dcunum", "hygon.com/dcumem", "hygon.com/dcucores"},
            {{1, 4000, 10}, {1, 8000, 30}, {1, 16000, 50}, {1}, {2}})},
      {"Iluvatar",
       {{"hami.io/node-MR-V100-register", comma}},
       {},
       Asks({"iluvatar.ai/MR-V100-vgpu", "iluvatar.ai/MR-V100.vMem", "iluvatar.ai/MR-V100.vCore"},
            {{1, 16, 10}, {1, 32, 30}, {1, 64, 50}, {1}, {2}})},
      {"Cambricon",
       {},
       {{"cambricon.com/mlu.smlu.vcore", "800"}, {"cambricon.com/mlu.smlu.vmemory", "768"}},
       Asks(
           {"cambricon.com/vmlu", "cambricon.com/mlu.smlu.vmemory", "cambricon.com/mlu.smlu.vcore"},
           {{1, 12, 10}, {1, 24, 30}, {1, 48, 50}, {1}, {2}})},
      {"MooreThreads",
       {},
       {{"mthreads.com/sgpu-core", "128"}, {"mthreads.com/sgpu-memory", "768"}},
       Asks({"mthreads.com/vgpu", "mthreads.com/sgpu-memory", "mthreads.com/sgpu-core"},
            {{1, 8, 2}, {1, 16, 4}, {1, 32, 8}, {1}, {2}})},
      {"AMD",
       {{"hami.io/node-amd-register", Listed(8, R"("count":10,"devmem":196608,"devcore":304)")}},
       {},
       Asks({"amd.com/gpu", "amd.com/gpumem", "amd.com/gpucores"},
            {{1, 20000, 10}, {1, 48000, 25}, {1, 90000, 50}, {1}, {2}})},
      {"MetaxGPU",
       {{"metax-tech.com/gpu.topology.losses", R"({"1":0,"2":110,"4":50})"}},
       {{"metax-tech.com/gpu", "8"}},
       Asks({"metax-tech.com/gpu"}, counts)},
      {"MetaxSGPU",
       {{"metax-tech.com/node-gpu-devices",
         absl::StrCat("[",
                      Repeat(8, ",",
                             R"({"uuid":"d#","totalDevCount":16,"totalCompute":100,)"
                             R"("totalVRam":65536,"healthy":true,"linkZone":%})"),
                      "]")}},
       {},
       MetaxAsks()},
      {"EnflameGCU", {}, {{"enflame.com/gcu", "8"}}, Asks({"enflame.com/gcu"}, counts)},
      {"EnflameDRS",
       {{"enflame.com/gcu-drs-capacity",
         absl::StrCat(R"({"devices":[)", Repeat(8, ",", R"({"index":"#","capacity":6})"),
                      R"(],"profiles":{"1g.6gb":"0","3g.20gb":"1","6g.40gb":"2"}})")}},
       {},
       Asks({"enflame.com/drs-gcu", "enflame.com/gcu-memory"}, {{1}, {3}, {6}, {0, 4}, {0, 16}})},
      {"Kunlun", {}, {{"kunlunxin.com/xpu", "8"}}, Asks({"kunlunxin.com/xpu"}, counts)},
      {"KunlunShared",
       {{"hami.io/node-register-xpu", Listed(8, R"("count":4,"devmem":98304,"devcore":100)")}},
       {},
       Asks({"kunlunxin.com/vxpu", "kunlunxin.com/vxpu-memory"},
            {{1, 20000}, {1, 40000}, {2, 40000}, {1}, {4}})},
      {"Inferentia",
       {},
       {{neuron[0], "12"}, {neuron[1], "24"}},
       Asks(neuron, {{0, 1}, {0, 2}, {1}, {2}, {3}}),
       {{"node.kubernetes.io/instance-type", "inf2.48xlarge"}}},
      {"Trainium",
       {},
       {{neuron[0], "16"}, {neuron[1], "32"}},
       Asks(neuron, {{0, 1}, {0, 2}, {1}, {4}, {8}})},
      {"Biren",
       {{"hami.io/node-biren-register", Listed(8, R"("count":1)")}},
       {},
       Asks({"birentech.com/gpu"}, counts)},
      {"Vastai",
       {{"hami.io/node-va-register",
         Listed(8, R"("count":1,"custominfo":{"DeviceStrategy":"die","AIC":"card%"})")}},
       {},
       Asks({"vastaitech.com/va"}, counts)}};
}

void SetQuantities(const Texts& amounts, auto& quantities) {
  for (const auto& [name, amount] : amounts) quantities[name].set_value(amount);
}

}  // namespace

std::string MigCards(int count) {
  return Listed(count, absl::StrCat(R"("count":7,"devmem":40960,"devcore":100,"mode":"mig",)",
                                    R"("type":"NVIDIA A100","migProfiles":)", kA100Profiles));
}

v1::Node Fleet::Node(const std::string& node_name) const {
  v1::Node node;
  node.mutable_metadata()->set_name(node_name);
  node.mutable_metadata()->mutable_annotations()->insert(annotations.begin(), annotations.end());
  node.mutable_metadata()->mutable_labels()->insert(labels.begin(), labels.end());
  auto& quantities = *node.mutable_status()->mutable_allocatable();
  SetQuantities({{"cpu", "128"}, {"memory", "1Ti"}}, quantities);
  SetQuantities(allocatable, quantities);
  return node;
}

v1::Pod Fleet::Pod(const std::string& pod_name, const Ask& ask) {
  v1::Pod pod;
  pod.mutable_metadata()->set_name(pod_name);
  pod.mutable_metadata()->mutable_annotations()->insert(ask.annotations.begin(),
                                                        ask.annotations.end());
  v1::Container& container = *pod.mutable_spec()->add_containers();
  container.set_name("main");
  SetQuantities({{"cpu", "1"}}, *container.mutable_resources()->mutable_limits());
  SetQuantities(ask.limits, *container.mutable_resources()->mutable_limits());
  return pod;
}

const std::vector<Fleet>& Fleets() {
  static const auto& fleets = *new std::vector<Fleet>(MakeFleets());
  return fleets;
}

const Fleet& FleetNamed(std::string_view name) {
  return *std::ranges::find(Fleets(), name, &Fleet::name);
}

}  // namespace berth::test
