// RUN: edgewise-opt %examples/spmm.mlir --ew-pipeline="device=cpu" | FileCheck %s --implicit-check-not=memref. --implicit-check-not=unrealized
// CHECK: llvm.func @ew.main(%arg0: !llvm.ptr)
// CHECK: llvm.call @ewrtSweepRows

// RUN: not edgewise-opt %examples/spmm.mlir --ew-pipeline="device=tpu:0" 2>&1 | FileCheck %s --check-prefix=DEVICE
// DEVICE: unknown device 'tpu:0'

// RUN: not edgewise-opt %examples/spmm.mlir --ew-pipeline="stage=last" 2>&1 | FileCheck %s --check-prefix=STAGE
// STAGE: unknown stage 'last'; expected input, sweeps,

// Every stage prints as IR that parses again.
// RUN: edgewise-opt %examples/label_propagation.mlir --ew-pipeline=stage=fused | edgewise-opt --verify-roundtrip
// RUN: edgewise-opt %examples/label_propagation.mlir --ew-pipeline=stage=buffers | edgewise-opt --verify-roundtrip
// RUN: edgewise-opt %examples/label_propagation.mlir --ew-pipeline=stage=loops | edgewise-opt --verify-roundtrip
