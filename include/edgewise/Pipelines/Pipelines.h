//===- Pipelines.h - The order of the passes --------------------*- C++ -*-===//

#ifndef EDGEWISE_PIPELINES_PIPELINES_H
#define EDGEWISE_PIPELINES_PIPELINES_H

#include "edgewise/Codegen/Passes.h"
#include "edgewise/Dialect/Sweep/Transforms/Passes.h"
#include "edgewise/Placement/Passes.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Error.h"

#include <variant>

namespace mlir::ew {

/// The forms that a program goes through, in order.
enum class Stage {
  /// Public IR, verified, with its casts and relayouts, and inlined.
  Input,
  /// Unfused sweeps on tensors, simplified, and differentiated and sharded if
  /// that is asked for.
  Sweeps,
  /// The sweeps that become kernels.
  Fused,
  /// Those with their places and the transfers between them, and in tiles.
  Placed,
  /// Those with their schedules, and with static work cached.
  Scheduled,
  /// Those sweeps on buffers, which are allocated and freed.
  Buffers,
  /// Kernels of loops and vectors, and calls into the runtime.
  Loops,
  /// The same without structured control flow, and a GPU's kernels in NVVM.
  NVVM,
  /// The LLVM dialect.
  LLVMDialect,
};

/// Returns the name of each stage, in order.
ArrayRef<StringLiteral> getStageNames();

std::optional<Stage> findStage(StringRef name);

/// A step that makes another function of an entry.
using Derivation = std::variant<sweep::SaveForGradientPassOptions,
                                sweep::DifferentiateSweepsPassOptions,
                                sweep::BatchSweepsPassOptions>;

struct PipelineConfig {
  ScheduleCPUPassOptions vectorUnit;
  Stage lastStage = Stage::LLVMDialect;
  bool fuse = true;
  /// Applied in order.
  SmallVector<Derivation, 0> derivations = {};
  AssignDevicesPassOptions placement = {};
  /// If not 0, the program is sharded, for about this many ranks.
  unsigned numRanks = 0;
  /// Whether fusion records why it leaves sweeps apart.
  bool explains = false;
  Stage firstStage = Stage::Input;
  /// Whether to recompute all that need not be stored.
  bool leastMemory = false;
};

/// Adds the first passes of the pipeline, which bring a program into the ops
/// that the others know, or else refuse it.
void buildAdmission(OpPassManager &pm);

/// Adds the passes that take a module of public IR to `config.lastStage`.
void buildPipeline(OpPassManager &pm, const PipelineConfig &config);

/// Registers the dialects, with their interfaces, that the pipeline needs.
void registerDialects(DialectRegistry &registry);

/// Registers `--ew-pipeline`, its parts and Edgewise's own passes.
void registerPasses();

/// Registers the passes of upstream that edgewise-opt offers, and adds what
/// they need to `registry`.
void registerUpstreamPasses(DialectRegistry &registry);

/// Registers `--ew-pipeline` and its parts. `registerPasses` includes this.
void registerPipelines();

} // namespace mlir::ew

#endif // EDGEWISE_PIPELINES_PIPELINES_H
