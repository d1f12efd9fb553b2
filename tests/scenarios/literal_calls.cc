#include <functional>
#include <map>
#include <string>

#include "gtest/gtest.h"
#include "tests/scenarios/actions.h"
#include "tests/scenarios/gist.h"
#include "tests/scenarios/objects.h"

namespace berth::test {
namespace {

template <typename Request>
Request RequestIn(const YamlNode& step) {
  Request request;
  ReadMessage(step["request"], request);
  return request;
}

}  // namespace

Facts Actions::Call(const YamlNode& step) {
  now_ = absl::FromUnixSeconds(std::stoll(step["time"].text));
  const std::map<std::string, std::function<void()>> silent = {
      {"Start", [&] { engine_ = Engine::Create(config_).value(); }},
      {"OpenWatch", [&] { engine_->SetWatched(true); }},
      {"CloseWatch", [&] { engine_->SetWatched(false); }},
      {"BeginSnapshot", [&] { engine_->BeginSnapshot(); }},
      {"EndSnapshot", [&] { engine_->EndSnapshot(); }},
      {"Apply", [&] { engine_->Apply(RequestIn<v1::Changes>(step), now_); }},
      {"Wait", [&] { engine_->Wait(RequestIn<v1::WaitRequest>(step), now_).IgnoreError(); }},
      {"ExpireGrants", [&] { engine_->ExpireGrants(now_); }}};
  const std::map<std::string, std::function<std::string()>> answering = {
      {"Allocate",
       [&] { return GistOf(engine_->Allocate(RequestIn<v1::AllocateRequest>(step), now_)); }},
      {"Release",
       [&] { return GistOf(engine_->Release(RequestIn<v1::ReleaseRequest>(step), now_)); }},
      {"Review", [&] { return GistOf(engine_->Review(RequestIn<v1::ReviewRequest>(step), now_)); }},
      {"Announce", [&] { return GistOf(engine_->Announce(now_)); }}};
  const std::string& name = step["call"].text;
  if (answering.contains(name)) return {{"gist", answering.at(name)()}};
  if (!silent.contains(name)) return {{"error", "there is no call " + name}};
  silent.at(name)();
  return {};
}

}  // namespace berth::test
