add_edgewise_compiler_library(EdgewiseSupport
  AssignmentSolver.cpp
  MinCut.cpp

  LINK_LIBS
  MLIRSupport
)
