#ifndef BERTH_TESTS_SCENARIOS_CLAIM_CONTROLLER_H_
#define BERTH_TESTS_SCENARIOS_CLAIM_CONTROLLER_H_

#include <map>
#include <string>

#include "berth/v1/state.pb.h"

namespace berth::test {

// Writes ResourceClaims as the shim and kube-controller-manager would. Each method adds the claims
// that it changes to `changes`.
class ClaimController {
 public:
  void Create(const std::string& name, const v1::ResourceClaimSpec& spec, v1::Changes& changes);
  // Makes a claim that `pod` owns, as if from a template, and names it after the pod.
  void CreateFor(v1::Pod& pod, const v1::ResourceClaimSpec& spec, v1::Changes& changes);
  // Allocates the grant's claims, and reserves them for the pod.
  void Reserve(const v1::Grant& grant, v1::Pod& pod, v1::Changes& changes);
  // Takes the pod off its claims, and clears those that have no other.
  void Unreserve(const std::string& pod, v1::Changes& changes);

 private:
  std::map<std::string, v1::ResourceClaim> claims_;
};

}  // namespace berth::test

#endif  // BERTH_TESTS_SCENARIOS_CLAIM_CONTROLLER_H_
