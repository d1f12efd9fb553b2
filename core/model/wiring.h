#ifndef BERTH_CORE_MODEL_WIRING_H_
#define BERTH_CORE_MODEL_WIRING_H_

#include <cstdint>
#include <string_view>

namespace berth {

// One bit for each device of a node.
using CardSet = uint64_t;
inline constexpr int kMaxCardsInSet = 64;

inline CardSet Only(int card) { return CardSet{1} << card; }

// A wiring says which sets of a node's devices one container can use together. Its sets are of
// device indexes. A single device is always allowed.
class Wiring {
 public:
  virtual ~Wiring() = default;

  // Whether some of `spare` make `chosen` into a legal set of `count` devices, which is 2 or more.
  virtual bool CanComplete(int count, CardSet chosen, CardSet spare) const = 0;

  // Rates the idle devices by the legal sets that later pods could form of them. Adding a device
  // never lowers it.
  virtual int Worth(CardSet idle) const = 0;

  // How well two devices are linked, as a part of the best link, in percent.
  virtual int Link(int /*a*/, int /*b*/) const { return 0; }

  // The legal sets in words, for a refusal: "which work together only as ...".
  virtual std::string_view Describe() const = 0;
};

// Ascend 910C: the two chips of a module.
const Wiring& PairWiring();
// Kunlun: two wings of four, with a link between the same places of each.
const Wiring& WingWiring();
// Kunlun's shared cards: linked as above, but any set works.
const Wiring& PreferredWingWiring();
// Inferentia: any run of neighbours.
const Wiring& LineWiring();
// Trainium: aligned blocks of 4, 8 or 16.
const Wiring& BlockWiring();

}  // namespace berth

#endif  // BERTH_CORE_MODEL_WIRING_H_
