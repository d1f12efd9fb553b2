// Reading what `kubectl get -o yaml` prints, against libyaml alone.

#include <yaml.h>

#include <cstdio>
#include <fstream>
#include <string>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "bench/width/command.h"
#include "benchmark/benchmark.h"
#include "manifest/manifests.h"

namespace berth {
namespace {

constexpr std::string_view kPod = R"(- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      hami.io/bind-phase: success
      hami.io/vgpu-devices-allocated: GPU-@,NVIDIA,4000,0:;
    creationTimestamp: "2026-03-01T08:00:00Z"
    generateName: serve-6d4cf56db6-
    labels:
      app: serve
      pod-template-hash: 6d4cf56db6
    name: serve-#
    namespace: ml
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: serve-6d4cf56db6
      uid: 2f1c7a90-55aa-4d0e-8f43-0b6c9e1d7a22
    resourceVersion: "#"
    uid: 7c9e6679-7425-40de-944b-#
  spec:
    containers:
    - args:
      - --model=/models/base
      - --port=8000
      env:
      - name: POD_NAME
        valueFrom:
          fieldRef:
            apiVersion: v1
            fieldPath: metadata.name
      - name: LOG_LEVEL
        value: info
      image: team/serve:1.4.2
      imagePullPolicy: IfNotPresent
      name: main
      resources:
        limits:
          nvidia.com/gpu: "1"
          nvidia.com/gpumem: "4000"
        requests:
          cpu: "2"
          memory: 8Gi
      terminationMessagePath: /dev/termination-log
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access
        readOnly: true
    dnsPolicy: ClusterFirst
    nodeName: node-@
    priority: 0
    restartPolicy: Always
    schedulerName: berth
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-03-01T08:00:05Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: team/serve:1.4.2
      name: main
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-03-01T08:00:04Z"
    phase: Running
    qosClass: Burstable
    startTime: "2026-03-01T08:00:01Z"
)";

// Returns the number of pods.
int WriteDump(const std::string& path, int64_t bytes) {
  std::ofstream file(path);
  file << "apiVersion: v1\nitems:\n";
  int pods = 0;
  for (; file.tellp() < bytes; ++pods) {
    file << absl::StrReplaceAll(kPod,
                                {{"#", std::to_string(pods)}, {"@", std::to_string(pods / 20)}});
  }
  file << "kind: List\n";
  return pods;
}

void ScanEvents(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  yaml_parser_t parser;
  ABSL_CHECK(file != nullptr && yaml_parser_initialize(&parser) != 0);
  yaml_parser_set_input_file(&parser, file);
  for (bool has_ended = false; !has_ended;) {
    yaml_event_t event;
    ABSL_CHECK(yaml_parser_parse(&parser, &event) != 0);
    has_ended = event.type == YAML_STREAM_END_EVENT;
    yaml_event_delete(&event);
  }
  yaml_parser_delete(&parser);
  std::fclose(file);
}

void BM_Dump(benchmark::State& state) {
  const std::string path = ScratchFile();
  const int pods = WriteDump(path, state.range(0) * 1'000'000);
  while (state.KeepRunning()) {
    state.counters["libyaml_ms"] = 1e3 * SecondsFor([&] { ScanEvents(path); });
    state.counters["library_ms"] =
        1e3 * SecondsFor([&] { ABSL_CHECK_EQ(ReadManifests({path})->objects.pods_size(), pods); });
    state.counters["command_ms"] = 1e3 * SecondsForCommand({"plan", "-f", path});
  }
  state.counters["pods"] = pods;
  std::filesystem::remove(path);
}
BENCHMARK(BM_Dump)->ArgName("MB")->Arg(1)->Arg(200)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace berth
