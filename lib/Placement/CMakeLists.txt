add_edgewise_compiler_library(EdgewisePlacement
  AssignDevices.cpp
  CostModel.cpp
  Explain.cpp
  KernelKeys.cpp
  Machine.cpp
  PrintExplanation.cpp

  LINK_LIBS
  EdgewiseRuntime
  EdgewiseSupport
  EdgewiseSweepDialect
)
