//===- Target.cpp - The CPU that code is compiled for ---------------------===//

#include "edgewise/Codegen/CPU/Target.h"

#include "edgewise/Runtime/Architecture.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

#include <mutex>

using namespace mlir;
using namespace mlir::ew;
using edgewise::Architecture;
using edgewise::kArchitectures;
using edgewise::kHostArchitecture;

#define EDGEWISE_INITIALIZER(Backend)                                          \
  [] {                                                                         \
    static std::once_flag flag;                                                \
    std::call_once(flag, [] {                                                  \
      LLVMInitialize##Backend##Target();                                       \
      LLVMInitialize##Backend##TargetMC();                                     \
      LLVMInitialize##Backend##AsmPrinter();                                   \
    });                                                                        \
  },

static void initializeBackend(const Architecture &architecture) {
  // LLVM's list of targets must not grow while another thread searches it.
#define EDGEWISE_REGISTER(Backend) LLVMInitialize##Backend##TargetInfo();
  static std::once_flag listed;
  std::call_once(listed, [] { EDGEWISE_LLVM_BACKENDS(EDGEWISE_REGISTER) });
#undef EDGEWISE_REGISTER
  static constexpr void (*kInitializers[])() = {
      EDGEWISE_LLVM_BACKENDS(EDGEWISE_INITIALIZER)};
  kInitializers[&architecture - kArchitectures]();
}

#undef EDGEWISE_INITIALIZER

void ew::initializeNativeTarget() { initializeBackend(kHostArchitecture); }

static llvm::Triple getTriple(const Architecture &architecture) {
  return llvm::Triple(architecture.name, "unknown", "linux", "gnu");
}

/// `target` is a name or a triple, in any of LLVM's spellings.
static llvm::Expected<const Architecture &> findArchitecture(StringRef target) {
  llvm::Triple::ArchType named =
      llvm::Triple::getArchTypeForLLVMName(target.lower());
  llvm::Triple triple(llvm::Triple::normalize(target.lower()));
  bool isBare = !target.contains('-');
  bool isGNULinux =
      triple.isOSLinux() && (!triple.hasEnvironment() ||
                             triple.getEnvironment() == llvm::Triple::GNU);
  for (const Architecture &architecture : kArchitectures) {
    llvm::Triple::ArchType type = getTriple(architecture).getArch();
    if (named == type || (triple.getArch() == type && (isBare || isGNULinux)))
      return architecture;
  }
  auto names = llvm::map_range(kArchitectures, [](const Architecture &own) {
    return StringRef(own.name);
  });
  return llvm::createStringError("unknown target '" + target + "'; expected " +
                                 llvm::join(names, " or ") +
                                 ", alone or before -linux-gnu");
}

static llvm::Error checkName(const llvm::Target &target,
                             const Architecture &architecture, StringRef cpu) {
  std::unique_ptr<llvm::MCSubtargetInfo> info(target.createMCSubtargetInfo(
      getTriple(architecture), architecture.baseline, /*Features=*/""));
  // A back end may also know CPUs of 32 bits, and aborts on them.
  ArrayRef<llvm::SubtargetFeatureKV> features = info->getAllProcessorFeatures();
  const auto *is64Bit = llvm::find_if(features, [](auto &feature) {
    return StringRef(feature.Key) == "64bit";
  });
  SmallVector<StringRef> names;
  if (&architecture == &kHostArchitecture)
    names.push_back("native");
  for (const llvm::SubtargetSubTypeKV &own :
       info->getAllProcessorDescriptions())
    if (is64Bit == features.end() ||
        own.Implies.getAsBitset().test(is64Bit->Value))
      names.push_back(own.Key);
  if (llvm::is_contained(names, cpu))
    return llvm::Error::success();
  return llvm::createStringError("unknown CPU '" + cpu + "' for the target " +
                                 architecture.name + "; expected " +
                                 llvm::join(names, ", "));
}

llvm::Expected<CPUTarget> CPUTarget::create(StringRef cpu) {
  const Architecture *architecture = &kHostArchitecture;
  if (cpu.contains(':')) {
    llvm::Expected<const Architecture &> named =
        findArchitecture(cpu.split(':').first);
    if (!named)
      return named.takeError();
    architecture = &*named;
    cpu = cpu.split(':').second;
    if (cpu.empty())
      cpu = architecture == &kHostArchitecture ? "native"
                                               : architecture->baseline;
  }

  initializeBackend(*architecture);
  llvm::Triple triple = getTriple(*architecture);
  std::string message;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, message);
  if (!target)
    return llvm::createStringError(message);
  if (llvm::Error error = checkName(*target, *architecture, cpu))
    return error;

  bool usesExtensions = !architecture->extensions.empty();
  llvm::SubtargetFeatures features;
  if (cpu == "native") {
    cpu = llvm::sys::getHostCPUName();
    if (usesExtensions)
      for (const auto &[name, isPresent] : llvm::sys::getHostCPUFeatures())
        features.AddFeature(name, isPresent);
  }
  features.addFeaturesVector(
      llvm::SubtargetFeatures(architecture->unusedFeatures).getFeatures());

  // Position-independent and small, so that the object can also be linked
  // into a shared library.
  return CPUTarget(*architecture, cpu,
                   target->createTargetMachine(
                       triple, usesExtensions ? cpu : architecture->baseline,
                       features.getString(), llvm::TargetOptions(),
                       llvm::Reloc::PIC_, llvm::CodeModel::Small,
                       llvm::CodeGenOptLevel::Default));
}

bool CPUTarget::hasHostArchitecture() const {
  return architecture == &kHostArchitecture;
}

ScheduleCPUPassOptions CPUTarget::getVectorUnit() const {
  auto unit = llvm::find_if(architecture->vectorUnits, [&](const auto &own) {
    return machine->getMCSubtargetInfo()->checkFeatures(own.features);
  });
  assert(unit != architecture->vectorUnits.end() && "the baseline has a unit");
  return {unit->bits, unit->numRegisters};
}

SmallVector<StringRef> CPUTarget::getRequiredFeatures() const {
  return llvm::to_vector_of<StringRef>(
      llvm::make_filter_range(architecture->extensions, [&](StringRef name) {
        return machine->getMCSubtargetInfo()->checkFeatures(("+" + name).str());
      }));
}

llvm::Error CPUTarget::checkHostSupport() const {
  if (!hasHostArchitecture())
    return llvm::createStringError(Twine("code for ") + architecture->name +
                                   " cannot run on this machine, which is " +
                                   kHostArchitecture.name +
                                   "; emit it, or compile a module");
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  SmallVector<StringRef> missing = getRequiredFeatures();
  llvm::erase_if(missing, [&](StringRef name) { return host.lookup(name); });
  if (missing.empty())
    return llvm::Error::success();
  return llvm::createStringError("code for " + machine->getTargetCPU() +
                                 " cannot run on this CPU, which lacks " +
                                 llvm::join(missing, ", "));
}
