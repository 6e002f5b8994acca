// RUN: edgewise-opt --version | FileCheck %s
// RUN: edgewise-run --version | FileCheck %s
// RUN: edgewise-compile --version | FileCheck %s
// RUN: edgewise-exec --version | FileCheck %s

// CHECK: {{^}}Edgewise {{[0-9]+\.[0-9]+\.[0-9]+$}}
