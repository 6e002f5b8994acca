add_edgewise_compiler_library(EdgewiseTransforms
  Checks.cpp
  InsertChecks.cpp
  LowerSignatures.cpp
  ProtectArguments.cpp
  Specialize.cpp
  VerifyInput.cpp

  LINK_LIBS
  EdgewiseEWDialect
  EdgewiseEWRTDialect
  MLIRBufferizationDialect
  MLIRFuncDialect
  MLIRPass
  MLIRSCFDialect
)
