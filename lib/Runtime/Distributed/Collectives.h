//===- Collectives.h - Operations on the blocks of a group ------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_DISTRIBUTED_COLLECTIVES_H
#define EDGEWISE_LIB_RUNTIME_DISTRIBUTED_COLLECTIVES_H

#include "Ranks.h"

#include <functional>

namespace edgewise::runtime {

/// Points a tensor, which has its type and shape, at new memory on the host.
using Allocate = std::function<void(EwTensor &)>;

/// What a member brings to a collective.
struct Offer {
  enum class Kind : int64_t {
    Allgather,
    Gather,
    ReduceScatter,
    ShareRows,
    ReturnRows
  };

  Kind kind;
  /// Without its data.
  EwTensor block;
  /// The rows that it wants.
  int64_t rows;
};

/// Returns all members' offers. Throws unless they are of one kind, and their
/// blocks differ only in their rows.
std::vector<Offer> agree(Collective &collective, Offer own);

/// Joins the members' blocks. If `isForFirst`, the others get no rows.
EwTensor gather(std::span<const int32_t> group, const EwTensor &block,
                bool isForFirst, const Allocate &allocate);

/// Sums the members' tensors in the group's order, and returns this one's
/// `rows`.
EwTensor reduceScatter(std::span<const int32_t> group, const EwTensor &whole,
                       int64_t rows, const Allocate &allocate);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_DISTRIBUTED_COLLECTIVES_H
