//===- Compiler.h - C API of the Edgewise compiler ----------------*- C -*-===//
//
// Compiles programs in memory, for `Runtime.h` to call. The library holds its
// own MLIR and LLVM and exports none of their symbols, so it can share a
// process with any other. One program must not be used by two threads at once.
//
//===----------------------------------------------------------------------===//

#ifndef EDGEWISE_ENGINE_COMPILER_H
#define EDGEWISE_ENGINE_COMPILER_H

#include "edgewise/Runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*EwWriter)(const char *text, size_t size, void *context);

/// Parses MLIR text or bytecode, and passes `writer` the name of each public
/// function in turn.
EW_API EwStatus ewListEntries(const char *source, size_t size, const char *name,
                              EwWriter writer, void *context);

/// A function of public IR, with those that it calls.
typedef struct EwProgram EwProgram;

/// Parses MLIR text or bytecode, and checks that its function `entry` can be
/// compiled. `name` is what messages call the source.
EW_API EwStatus ewProgramCreate(const char *source, size_t size,
                                const char *name, const char *entry,
                                EwProgram **program);

/// Gives the entry another name, so that one module can hold several programs
/// that are derived from it. This must come before those steps.
EW_API EwStatus ewProgramRename(EwProgram *program, const char *name);

/// Makes the program its own gradient by `arguments`, counted from 0. It takes
/// a cotangent for each float result after its own arguments, and returns the
/// gradients, after its own results if `withResults`. Doing that again gives
/// the next order.
EW_API EwStatus ewProgramDifferentiate(EwProgram *program,
                                       const uint32_t *arguments,
                                       size_t numArguments, bool withResults);

/// Like that, for a loss that uses only `results`: the others add nothing, not
/// even a NaN. It takes a cotangent for each of `results`, in their order, and
/// returns the gradients alone. Once it is compiled, each argument whose
/// elements it does not read has the role `EW_SHAPE_ONLY`.
EW_API EwStatus ewProgramDifferentiateResults(EwProgram *program,
                                              const uint32_t *arguments,
                                              size_t numArguments,
                                              const uint32_t *results,
                                              size_t numResults);

/// Makes the program return, after its own results, the tensors that a gradient
/// by some of `arguments` should not compute again. If it is then
/// differentiated, it takes those tensors after the cotangents instead. Compile
/// the two with the same options. A signature lists the saved tensors only once
/// the program is resolved or compiled.
EW_API EwStatus ewProgramSaveForGradient(EwProgram *program,
                                         const uint32_t *arguments,
                                         size_t numArguments);

/// Makes the program work on `size` sets of `arguments` at once. Each of those,
/// and every result, gets an axis for the batch: axis 1, or the only one.
EW_API EwStatus ewProgramBatch(EwProgram *program, const uint32_t *arguments,
                               size_t numArguments, int64_t size);

/// Sets what the program does with per-edge values: `balanced`, the default,
/// stores those that are costly to recompute, and `least` recomputes all it
/// can.
EW_API EwStatus ewProgramSetMemory(EwProgram *program, const char *policy);

/// Sets a flag for each argument of the entry: whether a gradient can reach it
/// from the entry's result number `result`. Right after `ewProgramResolve`,
/// both are those of the program's signature instead.
EW_API EwStatus ewProgramFindReachedArguments(EwProgram *program,
                                              uint32_t result, bool *isReached);

/// Returns the program's signature. It lives until the program is changed or
/// destroyed.
EW_API const EwSignature *ewProgramGetSignature(const EwProgram *program);

/// Passes `writer` each warning that compiling has given since the last such
/// call: for one, that `auto` could not use a GPU, and why.
EW_API void ewProgramTakeWarnings(EwProgram *program, EwWriter writer,
                                  void *context);

EW_API void ewProgramDestroy(EwProgram *program);

