#ifndef BERTH_TESTS_ORACLE_PLAIN_SCAN_H_
#define BERTH_TESTS_ORACLE_PLAIN_SCAN_H_

#include <cstddef>
#include <vector>

#include "core/ledger/ledger.h"
#include "core/placement/evaluator.h"

namespace berth {

// The best `limit` nodes, found by evaluating every node. The index must agree with it exactly.
//
// It is also the index's baseline in benchmarks, so it has every saving that needs no index: the
// same quick test for full nodes, the same cost tables, and the same cached cost of each node.
std::vector<ScoredNode> PlainScan(const Ledger& ledger, const Evaluator& evaluator, size_t limit);

}  // namespace berth

#endif  // BERTH_TESTS_ORACLE_PLAIN_SCAN_H_
