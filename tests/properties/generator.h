#ifndef BERTH_TESTS_PROPERTIES_GENERATOR_H_
#define BERTH_TESTS_PROPERTIES_GENERATOR_H_

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>

#include "berth/v1/config.pb.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/state.pb.h"
#include "tests/fleets/fleets.h"

namespace berth {

// Makes random objects that use every rule, from few enough values that they often collide.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  int Below(int limit) { return static_cast<int>(random_() % limit); }
  bool OneIn(int odds) { return Below(odds) == 0; }
  template <typename T>
  T OneOf(std::initializer_list<T> values) {
    return values.begin()[Below(values.size())];
  }

  v1::Config Config();
  v1::Node Node(const std::string& name);
  v1::Pod Pod(const std::string& name);
  v1::ResourceQuota Quota();
  // Gives the pod a host port, an anti-affinity, a spread, a preference or a claim of `Storage`.
  void AddClusterRule(v1::Pod& pod);
  static v1::Changes Storage();

 private:
  const test::Fleet& FleetWithGeometry();
  void AddCards(v1::Node& node);
  void FillContainer(v1::Container& container);
  void Annotate(v1::Pod& pod);

  std::mt19937_64 random_;
};

}  // namespace berth

#endif  // BERTH_TESTS_PROPERTIES_GENERATOR_H_