/// Zero asks for a field's default.
typedef struct EwCompileOptions {
  /// Where the ops run that are not pinned: `auto`, the default, `cpu`,
  /// `cuda:N`, or `cuda` for the GPU of this rank.
  const char *device;
  /// One of LLVM's names for a CPU, or `native`, the default. For another
  /// architecture, that and a colon come first, and the CPU may be left out:
  /// `aarch64:neoverse-n1` or `aarch64:`.
  const char *cpu;
  /// If not null, a tensor for each argument, whose feature extents the code is
  /// specialised on. Their row counts, and the values of integer scalars, guide
  /// the choice of devices and bind no call.
  const EwTensor *examples;
  /// Stores every intermediate tensor, which only helps to find a fault.
  bool disableFusion;
  /// Uses the examples only to choose devices.
  bool disableSpecialization;
  /// The devices to choose from: `native`, the default; `any`, for those that
  /// the program and `device` name, whether or not they are here; or a
  /// description such as `cores=8,gpus=2`.
  const char *machine;
  /// If not 0, compiles the function of one rank, for a job of about this many.
  /// Its signature says what it takes. The examples are of the whole tensors.
  uint32_t numRanks;
} EwCompileOptions;

/// Sets a flag for each argument of the program's signature: whether its
/// compiled code would read it, and not just its shape. A framework thereby
/// knows what to save for a gradient before that is compiled.
EW_API EwStatus ewProgramFindReadArguments(EwProgram *program,
                                           const EwCompileOptions *options,
                                           bool *isRead);

/// Works out what the program saves, so that its signature lists those tensors
/// and further steps can refer to them.
EW_API EwStatus ewProgramResolve(EwProgram *program,
                                 const EwCompileOptions *options);

/// Compiles as far as `stage`, and passes that to `writer` as text. The stages
/// are `input`, `sweeps`, `fused`, `placed`, `scheduled`, `buffers`, `loops`,
/// `nvvm`, `llvm-dialect`, `llvm`, `asm` and `ptx`. For `nvvm` and `ptx`, the
/// device `auto` is `cuda:0`. `options` may be null.
EW_API EwStatus ewProgramEmit(EwProgram *program,
                              const EwCompileOptions *options,
                              const char *stage, EwWriter writer,
                              void *context);

/// Passes `writer` each kernel with its place and key, each transform with its
/// bytes, and the reasons. `format` is `table`, or `dot` for Graphviz.
EW_API EwStatus ewProgramExplain(EwProgram *program,
                                 const EwCompileOptions *options,
                                 const char *format, EwWriter writer,
                                 void *context);

/// Machine code in memory. It does not need its program.
typedef struct EwExecutable EwExecutable;

/// `options` may be null.
EW_API EwStatus ewProgramCompile(EwProgram *program,
                                 const EwCompileOptions *options,
                                 EwExecutable **executable);

/// Returns the compiled entry. It lives as long as the executable.
EW_API const EwFunction *
ewExecutableGetFunction(const EwExecutable *executable);

EW_API void ewExecutableDestroy(EwExecutable *executable);

/// An image is an executable as bytes, for a cache. Only a process with the
/// same key can load it: the key names this build of the library, and the CPU.
/// To keep or ship code, write a module.
EW_API const char *ewGetImageKey(void);

/// Like `ewProgramCompile`, but passes `writer` an image.
EW_API EwStatus ewProgramWriteImage(EwProgram *program,
                                    const EwCompileOptions *options,
                                    EwWriter writer, void *context);

/// An image is machine code, so load only those that you trust. Fails if it is
/// damaged or has another key.
EW_API EwStatus ewImageLoad(const char *image, size_t size,
                            EwExecutable **executable);

/// Compiles each program's entry, and writes them to `path` as one module for
/// `ewModuleLoad`. That takes the system's `ld` or, for another architecture,
/// that one's or `ld.lld`. The default machine is `any`. Examples can be given
/// only for a single program.
EW_API EwStatus ewProgramsWriteModule(EwProgram *const *programs,
                                      size_t numPrograms,
                                      const EwCompileOptions *options,
                                      const char *path);

/// The `main` of `edgewise-opt`. Unlike the rest, it may end the process.
EW_API int ewOptMain(int argc, char **argv);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // EDGEWISE_ENGINE_COMPILER_H
