#ifndef BERTH_CORE_POLICY_LOOKAHEAD_KNOB_H_
#define BERTH_CORE_POLICY_LOOKAHEAD_KNOB_H_

#include <cstdlib>
inline double Knob(const char* n, double d) {
  const char* v = std::getenv(n);
  return v ? std::atof(v) : d;
}

#endif  // BERTH_CORE_POLICY_LOOKAHEAD_KNOB_H_
