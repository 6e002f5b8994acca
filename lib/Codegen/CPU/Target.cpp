//===- Target.cpp - The CPU that code is compiled for ---------------------===//

#include "edgewise/Codegen/CPU/Target.h"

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

Expected<CPUTarget> CPUTarget::create(StringRef cpu) {
  [[maybe_unused]] static const bool failedToInitialize =
      InitializeNativeTarget() || InitializeNativeTargetAsmPrinter();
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

Error CPUTarget::checkHostSupport() const {
  // The rest, such as cache control and cryptography, is never generated.
  auto isGenerated = [](StringRef name) {
    return name.starts_with("avx") || name.starts_with("sse") ||
           name.starts_with("fma") || name.starts_with("bmi") ||
           is_contained({"ssse3", "f16c", "gfni", "xop", "tbm", "lzcnt",
                         "popcnt", "movbe", "egpr", "ndd"},
                        name);
  };
  StringMap<bool> host = sys::getHostCPUFeatures();
  SmallVector<StringRef> missing;
  for (const SubtargetFeatureKV &feature :
       machine->getMCSubtargetInfo()->getEnabledProcessorFeatures())
    if (isGenerated(feature.Key) && host.contains(feature.Key) &&
        !host.lookup(feature.Key))
      missing.push_back(feature.Key);
  if (missing.empty())
    return Error::success();
  return createStringError("code for " + machine->getTargetCPU() +
                           " cannot run on this CPU, which lacks " +
                           join(missing, ", "));
}
