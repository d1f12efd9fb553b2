#ifndef BERTH_TESTS_FAULTS_DRA_OBJECTS_H_
#define BERTH_TESTS_FAULTS_DRA_OBJECTS_H_

#include "berth/v1/dra.pb.h"
#include "berth/v1/state.pb.h"
#include "tests/faults/world.h"

// The world's machines, pods and claims, as DRA's objects.
namespace berth::faults {

// The one class. It also serves limits on whole cards.
v1::DeviceClass CardClass();
// Shared devices, as HAMi's driver has them.
v1::ResourceSlice SliceOf(const Machine& machine);
v1::ResourceClaim ObjectOf(const Claim& claim);
void AddClaimOf(const Work& work, v1::Pod& pod);

// Lists the grant's cards as its claim will record them, since that is what a driver goes by.
void TakeCardsFromClaim(v1::Grant& grant);

}  // namespace berth::faults

#endif  // BERTH_TESTS_FAULTS_DRA_OBJECTS_H_
