//===- Target.cpp - The CPU that code is compiled for ---------------------===//

#include "edgewise/Codegen/CPU/Target.h"

#include "edgewise/Runtime/ModuleFormat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;
using namespace mlir::ew;

static Error checkName(StringRef cpu) {
  if (X86::parseArchX86(cpu, /*Only64Bit=*/true) != X86::CK_None)
    return Error::success();
  SmallVector<StringRef> names;
  X86::fillValidCPUArchList(names, /*Only64Bit=*/true);
  return createStringError("unknown CPU '" + cpu + "'; expected native, " +
                           join(names, ", "));
}

void mlir::ew::initializeNativeTarget() {
  [[maybe_unused]] static const bool failedToInitialize =
      InitializeNativeTarget() || InitializeNativeTargetAsmPrinter();
}

Expected<CPUTarget> CPUTarget::create(StringRef cpu) {
  initializeNativeTarget();
  Triple triple(sys::getProcessTriple());
  std::string message;
  const Target *target = TargetRegistry::lookupTarget(triple, message);
  if (!target)
    return createStringError(message);

  SubtargetFeatures features;
  if (cpu == "native") {
    cpu = sys::getHostCPUName();
    for (const auto &[name, isPresent] : sys::getHostCPUFeatures())
      features.AddFeature(name, isPresent);
  } else if (Error error = checkName(cpu)) {
    return error;
  }
  // The runtime cannot tell whether a CPU has these.
  for (StringRef name : {"avx10.1", "avx10.2", "avxifma", "avxneconvert",
                         "avxvnniint16", "avxvnniint8", "ccmp", "cf", "egpr",
                         "ndd", "nf", "ppx", "push2pop2", "zu"})
    features.AddFeature(name, /*Enable=*/false);

  // Position-independent and small, so that the object can also be linked into
  // a shared library.
  return CPUTarget(target->createTargetMachine(
      triple, cpu, features.getString(), TargetOptions(), Reloc::PIC_,
      CodeModel::Small, CodeGenOptLevel::Default));
}

unsigned CPUTarget::getVectorBits() const {
  const MCSubtargetInfo &info = *machine->getMCSubtargetInfo();
  if (info.checkFeatures("+avx512bw,+avx512vl"))
    return 512;
  return info.checkFeatures("+avx") ? 256 : 128;
}

SmallVector<StringRef> CPUTarget::getRequiredFeatures() const {
#define EDGEWISE_LIST(name) name,
  static constexpr StringLiteral kNames[] = {EWRT_CPU_FEATURES(EDGEWISE_LIST)};
#undef EDGEWISE_LIST
  return to_vector_of<StringRef>(make_filter_range(kNames, [&](StringRef name) {
    return machine->getMCSubtargetInfo()->checkFeatures(("+" + name).str());
  }));
}

Error CPUTarget::checkHostSupport() const {
  StringMap<bool> host = sys::getHostCPUFeatures();
  SmallVector<StringRef> missing = getRequiredFeatures();
  erase_if(missing, [&](StringRef name) { return host.lookup(name); });
  if (missing.empty())
    return Error::success();
  return createStringError("code for " + machine->getTargetCPU() +
                           " cannot run on this CPU, which lacks " +
                           join(missing, ", "));
}
