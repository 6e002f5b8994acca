//===- Lookups.cpp - A third array of indices in one sweep ----------------===//
//
// The runtime hands a kernel the two ends of each edge. Any further index, such
// as an edge's type, is read like another value of the edge, and picks a
// table's row in the body:
//
//   %rows = sweep.generic %byType ins(%table at source) outs(... at edge)
//   sweep.generic %g ins(%x at source, %rows at edge) outs(... at destination)
//
// becomes
//
//   sweep.check %byType
//   sweep.generic %g ins(%x at source, %table at lookup, %type at edge) {
//     %row = sweep.lookup %table[%type]
//   }
//
// Rows that are looked up are not prefetched, so it is tables that should be.
//
//===----------------------------------------------------------------------===//

#include "Lookups.h"

#include "FusionAnalysis.h"
#include "edgewise/Dialect/Sweep/Analysis/StaticValues.h"

using namespace mlir;
using namespace mlir::sweep;

namespace {
/// An end of one of the two sweeps.
struct Candidate {
  Edges::End &getEnd() const {
    return domain == Domain::Source ? sweep->edges->source
                                    : sweep->edges->destination;
  }

  SweepBuilder *sweep;
  Domain domain;
};
} // namespace

static void convertToLookups(ImplicitLocOpBuilder &builder,
                             Candidate candidate) {
  SweepBuilder &sweep = *candidate.sweep;
  sweep.edges->count = sweep.edges->buildCount(builder);
  Value index = sweep.addInput(std::exchange(candidate.getEnd(), {}).indices,
                               {Domain::Edge, {}});
  ImplicitLocOpBuilder b(builder.getLoc(), builder.getContext());
  b.setInsertionPointToStart(sweep.body.get());
  for (auto [input, table] :
       llvm::zip(sweep.inputs, sweep.body->getArguments())) {
    if (input.access.domain != candidate.domain)
      continue;
    input.access.domain = Domain::Lookup;
    auto lookup = LookupOp::create(b, table, index);
    table.replaceAllUsesExcept(lookup, lookup);
    for (SweepBuilder::Output &output : sweep.outputs)
      if (output.value == table)
        output.value = lookup;
  }
}

/// Returns how much `end` looks like an end of the program's graph, rather than
/// an index into a table.
static std::pair<bool, bool> getLikeness(Edges::End end) {
  return {isStatic(end.indices), !getConstantIntValue(end.bound)};
}

void sweep::makeRoomForEnds(Fusion &fusion, SweepBuilder &producer) {
  SweepBuilder &fused = fusion.fused;
  ImplicitLocOpBuilder builder(fusion.consumer.getLoc(), fusion.consumer);
  Value kept =
      isGrouped(fusion.consumer) ? fused.edges->destination.indices : Value();
  while (true) {
    SmallVector<Candidate, 4> candidates;
    SetVector<Value> arrays;
    for (SweepBuilder *sweep : {&producer, &fused})
      for (Domain domain : {Domain::Source, Domain::Destination})
        if (Edges::End end = Candidate{sweep, domain}.getEnd()) {
          arrays.insert(end.indices);
          if (end.indices != kept)
            candidates.push_back({sweep, domain});
        }
    if (arrays.size() <= 2)
      return;

    Value least = llvm::min_element(candidates,
                                    [](Candidate left, Candidate right) {
                                      return getLikeness(left.getEnd()) <
                                             getLikeness(right.getEnd());
                                    })
                      ->getEnd()
                      .indices;
    for (Candidate candidate : candidates) {
      if (candidate.getEnd().indices != least)
        continue;
      if (candidate.sweep == &fused)
        fusion.unchecked.emplace_back(Edges{candidate.getEnd()},
                                      fusion.consumer.getLoc());
      convertToLookups(builder, candidate);
    }
  }
}
