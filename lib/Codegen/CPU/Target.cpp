//===- Target.cpp - The CPU that code is compiled for ---------------------===//

#include "edgewise/Codegen/CPU/Target.h"

#include "edgewise/Runtime/ModuleFormat.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace mlir;
using namespace mlir::ew;

static llvm::Error checkName(StringRef cpu) {
  if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) != llvm::X86::CK_None)
    return llvm::Error::success();
  SmallVector<StringRef> names;
  llvm::X86::fillValidCPUArchList(names, /*Only64Bit=*/true);
  return llvm::createStringError(
      "unknown CPU '" + cpu + "'; expected native, " + llvm::join(names, ", "));
}

void ew::initializeNativeTarget() {
  [[maybe_unused]] static const bool failedToInitialize =
      llvm::InitializeNativeTarget() ||
      llvm::InitializeNativeTargetAsmPrinter();
}

llvm::Expected<CPUTarget> CPUTarget::create(StringRef cpu) {
  initializeNativeTarget();
  llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string message;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, message);
  if (!target)
    return llvm::createStringError(message);

  llvm::SubtargetFeatures features;
  if (cpu == "native") {
    cpu = llvm::sys::getHostCPUName();
    for (const auto &[name, isPresent] : llvm::sys::getHostCPUFeatures())
      features.AddFeature(name, isPresent);
  } else if (llvm::Error error = checkName(cpu)) {
    return error;
  }
  // The runtime cannot tell whether a CPU has these.
  for (StringRef name : {"avx10.1", "avx10.2", "avxifma", "avxneconvert",
                         "avxvnniint16", "avxvnniint8", "ccmp", "cf", "egpr",
                         "ndd", "nf", "ppx", "push2pop2", "zu"})
    features.AddFeature(name, /*Enable=*/false);

  // Position-independent and small, so that the object can also be linked
  // into a shared library.
  return CPUTarget(target->createTargetMachine(
      triple, cpu, features.getString(), llvm::TargetOptions(),
      llvm::Reloc::PIC_, llvm::CodeModel::Small,
      llvm::CodeGenOptLevel::Default));
}

unsigned CPUTarget::getVectorBits() const {
  const llvm::MCSubtargetInfo &info = *machine->getMCSubtargetInfo();
  if (info.checkFeatures("+avx512bw,+avx512vl"))
    return 512;
  return info.checkFeatures("+avx") ? 256 : 128;
}

SmallVector<StringRef> CPUTarget::getRequiredFeatures() const {
#define EDGEWISE_LIST(name) name,
  static constexpr StringLiteral kNames[] = {EWRT_CPU_FEATURES(EDGEWISE_LIST)};
#undef EDGEWISE_LIST
  return llvm::to_vector_of<StringRef>(
      llvm::make_filter_range(kNames, [&](StringRef name) {
        return machine->getMCSubtargetInfo()->checkFeatures(("+" + name).str());
      }));
}

llvm::Error CPUTarget::checkHostSupport() const {
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  SmallVector<StringRef> missing = getRequiredFeatures();
  llvm::erase_if(missing, [&](StringRef name) { return host.lookup(name); });
  if (missing.empty())
    return llvm::Error::success();
  return llvm::createStringError("code for " + machine->getTargetCPU() +
                                 " cannot run on this CPU, which lacks " +
                                 llvm::join(missing, ", "));
}
